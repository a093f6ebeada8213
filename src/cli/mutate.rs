//! The `everypath mutate` command, which makes small deliberate mistakes in the workflow and lists those that no case
//! notices.

use everypath_core::source::plural;

use super::{Exit, Screen, Target, Tone};
use crate::project::{Error, MutantCounts, Mutated, SurvivorState};

/// Score the suite: make the mistakes that people make, and list those that no case notices
///
/// Each mutant is the workflow with one change: an operator, a constant, a dropped condition or list
/// member, swapped branches, a skipped node, a rewired handler or a table's cell.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  everypath mutate expense.yaml\n  everypath mutate expense.yaml --fail-under 95")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// Fail if the suite kills less than this share of the mutants that are not equivalent [default: fail if any survives]
    #[arg(long, value_name = "PERCENT")]
    fail_under: Option<f64>,
    /// List the equivalent mutants too
    #[arg(long)]
    equivalent: bool,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let project = self.target.open()?;
        let mutated = super::with_spinner("Running the suite on each mutant", || project.mutate())?;
        screen.answer(&mutated, |screen| self.show(screen, &mutated));
        let falls_short =
            self.fail_under.map_or(mutated.mutants.survived > 0, |least| mutated.tally().percent() < least);
        Ok(Exit::findings_if(falls_short || mutated.cases == 0))
    }

    fn show(&self, screen: &mut Screen, mutated: &Mutated) {
        let MutantCounts { total, killed, survived, equivalent, unknown } = mutated.mutants;
        let score =
            format!("{killed} of {} ({:.0}%)", plural(total - equivalent, "mutant"), mutated.tally().percent().floor());
        let rest = format!("{survived} survived, {unknown} unknown; {equivalent} equivalent, not counted");
        screen.say(
            Tone::Strong,
            format!("{}: {} killed {score}; {rest}", mutated.workflow, plural(mutated.cases, "case")),
        );
        if mutated.cases_left_out > 0 {
            screen.line(format!(
                "Left out for not passing on the workflow as it is: {}.",
                plural(mutated.cases_left_out, "case")
            ));
        }
        if mutated.cases == 0 {
            return screen.line(format!("Draft cases first: {}", self.target.command("generate")));
        }
        screen.blank();
        for survivor in &mutated.survivors {
            let (tone, tag) = match survivor.state {
                SurvivorState::Survived => (Tone::Bad, "survived"),
                SurvivorState::Unknown => (Tone::Warn, "unknown"),
                SurvivorState::Equivalent if self.equivalent => (Tone::Faint, "same"),
                SurvivorState::Equivalent => continue,
            };
            screen.tagged(
                tone,
                tag,
                format!("{}:{}  {}", self.target.workflow.display(), survivor.line, survivor.mutant),
            );
            if survivor.state == SurvivorState::Unknown
                && let Some(reason) = &survivor.reason
            {
                screen.detail(reason);
            }
        }
        if survived > 0 {
            screen.blank();
            screen.line(format!(
                "Draft cases that kill the survivors: {} --cover mutants",
                self.target.command("generate")
            ));
        }
    }
}
