//! The fallback for a requirement that the grammar cannot parse as a whole. Each statement is parsed by itself, and one
//! that is unclear becomes a form: multiple-choice questions about which fields and nodes it means.

use everypath_core::expr::Relation;
use indexmap::IndexSet;

use super::Grammar;
use super::clauses::Clauses;
use super::form::Form;
use super::options::PlacedCondition;
use super::prepare::as_sentence;
use super::reader::{made_cautious, with_inherited_cases};
use super::statement::marker;
use crate::rule::{Condition, Effect, Operand, Rule};
use crate::wording::{self, Class, Lexicon, Phrase, Word};
use crate::{DefinedTerm, Requirement};

/// A requirement's statements, each of which is parsed into a rule, turned into multiple-choice questions for a model,
/// or left unread.
pub struct Forms<'a> {
    grammar: Grammar<'a>,
    requirement: &'a Requirement,
    statements: Vec<(Vec<Word>, Statement)>,
}

enum Statement {
    Parsed(Rule),
    /// The statement did not parse exactly, so this rule is a guess that ignores some of its words. No model is asked,
    /// because no other meaning came close.
    Likely(Rule),
    /// The statement is unclear, so a language model must answer these multiple-choice questions about it.
    Open(Box<Form>),
    Unread,
}

/// One multiple-choice question for a language model, such as which condition a statement has. (This is not a slot of
/// the engine.)
pub struct Slot {
    /// The part of a rule that is asked for: `if`, `then`, `unless` or `before`. From the second unclear statement on,
    /// a number is added, as in `if2`.
    pub name: String,
    /// The possible answers, written in the rule language.
    pub options: Vec<String>,
}

/// The rules of a requirement, once the multiple-choice questions about its unclear statements are answered.
pub struct Filled {
    pub rules: Vec<Rule>,
    /// Whether some statement of the requirement, or a part of one, could not be turned into a rule and is missing from
    /// `rules`.
    pub has_gap: bool,
    /// Whether the rules may demand less than the requirement does. If so, a run that breaks them still breaks the
    /// requirement, but proving them does not prove it.
    pub is_partial: bool,
}

fn slot_name(form: usize, slot: &str) -> String {
    if form == 0 { slot.to_owned() } else { format!("{slot}{}", form + 1) }
}

impl Statement {
    fn of(words: &[Word], grammar: Grammar) -> Self {
        let words = &words[words.opening("otherwise ,|otherwise|and so").unwrap_or(0)..];
        if let Some(rule) = grammar.statement(words) {
            return Self::Parsed(rule);
        }
        let Some(form) = Form::of(words, grammar) else { return Self::Unread };
        grammar.likeliest_rule(&form).map_or_else(|| Self::Open(Box::new(form)), Self::Likely)
    }
}

impl<'a> Forms<'a> {
    pub fn of(requirement: &'a Requirement, terms: &[&DefinedTerm], lexicon: &'a Lexicon<'a>) -> Option<Self> {
        let grammar = Grammar { lexicon };
        let divided = |words: Vec<Word>| match split_by_value(&words).or_else(|| split_at_second_demand(&words)) {
            Some(parts) if grammar.statement(&words).is_none() => parts,
            _ => vec![words],
        };
        let read = |words: Vec<Word>| {
            let statement = Statement::of(&words, grammar);
            (words, statement)
        };
        let statements = grammar.prepared(requirement, terms)?.into_iter().flat_map(divided).map(read).collect();
        Some(Self { grammar, requirement, statements })
    }

    fn open(&self) -> impl Iterator<Item = &Form> {
        self.statements.iter().filter_map(|(_, it)| if let Statement::Open(form) = it { Some(&**form) } else { None })
    }

    /// The multiple-choice questions about all the unclear statements. The list is empty if a model has nothing to
    /// choose.
    pub fn slots(&self) -> Vec<Slot> {
        let printed = |options: &[PlacedCondition]| {
            options.iter().map(|(_, option)| option.to_string()).collect::<IndexSet<_>>().into_iter().collect()
        };
        let of_form = |(index, form): (usize, &Form)| {
            let slots = [
                ("if", printed(&form.cases)),
                ("then", form.effects.iter().map(Effect::to_string).collect()),
                ("unless", printed(&form.proviso)),
                ("before", form.before.clone()),
            ];
            slots.map(|(slot, options)| Slot { name: slot_name(index, slot), options })
        };
        self.open().enumerate().flat_map(of_form).filter(|slot| !slot.options.is_empty()).collect()
    }

