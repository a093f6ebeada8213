//! Parses phrases such as `the bank transfer fails`, to find which node is meant and how it ended.

use rust_decimal::prelude::ToPrimitive;

use super::Grammar;
use super::fact::clear_best;
use crate::rule::{Condition, Effect, Operand, Rule, VisitState};
use crate::vocabulary::{FieldSource, NamedNode, NodeKind};
use crate::wording::{Class, Phrase, Unit, Word};

const TIMEOUT_WORDS: &str = "times out|timed out|time out|timeout|unanswered|expires|expired|lapses|overdue";

/// How the phrase says that a node ended badly: it timed out, failed, was rejected or was withdrawn. Returns `None` if
/// it says none of these.
pub(super) fn state_named(phrase: &[Word]) -> Option<VisitState> {
    let is_denied = phrase.has_a(Class::Negation) || phrase.has("fails to|fail to");
    let has_deadline = phrase.iter().any(|word| word.quantity.is_some_and(|it| matches!(it.unit, Unit::Seconds(_))))
        || phrase.has("in time");
    if phrase.has(TIMEOUT_WORDS)
        || has_deadline && phrase.has("pending|outstanding|waiting|silent|silence|undecided|unsigned")
        || is_denied && (has_deadline || phrase.has("respond|responded|response|answer|answered|reply|replied"))
    {
        return Some(VisitState::TimedOut);
    }
    if phrase.has("can not be|could not be|fails to run|fails to complete|can not run") {
        return Some(VisitState::Failed);
    }
    let classes = [
        (Class::Failing, VisitState::Failed),
        (Class::Rejecting, VisitState::Rejected),
        (Class::Withdrawing, VisitState::Withdrawn),
    ];
    classes.into_iter().find(|(class, _)| phrase.has_a(*class) && !is_denied).map(|(_, state)| state)
}

/// Makes an extra rule for a deadline: `if the owner does not reply in 3 days` also implies `waits 3 days at owner`.
/// `rules` are those already parsed from `sentence`. Returns `None` unless they mention exactly one node timing out,
/// and the sentence has exactly one duration that they do not use.
pub(super) fn time_limit(sentence: &[Word], rules: &[Rule]) -> Option<Rule> {
    let atoms: Vec<&Condition> =
        rules.iter().flat_map(Rule::conditions).flat_map(Condition::atoms).map(|(atom, _)| atom).collect();
    let mut silent: Vec<&String> = atoms
        .iter()
        .filter_map(|atom| if let Condition::Node(node, VisitState::TimedOut) = atom { Some(node) } else { None })
        .collect();
    silent.dedup();
    let is_compared = |value| {
        atoms.iter().any(|atom| matches!(atom, Condition::Compare(_, _, Operand::Number(number)) if *number == value))
    };
    let spare = sentence
        .iter()
        .filter_map(|word| word.quantity)
        .filter(|it| matches!(it.unit, Unit::Seconds(_)) && !it.spellings().into_iter().any(is_compared));
    let (&[node], &[limit]) = (silent.as_slice(), spare.collect::<Vec<_>>().as_slice()) else { return None };
    let seconds = limit.in_unit(Unit::Seconds(1))?.to_u64()?;
    Some(waits(node, seconds)).filter(|rule| !rules.contains(rule))
}

fn waits(node: &str, seconds: u64) -> Rule {
    Rule { when: None, unless: None, effects: vec![Effect::Waits { node: node.to_owned(), seconds }] }
}

impl<'a> Grammar<'a> {
    /// Parses a phrase about how a node ended, such as `the bank transfer fails`, into a condition. `shared` is the
    /// state to assume if the phrase names none. In `the look-up or the booking fails`, the phrase `the look-up` is
    /// parsed with `shared` set to failed.
    pub(super) fn event(self, phrase: &[Word], shared: Option<VisitState>) -> Option<Condition> {
        let named = state_named(phrase);
        let state = named.or(shared).unwrap_or(if phrase.has_a(Class::Trying) {
            VisitState::Reached
        } else {
            VisitState::Completed
        });
        let rest: Vec<Word> = phrase.iter().filter(|word| !tells_state(word, named)).cloned().collect();
        if rest.iter().all(|word| self.lexicon.is_idle(word) || word.is("approver approvers reviewer reviewers"))
            && !rest.has("it|they")
        {
            let by_anyone = state == VisitState::Withdrawn
                || state == VisitState::Rejected
                    && rest.has("approver|approvers|reviewer|reviewers|any step|any stage");
            if by_anyone {
                return Some(Condition::AnyNode(state));
            }
        }
        let node = self.node(&rest, |node| {
            node.can_be(state)
                && !matches!(node.kind, NodeKind::End(_))
                && (state != VisitState::Failed || node.kind == NodeKind::Action)
        })?;
        let is_vague = state == VisitState::Failed && self.fails_vaguely(node, phrase);
        (!is_vague).then(|| Condition::Node(node.id.clone(), state))
    }

