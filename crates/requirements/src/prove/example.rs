//! Decides which runs to draft test cases from: one that breaks a rule, one on each side of each threshold in its
//! condition, and one for each alternative of an `or`.

use everypath_core::case::Setting;
use everypath_core::expr::Relation;
use everypath_core::expr::Value;
use everypath_core::workflow::NodeId;
use rust_decimal::Decimal;

use super::compiled_rules::{Clause, conjuncts};
use super::{CompiledRules, FinishedRun};
use crate::rule::{Condition, Effect, Operand, Operator};
use crate::vocabulary::{FieldKind, FieldSource};

/// An `is one of` list with more members than this gets one draft, and not one for each member.
const FEW_MEMBERS: usize = 6;
const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

/// How an example run relates to a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// The rule applies, and the run breaks it.
    Breaks,
    /// The rule applies, and the run keeps it.
    Inside,
    /// The rule does not apply, only because one value is on the other side of a threshold, such as 5000 for `amount >
    /// 5000`.
    Outside,
}

/// A run that illustrates a requirement, from which a case can be drafted.
#[derive(Clone, Debug)]
pub struct Example {
    pub requirement: String,
    pub text: String,
    pub side: Side,
    pub setting: Setting,
    /// The effects that the rule demands of this run. If the run is just outside the rule's condition, they are the
    /// effects that do not happen in it.
    pub effects: Vec<Effect>,
    /// What makes the rule apply, or not: `amount is 1000 and category is equipment`.
    pub circumstances: String,
    /// The nodes that need a mock and that the run does not call now, but may call once the workflow is fixed.
    pub spare: Vec<NodeId>,
    pub(super) demands: Vec<usize>,
    pub(super) shows: Condition,
}

impl Example {
    /// Whether `run` would serve as this example too: it breaks the same demand, or meets the same condition, such as
    /// being just over a threshold.
    pub fn is_shown_by(&self, run: &FinishedRun) -> bool {
        let of_a_demand = |judge: &dyn Fn(usize) -> Value| self.demands.iter().any(|demand| judge(*demand).is_true());
        match self.side {
            Side::Breaks => of_a_demand(&|demand| run.is_conflict(demand)),
            Side::Inside => run.truth(&self.shows).is_true() && of_a_demand(&|demand| run.judge(demand).is_in_scope),
            Side::Outside => run.truth(&self.shows).is_true(),
        }
    }
}

/// A description of one example run to search for, such as "the rule applies and `amount` is just over 5000".
pub(super) struct ExampleGoal {
    pub side: Side,
    pub condition: Condition,
    /// Conditions that put a run at the threshold, the nearest to it first.
    pub edges: Vec<Condition>,
}

impl ExampleGoal {
    pub fn all_of(rules: &CompiledRules, clause: &Clause) -> Vec<Self> {
        let applies = with_members_apart(&clause.applies);
        let mut example_goals = Vec::new();
        for (atom, positive) in applies.atoms() {
            let assuming = |truth: bool| replaced(&applies, atom, truth);
            let decides = [assuming(positive), not(assuming(!positive))];
            let goal = |side, is: Condition, edges| Self { side, condition: all(&decides, is), edges };
            match atom {
                Condition::Compare(left, comparison, right)
                    if !matches!(comparison, Relation::Equal | Relation::NotEqual) =>
                {
                    let inside = if positive { *comparison } else { comparison.negated() };
                    for (side, comparison) in [(Side::Inside, inside), (Side::Outside, inside.negated())] {
                        let is = Condition::Compare(left.clone(), comparison, right.clone());
                        example_goals.push(goal(side, is, edges(rules, left, comparison, right)));
                    }
                }
                _ if positive && !conjuncts(&applies).contains(atom) => {
                    example_goals.push(goal(Side::Inside, atom.clone(), Vec::new()))
                }
                _ => {}
            }
        }
        if example_goals.is_empty() {
            example_goals.push(Self { side: Side::Inside, condition: applies, edges: Vec::new() });
        }
        example_goals
    }

    /// Whether a run meets this goal.
    pub fn admits(&self, clause: &Clause, run: &FinishedRun) -> Value {
        let judgements: Vec<_> = clause.demands.clone().map(|demand| run.judge(demand)).collect();
        let is_kept = || {
            let unbroken = judgements.iter().map(|judgement| judgement.missed().fails());
            Value::all(unbroken.chain([Value::any(judgements.iter().map(|judgement| judgement.is_in_scope.clone()))]))
        };
        match if self.side == Side::Inside { is_kept() } else { Value::TRUE } {
            Value::Bool(false) => Value::FALSE,
            kept => Value::all([kept, run.truth(&self.condition)]),
        }
    }

