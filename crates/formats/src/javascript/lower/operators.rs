//! Lowers JavaScript's operators. Each comparison that the user wrote, such as `a < b`, becomes exactly one comparison
//! in the lowered expression.

use everypath_core::expr::{Comparison, Expr, Kinds, Op, Value};
use oxc_ast::ast::{
    BinaryExpression, BinaryOperator, Expression, LogicalExpression, LogicalOperator, UnaryExpression, UnaryOperator,
};

use super::{Lowering, is_boolean};
use crate::javascript::builtins::{arithmetic, milliseconds, numeric, to_number, truthy, usually};
use crate::javascript::types::kinds_of_type;
use crate::javascript::want::Want;

impl Lowering<'_> {
    pub fn logical(&mut self, logical: &LogicalExpression, want: Want) -> Option<Expr> {
        let LogicalExpression { left, operator, right, .. } = logical;
        if !operator.is_coalesce() && (want == Want::Truth || is_boolean(left) && is_boolean(right)) {
            let sides = [self.lower(left, Want::Truth)?, self.lower(right, Want::Truth)?];
            return Some(if operator.is_and() { Expr::all(sides) } else { Expr::any(sides) });
        }
        let (left, right) = (self.value(left)?, self.lower(right, want)?);
        self.sharing(left, |_, left| {
            let kept = if want == Want::Truth { truthy(left.clone()) } else { left.clone() };
            Some(match operator {
                LogicalOperator::And => Expr::when(truthy(left), right, kept),
                LogicalOperator::Or => Expr::when(truthy(left), kept, right),
                LogicalOperator::Coalesce => Expr::when(left.is(!Kinds::ABSENT), kept, right),
            })
        })
    }

    pub fn unary(&mut self, unary: &UnaryExpression) -> Option<Expr> {
        match unary.operator {
            UnaryOperator::LogicalNot => Some(Expr::apply(Op::Not, [self.lower(&unary.argument, Want::Truth)?])),
            UnaryOperator::UnaryNegation => Some(match self.value(&unary.argument)? {
                Expr::Const(Value::Number(number)) if !number.is_zero() => (-number).into(),
                other => arithmetic(Op::Subtract, 0.into(), other),
            }),
            _ => None,
        }
    }

    pub fn binary(&mut self, binary: &BinaryExpression) -> Option<Expr> {
        let BinaryExpression { left, operator, right, .. } = binary;
        let comparison = match operator {
            BinaryOperator::LessThan => Comparison::Less,
            BinaryOperator::LessEqualThan => Comparison::AtMost,
            BinaryOperator::GreaterThan => Comparison::Greater,
            BinaryOperator::GreaterEqualThan => Comparison::AtLeast,
            BinaryOperator::StrictEquality => return self.equality(left, right, true),
            BinaryOperator::Equality => return self.equality(left, right, false),
            BinaryOperator::StrictInequality => return Some(Expr::apply(Op::Not, [self.equality(left, right, true)?])),
            BinaryOperator::Inequality => return Some(Expr::apply(Op::Not, [self.equality(left, right, false)?])),
            BinaryOperator::Addition => return computed(*operator, self.value(left)?, self.value(right)?),
            _ => return computed(*operator, self.number(left)?, self.number(right)?),
        };
        let (left, right) = (self.number(left)?, self.number(right)?);
        let holds = |left: Expr, right: Expr| left.compare(comparison, right).is(Kinds::TRUE);
        Some(match (&left, &right) {
            (_, Expr::Const(Value::Number(_))) => holds(to_number(left), right),
            (Expr::Const(Value::Number(_)), _) => holds(left, to_number(right)),
            _ => {
                let undefined = Expr::any([&left, &right].map(|side| side.clone().is(Kinds::MISSING)));
                let unordered = Expr::when(undefined, false.into(), Expr::unusual());
                left.compare(comparison, right).expecting(Kinds::BOOL, unordered)
            }
        })
    }

    /// Lowers an operand that is used as a number, where a date stands for its milliseconds.
    pub fn number(&mut self, expression: &Expression) -> Option<Expr> {
        self.date(expression).or_else(|| self.value(expression))
    }

    /// Lowers `new Date(...)`, or `text && new Date(text)`, to the date's milliseconds since 1970. Returns `None` for
    /// other code.
    pub fn date(&mut self, expression: &Expression) -> Option<Expr> {
        match expression {
            Expression::NewExpression(new) if self.is_global(&new.callee, "Date") => match &new.arguments[..] {
                [] => Some(milliseconds(self.clock.clone())),
                [only] => match self.value(only.as_expression()?)? {
                    Expr::Const(Value::Text(day)) if day.len() == "2026-01-01".len() => {
                        Some(milliseconds(format!("{day}T00:00:00Z").into()))
                    }
                    moment => self.sharing(moment, |_, moment| {
                        Some(Expr::when(moment.clone().is(Kinds::NUMBER), moment.clone(), milliseconds(moment)))
                    }),
                },
                _ => None,
            },
            Expression::LogicalExpression(guarded) if guarded.operator.is_and() => {
                let date = self.nested(|it| it.date(&guarded.right))?;
                Some(Expr::when(self.lower(&guarded.left, Want::Truth)?, date, Expr::unusual()))
            }
            _ => None,
        }
    }

    fn equality(&mut self, left: &Expression, right: &Expression, strict: bool) -> Option<Expr> {
        for (tested, other) in [(left, right), (right, left)] {
            if let (Expression::UnaryExpression(unary), Expression::StringLiteral(name)) = (tested, other)
                && unary.operator.is_typeof()
            {
                return Some(self.value(&unary.argument)?.is(kinds_of_type(&name.value)));
            }
        }
        Some(equal(self.value(left)?, self.value(right)?, strict))
    }
}

/// JavaScript's `===` if `strict` is set, and its `==` otherwise.
pub(super) fn equal(left: Expr, right: Expr, strict: bool) -> Expr {
    let (value, constant) = match (left, right) {
        (value, Expr::Const(constant)) | (Expr::Const(constant), value) => (value, constant),
        (left, right) => {
            // JavaScript compares lists and objects by identity and not by content, so such operands are left to the
            // embedded JavaScript engine.
            let sides = [left, right].map(|side| usually(side, !Kinds::CONTAINER));
            return if strict {
                Expr::apply(Op::Same, sides)
            } else {
                usually(Expr::apply(Op::Equal, sides), Kinds::BOOL)
            };
        }
    };
    match constant {
        _ if strict => value.same(constant),
        Value::Null | Value::Missing => value.is(Kinds::ABSENT),
        _ => usually(value, constant.kinds().as_types() | Kinds::ABSENT).same(constant),
    }
}

/// Lowers an arithmetic operator. If both operands are constants, the result is computed now, so that `x > 24 * 60` is
/// treated just like `x > 1440`.
pub(super) fn computed(operator: BinaryOperator, left: Expr, right: Expr) -> Option<Expr> {
    let is_constant = matches!((&left, &right), (Expr::Const(_), Expr::Const(_)));
    let result = match operator {
        BinaryOperator::Addition => arithmetic(Op::Add, left, right),
        BinaryOperator::Subtraction => arithmetic(Op::Subtract, left, right),
        BinaryOperator::Multiplication => arithmetic(Op::Multiply, left, right),
        BinaryOperator::Division => arithmetic(Op::Divide, left, right),
        BinaryOperator::Remainder => numeric("%", vec![left, right])?,
        _ => return None,
    };
    if is_constant { result.evaluate_with(&[]).ok().map(Expr::Const) } else { Some(result) }
}
