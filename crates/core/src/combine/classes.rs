//! Works out choices: what a field's schema lists, or else one value of each class that the
//! workflow's conditions cut it into.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::choice::Choice;
use super::parameter::{Parameter, evaluate_for, scope_of};
use super::place::{FieldPlace, visit_terms};
use crate::expr::{Encoding, Kinds, Number, Op, Schema, Time, Value};
use crate::solve::Solver;

/// A larger test compares the results of other tests, such as a table's, which cut the fields already.
const MAX_TEST_SIZE: u32 = 64;
/// How many combinations of choices are tried on a condition before the solver is asked.
const MAX_TRIED: usize = 2_000;

/// Gives choices to each parameter that has none.
pub fn derive_choices(parameters: &mut [Parameter], conditions: &[Value], constraints: &[Value]) {
    for parameter in parameters.iter_mut().filter(|parameter| parameter.choices.is_empty()) {
        parameter.choices = listed(parameter).into_iter().flatten().map(Choice::of).collect();
    }
    if parameters.iter().all(|parameter| !parameter.choices.is_empty()) {
        return;
    }
    let mut cuts = vec![Vec::new(); parameters.len()];
    let mut relations = Vec::new();
    for test in tests_in(conditions.iter().chain(constraints)) {
        match scope_of(&test, parameters).as_deref() {
            Some(&[only]) => cuts[only].push(test),
            Some(_) => relations.push(test),
            None => {}
        }
    }
    for (parameter, cuts) in parameters.iter_mut().zip(cuts).filter(|(parameter, _)| parameter.choices.is_empty()) {
        parameter.cuts = Some(Value::list(cuts.clone()));
        parameter.choices = representatives(parameter, &cuts).into_iter().map(Choice::of).collect();
    }
    for relation in relations {
        for truth in [Kinds::TRUE, Kinds::FALSE] {
            make_possible(parameters, &relation.is(truth), None);
        }
    }
    for constraint in constraints {
        keep_each_choice_possible(parameters, constraint);
    }
    for parameter in parameters.iter_mut().filter(|parameter| parameter.cuts.is_some()) {
        parameter.choices.sort_by_key(|choice| choice.value().map(rank));
    }
}

/// Every value, if the schema has only a few.
fn listed(parameter: &Parameter) -> Option<Vec<Value>> {
    let kinds = parameter.term.kinds();
    let simple = [Value::TRUE, Value::FALSE, Value::Null].into_iter().filter(|value| kinds.meets(value.kinds()));
    let mut values: IndexSet<Value> = match &parameter.schema.members {
        Some(members) => members.iter().filter(|member| parameter.allows(member)).cloned().collect(),
        None => kinds.within(Kinds::BOOL | Kinds::ABSENT).then(|| simple.collect())?,
    };
    values.extend(kinds.meets(Kinds::MISSING).then_some(Value::Missing));
    Some(values.into_iter().collect())
}

/// The comparisons and other tests that the conditions are built of.
fn tests_in<'a>(conditions: impl Iterator<Item = &'a Value>) -> Vec<Value> {
    let mut tests = Vec::new();
    visit_terms(conditions, |value| {
        let (Value::Term(term), Some((op, operands))) = (value, value.as_application()) else {
            return false;
        };
        match op {
            _ if term.size > MAX_TEST_SIZE => {}
            Op::Compare(_) | Op::Same | Op::Equal | Op::Matches(_) | Op::Contains => tests.push(value.clone()),
            Op::Call(function) if function.gives.within(Kinds::BOOL | Kinds::NULL) => tests.push(value.clone()),
            Op::Is(_) if is_field(&operands[0]) => tests.push(value.clone()),
            Op::And | Op::Or | Op::Not => {
                tests.extend(operands.iter().filter(|operand| is_field(operand)).map(Value::holds))
            }
            _ => {}
        }
        true
    });
    tests
}

fn is_field(value: &Value) -> bool {
    match value.as_application() {
        Some((Op::OrNull | Op::Field(_) | Op::Index, operands)) => is_field(&operands[0]),
        _ => FieldPlace::of(value).is_some(),
    }
}

