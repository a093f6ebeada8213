//! Turns a statement that the grammar cannot parse into a form: a few multiple-choice questions that a small language
//! model can answer. Code finds the clauses, the numbers and the logic, so the model only chooses which field or node
//! each clause means.

use everypath_core::workflow::RunStatus;
use indexmap::IndexSet;

use super::Grammar;
use super::clauses::Clauses;
use super::demand::ids;
use super::options::{JOINTS, PlacedCondition, joined};
use super::statement::{is_result_of, needs, state_before};
use crate::rule::{Condition, Effect, Operand, Rule, VisitState};
use crate::vocabulary::NodeKind;
use crate::wording::{Class, Phrase, Unit, Word};

/// Words whose meaning depends on another sentence, as in `all other claims`. A statement that has one is not turned
/// into multiple-choice questions.
const BY_CONTRAST: &str = "other|others|else|the rest|the same for|same for";

pub(super) struct Form {
    pub clauses: Clauses,
    /// The words in which conditions are looked for: the statement's subject and `if` clauses, followed by its verb
    /// phrase. Each candidate condition in the field `cases` carries an index into this list.
    pub case_words: Vec<Word>,
    pub cases: Vec<PlacedCondition>,
    pub proviso: Vec<PlacedCondition>,
    pub effects: Vec<Effect>,
    pub before: Vec<String>,
}

impl Form {
    /// Builds the multiple-choice questions for a statement. Returns `None` if it cannot, as when the statement has no
    /// verb or demands nothing that the workflow can do.
    pub fn of(words: &[Word], grammar: Grammar) -> Option<Self> {
        let mut clauses = Clauses::of(words)?;
        if clauses.cases.has(BY_CONTRAST) || clauses.predicate.has(BY_CONTRAST) {
            return None;
        }
        let mut cases = grammar.possible_conditions(&clauses.cases, false);
        let subject = clauses.subject_at..clauses.subject_at + clauses.subject.len();
        // In `travel claims go to the manager`, the subject `travel claims` is a condition, so it should not be matched
        // against nodes to find what is demanded. Remove it from the demand, unless the remaining words name nothing
        // specific.
        if cases.iter().any(|(at, _)| subject.contains(at)) {
            let predicate = &clauses.demand[clauses.subject.len()..];
            if !grammar.possible_effects(predicate, clauses.is_denied).is_empty()
                || predicate.iter().any(|word| grammar.lexicon.is_particular(word))
            {
                clauses.demand = predicate.to_vec();
            }
        }
        cases.extend(completed_nodes(&clauses, &cases, grammar));
        let mut effects = grammar.possible_effects(&clauses.demand, clauses.is_denied);
        let mut in_predicate = grammar.possible_conditions(&clauses.predicate, false);
        in_predicate.retain(|(at, option)| {
            option.nodes().is_empty() && clauses.predicate[*at].quantity.is_none_or(|it| !it.is_deadline)
        });
        if effects.is_empty() {
            effects = limits(&clauses, &in_predicate);
        }
        if effects.is_empty()
            && clauses.is_denied
            && !clauses.proviso.is_empty()
            && !clauses.demand.has_a(Class::Needing)
        {
            effects.push(Effect::NeverEnds(RunStatus::Success));
        }
        in_predicate.retain(|(_, option)| !is_result_of(option, &effects[..effects.len().min(1)]));
        let is_of_effect =
            |word: &Word| effects.iter().any(|effect| grammar.speaks_of(&effect.nodes(), &effect.fields(), word));
        let is_needed =
            |at: usize| clauses.predicate[..at].has_a(Class::Needing) && !clauses.predicate[..at].has("for|on|with");
        let is_limit =
            effects.iter().any(|effect| matches!(effect, Effect::Needs { what, .. } if what.nodes().is_empty()));
        in_predicate.retain(|(at, _)| !is_limit && !is_of_effect(&clauses.predicate[*at]) && !is_needed(*at));
        cases.extend(in_predicate.into_iter().map(|(at, option)| (clauses.cases.len() + at, option)));
        let later: Vec<Word> = clauses.before.iter().filter(|word| grammar.lexicon.knows(word)).cloned().collect();
        let form = Self {
            case_words: [clauses.cases.as_slice(), &clauses.predicate].concat(),
            cases,
            proviso: grammar.possible_conditions(&clauses.proviso, clauses.is_denied),
            before: ids(&grammar.likely_nodes(&later, |node| node.kind != NodeKind::Internal)),
            effects,
            clauses,
        };
        (!form.effects.is_empty() && form.proviso.is_empty() == form.clauses.proviso.is_empty()).then_some(form)
    }

