//! The command line: one file for each command, which calls `project` and shows the result.

mod accept;
mod app;
mod check;
mod combine;
mod diagnostic;
mod generate;
mod model;
mod paths;
mod reject;
mod requirements;
mod review;
mod rules;
mod run;
mod screen;
mod target;

pub use app::main;
use screen::{Exit, Screen, Tone};
use target::Target;
