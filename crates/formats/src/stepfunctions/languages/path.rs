//! JSONPath, in the dialect that AWS runs.

use everypath_core::expr::{Expr, Function, Kinds, Loop, Op, Text, Value};

use super::cursor::{Cursor, Parsed, unescaped};
use super::filter::{ITEM, filter};
use super::functions::{none_is_a_term, rearranging};
use super::{Surroundings, flattened};

const MAX_STEPS: usize = 64;

/// A path, with what it starts from.
pub struct Path {
    source: String,
    root: Expr,
    steps: Vec<Step>,
    /// It starts from the state's data, and not from the context object or a variable.
    from_data: bool,
}

enum Step {
    Field(Text),
    Index(i64),
    /// At the end of a path, the object with only these fields.
    Fields(Vec<Text>),
    Indices(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    Children,
    /// The value and every list and object inside it.
    Descend,
    Filter(Expr),
    Length,
}

impl Path {
    /// `data` is what `$` stands for.
    pub fn parse(source: &str, data: &Expr, around: &mut dyn Surroundings) -> Result<Self, String> {
        Cursor::whole(source, |cursor| Self::read(cursor, "", data, around))
    }

    /// Reads a path whose last name ends at a space or at one of `stops`.
    pub(super) fn read(cursor: &mut Cursor, stops: &str, data: &Expr, around: &mut dyn Surroundings) -> Parsed<Self> {
        let start = cursor.rest;
        let in_context = cursor.eat("$$");
        let on_item = !in_context && !stops.is_empty() && cursor.eat("@");
        if !in_context && !on_item && !cursor.eat("$") {
            return Err("a path starts with `$`".into());
        }
        let variable = match in_context || on_item {
            true => "",
            false => cursor.take_while(|letter| letter.is_alphanumeric() || letter == '_'),
        };
        let mut steps = read_steps(cursor, stops, data, around)?;
        let root = if in_context {
            let keys: Vec<Text> = steps.iter().map_while(Step::key).cloned().collect();
            steps.drain(..keys.len());
            around.context(&keys)
        } else if on_item {
            Expr::Name(ITEM)
        } else if variable.is_empty() {
            data.clone()
        } else {
            around.variable(variable)
        };
        let source = start[..start.len() - cursor.rest.len()].to_owned();
        Ok(Self { source, root, steps, from_data: !in_context && variable.is_empty() })
    }

    /// What it selects, or `Missing`. A path that can select several values gives a list.
    pub fn value(&self) -> Expr {
        select(self.root.clone(), &self.steps)
    }

    /// Raises the error for a path that selects nothing.
    pub fn not_found(&self, around: &dyn Surroundings) -> Expr {
        around.runtime_error(format!("there is nothing at `{}`", self.source))
    }

    /// What it selects, which has to be there.
    pub fn required(&self, around: &dyn Surroundings) -> Expr {
        match self.from_data && self.steps.is_empty() {
            true => self.value(),
            false => self.value().expecting(!Kinds::MISSING, self.not_found(around)),
        }
    }

    /// The data with `result` put at this path, as `ResultPath` does; `blocked` if something else is in the way.
    pub fn placing(&self, result: Expr, blocked: &Expr) -> Result<Expr, String> {
        let placed = place(&self.root, &self.steps, result, blocked).filter(|_| self.from_data);
        placed.ok_or_else(|| "it must name one place in the state's input, such as `$.result`".into())
    }
}

impl Step {
    fn key(&self) -> Option<&Text> {
        match self {
            Self::Field(key) => Some(key),
            _ => None,
        }
    }

