//! Works out each parameter's choices: the values that its schema lists, or else one value from each class of values
//! that the workflow's conditions treat alike.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::choice::Choice;
use super::field_place::{FieldPlace, visit_terms};
use super::parameter::{Parameter, evaluate_for, scope_of};
use crate::expr::{Encoding, Kinds, Number, Op, Schema, Time, Value};
use crate::solve::Solver;

/// The values to try for a field are picked from the comparisons that read it, such as `amount > 500`. A comparison
/// whose expression tree is larger than this is skipped. It is usually built from smaller ones, as when it tests a
/// decision table's output, and those are still used.
const MAX_TEST_SIZE: u32 = 64;
/// For a condition on several fields, such as `end >= start`, up to this many combinations of the fields' existing
/// choices are tried. If none satisfies the condition, the solver is asked for values that do, and they become new
/// choices.
const MAX_TRIED: usize = 2_000;

/// Picks the values to try for each parameter for which the user listed none. An enumeration or a boolean gets all its
/// values. Any other field gets values on each side of the `conditions` and `constraints` that read it.
pub fn derive_choices(parameters: &mut [Parameter], conditions: &[Value], constraints: &[Value]) {
    for parameter in parameters.iter_mut().filter(|parameter| parameter.choices.is_empty()) {
        parameter.choices = listed_values(parameter).into_iter().flatten().map(Choice::of).collect();
    }
    if parameters.iter().all(|parameter| !parameter.choices.is_empty()) {
        return;
    }
    let mut class_tests = vec![Vec::new(); parameters.len()];
    let mut relations = Vec::new();
    for test in tests_in(conditions.iter().chain(constraints)) {
        match scope_of(&test, parameters).as_deref() {
            Some(&[only]) => class_tests[only].push(test),
            Some(_) => relations.push(test),
            None => {}
        }
    }
    for (parameter, class_tests) in
        parameters.iter_mut().zip(class_tests).filter(|(parameter, _)| parameter.choices.is_empty())
    {
        parameter.class_tests = Some(Value::list(class_tests.clone()));
        parameter.choices = representatives(parameter, &class_tests).into_iter().map(Choice::of).collect();
    }
    for relation in relations {
        for truth in [Kinds::TRUE, Kinds::FALSE] {
            make_possible(parameters, &relation.is(truth), None);
        }
    }
    for constraint in constraints {
        keep_each_choice_possible(parameters, constraint);
    }
    for parameter in parameters.iter_mut().filter(|parameter| parameter.class_tests.is_some()) {
        parameter.choices.sort_by_key(|choice| choice.value().map(rank));
    }
}

/// Every value that the parameter can take, if it is an enumeration or a boolean.
fn listed_values(parameter: &Parameter) -> Option<Vec<Value>> {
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

/// Picks one value from each group of values that `class_tests` treat alike. For `amount > 500`, that is one value
/// above 500 and one that is not.
fn representatives(parameter: &Parameter, class_tests: &[Value]) -> Vec<Value> {
    let mut solver = Solver::default();
    let thresholds: Vec<[Value; 3]> = class_tests.iter().filter_map(|test| around_constant(parameter, test)).collect();
    let mut candidates: IndexSet<Value> =
        (0..3).flat_map(|at| thresholds.iter().map(move |values| values[at].clone())).collect();
    for test in class_tests {
        let sides = sides_of(test).into_iter();
        candidates.extend(sides.filter_map(|side| example(&mut solver, &parameter.term, &[side])));
    }
    candidates.retain(|candidate| parameter.allows(candidate));
    let present = candidates.iter().fold(Kinds::NONE, |kinds, candidate| kinds | candidate.kinds()) & !Kinds::ABSENT;
    let bounds = if present.is_empty() { bounds_of(&parameter.schema) } else { Vec::new() };
    let like_the_others = parameter.term.is(if present.is_empty() { !Kinds::ABSENT } else { present.as_types() });
    let unlike_any_constant = class_tests.iter().filter(|test| is_equality(test)).map(Value::fails);
    let other: Vec<Value> = [like_the_others].into_iter().chain(unlike_any_constant).collect();
    candidates.extend(example(&mut solver, &parameter.term, &other));
    // Also try leaving the field out and setting it to null, where its schema allows that. This is skipped for a field
    // with no declared type (`Kinds::JSON`), which gets those two values only if a condition tests for them.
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

/// Returns conditions for the solver, each of which yields one value worth trying for `test`. For `amount > 500`, they
/// are that the test is true and that it is false. A value of the wrong type, which would only make the test fail with
/// an error, is not asked for.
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

/// If the test compares the parameter directly with a threshold, returns the threshold and the values just above and
/// below it.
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

/// An example value of `term` under the first condition and as many of the other conditions as can hold with it.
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

/// Adds choices so that a constraint such as `end >= start` rules out no choice merely because the other field has no
/// value to go with it.
fn keep_each_choice_possible(parameters: &mut [Parameter], constraint: &Value) {
    let scope = scope_of(constraint, parameters).filter(|scope| scope.len() > 1).unwrap_or_default();
    let counts: Vec<usize> = scope.iter().map(|&at| parameters[at].choices.len()).collect();
    for (at, count) in scope.into_iter().zip(counts) {
        (0..count).for_each(|level| make_possible(parameters, constraint, Some((at, level))));
    }
}

/// Makes sure that some combination of the parameters' choices satisfies `condition`, such as `end >= start`. If none
/// does, it asks the solver for values and adds them as new choices. `given` is an optional (parameter index, choice
/// index) pair that the combination must include.
fn make_possible(parameters: &mut [Parameter], condition: &Value, given: Option<(usize, usize)>) {
    let scope = scope_of(condition, parameters).unwrap_or_default();
    let is_open = |at: usize| parameters[at].class_tests.is_some() && given.is_none_or(|(other, _)| other != at);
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

/// The sort key of a choice: numbers and dates in ascending order, and absent values last.
fn rank(value: &Value) -> (bool, Option<Number>, String) {
    (value.kinds().within(Kinds::ABSENT), value.as_number(), value.to_string())
}
