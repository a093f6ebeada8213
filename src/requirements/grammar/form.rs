//! A requirement as a form for a small model. Code finds the clauses, the numbers and the logic, and the model only
//! chooses what each clause speaks of.

use indexmap::IndexSet;

use super::Grammar;
use super::clauses::Clauses;
use super::demand::ids;
use super::options::{Placed, joined};
use super::reader::{finished, following};
use super::statement::{needs, state_before};
use crate::requirements::rule::{Condition, Effect, Rule, StepState, Term as Value};
use crate::requirements::vocabulary::StepKind;
use crate::requirements::wording::{Class, Lexicon, Phrase, Word};
use crate::requirements::{Requirement, Term};

/// A requirement's statements, each with its form if it has a verb and names something to do.
pub(crate) struct Forms<'a> {
    grammar: Grammar<'a>,
    requirement: &'a Requirement,
    statements: Vec<(Vec<Word>, Option<Form>)>,
}

/// One question on a form.
pub(crate) struct Slot {
    /// `if` for the first statement, `if2` for the second.
    pub name: String,
    /// In the rule language.
    pub options: Vec<String>,
}

struct Form {
    clauses: Clauses,
    /// The cases, followed by the predicate.
    case_words: Vec<Word>,
    cases: Vec<Placed>,
    proviso: Vec<Placed>,
    effects: Vec<Effect>,
    before: Vec<String>,
}

fn slot_name(statement: usize, slot: &str) -> String {
    if statement == 0 { slot.to_owned() } else { format!("{slot}{}", statement + 1) }
}

impl<'a> Forms<'a> {
    /// `None` if there is nothing to choose from.
    pub fn of(requirement: &'a Requirement, terms: &[&Term], lexicon: &'a Lexicon<'a>) -> Option<Self> {
        let grammar = Grammar(lexicon);
        let with_form = |statement: Vec<Word>| {
            let form = Form::of(&statement[statement.opening("otherwise ,|otherwise").unwrap_or(0)..], grammar);
            (statement, form)
        };
        let statements: Vec<_> = grammar.prepared(requirement, terms)?.into_iter().map(with_form).collect();
        statements.first()?.1.is_some().then_some(Self { grammar, requirement, statements })
    }

    fn forms(&self) -> impl Iterator<Item = (usize, &Form)> {
        self.statements.iter().enumerate().filter_map(|(index, (_, form))| Some((index, form.as_ref()?)))
    }

