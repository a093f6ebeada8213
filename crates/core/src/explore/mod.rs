//! Paths and goals, and a witness for each.
//!
//! The engine runs on terms, and a depth-first search puts each of its choices to the solver. A [`Guide`] says what is
//! sought and which way to go first. The [`Explorer`] searches with rising bounds, keeps account of what each search
//! leaves out, and gives the [`Answer`]. Every witness is replayed concretely before it is given out.

mod best_run;
mod bounds;
mod budgets;
mod choices;
mod clash;
mod cover;
mod crashes;
mod explorer;
mod goal;
mod goal_guide;
mod guide;
mod interference;
mod mock_schemas;
mod open_goals;
mod parallel_order;
mod path_count;
mod path_lister;
mod path_tree;
mod paths;
mod plausible_crash;
mod plausible_data;
mod relevance;
mod route;
mod search;
mod seen_states;
mod slice;
mod space;

mod widen;
mod witness;

pub use best_run::{BestRun, RunRequest, StopAt, WantedCalls, best_run, input_for, mocks_for};
pub use bounds::{AllowedData, Freedoms};
pub use budgets::{Allowance, Budgets};
pub use clash::{Assumption, Clash, Clause};
pub use cover::{Cover, Unmet, cover, cover_within};
pub use crashes::crashes;
pub use explorer::{Answer, Explorer, Impossible};
pub use goal::Goal;
pub use guide::{Focus, Guide, NextMove, Question, SearchState, SoughtCrashes, Watched};
pub use path_count::most_paths;
pub use paths::{Path, PathLimits, PathListing, Reach, all_paths_or_a_page, paths};
pub use plausible_crash::{has_plausible_crash, has_plausible_gap};
pub use plausible_data::NamedTexts;
pub use route::{PathId, Route};
pub use search::Search;
pub use space::SearchSpace;
pub use witness::{Roots, Witness, usual_mock};

/// The solver, with conditions labelled as the search labels them.
pub type Solver = crate::solve::Solver<Assumption>;
