//! Guesses which transition an activity takes when all goes well, which the process file does not say. A drafted case
//! is named after the places where its run departs from these usual transitions.

use indexmap::IndexMap;

use super::process::{END, Guard, Process};

/// The most activities whose transitions are followed when measuring distances from one activity. The search then
/// stops, and activities that it has not found count as unreachable.
const MAX_VISITED: usize = 200;

/// Guesses the activity that follows `from` when all goes well. It prefers a target that does not loop back, and then
/// the one with the fewest transitions to the end. A transition straight to the end ranks below other forward ones,
/// since it tends to be a rejection.
pub(super) fn usual_target(process: &Process, from: usize) -> Option<usize> {
    let end = process.activities.get_index_of(END);
    let earlier = distances(process, 0, from);
    targets(process, from).min_by_key(|&to| {
        let ahead = distances(process, to, from);
        let to_end = end.and_then(|end| ahead.get(&end).copied());
        let goes_back = ahead.contains_key(&from) && (to_end.is_none() || earlier.contains_key(&to));
        (goes_back, Some(to) == end, to_end)
    })
}

fn targets(process: &Process, from: usize) -> impl Iterator<Item = usize> {
    let transitions = process.activities[from].transitions.iter();
    transitions.filter(|transition| !matches!(transition.guard, Guard::Exception(_))).map(|transition| transition.to)
}

/// Maps the index of each activity that can be reached from `start` to the fewest transitions needed to reach it.
/// Transitions out of the activity `barrier` are not followed.
fn distances(process: &Process, start: usize, barrier: usize) -> IndexMap<usize, usize> {
    let mut reached = IndexMap::from([(start, 0)]);
    for next in 0..MAX_VISITED {
        let Some((&at, &distance)) = reached.get_index(next) else { break };
        if at == barrier {
            continue;
        }
        for to in targets(process, at) {
            reached.entry(to).or_insert(distance + 1);
        }
    }
    reached
}
