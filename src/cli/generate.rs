//! `everypath generate`.

use super::paths::Visits;
use super::{Exit, Screen, Target, Tone};
use crate::case::Verdict;
use crate::coverage::{GapState, GoalKind};
use crate::draft::Wanted;
use crate::explore::PathId;
use crate::project::{Error, GenerateOptions, Generated};
use crate::source::{listed, plural};

/// How many drafts, and how many unmet goals, the screen lists.
const SHOWN: usize = 40;

const EXAMPLES: &str = "\
Examples:
  everypath generate expense.yaml
  everypath generate order.asl.json --cover branches,failures
  everypath generate expense.yaml --path p4k9d2m7xq";

/// Draft the cases that the suite lacks
///
/// The solver finds an input and mocks for each goal, and every draft is run before it is written.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// What to cover: paths, branches, rules, boundaries, failures, pairwise, mutants
    /// [default: branches, rules and boundaries, and paths too if there are at most 50]
    #[arg(long, value_name = "GOAL", value_delimiter = ',')]
    cover: Vec<GoalKind>,
    /// Draft only this path, as `everypath paths` lists it
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "cover")]
    path: Vec<PathId>,
    #[command(flatten)]
    visits: Visits,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let project = self.target.open()?;
        let wanted = Wanted {
            kinds: self.cover.clone(),
            paths: self.path.clone(),
            visits: self.visits.visits,
            ..Wanted::default()
        };
        let generated = project.generate(&GenerateOptions { wanted })?;
        screen.warn(&project.warnings());
        screen.answer(&generated, |screen| self.show(screen, &generated));
        Ok(Exit::findings_if(generated.proposed.drafts.iter().any(|draft| draft.verdict != Verdict::Passes)))
    }

    fn show(&self, screen: &mut Screen, generated: &Generated) {
        let goals: Vec<_> = generated.plan.goals.iter().map(GoalKind::to_string).collect();
        let note = generated.plan.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        screen.say(Tone::Strong, format!("{}: covering {}{note}", generated.workflow, listed(&goals, "and")));
        screen.blank();
        show_drafts(screen, generated);
        show_unmet(screen, generated);
        match generated.proposed.drafts.len() {
            0 if generated.rejected > 0 => screen.line(format!(
                "Nothing to draft, apart from {} that you rejected.",
                plural(generated.rejected, "draft")
            )),
            0 => screen.line("Nothing to draft: the suite meets every goal that a case was found for."),
            1 => screen.line(format!("1 draft written. Review it with: {}", self.target.command("review"))),
            count => {
                screen.line(format!("{count} drafts written. Review them with: {}", self.target.command("review")))
            }
        }
    }
}

fn show_drafts(screen: &mut Screen, generated: &Generated) {
    let mut drafts: Vec<_> = generated.proposed.drafts.iter().collect();
    drafts.sort_by_key(|draft| draft.verdict == Verdict::Passes);
    for draft in drafts.iter().take(SHOWN) {
        let tone = if draft.verdict == Verdict::Passes { Tone::Good } else { Tone::Bad };
        screen.tagged(tone, draft.verdict, format!("{}  {}", draft.id, draft.case.name));
        draft.reasons.iter().for_each(|reason| screen.detail(reason));
    }
    end_list(screen, drafts.len());
}

/// Infeasible paths are common and harmless, so they are left to `paths`.
fn show_unmet(screen: &mut Screen, generated: &Generated) {
    let is_notable = |kind, state| {
        state == GapState::Unknown
            || !matches!(kind, GoalKind::Paths | GoalKind::Boundaries)
            || generated.proposed.drafts.is_empty() && generated.unmet.len() == 1
    };
    let unmet: Vec<_> = generated
        .unmet
        .iter()
        .filter(|unmet| is_notable(unmet.kind, unmet.gap.state))
        .map(|unmet| &unmet.gap)
        .collect();
    for gap in unmet.iter().take(SHOWN) {
        let tag = if gap.state == GapState::Unknown { "unknown" } else { "no run" };
        screen.tagged(Tone::Warn, tag, &gap.goal);
        gap.reason.iter().for_each(|reason| screen.detail(reason));
    }
    end_list(screen, unmet.len());
}

fn end_list(screen: &mut Screen, count: usize) {
    if count > SHOWN {
        screen.detail(format!("and {} more", count - SHOWN));
    }
    if count > 0 {
        screen.blank();
    }
}
