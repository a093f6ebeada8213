//! Rewrites a requirement into plain sentences before it is parsed. Glossary terms are expanded, notes and imperatives
//! become full sentences, and `that figure` is replaced by the number that it refers to.

use everypath_core::expr::Relation;

use super::Grammar;
use super::paraphrase::{paraphrased, with_missed_deadline};
use super::statement::{OPENERS, marker, may_be_verb};
use crate::rule::Condition;
use crate::wording::{Class, Phrase, Unit, Word, without_asides, words};
use crate::{DefinedTerm, Requirement};

/// A requirement with a statement of more words than this is not parsed, because such a statement can be split in too
/// many ways.
const MAX_WORDS: usize = 60;
const LONGEST_SYNONYM: usize = 6;

impl Grammar<'_> {
    /// Splits the requirement into statements and rewrites each as a plain sentence. Returns `None` if that fails, as
    /// when a statement is too long or a glossary term's definition cannot be parsed.
    pub(super) fn prepared(self, requirement: &Requirement, terms: &[&DefinedTerm]) -> Option<Vec<Vec<Word>>> {
        let mut text = with_missed_deadline(paraphrased(without_asides(&words(&requirement.text))));
        let lead_in = requirement.lead_in.as_deref().map(words).unwrap_or_default();
        if let [opening @ .., colon] = lead_in.as_slice()
            && colon.is(":")
            && opening.opening("as a|as an|as the").is_none()
            && (opening.has("if|when|where") || opening.has("shall|must") && !text.has("shall|must"))
        {
            let ends_in_marker = opening.last().is_some_and(|word| word.is("if when where unless shall must"));
            let joint = words(if ends_in_marker || opening.has("shall|must") { "" } else { "," });
            text = (!opening.has("all of|both of|all the following")).then(|| [opening, &joint, &text].concat())?;
        }
        for term in terms {
            self.spell_out(term, &mut text)?;
        }
        self.drop_reasons(&mut text);
        self.drop_parties(&mut text);
        self.name_earlier_node(&mut text, &words(requirement.previous.as_deref().unwrap_or_default()));
        // The parser treats `after` as the start of a condition, as in `after the manager approves`. Next to a duration
        // it is not one, so `30 days after purchase` is rewritten as `30 days of purchase`, and `after 30 days` as `for
        // 30 days`.
        for at in 1..text.len() {
            if text[at].is("after before since")
                && text[at - 1].quantity.is_some_and(|it| matches!(it.unit, Unit::Seconds(_)))
            {
                text[at] = words("of").remove(0);
            } else if text[at - 1].is("after")
                && text[at].quantity.is_some_and(|it| matches!(it.unit, Unit::Seconds(_)))
            {
                text[at - 1] = words("for").remove(0);
            }
        }
        let mut statements: Vec<Vec<Word>> = Vec::new();
        for statement in text.split(|word| word.is(". ;")).filter(|statement| statement.iter().any(Word::has_content)) {
            let statement = (statement.len() <= MAX_WORDS)
                .then(|| with_figure(statement, statements.last().map_or(&[], Vec::as_slice)))?;
            statements.push(as_sentence(&statement));
        }
        Some(statements)
    }

    /// Rewrites `the Provider shall send` as `the system shall send`, if `Provider` names nothing in the workflow.
    /// Otherwise the parser would fail on the unknown word.
    fn drop_parties(self, text: &mut [Word]) {
        for at in 1..text.len().saturating_sub(2) {
            let is_party = text[at - 1].is("the")
                && text[at].raw.starts_with(char::is_uppercase)
                && text[at].meaning.is_none()
                && !self.lexicon.knows(&text[at]);
            let is_active = text[at + 1..].opening("shall be|shall not be|shall have|must be|must have").is_none()
                && text[at + 1].is("shall will must never");
            if is_party && is_active && !text[at + 2].is_a(Class::Approving) {
                text[at] = words("system").remove(0);
            }
        }
    }

    /// Replaces a reference such as `that check` with the name of the node that the previous requirement mentions.
    fn name_earlier_node(self, text: &mut Vec<Word>, previous: &[Word]) {
        let Some(at) = (1..text.len()).find(|at| {
            text[at - 1].is("that this")
                && (*at == 1 || !text[at - 2].has_content())
                && !self.lexicon.is_idle(&text[*at])
        }) else {
            return;
        };
        let earlier =
            self.lexicon.ranked_nodes(previous).into_iter().find(|(score, it)| *score > 1.0 && it.is_named(&text[at]));
        if let Some((_, it)) = earlier {
            text.splice(at..=at, words(&it.node.name));
        }
    }

    /// Replaces a glossary term in the text with the condition that defines it, or an abbreviation with its full words.
    /// A term that already names a node or field of the workflow is left alone.
    fn spell_out(self, term: &DefinedTerm, text: &mut Vec<Word>) -> Option<()> {
        let name: Vec<Word> = words(&term.term).into_iter().take_while(|word| !word.is("(")).collect();
        let place = |text: &[Word]| {
            text.windows(name.len().max(1))
                .position(|window| window.iter().map(|word| &word.stem).eq(name.iter().map(|word| &word.stem)))
        };
        if place(text).is_none()
            || self.lexicon.names_one_thing(&name)
            || matches!(name.as_slice(), [word] if word.has_class())
        {
            return Some(());
        }
        let definition: Vec<Word> =
            without_asides(&words(&term.definition)).into_iter().take_while(|word| !word.is(". ;")).collect();
        let narrows = definition.iter().any(|word| word.comparison.is_some())
            || !self.lexicon.mentions(self.lexicon.facts(), &definition).is_empty()
            || !self.lexicon.flags(&definition).is_empty();
        let replacement = if narrows {
            let meaning = self
                .condition(&definition)
                .and_then(Condition::all)
                .or_else(|| self.likeliest_condition(&definition))?;
            vec![Word::defined(&term.term, meaning)]
        } else if definition.len() <= LONGEST_SYNONYM && !name.iter().any(|word| self.lexicon.knows(word)) {
            definition
        } else {
            return Some(());
        };
        let mut done = 0;
        while let Some(at) = place(&text[done..]).map(|at| done + at) {
            text.splice(at..at + name.len(), replacement.iter().cloned());
            done = at + replacement.len();
        }
        Some(())
    }
}

