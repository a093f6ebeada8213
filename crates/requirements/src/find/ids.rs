//! What the prefix of an ID says about the thing that it names.

const REQUIREMENT_PREFIXES: &str = "FR NFR BR REQ RQ FREQ BRQ SR UR SRS US AC RULE BRULE CON STORY REQUIREMENT";
const OTHER_PREFIXES: &str =
    "RISK RSK RK ASM ASMP ASSUMPTION AS A BG BO GOAL G OBJ OQ Q DEC DD ADR ISS DEP KPI TC TEST STK SH UC";

pub fn has_requirement_prefix(id: &str) -> bool {
    prefixes(id).any(|prefix| is_listed(REQUIREMENT_PREFIXES, prefix))
}

/// Whether an ID begins as those of risks, assumptions, goals or tests commonly do.
pub fn has_other_prefix(id: &str) -> bool {
    prefixes(id).next().is_some_and(|prefix| is_listed(OTHER_PREFIXES, prefix))
}

/// Whether an ID's prefix is a single letter, as in `A-1`. Such a prefix is ambiguous: `A` could stand for
/// "assumption", or just number the requirements of a section A.
pub fn is_single_letter(id: &str) -> bool {
    prefixes(id).all(|prefix| prefix.len() == 1)
}

fn prefixes(id: &str) -> impl Iterator<Item = &str> {
    id.split(|c: char| !c.is_alphabetic()).filter(|prefix| !prefix.is_empty())
}

fn is_listed(list: &str, prefix: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(prefix))
}

/// The series that an ID belongs to: its leading letters and any separator after them, such as `FR-` for `FR-12`. `R1`
/// and `R-1` are in different series.
pub fn series(id: &str) -> &str {
    let letters = id.find(|c: char| !c.is_alphabetic()).unwrap_or(id.len());
    &id[..letters + usize::from(id[letters..].starts_with(['-', '_', '.', ' ']))]
}
