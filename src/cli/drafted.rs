//! Shows drafts, and the commands with which to decide on them.

use everypath_core::case::{Draft, Proposed, Verdict};
use everypath_core::source::plural;

use super::{Exit, Screen, Target, Tone};
use crate::project::Drafted;

const MOST_SHOWN: usize = 20;

/// Prints the new drafts and returns the exit status. The status is 1 if a draft does not pass, or if there was nothing
/// to draft.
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
    for (count, reason) in [
        (proposed.already_in_suite, "in the suite already"),
        (proposed.rejected_before, "rejected before"),
        (proposed.repeated, "the same as another"),
    ] {
        if count > 0 {
            summary += &format!(", {count} {reason}");
        }
    }
    if drafts.is_empty() {
        return screen.line(format!("{summary}."));
    }
    screen.blank();
    screen.line(format!("{summary}. Review with: {}", target.command("review")));
}

/// Prints a draft's verdict (such as `passes` or `conflict`), id and name, with the reasons for the verdict and any
/// notes below.
pub(super) fn show_line(screen: &mut Screen, draft: &Draft) {
    let tone = if draft.verdict == Verdict::Passes { Tone::Good } else { Tone::Bad };
    screen.tagged(tone, draft.verdict, format!("{}  {}", draft.id, draft.case.name));
    draft.reasons.iter().chain(&draft.notes).for_each(|sentence| screen.detail(sentence));
}

/// A sentence that names the commands which accept and reject drafts.
pub(super) fn commands(target: &Target) -> String {
    let (accept, reject) = (target.command("accept"), target.command("reject"));
    format!("Decide with `{accept} ID...` (or --all, for those that pass) and `{reject} ID...`")
}