/// Replaces a phrase like `above that figure` with the number that it refers to in the `previous` statement. After
/// `claims up to $500 are paid`, it becomes `above $500`. If there are several numbers, `above` takes the highest and
/// `below` the lowest.
fn with_figure(statement: &[Word], previous: &[Word]) -> Vec<Word> {
    let mut statement = statement.to_vec();
    if statement.opening("larger|longer|higher|bigger|heavier|greater").is_some() && statement.len() > 2 {
        let comparative = statement.remove(0);
        statement.splice(1..1, words("above that"));
        if previous.iter().all(|word| word.quantity.is_none()) {
            statement.insert(0, comparative);
        }
    }
    let refers =
        |window: &[Word]| window[0].comparison.is_some() && window[0].quantity.is_none() && window[1].is("that this");
    if let Some(at) = statement.windows(2).position(refers) {
        let comparison = statement[at].comparison;
        let mut figures: Vec<&Word> = previous.iter().filter(|word| word.quantity.is_some()).collect();
        if figures.len() > 1 {
            figures.retain(|word| word.comparison.is_some());
        }
        figures.sort_by_key(|word| word.quantity.map(|it| it.value));
        let figure = if matches!(comparison, Some(Relation::GREATER | Relation::AT_LEAST)) {
            figures.last()
        } else {
            figures.first()
        };
        let noun = usize::from(
            statement
                .get(at + 2)
                .is_some_and(|word| word.is("figure amount range threshold limit level value sum number")),
        );
        let have_one_unit =
            figures.iter().all(|other| other.quantity.map(|it| it.unit) == figures[0].quantity.map(|it| it.unit));
        if let Some(figure) = figure
            && have_one_unit
        {
            statement.splice(at..at + 2 + noun, [Word { comparison, ..(*figure).clone() }]);
        }
    }
    statement
}

