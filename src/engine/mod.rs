//! The one interpreter. It runs a workflow in a [`World`], which gives the replies of outside nodes
//! and settles conditions that are terms, and it returns the [`Run`].

mod items;
mod log;
mod machine;
mod mocked;
mod probe;
mod scales;
mod schedule;
mod table;
mod waking;
mod world;

pub use log::{Call, Ending, Event, Fired, Run, RunFailure, Visit};
pub use machine::{Machine, Mark};
pub use mocked::{Outside, follow, run, run_for, run_with};
pub use probe::{Probe, Probes};
pub use schedule::{Sleeper, Wakes};
pub use world::{Takes, World};