/// The first candidate of each class.
fn representatives(parameter: &Parameter, cuts: &[Value]) -> Vec<Value> {
    let mut solver = Solver::default();
    let thresholds: Vec<[Value; 3]> = cuts.iter().filter_map(|cut| around_constant(parameter, cut)).collect();
    let mut candidates: IndexSet<Value> =
        (0..3).flat_map(|at| thresholds.iter().map(move |values| values[at].clone())).collect();
    for cut in cuts {
        let sides = sides_of(cut).into_iter();
        candidates.extend(sides.filter_map(|side| example(&mut solver, &parameter.term, &[side])));
    }
    candidates.retain(|candidate| parameter.allows(candidate));
    let present = candidates.iter().fold(Kinds::NONE, |kinds, candidate| kinds | candidate.kinds()) & !Kinds::ABSENT;
    let bounds = if present.is_empty() { bounds_of(&parameter.schema) } else { Vec::new() };
    let like_the_others = parameter.term.is(if present.is_empty() { !Kinds::ABSENT } else { present.as_types() });
    let unlike_any_constant = cuts.iter().filter(|cut| is_equality(cut)).map(Value::fails);
    let other: Vec<Value> = [like_the_others].into_iter().chain(unlike_any_constant).collect();
    candidates.extend(example(&mut solver, &parameter.term, &other));
    // A field that nothing declares is left out only if a condition asks whether it is there.
    if parameter.schema.kinds != Kinds::JSON {
        candidates.extend([Value::Missing, Value::Null]);
    }
    let mut classes = FxHashSet::default();
    candidates.retain(|candidate| {
        parameter.allows(candidate) && classes.insert(parameter.class_of(candidate).map(|class| class.digest()))
    });
    candidates.extend(bounds.into_iter().filter(|bound| parameter.allows(bound)));
    if candidates.is_empty() {
        candidates.insert(Value::Missing);
    }
    candidates.into_iter().collect()
}

fn is_equality(test: &Value) -> bool {
    matches!(test.as_application(), Some((Op::Same | Op::Equal | Op::Matches(_), _)))
}

/// The ways for a test to come out that are worth a value each. A value of the wrong type is not.
fn sides_of(test: &Value) -> Vec<Value> {
    match test.as_application() {
        Some((Op::Is(kinds), [subject])) => {
            let asked = if kinds.each().count() < (!*kinds).each().count() { *kinds } else { !*kinds };
            let absent =
                if (asked & subject.kinds()).meets(Kinds::MISSING) { Kinds::MISSING } else { asked & Kinds::NULL };
            let sides = [absent, asked & !Kinds::ABSENT & !Kinds::BOOL]
                .into_iter()
                .chain((asked.as_types() & Kinds::BOOL).each());
            sides.map(|kinds| subject.is(kinds)).collect()
        }
        Some((Op::Same | Op::Equal, operands)) if operands.iter().any(is_field) => vec![test.clone()],
        _ => vec![test.is(Kinds::TRUE), test.is(Kinds::FALSE)],
    }
}

/// If the test compares the field itself with a threshold: that, and the nearest values beside it.
fn around_constant(parameter: &Parameter, test: &Value) -> Option<[Value; 3]> {
    let Some((Op::Compare(_), [left, right])) = test.as_application() else {
        return None;
    };
    let (mut subject, constant) = if left.is_term() { (left, right) } else { (right, left) };
    while let Some((Op::OrNull | Op::Decode(Encoding::Time(_)), [inner])) = subject.as_application() {
        subject = inner;
    }
    let around = |middle: Number, step: Number| [middle, middle.saturating_add(step), middle.saturating_sub(step)];
    match constant {
        _ if *subject != parameter.term => None,
        Value::Number(number) => Some(around(*number, step_of(&parameter.schema)).map(Value::from)),
        Value::Time(time) => {
            Some(around(time.amount, time.unit.step()).map(|amount| Value::from(Time { amount, ..*time }).as_saved()))
        }
        _ => None,
    }
}

