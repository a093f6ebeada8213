//! Runs JavaScript in an embedded engine. Each run gets a fresh engine, with limits, a fixed clock and no I/O.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use everypath_core::expr::{Expr, Function, Kinds, Number, Op, Text, Value, apply};
use regex::Regex;
use rquickjs::context::EvalOptions;
use rquickjs::function::Rest;
use rquickjs::{CatchResultExt, CaughtError, Coerced, Context, Ctx, Runtime};
use rustc_hash::FxHashMap;

use super::want::Want;

/// The name of every error that a script raises.
pub(super) const ERROR: &str = "ScriptError";

/// The embedded JavaScript engine calls back into Rust once in this many of its own steps (function calls or jumps).
/// The callback adds up the steps, and stops a script that runs too long.
const STEPS_PER_REPORT: u32 = 10_000;

/// A script that runs for longer than this is stopped with an error. The limit on its number of operations is not
/// enough, since a single operation can scan a very long text.
const TIME_LIMIT: Duration = Duration::from_secs(10);

const STACK: usize = 512 << 10;
const MAX_DEPTH: usize = 100;
const MAX_RESULT_BYTES: usize = 16 << 20;

/// Each script remembers its results, so that it is not run twice on the same arguments. When the remembered arguments
/// and results exceed this many bytes, the cache is emptied.
const MAX_CACHED_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
struct Limits {
    steps: u32,
    megabytes: usize,
}

const RUNNING: Limits = Limits { steps: 20_000_000, megabytes: 64 };

/// The tighter limits on a script's steps and memory while the solver tries many inputs on it. An input that the solver
/// finds is run again under the normal limits, [`RUNNING`].
const SEARCHING: Limits = Limits { steps: 30_000, megabytes: 4 };

/// An expression that runs the JavaScript function body `body` in the sandbox. `names` lists the variables in scope
/// with their values, and only those that `body` mentions are passed in. Reports refer to the code as `name`.
pub(super) fn call(name: &str, body: &str, want: Want, names: &[(Text, Expr)], clock: &Expr) -> Expr {
    let mut used: Vec<&(Text, Expr)> = Vec::new();
    for word in words(body) {
        let known = used.iter().any(|(name, _)| name == word);
        if !known {
            used.extend(names.iter().rfind(|(name, _)| name == word));
        }
    }
    let parameters = used.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let truth = if want == Want::Truth { "!!" } else { "" };
    let code = Code::new(format!("(function ({parameters}) {{ return {truth}(function () {{\n{body}\n}})(); }})"));
    let mut operands: Vec<Expr> = used.iter().map(|(_, value)| value.clone()).collect();
    operands.extend(code.reads_clock.then(|| clock.clone()));
    let function = code.function(&format!("{truth}{name}"), Kinds::OBJECT, Kinds::OBJECT, |result| match result {
        Ok(value) => Value::object([("value", value)]),
        Err(message) => Value::object([("error", message.into())]),
    });
    let (run, result) = (arcstr::literal!("#run"), |key: &str| Expr::Name(arcstr::literal!("#run")).field(key));
    let value = if want == Want::Truth { result("value").is(Kinds::TRUE) } else { result("value") };
    let failed = Expr::fail(ERROR, result("error"), false);
    Expr::bind(run, Expr::call(function, operands), Expr::when(result("error").is(Kinds::TEXT), failed, value))
}

/// A function that evaluates `expression` in the engine, with its operands named `a`, `b`, `c` and `d`. It gives null
/// if the expression throws, or if the result is not of the kinds in `gives`.
pub(super) fn builtin(expression: &str, gives: Kinds) -> Function {
    let code = Code::new(format!("((a, b, c, d) => {expression})"));
    code.function(expression, gives | Kinds::NULL, gives, move |result| {
        result.ok().filter(|value| value.kinds().within(gives)).unwrap_or(Value::Null)
    })
}

/// Every word in a script that could be an identifier.
pub(super) fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}

/// The source of a JavaScript function expression, ready for the engine.
struct Code {
    source: String,
    /// Whether the code mentions `Date` or `random`. If so, the run's current time is passed as an extra last argument,
    /// to set the script's clock and seed its random numbers.
    reads_clock: bool,
}

impl Code {
    fn new(source: String) -> Arc<Self> {
        let reads_clock = words(&source).any(|word| matches!(word, "Date" | "random"));
        Arc::new(Self { source, reads_clock })
    }

    fn function(
        self: Arc<Self>,
        name: &str,
        gives: Kinds,
        usually_gives: Kinds,
        wrap: impl Fn(Result<Value, String>) -> Value + Copy + Send + Sync + 'static,
    ) -> Function {
        let within = |limits: Limits, gives: Kinds| {
            let (code, cache) = (self.clone(), Mutex::new(ResultCache::default()));
            Function::new(name, gives, move |operands| {
                // The cache key is the operands' `Debug` text and not the operands themselves. Two objects that compare
                // equal may have their fields in different orders, and a script can tell them apart.
                let key = format!("{operands:?}");
                if let Some(known) = cache.lock().ok().and_then(|cache| cache.results.get(&key).cloned()) {
                    return known;
                }
                let result = wrap(code.run(operands, limits));
                if let Ok(mut cache) = cache.lock() {
                    cache.keep(key, &result);
                }
                result
            })
        };
        let searched = Op::Call(within(SEARCHING, usually_gives).hinting(constants(&self.source)));
        within(RUNNING, gives).modelled(move |operands| apply(&searched, operands))
    }

