//! Checks a test case that an AI assistant has written, and saves it as a draft if it is valid.

use everypath_core::case::{Case, Draft, Origin, SuiteEntry, Verdict};
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml};
use everypath_core::validate::{CaseResult, try_case};
use everypath_core::workflow::RunStatus;
use serde::Serialize;

use crate::project::running::TraceStep;
use crate::project::{Error, Project, on_large_stack};

/// The result of [`Project::propose_case`].
#[derive(Debug, Serialize)]
pub struct Proposal {
    pub verdict: Verdict,
    /// Whether the case was saved as a draft.
    pub fate: ProposalStatus,
    /// The id of the draft, if the case was saved as one.
    pub draft: Option<String>,
    /// Why the case is invalid (a mock is missing, for example), or else the expectations that its run did not meet.
    pub problems: Vec<Problem>,
    /// The ids of the requirements in the rules file that the workflow violates when it runs this case.
    pub breaks: Vec<String>,
    pub status: Option<RunStatus>,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub output: Value,
    /// The nodes that the run visited, up to where it ended or stopped.
    pub trace: Vec<TraceStep>,
    pub unused_mocks: Vec<Text>,
}

/// Whether a proposed case was saved as a draft, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProposalStatus {
    Drafted,
    NotSaved,
    AlreadyInSuite,
    RejectedBefore,
}

impl Project {
    /// Runs a case that an AI assistant wrote in YAML or JSON, and saves it as a draft unless it is invalid (it lacks a
    /// mock, for example). It replaces the assistant's earlier draft of the same name, unless a person has edited that
    /// draft.
    pub fn propose_case(&self, text: &str) -> Result<Proposal, Error> {
        on_large_stack(|| {
            let SuiteEntry { case, problems, .. } = SuiteEntry::read(&Yaml::parse(text)?, String::new);
            let problems = if problems.is_empty() { reasons_to_refuse(&case) } else { problems };
            if !problems.is_empty() {
                return Ok(Proposal::in_error(problems));
            }
            let trial = try_case(&self.workflow, &case);
            let mut proposal = Proposal {
                trace: TraceStep::all(&self.workflow, &trial.run, false),
                ..Proposal::in_error(trial.remarks.into_iter().map(|remark| remark.problem).collect())
            };
            if trial.result == CaseResult::Error {
                return Ok(proposal);
            }
            proposal.verdict = if trial.result == CaseResult::Passed { Verdict::Passes } else { Verdict::Conflict };
            (proposal.status, proposal.output) = (trial.run.status(), trial.run.output().clone());
            proposal.unused_mocks = trial.unused_mocks;

            let (name, origin) = (case.name.clone(), Some(Origin::Prompt));
            let is_earlier = |waiting: &Draft| waiting.case.name == name && waiting.case.origin == origin;
            let mut proposed = self.propose(vec![Draft::new(Case { origin, ..case })], is_earlier)?;
            Ok(match proposed.drafts.pop() {
                Some(Draft { id, verdict, breaks, .. }) => {
                    Proposal { verdict, fate: ProposalStatus::Drafted, draft: Some(id), breaks, ..proposal }
                }
                None if proposed.rejected_before > 0 => Proposal { fate: ProposalStatus::RejectedBefore, ..proposal },
                None => Proposal { fate: ProposalStatus::AlreadyInSuite, ..proposal },
            })
        })
    }
}

impl Proposal {
    fn in_error(problems: Vec<Problem>) -> Self {
        Self {
            verdict: Verdict::Error,
            fate: ProposalStatus::NotSaved,
            draft: None,
            problems,
            breaks: Vec::new(),
            status: None,
            output: Value::Missing,
            trace: Vec::new(),
            unused_mocks: Vec::new(),
        }
    }
}

/// Returns the reasons to refuse a case from an AI assistant. It may not use `actual: true`, which calls a real
/// service, or `known_failure`, which excuses a failing test. It must also have a name, by which the assistant can
/// replace it later.
fn reasons_to_refuse(case: &Case) -> Vec<Problem> {
    let live = case.mocks.iter().filter(|(_, mocks)| mocks.each().iter().any(|mock| mock.is_actual()));
    let live = live.map(|(node, _)| {
        Problem::error("only a person may write `actual: true`").on_node(node).help("give the node's result instead")
    });
    let excused = case
        .known_failure
        .iter()
        .map(|_| Problem::error("only a person may call a case a known failure").help("leave out `known_failure`"));
    let unnamed =
        case.name.is_empty().then(|| Problem::error("the case has no name").help("say what is special about it"));
    live.chain(excused).chain(unnamed).collect()
}
