//! A passage that could be a requirement.

use std::rc::Rc;

use crate::documents::Position;
use crate::documents::label::Label;
use crate::find::Kind;
use crate::find::section::Role;
use crate::find::wording::Force;

pub struct Candidate {
    pub label: Option<Label>,
    pub title: Option<String>,
    pub text: String,
    pub kind: Kind,
    /// Its own, or that of its lead-in.
    pub force: Force,
    /// Whether it stands by itself, as an item or a row does, and not in running prose.
    pub stands_alone: bool,
    pub withdrawn: bool,
    pub position: Position,
    /// The index of the last block that it takes up.
    pub last_block: usize,
    pub setting: Setting,
}

impl Candidate {
    pub fn id(&self) -> Option<&str> {
        match &self.label {
            Some(Label::Id(id)) => Some(id),
            _ => None,
        }
    }
}

/// What surrounds a passage.
#[derive(Clone)]
pub struct Setting {
    pub role: Role,
    pub headings: Rc<Vec<String>>,
    /// The index of the block that heads its section.
    pub section: usize,
    /// The ID or number of the nearest thing above it that has one.
    pub parent: Option<Rc<str>>,
    /// A sentence that limits its whole section to some of the cases.
    pub scope: Option<Rc<str>>,
    pub lead_in: Option<Rc<str>>,
    pub lead_in_force: Force,
    pub among_criteria: bool,
}

impl Setting {
    pub fn scope_and_lead_in(&self) -> Option<String> {
        match (self.scope.as_deref(), self.lead_in.as_deref()) {
            (Some(scope), Some(lead_in)) if !lead_in.contains(scope) => Some(format!("{scope} {lead_in}")),
            (scope, lead_in) => lead_in.or(scope).map(String::from),
        }
    }
}

impl Default for Setting {
    fn default() -> Self {
        Self {
            role: Role::Plain,
            headings: Rc::default(),
            section: 0,
            parent: None,
            scope: None,
            lead_in: None,
            lead_in_force: Force::None,
            among_criteria: false,
        }
    }
}
