//! Drafts that keep a suite up to date: repaired cases, updated expectations, and a blank case to fill in.

use everypath_core::case::{CaseNames, Draft, Proposed};
use everypath_core::validate::CaseResult;
use rustc_hash::FxHashSet;

use super::drafted::Drafted;
use crate::draft::{blank, repaired, updated};
use crate::project::parallel::{self, MANY_CASES};
use crate::project::running::Results;
use crate::project::{Error, Project};

impl Project {
    /// Drafts a repaired version of each case that a change to the workflow has made outdated, for example by renaming
    /// a node or adding one that needs a mock.
    pub(crate) fn fix(&self) -> Result<Proposed, Error> {
        let suite = self.suite()?;
        let repairs = parallel::map(suite.readable().collect(), MANY_CASES, |case| repaired(&self.workflow, case));
        self.propose_versions(repairs.into_iter().flatten().collect())
    }

    /// For each case that failed, drafts a version that expects what the workflow does now. A case that comes from a
    /// requirement is never updated, since its failure means that the workflow is wrong.
    pub(crate) fn update(&self, results: &Results) -> Result<Drafted, Error> {
        let (mut drafts, mut notes) = (Vec::new(), Vec::new());
        let failed = results.cases.iter().filter(|report| report.result == CaseResult::Failed);
        for report in failed.filter(|report| report.case.known_failure.is_none()) {
            let (case, name) = (&report.case, &report.case.name);
            if case.is_from_requirement() {
                notes.push(format!("\"{name}\" is not updated: it says what a requirement demands"));
            } else if let Some(draft) = report.run.as_ref().and_then(|run| updated(&self.workflow, case, run)) {
                drafts.push(draft);
            } else {
                notes.push(format!("\"{name}\" is not updated: only you can change its conditions"));
            }
        }
        Ok(Drafted { proposed: self.propose_versions(drafts)?, notes })
    }

    /// Drafts a case with a placeholder for each value that it needs.
    pub(crate) fn new_case(&self, name: Option<String>) -> Result<Draft, Error> {
        let name = self.unused_name(name.unwrap_or_else(|| "New case".to_owned()))?;
        let draft = Draft::by_name(blank(&self.workflow, name));
        Ok(self.propose(vec![draft.clone()], |_| false)?.drafts.pop().unwrap_or(draft))
    }

    /// Returns `name`, with a number added if a case, a draft or a rejected draft has that name already.
    pub(in crate::project) fn unused_name(&self, name: String) -> Result<String, Error> {
        let (suite, drafts) = (self.suite()?, self.drafts()?);
        let cases =
            suite.readable().chain(drafts.waiting.iter().map(|draft| &draft.case)).map(|case| case.name.as_str());
        Ok(CaseNames::new(cases.chain(drafts.rejected.iter().map(|rejection| rejection.name.as_str()))).claim(name))
    }

    /// Saves new versions of cases as drafts. Each replaces any older version of the same case that still waits for
    /// review.
    fn propose_versions(&self, drafts: Vec<Draft>) -> Result<Proposed, Error> {
        let names: FxHashSet<String> = drafts.iter().map(|draft| draft.case.name.clone()).collect();
        self.propose(drafts, |waiting| waiting.replaces.as_ref().is_some_and(|old| names.contains(&old.name)))
    }
}
