//! The command line: one file for each command, which calls `project` and shows the result.

mod accept;
mod app;
mod check;
mod combine;
mod completions;
mod diagnostic;
mod drafted;
mod example;
mod export;
mod generate;
mod import;
mod junit;
mod mcp;
mod model;
mod mutate;
mod new;
mod paths;
mod proof;
mod record;
mod redraft;
mod reject;
mod report;
mod requirements;
mod results;
mod review;
mod rules;
mod run;
mod schema;
mod screen;
mod session;
mod target;
mod terminal;
mod threshold;

pub use app::main;
use screen::{Exit, Screen, Tone};
use target::{Target, Targets};
