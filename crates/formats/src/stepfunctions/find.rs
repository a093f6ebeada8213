//! Finds the state machine in a file, which is either the machine's definition alone or a SAM or CloudFormation
//! template that contains it.

use everypath_core::source::{Problem, Yaml};
use indexmap::IndexMap;

use super::{Definition, template};
use crate::Siblings;

/// Whether a file is a state machine, or a template that holds one.
pub fn is_definition(root: &Yaml) -> bool {
    is_machine(root) || template::machines(root).next().is_some()
}

fn is_machine(root: &Yaml) -> bool {
    root.get("States").or(root.get("StartAt")).is_some()
}

impl Definition {
    /// Finds the state machine in a file. `name` is the file's name, which may end in `#` and the logical id of one of
    /// a template's machines.
    pub fn find(root: &Yaml, name: &str, siblings: &dyn Siblings) -> Result<Self, Vec<Problem>> {
        if !is_machine(root) {
            return template::definition(root, name, siblings);
        }
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).trim_end_matches(".asl");
        Ok(Self { name: stem.into(), machine: root.clone(), substitutions: IndexMap::new() })
    }
}