pub fn step_of(schema: &Schema) -> Number {
    schema.step.unwrap_or(Number::new(1, 2))
}

fn bounds_of(schema: &Schema) -> Vec<Value> {
    let ends = [(schema.minimum, step_of(schema)), (schema.maximum, -step_of(schema))].into_iter();
    let inside = ends.filter_map(|(bound, inward)| {
        bound.map(|bound| if bound.exclusive { bound.value.saturating_add(inward) } else { bound.value })
    });
    inside.map(Value::from).collect()
}

/// What `term` might be if the first condition holds, and as many of the others as can.
fn example(solver: &mut Solver<()>, term: &Value, conditions: &[Value]) -> Option<Value> {
    let mark = solver.mark();
    let mut example = None;
    if solver.assume_if_possible(&conditions[0], ()) {
        conditions[1..].iter().for_each(|condition| _ = solver.assume_if_possible(condition, ()));
        example = solver.example_of(term).ok().map(|value| value.as_saved());
    }
    solver.rewind(mark);
    example
}

/// A constraint such as `end >= start` must not rule out a class for want of a fitting partner.
fn keep_each_choice_possible(parameters: &mut [Parameter], constraint: &Value) {
    let scope = scope_of(constraint, parameters).filter(|scope| scope.len() > 1).unwrap_or_default();
    let counts: Vec<usize> = scope.iter().map(|&at| parameters[at].choices.len()).collect();
    for (at, count) in scope.into_iter().zip(counts) {
        (0..count).for_each(|level| make_possible(parameters, constraint, Some((at, level))));
    }
}

/// Adds values with which a condition on several fields holds, unless their choices have some.
/// `given` is a parameter and its choice.
fn make_possible(parameters: &mut [Parameter], condition: &Value, given: Option<(usize, usize)>) {
    let scope = scope_of(condition, parameters).unwrap_or_default();
    let is_open = |at: usize| parameters[at].cuts.is_some() && given.is_none_or(|(other, _)| other != at);
    let choices = |at: usize| match given {
        Some((other, level)) if other == at => &parameters[at].choices[level..=level],
        _ => &parameters[at].choices[..],
    };
    let holds_in = |mut combination: usize| {
        let mut values = Vec::new();
        for &at in &scope {
            values.extend(choices(at)[combination % choices(at).len()].value().map(|value| (&parameters[at], value)));
            combination /= choices(at).len();
        }
        evaluate_for(condition, values.into_iter()).is_true()
    };
    let combinations = scope.iter().map(|&at| choices(at).len()).fold(1, usize::saturating_mul);
    let open: Vec<usize> = scope.iter().copied().filter(|&at| is_open(at)).collect();
    if open.is_empty() || (0..combinations.min(MAX_TRIED)).any(holds_in) {
        return;
    }
    let is_a_choice = |at: usize| Value::any(choices(at).iter().map(|choice| choice.includes(&parameters[at].term)));
    let closed = scope.iter().filter(|&&at| !is_open(at)).map(|&at| is_a_choice(at));
    let needed = Value::all(closed.chain([condition.clone()]));
    let conditions: Vec<Value> = [needed].into_iter().chain(open.iter().map(|&at| is_a_choice(at))).collect();
    let terms = Value::object(open.iter().map(|&at| (at.to_string(), parameters[at].term.clone())));
    let Some(values) = example(&mut Solver::default(), &terms, &conditions) else {
        return;
    };
    for at in open {
        let value = values.field(&at.to_string());
        if parameters[at].allows(&value) && parameters[at].choices.iter().all(|choice| choice.value() != Some(&value)) {
            parameters[at].choices.push(Choice::of(value));
        }
    }
}

/// Numbers and dates in order, and what is absent last.
fn rank(value: &Value) -> (bool, Option<Number>, String) {
    (value.kinds().within(Kinds::ABSENT), value.as_number(), value.to_string())
}
