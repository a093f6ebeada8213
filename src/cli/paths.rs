//! The `everypath paths` command, which lists the paths through a workflow and the cases that take each.

use everypath_core::source::{listed, plural};

use super::{Exit, Screen, Target, Tone};
use crate::project::{Error, PathOptions, PathState, Paths};

/// The default limit on the paths that are printed as text. If a workflow has more, only its first few paths are
/// printed.
const ON_A_SCREEN: usize = 500;
const SCREEN_PAGE: usize = 50;
/// The most case names that are printed beside a path, however many cases take that path.
const NAMED: usize = 3;

/// List the paths in words, and which cases take each
///
/// A path is tested, untested, infeasible (with the conditions that clash) or unknown (with the reason).
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  everypath paths expense.yaml\n  everypath paths order.asl.json --untested --json")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// Only those that no case takes, and that are not infeasible
    #[arg(long)]
    untested: bool,
    #[command(flatten)]
    visits: Visits,
    /// With more paths than this, list only the first page [default: 500, or 100000 with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(clap::Args)]
pub(super) struct Visits {
    /// How often a path may visit one node
    #[arg(long, value_name = "N", default_value_t = PathOptions::default().visits, value_parser = clap::value_parser!(u32).range(1..=100))]
    pub visits: u32,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Exit, Error> {
        let project = self.target.open()?;
        let sized = if screen.json {
            PathOptions::default()
        } else {
            PathOptions { limit: ON_A_SCREEN, page: SCREEN_PAGE, ..PathOptions::default() }
        };
        let options = PathOptions {
            untested: self.untested,
            visits: self.visits.visits,
            limit: self.limit.unwrap_or(sized.limit),
            ..sized
        };
        let paths = super::with_spinner("Going through the paths", || project.paths(options))?;
        screen.warn(&project.warnings());
        screen.answer(&paths, |screen| self.show(screen, &paths));
        // The list of paths is deliberately not freed. The process is about to exit, and freeing thousands of paths
        // would take as long as printing them.
        std::mem::forget(paths);
        Ok(Exit::Fine)
    }

    fn show(&self, screen: &mut Screen, paths: &Paths) {
        let counts: Vec<_> = paths
            .summary
            .iter()
            .filter(|(_, count)| **count > 0)
            .map(|(state, count)| format!("{count} {state}"))
            .collect();
        let (name, looked_at) = (&paths.workflow, paths.summary.values().sum::<usize>());
        let headline = match paths.at_most {
            _ if paths.complete && looked_at == 0 => {
                format!("{name}: no run ends within {} to each node", plural(self.visits.visits as usize, "visit"))
            }
            _ if paths.complete => format!("{name}: {}; {}", plural(looked_at, "path"), counts.join(", ")),
            Some(most) if most < 1e9 => format!(
                "{name}: between {} and {most} paths; the first {looked_at}: {}",
                paths.at_least,
                counts.join(", ")
            ),
            Some(most) => format!(
                "{name}: between {} and {most:.1e} paths; the first {looked_at}: {}",
                paths.at_least,
                counts.join(", ")
            ),
            None => format!(
                "{name}: at least {}; the first {looked_at}: {}",
                plural(paths.at_least, "path"),
                counts.join(", ")
            ),
        };
        screen.say(Tone::Strong, headline);
        screen.blank();
        for path in &paths.paths {
            let tone = match path.state {
                PathState::Tested => Tone::Good,
                PathState::Untested | PathState::Unknown => Tone::Warn,
                PathState::Infeasible => Tone::Faint,
            };
            screen.tagged(tone, format!("{:10}", path.state.to_string()), format!("{}  {}", path.id, path.words));
            let mut cases: Vec<_> = path.cases.iter().take(NAMED).map(|name| format!("\"{name}\"")).collect();
            cases.extend((path.cases.len() > NAMED).then(|| format!("{} more", path.cases.len() - NAMED)));
            let by = (!cases.is_empty()).then(|| format!("by {}", listed(&cases, "and")));
            path.reason.iter().chain(&by).for_each(|detail| screen.detail(format!("  {detail}")));
        }
        if !paths.complete || looked_at == 0 {
            screen.blank();
            screen.line(format!(
                "Take every branch with few cases: {} --cover branches",
                self.target.command("generate")
            ));
        } else if paths.summary[&PathState::Untested] > 0 {
            screen.blank();
            screen.line(format!(
                "Draft a case for each untested path: {} --cover paths",
                self.target.command("generate")
            ));
        }
    }
}
