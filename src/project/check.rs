//! Validating a workflow and its suite.

use everypath_core::case::{Origin, SuiteEntry};
use everypath_core::engine::{OutsideCalls, Probes};
use everypath_core::explore::Route;
use everypath_core::expr::{Text, Value};
use everypath_core::lint;
use everypath_core::source::{Problem, Severity};
use everypath_core::validate::{CaseResult, try_with};
use everypath_core::workflow::{Actual, NodeId, Workflow};
use everypath_requirements::prove::Proved;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::error::place;
use super::parallel::{self, MANY_CASES};
use super::{Error, Project, Standing};

#[derive(Debug, Serialize)]
pub struct Checked {
    pub workflow: Text,
    pub file: String,
    pub cases: usize,
    pub problems: Vec<Problem>,
    /// Those whose rules are saved.
    pub requirements: Vec<Proved>,
}

impl Project {
    /// The faults of the workflow, its conflicts with the saved rules, and everything that puts a case in error or has drifted. A case that only fails is fine.
    pub fn check(&self) -> Result<Checked, Error> {
        let suite = self.suite()?;
        let mut problems = self.warnings();
        let named = self.named_texts(self.rulebook(&self.rules()?).as_ref());
        problems.extend(
            lint::faults(&self.workflow, named, &self.sound_settings())
                .into_iter()
                .map(|fault| place(&self.path, fault)),
        );
        let Standing { proof, problems: of_rules } = self.requirements()?;
        problems.extend(proof.requirements.iter().flat_map(|proved| self.problems_of(proved)).chain(of_rules));
        problems.extend(parallel::map(suite.cases.iter().collect(), MANY_CASES, |case| self.check_case(case)).concat());
        let mut names = FxHashSet::default();
        for written in suite.cases.iter().filter(|written| !names.insert(&written.case.name)) {
            let problem = Problem::warning("an earlier case has the same name").help("say what is special about each");
            problems.push(self.of_case(written, problem.at(written.source.line)));
        }
        Ok(Checked {
            workflow: self.workflow.name.clone(),
            file: self.path.display().to_string(),
            cases: suite.cases.len(),
            problems,
            requirements: proof.requirements,
        })
    }

    fn check_case(&self, written: &SuiteEntry) -> Vec<Problem> {
        if !written.problems.is_empty() {
            return written.problems.iter().map(|problem| self.of_case(written, problem.clone())).collect();
        }
        let mut outside = UpToLive { workflow: &self.workflow, reached: false };
        let trial = try_with(&self.workflow, &written.case, &Probes::default(), Some(&mut outside));
        let severity = if outside.reached { Severity::Warning } else { Severity::Error };
        let errors = trial.remarks.into_iter().filter(|_| trial.result == CaseResult::Error);
        let mut problems: Vec<_> = errors.map(|remark| Problem { severity, ..self.locate(written, remark) }).collect();
        let route = Route::of(&trial.run);
        if let Some(path) = &written.case.written_for
            && trial.result != CaseResult::Error
            && *path != route.id(&self.workflow).to_string()
        {
            let problem = Problem::warning(format!(
                "it was written for another path than it now takes: {}",
                route.words(&self.workflow)
            ));
            let problem = problem.help(
                "`everypath paths` shows whether the old path is still tested, and `check --fix` follows the change",
            );
            problems.push(self.of_case(written, problem.at(written.source.line_of(["written_for"]))));
        }
        // A requirement's case has mocks for the ways that a mended workflow may go.
        for id in trial.unused_mocks.iter().filter(|_| written.case.origin != Some(Origin::Requirement)) {
            let problem = Problem::warning(format!("the mock of `{id}` is not used: the run does not call it"));
            problems.push(self.of_case(written, problem.on_node(id).at(written.source.line_of(["mocks", id]))));
        }
        problems
    }
}

/// Follows a case as far as its first node that would run for real.
struct UpToLive<'a> {
    workflow: &'a Workflow,
    reached: bool,
}

impl OutsideCalls for UpToLive<'_> {
    fn answer(&mut self, node: NodeId, _: &Value, mock: Value) -> Result<Value, String> {
        self.reached = mock.field("actual").is_true() && !matches!(self.workflow[node].actual, Some(Actual::Purge));
        if self.reached { Err("only `run --live` follows the case from there".to_owned()) } else { Ok(mock) }
    }
}
