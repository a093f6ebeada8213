//! Reads and writes the choices file, in which users list the values to combine for a field instead of having them
//! worked out from the workflow.

use fastrand::Rng;

use super::choice::{Choice, Values};
use super::parameter::Parameter;
use super::random_text::RandomText;
use super::value_classes::step_of;
use crate::expr::{Kinds, Number, Value};
use crate::source::{Body, Entry, Problem, Yaml};

/// The keywords that mark a special kind of choice in the choices file: `range` for a range of numbers, as in `{ range:
/// "1:9" }`, `pattern` for a regular expression, `absent` to leave the field out, and `value` for a literal value.
const FORMS: [&str; 4] = ["range", "pattern", "absent", "value"];
/// How many sample texts are generated from a regular expression in the choices file. If none both matches it and fits
/// the field's schema, that is reported as an error.
const TRIAL_DRAWS: usize = 100;

/// Reads the values to try for one field from its entry in the user's choices file. They may be a list, such as `[1,
/// 900]`, or a map that names each, such as `{ small: 1, large: 900 }`.
pub fn read_choices(entry: &Entry, parameter: &Parameter) -> Result<Vec<Choice>, Problem> {
    let read = |yaml: &Yaml| read_choice(yaml, parameter).map_err(|problem| problem.at(yaml.line));
    let choices: Vec<Choice> = match &entry.value.body {
        Body::Map(entries) if form_of(&entry.value).is_none() => {
            let named = |entry: &Entry| Ok(Choice { name: entry.key.to_string(), ..read(&entry.value)? });
            entries.iter().map(named).collect::<Result<_, Problem>>()?
        }
        Body::List(items) => items.iter().map(read).collect::<Result<_, _>>()?,
        Body::Null => Vec::new(),
        _ => vec![read(&entry.value)?],
    };
    if choices.is_empty() {
        let problem = Problem::error(format!("`{}` has no choices", entry.key)).at(entry.line);
        return Err(problem.help("give it some, or remove it to have them worked out"));
    }
    Ok(choices)
}

/// If `yaml` is a special kind of choice, such as `{ range: "1:9" }`, returns its single key and value. Returns `None`
/// for anything else, such as a map of named choices.
fn form_of(yaml: &Yaml) -> Option<&Entry> {
    match yaml.entries() {
        // In `{ absent: { … } }`, `absent` is the name that the user gave to a choice, and not the keyword for leaving
        // the field out.
        [only] if FORMS.contains(&only.key.as_str()) && (only.key != "absent" || only.value.entries().is_empty()) => {
            Some(only)
        }
        _ => None,
    }
}

fn read_choice(yaml: &Yaml, parameter: &Parameter) -> Result<Choice, Problem> {
    let choice = match form_of(yaml).map(|form| (form.key.as_str(), &form.value)) {
        Some(("range", ends)) => read_range(ends, parameter)?,
        Some(("pattern", source)) => return read_pattern(&source.read::<String>()?, parameter),
        Some(("absent", _)) => Choice::of(Value::Missing),
        Some((_, value)) => Choice::of(read_value(value, parameter)?),
        None => Choice::of(read_value(yaml, parameter)?),
    };
    match &choice.values {
        Values::Range { low, high, .. } => {
            [*low, *high].into_iter().try_for_each(|end| check(&end.into(), parameter))?
        }
        Values::One(value) => check(value, parameter)?,
        Values::Pattern(_) => {}
    }
    Ok(choice)
}

/// Reads a scalar as text if the field can only be text, so that a postcode needs no quotes.
fn read_value(yaml: &Yaml, parameter: &Parameter) -> Result<Value, Problem> {
    match yaml.as_str() {
        Some(text) if parameter.schema.kinds.within(Kinds::TEXT | Kinds::NULL) => Ok(text.into()),
        _ => yaml.read(),
    }
}

