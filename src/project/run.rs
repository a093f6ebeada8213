//! Running a suite.

use serde::Serialize;

use super::parallel::{self, MANY_CASES};
use super::{Error, Project};
use crate::case::{Case, Written};
use crate::engine::Run;
use crate::expr::{Text, Value};
use crate::source::{Line, Problem, did_you_mean};
use crate::validate::{CaseResult, Trial, try_case};
use crate::workflow::{RunStatus, Status, Workflow};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Only the cases with exactly these names.
    pub names: Vec<String>,
    /// Only the cases whose name holds this text, or that test the requirement with this id.
    pub filter: Option<String>,
    /// Keep what each node received and returned.
    pub trace: bool,
}

#[derive(Debug, Serialize)]
pub struct Results {
    pub workflow: Text,
    pub file: String,
    pub suite: String,
    pub summary: Tally,
    pub cases: Vec<CaseReport>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    /// They failed as they are known to, and are not counted in `failed`.
    pub known_failures: usize,
    /// Known failures that passed, which are not counted in `passed`.
    pub fixed: usize,
}

#[derive(Debug, Serialize)]
pub struct CaseReport {
    pub case: Case,
    pub line: Line,
    pub result: CaseResult,
    pub status: Option<RunStatus>,
    pub output: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailureReport>,
    pub trace: Vec<TraceStep>,
    /// Why it failed or is in error.
    pub problems: Vec<Problem>,
    pub unused_mocks: Vec<Text>,
    /// `None` for a case in error.
    #[serde(skip)]
    pub run: Option<Run>,
}

#[derive(Debug, Serialize)]
pub struct FailureReport {
    pub node: Option<Text>,
    pub error: Value,
    pub message: Value,
}

#[derive(Clone, Debug, Serialize)]
pub struct TraceStep {
    pub node: Text,
    pub status: Status,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub input: Value,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub output: Value,
}

impl TraceStep {
    pub(super) fn all(workflow: &Workflow, run: &Run, with_data: bool) -> Vec<Self> {
        let data = |value: &Value| if with_data { value.clone() } else { Value::Missing };
        let visits = run.visits.iter();
        visits
            .map(|visit| Self {
                node: workflow[visit.node].id.clone(),
                status: visit.status,
                input: data(&visit.input),
                output: data(&visit.output),
            })
            .collect()
    }
}

impl Tally {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a CaseReport>) -> Self {
        let mut tally = Self::default();
        for report in cases {
            tally.total += 1;
            *match (report.result, &report.case.known_failure) {
                (CaseResult::Error, _) => &mut tally.errors,
                (CaseResult::Passed, None) => &mut tally.passed,
                (CaseResult::Passed, Some(_)) => &mut tally.fixed,
                (CaseResult::Failed, None) => &mut tally.failed,
                (CaseResult::Failed, Some(_)) => &mut tally.known_failures,
            } += 1;
        }
        tally
    }

    /// Running nothing is a failure.
    pub fn is_good(&self) -> bool {
        self.total > 0 && self.failed + self.errors + self.fixed == 0
    }
}

impl RunOptions {
    pub fn is_selective(&self) -> bool {
        !self.names.is_empty() || self.filter.is_some()
    }

    fn selects(&self, case: &Case) -> bool {
        let matches = |filter: &String| {
            case.name.to_lowercase().contains(&filter.to_lowercase())
                || case.requirements.iter().any(|id| id.eq_ignore_ascii_case(filter))
        };
        (self.names.is_empty() || self.names.contains(&case.name)) && self.filter.as_ref().is_none_or(matches)
    }

    /// A misspelt name must not pass as a smaller run.
    pub fn check_names(&self, projects: &[&Project]) -> Result<(), Error> {
        if self.names.is_empty() {
            return Ok(());
        }
        let suites = projects.iter().filter_map(|project| project.suite().ok());
        let known: Vec<String> = suites.flat_map(|suite| suite.cases).map(|written| written.case.name).collect();
        match self.names.iter().find(|name| !known.contains(name)) {
            Some(name) => {
                let problem = Problem::error(format!("there is no case named {name:?}"));
                Err(Problem { help: did_you_mean(name, &known), ..problem }.into())
            }
            None => Ok(()),
        }
    }
}

impl Project {
    /// Runs the suite on its mocks.
    pub fn run(&self, options: &RunOptions) -> Result<Results, Error> {
        let report = |written| self.report(written, options, |case| try_case(&self.workflow, case));
        Ok(self.results(parallel::map(self.selected(options)?, MANY_CASES, report)))
    }

    pub(super) fn selected(&self, options: &RunOptions) -> Result<Vec<Written>, Error> {
        let mut cases = self.suite()?.cases;
        cases.retain(|written| options.selects(&written.case));
        Ok(cases)
    }

    pub(super) fn results(&self, cases: Vec<CaseReport>) -> Results {
        Results {
            workflow: self.workflow.name.clone(),
            file: self.path.display().to_string(),
            suite: self.suite_path.display().to_string(),
            summary: Tally::of(&cases),
            cases,
        }
    }

    pub(super) fn report(
        &self,
        written: Written,
        options: &RunOptions,
        try_it: impl FnOnce(&Case) -> Trial,
    ) -> CaseReport {
        let mut report = CaseReport {
            case: Case::default(),
            line: written.source.line,
            result: CaseResult::Error,
            status: None,
            output: Value::Missing,
            failure: None,
            trace: Vec::new(),
            problems: written.problems.iter().map(|problem| self.of_case(&written, problem.clone())).collect(),
            unused_mocks: Vec::new(),
            run: None,
        };
        if report.problems.is_empty() {
            let Trial { result, run, remarks, unused_mocks } = try_it(&written.case);
            report.problems = remarks.into_iter().map(|remark| self.locate(&written, remark)).collect();
            report.trace = TraceStep::all(&self.workflow, &run, options.trace);
            (report.result, report.unused_mocks) = (result, unused_mocks);
            if result != CaseResult::Error {
                (report.status, report.output) = (run.status(), run.output().clone());
                report.failure = run.failure().map(|failure| FailureReport {
                    node: failure.node.map(|node| self.workflow[node].id.clone()),
                    error: failure.error.clone(),
                    message: failure.message.clone(),
                });
                report.run = Some(run);
            }
        }
        CaseReport { case: written.case, ..report }
    }
}
