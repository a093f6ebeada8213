//! Turns a row of combined values into a whole test case: a search supplies the mocks, and any field that the row does
//! not set.

use indexmap::IndexSet;

use super::draw::Cell;
use super::field_place::has_value;
use super::parameter::Parameter;
use super::parameter_model::ParameterModel;
use crate::explore::{Allowance, Assumption, Explorer, RunRequest, Solver, StopAt, WantedCalls, Witness, best_run};
use crate::expr::Value;
use crate::solve::{Feasibility, Obstacle};
use crate::workflow::NodeId;

impl ParameterModel<'_> {
    /// For each row of field values, finds an input and mocks that contain those values, or returns the reason why none
    /// were found. The search picks values for the fields and mocks that the row does not set.
    pub fn complete(&self, rows: &[Vec<Cell>]) -> Vec<Result<Witness, Obstacle>> {
        let mut completer = Completer::new(self);
        let complete = |row: &Vec<Cell>| {
            let cells = self.parameters.iter().zip(row);
            completer.run(
                cells.map(|(parameter, cell)| (parameter, has_value(&parameter.term, &cell.value))),
                MockCalls::IfPossible,
            )
        };
        rows.iter().map(complete).collect()
    }
}

/// When a row sets fields of a node's mock, this says whether the run that is sought must call that node, or only
/// should if it can.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MockCalls {
    IfPossible,
    Required,
}

/// Searches for runs in which parameters have given values.
pub(super) struct Completer<'w> {
    /// Searches the workflow's paths. It is `None` if no input satisfies the workflow's schema and constraints.
    explorer: Option<Explorer<'w, 'w>>,
    /// Checks a row's values against the constraints before any path is searched.
    solver: Solver,
    /// The number of steps that all searches so far have taken.
    pub steps: usize,
}

impl<'w> Completer<'w> {
    pub fn new(model: &ParameterModel<'w>) -> Self {
        Self { explorer: Explorer::new(model.space).ok(), solver: model.space.solver().unwrap_or_default(), steps: 0 }
    }

    /// Finds an input and mocks for a run in which all the conditions in `wanted` hold, such as `amount = 500`. Each
    /// condition comes with the parameter that it is about. If that is a field of a mock, `mocks` says whether the run
    /// must call the mocked node.
    pub fn run<'p>(
        &mut self,
        wanted: impl Iterator<Item = (&'p Parameter, Value)>,
        mocks: MockCalls,
    ) -> Result<Witness, Obstacle> {
        let (parameters, conditions): (Vec<_>, Vec<_>) = wanted.unzip();
        let (condition, mark) = (Value::all(conditions), self.solver.mark());
        let feasibility = self.solver.assume(&condition, Assumption::Goal);
        self.solver.rewind(mark);
        let explorer = match (feasibility, &mut self.explorer) {
            (Feasibility::Possible, Some(explorer)) => explorer,
            (Feasibility::Unknown(obstacle), _) => return Err(obstacle),
            _ => return Err(Obstacle::Other("its values break a constraint of the workflow".into())),
        };
        let nodes: IndexSet<NodeId> = parameters.iter().filter_map(|parameter| parameter.place.node).collect();
        let must_call = mocks == MockCalls::Required && !nodes.is_empty();
        let calls = nodes.into_iter().map(|node| WantedCalls { node, statuses: Vec::new() }).collect();
        let request = RunRequest {
            conditions: vec![condition],
            calls,
            must_call,
            stop_at: StopAt::FirstRun,
            ..RunRequest::default()
        };
        let usual = explorer.space.budgets.best_run;
        let mut allowance = Allowance { steps: if must_call { usual.steps / 10 } else { usual.steps }, ..usual };
        let best = best_run(explorer, &request, &mut allowance);
        self.steps += usual.left - allowance.left;
        let purpose = if must_call { "call the mock" } else { "come to an end" };
        let none_found = || Obstacle::Other(format!("no run with these values was found to {purpose}").into());
        best.map(|best| best.witness).map_err(|obstacle| obstacle.unwrap_or_else(none_found))
    }
}
