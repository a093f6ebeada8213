//! Avoids false conflicts when a requirement that could not be translated into rules may be an exception to another.
//! For example, "Interns are exempt" may limit "Every claim needs approval", so the latter's rule is restricted or
//! removed.

use everypath_requirements::grammar::Forms;
use everypath_requirements::rule::{Condition, Effect, Rule};
use everypath_requirements::rules_file::Reading;
use everypath_requirements::vocabulary::NodeKind;
use everypath_requirements::wording::{Class, Lexicon, Phrase, Word, words};

use super::interpretation::Interpretation;
use super::passage::Passage;

/// The requirements that were not fully translated into rules and that sound like exceptions, with words such as
/// "exempt" or "however". Each is stored with its text split into words.
pub(super) struct PossibleExceptions<'a>(Vec<(&'a Passage<'a>, Vec<Word>)>);

impl<'a> PossibleExceptions<'a> {
    pub fn new(passages: impl Iterator<Item = &'a Passage<'a>>) -> Self {
        let worded = passages.map(|passage| (passage, words(&passage.requirement.text)));
        Self(
            worded
                .filter(|(passage, text)| {
                    !passage.cited.is_empty() || excepts(text) || is_automatic(text) || waives(text) || has_figure(text)
                })
                .collect(),
        )
    }

    /// Limits `rules`, the rules of the requirement in `passage`, where another requirement that could not be
    /// translated may be an exception to them. "Interns are exempt" would add an `UNLESS` condition for interns. If no
    /// such condition can be worked out, the result has no rules and marks the requirement as untranslated. Returns
    /// `None` if nothing looks like an exception.
    pub fn restrict(&self, passage: &Passage, rules: &[Rule], lexicon: &Lexicon) -> Option<Interpretation> {
        let exceptions = self.exceptions_to(passage, rules, lexicon);
        let why = format!("{} may be an exception to it, and is unread", exceptions.first()?.requirement.id);
        let named = |other: &&Passage| Forms::of(other.requirement, &other.terms, lexicon)?.named_cases();
        let Some(cases) = exceptions.iter().map(named).collect::<Option<Vec<_>>>() else {
            return Some(Interpretation::of(Reading::Unread(why)));
        };
        let restricted =
            |rule: &Rule| Rule { unless: Condition::any(rule.unless.iter().chain(&cases).cloned()), ..rule.clone() };
        Some(Interpretation {
            left_out: Some(why),
            ..Interpretation::of(Reading::Rules(rules.iter().map(restricted).collect()))
        })
    }

    fn exceptions_to(&self, passage: &Passage, rules: &[Rule], lexicon: &Lexicon) -> Vec<&'a Passage<'a>> {
        let requirement = passage.requirement;
        let names_node = |text: &[Word], id: &str| {
            lexicon.ranked_nodes(text).iter().take(2).any(|(score, it)| it.node.id == id && *score >= 1.0)
        };
        let is_approval = |id: &str| lexicon.vocabulary.node(id).is_some_and(|node| node.kind == NodeKind::Approval);
        let may_yield_to = |effect: &Effect, text: &[Word]| match effect {
            Effect::ApprovesAutomatically(_) => is_automatic(text) && text.has("never|not be|is not|are not|no"),
            Effect::Needs { what, .. } => {
                let is_granted = |node: &str| {
                    is_approval(node)
                        && is_automatic(text)
                        && !text.has("never|not be")
                        && rules.iter().all(|rule| rule.applies().is_none())
                };
                what.nodes().into_iter().any(|node| is_granted(node) || waives(text) && names_node(text, node))
            }
            Effect::Sets(field, ..) => lexicon
                .fields
                .iter()
                .filter(|it| it.field.name == *field)
                .any(|it| text.iter().any(|word| it.name.contains(&word.stem) && !lexicon.is_generic(word))),
            _ => false,
        };
        let overrides = |(other, text): &&(&Passage, Vec<Word>)| {
            let is_pointed_at = other.cited.iter().any(|cited| cited.id == requirement.id)
                || other.cited.is_empty() && other.requirement.previous.as_ref() == Some(&requirement.text);
            is_pointed_at && (excepts(text) || waives(text))
                || rules.iter().flat_map(|rule| &rule.effects).any(|effect| may_yield_to(effect, text))
        };
        self.0
            .iter()
            .filter(|(other, _)| other.requirement.id != requirement.id)
            .filter(overrides)
            .map(|(other, _)| *other)
            .collect()
    }
}

fn excepts(text: &[Word]) -> bool {
    text.has("notwithstanding|despite|an exception|overrides|not apply|takes precedence|prevails")
        || text.opening("however|but").is_some()
}

fn has_figure(text: &[Word]) -> bool {
    text.iter().any(|word| word.quantity.is_some() && word.comparison.is_none() || word.is("free"))
}

fn waives(text: &[Word]) -> bool {
    text.has("exempt|exempted|waived|not need|need not|not require|not required|needs no|need no")
        || text.has_a(Class::Skipping)
}

fn is_automatic(text: &[Word]) -> bool {
    text.iter().any(|word| word.stem == "automatic") && text.iter().any(|word| word.stem == "approv")
}
