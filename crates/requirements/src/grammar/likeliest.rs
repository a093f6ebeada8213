//! Guesses the rule for a statement that the grammar cannot parse, without asking a language model. It does so only if
//! each clause has one clearly best meaning and the ignored words seem not to matter.

use super::Grammar;
use super::event::state_named;
use super::form::Form;
use super::options::{JOINTS, PlacedCondition, asks_a_person};
use crate::rule::{Condition, Effect, FieldName, Operand, Rule, VisitState};
use crate::vocabulary::NodeKind;
use crate::wording::{Class, Phrase, Word, words};

/// When a phrase is matched against the names of nodes, the best node is accepted only if its score beats every other
/// candidate's by this much. For scale, a word that occurs in only one node's name adds about 1 to that node's score.
const LEAD: f64 = 0.25;

impl Grammar<'_> {
    pub(super) fn likeliest_rule(self, form: &Form) -> Option<Rule> {
        let clauses = &form.clauses;
        let effect = form.effects.first()?;
        let cases = self.likeliest_options(&form.cases, &form.case_words)?;
        let proviso = self.likeliest_options(&form.proviso, &clauses.proviso)?;
        let before = form.before.first().filter(|node| self.stands_out(node, &form.before, &clauses.before));
        let rule = form.rule(self, &|slot, option| match slot {
            "if" => cases.iter().any(|case| case.to_string() == option),
            "unless" => proviso.iter().any(|case| case.to_string() == option),
            "before" => before.is_some_and(|node| node == option),
            _ => effect.to_string() == option,
        })?;
        let (nodes, fields) = (rule.nodes(), rule.fields());
        let is_opposite = |word: &Word| {
            word.text
                .strip_prefix("un")
                .is_some_and(|rest| words(rest).iter().any(|plain| self.speaks_of(&[], &fields, plain)))
        };
        let is_unexplained = |word: &Word| {
            self.lexicon.is_particular(word) && !self.speaks_of(&nodes, &fields, word) && !is_opposite(word)
        };
        let mut parts =
            [&clauses.cases, &clauses.proviso].into_iter().flat_map(|clause| clause.split(|word| word.is(JOINTS)));
        let may_narrow = parts
            .any(|part| (0..part.len()).any(|at| is_unexplained(&part[at]) && self.may_narrow(part, at)))
            || clauses.predicate.place_of("during|outside|for|on").is_some_and(|place| {
                let object = &clauses.predicate[place.start..];
                object.iter().any(is_unexplained) && (!object[0].is("for on") || rule.when.is_none())
            });
        let has_case_in_predicate =
            form.cases.iter().any(|(at, case)| *at >= clauses.cases.len() && cases.contains(&case));
        let has_lost_denial =
            clauses.predicate.has_a(Class::Negation) && !has_case_in_predicate && !clauses.has_remainder;
        // A sentence like `suppliers are audited every three years` describes a periodic duty. It does not demand an
        // audit in every run, so no rule is guessed for it.
        let is_periodic = rule.when.is_none()
            && clauses.predicate.windows(2).any(|pair| pair[0].is("every each") && pair[1].quantity.is_some());
        (!may_narrow && !is_periodic && !has_lost_denial && self.is_plainly_demanded(form, &is_unexplained))
            .then_some(rule)
    }

    /// Whether the unrecognised word at index `at` may limit when the rule applies, so that ignoring it is unsafe. That
    /// is assumed for a word before a noun (`late claims`), after `is` (`that is late`) or after a preposition (`from
    /// abroad`), but not for a verb.
    fn may_narrow(self, part: &[Word], at: usize) -> bool {
        let (word, next) = (&part[at], part.get(at + 1));
        let lead = part[..at].iter().rfind(|word| !word.is("a an the"));
        let is_verb = (next.is_some_and(|next| next.is("as"))
            || lead.is_some_and(|lead| lead.has_content() || lead.is("that which who")))
            && ["s", "ed", "ing"].iter().any(|ending| word.text.ends_with(ending))
            && next.is_some();
        let is_before_noun = next.is_some_and(|next| {
            next.has_content() && next.quantity.is_none() && !next.text.ends_with("ing") && !next.text.ends_with("ed")
        });
        let is_complement = lead.is_some_and(|lead| {
            lead.is("is are was were been has have for from with in on at by during") || lead.is_a(Class::Negation)
        }) && part[at..].iter().all(|word| word.quantity.is_none());
        let is_last = next.is_none() && lead.is_some_and(|lead| lead.has_content() && self.lexicon.is_generic(lead));
        !is_verb && (is_before_noun || is_complement || is_last)
    }

    /// Whether the first of the statement's candidate effects matches its words well enough to be used without asking a
    /// model. One shared word is not enough: `send a welcome letter` must not be taken to demand a node named
    /// `Rejection letter`.
    fn is_plainly_demanded(self, form: &Form, is_unexplained: &dyn Fn(&Word) -> bool) -> bool {
        let (clauses, effect) = (&form.clauses, &form.effects[0]);
        let demand = &clauses.demand;
        let unexplained = demand.iter().filter(|word| is_unexplained(word)).count();
        let nodes: Vec<String> = form.effects.iter().flat_map(Effect::nodes).map(str::to_owned).collect();
        let Some(it) = self.lexicon.nodes.iter().find(|it| effect.nodes() == [it.node.id.as_str()]) else {
            return match effect {
                Effect::Ends(_) => {
                    let verb = clauses.predicate.iter().find(|word| !self.lexicon.is_idle(word));
                    verb.is_some_and(|verb| verb.is_a(Class::Rejecting))
                }
                Effect::EndsWith(..) | Effect::NeverAutomatically(_) => true,
                Effect::Needs { .. } => form.effects.len() == 1 && unexplained == 0,
                _ => unexplained < 2,
            };
        };
        if matches!(effect, Effect::ApprovesAutomatically(_) | Effect::NeverAutomatically(_)) {
            return nodes.len() == 1 || self.stands_out(&it.node.id, &nodes, demand);
        }
        let said = demand
            .iter()
            .filter(|word| it.is_named(word) && !self.lexicon.is_idle(word) && word.stem != "approv")
            .count();
        let is_spelled = it.is_spelled_in(demand);
        let is_named = match it.node.kind {
            NodeKind::Approval if matches!(effect, Effect::Never(_)) => {
                demand.has_a(Class::Routing) || demand.has_a(Class::Skipping)
            }
            NodeKind::Approval => asks_a_person(demand) && unexplained <= said + 1 || said > 1 && unexplained <= said,
            NodeKind::End(_) | NodeKind::Internal => is_spelled && unexplained == 0,
            _ => unexplained == 0 || (is_spelled || said > 1) && unexplained <= said,
        };
        // `Shall not be paid in cash` forbids only one way of paying, so it must not become `never pay`. Detect this by
        // looking for unrecognised words, like `cash`, after the word that names the node.
        let mut tail = demand.iter().rev().take_while(|word| !it.is_named(word));
        let is_qualified = matches!(effect, Effect::Never(_)) && clauses.proviso.is_empty() && tail.any(is_unexplained);
        is_named && !is_qualified && self.stands_out(&it.node.id, &nodes, demand)
    }

    fn stands_out(self, node: &str, options: &[String], phrase: &[Word]) -> bool {
        let ranked = self.lexicon.ranked_nodes(phrase);
        let score = |id: &str| ranked.iter().find(|(_, it)| it.node.id == id).map_or(0.0, |(score, _)| *score);
        options.iter().all(|other| other == node || score(node) >= score(other) + LEAD)
    }

    /// Picks from `options` the conditions that the clause most likely states, without asking a model. Each piece of
    /// the clause between `and`, `or` and commas is decided separately. Returns `None` if some piece is ambiguous.
    fn likeliest_options<'o>(self, options: &'o [PlacedCondition], clause: &[Word]) -> Option<Vec<&'o Condition>> {
        let (mut chosen, mut start) = (Vec::new(), 0);
        for part in clause.split(|word| word.is(JOINTS)) {
            let place = start..start + part.len();
            start = place.end + 1;
            let (facts, events): (Vec<&PlacedCondition>, Vec<&PlacedCondition>) = options
                .iter()
                .filter(|(at, _)| place.contains(at))
                .partition(|(_, option)| !matches!(option, Condition::Node(..) | Condition::AnyNode(_)));
            let facts = self.likeliest_facts(&facts, part, clause)?;
            // `The check fails` can match two conditions: that the node replied `passed is false`, and that calling the
            // node gave an error. If a field of the reply matches, the condition on the node itself is dropped. A
            // condition that the node was rejected is kept, since that can be true together with the reply.
            let is_answer = |node: &str, state| {
                state != VisitState::Rejected
                    && facts.iter().flat_map(|fact| fact.fields()).any(|field| field.0[0] == node)
            };
            let nodes: Vec<String> = events.iter().flat_map(|(_, event)| event.nodes()).map(str::to_owned).collect();
            match events.first().map(|(_, event)| event) {
                Some(Condition::Node(node, state))
                    if is_answer(node, *state) || !facts.is_empty() && state_named(part).is_none() => {}
                Some(event @ Condition::Node(node, state)) => {
                    let is_vague =
                        *state == VisitState::Failed && self.fails_vaguely(self.lexicon.vocabulary.node(node)?, part);
                    let is_undone = *state == VisitState::Completed && part.has_a(Class::Negation);
                    (!is_vague && !is_undone && self.stands_out(node, &nodes, part)).then(|| chosen.push(event))?;
                }
                event => chosen.extend(event),
            }
            chosen.extend(facts);
        }
        Some(chosen)
    }

    fn likeliest_facts<'o>(
        self,
        options: &[&'o PlacedCondition],
        part: &[Word],
        clause: &[Word],
    ) -> Option<Vec<&'o Condition>> {
        let flags: Vec<&FieldName> = self.lexicon.flags(part).into_iter().map(|it| &it.field.name).collect();
        let mut chosen = Vec::new();
        for (at, option) in options.iter().copied() {
            let is_meant = match option {
                Condition::Compare(Operand::Field(field), _, Operand::Number(_)) if clause[*at].quantity.is_some() => {
                    let quantity = clause[*at].quantity?;
                    self.number(quantity, part).or_else(|| self.number(quantity, clause))?.0.field.name == *field
                }
                Condition::Compare(Operand::Field(field), _, Operand::Boolean(_)) if clause[*at].meaning.is_none() => {
                    let names = |stem: &String| {
                        part.iter().any(|word| {
                            !self.lexicon.is_idle(word)
                                && word.stem.trim_start_matches("un") == stem.trim_start_matches("un")
                        })
                    };
                    let is_in_name =
                        self.lexicon.facts().any(|it| it.field.name == *field && it.name.iter().any(names));
                    flags.contains(&field) || is_in_name || clause[*at].stem == "fail"
                }
                Condition::Compare(_, _, Operand::Text(_)) => {
                    let is_alternative = |(other, alternative): &&PlacedCondition| {
                        other == at
                            && alternative != option
                            && matches!(alternative, Condition::Compare(_, _, Operand::Text(_)))
                    };
                    (!options.iter().any(is_alternative)).then_some(true)?
                }
                _ => true,
            };
            chosen.extend(is_meant.then_some(option));
        }
        Some(chosen)
    }
}
