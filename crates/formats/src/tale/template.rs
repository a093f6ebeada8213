//! JSON with `{{ JavaScript }}` in its texts.

use everypath_core::expr::{Expr, Function, Kinds, Op, Text, Value, apply};
use everypath_core::source::{Body, Problem, Yaml};

use crate::javascript::{Observations, ObservedValue, Scope, Script};

/// A `{{ ... }}` expression may itself contain `}}`, as nested objects do, so each `}}` is tried as its end until the
/// code parses. After this many tries, a syntax error is reported.
const MAX_ENDS: usize = 64;

#[derive(Clone, Debug)]
pub(super) enum Template {
    Constant(Value),
    /// A text that is a single `{{ ... }}` and nothing else. Its value is not converted to text, so `{{ 1 + 1 }}` gives
    /// the number 2.
    Whole(Script),
    /// A text that mixes literal parts and expressions, such as `Hello {{ input.name }}`. The parts are joined into one
    /// text.
    Joined(Vec<Template>),
    List(Vec<Template>),
    Object(Vec<(Text, Template)>),
}

impl Template {
    pub fn read(written: &Yaml, problems: &mut Vec<Problem>) -> Self {
        let read = match &written.body {
            Body::Text(text) => Self::parse(text),
            Body::List(items) => Ok(Self::List(items.iter().map(|item| Self::read(item, problems)).collect())),
            Body::Map(entries) => {
                let fields = entries.iter().map(|entry| (entry.key.clone(), Self::read(&entry.value, problems)));
                Ok(Self::Object(fields.collect()))
            }
            _ => written.read().map(Self::Constant),
        };
        read.unwrap_or_else(|problem| {
            problems.push(problem.at(written.line));
            Self::Constant(Value::Null)
        })
    }

    /// Parses a condition, which may be written with or without `{{` and `}}`.
    pub fn condition(text: &str) -> Result<Self, Problem> {
        match Script::expression(text) {
            Ok(script) => Ok(Self::Whole(script)),
            Err(_) if text.contains("{{") => Self::parse(text.trim()),
            Err(error) => Err(not_javascript(text, &error.message)),
        }
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let (mut pieces, mut rest) = (Vec::new(), text);
        while let Some((before, opened)) = rest.split_once("{{").filter(|(_, opened)| opened.contains("}}")) {
            let ends = opened.match_indices('}').map(|(at, _)| at).filter(|at| opened[*at..].starts_with("}}"));
            let mut attempts = ends.take(MAX_ENDS).map(|end| (end, Script::expression(&opened[..end])));
            let (end, script) = match attempts.next() {
                Some((end, Ok(script))) => (end, script),
                Some((end, Err(error))) => attempts
                    .find_map(|(end, script)| Some((end, script.ok()?)))
                    .ok_or_else(|| not_javascript(&opened[..end], &error.message))?,
                None => break,
            };
            pieces.extend((!before.is_empty()).then(|| Self::Constant(before.into())));
            pieces.push(Self::Whole(script));
            rest = &opened[end + 2..];
        }
        pieces.extend((!rest.is_empty() || pieces.is_empty()).then(|| Self::Constant(rest.into())));
        Ok(if pieces.len() == 1 { pieces.swap_remove(0) } else { Self::Joined(pieces) })
    }

    /// Makes a template that is one expression give text, whatever the type of the expression's value.
    pub fn into_text(self) -> Self {
        if matches!(self, Self::Whole(_)) { Self::Joined(vec![self]) } else { self }
    }

    pub fn scripts(&self) -> Vec<&Script> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Whole(script) => vec![script],
            Self::Joined(parts) | Self::List(parts) => parts.iter().flat_map(Self::scripts).collect(),
            Self::Object(fields) => fields.iter().flat_map(|(_, value)| value.scripts()).collect(),
        }
    }

    /// Lowers the template to its value. `scope` gives the names that a script can read.
    pub fn value(&self, scope: &dyn Fn(&Script) -> Scope) -> Expr {
        match self {
            Self::Constant(value) => value.clone().into(),
            Self::Whole(script) => script.value(&scope(script)),
            Self::List(items) => Expr::List(items.iter().map(|item| item.value(scope)).collect()),
            Self::Object(fields) => Expr::object(fields.iter().map(|(key, value)| (key, value.value(scope)))),
            Self::Joined(pieces) => Expr::apply(
                Op::Concat,
                pieces.iter().map(|piece| match piece {
                    Self::Whole(script) => inserted(script, piece.value(scope)),
                    _ => piece.value(scope),
                }),
            ),
        }
    }

    pub fn truth(&self, scope: &dyn Fn(&Script) -> Scope) -> Expr {
        match self {
            Self::Whole(script) => script.condition(&scope(script)),
            _ => true.into(),
        }
    }

    pub fn observe_test(&self, observations: &mut Observations, names: &[(Text, ObservedValue)]) {
        self.scripts().into_iter().for_each(|script| script.observe_test(observations, names));
    }

    pub fn observe(&self, observations: &mut Observations, names: &[(Text, ObservedValue)]) -> ObservedValue {
        match self {
            Self::Whole(script) => script.observe(observations, names),
            Self::Object(fields) => {
                let fields = fields.iter().map(|(key, value)| (key.clone(), value.observe(observations, names)));
                let fields: Vec<_> = fields.collect();
                observations.record(fields)
            }
            Self::List(items) => {
                let first = items.iter().map(|item| item.observe(observations, names)).reduce(|first, _| first);
                observations.list(first)
            }
            Self::Joined(pieces) => {
                for piece in pieces {
                    let piece = piece.observe(observations, names);
                    observations.note_shown(piece);
                }
                observations.unknown()
            }
            Self::Constant(value) => {
                let observed = observations.unknown();
                observations.learn(observed, value);
                observed
            }
        }
    }
}

/// Converts the value of a script to text, for use inside a longer text. Null and undefined are errors there.
fn inserted(script: &Script, value: Expr) -> Expr {
    let nothing = format!("`{{{{ {script} }}}}` is null or undefined, so it cannot be part of a text");
    let spelled = Function::new("as text", Kinds::TEXT, |operands| match &operands[0] {
        text @ Value::Text(_) => text.clone(),
        other => other.to_string().into(),
    });
    let opaque = Op::Call(spelled.clone());
    let spelled = spelled.modelled(move |operands| {
        apply(&Op::Select, &[operands[0].is(Kinds::TEXT), operands[0].clone(), apply(&opaque, operands)])
    });
    Expr::call(spelled, [value.expecting(!Kinds::ABSENT, Expr::fail("TemplateError", nothing, false))])
}

fn not_javascript(text: &str, cause: &str) -> Problem {
    let start: String = text.trim().chars().take(80).collect();
    Problem::error(format!("`{start}` is not a JavaScript expression: {cause}"))
}
