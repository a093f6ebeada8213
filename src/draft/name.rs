//! Makes up names for drafted cases from what is special about their runs, such as "Manager: rejected".

use everypath_core::case::CaseNames;
use everypath_core::engine::Run;
use everypath_core::workflow::Workflow;
use indexmap::IndexSet;

/// The preferred maximum length of a case's name. A name is built from phrases such as "Manager: rejected", and those
/// that do not fit are dropped, though one is always kept.
const SHORT: usize = 110;

/// Returns a name, not yet in `names`, for the case that produces `run`. It is built from `there_for`, the descriptions
/// of the goals that the case was drafted for, or else from the run's unusual outcomes, such as "Manager: rejected".
pub fn name_for_run(names: &mut CaseNames, workflow: &Workflow, run: &Run, there_for: &[&str]) -> String {
    let outcomes = || {
        run.outcomes
            .iter()
            .map(|outcome| &workflow[*outcome])
            .filter(|outcome| !workflow[outcome.node].in_called_workflow)
    };
    let broken = run.failure().filter(|failure| {
        failure.is_unintended() && outcomes().next_back().is_none_or(|last| Some(last.node) != failure.node)
    });
    let broken = broken.and_then(|failure| Some(format!("the run fails at {}", workflow[failure.node?].name)));
    let unusual: IndexSet<&str> = outcomes()
        .filter(|outcome| !outcome.usual)
        .map(|outcome| outcome.words.as_str())
        .chain(broken.as_deref())
        .collect();
    let both: IndexSet<&str> =
        unusual.iter().copied().filter(|phrase| !there_for.contains(phrase)).chain(there_for.iter().copied()).collect();
    let all: IndexSet<&str> = outcomes().map(|outcome| outcome.words.as_str()).collect();
    let plain = match run.visits.last() {
        Some(last) if run.visits.len() > 1 => format!("The usual way to {}", workflow[last.node].name),
        _ => "The usual way".to_owned(),
    };
    let mut candidates = Vec::from_iter(joined(there_for.iter().copied(), SHORT));
    // A name lists phrases such as "Manager: rejected" in the order of the run. If they do not all fit, the earliest
    // are dropped, since how a run ends tells a reader more than how it starts.
    let tails = [(&both, SHORT), (&both, 2 * SHORT), (&all, 2 * SHORT)].map(|(phrases, room)| {
        let mut lengths =
            phrases.iter().rev().scan(0, |total, phrase| Some(*total + phrase.len() + 2).inspect(|sum| *total = *sum));
        let fitting = lengths.position(|total| total > room).unwrap_or(phrases.len()).max(1);
        joined(phrases.iter().copied().skip(phrases.len().saturating_sub(fitting)), usize::MAX)
    });
    candidates.extend(both.is_empty().then_some(plain));
    candidates.extend(tails.into_iter().flatten());
    let free = candidates.iter().position(|name| !names.is_taken(name));
    names.claim(candidates.swap_remove(free.unwrap_or(0)))
}

/// Joins as many of the phrases as fit in `room` bytes. Phrases about the same node are merged, so "Pay: failed" and
/// "Pay: retried" become "Pay: failed, retried".
fn joined<'a>(phrases: impl IntoIterator<Item = &'a str>, room: usize) -> Option<String> {
    let mut groups = indexmap::IndexMap::<&str, IndexSet<&str>>::new();
    let mut length = 0;
    for phrase in phrases {
        let (owner, rest) = phrase.split_once(": ").map_or((phrase, None), |(owner, rest)| (owner, Some(rest)));
        length += if groups.contains_key(owner) { phrase.len() - owner.len() } else { phrase.len() + 2 };
        if length > room && !groups.is_empty() {
            break;
        }
        groups.entry(owner).or_default().extend(rest);
    }
    let worded = groups.into_iter().map(|(owner, rest)| {
        if rest.is_empty() { owner.to_owned() } else { format!("{owner}: {}", Vec::from_iter(rest).join(", ")) }
    });
    Some(worded.collect::<Vec<_>>().join("; ")).filter(|name| !name.is_empty())
}

/// Joins the first few phrases for a description, and says how many more there are.
pub fn some_of(phrases: &[impl AsRef<str>]) -> String {
    const LISTED: usize = 12;
    let more = (phrases.len() > LISTED).then(|| format!("and {} more", phrases.len() - LISTED));
    phrases.iter().take(LISTED).map(AsRef::as_ref).chain(more.as_deref()).collect::<Vec<_>>().join("; ")
}
