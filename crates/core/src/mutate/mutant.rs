//! Defines a mutant: a version of a workflow with one deliberate mistake. It is stored as an edit of one step or table
//! rule, which can be applied and undone.

use crate::source::Line;
use crate::workflow::{NodeId, Step, StepId, TableId, TableRule, Workflow};

#[derive(Clone, Debug)]
pub struct Mutant {
    pub node: NodeId,
    pub line: Line,
    /// A description of the mutant's deliberate mistake, such as `CFO approval is skipped`.
    pub words: String,
    /// The step of the workflow that this mutant changes.
    pub(super) step: StepId,
    pub(super) edit: Edit,
}

#[derive(Clone, Debug)]
pub(super) enum Edit {
    Step(Step),
    Rule(TableId, usize, TableRule),
}

impl Mutant {
    /// Applies this mutant's edit to `workflow`, calls `work` on the edited workflow, and then undoes the edit. Returns
    /// what `work` returned.
    pub(super) fn applied<T>(&self, workflow: &mut Workflow, work: impl FnOnce(&Workflow) -> T) -> T {
        let original = self.swap(workflow, self.edit.clone());
        let result = work(workflow);
        self.swap(workflow, original);
        result
    }

    fn swap(&self, workflow: &mut Workflow, edit: Edit) -> Edit {
        match edit {
            Edit::Step(step) => Edit::Step(std::mem::replace(&mut workflow.steps[self.step.0], step)),
            Edit::Rule(table, index, rule) => {
                Edit::Rule(table, index, workflow.tables[table.0].replace_rule(index, rule))
            }
        }
    }
}
