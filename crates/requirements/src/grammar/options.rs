//! Lists the conditions and effects that a clause might mean, when the grammar cannot parse it exactly. A language
//! model or a heuristic then chooses among them.

use everypath_core::expr::Relation;
use everypath_core::workflow::RunStatus;
use indexmap::IndexSet;

use super::Grammar;
use super::event::state_named;
use super::fact::{clear_best, scaled, unmentioned};
use crate::rule::{Condition, Effect, FieldName, Operand, VisitState};
use crate::vocabulary::{FieldKind, FieldSource, NamedNode, NodeKind};
use crate::wording::{Class, FieldWords, Phrase, Unit, Word, words};

/// A condition, paired with the index of the word that it was parsed from. In the clause `claims over $50`, the
/// condition `amount > 50` has the index 1.
pub(super) type PlacedCondition = (usize, Condition);

const MAX_NODES: usize = 3;
/// The conjunctions, and the comma, at which a clause is split into pieces that are each searched for a condition. They
/// are separated by spaces.
pub(super) const JOINTS: &str = "and or nor but ,";
const OUTAGE: &str =
    "not be completed|not be run|not be reached|fails to run|unreachable|is down|outage|error|times out";
const MAX_CANDIDATES: usize = 2;
/// Nodes and fields are scored by how well they match a phrase. One that scores less than this fraction of the best
/// score is not offered as a possible meaning of the phrase.
const MIN_SHARE_OF_BEST: f64 = 0.5;

impl<'a> Grammar<'a> {
    /// Lists the conditions that a clause might state, each with the index of the word that it comes from. `Over $50`
    /// may give both `amount > 50` and `total > 50`, for a model to choose between. If `may_be_done`, a phrase that
    /// just names a node may also mean that the node completed.
    pub(super) fn possible_conditions(self, clause: &[Word], may_be_done: bool) -> Vec<(usize, Condition)> {
        let mut options = Vec::new();
        let mut start = 0;
        for part in clause.split(|word| word.is(JOINTS)) {
            let found =
                [self.possible_facts(part, clause), self.possible_events(part, &clause[start..], clause, may_be_done)]
                    .concat();
            options.extend(found.into_iter().map(|(at, option)| (start + at, option)));
            start += part.len() + 1;
        }
        options
    }

    /// The condition that a clause states, guessed without a language model. Returns `None` if some word is ambiguous
    /// or some part is not understood.
    pub(super) fn likeliest_condition(self, clause: &[Word]) -> Option<Condition> {
        let options = self.possible_conditions(clause, false);
        let is_ambiguous = options
            .iter()
            .any(|(at, option)| options.iter().any(|(other, alternative)| other == at && alternative != option));
        let has_lost_number = clause
            .iter()
            .enumerate()
            .any(|(at, word)| word.comparison.is_some() && options.iter().all(|(other, _)| *other != at));
        (!is_ambiguous && !has_lost_number && !self.has_unread_part(clause, &options, &|_| false))
            .then(|| joined(options, clause))??
    }

    /// Whether the word occurs in the name or description of one of these nodes or fields, or in an enum value of one
    /// of the fields.
    pub(super) fn speaks_of(self, nodes: &[&str], fields: &[&FieldName], word: &Word) -> bool {
        let of_field = |it: &FieldWords| fields.contains(&&it.field.name) && (it.has(word) || it.has_member(word));
        self.lexicon.nodes.iter().any(|it| it.has(word) && nodes.contains(&it.node.id.as_str()))
            || self.lexicon.fields.iter().any(of_field)
    }

    /// Whether a rule built from the `chosen` conditions would miss something that the clause says. The clause is split
    /// at conjunctions and commas, and this is true if some piece has meaningful words but gave no condition. Words
    /// that `is_explained` accepts are not counted.
    pub(super) fn has_unread_part(
        self,
        clause: &[Word],
        chosen: &[PlacedCondition],
        is_explained: &dyn Fn(&Word) -> bool,
    ) -> bool {
        let nodes: Vec<&str> = chosen.iter().flat_map(|(_, condition)| condition.nodes()).collect();
        let fields: Vec<&FieldName> = chosen.iter().flat_map(|(_, condition)| condition.fields()).collect();
        let mut start = 0;
        clause.split(|word| word.is(JOINTS)).any(|part| {
            let place = start..start + part.len();
            start = place.end + 1;
            let is_state = |word: &Word| !nodes.is_empty() && word.has_class();
            let is_unexplained = |word: &Word| {
                !self.lexicon.is_idle(word)
                    && !is_explained(word)
                    && !is_state(word)
                    && !self.speaks_of(&nodes, &fields, word)
            };
            !chosen.iter().any(|(at, _)| place.contains(at)) && part.iter().any(is_unexplained)
        })
    }

