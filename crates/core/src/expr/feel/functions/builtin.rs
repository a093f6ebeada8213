//! What a built-in function is, and the list of them all.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{lists, logic, numbers, texts, times};
use crate::expr::feel::Error;
use crate::expr::{Expr, Function, Kinds, Value};

/// Gives `None` where FEEL gives null.
pub(super) type Compute = fn(&[Value]) -> Option<Value>;

pub struct Builtin {
    pub name: &'static str,
    /// With commas between. `?` ends one that may be left out, and `*` one that may repeat.
    parameters: &'static str,
    /// Beside null.
    pub gives: Kinds,
    /// Core operations that do the same, if there are any for these arguments.
    exact: fn(&[Expr]) -> Option<Expr>,
    compute: Compute,
    /// Tells the solver what it can know of a call.
    model: fn(Function) -> Function,
}

impl Builtin {
    /// A function on which the solver can only try values.
    pub(super) const fn opaque(name: &'static str, parameters: &'static str, gives: Kinds, compute: Compute) -> Self {
        Self { name, parameters, gives, exact: |_| None, compute, model: |function| function }
    }

    /// A function that `compute` defines in core operations, on terms as on concrete values.
    pub(super) const fn transparent(
        name: &'static str,
        parameters: &'static str,
        gives: Kinds,
        compute: Compute,
    ) -> Self {
        Self::opaque(name, parameters, gives, compute).modelled(Function::transparent)
    }

    /// A function that always lowers to core operations.
    pub(super) const fn core(
        name: &'static str,
        parameters: &'static str,
        gives: Kinds,
        exact: fn(&[Expr]) -> Option<Expr>,
    ) -> Self {
        Self::opaque(name, parameters, gives, |_| None).or_exactly(exact)
    }

    pub(super) const fn modelled(self, model: fn(Function) -> Function) -> Self {
        Self { model, ..self }
    }

    pub(super) const fn or_exactly(self, exact: fn(&[Expr]) -> Option<Expr>) -> Self {
        Self { exact, ..self }
    }

    pub fn parameters(&self) -> Vec<&'static str> {
        self.parameters.split(", ").map(|parameter| parameter.trim_end_matches(['?', '*'])).collect()
    }

    pub fn lower(&self, arguments: Vec<Expr>) -> Result<Expr, Error> {
        let most = self.parameters.split(", ").count();
        let least = most - self.parameters.matches('?').count();
        if arguments.len() < least || (arguments.len() > most && !self.parameters.ends_with('*')) {
            return Err(Error::new(format!("`{}` takes the arguments ({})", self.name, self.parameters)));
        }
        texts::check_pattern(&self.parameters(), &arguments)?;
        times::check_spelling(self.name, &arguments)?;
        let function = || (self.model)(function(self.name, self.gives, self.compute));
        Ok((self.exact)(&arguments).unwrap_or_else(|| Expr::call(function(), arguments)).folded())
    }
}

pub(super) fn function(name: &str, gives: Kinds, compute: Compute) -> Function {
    Function::new(name, gives | Kinds::NULL, move |operands| compute(operands).unwrap_or(Value::Null))
}

pub(super) fn call(name: &str, gives: Kinds, compute: Compute, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::call(function(name, gives, compute), arguments).folded()
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    [logic::ALL, numbers::ALL, texts::ALL, lists::ALL, times::ALL].into_iter().flatten()
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|builtin| (builtin.name, builtin)).collect());
    BY_NAME.get(name).copied()
}

/// The items of a function that takes either one list or several values.
pub(super) fn items(arguments: &[Value]) -> &[Value] {
    match arguments {
        [Value::List(items)] => items,
        _ => arguments,
    }
}

/// The same, where the expression spells them out.
pub(super) fn spelled_items(arguments: &[Expr]) -> Option<&[Expr]> {
    match arguments {
        [Expr::List(items)] => Some(items),
        [_] => None,
        _ => Some(arguments),
    }
}

pub(super) fn integer(value: &Value) -> Option<i64> {
    value.as_number()?.trunc().try_into().ok()
}

/// The part of `count` things that `[start position, length?]` names, counting from 1 or from the end.
pub(super) fn span(count: usize, arguments: &[Value]) -> Option<std::ops::Range<usize>> {
    let position = integer(arguments.first()?)?;
    let start = usize::try_from(if position < 0 { count as i64 + position } else { position - 1 }).ok()?;
    let length = arguments.get(1).map_or(Some(count), |length| integer(length)?.try_into().ok())?;
    (start <= count).then(|| start..count.min(start.saturating_add(length)))
}
