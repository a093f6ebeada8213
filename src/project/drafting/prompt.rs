//! Two operations on plain-English requests: suggesting one that the user could pass to `--prompt`, and changing a
//! draft as a reviewer's note says.

use everypath_core::case::Proposed;
use everypath_core::explore::SearchSpace;
use everypath_core::source::Problem;

use super::drafted::Drafted;
use super::generate::usable_request;
use crate::draft;
use crate::llm::Asker;
use crate::project::{Error, Project};

impl Project {
    /// Suggests a request in plain words, based on the gaps in the suite. No model is asked.
    pub(crate) fn suggest_prompt(&self) -> Result<String, Error> {
        Ok(draft::suggest_prompt(&self.workflow, self.suite()?.readable()))
    }

    /// Has the model change a waiting draft as `note` says. The draft keeps its id, and is left unchanged if the model
    /// gives nothing usable.
    pub(crate) fn redraft(&self, id: &str, note: &str, asker: Asker) -> Result<Drafted, Error> {
        let drafts = self.drafts()?;
        let old = &drafts.waiting[drafts.position(id)?];
        let mut draft = match draft::redrafted(&SearchSpace::of(&self.workflow), asker, old, usable_request(note)?)? {
            Ok(draft) => draft,
            Err(why) => {
                return Ok(Drafted {
                    proposed: Proposed::default(),
                    notes: vec![format!("{} is unchanged: {why}", old.id)],
                });
            }
        };
        self.appraise(self.compile_rules(&self.rules()?).as_ref(), &mut draft);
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
