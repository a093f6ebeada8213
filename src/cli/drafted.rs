//! Shows the drafts that a command has written.

use everypath_core::case::{Proposed, Verdict};
use everypath_core::source::plural;

use super::review::show_line;
use super::{Exit, Screen, Target, Tone};
use crate::project::Drafted;

const MOST_SHOWN: usize = 20;

/// A draft that does not pass is a finding, and so is finding nothing to draft from.
pub(super) fn answer(screen: &mut Screen, drafted: &Drafted, target: &Target) -> Exit {
    let Proposed { drafts, already_in_suite, rejected_before, .. } = &drafted.proposed;
    screen.answer(drafted, |screen| {
        drafted.notes.iter().for_each(|note| screen.tagged(Tone::Warn, "note", note));
        show(screen, &drafted.proposed, target);
    });
    let is_empty = drafts.len() + already_in_suite + rejected_before == 0;
    Exit::findings_if(is_empty || drafts.iter().any(|draft| draft.verdict != Verdict::Passes))
}

pub(super) fn show(screen: &mut Screen, proposed: &Proposed, target: &Target) {
    let mut drafts: Vec<_> = proposed.drafts.iter().collect();
    drafts.sort_by_key(|draft| draft.verdict.urgency());
    drafts.iter().take(MOST_SHOWN).for_each(|draft| show_line(screen, draft));
    if drafts.len() > MOST_SHOWN {
        screen.detail(format!("and {} more", drafts.len() - MOST_SHOWN));
    }
    let mut summary = format!("{} written", plural(drafts.len(), "draft"));
    for (count, fate) in [
        (proposed.already_in_suite, "in the suite already"),
        (proposed.rejected_before, "rejected before"),
        (proposed.repeated, "the same as another"),
    ] {
        if count > 0 {
            summary += &format!(", {count} {fate}");
        }
    }
    if drafts.is_empty() {
        return screen.line(format!("{summary}."));
    }
    screen.blank();
    screen.line(format!("{summary}. Review with: {}", target.command("review")));
}