    /// Whether `rule`, which was built from this statement, expresses all of it. It does not if it lacks a second
    /// demand, such as `and not be paid`, or the order that a `before` clause asks for.
    pub fn is_covered_by(&self, rule: &Rule) -> bool {
        let is_ordered = |effect: &Effect| matches!(effect, Effect::Needs { before, .. } if !before.is_empty());
        !self.clauses.has_remainder
            && (rule.effects.len() > 1 || !self.has_two_demands())
            && (self.clauses.before.is_empty() || rule.effects.iter().any(is_ordered))
    }

    pub fn rule(&self, grammar: Grammar, is_chosen: &dyn Fn(&str, &str) -> bool) -> Option<Rule> {
        let mut effects = self.chosen_effects(is_chosen)?;
        let (nodes, fields): (Vec<_>, Vec<_>) =
            (effects.iter().flat_map(Effect::nodes).collect(), effects.iter().flat_map(Effect::fields).collect());
        let is_of_effect = |word: &Word| grammar.speaks_of(&nodes, &fields, word);
        let cases =
            completed(&self.cases, &|option| is_chosen("if", option), &|at| !is_of_effect(&self.case_words[at]));
        let proviso = completed(&self.proviso, &|option| is_chosen("unless", option), &|_| true);
        // A word in the subject that matches nothing in the workflow normally means that a condition was missed, and
        // then no rule is made. Make an exception for a short subject like `the matter` or `the duty clerk`, which only
        // means the request or whoever handles it.
        let subject = &self.clauses.subject;
        let is_bystander = |word: &Word| {
            subject.len() <= 3
                && subject.opening("the").is_some()
                && subject.contains(word)
                && !grammar.lexicon.knows(word)
        };
        if grammar.has_unread_part(&self.clauses.cases, &cases, &|word| is_of_effect(word) || is_bystander(word))
            || has_lost_comparison(&self.clauses.cases, &cases)
            || has_lost_comparison(&self.clauses.proviso, &proviso)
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
                (Effect::Never(nodes), Some(what)) => *effect = Effect::Needs { what, before: nodes.clone() },
                (Effect::NeverEnds(_), Some(what)) => *effect = Effect::Needs { what, before: Vec::new() },
                (Effect::Needs { what, .. }, exception) => {
                    (*effect, unless) = (Effect::Needs { what: what.clone(), before: before.clone() }, exception)
                }
                (Effect::Does { nodes, .. }, exception) if !before.is_empty() => {
                    (*effect, unless) =
                        (needs(nodes, state_before(&self.clauses.predicate), before.clone())?, exception)
                }
                (_, exception) => unless = exception,
            }
        }
        let rule = Rule { when, unless, effects };
        let nodes: Vec<&str> = rule.effects.iter().flat_map(Effect::nodes).collect();
        let is_circular = rule.when.iter().flat_map(Condition::nodes).any(|trigger| nodes.contains(&trigger))
            || rule
                .effects
                .iter()
                .any(|effect| effect.nodes().len() > IndexSet::<&str>::from_iter(effect.nodes()).len());
        (!is_circular && proviso.is_some() != self.proviso.is_empty()).then_some(rule)
    }

    fn has_two_demands(&self) -> bool {
        self.clauses.predicate.iter().take_while(|word| !word.is("for on")).any(|word| word.is("and"))
    }

    /// The effects that were picked in answer to the multiple-choice question of what the statement demands. Several
    /// are kept only if the statement has an `and` or `or` to join them. Returns `None` if too few were picked.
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
            let nodes: Vec<String> = effects.iter().flat_map(Effect::nodes).map(str::to_owned).collect();
            effects = vec![if matches!(effects[0], Effect::Does { .. }) {
                Effect::Does { nodes, after: Vec::new() }
            } else {
                needs(&nodes, VisitState::Completed, Vec::new())?
            }];
        }
        effects.truncate(1 + self.clauses.demand.iter().filter(|word| word.is("and or nor")).count());
        (!effects.is_empty()).then_some(effects)
    }
}

