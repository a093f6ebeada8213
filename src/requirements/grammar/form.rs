//! A statement as a form for a small model. Code finds the clauses, the numbers and the logic, and the model only
//! chooses what each clause speaks of.

use super::Grammar;
use super::demand::ids;
use super::event::time_limit;
use super::reader::{is_narrowed_by, settled, stands_alone};
use super::statement::{Marker, OPENERS, marker, may_be_verb, needs};
use crate::requirements::Requirement;
use crate::requirements::rule::{Comparison, Condition, Effect, Rule, StepState, Term};
use crate::requirements::vocabulary::StepKind;
use crate::requirements::wording::{Class, Lexicon, Phrase, Word, without_asides, words};

pub(crate) struct Form {
    words: Vec<Word>,
    clauses: Clauses,
    cases: Vec<(usize, Condition)>,
    proviso: Vec<(usize, Condition)>,
    effects: Vec<Effect>,
    before: Vec<String>,
}

/// One question on a form.
pub(crate) struct Slot {
    pub name: &'static str,
    /// The words of the statement that it asks about.
    pub clause: String,
    /// In the rule language.
    pub options: Vec<String>,
}

#[derive(Default)]
struct Clauses {
    /// The subject, and what follows `if`.
    cases: Vec<Word>,
    /// What follows `unless` or `only if`.
    proviso: Vec<Word>,
    demand: Vec<Word>,
    before: Vec<Word>,
    is_denied: bool,
}

impl Clauses {
    fn of(words: &[Word]) -> Option<Self> {
        let opens = marker(words).is_some() || words.opening(OPENERS).is_some();
        let verb =
            (1..words.len()).filter(|at| may_be_verb(words, *at)).find(|at| !opens || words[..*at].has(",|then"))?;
        let subject = words[..verb].iter().rposition(|word| opens && word.is(", then")).map_or(0, |comma| comma + 1);
        let end = (verb + 1..words.len()).find(|at| marker(&words[*at..]).is_some()).unwrap_or(words.len());
        let (predicate, no) = (
            &words[verb..end],
            words[subject..].opening("no|in no event|in no case|under no circumstances").unwrap_or(0),
        );
        let predicate = &predicate[..predicate
            .place_of("and no|and not|and never|and shall not|and must not")
            .map_or(predicate.len(), |place| place.start)];
        let subject_words = words.get(subject + no..verb)?;
        let is_denied = no > 0 || predicate.iter().take(3).any(|word| word.is("not never only"));
        let mut clauses = Self { demand: [subject_words, predicate].concat(), is_denied, ..Self::default() };
        let has_only = predicate.has("only");
        clauses.add(&words[..subject], false)?;
        clauses.add(subject_words, false)?;
        if let Some(object) = predicate.place_of("for|on|any|all|every") {
            clauses.add(&predicate[object.start..], false)?;
        }
        clauses.add(&words[end..], has_only)?;
        let is_permission = predicate.opening("may|can").is_some() && !clauses.is_denied;
        (!is_permission && (!has_only || !clauses.proviso.is_empty())).then_some(clauses)
    }

    fn add(&mut self, words: &[Word], has_only: bool) -> Option<()> {
        let (mut at, mut current) = (0, Marker::If);
        while at < words.len() {
            let (found, length) = marker(&words[at..])
                .filter(|(found, _)| at == 0 || *found != Marker::If || !words[at].is("after"))
                .unwrap_or((current, 0));
            current = if has_only && found == Marker::If { Marker::OnlyIf } else { found };
            self.is_denied |= current == Marker::OnlyIf;
            let clause = match current {
                Marker::If => &mut self.cases,
                Marker::OnlyIf | Marker::Unless => &mut self.proviso,
                Marker::Before | Marker::Without if self.is_denied => &mut self.proviso,
                Marker::Before => &mut self.before,
                Marker::Without => &mut self.cases,
            };
            let skipped = if current == Marker::Without && !self.is_denied { 0 } else { length };
            clause.push(words.get(at + skipped)?.clone());
            at += skipped + 1;
        }
        self.cases.extend(crate::requirements::wording::words(","));
        Some(())
    }
}