    fn possible_facts(self, part: &[Word], clause: &[Word]) -> Vec<(usize, Condition)> {
        let mut mentions = self.lexicon.mentions(
            self.lexicon.facts().filter(|it| !it.is_computed || part.iter().any(|word| it.name.contains(&word.stem))),
            part,
        );
        // A word such as `declined` can describe almost anything, so it is taken as an enum value only if the clause
        // also names that enum's field or node.
        mentions.retain(|it| {
            let is_verdict =
                |word: &Word| word.is_a(Class::Rejecting) || word.is_a(Class::Failing) || word.stem == "approv";
            !part[it.place.clone()].iter().all(is_verdict)
                || clause.iter().any(|word| it.field.has(word) && self.lexicon.is_particular(word))
        });
        let is_denial =
            |at: usize| part[at].is_a(Class::Negation) && !mentions.iter().any(|mention| mention.place.contains(&at));
        let said = |comparison: Relation, at: usize| {
            if (at.saturating_sub(3)..at).any(is_denial) { comparison.negated() } else { comparison }
        };
        let is_timeout = state_named(part) == Some(VisitState::TimedOut)
            && !self.possible_events(part, part, clause, false).is_empty();
        let mut options: Vec<PlacedCondition> = Vec::new();
        for mention in &mentions {
            let at = mention.place.start;
            options.push((
                at,
                Condition::Compare(
                    mention.field.term(),
                    said(Relation::Equal, at),
                    Operand::Text(mention.member.to_owned()),
                ),
            ));
        }
        for (at, word) in part.iter().enumerate() {
            let defined = word.meaning.clone().map(|meaning| {
                if (at.saturating_sub(3)..at).any(is_denial) { Condition::Not(Box::new(meaning)) } else { meaning }
            });
            options.extend(defined.map(|meaning| (at, meaning)));
            let is_stated =
                word.quantity.is_some_and(|it| it.value.is_zero()) && part[..at].has("is|are|has|have|with|=");
            let Some(comparison) = word.comparison.or(is_stated.then_some(Relation::Equal)) else { continue };
            options.extend(self.possible_relation(part, at).map(|relation| (at, relation)));
            let Some(quantity) = word.quantity.filter(|it| !(is_timeout && matches!(it.unit, Unit::Seconds(_)))) else {
                continue;
            };
            let ranked = self.lexicon.ranked_numbers(
                self.lexicon.facts(),
                quantity,
                &[unmentioned(part, &mentions).as_slice(), clause].concat(),
            );
            let candidates =
                ranked.iter().take(MAX_CANDIDATES).filter(|it| it.score >= ranked[0].score * MIN_SHARE_OF_BEST);
            options.extend(
                candidates.map(|it| {
                    (at, Condition::Compare(it.field.term(), said(comparison, at), Operand::Number(it.value)))
                }),
            );
        }
        // If the text is about an outage, as in `the service is down`, the service has sent no reply. So the text
        // cannot be about a field of a reply, and only input fields are considered.
        let can_answer = |it: &FieldWords| it.field.home == FieldSource::Input || !part.has(OUTAGE);
        for flag in self.lexicon.facts().filter(|it| it.field.kind == FieldKind::Boolean && can_answer(it)) {
            let is_own = |word: &Word| {
                !self.lexicon.is_idle(word)
                    && !self
                        .lexicon
                        .facts()
                        .any(|other| other.field != flag.field && other.name == [word.stem.as_str()])
                    && flag.own_words().any(|stem| *stem == word.stem)
            };
            let is_opposite =
                |word: &Word| word.text.strip_prefix("un").is_some_and(|rest| words(rest).iter().any(is_own));
            let is_named = self.lexicon.flags(part).iter().any(|named| named.field == flag.field);
            let is_of_member = |at: &usize| {
                part[*at].meaning.is_some()
                    || mentions.iter().any(|mention| mention.place.contains(at) || mention.field.has(&part[*at]))
            };
            let is_test = flag.name.iter().any(|stem| stem == "pas")
                && part.iter().any(|word| flag.has(word) && self.lexicon.is_particular(word));
            let is_failed = is_test && part.windows(2).any(|pair| pair[0].stem == "fail" && !pair[1].is("to"));
            let names_it = |word: &Word| {
                is_own(word) || is_opposite(word) || is_named && flag.has(word) || is_failed && word.stem == "fail"
            };
            if let Some(at) = (0..part.len()).rev().filter(|at| !is_of_member(at)).find(|at| names_it(&part[*at])) {
                let is_denied = (0..part.len()).any(is_denial)
                    || part.iter().any(is_opposite)
                    || part.has_a(Class::Failing) && !flag.description.iter().any(|stem| stem == "fail");
                options.push((at, Condition::Compare(flag.term(), Relation::Equal, Operand::Boolean(!is_denied))));
            }
        }
        options
    }

