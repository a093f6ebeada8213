//! Defines a draft: a proposed test case that waits for a person to accept it into the suite or reject it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Case, Fingerprint};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    /// The draft's id, which stays the same when the draft is edited or drafted again.
    pub id: String,
    pub verdict: Verdict,
    /// Why the draft is a conflict, a fault or in error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    /// What else the reviewer should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The ids of the requirements that the draft's run breaks. They make the draft a conflict even if its case passes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Replaces>,
    /// A hash of the case as it was drafted, which tells whether a person has edited it since.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    checksum: String,
    pub case: Case,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passes,
    /// The case is valid, but the workflow does not do what the case or a requirement says.
    Conflict,
    /// The workflow crashes on the case's data, although that data is plausible.
    Fault,
    Error,
}

/// The case of the suite that a draft is a new version of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replaces {
    pub name: String,
    pub(super) checksum: String,
}

impl Draft {
    /// Makes a draft of a case. Its verdict (the result shown to the reviewer) starts as `Passes`, and is only
    /// meaningful once `validate::appraise` has run the case. `Project::propose` calls that.
    pub fn new(case: Case) -> Self {
        let id = Fingerprint::of(&(case.fingerprint().short(), &case.requirements)).short();
        let (reasons, notes, breaks) = Default::default();
        Self { id, verdict: Verdict::Passes, reasons, notes, breaks, replaces: None, checksum: case.checksum(), case }
    }

    /// Makes a draft whose id also depends on the case's name, which the id from [`Draft::new`] ignores. This is for
    /// unfinished cases, whose values are `<fill in` placeholders: two of them may differ only in name, and would
    /// otherwise count as duplicates.
    pub fn by_name(case: Case) -> Self {
        Self { id: case.checksum(), ..Self::new(case) }
    }

    /// Makes a draft that is a new version of the case `old` of the suite.
    pub fn replacing(old: &Case, new: Case) -> Self {
        let replaces = Replaces { name: old.name.clone(), checksum: old.checksum() };
        let id = Fingerprint::of(&(new.checksum(), &replaces)).short();
        Self { id, replaces: Some(replaces), ..Self::new(new) }
    }

    pub fn with_notes(self, notes: Vec<String>) -> Self {
        Self { notes, ..self }
    }

    /// Marks the draft as edited by a person, so that it is not overwritten or dropped when drafts are generated again.
    pub fn edited(self) -> Self {
        Self { checksum: String::new(), ..self }
    }

    /// A copy of this draft, with the same id, that holds `case` instead. `case` should be the same test with a
    /// different name, description or irrelevant values. The copy does not count as edited by a person, so generating
    /// drafts again may overwrite it.
    pub fn reworded(&self, case: Case) -> Self {
        Self { checksum: case.checksum(), case, ..self.clone() }
    }

    pub fn is_edited(&self) -> bool {
        self.checksum != self.case.checksum()
    }
}

impl Replaces {
    /// Whether `case` is the case of the suite that the draft is meant to replace, and nobody has edited it since the
    /// draft was made.
    pub fn is(&self, case: &Case) -> bool {
        self.name == case.name && self.checksum == case.checksum()
    }
}

impl Verdict {
    /// The order in which drafts are listed for review, by the result of running them: the most urgent comes first.
    pub const BY_URGENCY: [Self; 4] = [Self::Fault, Self::Error, Self::Conflict, Self::Passes];

    /// The position of this verdict in [`Verdict::BY_URGENCY`].
    pub fn urgency(self) -> usize {
        Self::BY_URGENCY.iter().take_while(|other| **other != self).count()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
