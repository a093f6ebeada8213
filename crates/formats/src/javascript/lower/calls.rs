//! Lowers calls of the standard library, and of functions that are written in place.

use everypath_core::expr::{Encoding, Expr, Kinds, Loop, Op, Value};
use oxc_ast::ast::{Argument, BinaryOperator, CallExpression, Expression};
use oxc_span::GetSpan;

use super::Lowering;
use crate::javascript::builtins::{Search, milliseconds, numeric, pattern, sum, tidied, to_text, truthy, usually};
use crate::javascript::closure::{Body, Closure};
use crate::javascript::sandbox::{builtin, words};
use crate::javascript::types::METHODS;
use crate::javascript::want::Want;

impl Lowering<'_> {
    pub fn call(&mut self, call: &CallExpression, want: Want) -> Option<Expr> {
        let arguments = call.arguments.iter().map(Argument::as_expression).collect::<Option<Vec<_>>>()?;
        if let Some(closure) = Closure::of(&call.callee) {
            let values = self.values(&arguments)?;
            return self.apply(&closure, values, want);
        }
        let Some(member) = call.callee.as_member_expression() else {
            return self.conversion(&call.callee, &arguments);
        };
        if call.optional {
            return None;
        }
        let (object, method) = (member.object(), member.static_property_name()?);
        if let Some(global) =
            ["Math", "JSON", "Array", "Object", "Number", "Date"].iter().find(|name| self.is_global(object, name))
        {
            return self.library(global, method, &arguments);
        }
        match (object, method, &arguments[..]) {
            (Expression::RegExpLiteral(literal), "test", [text]) => {
                let pattern = pattern(&literal.regex.pattern.text, &literal.regex.flags.to_string())?;
                Some(Expr::apply(Op::Matches(pattern), [to_text(self.value(text)?)]).is(Kinds::TRUE))
            }
            (_, "getTime" | "valueOf", []) => self.date(object),
            _ => {
                let owner = self.owner(member)?;
                match arguments.first().and_then(|first| Closure::of(first)) {
                    Some(closure) => {
                        self.iteration(usually(owner, Kinds::LIST), method, &closure, &arguments[1..], want)
                    }
                    None => self.method(owner, method, &arguments),
                }
            }
        }
    }

    fn values(&mut self, arguments: &[&Expression]) -> Option<Vec<Expr>> {
        arguments.iter().map(|argument| self.value(argument)).collect()
    }

    fn conversion(&mut self, callee: &Expression, arguments: &[&Expression]) -> Option<Expr> {
        let name = ["String", "Boolean", "Number", "encodeURIComponent"]
            .into_iter()
            .find(|name| self.is_global(callee, name))?;
        let [value] = self.values(arguments)?.try_into().ok()?;
        match name {
            "String" => Some(to_text(value)),
            "Boolean" => Some(truthy(value)),
            "Number" => self.sharing(value, |_, value| {
                let spelled = usually(Expr::apply(Op::Decode(Encoding::Number), [value.clone()]), Kinds::NUMBER);
                Some(Expr::when(value.clone().is(Kinds::NUMBER), value, spelled))
            }),
            _ => Some(usually(Expr::call(builtin("encodeURIComponent(a)", Kinds::TEXT), [value]), Kinds::TEXT)),
        }
    }

    fn library(&mut self, global: &str, name: &str, arguments: &[&Expression]) -> Option<Expr> {
        let mut values = self.values(arguments)?;
        Some(match (global, name, values.len()) {
            ("Math", ..) => numeric(name, values)?,
            ("Date", "now", 0) => milliseconds(self.clock.clone()),
            ("Date", "parse", 1) => milliseconds(values.pop()?),
            ("Array", "isArray", 1) => values.pop()?.is(Kinds::LIST),
            ("Number", "isFinite", 1) => values.pop()?.is(Kinds::NUMBER),
            ("JSON", "parse", 1) => usually(Expr::apply(Op::Decode(Encoding::Json), values), Kinds::JSON),
            ("JSON", "stringify", 1..=3) => {
                values[0] = usually(values[0].clone(), Kinds::JSON);
                usually(Expr::call(builtin("JSON.stringify(a, b, c)", Kinds::TEXT), values), Kinds::TEXT)
            }
            ("Object", "keys" | "values" | "entries", 1) => {
                let object = usually(values.pop()?, Kinds::CONTAINER);
                Expr::call(builtin(&format!("Object.{name}(a)"), Kinds::LIST), [object])
            }
            _ => return None,
        })
    }

    fn method(&mut self, owner: Expr, name: &str, arguments: &[&Expression]) -> Option<Expr> {
        match (name, arguments) {
            ("includes", [wanted]) => {
                let wanted = self.value(wanted)?;
                return self.sharing(owner, |it, owner| it.sharing(wanted, |_, wanted| Some(includes(owner, wanted))));
            }
            ("startsWith" | "endsWith", [Expression::StringLiteral(needle)]) => {
                return Some(Search::new(name, &needle.value).within(usually(owner, Kinds::TEXT)));
            }
            ("trim" | "toLowerCase" | "toUpperCase", []) => return tidied(name, owner),
            ("filter", [test]) if self.is_global(test, "Boolean") => {
                let (item, over) = (self.fresh(), usually(owner, Kinds::LIST));
                let body = Expr::Name(item.clone());
                return Some(Expr::Loop(Loop { item, over, keep: truthy(body.clone()), body }.into()));
            }
            _ => {}
        }
        let &(_, has_it, gives) = METHODS.iter().find(|(names, ..)| names.contains(&name))?;
        let (mut operands, mut written) = (vec![usually(owner, has_it)], Vec::new());
        for argument in arguments {
            written.push(match argument {
                Expression::RegExpLiteral(literal) => self.text(literal.span),
                _ => {
                    operands.push(self.value(argument)?);
                    *["a", "b", "c", "d"].get(operands.len() - 1)?
                }
            });
        }
        Some(usually(Expr::call(builtin(&format!("a.{name}({})", written.join(", ")), gives), operands), gives))
    }

    /// A call of a list method that takes a callback, such as `map` or `some`. `rest` holds the arguments after the
    /// callback.
    fn iteration(
        &mut self,
        over: Expr,
        method: &str,
        closure: &Closure,
        rest: &[&Expression],
        want: Want,
    ) -> Option<Expr> {
        let item = self.fresh();
        let it = || Expr::Name(item.clone());
        let each = |keep: Expr, body: Expr| Expr::Loop(Loop { item: item.clone(), over, keep, body }.into());
        match (method, closure.parameters.len(), rest) {
            ("map", ..=1, []) => {
                let body = self.apply(closure, vec![it()], want.of_parts())?;
                Some(each(true.into(), Self::item(body, want)))
            }
            ("filter", ..=1, []) => Some(each(self.apply(closure, vec![it()], Want::Truth)?, it())),
            ("some" | "every" | "find", ..=1, []) => {
                let mut test = self.apply(closure, vec![it()], Want::Truth)?;
                leave_errors_to_the_engine(&mut test);
                Some(match method {
                    "some" => Expr::apply(Op::Contains, [each(true.into(), test), true.into()]).is(Kinds::TRUE),
                    "every" => Expr::apply(Op::Contains, [each(true.into(), test), false.into()]).fails(),
                    _ => Expr::apply(Op::Index, [each(test, it()), 0.into()]),
                })
            }
            ("reduce", 2, [start]) if start.is_number_0() => {
                let (total, Body::Result(Expression::BinaryExpression(step))) = (closure.parameters[0], closure.body)
                else {
                    return None;
                };
                let total = total.get_identifier_name()?;
                let term = self.text(step.right.span());
                let adds = step.operator == BinaryOperator::Addition && step.left.is_specific_id(&total);
                if !adds || words(term).any(|word| word == total.as_str()) {
                    return None;
                }
                let term = Closure { parameters: vec![closure.parameters[1]], body: Body::Result(&step.right) };
                Some(sum(each(true.into(), usually(self.apply(&term, vec![it()], Want::Value)?, Kinds::NUMBER))))
            }
            _ => None,
        }
    }
}

fn includes(owner: Expr, wanted: Expr) -> Expr {
    let text = usually(owner.clone(), Kinds::TEXT);
    let in_text = match &wanted {
        Expr::Const(Value::Text(needle)) => Search::new("includes", needle).within(text),
        _ => Expr::call(builtin("a.includes(b)", Kinds::BOOL), [text, wanted.clone()]),
    };
    let in_list = Expr::apply(Op::Contains, [owner.clone(), usually(wanted, !Kinds::CONTAINER)]);
    Expr::when(owner.is(Kinds::LIST), in_list, in_text).is(Kinds::TRUE)
}

/// Changes a lowered callback so that, wherever it would raise an error, the embedded JavaScript engine runs the script
/// instead. In JavaScript, `some`, `every` and `find` stop as soon as they know the answer, so an error on a later item
/// may never happen.
fn leave_errors_to_the_engine(test: &mut Expr) {
    match test {
        Expr::Fail(_) => *test = Expr::unusual(),
        _ => test.children_mut().into_iter().for_each(leave_errors_to_the_engine),
    }
}
