//! The runs that are worth a draft: one that breaks a rule, one on each side of each threshold, and one for each alternative.

use everypath_core::case::Setting;
use everypath_core::expr::Relation;
use everypath_core::expr::Value;
use everypath_core::workflow::NodeId;
use rust_decimal::Decimal;

use super::compiled_rules::{Clause, conjuncts};
use super::{CompiledRules, FinishedRun};
use crate::rule::{Condition, Effect, Operand, Operator};
use crate::vocabulary::{FieldKind, FieldSource};

/// A list of more members than this gets one draft, and not one for each.
const FEW_MEMBERS: usize = 6;
const CENT: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// The rule applies, and the run breaks it.
    Breaks,
    /// The rule applies, and the run keeps it.
    Inside,
    /// The rule would apply but for one threshold.
    Outside,
}

/// A run that shows something of a requirement.
#[derive(Clone, Debug)]
pub struct Example {
    pub requirement: String,
    pub text: String,
    pub side: Side,
    pub setting: Setting,
    /// What the rule demands of it. Of a run outside, those demands that it goes without.
    pub effects: Vec<Effect>,
    /// What makes the rule apply, or not: `amount is 1000 and category is equipment`.
    pub circumstances: String,
    /// The outside nodes that the run may call once the workflow is mended.
    pub spare: Vec<NodeId>,
    pub(super) demands: Vec<usize>,
    pub(super) shows: Condition,
}

impl Example {
    /// Whether another run shows the same.
    pub fn is_shown_by(&self, run: &FinishedRun) -> bool {
        let of_a_demand = |judge: &dyn Fn(usize) -> Value| self.demands.iter().any(|demand| judge(*demand).is_true());
        match self.side {
            Side::Breaks => of_a_demand(&|demand| run.is_conflict(demand)),
            Side::Inside => run.truth(&self.shows).is_true() && of_a_demand(&|demand| run.judge(demand).speaks),
            Side::Outside => run.truth(&self.shows).is_true(),
        }
    }
}

pub(super) struct Aim {
    pub side: Side,
    pub condition: Condition,
    /// Ways of being at the threshold, the nearest first.
    pub edges: Vec<Condition>,
}

impl Aim {
    pub fn all_of(book: &CompiledRules, clause: &Clause) -> Vec<Self> {
        let applies = with_members_apart(&clause.applies);
        let mut aims = Vec::new();
        for (atom, positive) in applies.atoms() {
            let assuming = |truth: bool| replaced(&applies, atom, truth);
            let decides = [assuming(positive), not(assuming(!positive))];
            let aim = |side, is: Condition, edges| Self { side, condition: all(&decides, is), edges };
            match atom {
                Condition::Compare(left, comparison, right)
                    if !matches!(comparison, Relation::Equal | Relation::NotEqual) =>
                {
                    let inside = if positive { *comparison } else { comparison.negated() };
                    for (side, comparison) in [(Side::Inside, inside), (Side::Outside, inside.negated())] {
                        let is = Condition::Compare(left.clone(), comparison, right.clone());
                        aims.push(aim(side, is, edges(book, left, comparison, right)));
                    }
                }
                _ if positive && !conjuncts(&applies).contains(atom) => {
                    aims.push(aim(Side::Inside, atom.clone(), Vec::new()))
                }
                _ => {}
            }
        }
        if aims.is_empty() {
            aims.push(Self { side: Side::Inside, condition: applies, edges: Vec::new() });
        }
        aims
    }

    /// Whether a run will do for it.
    pub fn admits(&self, clause: &Clause, run: &FinishedRun) -> Value {
        let judgements: Vec<_> = clause.demands.clone().map(|demand| run.judge(demand)).collect();
        let is_kept = || {
            let unbroken = judgements.iter().map(|judgement| judgement.missed().fails());
            Value::all(unbroken.chain([Value::any(judgements.iter().map(|judgement| judgement.speaks.clone()))]))
        };
        match if self.side == Side::Inside { is_kept() } else { Value::TRUE } {
            Value::Bool(false) => Value::FALSE,
            kept => Value::all([kept, run.truth(&self.condition)]),
        }
    }

    /// Whether a run shows the most: inside, all that the rule demands; outside, that it makes a difference.
    pub fn is_telling(&self, clause: &Clause, run: &FinishedRun) -> Value {
        let judgements = clause.demands.clone().map(|demand| run.judge(demand));
        match self.side {
            Side::Outside => Value::any(judgements.map(|judgement| judgement.missed())),
            _ => Value::all(judgements.map(|judgement| judgement.speaks)),
        }
    }
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}

fn all(some: &[Condition], last: Condition) -> Condition {
    Condition::All(some.iter().cloned().chain([last]).collect())
}

/// The same condition with some of its atoms changed.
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

/// Where a true comparison is one step from false: exactly, and else within a step. Dates have no such step.
fn edges(book: &CompiledRules, left: &Operand, comparison: Relation, right: &Operand) -> Vec<Condition> {
    let steps: Option<Vec<Decimal>> =
        [left.leaves(), right.leaves()].concat().into_iter().filter_map(|leaf| step_of(book, leaf)).collect();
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

/// `None` for a constant number, and `Some(None)` for what is no number.
fn step_of(book: &CompiledRules, leaf: &Operand) -> Option<Option<Decimal>> {
    let field = match leaf {
        Operand::Number(_) => return None,
        Operand::Count(_) => return Some(Some(Decimal::ONE)),
        Operand::Field(name) => book.vocabulary.field(name)?,
        _ => return Some(None),
    };
    let root = match &field.home {
        FieldSource::Input => Some(&book.workflow.input),
        FieldSource::OutputOf(step) => {
            book.workflow.find(step).and_then(|node| Some(&book.workflow[node].mock.replies()?.output))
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
