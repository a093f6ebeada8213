//! Drafting from a request in plain words.

use everypath_core::case::Proposed;
use everypath_core::explore::SearchSpace;
use everypath_core::source::Problem;

use super::{Drafted, Error, GenerateOptions, Project};
use crate::draft;
use crate::llm::Asker;

const LONGEST_REQUEST: usize = 8_000;

impl Project {
    /// Drafts only what the request asks for.
    pub fn draft_from_prompt(&self, prompt: &str, asker: Asker) -> Result<Drafted, Error> {
        let generated =
            self.generate(&GenerateOptions { prompt: Some(prompt), asker: Some(asker), ..Default::default() })?;
        Ok(Drafted { proposed: generated.proposed, notes: generated.notes })
    }

    /// A request to start from, made of the gaps in the suite. No model is asked.
    pub fn suggest_prompt(&self) -> Result<String, Error> {
        Ok(draft::suggest_prompt(&self.workflow, self.suite()?.readable()))
    }

    /// Drafts a waiting draft again as a note says, under the same id. It stays as it is if the model gives nothing of use.
    pub fn redraft(&self, id: &str, note: &str, asker: Asker) -> Result<Drafted, Error> {
        let drafts = self.drafts()?;
        let old = &drafts.waiting[drafts.position(id)?];
        let mut draft = match draft::redrafted(&SearchSpace::of(&self.workflow), asker, old, usable(note)?)? {
            Ok(draft) => draft,
            Err(why) => {
                return Ok(Drafted {
                    proposed: Proposed::default(),
                    notes: vec![format!("{} is unchanged: {why}", old.id)],
                });
            }
        };
        self.appraise(self.rulebook(&self.rules()?).as_ref(), &mut draft);
        let lock = self.lock()?;
        let mut drafts = self.drafts()?;
        let at = drafts.position(&draft.id)?;
        if drafts.waiting[at].case != old.case {
            return Err(Problem::error(format!("draft {} was edited while the model was asked", draft.id))
                .help("ask again")
                .into());
        }
        drafts.waiting[at] = draft.clone();
        self.save_drafts(&drafts, &lock)?;
        Ok(Drafted { proposed: Proposed { drafts: vec![draft], ..Proposed::default() }, notes: Vec::new() })
    }
}

pub(super) fn usable(request: &str) -> Result<&str, Problem> {
    match request.trim() {
        "" => {
            Err(Problem::error("the request is empty")
                .help("say what to draft, as in \"what if the bank is down twice?\""))
        }
        long if long.len() > LONGEST_REQUEST => {
            Err(Problem::error(format!("the request is over {LONGEST_REQUEST} characters long"))
                .help("give a document with --requirements instead"))
        }
        request => Ok(request),
    }
}