    fn possible_relation(self, part: &[Word], at: usize) -> Option<Condition> {
        let best = |side: &[Word]| {
            let fields = self.lexicon.facts().filter(|it| it.field.kind.is_numeric() && !it.is_computed);
            clear_best(fields.map(|field| (self.lexicon.overlap(field, side), field)).filter(|(score, _)| *score > 0.0))
        };
        let (left, right) = (best(&part[..at])?, best(&part[at + 1..])?);
        let value = part[at].quantity.map_or(Some(right.term()), |quantity| Some(scaled(quantity.share()?, right)))?;
        (left.field != right.field).then_some(Condition::Compare(left.term(), part[at].comparison?, value))
    }

    /// Lists the conditions on nodes, such as `pay failed`, that `part` might state. `part` is one piece of `clause`,
    /// between conjunctions. If it does not name both a node and how it ended, the rest of the clause supplies that: in
    /// `the look-up or the booking fails`, the piece `the look-up` borrows `fails`.
    pub(super) fn possible_events(
        self,
        part: &[Word],
        following: &[Word],
        clause: &[Word],
        may_be_done: bool,
    ) -> Vec<(usize, Condition)> {
        let own = state_named(part);
        let Some(state) = own
            .or_else(|| state_named(following))
            .or_else(|| state_named(clause))
            .or(may_be_done.then_some(VisitState::Completed))
        else {
            return Vec::new();
        };
        if own == Some(VisitState::Withdrawn)
            || own == Some(VisitState::Rejected)
                && part.has("an approver|any approver|a reviewer|any reviewer|any step|any stage|anyone")
        {
            return vec![(0, Condition::AnyNode(state))];
        }
        let fits = |node: &NamedNode| node.can_be(state) && !matches!(node.kind, NodeKind::End(_) | NodeKind::Internal);
        let nodes = Some(self.likely_nodes(part, fits))
            .filter(|nodes| !nodes.is_empty() || own.is_none())
            .unwrap_or_else(|| self.likely_nodes(clause, fits));
        nodes.into_iter().take(MAX_CANDIDATES).map(|node| (0, Condition::Node(node.id.clone(), state))).collect()
    }