    /// Every possible answer to every question, gathered into one rule. The rule means nothing: it only lets a caller
    /// list the fields and nodes that the answers name.
    pub fn offered(&self) -> Rule {
        let conditions =
            self.open().flat_map(|form| form.cases.iter().chain(&form.proviso)).map(|(_, option)| option.clone());
        let effects =
            self.open().flat_map(|form| form.effects.iter().cloned().chain([Effect::Never(form.before.clone())]));
        Rule { when: Condition::any(conditions), unless: None, effects: effects.collect() }
    }

    /// Builds the requirement's rules from the answers to its multiple-choice questions. `is_chosen` takes a question's
    /// name and one of its options, and says whether that option was picked.
    pub fn filled(&self, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<Filled> {
        let text: Vec<Word> = self.statements.iter().flat_map(|(words, _)| words.clone()).collect();
        let vocabulary = self.grammar.lexicon.vocabulary;
        let mut filled = Filled { rules: Vec::new(), has_gap: false, is_partial: false };
        let mut forms = 0;
        let mut previous: Option<(&[Word], Option<Rule>)> = None;
        for (words, statement) in &self.statements {
            let rule = match statement {
                Statement::Parsed(rule) | Statement::Likely(rule) => Some(rule.clone()),
                Statement::Open(form) => {
                    let rule = form.rule(self.grammar, &|slot, option| is_chosen(&slot_name(forms, slot), option));
                    filled.has_gap |= rule.as_ref().is_some_and(|rule| !form.is_covered_by(rule));
                    forms += 1;
                    rule
                }
                Statement::Unread => None,
            };
            filled.is_partial |= matches!(statement, Statement::Likely(_));
            let rule = rule.and_then(|rule| match &previous {
                None => with_inherited_cases(words, rule, None),
                Some((_, Some(earlier))) => with_inherited_cases(words, rule.clone(), Some(earlier)).or_else(|| {
                    filled.is_partial = true;
                    narrowed_to(words, rule, earlier)
                }),
                Some((earlier, None)) => self.after_unread(words, rule, earlier),
            });
            if rule.is_none() && may_be_exception(words) && !filled.rules.is_empty() {
                return None;
            }
            let kept = rule.clone().filter(|rule| made_cautious(vec![rule.clone()], words, vocabulary).is_some());
            filled.has_gap |= kept.is_none();
            filled.rules.extend(kept);
            previous = Some((words, rule));
        }
        for rule in &mut filled.rules {
            // Under the heading `Sick leave`, a sentence about `a request` may be meant for sick leave alone, so `type
            // is sick` is added to the rule's condition. That avoids false violations for other kinds of leave. But the
            // sentence may have meant all leave, so the result is marked as partial.
            let cases = Condition::any(self.grammar.cases_of_heading(self.requirement, rule));
            filled.is_partial |= cases.is_some();
            rule.when = Condition::all(cases.into_iter().chain(rule.when.take()));
        }
        Some(Filled {
            rules: made_cautious(filled.rules, &text, vocabulary)?,
            is_partial: filled.is_partial || filled.has_gap,
            ..filled
        })
    }

    /// Every condition that the requirement's text may mention, joined with `or`. For `travel claims over $50 ...` it
    /// is `category is travel or amount > 50`. This roughly describes the runs that the requirement is about, even when
    /// it cannot be parsed into a rule.
    pub fn named_cases(&self) -> Option<Condition> {
        let of_statement = |(words, _): &(Vec<Word>, Statement)| {
            let denies_demand = |at: usize| {
                let near = &words[at.saturating_sub(1)..words.len().min(at + 3)];
                words[at].is_a(Class::Negation)
                    && (near.has_a(Class::Needing) || near.has("apply|be|automatically|auto"))
            };
            let kept: Vec<Word> =
                (0..words.len()).filter(|at| !denies_demand(*at)).map(|at| words[at].clone()).collect();
            self.grammar.possible_conditions(&kept, false).into_iter().map(|(_, case)| case)
        };
        Condition::any(self.statements.iter().flat_map(of_statement).collect::<IndexSet<_>>())
    }

    /// Completes `rule`, whose statement (`words`) follows an `earlier` one that could not be parsed. Words like `it`
    /// or `such claims` may refer back, so the conditions that `earlier` mentions are added to the rule. Returns `None`
    /// if it is unclear which of them carry over.
    fn after_unread(&self, words: &[Word], mut rule: Rule, earlier: &[Word]) -> Option<Rule> {
        let has_event = rule.when.iter().any(|when| !when.nodes().is_empty());
        if words.opening("and so").is_some() && !has_event {
            let clauses = Clauses::of(earlier).filter(|clauses| clauses.proviso.is_empty() && !clauses.is_denied)?;
            let cases = self
                .grammar
                .condition(&clauses.cases)
                .and_then(Condition::all)
                .or_else(|| self.grammar.likeliest_condition(&clauses.cases))?;
            let more = self.grammar.possible_conditions(&clauses.predicate, false).into_iter().map(|(_, case)| case);
            rule.when =
                Condition::all([cases].into_iter().chain(more.filter(|case| case.nodes().is_empty())).chain(rule.when));
            return Some(rule);
        }
        let has_clause = (0..earlier.len()).any(|at| marker(&earlier[at..]).is_some());
        if words.opening("otherwise").is_some() || has_clause && !has_event {
            return None;
        }
        let named = self.grammar.possible_conditions(earlier, false);
        let refers_back = words.iter().take(4).any(|word| word.is("it they them such these those this that"));
        if rule.when.is_none() && (refers_back || !named.is_empty()) {
            if !refers_back || earlier.has_a(Class::Negation) {
                return None;
            }
            rule.when = Some(self.grammar.likeliest_condition(earlier)?);
            return Some(rule);
        }
        let is_kind = |case: &Condition| {
            !matches!(case, Condition::Compare(_, _, Operand::Number(_) | Operand::Field(_)))
                && case.nodes().is_empty()
                && !case.fields().iter().any(|field| rule.fields().contains(field))
        };
        let kinds: Vec<Condition> = named.into_iter().map(|(_, case)| case).filter(is_kind).collect();
        let is_denial = |case: &Condition| matches!(case, Condition::Compare(_, Relation::NotEqual, _));
        if kinds.iter().any(is_denial) {
            return None;
        }
        rule.when = Condition::all(kinds.into_iter().chain(rule.when));
        Some(rule)
    }
}

/// Restricts `rule` to the runs that the previous statement's rule (`earlier`) applies to. This is used when it is
/// unclear whether the second statement continues the first, because a rule that applies to fewer runs cannot report
/// extra violations. Returns `None` if the statement starts with `otherwise`.
fn narrowed_to(words: &[Word], rule: Rule, earlier: &Rule) -> Option<Rule> {
    let when = Condition::all(earlier.applies().into_iter().chain(rule.when));
    words.opening("otherwise").is_none().then_some(Rule { when, ..rule })
}

fn may_be_exception(words: &[Word]) -> bool {
    words.has("however|but|except|exception|exempt|instead|waive|waived|need not")
        || words.has_a(Class::Negation) && (words.has("apply|applies") || words.has_a(Class::Needing))
}

/// Splits a statement with two demands in two, such as `It shall be refused, and no fee shall be taken`.
fn split_at_second_demand(words: &[Word]) -> Option<Vec<Vec<Word>>> {
    const MODALS: &str = "shall|must|will";
    let has_clause = |part: &[Word]| (1..part.len()).any(|at| marker(&part[at..]).is_some());
    (1..words.len()).filter(|at| words[*at].is("and")).find_map(|and| {
        let (first, second) = (&words[..and], &words[and + 1..]);
        let has_comma = first[and - 1].is(",");
        let is_demand = if second.has(MODALS) {
            first.has(MODALS)
        } else {
            let main = &first[first[..and - 1].iter().rposition(|word| word.is(", then")).unwrap_or(0)..];
            let has_verb =
                second.opening("no|nothing|never|do not|is not|are not").is_some() || Clauses::of(second).is_some();
            has_verb && !has_clause(main) && !second.has(",|then")
        };
        let first = &first[..and - usize::from(has_comma)];
        let subject = wording::words(if second.opening("shall|must|will|is|are").is_some() { "it" } else { "" });
        (is_demand && (has_comma || !has_clause(second)) && Clauses::of(first).is_some()).then(|| {
            vec![first.to_vec(), [wording::words("and so"), as_sentence(&[&subject, second].concat())].concat()]
        })
    })
}

/// Splits a list of values into one statement for each, as in
/// `The fee is $5 for flats, $8 for houses and $9 for shops`.
fn split_by_value(words: &[Word]) -> Option<Vec<Vec<Word>>> {
    let is_value = |at: &usize| words[*at].quantity.is_some() && words[*at].comparison.is_none();
    let first = (0..words.len()).find(is_value)?;
    let later = (first + 1..words.len()).filter(|at| is_value(at) && words[at - 1].is("and , or"));
    let bounds: Vec<usize> = [first].into_iter().chain(later).chain([words.len()]).collect();
    let statement = |pair: &[usize]| {
        let item = &words[pair[0]..pair[1]];
        let end = item.iter().rposition(|word| !word.is("and , or"))? + 1;
        item[1..].opening("for|on|if|when|where").map(|_| [&words[..first], &item[..end]].concat())
    };
    bounds.windows(2).map(statement).collect::<Option<Vec<_>>>().filter(|statements| statements.len() > 1)
}
