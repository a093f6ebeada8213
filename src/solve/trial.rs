//! Where the solver cannot see into a condition, it tries values on it.

use std::cell::Cell;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::model::Model;
use super::variables::place_schema;
use crate::expr::{Kinds, Number, Op, Value};

/// How many changes are tried for one model.
const TRIES: usize = 1_500;
/// And how many terms are evaluated meanwhile.
const MAX_WORK: usize = 500_000;

type Values = IndexSet<Value, FxBuildHasher>;

/// Changes `model` until every condition holds, or gives the first that could not be made to.
/// `lucky` has values to try first, and gains those that work. `work` counts the terms evaluated.
pub(super) fn repair<'a>(
    model: &mut Model,
    conditions: &[&'a Value],
    lucky: &mut Vec<Value>,
    work: &Cell<usize>,
) -> Result<(), &'a Value> {
    let mut tries = (0..TRIES).take_while(|_| work.get() < MAX_WORK);
    let holds = |model: &Model, condition: &Value| {
        work.update(|work| work + 10 + if let Value::Term(term) = condition { term.size.min(200) as usize } else { 0 });
        model.value_of(condition).is_true()
    };
    while let Some(broken) = conditions.iter().find(|condition| !holds(model, condition)) {
        let kept: Vec<_> = conditions.iter().filter(|condition| holds(model, condition)).collect();
        let (places, constants) = ingredients(broken);
        let values = candidates(lucky, &constants);
        let options: Vec<Vec<(&Value, &Value)>> = places
            .iter()
            .map(|place| values.iter().filter(|value| fits(place, value)).map(|value| (place, value)).collect())
            .collect();
        let longest = options.iter().map(Vec::len).max().unwrap_or(0);
        let singles = (0..longest).flat_map(|rank| options.iter().filter_map(move |own| Some(vec![*own.get(rank)?])));
        let mut random = fastrand::Rng::with_seed(0);
        let together = std::iter::repeat_with(|| {
            options.iter().filter_map(|own| random.choice(own).copied().filter(|_| random.u8(..4) > 0)).collect()
        });
        let changes = singles.chain(together.take(if places.len() > 1 { TRIES / 3 } else { 0 }));
        let found = changes.zip(&mut tries).find_map(|(change, _)| {
            let mut changed = model.clone();
            change.iter().for_each(|(place, value)| changed.write(place, (*value).clone()));
            [broken]
                .into_iter()
                .chain(kept.iter().copied())
                .all(|condition| holds(&changed, condition))
                .then_some((changed, change))
        });
        let (changed, change) = found.ok_or(*broken)?;
        *model = changed;
        for (_, value) in change {
            if !lucky.contains(value) {
                lucky.push(value.clone());
            }
        }
    }
    Ok(())
}

/// The places that a condition reads, and the constants in it.
fn ingredients(condition: &Value) -> (Values, Values) {
    let (mut places, mut constants) = (Values::default(), Values::default());
    let (mut pending, mut seen) = (vec![condition], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match (value, place_schema(value)) {
            (Value::Term(term), _) if !seen.insert(term.id) => {}
            (_, Some(schema)) => {
                places.insert(value.clone());
                constants.extend(schema.members.iter().flatten().chain(&schema.examples).cloned());
                constants
                    .extend([schema.minimum, schema.maximum].into_iter().flatten().map(|bound| bound.value.into()));
                // Opaque code that is handed a whole object may read any of its fields.
                let fields = schema.fields.keys().map(|key| value.field(key));
                places.extend(
                    fields.chain(
                        value
                            .as_application()
                            .filter(|(op, _)| matches!(op, Op::Decode(_)))
                            .map(|(_, text)| text[0].clone()),
                    ),
                );
            }
            _ => {
                if let Some((Op::Call(function), _)) = value.as_application() {
                    constants.extend(function.hints.iter().cloned());
                }
                constants.extend(value.is_concrete().then(|| value.clone()));
                pending.extend(value.parts());
            }
        }
    }
    (places, constants)
}

fn candidates(lucky: &[Value], constants: &Values) -> Values {
    let mut values: Values =
        constants.iter().map(Value::as_saved).chain(lucky.iter().rev().take(32).cloned()).collect();
    for constant in constants {
        match constant {
            Value::Number(number) => {
                let near =
                    [Number::ONE, -Number::ONE, *number, -*number / Number::TWO, number.saturating_mul(9.into())];
                values.extend(near.map(|offset| number.saturating_add(offset).into()));
                values.insert(constant.to_string().into());
            }
            Value::Text(text) => {
                values.extend([text.to_lowercase(), text.to_uppercase(), format!("a{text}b")].map(Value::from));
                let affixes = constants.iter().filter_map(Value::as_str).filter(|affix| !affix.is_empty());
                let separators =
                    affixes.clone().filter(|affix| affix.len() == 1 && !affix.contains(char::is_alphanumeric));
                let joined = separators.take(3).flat_map(|mark| [format!("ada{mark}{text}"), format!("{text}{mark}1")]);
                values.extend(joined.map(Value::from));
                values.extend(
                    affixes
                        .flat_map(|affix| [text.strip_prefix(affix), text.strip_suffix(affix)])
                        .flatten()
                        .map(Value::from),
                );
                values.extend(text.parse::<Number>().ok().map(Value::from));
            }
            _ => {}
        }
    }
    values.extend([1, 0, 2, 3, 10, 100, 1_000, 1_000_000, -1].map(Value::from));
    values.extend(
        ["example", "", "1", "a/b/c", "{}", "2026-01-15", "2026-01-15T09:30:00Z", "2020-01-15", "2020-01-15T09:30:00Z"]
            .map(Value::from),
    );
    values.extend([
        Value::TRUE,
        Value::FALSE,
        Value::empty_object(),
        Value::list([]),
        Value::list([1, 2, 3].map(Value::from)),
    ]);
    let items = values.clone();
    values.extend(
        [1, 3].into_iter().flat_map(|count| items.iter().map(move |item| Value::list(vec![item.clone(); count]))),
    );
    values.extend([Value::Null, Value::Missing]);
    values
}

fn fits(place: &Value, value: &Value) -> bool {
    place.kinds().meets(value.kinds())
        && (value.kinds() == Kinds::MISSING || place_schema(place).is_some_and(|schema| schema.check(value).is_empty()))
}
