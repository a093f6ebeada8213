//! What the shape of an ID says, and IDs that stand elsewhere than at the start of a passage.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::Candidate;
use crate::documents::label::Label;

const REQUIREMENT_PREFIXES: &str = "FR NFR BR REQ RQ FREQ BRQ SR UR SRS US AC RULE BRULE CON STORY REQUIREMENT";
const OTHER_PREFIXES: &str =
    "RISK RSK RK ASM ASMP ASSUMPTION AS A BG BO GOAL G OBJ OQ Q DEC DD ADR ISS DEP KPI TC TEST STK SH UC";

pub fn has_requirement_prefix(id: &str) -> bool {
    prefixes(id).any(|prefix| is_listed(REQUIREMENT_PREFIXES, prefix))
}

/// Whether it begins as the IDs of risks, assumptions, goals or tests commonly do.
pub fn has_other_prefix(id: &str) -> bool {
    prefixes(id).next().is_some_and(|prefix| is_listed(OTHER_PREFIXES, prefix))
}

/// Whether its prefix is too short to say much.
pub fn is_single_letter(id: &str) -> bool {
    prefixes(id).all(|prefix| prefix.len() == 1)
}

fn prefixes(id: &str) -> impl Iterator<Item = &str> {
    id.split(|c: char| !c.is_alphabetic()).filter(|prefix| !prefix.is_empty())
}

fn is_listed(list: &str, prefix: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(prefix))
}

/// What the IDs of one series share: the first letters, and the mark after them. `R1` and `R-1` differ.
pub fn series(id: &str) -> &str {
    let letters = id.find(|c: char| !c.is_alphabetic()).unwrap_or(id.len());
    &id[..letters + usize::from(id[letters..].starts_with(['-', '_', '.', ' ']))]
}

/// Takes "... shall be logged. [REQ-12]" as REQ-12, unless that series opens passages, and so is only cited here.
pub fn adopt_trailing_ids(candidates: &mut [Candidate]) {
    let leading: FxHashSet<String> = candidates.iter().filter_map(Candidate::id).map(|id| series(id).into()).collect();
    let trailing: Vec<Option<(String, String)>> = candidates
        .iter()
        .map(|candidate| {
            split_trailing_id(&candidate.text)
                .filter(|(id, _)| candidate.id().is_none() && !leading.contains(series(id)))
        })
        .collect();
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for (id, _) in trailing.iter().flatten() {
        *uses.entry(series(id).into()).or_default() += 1;
    }
    for (candidate, trailing) in candidates.iter_mut().zip(trailing) {
        if let Some((id, text)) = trailing.filter(|(id, _)| has_requirement_prefix(id) || uses[series(id)] > 2) {
            (candidate.label, candidate.text) = (Some(Label::Id(id)), text);
        }
    }
}

fn split_trailing_id(text: &str) -> Option<(String, String)> {
    let bracketed = text.trim_end_matches('.');
    let (before, id) = bracketed.strip_suffix([']', ')'])?.rsplit_once(['[', '('])?;
    let Some(Label::Id(id)) = Label::whole(id) else { return None };
    Some((id, format!("{}{}", before.trim_end(), &text[bracketed.len()..])))
}