    /// Up to three nodes whose names or descriptions best match the phrase, among those that `fits` accepts. If the
    /// phrase has several words that occur nowhere in the workflow, it may be about something else, so a node usually
    /// has to match at least two words.
    pub(super) fn likely_nodes(self, phrase: &[Word], fits: impl Fn(&NamedNode) -> bool) -> Vec<&'a NamedNode> {
        let unknown = phrase
            .iter()
            .filter(|word| {
                !self.lexicon.is_idle(word) && !self.lexicon.knows(word) && word.quantity.is_none() && !word.has_class()
            })
            .count();
        let mut ranked = self.lexicon.ranked_nodes(phrase);
        ranked.retain(|(_, it)| {
            let named: Vec<&Word> = phrase.iter().filter(|word| word.has_content() && it.has(word)).collect();
            let is_told = named.iter().any(|word| !self.lexicon.is_idle(word) && word.stem != "approv")
                || named.iter().any(|word| !self.lexicon.is_generic(word)) && named.len() > 1;
            let outweighs = named.iter().filter(|word| !self.lexicon.is_generic(word)).count() >= unknown.min(2);
            let is_asked = it.node.kind == NodeKind::Approval && asks_a_person(phrase);
            fits(it.node) && is_told && (outweighs || is_asked || unknown < 3 && it.is_spelled_in(phrase))
        });
        if ranked
            .iter()
            .any(|(score, it)| !matches!(it.node.kind, NodeKind::End(_)) && *score >= ranked[0].0 * MIN_SHARE_OF_BEST)
        {
            ranked.retain(|(_, it)| !matches!(it.node.kind, NodeKind::End(_)));
        }
        ranked
            .iter()
            .take(MAX_NODES)
            .filter(|(score, _)| *score >= ranked[0].0 * MIN_SHARE_OF_BEST)
            .map(|(_, it)| it.node)
            .collect()
    }

    pub(super) fn possible_effects(self, demand: &[Word], is_denied: bool) -> Vec<Effect> {
        let is_approval = |node: &NamedNode| node.kind == NodeKind::Approval;
        let passes_approver = || {
            !demand.has_a(Class::Routing)
                && !demand.has_a(Class::Rejecting)
                && self.likely_nodes(demand, |_| true).first().is_some_and(|node| is_approval(node))
        };
        if demand.iter().any(|word| word.stem == "automatic")
            && (demand.has("approved|approve|approves|approval|accepted|granted|authorised|authorized|cleared")
                || demand.has("waved|verified|checked|signed|confirmed") && passes_approver())
        {
            let named = self.likely_nodes(demand, is_approval);
            let all = self.lexicon.vocabulary.nodes.iter().filter(|node| is_approval(node) && named.is_empty());
            let approvals = named.iter().copied().chain(all).map(|node| node.id.clone());
            return match is_denied {
                _ if demand.has_a(Class::Needing) => Vec::new(),
                true if named.is_empty() => vec![Effect::NeverAutomatically(None)],
                true => approvals.map(|node| Effect::NeverAutomatically(Some(node))).collect(),
                false => approvals.map(Effect::ApprovesAutomatically).collect(),
            };
        }
        let mut options = Vec::new();
        if is_denied && demand.has("be approved|be accepted|be granted|be allowed|be permitted|are accepted|is accepted|not accepted|not allowed|not permitted|proceed|eligible|qualify|go ahead") {
            options.push(Effect::NeverEnds(RunStatus::Success));
        }
        if !is_denied {
            options.extend(self.possible_results(demand));
        }
        let has_ending = options.iter().any(|option| matches!(option, Effect::Ends(_) | Effect::EndsWith(..)));
        let only_tells = demand.iter().any(|word| word.stem == "notify") && !demand.has_a(Class::Approving)
            || demand.has("sent a|sent an|copied");
        let of_node = |node: &NamedNode| match () {
            () if is_denied || demand.has_a(Class::Skipping) => Effect::Never(vec![node.id.clone()]),
            () if is_approval(node) && !demand.has_a(Class::Routing) || demand.has_a(Class::Needing) => {
                Effect::Needs { what: Condition::Node(node.id.clone(), VisitState::Completed), before: Vec::new() }
            }
            () => Effect::Does { nodes: vec![node.id.clone()], after: Vec::new() },
        };
        let fits = |node: &NamedNode| {
            let is_spelled = || self.lexicon.nodes.iter().any(|it| it.node.id == node.id && it.is_spelled_in(demand));
            !(matches!(node.kind, NodeKind::End(_)) && (has_ending || !is_spelled()))
                && !(is_approval(node) && only_tells)
                && !(is_denied && demand.has_a(Class::Needing))
        };
        options.extend(self.likely_nodes(demand, fits).into_iter().map(of_node));
        options
    }

    fn possible_results(self, demand: &[Word]) -> Vec<Effect> {
        let outputs = self.lexicon.fields.iter().filter(|it| it.field.home == FieldSource::Output);
        let is_code = |at: usize| demand[at].raw.chars().all(|c| !c.is_lowercase()) && demand[at].raw.len() > 1;
        let codes = self.lexicon.mentions(outputs, demand).into_iter().filter(|mention| is_code(mention.place.start));
        let mut options: Vec<Effect> = codes
            .map(|code| Effect::EndsWith(code.field.field.name.clone(), Operand::Text(code.member.to_owned())))
            .collect();
        let is_refusal = demand.has("refused|rejected|declined|denied|refuse|reject|decline|deny|rejects|refuses|declines|ineligible|turned away");
        if options.is_empty() && is_refusal && self.lexicon.vocabulary.statuses.contains(&RunStatus::Rejected) {
            options.push(Effect::Ends(RunStatus::Rejected));
        }
        let is_plain = demand.iter().filter(|word| word.quantity.is_some()).count() < 2
            && !demand.has("deducted|added|less|plus|minus|reduced|increased|off|per|each");
        let field = if is_plain && options.is_empty() { self.result_field(demand) } else { None };
        let value = field.and_then(|field| {
            Some(Effect::Sets(field.field.name.clone(), Relation::Equal, self.constant(field, demand)?.0))
        });
        options.extend(value.or_else(|| self.formula(demand)));
        options
    }
}