    fn selects_several(&self, is_last: bool) -> bool {
        !matches!((self, is_last), (Self::Field(_) | Self::Index(_) | Self::Length, _) | (Self::Fields(_), true))
    }
}

fn read_steps(cursor: &mut Cursor, stops: &str, data: &Expr, around: &mut dyn Surroundings) -> Parsed<Vec<Step>> {
    let mut steps = Vec::new();
    while steps.len() < MAX_STEPS {
        if cursor.eat("[") {
            steps.push(cursor.nested(|cursor| read_bracket(cursor, data, around))?);
            continue;
        }
        if cursor.eat("..") {
            steps.push(Step::Descend);
        } else if !cursor.eat(".") {
            return Ok(steps);
        }
        if cursor.eat("*") {
            steps.push(Step::Children);
        } else if cursor.eat("length()") {
            steps.push(Step::Length);
        } else if !cursor.rest.starts_with('[') {
            match cursor.until(|letter| letter.is_whitespace() || ".[(".contains(letter) || stops.contains(letter)) {
                "" => return Err(cursor.expected("a field's name")),
                name => steps.push(Step::Field(unescaped(name).into())),
            }
        }
    }
    Err(format!("it has more than {MAX_STEPS} steps"))
}

fn read_bracket(cursor: &mut Cursor, data: &Expr, around: &mut dyn Surroundings) -> Parsed<Step> {
    if cursor.token("*") {
        return cursor.expect("]").map(|()| Step::Children);
    }
    if cursor.token("?") {
        let keep = filter(cursor, data, around)?;
        return cursor.expect("]").map(|()| Step::Filter(keep));
    }
    if cursor.rest.starts_with(['\'', '"']) {
        let name = |cursor: &mut Cursor| {
            cursor.quoted()?.map(|name| name.replace("\\'", "'")).ok_or_else(|| cursor.expected("a quoted name"))
        };
        let mut names: Vec<Text> = cursor.listed("]", name)?.into_iter().map(Text::from).collect();
        return Ok(if names.len() == 1 { Step::Field(names.remove(0)) } else { Step::Fields(names) });
    }
    let expected = cursor.expected("a number, a quoted name, `*` or a filter");
    let inside = cursor.take_while(|letter| letter != ']');
    cursor.expect("]")?;
    let number = |text: &str| text.trim().parse::<i64>().map_err(|_| expected.clone());
    let bound = |text: &str| (!text.trim().is_empty()).then(|| number(text)).transpose();
    Ok(match inside.split_once(':') {
        Some((from, to)) => Step::Slice(bound(from)?, bound(to)?),
        None if inside.contains(',') => Step::Indices(inside.split(',').map(number).collect::<Parsed<_>>()?),
        None => Step::Index(number(inside)?),
    })
}

fn select(mut value: Expr, steps: &[Step]) -> Expr {
    for (at, step) in steps.iter().enumerate() {
        let rest = &steps[at + 1..];
        let it = || Expr::Name(ITEM);
        value = match step {
            Step::Field(key) => value.field(key),
            Step::Index(index) => item(value, *index),
            Step::Length => Expr::apply(Op::Length, [value]).expecting(Kinds::NUMBER, Expr::MISSING),
            Step::Fields(keys) if rest.is_empty() => {
                let picked = Expr::object(keys.iter().map(|key| (key, it().field(key))));
                Expr::bind(ITEM, value, Expr::when(it().is(Kinds::OBJECT), picked, Expr::MISSING))
            }
            _ => return Expr::bind(ITEM, value, select_several(step, rest)),
        };
    }
    value
}

/// The list of what `rest` selects in each of the values that `step` selects in [`ITEM`].
fn select_several(step: &Step, rest: &[Step]) -> Expr {
    let it = || Expr::Name(ITEM);
    let keep = if let Step::Filter(keep) = step { keep.clone() } else { true.into() };
    let each = |over: Expr| {
        let kept = Loop { item: ITEM, over, keep: keep.clone(), body: select(it(), rest) };
        present(kept, rest.iter().enumerate().any(|(at, step)| step.selects_several(at + 1 == rest.len())))
    };
    let of = |kinds: Kinds, selected: Expr| Expr::when(it().is(kinds), selected, Expr::MISSING);
    let found = |values: Vec<Expr>| {
        let entries = values.into_iter().flat_map(|value| [value.clone().is(!Kinds::MISSING), value]);
        each(Expr::apply(Op::Filter, entries))
    };
    // A list is gone through by the core, where the solver can follow; a nested path is lowered only once.
    let list_or_object = |as_list: Expr| match rest.iter().any(|step| step.selects_several(false)) {
        true => of(Kinds::CONTAINER, each(Expr::when(it().is(Kinds::LIST), it(), as_list))),
        false => Expr::usually(it().is(Kinds::LIST), each(it()), of(Kinds::OBJECT, each(as_list))),
    };
    match step {
        Step::Fields(keys) => of(Kinds::OBJECT, found(keys.iter().map(|key| it().field(key)).collect())),
        Step::Indices(indices) => of(Kinds::LIST, found(indices.iter().map(|index| item(it(), *index)).collect())),
        Step::Slice(from, to) => {
            let [from, to] = [from, to].map(|bound| bound.map_or(Expr::NULL, Expr::from));
            let sliced = slice(it(), from, to);
            of(Kinds::LIST, if rest.is_empty() { sliced } else { each(sliced) })
        }
        Step::Filter(_) => list_or_object(Expr::List(vec![it()])),
        Step::Descend => of(!Kinds::MISSING, each(Expr::call(Function::new("..", Kinds::LIST, containers), [it()]))),
        _ => {
            let values = Function::new(".*", Kinds::LIST, |operands| Value::list(operands[0].parts().cloned()));
            list_or_object(Expr::call(values, [it()]))
        }
    }
}

/// The results of a loop that are not `Missing`, joined into one list if each is a list of results.
fn present(each: Loop, joined: bool) -> Expr {
    if joined {
        let body = each.body.expecting(Kinds::LIST, Expr::List(Vec::new()));
        return flattened(Expr::Loop(Box::new(Loop { body, ..each })));
    }
    let keep = Expr::all([each.keep, each.body.clone().is(!Kinds::MISSING)]);
    Expr::Loop(Box::new(Loop { keep, ..each }))
}

fn containers(operands: &[Value]) -> Value {
    let (mut found, mut pending) = (Vec::new(), vec![&operands[0]]);
    while let Some(value) = pending.pop() {
        found.push(value.clone());
        let first = pending.len();
        pending.extend(value.parts().filter(|part| part.kinds().within(Kinds::CONTAINER)));
        pending[first..].reverse();
    }
    Value::list(found)
}

fn item(list: Expr, index: i64) -> Expr {
    Expr::apply(Op::Index, [list, index.into()])
}

/// The items of a list between two positions, which count from the end if negative and may be null.
pub fn slice(list: Expr, from: Expr, to: Expr) -> Expr {
    let slice = rearranging("a slice", none_is_a_term, |operands| {
        let items = operands[0].as_list().unwrap_or_default();
        let position = |bound: &Value| {
            let at = i64::try_from(bound.as_number()?).ok()?;
            Some(if at < 0 { at.saturating_add(items.len() as i64).max(0) } else { at } as usize)
        };
        let (from, to) = (position(&operands[1]).unwrap_or(0), position(&operands[2]).unwrap_or(items.len()));
        Value::list(items.iter().take(to).skip(from).cloned())
    });
    Expr::call(slice, [list, from, to])
}

fn place(target: &Expr, steps: &[Step], result: Expr, blocked: &Expr) -> Option<Expr> {
    let Some((step, rest)) = steps.split_first() else {
        return Some(result);
    };
    let (fits, placed) = match step {
        Step::Field(key) => {
            let inner = place(&target.clone().field(key), rest, result, blocked)?;
            (
                target.clone().is(Kinds::OBJECT | Kinds::MISSING),
                Expr::apply(Op::With(key.clone()), [target.clone(), inner]),
            )
        }
        Step::Index(index) => {
            let (at, old) = (usize::try_from(*index).ok()?, item(target.clone(), *index));
            let replace = Function::new(format!("replacing item {at}"), Kinds::LIST, move |operands| {
                let items = operands[0].parts().enumerate();
                Value::list(items.map(|(position, item)| if position == at { &operands[1] } else { item }.clone()))
            });
            let inner = place(&old, rest, result, blocked)?;
            (old.is(!Kinds::MISSING), Expr::call(replace, [target.clone(), inner]))
        }
        _ => return None,
    };
    Some(Expr::when(fits, placed, blocked.clone()))
}
