//! Parses one statement: the clauses before its subject, its verb, and the clauses after.

use super::Grammar;
use super::demand::ids;
use crate::rule::{Condition, Effect, Rule, VisitState};
use crate::wording::{self, Class, EXCEPT, Phrase, Word};

const IF: &str = "in any case in which|in any case where|in cases where|while|in the event that|in the event of|in case of|provided that|provided|as long as|so long as|if|whenever|when|where|once|after";
pub(super) const OPENERS: &str = "should|given that|given|for|on|upon|and";
pub(super) const NO: &str = "in no event|in no case|under no circumstances|no one|no|nothing|nobody|none of";
const MODALS: &str = "shall|must|will|should|may|can|is to|are to|has to|have to|needs to|need to";
const VERBS: &str = "need needs require requires is are go goes get gets never does do receive receives carry carries skip skips bypass bypasses end ends triggers trigger means leads attracts attract incurs incur applies lapses results causes";
const ACTORS: &str = "system workflow process solution platform service it we";

/// The kind of word that starts a subordinate clause in a requirement, such as `if`, `unless` or `before`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marker {
    OnlyIf,
    If,
    Unless,
    Before,
    Without,
}

const MARKERS: [(&str, Marker); 5] = [
    ("only if|only when|only where|only after|only once|only with|only for|only on", Marker::OnlyIf),
    (IF, Marker::If),
    (EXCEPT, Marker::Unless),
    ("before|prior to|until|ahead of", Marker::Before),
    ("without", Marker::Without),
];