    /// Whether a run makes a telling example. If the rule applies, every effect must be checkable on the run. If the
    /// run is just outside the rule's condition, some effect must not happen, which shows that the threshold matters.
    pub fn is_informative(&self, clause: &Clause, run: &FinishedRun) -> Value {
        let judgements = clause.demands.clone().map(|demand| run.judge(demand));
        match self.side {
            Side::Outside => Value::any(judgements.map(|judgement| judgement.missed())),
            _ => Value::all(judgements.map(|judgement| judgement.is_in_scope)),
        }
    }
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

fn all(some: &[Condition], last: Condition) -> Condition {
    Condition::All(some.iter().cloned().chain([last]).collect())
}

/// A copy of the condition in which `change` may replace each simple test under the `not`, `and` and `or` operators.
fn map_atoms(condition: &Condition, change: &impl Fn(&Condition) -> Option<Condition>) -> Condition {
    let each = |parts: &[Condition]| parts.iter().map(|part| map_atoms(part, change)).collect();
    match condition {
        Condition::Not(inner) => not(map_atoms(inner, change)),
        Condition::All(parts) => Condition::All(each(parts)),
        Condition::Any(parts) => Condition::Any(each(parts)),
        atom => change(atom).unwrap_or_else(|| atom.clone()),
    }
}

fn replaced(condition: &Condition, atom: &Condition, truth: bool) -> Condition {
    let constant = if truth { Condition::All } else { Condition::Any };
    map_atoms(condition, &|own| (own == atom).then(|| constant(Vec::new())))
}

fn with_members_apart(condition: &Condition) -> Condition {
    map_atoms(condition, &|atom| match atom {
        Condition::OneOf(field, members) if members.len() <= FEW_MEMBERS => {
            let is =
                |member: &Operand| Condition::Compare(Operand::Field(field.clone()), Relation::Equal, member.clone());
            Some(Condition::Any(members.iter().map(is).collect()))
        }
        _ => None,
    })
}

/// Conditions that put a value at the boundary of a comparison. For an integer `x > 100`, they are `x = 101` and then
/// the looser `x <= 101`. There are none for dates, which have no smallest step.
fn edges(rules: &CompiledRules, left: &Operand, comparison: Relation, right: &Operand) -> Vec<Condition> {
    let steps: Option<Vec<Decimal>> =
        [left.leaves(), right.leaves()].concat().into_iter().filter_map(|leaf| increment_of(rules, leaf)).collect();
    let Some(step) = steps.and_then(|steps| steps.into_iter().min()) else { return Vec::new() };
    let shifted = |operator| Operand::Arithmetic(Box::new(right.clone()), operator, Box::new(Operand::Number(step)));
    let (nearest, within) = match comparison {
        Relation::GREATER => (shifted(Operator::Add), (Relation::AT_MOST, shifted(Operator::Add))),
        Relation::LESS => (shifted(Operator::Subtract), (Relation::AT_LEAST, shifted(Operator::Subtract))),
        Relation::AT_LEAST => (right.clone(), (Relation::LESS, shifted(Operator::Add))),
        _ => (right.clone(), (Relation::GREATER, shifted(Operator::Subtract))),
    };
    [(Relation::Equal, nearest), within].map(|(is, bound)| Condition::Compare(left.clone(), is, bound)).into()
}

/// The smallest amount by which an operand can change. Gives `None` for a constant number, and `Some(None)` for an
/// operand that is not a number.
fn increment_of(rules: &CompiledRules, leaf: &Operand) -> Option<Option<Decimal>> {
    let field = match leaf {
        Operand::Number(_) => return None,
        Operand::Count(_) => return Some(Some(Decimal::ONE)),
        Operand::Field(name) => rules.vocabulary.field(name)?,
        _ => return Some(None),
    };
    let root = match &field.home {
        FieldSource::Input => Some(&rules.workflow.input),
        FieldSource::OutputOf(node_id) => {
            rules.workflow.find(node_id).and_then(|node| Some(&rules.workflow[node].mock.replies()?.output))
        }
        _ => None,
    };
    let schema = root.and_then(|root| {
        field.path.iter().try_fold(root, |schema, key| Some(&schema.fields.get(key.as_str())?.schema))
    });
    Some(match field.kind {
        FieldKind::Date | FieldKind::Text => None,
        kind => {
            schema.and_then(|schema| schema.step).or(Some(if kind == FieldKind::Integer { Decimal::ONE } else { CENT }))
        }
    })
}