fn check(value: &Value, parameter: &Parameter) -> Result<(), Problem> {
    if parameter.allows(value) {
        return Ok(());
    }
    let flaws = if value.is_missing() { Vec::new() } else { parameter.schema.check(value) };
    let Some(flaw) = flaws.first() else {
        return Err(Problem::error(format!("`{}` is required, so it cannot be absent", parameter.name)));
    };
    let problem = flaw.problem(&parameter.name);
    let is_like_a_range =
        parameter.schema.kinds.meets(Kinds::NUMBER) && value.as_str().is_some_and(|text| text.contains(':'));
    Err(if is_like_a_range { problem.help(format!("write a range as `{{ range: {value} }}`")) } else { problem })
}

fn read_range(yaml: &Yaml, parameter: &Parameter) -> Result<Choice, Problem> {
    let ends: Vec<Option<&str>> = match yaml.as_str() {
        Some(text) => text.split(':').map(Some).collect(),
        None => yaml.items().iter().map(Yaml::as_str).collect(),
    };
    let ends: Vec<Option<Number>> = ends.into_iter().map(|end| end?.trim().parse().ok()).collect();
    let [Some(from), Some(to)] = ends[..] else {
        return Err(Problem::error("a range needs two numbers").help("write it as `\"low:high\"` or `[low, high]`"));
    };
    let written = Number::new(1, from.scale().max(to.scale()));
    let step = parameter.schema.step.unwrap_or_else(|| step_of(&parameter.schema).min(written));
    let low = from.checked_div(step).and_then(|steps| steps.ceil().checked_mul(step));
    let high = to.checked_div(step).and_then(|steps| steps.floor().checked_mul(step));
    match (low, high) {
        (Some(low), Some(high)) if low <= high => {
            Ok(Choice { name: format!("{from}:{to}"), values: Values::Range { low, high, step } })
        }
        _ => Err(Problem::error(format!("`{}` has no value from {from} to {to}", parameter.name))
            .help("put the lower end first")),
    }
}

fn read_pattern(source: &str, parameter: &Parameter) -> Result<Choice, Problem> {
    let unusable = |cause| Problem::error(format!("`{source}` is not a regular expression: {cause}"));
    let choice =
        Choice { name: source.to_owned(), values: Values::Pattern(RandomText::new(source).map_err(unusable)?) };
    let mut rng = Rng::with_seed(0);
    let mut texts = (0..TRIAL_DRAWS).map(|_| choice.draw(&mut rng));
    if texts.any(|text| parameter.allows(&text) && choice.includes(&text).is_true()) {
        return Ok(choice);
    }
    check(&choice.draw(&mut rng), parameter)?;
    Err(Problem::error(format!("no text was found that matches `{source}`"))
        .help("leave out anchors and word boundaries"))
}

/// Converts the parameters' choices to the format of the choices file. Each parameter maps to a list of values, or to a
/// map such as `{ small: 1 }` if some choice is not simply named after its value.
pub fn written_choices(parameters: &[Parameter]) -> Value {
    let written = |choices: &[Choice]| {
        if choices
            .iter()
            .all(|choice| choice.value().is_some_and(|value| Choice::of(value.clone()).name == choice.name))
        {
            Value::list(choices.iter().map(written_choice))
        } else {
            Value::object(choices.iter().map(|choice| (choice.name.as_str(), written_choice(choice))))
        }
    };
    Value::object(parameters.iter().map(|parameter| (parameter.name.as_str(), written(&parameter.choices))))
}

fn written_choice(choice: &Choice) -> Value {
    let form = |key: &str, value: Value| Value::object([(key, value)]);
    match &choice.values {
        Values::One(Value::Missing) => form("absent", Value::TRUE),
        Values::One(value @ Value::Object(_)) => form("value", value.clone()),
        Values::One(value) => value.clone(),
        Values::Range { low, high, .. } => form("range", format!("{}:{}", low.normalize(), high.normalize()).into()),
        Values::Pattern(pattern) => form("pattern", pattern.source.as_str().into()),
    }
}
