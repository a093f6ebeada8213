//! Prints the seconds that the engine alone takes for each case of a workflow's suite, as JSON by name.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use everypath::project::{Error, Project};
use indexmap::IndexMap;

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: u32 = 200;

fn main() -> Result<(), Error> {
    let workflow = PathBuf::from(std::env::args_os().nth(1).expect("usage: engine-speed WORKFLOW"));
    let project = Project::open(&workflow, None)?;
    let mut seconds = IndexMap::new();
    for written in project.suite()?.cases {
        let (setting, start) = (written.case.setting(), Instant::now());
        for _ in 0..ROUNDS {
            black_box(everypath_core::engine::run(&project.workflow, black_box(&setting)));
        }
        seconds.insert(written.case.name, (start.elapsed() / ROUNDS).as_secs_f64());
    }
    println!("{}", serde_json::json!(seconds));
    Ok(())
}