impl Form {
    /// A form for each statement of the requirement, or `None` for one that has no verb or names nothing to do.
    pub fn of(requirement: &Requirement, lexicon: &Lexicon) -> Vec<Option<Self>> {
        let words = without_asides(&words(&requirement.text));
        words
            .split(|word| word.is(". ;"))
            .filter(|statement| !statement.is_empty())
            .map(|statement| Self::of_statement(statement, Grammar(lexicon)))
            .collect()
    }

    fn of_statement(words: &[Word], grammar: Grammar) -> Option<Self> {
        let clauses = Clauses::of(words)?;
        let form = Self {
            words: words.to_vec(),
            cases: grammar.possible_conditions(&clauses.cases, false),
            proviso: grammar.possible_conditions(&clauses.proviso, clauses.is_denied),
            effects: grammar.possible_effects(&clauses.demand, clauses.is_denied),
            before: ids(&grammar.likely_steps(&clauses.before, |step| step.kind != StepKind::Internal)),
            clauses,
        };
        (!form.effects.is_empty() && form.proviso.is_empty() == form.clauses.proviso.is_empty()).then_some(form)
    }

    pub fn slots(&self) -> Vec<Slot> {
        let slot = |name, clause: &[Word], options: Vec<String>| {
            let clause: Vec<&str> = clause.iter().map(|word| word.raw.as_str()).collect();
            Slot {
                name,
                clause: clause.join(" ").replace(" ,", ",").trim_matches([',', ' ']).to_owned(),
                options: options.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            }
        };
        let printed = |options: &[(usize, Condition)]| options.iter().map(|(_, option)| option.to_string()).collect();
        let slots = [
            slot("if", &self.clauses.cases, printed(&self.cases)),
            slot("then", &self.clauses.demand, self.effects.iter().map(Effect::to_string).collect()),
            slot("unless", &self.clauses.proviso, printed(&self.proviso)),
            slot("before", &self.clauses.before, self.before.clone()),
        ];
        slots.into_iter().filter(|slot| !slot.options.is_empty()).collect()
    }

    /// The names that the options use.
    pub fn as_one_rule(&self) -> Rule {
        let conditions = self.cases.iter().chain(&self.proviso).map(|(_, option)| option.clone());
        Rule {
            when: Condition::any(conditions),
            unless: None,
            effects: [self.effects.clone(), vec![Effect::Never(self.before.clone())]].concat(),
        }
    }