/// Returns the candidate conditions in `options` that were picked, plus those that were wrongly skipped. Text such as
/// `over $50`, an enum value or a glossary term always states a condition, so if no candidate was picked for it, its
/// first candidate is added.
fn completed(
    options: &[PlacedCondition],
    is_chosen: &dyn Fn(&str) -> bool,
    is_free: &dyn Fn(usize) -> bool,
) -> Vec<PlacedCondition> {
    let mut chosen: Vec<PlacedCondition> =
        options.iter().filter(|(_, option)| is_chosen(&option.to_string())).cloned().collect();
    for (at, option) in options {
        let is_plain = !matches!(option, Condition::Compare(_, _, Operand::Boolean(_)) | Condition::Node(..));
        if is_plain && is_free(*at) && !chosen.iter().any(|(other, taken)| other == at && taken.nodes().is_empty()) {
            chosen.push((*at, option.clone()));
        }
    }
    chosen
}

/// Whether the clause has a comparison, such as `over $50`, that none of the `chosen` conditions expresses, so that a
/// rule built from them would be incomplete. A duration such as `within 3 days` counts as expressed by a condition that
/// a node times out.
fn has_lost_comparison(clause: &[Word], chosen: &[PlacedCondition]) -> bool {
    let has_timeout = chosen.iter().any(|(_, condition)| matches!(condition, Condition::Node(_, VisitState::TimedOut)));
    clause.iter().enumerate().any(|(at, word)| {
        word.comparison.is_some()
            && !(has_timeout && word.quantity.is_some_and(|it| matches!(it.unit, Unit::Seconds(_))))
            && !chosen.iter().any(|(place, condition)| *place == at && condition.nodes().is_empty())
    })
}

/// Makes multiple-choice answers of the kind `ship completed`, for phrases such as `once the goods are shipped`. A
/// phrase is skipped if `found` already has a possible meaning for it.
fn completed_nodes(clauses: &Clauses, found: &[PlacedCondition], grammar: Grammar) -> Vec<PlacedCondition> {
    let subject = clauses.subject_at..=clauses.subject_at + clauses.subject.len();
    let (mut options, mut start) = (Vec::new(), 0);
    for part in clauses.cases.split(|word| word.is(JOINTS)) {
        let place = start..start + part.len();
        if !subject.contains(&start) && !part.has_a(Class::Negation) && !found.iter().any(|(at, _)| place.contains(at))
        {
            options
                .extend(grammar.possible_events(part, part, part, true).into_iter().map(|(_, event)| (start, event)));
        }
        start = place.end + 1;
    }
    options
}

/// Makes multiple-choice answers for a statement that sets a numeric limit. `The applicant must be at least 18` gives
/// the effect `needs age >= 18`, which means that no run may succeed otherwise. `in_predicate` has the comparisons
/// found in the verb phrase.
fn limits(clauses: &Clauses, in_predicate: &[PlacedCondition]) -> Vec<Effect> {
    let predicate = &clauses.predicate;
    let is_of_state = predicate.opening("must be|must have|shall be|shall have|has to be|have to be").is_some()
        && predicate.iter().take_while(|word| word.quantity.is_none()).filter(|word| word.has_content()).count() < 2;
    let is_binding =
        is_of_state && !clauses.is_denied && predicate.iter().filter(|word| word.quantity.is_some()).count() == 1;
    let numeric = in_predicate
        .iter()
        .filter(|(_, what)| is_binding && matches!(what, Condition::Compare(_, _, Operand::Number(_))));
    numeric.map(|(_, what)| Effect::Needs { what: what.clone(), before: Vec::new() }).collect()
}
