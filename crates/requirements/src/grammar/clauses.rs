//! Divides a statement roughly into its clauses, without needing to understand their words.

use super::statement::{Marker, NO, OPENERS, marker, may_be_verb};
use crate::wording::{self, Class, Phrase, Word, words};

const AND_NOT: &str = "and no|and nothing|and not|and never|and shall not|and must not|and is not|and without|and i do not|but not|but no";

#[derive(Default)]
pub(super) struct Clauses {
    /// The words that say when the statement applies: its subject and its `if` clauses, with commas between them. For
    /// `large claims are refused if late`, this field holds `large claims, late`.
    pub cases: Vec<Word>,
    pub subject: Vec<Word>,
    /// The index in `cases` of the first word of the statement's grammatical subject.
    pub subject_at: usize,
    /// The words that follow `unless` or `only if`.
    pub proviso: Vec<Word>,
    /// The statement's subject and verb phrase, which say what must happen. For `a fee is charged if late`, this field
    /// holds `a fee is charged`.
    pub demand: Vec<Word>,
    /// The statement's verb and the words after it, such as `route orders over $500 to the manager`. As in this
    /// example, they may hold a condition too.
    pub predicate: Vec<Word>,
    pub before: Vec<Word>,
    pub is_denied: bool,
    /// Whether the statement has a second demand that this struct leaves out, such as the `and not be paid` of `it
    /// shall be refused and not be paid`.
    pub has_remainder: bool,
}

impl Clauses {
    pub fn of(words: &[Word]) -> Option<Self> {
        let opens = marker(words).is_some() || words.opening(OPENERS).is_some();
        let first_comma = words.iter().position(|word| opens && word.is(", then")).map_or(0, |comma| comma + 1);
        let start = words.iter().rposition(|word| opens && word.is("then")).map_or(first_comma, |then| then + 1);
        let rest = &words[start..];
        let commas = (0..rest.len()).filter(|at| *at == 0 || opens && rest[at - 1].is(","));
        let first_verb =
            |from: usize| (1..rest.len() - from).find(|at| may_be_verb(&rest[from..], *at)).map(|at| from + at);
        let verb = if rest.has("shall|must") { first_verb(0) } else { commas.clone().rev().find_map(first_verb) }?;
        let subject = commas.rev().find(|at| *at < verb)?;
        let opens_clause = |at: &usize| marker(&rest[*at..]).is_some() || rest[*at].is("who whose");
        let end = (verb + 1..rest.len()).find(opens_clause).unwrap_or(rest.len());
        let remainder = rest[verb..rest.len().min(end + 1)].place_of(AND_NOT).map(|place| verb + place.start);
        let (predicate, no) = (&rest[verb..remainder.unwrap_or(end)], rest[subject..].opening(NO).unwrap_or(0));
        let denial = predicate.iter().take(3).position(|word| word.is("not never"));
        let has_only = predicate.has("only");
        let subject_words = rest.get(subject + no..verb)?;
        let mut clauses = Self {
            demand: [subject_words, predicate].concat(),
            is_denied: no > 0 || denial.is_some() || has_only,
            has_remainder: remainder.is_some(),
            ..Self::default()
        };
        clauses.predicate = predicate[denial.map_or(0, |at| at + 1)..].to_vec();
        clauses.add(&words[..start + subject], false)?;
        (clauses.subject, clauses.subject_at) = (subject_words.to_vec(), clauses.cases.len());
        clauses.add(subject_words, false)?;
        let tail = if remainder.is_some() && rest.get(end).is_some_and(|word| word.is("without")) {
            &[]
        } else {
            &rest[end..]
        };
        let more = tail.place_of("and shall|and must|and never|, and it");
        clauses.has_remainder |= more.is_some();
        clauses.add(&tail[..more.map_or(tail.len(), |place| place.start)], has_only)?;
        // In `the owner must approve before the deposit is collected for houses`, the words `for houses` say when the
        // whole statement applies. So they are moved from the `before` clause to the conditions in `cases`.
        if let Some(object) = clauses.before.place_of("for") {
            clauses.cases.extend(clauses.before.split_off(object.start).into_iter().chain(wording::words(",")));
        }
        let is_permission = predicate.opening("may|can").is_some() && !clauses.is_denied;
        let is_denied_late = clauses
            .predicate
            .iter()
            .take_while(|word| !word.is("for on that which of with"))
            .any(|word| word.is_a(Class::Negation));
        (!is_permission && !is_denied_late && (!has_only || !clauses.proviso.is_empty())).then_some(clauses)
    }

    fn add(&mut self, part: &[Word], has_only: bool) -> Option<()> {
        let (mut at, mut current) = (0, Marker::If);
        while at < part.len() {
            let is_lack = |found: Marker| found == Marker::Without && (at > 0 || !self.is_denied);
            let (found, length) = marker(&part[at..]).filter(|(found, _)| !is_lack(*found)).unwrap_or((current, 0));
            if at == 0
                && part[0].is("without")
                && !self.is_denied
                && part.get(1).is_some_and(|word| word.text.ends_with("ing"))
            {
                self.has_remainder = true;
                break;
            }
            current = if has_only && found == Marker::If { Marker::OnlyIf } else { found };
            self.is_denied |= current == Marker::OnlyIf;
            let clause = match current {
                Marker::If => &mut self.cases,
                Marker::Before if !self.is_denied => &mut self.before,
                _ => &mut self.proviso,
            };
            if length > 0 && !clause.is_empty() {
                clause.extend(words(","));
            }
            clause.push(part.get(at + length)?.clone());
            at += length + 1;
        }
        self.cases.extend(words(","));
        Some(())
    }
}
