//! The one interpreter. It runs a workflow in a [`World`], which gives the replies of outside nodes
//! and settles conditions that are terms, and it returns the [`Run`].

mod items;
mod machine;
mod probe;
mod run;
mod run_case;
mod schedule;
mod size_meter;
mod table;
mod waking;
mod world;

pub use machine::{Machine, Mark};
pub use probe::{Probe, Probes};
pub use run::{Call, Ending, Event, FiredRules, Run, RunFailure, Visit};
pub use run_case::{OutsideCalls, follow, run, run_for, run_with};
pub use schedule::{Sleeper, WakeTime};
pub use world::{WorkTime, World};
