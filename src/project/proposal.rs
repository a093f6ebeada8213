//! A case that an assistant proposes, and the validator's answer to it.

use everypath_core::case::{Case, Draft, Origin, SuiteEntry, Verdict};
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml};
use everypath_core::validate::{CaseResult, try_case};
use everypath_core::workflow::RunStatus;
use serde::Serialize;

use super::{Error, Project, TraceStep};

#[derive(Debug, Serialize)]
pub struct Proposal {
    pub verdict: Verdict,
    pub fate: Fate,
    /// The id of its draft.
    pub draft: Option<String>,
    /// Why it is in error, or the expectations that were not met.
    pub problems: Vec<Problem>,
    /// The saved requirements that its run breaks.
    pub breaks: Vec<String>,
    pub status: Option<RunStatus>,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub output: Value,
    /// As far as the run got.
    pub trace: Vec<TraceStep>,
    pub unused_mocks: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Drafted,
    NotSaved,
    AlreadyInSuite,
    RejectedBefore,
}

impl Project {
    /// Tries a case, in YAML or JSON, and drafts it unless it is in error. It takes the place of a waiting proposal
    /// of the same name that no person has edited.
    pub fn propose_case(&self, text: &str) -> Result<Proposal, Error> {
        let SuiteEntry { case, problems, .. } = SuiteEntry::read(&Yaml::parse(text)?, String::new);
        let problems = if problems.is_empty() { oversteps(&case) } else { problems };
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
                Proposal { verdict, fate: Fate::Drafted, draft: Some(id), breaks, ..proposal }
            }
            None if proposed.rejected_before > 0 => Proposal { fate: Fate::RejectedBefore, ..proposal },
            None => Proposal { fate: Fate::AlreadyInSuite, ..proposal },
        })
    }
}

impl Proposal {
    fn in_error(problems: Vec<Problem>) -> Self {
        Self {
            verdict: Verdict::Error,
            fate: Fate::NotSaved,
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

/// What only a person may write, and the name without which a proposal cannot be corrected.
fn oversteps(case: &Case) -> Vec<Problem> {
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