    /// `is_chosen` tells whether the model chose an option of a slot.
    fn rule(&self, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<Rule> {
        let chosen = |slot, options: &[(usize, Condition)]| {
            options.iter().filter(|(_, option)| is_chosen(slot, &option.to_string())).cloned().collect::<Vec<_>>()
        };
        let when = joined(chosen("if", &self.cases), &self.clauses.cases)?;
        let proviso = joined(chosen("unless", &self.proviso), &self.clauses.proviso)?;
        let before: Vec<String> = self.before.iter().filter(|step| is_chosen("before", step)).cloned().collect();
        let mut effects: Vec<Effect> =
            self.effects.iter().filter(|effect| is_chosen("then", &effect.to_string())).cloned().collect();
        if self.clauses.demand.has("or") && !self.clauses.is_denied && effects.len() > 1 {
            let steps: Vec<String> = effects.iter().flat_map(Effect::steps).map(str::to_owned).collect();
            effects = vec![if matches!(effects[0], Effect::Does { .. }) {
                Effect::Does { steps, after: Vec::new() }
            } else {
                needs(&steps, StepState::Completed, Vec::new())?
            }];
        } else if !self.clauses.demand.has("and") {
            effects.truncate(1);
        }
        let mut unless = None;
        for effect in &mut effects {
            match (&*effect, proviso.clone()) {
                (Effect::Never(steps), Some(what)) => *effect = Effect::Needs { what, before: steps.clone() },
                (Effect::NeverEnds(_), Some(what)) => *effect = Effect::Needs { what, before: Vec::new() },
                (Effect::Needs { what, .. }, exception) => {
                    (*effect, unless) = (Effect::Needs { what: what.clone(), before: before.clone() }, exception)
                }
                (Effect::Does { steps, .. }, exception) if !before.is_empty() => {
                    (*effect, unless) = (needs(steps, StepState::Reached, before.clone())?, exception)
                }
                (_, exception) => unless = exception,
            }
        }
        let rule = Rule { when, unless, effects };
        let triggers: Vec<&str> = rule.when.iter().flat_map(Condition::steps).collect();
        let is_circular = rule.effects.iter().any(|effect| {
            effect
                .steps()
                .iter()
                .any(|step| triggers.contains(step) || effect.steps().iter().filter(|other| *other == step).count() > 1)
        });
        (!rule.effects.is_empty() && !is_circular && proviso.is_some() != self.proviso.is_empty()).then_some(rule)
    }
}

/// Joins conditions as their clause does. The outer `None` is for a mix of `and` and `or` that could group either way.
fn joined(mut chosen: Vec<(usize, Condition)>, clause: &[Word]) -> Option<Option<Condition>> {
    chosen.sort_by_key(|(at, _)| *at);
    chosen.dedup_by(|later, earlier| {
        later.1 == earlier.1 || later.0 == earlier.0 && later.1.steps().is_empty() == earlier.1.steps().is_empty()
    });
    let mut groups: Vec<Vec<Condition>> = Vec::new();
    let mut previous = 0;
    for (at, condition) in chosen {
        let between = &clause[std::mem::replace(&mut previous, at)..at];
        let is_first = groups.is_empty();
        let last = groups.last_mut().and_then(|group| group.last_mut());
        let are_events =
            matches!((&last, &condition), (Some(Condition::Step(..)), Condition::Step(..))) && clause.has("or");
        match last.and_then(|last| Some((listed(last, &condition)?, last))) {
            Some((list, last)) => *last = list,
            None if is_first || between.has("or|nor") || are_events => groups.push(vec![condition]),
            None => groups.last_mut()?.push(condition),
        }
    }
    let is_clear = groups.len() < 2 || groups.iter().all(|group| group.len() == 1) || clause.has(", or");
    is_clear.then(|| Condition::any(groups.into_iter().filter_map(Condition::all)))
}

/// Two members of one field, as a list.
fn listed(first: &Condition, second: &Condition) -> Option<Condition> {
    let Condition::Compare(Term::Field(field), Comparison::Equal, value @ Term::Text(_)) = second else { return None };
    match first {
        Condition::Compare(Term::Field(same), Comparison::Equal, other) if same == field => {
            Some(Condition::OneOf(field.clone(), vec![other.clone(), value.clone()]))
        }
        Condition::OneOf(same, others) if same == field => {
            Some(Condition::OneOf(field.clone(), [others.as_slice(), std::slice::from_ref(value)].concat()))
        }
        _ => None,
    }
}

/// The rules of the filled forms, and whether they cover every statement. `is_chosen` takes a form's index, a slot and an option.
pub(crate) fn rules_from(
    forms: &[Option<Form>],
    requirement: &Requirement,
    lexicon: &Lexicon,
    is_chosen: &dyn Fn(usize, &str, &str) -> bool,
) -> Option<(Vec<Rule>, bool)> {
    let mut rules: Vec<Rule> = Vec::new();
    for (index, form) in forms.iter().enumerate() {
        let rule = form.as_ref().and_then(|form| {
            let rule = form.rule(&|slot, option| is_chosen(index, slot, option))?;
            rules.first().map_or(index == 0, |first| stands_alone(&form.words, &rule, first)).then_some(rule)
        });
        rules.extend(rule.and_then(|rule| settled(rule, lexicon.vocabulary)));
    }
    let text = without_asides(&words(&requirement.text));
    let is_whole = rules.len() == forms.len() && !text.has("and no|and not|and never|and shall not|and must not");
    let later = text.iter().position(|word| word.is(". ;")).map_or(&[][..], |stop| &text[stop..]);
    let may_be_excepted = !is_whole
        && (later.has("however|but|except|exempt|instead")
            || later.has_a(Class::Negation) && later.has("apply|applies"));
    let heading = words(requirement.headings.last().map_or("", String::as_str));
    rules.extend(time_limit(&text, &rules));
    (!rules.is_empty() && !may_be_excepted && !is_narrowed_by(&heading, &rules, lexicon)).then_some((rules, is_whole))
}
