//! A file to a workflow, or to all that is wrong with it.

use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::{Builder, Workflow};

use super::declare::Declarations;
use super::lowering::{Lowering, Shared};
use crate::Siblings;

/// `name` is the file's name, without its folder.
pub fn read(name: &str, root: &Yaml, siblings: &dyn Siblings) -> Result<Workflow, Vec<Problem>> {
    let mut problems = Vec::new();
    let declarations = Declarations::of(root, &mut problems);
    let title = declarations.file.as_ref().and_then(|file| file.name.as_deref());
    let mut builder = Builder::new(title.unwrap_or_else(|| name.rsplit_once('.').map_or(name, |(stem, _)| stem)));
    builder.workflow.input = declarations.input.clone();
    let mut shared = Shared::new(name, siblings);
    let mut lowering = Lowering::new(&mut builder, &mut shared, &declarations, None);
    lowering.constraints();
    problems.extend(lowering.all_nodes());
    problems.sort_by_key(|problem| problem.line);
    problems.dedup();
    if problems.iter().any(Problem::is_error) {
        return Err(problems);
    }
    builder.workflow.warnings = problems;
    Ok(builder.finish())
}
