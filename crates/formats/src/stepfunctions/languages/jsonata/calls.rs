//! Lowers calls of JSONata's functions, and of the functions that AWS adds to it.

use everypath_core::expr::{Comparison, Encoding, Expr, Function, Kinds, Op, Pattern, Rounding, Unit, Value, apply};
use jsonata_core::ast::{AstNode, PathStep};

use super::Lowering;
use super::objects::looked_up;
use super::opaque::operand;
use super::sequences::spliced;
use super::syntax::{call_of, is_fixed};
use super::truth::{likely_type, pattern_of};
use crate::stepfunctions::languages::Draw;
use crate::stepfunctions::languages::functions::milliseconds;
use crate::stepfunctions::languages::intrinsic::parsed_json;

const TEXT: Kinds = Kinds::TEXT;
const NUMBER: Kinds = Kinds::NUMBER;

/// JSONata functions that cannot fail on arguments of the right types. Each entry has the name, the types of the
/// arguments and the type of the result. The solver knows only the result's type, and tries out arguments if a branch
/// depends on its value.
const TOTAL: &[(&str, &[Kinds], Kinds)] = &[
    ("base64encode", &[TEXT], TEXT),
    ("contains", &[TEXT, TEXT], Kinds::BOOL),
    ("encodeUrlComponent", &[TEXT], TEXT),
    ("keys", &[Kinds::OBJECT], TEXT.or(Kinds::LIST).or(Kinds::MISSING)),
    ("lowercase", &[TEXT], TEXT),
    ("reverse", &[Kinds::LIST], Kinds::LIST),
    ("split", &[TEXT, TEXT], Kinds::LIST),
    ("substring", &[TEXT, NUMBER, NUMBER], TEXT),
    ("substringAfter", &[TEXT, TEXT], TEXT),
    ("substringBefore", &[TEXT, TEXT], TEXT),
    ("trim", &[TEXT], TEXT),
    ("uppercase", &[TEXT], TEXT),
];

/// JSONata functions that convert a text to another type. In a call such as `$number("${Limit}")`, only the deployment
/// placeholder `Limit` can change the result, so the search is allowed to set it freely.
const PARSING_FUNCTIONS: [&str; 5] = ["boolean", "not", "number", "parse", "toMillis"];