    pub fn slots(&self) -> Vec<Slot> {
        let printed = |options: &[Placed]| {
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
        self.forms().flat_map(of_form).filter(|slot| !slot.options.is_empty()).collect()
    }

    /// All the options as one rule, which tells the fields and steps that they name.
    pub fn offered(&self) -> Rule {
        let conditions =
            self.forms().flat_map(|(_, form)| form.cases.iter().chain(&form.proviso)).map(|(_, option)| option.clone());
        let effects =
            self.forms().flat_map(|(_, form)| form.effects.iter().cloned().chain([Effect::Never(form.before.clone())]));
        Rule { when: Condition::any(conditions), unless: None, effects: effects.collect() }
    }

    /// The rules that the choices make, and whether they cover the whole requirement. `is_chosen` takes a slot's name and an option.
    pub fn rules(&self, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<(Vec<Rule>, bool)> {
        let mut rules: Vec<Rule> = Vec::new();
        let mut is_whole = true;
        for (index, (words, form)) in self.statements.iter().enumerate() {
            let rule = form
                .as_ref()
                .filter(|_| rules.len() == index)
                .and_then(|form| form.rule(self.grammar, &|slot, option| is_chosen(&slot_name(index, slot), option)));
            match rule.and_then(|rule| following(words, rule, rules.last())) {
                Some(rule) => {
                    is_whole &= rule.effects.len() > 1 || form.as_ref().is_some_and(|form| !form.has_two_demands());
                    rules.push(rule);
                }
                None if words.has("however|but|except|exempt|instead")
                    || words.has_a(Class::Negation) && words.has("apply|applies") =>
                {
                    return None;
                }
                None => is_whole = false,
            }
            is_whole &= form.as_ref().is_some_and(|form| !form.clauses.has_remainder);
        }
        for rule in &mut rules {
            // Narrowed to the heading's cases, a rule can show no false conflict, but may say too little.
            let cases = Condition::any(self.grammar.cases_of_heading(self.requirement, rule));
            is_whole &= cases.is_none();
            rule.when = Condition::all(cases.into_iter().chain(rule.when.take()));
        }
        let text: Vec<Word> = self.statements.iter().flat_map(|(words, _)| words.clone()).collect();
        Some((finished(rules, &text, self.grammar.0.vocabulary)?, is_whole))
    }
}

impl Form {
    fn of(words: &[Word], grammar: Grammar) -> Option<Self> {
        let clauses = Clauses::of(words)?;
        let effects = grammar.possible_effects(&clauses.demand, clauses.is_denied);
        let is_of_effect =
            |word: &Word| effects.iter().any(|effect| grammar.speaks_of(&effect.steps(), &effect.fields(), word));
        let is_needed =
            |at: usize| clauses.predicate[..at].has_a(Class::Needing) && !clauses.predicate[..at].has("for|on|with");
        let in_predicate = grammar.possible_conditions(&clauses.predicate, false).into_iter();
        let in_predicate = in_predicate.filter(|(at, option)| {
            option.steps().is_empty() && !is_of_effect(&clauses.predicate[*at]) && !is_needed(*at)
        });
        let mut cases = grammar.possible_conditions(&clauses.cases, false);
        cases.extend(in_predicate.map(|(at, option)| (clauses.cases.len() + at, option)));
        let form = Self {
            case_words: [clauses.cases.as_slice(), &clauses.predicate].concat(),
            cases,
            proviso: grammar.possible_conditions(&clauses.proviso, clauses.is_denied),
            before: ids(&grammar.likely_steps(&clauses.before, |step| step.kind != StepKind::Internal)),
            effects,
            clauses,
        };
        (!form.effects.is_empty() && form.proviso.is_empty() == form.clauses.proviso.is_empty()).then_some(form)
    }

    fn rule(&self, grammar: Grammar, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<Rule> {
        let mut effects = self.chosen_effects(is_chosen)?;
        let (steps, fields): (Vec<_>, Vec<_>) =
            (effects.iter().flat_map(Effect::steps).collect(), effects.iter().flat_map(Effect::fields).collect());
        let is_of_effect = |word: &Word| grammar.speaks_of(&steps, &fields, word);
        let cases =
            completed(&self.cases, &|option| is_chosen("if", option), &|at| !is_of_effect(&self.case_words[at]));
        let proviso = completed(&self.proviso, &|option| is_chosen("unless", option), &|_| true);
        if grammar.has_unread_part(&self.clauses.cases, &cases, &is_of_effect)
            || grammar.has_unread_part(&self.clauses.proviso, &proviso, &|_| false)
        {
            return None;
        }
        let (when, proviso) = (joined(cases, &self.case_words)?, joined(proviso, &self.clauses.proviso)?);
        let most_before = if self.clauses.before.has("or") { self.before.len() } else { 1 };
        let before: Vec<String> =
            self.before.iter().filter(|step| is_chosen("before", step)).take(most_before).cloned().collect();
        let mut unless = None;
        for effect in &mut effects {
            match (&*effect, proviso.clone()) {
                (Effect::Never(steps), Some(what)) => *effect = Effect::Needs { what, before: steps.clone() },
                (Effect::NeverEnds(_), Some(what)) => *effect = Effect::Needs { what, before: Vec::new() },
                (Effect::Needs { what, .. }, exception) => {
                    (*effect, unless) = (Effect::Needs { what: what.clone(), before: before.clone() }, exception)
                }
                (Effect::Does { steps, .. }, exception) if !before.is_empty() => {
                    (*effect, unless) =
                        (needs(steps, state_before(&self.clauses.predicate), before.clone())?, exception)
                }
                (_, exception) => unless = exception,
            }
        }
        let rule = Rule { when, unless, effects };
        let steps: Vec<&str> = rule.effects.iter().flat_map(Effect::steps).collect();
        let is_circular = rule.when.iter().flat_map(Condition::steps).any(|trigger| steps.contains(&trigger))
            || rule
                .effects
                .iter()
                .any(|effect| effect.steps().len() > IndexSet::<&str>::from_iter(effect.steps()).len());
        (!is_circular && proviso.is_some() != self.proviso.is_empty()).then_some(rule)
    }

    fn has_two_demands(&self) -> bool {
        self.clauses.predicate.iter().take_while(|word| !word.is("for on")).any(|word| word.is("and"))
    }

    /// Several only where the predicate has `and` or `or` between them.
    fn chosen_effects(&self, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<Vec<Effect>> {
        let mut effects: Vec<Effect> =
            self.effects.iter().filter(|effect| is_chosen("then", &effect.to_string())).cloned().collect();
        let predicate = &self.clauses.predicate;
        let opens_a_case = |or: usize| {
            self.cases.iter().any(|(at, _)| (or + 1..or + 4).contains(&at.wrapping_sub(self.clauses.cases.len())))
        };
        let has_options =
            (0..predicate.len()).any(|at| predicate[at].is("or") && !opens_a_case(at)) && !self.clauses.is_denied;
        if has_options && effects.len() < 2 {
            return None;
        } else if has_options {
            let steps: Vec<String> = effects.iter().flat_map(Effect::steps).map(str::to_owned).collect();
            effects = vec![if matches!(effects[0], Effect::Does { .. }) {
                Effect::Does { steps, after: Vec::new() }
            } else {
                needs(&steps, StepState::Completed, Vec::new())?
            }];
        }
        effects.truncate(1 + self.clauses.demand.iter().filter(|word| word.is("and or nor")).count());
        (!effects.is_empty()).then_some(effects)
    }
}

/// The chosen options. A number, a member or a defined term is a condition whatever the model says, so where it
/// chose nothing for one, the likeliest option stands in.
fn completed(options: &[Placed], is_chosen: &dyn Fn(&str) -> bool, is_free: &dyn Fn(usize) -> bool) -> Vec<Placed> {
    let mut chosen: Vec<Placed> =
        options.iter().filter(|(_, option)| is_chosen(&option.to_string())).cloned().collect();
    for (at, option) in options {
        let is_plain = !matches!(option, Condition::Compare(_, _, Value::Boolean(_)) | Condition::Step(..));
        if is_plain && is_free(*at) && !chosen.iter().any(|(other, taken)| other == at && taken.steps().is_empty()) {
            chosen.push((*at, option.clone()));
        }
    }
    chosen
}