/// Simplifies a statement's wording for the parser. It drops openings such as `ensure that`, and rewrites phrases:
/// `turn it down` becomes `decline it`, and `only X may ...` becomes `it may ... only if X`.
fn plainer(statement: &[Word]) -> Vec<Word> {
    const PREAMBLES: &str = "ensure that|ensures that|make sure that|make sure|is a requirement that|is required that|requires that|expect that|agreed that";
    let preamble = statement
        .place_of(PREAMBLES)
        .filter(|place| marker(statement).is_none() && place.start < 5)
        .map(|place| place.end);
    let mut plain = statement
        [preamble.or(statement.opening("exception :|note :|rule :|however ,|also ,|in addition ,")).unwrap_or(0)..]
        .to_vec();
    if let Some(turn) = plain.place_of("turn|turns")
        && let Some(particle) = plain[turn.end..].place_of("down|away")
    {
        plain.remove(turn.end + particle.start);
        plain.splice(turn, words("decline"));
    }
    if marker(&plain).is_some() && !plain.has(",|then|:") {
        let verb = plain.place_of("shall|must").map_or(plain.len(), |modal| modal.start);
        if let Some(subject) = plain[..verb]
            .iter()
            .rposition(|word| word.is("we it the"))
            .filter(|at| *at > 2 && (verb < plain.len() || plain[*at].is("we")))
        {
            plain.insert(subject, words(",").remove(0));
        }
    }
    if let Some(neither) = plain.place_of("neither")
        && let Some(nor) = plain.place_of("nor").filter(|nor| nor.start > neither.start)
    {
        plain.splice(nor, words("and no"));
    }
    if let Some(required) = plain
        .place_of("is required for|is needed for|is required to|is needed to")
        .filter(|place| plain[..place.start].iter().any(|word| word.comparison.is_some()))
    {
        return [&words("it may"), &plain[required.end..], &words("only if"), &plain[..required.start]].concat();
    }
    match plain.place_of("may|can|shall|will") {
        Some(modal)
            if plain.opening("only").is_some() && plain.get(modal.end).is_some_and(|verb| verb.stem == "approv") =>
        {
            [&plain[modal.end + 1..], &words("shall be approved by"), &plain[1..modal.start]].concat()
        }
        Some(modal) if plain.opening("only").is_some() => {
            [&words("it may"), &plain[modal.end..], &words("only if"), &plain[1..modal.start]].concat()
        }
        _ => plain,
    }
}

/// Turns a note such as `Payment failure: open a task` or `No payment on lapsed policies` into a sentence with a verb.
pub(super) fn as_sentence(statement: &[Word]) -> Vec<Word> {
    let statement = &plainer(&statement[statement.opening(",").unwrap_or(0)..]);
    let has_verb = |part: &[Word]| (1..part.len()).any(|at| may_be_verb(part, at));
    let with_verb = |part: &[Word]| match part.opening("do not|never|no") {
        _ if has_verb(part) && part.opening("do not|never").is_none() => part.to_vec(),
        Some(denial) => [&words("it shall not"), &part[denial..]].concat(),
        None => [&words("it shall"), part].concat(),
    };
    let opens = marker(statement).is_some() || statement.opening(OPENERS).is_some();
    if let Some(colon) =
        statement.place_of(":|?|→|= >").filter(|colon| !statement[..colon.start].has("shall|must|may|can"))
    {
        return [
            &words(if opens { "" } else { "if" }),
            &statement[..colon.start],
            &words(","),
            &with_verb(&statement[colon.end..]),
        ]
        .concat();
    }
    let is_order = |part: &[Word]| {
        part.opening("do not|never").is_some()
            || part.first().is_some_and(|word| {
                word.is_a(Class::Routing)
                    || word.is_a(Class::Rejecting)
                    || word.is("notify email alert raise open create approve require close")
            })
    };
    match statement.iter().rposition(|word| opens && word.is(", then")) {
        Some(comma)
            if is_order(&statement[comma + 1..])
                || !has_verb(&statement[comma + 1..]) && !statement.has("shall|must") =>
        {
            [&statement[..=comma], &with_verb(&statement[comma + 1..])].concat()
        }
        Some(_) => statement.to_vec(),
        None => with_verb(statement),
    }
}