/// Whether the phrase has a verb that suggests asking a person for a decision, such as `approve`, `escalate` or
/// `require`.
pub(super) fn asks_a_person(phrase: &[Word]) -> bool {
    [Class::Approving, Class::Routing, Class::Needing].into_iter().any(|class| phrase.has_a(class))
}

/// Combines the chosen conditions into one, using the `and` and `or` that stand between their words in the clause.
/// Returns `None` if the grouping is ambiguous, as in `A and B or C`, and `Some(None)` if there are no conditions.
pub(super) fn joined(mut chosen: Vec<PlacedCondition>, clause: &[Word]) -> Option<Option<Condition>> {
    chosen.sort_by_key(|(at, _)| *at);
    chosen.dedup_by(|later, earlier| {
        later.1 == earlier.1 || later.0 == earlier.0 && later.1.nodes().is_empty() == earlier.1.nodes().is_empty()
    });
    let mut groups: Vec<Vec<Condition>> = Vec::new();
    let mut previous = 0;
    for (at, condition) in chosen {
        let between = &clause[std::mem::replace(&mut previous, at)..at];
        let is_first = groups.is_empty();
        let last = groups.last_mut().and_then(|group| group.last_mut());
        let are_events =
            matches!((&last, &condition), (Some(Condition::Node(..)), Condition::Node(..))) && clause.has("or");
        let is_apart = between.has(", and")
            && last
                .as_deref()
                .is_some_and(|last| matches!(last, Condition::Compare(..)) && listed(last, &condition).is_some());
        let merged = if is_apart { None } else { last.and_then(|last| Some((listed(last, &condition)?, last))) };
        match merged {
            Some((list, last)) => *last = list,
            None if is_first || is_apart || between.has("or|nor") || are_events => groups.push(vec![condition]),
            None => groups.last_mut()?.push(condition),
        }
    }
    let groups: Vec<Vec<Condition>> = groups.into_iter().collect::<IndexSet<_>>().into_iter().collect();
    let is_clear = groups.len() < 2 || groups.iter().all(|group| group.len() == 1) || clause.has(", or|, and");
    is_clear.then(|| Condition::any(groups.into_iter().filter_map(Condition::all)))
}

/// Merges `category is travel` and `category is meals` into `category is one of (travel, meals)`. Returns `None` unless
/// both conditions test the same field for equality.
fn listed(first: &Condition, second: &Condition) -> Option<Condition> {
    let Condition::Compare(Operand::Field(field), Relation::Equal, value @ Operand::Text(_)) = second else {
        return None;
    };
    match first {
        Condition::Compare(Operand::Field(same), Relation::Equal, other) if same == field => {
            Some(Condition::OneOf(field.clone(), vec![other.clone(), value.clone()]))
        }
        Condition::OneOf(same, others) if same == field => {
            Some(Condition::OneOf(field.clone(), [others.as_slice(), std::slice::from_ref(value)].concat()))
        }
        _ => None,
    }
}
