//! The condition in a JSONPath filter, `[?(@.price < 10)]`.

use everypath_core::expr::{Comparison, Expr, Kinds, Op, Pattern, Text};

use super::Path;
use crate::stepfunctions::languages::cursor::{Cursor, Parsed, unescaped};
use crate::stepfunctions::languages::{Environment, placeholder_at};

/// The name that is bound to the current item, which a filter writes as `@`.
pub(super) const ITEM: Text = arcstr::literal!("@");

pub(super) fn filter(cursor: &mut Cursor, data: &Expr, environment: &mut dyn Environment) -> Parsed<Expr> {
    Filter { data, environment }.any(cursor)
}

struct Filter<'a> {
    data: &'a Expr,
    environment: &'a mut dyn Environment,
}

impl Filter<'_> {
    fn any(&mut self, cursor: &mut Cursor) -> Parsed<Expr> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || cursor.token("||") {
            let mut tests = vec![self.test(cursor)?];
            while cursor.token("&&") {
                tests.push(self.test(cursor)?);
            }
            alternatives.push(Expr::all(tests));
        }
        Ok(Expr::any(alternatives))
    }

    fn test(&mut self, cursor: &mut Cursor) -> Parsed<Expr> {
        if cursor.token("!") {
            return cursor.nested(|cursor| self.test(cursor)).map(Expr::fails);
        }
        if cursor.token("(") {
            let inner = cursor.nested(|cursor| self.any(cursor))?;
            return cursor.expect(")").map(|()| inner);
        }
        let left = self.operand(cursor)?;
        cursor.skip_spaces();
        let operator = match cursor.take_while(|letter| "=!<>~".contains(letter)) {
            "" => cursor.take_while(char::is_alphabetic),
            signs => signs,
        };
        match operator {
            "" => return Ok(left.is(!Kinds::MISSING)),
            "=~" => return Ok(Expr::apply(Op::Matches(regular_expression(cursor)?), [left])),
            _ => {}
        }
        let right = self.compared(cursor)?;
        let length = |value: Expr| Expr::apply(Op::Length, [value]);
        Ok(match operator {
            "==" | "===" => left.same(right),
            "!=" | "!==" => left.same(right).fails(),
            "<" => left.compare(Comparison::Less, right),
            "<=" => left.compare(Comparison::AtMost, right),
            ">" => left.compare(Comparison::Greater, right),
            ">=" => left.compare(Comparison::AtLeast, right),
            "in" => Expr::apply(Op::Contains, [right, left]),
            "nin" => Expr::apply(Op::Contains, [right, left]).fails(),
            "size" => length(left).same(right),
            "empty" => Expr::all([left.clone().is(Kinds::LIST | Kinds::TEXT), length(left).same(0).same(right)]),
            _ => return Err(format!("the filter operator `{operator}` is not supported")),
        })
    }

    /// Reads the right operand of a comparison, where AWS takes a word without quotes as text.
    fn compared(&mut self, cursor: &mut Cursor) -> Parsed<Expr> {
        cursor.skip_spaces();
        if !cursor.rest.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') {
            return self.operand(cursor);
        }
        let word = cursor.take_while(|letter| !"&|)],".contains(letter)).trim_end();
        Ok(Cursor::whole(word, Cursor::constant).map_or_else(|_| self.environment.text(word), Expr::Const))
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Parsed<Expr> {
        if let Some(text) = cursor.quoted()? {
            Ok(self.environment.text(&unescaped(text)))
        } else if cursor.eat("[") {
            cursor.listed("]", |cursor| self.compared(cursor)).map(Expr::List)
        } else if let Some(name) = placeholder_at(cursor.rest) {
            cursor.rest = &cursor.rest[name.len() + "${}".len()..];
            Ok(self.environment.placeholder(name))
        } else if cursor.rest.starts_with(['@', '$']) {
            Ok(Path::read(cursor, "=!<>&|)],", self.data, self.environment)?.value())
        } else {
            cursor.constant().map(Expr::Const)
        }
    }
}

/// Reads `/pattern/flags` as a pattern that has to match the whole text.
fn regular_expression(cursor: &mut Cursor) -> Parsed<Pattern> {
    cursor.expect("/")?;
    let pattern = cursor.until(|letter| letter == '/');
    cursor.expect("/")?;
    Pattern::new(&format!("^(?{}:{pattern})$", cursor.take_while(char::is_alphabetic)))
}
