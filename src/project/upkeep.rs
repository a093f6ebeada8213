//! Drafts that keep a suite true: repairs, updated expectations, and a case to fill in.

use everypath_core::case::CaseNames;
use everypath_core::case::{Draft, Proposed};
use everypath_core::validate::CaseResult;
use rustc_hash::FxHashSet;

use super::parallel::{self, MANY_CASES};
use super::{Drafted, Error, Project, Results};
use crate::draft::{blank, repaired, updated};

impl Project {
    /// Drafts a repair of each case that has drifted.
    pub fn fix(&self) -> Result<Proposed, Error> {
        let suite = self.suite()?;
        let repairs = parallel::map(suite.readable().collect(), MANY_CASES, |case| repaired(&self.workflow, case));
        self.propose_versions(repairs.into_iter().flatten().collect())
    }

    /// Drafts new expectations for the cases that failed, but never for one that states a requirement.
    pub fn update(&self, results: &Results) -> Result<Drafted, Error> {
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
    pub fn new_case(&self, name: Option<String>) -> Result<Draft, Error> {
        let name = self.unused_name(name.unwrap_or_else(|| "New case".to_owned()))?;
        let draft = Draft::by_name(blank(&self.workflow, name));
        Ok(self.propose(vec![draft.clone()], |_| false)?.drafts.pop().unwrap_or(draft))
    }

    /// `name`, with a number if a case, a draft or a rejected draft has it.
    pub(super) fn unused_name(&self, name: String) -> Result<String, Error> {
        let (suite, drafts) = (self.suite()?, self.drafts()?);
        let cases =
            suite.readable().chain(drafts.waiting.iter().map(|draft| &draft.case)).map(|case| case.name.as_str());
        Ok(CaseNames::new(cases.chain(drafts.rejected.iter().map(|rejection| rejection.name.as_str()))).claim(name))
    }

    /// A new version of a case takes the place of an older one that still waits.
    fn propose_versions(&self, drafts: Vec<Draft>) -> Result<Proposed, Error> {
        let names: FxHashSet<String> = drafts.iter().map(|draft| draft.case.name.clone()).collect();
        self.propose(drafts, |waiting| waiting.replaces.as_ref().is_some_and(|old| names.contains(&old.name)))
    }
}