impl Grammar<'_> {
    pub(super) fn statement(self, words: &[Word]) -> Option<Rule> {
        self.time_allowed(words).or_else(|| self.with_opening_clause(words)).or_else(|| {
            (1..words.len())
                .filter(|at| may_be_verb(words, *at))
                .find_map(|at| self.main_clause(&words[..at], &words[at..]))
        })
    }

    fn with_opening_clause(self, words: &[Word]) -> Option<Rule> {
        let (marker, length) = marker(words).or_else(|| Some((Marker::If, words.opening(OPENERS)?)))?;
        let ends = (length + 1..words.len()).filter(|at| words[*at].is(", then when"));
        ends.rev().find_map(|end| {
            let clause = &words[length..end];
            if marker != Marker::Before && self.condition(clause).is_none() {
                return None;
            }
            let rest = &words[end..];
            self.qualified(
                self.statement(&rest[rest.opening(", then|,|then").unwrap_or(0)..])?,
                marker,
                clause,
                VisitState::Reached,
            )
        })
    }

    fn main_clause(self, subject: &[Word], rest: &[Word]) -> Option<Rule> {
        if marker(subject).is_some() && subject.has(",") {
            return None;
        }
        let starts: Vec<usize> = (1..rest.len())
            .filter(|at| {
                marker(&rest[*at..]).is_some() && marker(&rest[*at - 1..]).is_none_or(|(_, length)| length == 1)
            })
            .collect();
        let mut predicate = rest[..starts.first().copied().unwrap_or(rest.len())].to_vec();
        let has_only = predicate.iter().position(|word| word.is("only")).map(|at| predicate.remove(at)).is_some();
        let mut clauses = Vec::new();
        for (start, end) in starts.iter().zip(starts.iter().skip(1).chain([&rest.len()])) {
            let (marker, length) = marker(&rest[*start..])?;
            clauses.push((
                if has_only && marker == Marker::If { Marker::OnlyIf } else { marker },
                rest.get(start + length..*end)?,
            ));
        }
        // `May be paid only if X` is treated as `shall not be paid unless X`. Any other `may` is a permission, from
        // which no rule is made.
        let is_restricted = clauses.iter().any(|(marker, _)| *marker == Marker::OnlyIf);
        let is_permission =
            predicate.opening("may|can").is_some() && !predicate.has("not|never") && subject.opening("no").is_none();
        if (has_only || is_permission) && !is_restricted {
            return None;
        }
        let rule = self.predicates(subject, &predicate, is_restricted)?;
        clauses
            .into_iter()
            .try_fold(rule, |rule, (marker, clause)| self.qualified(rule, marker, clause, state_before(&predicate)))
    }

    /// Parses a subject and one or more verb phrases joined by `and` into one rule, as in `late claims shall be closed,
    /// and no report shall be ordered`. The subject's condition, here `late`, applies to every demand. `is_restricted`
    /// means that an `only if` clause follows.
    fn predicates(self, subject: &[Word], predicate: &[Word], is_restricted: bool) -> Option<Rule> {
        self.predicate(subject, predicate, is_restricted).or_else(|| {
            (1..predicate.len()).filter(|at| predicate[*at].is("and") && !is_restricted).find_map(|and| {
                let (first, second) = (&predicate[..and], &predicate[and + 1..]);
                let mut rule = self.predicate(subject, first, false)?;
                let verb = (0..second.len())
                    .find(|at| second[*at..].opening(MODALS).is_some() || second[*at].is("is are"))
                    .unwrap_or(0);
                let shares_verb = verb == 0 && second.opening(MODALS).is_none();
                let more =
                    self.predicates(&second[..verb], &second[verb..], false).filter(|more| more.when.is_none())?;
                let needed = |effect| match effect {
                    Effect::Does { nodes, .. } if shares_verb && matches!(rule.effects[0], Effect::Needs { .. }) => {
                        needs(&nodes, VisitState::Completed, Vec::new())
                    }
                    other => Some(other),
                };
                let more = more.effects.into_iter().map(needed).collect::<Option<Vec<_>>>()?;
                rule.effects.extend(more);
                (!(shares_verb && first.has("not|never"))).then_some(rule)
            })
        })
    }

    /// Parses a subject and one verb phrase into a rule. The subject may be the rule's condition (`claims over $50` +
    /// `need approval`) or part of its effect (`a fee of $25` + `is charged`), so both are tried.
    fn predicate(self, subject: &[Word], predicate: &[Word], is_restricted: bool) -> Option<Rule> {
        if predicate.get(2..).is_some_and(|rest| rest.has("shall|must")) {
            return None;
        }
        let denial = predicate.iter().take(3).position(|word| word.is("not never"));
        let no = subject.opening(NO).unwrap_or(0);
        let denials = usize::from(denial.is_some()) + usize::from(no > 0) + usize::from(is_restricted);
        if denials > 1 {
            return None;
        }
        let predicate: Vec<Word> =
            predicate.iter().enumerate().filter(|(at, _)| Some(*at) != denial).map(|(_, word)| word.clone()).collect();
        let subject = &subject[no..];
        let cases = self
            .condition(subject)
            .filter(|cases| cases.iter().all(|case| !matches!(case, Condition::Node(_, VisitState::Completed))));
        let whole = (Vec::new(), [subject, &predicate].concat());
        let mut readings = vec![whole];
        if let Some(cases) = cases {
            readings.insert(usize::from(cases.is_empty()), (cases, predicate));
        }
        readings.into_iter().find_map(|(cases, demand)| {
            let prerequisite = || Some((Vec::new(), vec![self.prerequisite(&demand, denials == 1)?]));
            let (more, effects) = self.demand_with_cases(&demand, denials == 1).or_else(prerequisite)?;
            Some(Rule { when: Condition::all(cases.into_iter().chain(more)), unless: None, effects })
        })
    }

    /// Parses a demand that may have a condition inside it, and returns the conditions and the effects. `Route orders
    /// over $500 to the manager` gives `amount > 500` and a visit to the manager.
    fn demand_with_cases(self, phrase: &[Word], is_denied: bool) -> Option<(Vec<Condition>, Vec<Effect>)> {
        if let Some(effects) = self.demand(phrase, is_denied) {
            return Some((Vec::new(), effects));
        }
        let ends = (2..=phrase.len()).rev().filter(|end| {
            phrase.get(*end).is_none_or(|word| {
                word.is("to for as with at automatically") || word.is(VERBS) || phrase[*end..].opening(MODALS).is_some()
            })
        });
        let opens_cases = |at: &usize| {
            phrase[*at].is("for on in of a an any all every each the")
                || phrase[*at].is("to") && phrase[*at - 1].stem == "apply"
                || phrase[*at - 1].has_content()
                    && (phrase[*at - 1].is_a(Class::Routing) || phrase[*at - 1].is("reject refuse decline approve"))
        };
        ends.flat_map(|end| (1..end).rev().filter(opens_cases).map(move |start| start..end)).find_map(|span| {
            let effects = self.demand(&[&phrase[..span.start], &phrase[span.end..]].concat(), is_denied)?;
            let cases = self
                .condition(Some(&phrase[span]).filter(|cases| !cases.has(MODALS) && !cases.has_a(Class::Needing))?)?;
            let is_case = |case: &Condition| {
                !matches!(case, Condition::Node(_, VisitState::Completed)) && !is_result_of(case, &effects)
            };
            (!cases.is_empty() && cases.iter().all(is_case)).then_some((cases, effects))
        })
    }

    /// Adds a clause such as `if ...`, `unless ...` or `before ...` to a rule. For `A before B`, `state` says whether
    /// node A must be completed, or only reached, before B starts.
    fn qualified(self, mut rule: Rule, marker: Marker, clause: &[Word], state: VisitState) -> Option<Rule> {
        let condition = || Condition::all(self.condition(clause)?);
        match (marker, rule.effects.as_slice()) {
            (Marker::If, _) => rule.when = Condition::all(self.condition(clause)?.into_iter().chain(rule.when)),
            (_, [Effect::Never(nodes)]) => {
                rule.effects = vec![Effect::Needs { what: condition()?, before: nodes.clone() }]
            }
            (_, [Effect::NeverEnds(_)]) => {
                rule.effects = vec![Effect::Needs { what: condition()?, before: Vec::new() }]
            }
            (Marker::Unless, _) | (Marker::OnlyIf, [Effect::NeverAutomatically(_)]) => {
                rule.unless = Condition::any(rule.unless.into_iter().chain([condition()?]))
            }
            (Marker::Without, _) => match self.facts(&[&wording::words("no"), clause].concat(), &[]) {
                Some(lack) => rule.when = Condition::all(rule.when.into_iter().chain(lack)),
                None => rule.effects.push(Effect::Never(ids(&self.nodes(clause)?))),
            },
            (Marker::Before, _) => {
                let before = ids(&self.nodes(clause)?);
                let ordered = |effect| match effect {
                    Effect::Needs { what, .. } => Some(Effect::Needs { what, before: before.clone() }),
                    Effect::Does { nodes, .. } => needs(&nodes, state, before.clone()),
                    _ => None,
                };
                rule.effects = rule.effects.into_iter().map(ordered).collect::<Option<_>>()?;
            }
            (Marker::OnlyIf, _) => return None,
        }
        Some(rule)
    }
}

