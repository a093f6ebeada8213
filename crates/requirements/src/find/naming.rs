//! Gives each requirement of a document an id that no other has.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Kind;
use super::scan::Candidate;
use super::section::Role;
use super::wording::Force;
use crate::digest::digest;
use crate::documents::label::{Label, ends_passage, word_count};

/// Drops the passages that only repeat the ID of a requirement stated elsewhere, as a summary or a traceability matrix
/// does, and those that are only the title of a group of requirements.
pub fn without_mentions(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let merit = |candidate: &Candidate| {
        (candidate.force, candidate.surroundings.role == Role::Requirements, candidate.text.len())
    };
    let mut best: FxHashMap<&str, (usize, usize)> = FxHashMap::default();
    for (index, candidate) in candidates.iter().enumerate() {
        let Some(id) = candidate.id() else { continue };
        let (leader, uses) = best.entry(id).or_insert((index, 0));
        *uses += 1;
        if merit(candidate) > merit(&candidates[*leader]) {
            *leader = index;
        }
    }
    let groups: FxHashSet<&str> = best.keys().filter_map(|id| Some(id.rsplit_once(['.', '-'])?.0)).collect();
    let stays = |(index, candidate): (usize, &Candidate)| {
        let Some(&(leader, uses)) = candidate.id().and_then(|id| best.get(id)) else { return true };
        let is_bare = candidate.force == Force::None && word_count(&candidate.text) < 8;
        match candidate.kind {
            Kind::Criterion => true,
            // A title such as "FR1 Accounts" only groups FR1.1 and FR1.2, so it is dropped.
            Kind::Sentence | Kind::Row
                if candidate.id().is_some_and(|id| groups.contains(id))
                    && candidate.force == Force::None
                    && !ends_passage(&candidate.text) =>
            {
                false
            }
            // The best passage with an ID is kept, unless the ID occurs four times or more and even this passage is
            // only a few words with no obligation. Such a code, like "VP1", is a divider in a list and not a
            // requirement.
            _ if index == leader => uses < 4 || !is_bare,
            _ => {
                candidate.force >= candidates[leader].force.max(Force::Rule)
                    && !candidates[leader].text.starts_with(candidate.text.trim_end_matches(['.', '…']))
            }
        }
    };
    let stays: Vec<bool> = candidates.iter().enumerate().map(stays).collect();
    candidates.into_iter().zip(stays).filter_map(|(candidate, stays)| stays.then_some(candidate)).collect()
}

pub struct AssignedId {
    pub id: String,
    /// The ID that the document prints for this requirement, if an earlier requirement has that ID too.
    pub clashing: Option<String>,
}

/// Gives each requirement the first of its possible ids that no other could have. If there is none, a suffix such as
/// `~2` keeps the id unique.
pub fn names(candidates: &[Candidate]) -> Vec<AssignedId> {
    let possible_ids: Vec<Vec<String>> = candidates.iter().map(possible_ids).collect();
    let mut claims: FxHashMap<&str, usize> = FxHashMap::default();
    for option in possible_ids.iter().flatten() {
        *claims.entry(option).or_default() += 1;
    }
    // If one item of a numbered list cannot use its number as its id, because another passage has that number too, then
    // no item of that list does.
    let list_of = |option: &str| option.trim_end_matches(')').trim_end_matches(char::is_alphanumeric).to_owned();
    let is_ordinal = |candidate: &Candidate| matches!(candidate.label, Some(Label::Ordinal(_)));
    let ordinal_ids = candidates
        .iter()
        .zip(&possible_ids)
        .filter(|(candidate, _)| is_ordinal(candidate))
        .flat_map(|(_, possible_ids)| &possible_ids[..possible_ids.len() - 2]);
    let ambiguous: FxHashSet<String> =
        ordinal_ids.filter(|option| claims[option.as_str()] > 1).map(|option| list_of(option)).collect();
    let mut used = FxHashSet::default();
    let name = |(candidate, possible_ids): (&Candidate, &Vec<String>)| {
        let is_citable = matches!(candidate.label, Some(Label::Id(_) | Label::Clause(_)));
        let printed = if is_citable { possible_ids.first() } else { None };
        let unique = possible_ids.iter().find(|option| {
            claims[option.as_str()] == 1 && !(is_ordinal(candidate) && ambiguous.contains(&list_of(option)))
        });
        let base = unique.or(printed).or(possible_ids.last()).cloned().unwrap_or_default();
        let id = unused(&base, &mut used);
        let clashing = if id == base { None } else { printed.cloned() };
        AssignedId { id, clashing }
    };
    candidates.iter().zip(&possible_ids).map(name).collect()
}

fn unused(base: &str, used: &mut FxHashSet<String>) -> String {
    // Tries the suffixes `~2` to `~99`, and then numbers that double each time, so that a document that repeats one
    // sentence very often does not take quadratic time.
    let numbered = (2..100)
        .chain(std::iter::successors(Some(used.len() + 100), |count| Some(count * 2)))
        .map(|count| format!("{base}~{count}"));
    let id = std::iter::once(base.to_owned()).chain(numbered).find(|id| !used.contains(id)).unwrap_or_default();
    used.insert(id.clone());
    id
}

/// The ids that a requirement could be given, best first: those based on the ID or number printed in the document, and
/// then, unless it has an ID or a clause number, hashes of its text.
fn possible_ids(candidate: &Candidate) -> Vec<String> {
    let surroundings = &candidate.surroundings;
    let parent = surroundings.parent.as_deref();
    let parent_id = parent.filter(|parent| parent.starts_with(char::is_alphabetic) && parent.len() > 1);
    let is_criterion = candidate.kind == Kind::Criterion;
    let mut possible_ids = Vec::new();
    match &candidate.label {
        Some(Label::Id(id)) => {
            return std::iter::once(id.clone()).chain(parent_id.map(|parent| format!("{parent}.{id}"))).collect();
        }
        Some(Label::Clause(number)) => return vec![number.clone()],
        Some(Label::Ordinal(number)) if is_criterion && parent_id.is_some() => {
            possible_ids.extend(parent.map(|parent| format!("{parent}.{number}")))
        }
        Some(Label::Ordinal(number)) => {
            let stands_alone = number.starts_with(|c: char| c.is_ascii_digit())
                && parent_id.is_none()
                && surroundings.lead_in_force < Force::Binding;
            possible_ids.extend(stands_alone.then(|| number.clone()));
            possible_ids.extend(parent.map(|parent| format!("{parent}({number})")));
        }
        Some(Label::Bullet) | None => {}
    }
    let prefix = if is_criterion { parent_id.unwrap_or("R") } else { "R" };
    let own = |parts: &[&str]| format!("{prefix}-{}", &digest(parts)[..6]);
    let (lead_in, heading) =
        (surroundings.lead_in.as_deref().unwrap_or(""), surroundings.headings.last().map_or("", String::as_str));
    possible_ids.extend([own(&[&candidate.text]), own(&[&candidate.text, lead_in, heading])]);
    possible_ids
}
