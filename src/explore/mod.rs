//! Paths and goals, and a witness for each.
//!
//! The engine runs on terms, and a depth-first search puts each of its choices to the solver. A
//! [`Guide`] says which way to go first and when to turn back; listing paths and seeking a goal
//! are two guides. Every witness is replayed concretely before it is given out.

mod clash;
mod count;
mod cover;
mod field;
mod fit;
mod goal;
mod memo;
mod path;
mod paths;
mod relevance;
mod search;
mod seek;
mod supply;
mod sway;
mod terrain;
#[cfg(test)]
mod tests;
mod witness;

pub use clash::{Assumption, Clash, Clause};
pub use count::most_paths;
pub use cover::{Cover, Unmet, cover, cover_within};
pub use fit::input_for;
pub use goal::Goal;
pub use memo::Memo;
pub use path::{PathId, Route};
pub use paths::{Listing, Path, PathLimits, Reach, all_paths_or_a_page, paths};
pub use search::{Breadth, Explorer, Flow, Guide, Scene, Summary};
pub use supply::mocks_for;
pub use terrain::Terrain;
pub use witness::{Witness, usual_mock};

/// The solver, with conditions labelled as the search labels them.
pub type Solver = crate::solve::Solver<Assumption>;