/// Whether the condition tests the output of a node that the effects name. The parser drops such conditions: `be
/// screened against the sanctions list` demands the screening, and must not also be read as "if the screening found a
/// sanction".
pub(super) fn is_result_of(condition: &Condition, effects: &[Effect]) -> bool {
    let gives = |node: &str| condition.fields().iter().any(|field| field.0.len() > 1 && field.0[0] == node);
    effects.iter().flat_map(Effect::nodes).any(gives)
}

/// For a statement like `it must be approved by A before B`, whether node A must be completed or only reached before B
/// starts. The verb decides: `be sent to A` and `try A` ask only that A is reached, and most other verbs that it is
/// completed.
pub(super) fn state_before(predicate: &[Word]) -> VisitState {
    if predicate.has_a(Class::Trying) || predicate.has_a(Class::Routing) || predicate.has("run|offered|asked|requested")
    {
        VisitState::Reached
    } else {
        VisitState::Completed
    }
}

pub(super) fn needs(nodes: &[String], state: VisitState, before: Vec<String>) -> Option<Effect> {
    Some(Effect::Needs { what: Condition::any(nodes.iter().map(|node| Condition::Node(node.clone(), state)))?, before })
}

pub(super) fn marker(words: &[Word]) -> Option<(Marker, usize)> {
    MARKERS.iter().find_map(|(options, marker)| Some((*marker, words.opening(options)?)))
}

/// Whether the word at index `at` could be the statement's main verb. If the statement has a modal verb such as `shall`
/// or `must`, this is true only for the first such verb.
pub(super) fn may_be_verb(words: &[Word], at: usize) -> bool {
    let modal =
        (1..words.len()).find(|at| words[*at..].opening(MODALS).is_some() && !words[*at - 1].is("that which who or"));
    let is_plain_verb = words[at].is(VERBS) && !words[at - 1].is("that which who never")
        || at < 3
            && (words[at - 1].is(ACTORS)
                || words[at - 1].is_a(Class::Generic)
                    && words[at].text.ends_with('s')
                    && words[at].has_class()
                    && !words[at].is_a(Class::Generic));
    modal.map_or(is_plain_verb, |modal| modal == at)
}