    fn run(&self, operands: &[Value], limits: Limits) -> Result<Value, String> {
        let out_of_memory = || format!("the code was stopped: it needs more than {} MB of memory", limits.megabytes);
        let runtime = Runtime::new().map_err(|_| out_of_memory())?;
        let context = Context::full(&runtime).map_err(|_| out_of_memory())?;
        runtime.set_memory_limit(limits.megabytes << 20);
        runtime.set_max_stack_size(STACK);
        let (stopped, started, mut steps) = (Rc::new(Cell::new(false)), Instant::now(), 0);
        let stop = stopped.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || {
            steps += STEPS_PER_REPORT;
            stop.set(steps > limits.steps || started.elapsed() > TIME_LIMIT);
            stop.get()
        })));
        context.with(|ctx| match self.evaluate(&ctx, operands).catch(&ctx) {
            Ok(result) => result,
            Err(_) if stopped.get() => Err("the code was stopped: it runs too long, and may loop for ever".to_owned()),
            Err(error) => {
                Err(describe(error).filter(|text| !text.ends_with("out of memory")).unwrap_or_else(out_of_memory))
            }
        })
    }

    fn evaluate(&self, ctx: &Ctx, mut operands: &[Value]) -> rquickjs::Result<Result<Value, String>> {
        ctx.globals().remove("performance")?;
        if let (true, [others @ .., Value::Time(now)]) = (self.reads_clock, operands) {
            let milliseconds = Value::from(now.amount.saturating_mul(1000.into()).trunc()).as_float();
            ctx.eval::<rquickjs::Function, _>(include_str!("clock.js"))?.call::<_, ()>((milliseconds,))?;
            operands = others;
        }
        let mut options = EvalOptions::default();
        options.strict = false;
        let function: rquickjs::Function = ctx.eval_with_options(self.source.as_str(), options)?;
        let arguments = operands.iter().map(|operand| match operand {
            Value::Missing => Ok(rquickjs::Value::new_undefined(ctx.clone())),
            _ => ctx.json_parse(operand.to_string()),
        });
        let result: rquickjs::Value = function.call((Rest(arguments.collect::<Result<Vec<_>, _>>()?),))?;
        let Some(json) = ctx.json_stringify(result)? else { return Ok(Ok(Value::Missing)) };
        let json = json.to_string()?;
        if json.len() > MAX_RESULT_BYTES {
            return Ok(Err(format!("the code returns more than {} MB", MAX_RESULT_BYTES >> 20)));
        }
        // The script's JSON result is parsed by the JavaScript engine and not by serde, which could change the last
        // digits of a number.
        Ok(convert(&ctx.json_parse(json)?, 0))
    }
}

#[derive(Default)]
struct ResultCache {
    results: FxHashMap<String, Value>,
    bytes: usize,
}

impl ResultCache {
    fn keep(&mut self, key: String, result: &Value) {
        self.bytes += key.len() + result.to_string().len();
        self.results.insert(key, result.clone());
        if self.bytes > MAX_CACHED_BYTES {
            *self = Self::default();
        }
    }
}

/// The message of a JavaScript error. Gives `None` if the engine had no memory left to make an error with.
fn describe(error: CaughtError) -> Option<String> {
    match error {
        CaughtError::Exception(exception) => {
            let message = exception.message().unwrap_or_default();
            let name = exception.get::<_, String>("name").ok().filter(|name| name != "Error");
            Some(name.map_or_else(|| message.clone(), |name| format!("{name}: {message}")))
        }
        CaughtError::Value(thrown) if thrown.is_null() => None,
        CaughtError::Value(thrown) => thrown.get::<Coerced<String>>().ok().map(|text| text.0),
        CaughtError::Error(rquickjs::Error::Allocation) => None,
        CaughtError::Error(error) => Some(error.to_string()),
    }
}

fn convert(value: &rquickjs::Value, depth: usize) -> Result<Value, String> {
    let unreadable = |error: rquickjs::Error| format!("the code's result cannot be read: {error}");
    if depth > MAX_DEPTH {
        return Err(format!("the code's result is nested more than {MAX_DEPTH} deep"));
    }
    Ok(if let Some(items) = value.as_array() {
        let items = items.iter().map(|item| convert(&item.map_err(unreadable)?, depth + 1));
        Value::list(items.collect::<Result<Vec<_>, _>>()?)
    } else if let Some(object) = value.as_object() {
        let fields = object.props::<String, rquickjs::Value>().map(|field| {
            let (key, value) = field.map_err(unreadable)?;
            Ok((key, convert(&value, depth + 1)?))
        });
        Value::object(fields.collect::<Result<Vec<_>, String>>()?)
    } else if let Some(text) = value.as_string() {
        text.to_string().map_err(unreadable)?.into()
    } else if let Some(number) = value.as_number() {
        Value::from_float(number)
            .ok_or_else(|| format!("the code returns {number:e}; numbers have at most 28 digits"))?
    } else {
        value.as_bool().map_or(Value::Null, Value::from)
    })
}

/// The numbers and short texts that are written in a script. The solver tries them as inputs, since the script is
/// likely to compare its data with them.
fn constants(source: &str) -> Vec<Value> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'([^'\\\n]*)'|"([^"\\\n]*)"|/\^?([\w |@.-]+)\$?/|\b(\d+(?:\.\d+)?)\b"#)
            .expect("the pattern is valid")
    });
    let mut found = indexmap::IndexSet::new();
    for literal in LITERAL.captures_iter(source) {
        let alternatives = literal.get(3).into_iter().flat_map(|pattern| pattern.as_str().split('|'));
        let texts = literal.get(1).or(literal.get(2)).map(|text| text.as_str()).into_iter().chain(alternatives);
        found.extend(texts.filter(|text| text.len() <= 60).map(Value::from));
        found.extend(literal.get(4).and_then(|digits| digits.as_str().parse::<Number>().ok()).map(Value::from));
    }
    found.into_iter().take(100).collect()
}
