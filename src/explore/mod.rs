//! Paths and goals, and a witness for each.
//!
//! The engine runs on terms, and a depth-first search puts each of its choices to the solver. A [`Guide`] says what is
//! sought and which way to go first. The [`Explorer`] searches with rising bounds, keeps account of what each search
//! leaves out, and gives the [`Answer`]. Every witness is replayed concretely before it is given out.

mod best;
mod bounds;
mod budgets;
mod choices;
mod clash;
mod count;
mod cover;
mod crashes;
mod explorer;
mod goal;
mod guide;
mod interference;
mod lister;
mod memo;
mod open_goals;
mod order;
mod path;
mod path_tree;
mod paths;
mod plausible;
mod relevance;
mod replay;
mod replies;
mod search;
mod seek;
mod slice;
mod space;
#[cfg(test)]
mod tests;
mod widen;
mod witness;

pub use best::{BestRun, Calls, Enough, RunRequest, best_run, input_for, mocks_for};
pub use bounds::{Data, Freedoms};
pub use budgets::{Allowance, Budgets};
pub use clash::{Assumption, Clash, Clause};
pub use count::most_paths;
pub use cover::{Cover, Unmet, cover, cover_within};
pub use crashes::crashes;
pub use explorer::{Answer, Explorer, Impossible};
pub use goal::Goal;
pub use guide::{Crashes, Flow, Focus, Guide, Question, SearchState, Watched};
pub use path::{PathId, Route};
pub use paths::{Listing, Path, PathLimits, Reach, all_paths_or_a_page, paths};
pub use plausible::NamedTexts;
pub use replay::{has_plausible_crash, has_plausible_gap};
pub use search::Search;
pub use space::SearchSpace;
pub use witness::{Roots, Witness, usual_mock};

/// The solver, with conditions labelled as the search labels them.
pub type Solver = crate::solve::Solver<Assumption>;