impl Lowering<'_> {
    pub fn call(&mut self, name: &str, arguments: &[AstNode]) -> Expr {
        match (name, arguments) {
            ("exists", [value]) if !self.holds_code(value) => return self.lower(value).is(!Kinds::MISSING),
            ("sum", [AstNode::Path { steps }]) => {
                let library = |it: &mut Self, list: &Expr, last: &PathStep| {
                    let path = AstNode::Path { steps: vec![PathStep::new(operand(0)), last.clone()] };
                    it.evaluated(call_of("sum", vec![path]), std::slice::from_ref(list))
                };
                if let Some(sum) = self.sum_of_field(steps, library) {
                    return sum;
                }
            }
            ("uuid", []) => return self.environment.draw(Draw::Uuid),
            ("random", []) => return self.environment.draw(Draw::Fraction),
            ("now", []) => return self.environment.draw(Draw::Time),
            ("millis", []) => return milliseconds(self.environment.draw(Draw::Time)),
            ("merge", [AstNode::Array(parts)]) if !parts.iter().any(|part| self.holds_code(part)) => {
                return self.merge(parts);
            }
            _ => {}
        }
        // Arguments that are data are lowered, and their values are passed to the `jsonata-core` library. Functions and
        // regular expressions cannot be passed as values, so they stay in the call's syntax tree.
        let mut values = Vec::new();
        let decide = PARSING_FUNCTIONS.contains(&name) && arguments.iter().all(is_fixed);
        let mut lift = |argument: &AstNode| {
            if self.holds_code(argument) {
                return argument.clone();
            }
            values.push(match argument {
                AstNode::Array(items) if items.len() > 1 => self.array(items, true),
                _ => self.where_placeholders_decide(decide, |it| it.lower(argument)),
            });
            operand(values.len() - 1)
        };
        let call = call_of(name, arguments.iter().map(&mut lift).collect());
        self.with(values, |it, values| {
            let library = it.evaluated(call, values);
            let Some(first) = values.first() else { return library };
            if it.holds_code(&arguments[0]) {
                return library;
            }
            let whole = match name {
                "sift" => it.sifted(first, &arguments[1..], &library),
                _ => it.list_function(name, arguments, values, &library),
            };
            if let Some(result) = whole {
                return result;
            }
            match it.exact(name, arguments, values) {
                Some((Expr::Const(Value::TRUE), result)) => result,
                Some((guard, result)) => Expr::usually(guard, result, library),
                None => library,
            }
        })
    }

    /// An expression that has the `jsonata-core` library call the function `name`. The caller must know that the
    /// function cannot fail on these operands.
    pub fn total_call(&mut self, name: &str, operands: &[Expr], gives: Kinds) -> Expr {
        self.total(call_of(name, (0..operands.len()).map(operand).collect()), operands, gives)
    }

    /// Lowers `$floor`, `$ceil` or `$round`. Returns a pair: the condition that the arguments and the result are all
    /// numbers, and the rounded first argument.
    fn rounded(&self, name: &str, rounding: Rounding, values: &[Expr]) -> (Expr, Expr) {
        let round = Function::new(name, NUMBER | Kinds::NULL, move |operands| apply(&Op::Round(rounding), operands));
        let rounded = Expr::call(round.identified_by(rounding).transparent(), values.to_vec());
        (Expr::all(values.iter().chain([&rounded]).map(|value| value.clone().is(NUMBER))), rounded)
    }

    /// Lowers a call of a JSONata function to a pair: a condition on the arguments, and an expression that equals the
    /// call whenever that condition holds. For `$abs(x)`, the condition is that `x` is a number.
    fn exact(&mut self, name: &str, arguments: &[AstNode], values: &[Expr]) -> Option<(Expr, Expr)> {
        let first = values.first()?.clone();
        let is = |kinds: Kinds| first.clone().is(kinds);
        let of = |op: Op| Expr::apply(op, [first.clone()]);
        let always = |result: Expr| (true.into(), result);
        Some(match (name, &arguments[1..]) {
            ("boolean", []) => (is(!Kinds::MISSING), self.truthy(&first, likely_type(&arguments[0]))),
            ("not", []) => {
                let falsy = self.truthy(&first, likely_type(&arguments[0])).fails();
                always(Expr::when(is(!Kinds::MISSING), falsy, Expr::MISSING))
            }
            ("floor", []) => self.rounded(name, Rounding::Floor, values),
            ("ceil", []) => self.rounded(name, Rounding::Ceiling, values),
            ("round", [] | [_]) if values.len() == arguments.len() => self.rounded(name, Rounding::HalfEven, values),
            ("abs", []) => {
                let negated = Expr::apply(Op::Subtract, [0.into(), first.clone()]);
                (is(NUMBER), Expr::when(first.clone().compare(Comparison::Less, 0), negated, first.clone()))
            }
            ("count", []) => {
                always(Expr::when(is(Kinds::LIST), of(Op::Length), Expr::when(is(Kinds::MISSING), 0.into(), 1.into())))
            }
            ("length", []) => (is(TEXT), of(Op::Length)),
            ("string", []) => always(self.as_text(first.clone(), Expr::MISSING)),
            ("parse", []) => (is(TEXT), parsed_json(first.clone(), self.error("parses text that is not JSON"))),
            ("number", []) => {
                let number = Expr::when(is(NUMBER), first.clone(), of(Op::Decode(Encoding::Number)));
                (number.clone().is(NUMBER), number)
            }
            ("toMillis", []) => {
                (of(Op::Decode(Encoding::Time(Unit::DateTime))).is(Kinds::DATE_TIME), milliseconds(first.clone()))
            }
            ("type", []) => always(type_name(&first)),
            ("lookup", [_]) if let [_, key] = values => {
                (Expr::all([is(Kinds::OBJECT), key.clone().is(TEXT)]), looked_up(first.clone(), key.clone()))
            }
            ("contains", [AstNode::String(part)]) if !part.contains("${") => {
                (is(TEXT), of(Op::Matches(Pattern::new(&regex::escape(part)).ok()?)))
            }
            ("contains", [regex @ AstNode::Regex { .. }]) => (is(TEXT), of(Op::Matches(pattern_of(regex)?))),
            ("append", [_]) if let [_, second] = values => {
                let both = Expr::all([is(!Kinds::MISSING), second.clone().is(!Kinds::MISSING)]);
                let either = Expr::when(is(Kinds::MISSING), second.clone(), first.clone());
                always(Expr::usually(both, spliced(values.to_vec()), either))
            }
            ("replace", [AstNode::String(old), AstNode::String(_)]) if !old.is_empty() => {
                (is(TEXT), self.total_call(name, values, TEXT))
            }
            _ => {
                let (_, kinds, gives) = TOTAL.iter().find(|(known, ..)| *known == name)?;
                let needed = if name == "substring" { kinds.len() - 1 } else { kinds.len() };
                if values.len() != arguments.len() || !(needed..=kinds.len()).contains(&values.len()) {
                    return None;
                }
                let fit = values.iter().zip(*kinds).map(|(value, kinds)| value.clone().is(*kinds));
                (Expr::all(fit), self.total_call(name, values, *gives))
            }
        })
    }
}

fn type_name(value: &Expr) -> Expr {
    let names = [
        (TEXT, "string"),
        (NUMBER, "number"),
        (Kinds::BOOL, "boolean"),
        (Kinds::OBJECT, "object"),
        (Kinds::LIST, "array"),
        (Kinds::NULL, "null"),
    ];
    let arms = names.into_iter().flat_map(|(kinds, name)| [value.clone().is(kinds), name.into()]);
    Expr::apply(Op::Select, arms.chain([Expr::MISSING]))
}
