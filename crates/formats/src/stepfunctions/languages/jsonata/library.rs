//! Evaluates a syntax tree with the `jsonata-core` library, adding AWS's functions and a fixed clock and random seed.

use std::cell::Cell;
use std::rc::Rc;

use everypath_core::expr::{Encoding, Value};
use jsonata_core::ast::AstNode;
use jsonata_core::evaluator::{Context, Evaluator, EvaluatorError, EvaluatorOptions};
use jsonata_core::value::JValue;

use crate::stepfunctions::languages::functions::{self, fraction, uuid};

/// The names under which three extra values are passed to a JSONata evaluation: the current time in milliseconds, the
/// seed for random values, and the value of `$`.
pub(super) const CLOCK: &str = "clock__";
pub(super) const SEED: &str = "seed__";
pub(super) const FOCUS: &str = "focus__";

const MAX_DEPTH: usize = 200;

/// A Rust function that JSONata code can call, such as AWS's `$hash`. It returns `None` for invalid arguments, which
/// makes the call fail.
type HostFunction = Box<dyn Fn(&[Value]) -> Option<Value>>;

pub(super) struct Program {
    tree: AstNode,
    /// The name of the JSONata variable that receives each value passed to the program, in order.
    names: Vec<String>,
    /// A hash of the tree and the names, which is equal for programs that are written alike.
    pub identity: u64,
}

impl Program {
    pub fn new(tree: AstNode, names: Vec<String>) -> Self {
        let identity = everypath_core::expr::digest((serde_json::to_vec(&tree).unwrap_or_default(), &names));
        Self { tree, names, identity }
    }

    pub fn run(&self, operands: &[Value]) -> Result<Value, String> {
        let named =
            |wanted: &str| self.names.iter().zip(operands).find(|(name, _)| *name == wanted).map(|(_, value)| value);
        let mut context = Context::new();
        for (name, value) in self.names.iter().zip(operands).filter(|(_, value)| !value.is_missing()) {
            context.bind(name.clone(), to_library(value));
        }
        // The one-second timeout matches AWS's own limit. It is also the only way to stop a function that tail-calls
        // itself for ever, since that never reaches the limit on stack depth.
        let options = EvaluatorOptions {
            timeout_ms: Some(1000),
            max_stack_depth: Some(2000),
            max_sequence_length: Some(1_000_000),
            cancel: None,
        };
        let mut evaluator = Evaluator::with_options(context, options);
        let result = add_functions(&mut evaluator, named(CLOCK), named(SEED))
            .and_then(|()| evaluator.evaluate(&self.tree, &named(FOCUS).map_or(JValue::Undefined, to_library)));
        from_library(&result.map_err(|error| error.message().to_owned())?, 0)
    }
}

fn add_functions(evaluator: &mut Evaluator, clock: Option<&Value>, seed: Option<&Value>) -> Result<(), EvaluatorError> {
    let mut add = |name: &'static str, run: HostFunction| {
        evaluator.register_fn_override(name, move |arguments: &[JValue]| {
            let arguments: Result<Vec<_>, _> = arguments.iter().map(|argument| from_library(argument, 0)).collect();
            match arguments.map_err(EvaluatorError::EvaluationError)?.as_slice() {
                [Value::Missing, ..] => Ok(JValue::Undefined),
                arguments => run(arguments).as_ref().map(to_library).ok_or_else(|| {
                    EvaluatorError::EvaluationError(format!("`${name}` got arguments that it cannot use"))
                }),
            }
        })
    };
    add("partition", Box::new(functions::partition))?;
    add("hash", Box::new(functions::hash))?;
    add("range", Box::new(range))?;
    add("parse", Box::new(parse))?;
    add("eval", Box::new(|_| None))?;
    if let Some(seed) = seed.cloned() {
        let draws = Rc::new(Cell::new(0_usize));
        let next = move || [seed.clone(), draws.replace(draws.get() + 1).into()];
        let (for_uuid, for_shuffle) = (next.clone(), next.clone());
        add("random", Box::new(move |seed| Some(if seed.is_empty() { fraction(&next()) } else { fraction(seed) })))?;
        add("uuid", Box::new(move |_| Some(uuid(&for_uuid()))))?;
        add(
            "shuffle",
            Box::new(move |arguments| {
                let mut items = arguments.first()?.as_list()?.to_vec();
                items.sort_by_cached_key(|_| fraction(&for_shuffle()).as_number());
                Some(Value::list(items))
            }),
        )?;
    }
    if let Some(clock) = clock.cloned() {
        let now = clock.clone();
        add("millis", Box::new(move |_| Some(clock.clone())))?;
        add(
            "now",
            Box::new(move |picture| {
                let names: Vec<_> = (0..=picture.len()).map(|at| format!("argument{at}")).collect();
                let args = names.iter().map(AstNode::variable).collect();
                let call = AstNode::Function { name: "fromMillis".into(), args, is_builtin: true };
                Program::new(call, names).run(&[std::slice::from_ref(&now), picture].concat()).ok()
            }),
        )?;
    }
    Ok(())
}

/// AWS's `$range`. As with any JSONata sequence, a range of one number is that number, and an empty range is nothing.
fn range(arguments: &[Value]) -> Option<Value> {
    let range = functions::range(arguments)?;
    Some(match range.as_list()? {
        [] => Value::Missing,
        [only] => only.clone(),
        _ => range,
    })
}

fn parse(arguments: &[Value]) -> Option<Value> {
    match Encoding::Json.decode(arguments.first()?) {
        Value::Missing => functions::is_blank(arguments).is_true().then_some(Value::Null),
        value => Some(value),
    }
}

fn to_library(value: &Value) -> JValue {
    match value {
        Value::Null => JValue::Null,
        Value::Bool(truth) => JValue::Bool(*truth),
        Value::Number(_) => JValue::Number(value.as_float().unwrap_or_default()),
        Value::Text(text) => JValue::string(text.as_str()),
        Value::Time(time) => JValue::string(time.to_string()),
        Value::List(items) => JValue::array(items.iter().map(to_library).collect()),
        Value::Object(fields) => {
            JValue::object(fields.iter().map(|(key, value)| (key.to_string(), to_library(value))).collect())
        }
        Value::Missing | Value::Term(_) => JValue::Undefined,
    }
}

fn from_library(value: &JValue, depth: usize) -> Result<Value, String> {
    let inner = |value: &JValue| from_library(value, depth + 1);
    Ok(match value {
        _ if depth > MAX_DEPTH => return Err(format!("its result is nested more than {MAX_DEPTH} deep")),
        JValue::Undefined => Value::Missing,
        JValue::Null => Value::Null,
        JValue::Bool(truth) => (*truth).into(),
        JValue::Number(number) => Value::from_float(*number).ok_or("its result is a number out of range")?,
        JValue::String(text) => Value::from(&**text),
        JValue::Array(items) => Value::list(items.iter().map(inner).collect::<Result<Vec<_>, _>>()?),
        JValue::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| Ok((key.as_str(), inner(value)?)));
            Value::object(fields.collect::<Result<Vec<_>, String>>()?)
        }
        _ => return Err("its result is a function, and not JSON".into()),
    })
}