    /// Parses a statement such as `the owner has five days to respond` into the rule `waits 5 days at owner`, which
    /// demands that time limit on the node.
    pub(super) fn time_allowed(self, statement: &[Word]) -> Option<Rule> {
        let verb = statement.place_of("shall have|will have|shall be given|is given|are given|has|have|gets|get")?;
        let (time, rest) = statement[verb.end..].split_first()?;
        let act = &rest[rest.opening("in which to|to")?..];
        let limit = time.quantity.filter(|it| matches!(it.unit, Unit::Seconds(_)))?;
        let phrase: Vec<Word> =
            statement[..verb.start].iter().chain(act).filter(|word| !word.is_a(Class::Answering)).cloned().collect();
        let node = self.node(&phrase, |node| node.can_be(VisitState::TimedOut))?;
        Some(waits(&node.id, limit.in_unit(Unit::Seconds(1))?.to_u64()?))
    }

    /// Whether `fails` in the phrase is ambiguous. For a node that returns a pass-or-fail result, `the check fails` may
    /// mean either that the call gave an error or that the result was "fail".
    pub(super) fn fails_vaguely(self, node: &NamedNode, phrase: &[Word]) -> bool {
        if phrase.has("technical|error|errors|unavailable|unreachable|down|outage") {
            return false;
        }
        let mut outputs = self
            .lexicon
            .vocabulary
            .fields
            .iter()
            .filter(|field| matches!(&field.home, FieldSource::OutputOf(id) if *id == node.id));
        outputs.any(|field| {
            let said =
                format!("{} {} {}", field.path.join(" "), field.description, field.members.join(" ")).to_lowercase();
            ["pass", "fail", "verif", "confirm", "valid", "succe"].iter().any(|word| said.contains(word))
        })
    }

    /// Finds the workflow node that a phrase such as `the bank transfer` refers to, among those that `allowed` accepts.
    /// Returns `None` unless one node matches clearly best and its name or description has every meaningful word of the
    /// phrase. One unknown word is tolerated if two others are in the node's name.
    pub(super) fn node(self, phrase: &[Word], allowed: impl Fn(&NamedNode) -> bool) -> Option<&'a NamedNode> {
        let candidates =
            self.lexicon.ranked_nodes(phrase).into_iter().filter(|(_, it)| allowed(it.node)).filter(|(_, it)| {
                let by_person = matches!(it.node.kind, NodeKind::Approval | NodeKind::Input);
                let is_verb = |word: &Word| {
                    word.is_a(Class::Routing)
                        || word.is_a(Class::Needing)
                        || word.is_a(Class::Trying)
                        || by_person && word.is_a(Class::Approving)
                };
                let telling = phrase
                    .iter()
                    .filter(|word| it.is_named(word) && !self.lexicon.is_idle(word) && word.stem != "approv")
                    .count();
                let named = phrase.iter().filter(|word| word.has_content() && it.is_named(word)).count();
                let unexplained: Vec<&Word> = phrase
                    .iter()
                    .filter(|word| !it.has(word) && !self.lexicon.is_idle(word) && !is_verb(word))
                    .collect();
                let is_harmless = |word: &Word| {
                    !self.lexicon.knows(word)
                        && word.text.starts_with(char::is_alphabetic)
                        && word.comparison.is_none()
                        && !word.is_a(Class::Negation)
                        && !word.is(LOGIC)
                };
                match unexplained.as_slice() {
                    [] => telling > 0 || named > 1,
                    [word] => telling > 1 && is_harmless(word),
                    _ => false,
                }
            });
        clear_best(candidates.map(|(score, it)| (score, it.node)))
    }

    /// The nodes in a list of alternatives, such as `the line manager or the deputy`.
    pub(super) fn nodes(self, phrase: &[Word]) -> Option<Vec<&'a NamedNode>> {
        phrase.split(|word| word.is("or nor")).map(|option| self.node(option, |_| true)).collect()
    }
}

const LOGIC: &str = "and or but unless except only before after until other otherwise";

fn tells_state(word: &Word, state: Option<VisitState>) -> bool {
    match state {
        Some(VisitState::TimedOut) => {
            let is_time = word.quantity.is_some_and(|it| matches!(it.unit, Unit::Seconds(_)));
            is_time
                || word.is_a(Class::Negation)
                || word.is_a(Class::Answering)
                || word.is(
                    "times timed time timeout unanswered expires expired lapses overdue leaves left after fails fail pending outstanding waiting silent silence undecided remains",
                )
        }
        Some(VisitState::Failed) => word.is_a(Class::Failing) || word.is("not could suffers"),
        Some(VisitState::Rejected) => word.is_a(Class::Rejecting),
        Some(VisitState::Withdrawn) => word.is_a(Class::Withdrawing),
        _ => false,
    }
}
