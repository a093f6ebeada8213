//! Parses a VBScript condition, and lowers it in the same pass.

use everypath_core::expr::{Expr, Kinds, Op, Value};
use everypath_core::source::TokenCursor;

use super::functions::Functions;
use super::operators::{Typed, binary};
use super::tokens::{Token, tokens};

/// How deep a condition may nest, and how many subexpressions its lowered form may have. A condition that exceeds
/// either limit is refused with an error.
const MAX_DEPTH: usize = 40;
const MAX_PARTS: usize = 2_000;

/// VBScript's binary operators, grouped by precedence from the lowest to the highest.
const LEVELS: &[&[&str]] = &[
    &["imp"],
    &["eqv"],
    &["xor"],
    &["or"],
    &["and"],
    &["=", "<>", "><", "<", ">", "<=", "=<", ">=", "=>"],
    &["&"],
    &["+", "-"],
    &["mod"],
    &["\\"],
    &["*", "/"],
    &["^"],
];
/// The indices in [`LEVELS`] of the comparisons and of `^`.
const COMPARISONS: usize = 5;
const POWERS: usize = 11;

type Lookup<'a> = dyn FnMut(&str) -> Result<Typed, String> + 'a;

/// Lowers a condition to an expression that gives a boolean or null. `data` gives what `<NAME>` stands for, and `clock`
/// is the current date and time.
pub fn condition(text: &str, clock: &Expr, data: &mut Lookup) -> Result<Expr, String> {
    let tokens = tokens(text)?;
    let functions = Functions::new(clock, &tokens);
    let mut parser = Parser { tokens: TokenCursor::new(text, tokens), data, functions, depth: 0 };
    let whole = parser.expression(0)?;
    match parser.tokens.peek(0) {
        None => Ok(whole.converted(Kinds::BOOL)),
        extra => Err(unexpected(extra, "an operator")),
    }
}

struct Parser<'t, 'd, 'l> {
    tokens: TokenCursor<'t, Token<'t>>,
    data: &'d mut Lookup<'l>,
    functions: Functions,
    depth: usize,
}

impl Parser<'_, '_, '_> {
    fn eat(&mut self, word: &'static str) -> bool {
        self.tokens.eat(&Token::Word(word))
    }

    /// Parses an expression, stopping at the first binary operator whose precedence is lower than `level`, an index
    /// into [`LEVELS`].
    fn expression(&mut self, level: usize) -> Result<Typed, String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err("it is nested too deeply".to_owned());
        }
        let mut left = self.operand()?;
        while let Some(Token::Word(word)) = self.tokens.peek(0) {
            let symbol = word.to_lowercase();
            let Some(found) =
                LEVELS.iter().position(|symbols| symbols.contains(&symbol.as_str())).filter(|found| *found >= level)
            else {
                break;
            };
            self.tokens.skip(1);
            left = bounded(binary(&symbol, left, self.expression(found + 1)?))?;
        }
        self.depth -= 1;
        bounded(left)
    }

    fn operand(&mut self) -> Result<Typed, String> {
        let word = match self.tokens.take(|token| Some(token.clone())) {
            Some(Token::Data(name)) => return (self.data)(name),
            Some(Token::Literal(value)) => return Ok(Typed::constant(value)),
            Some(Token::Word(word)) => word,
            None => return Err(unexpected(None, "a value")),
        };
        Ok(match word.to_lowercase().as_str() {
            "(" => {
                let inner = self.expression(0)?;
                self.close()?;
                inner
            }
            "not" => {
                Typed::new(Expr::apply(Op::Not, [self.expression(COMPARISONS)?.converted(Kinds::BOOL)]), Kinds::BOOL)
            }
            "+" => self.expression(POWERS)?,
            "-" => match self.expression(POWERS)? {
                Typed { expr: Expr::Const(Value::Number(number)), .. } => Typed::constant((-number).into()),
                other => binary("-", Typed::constant(0.into()), other),
            },
            "true" => Typed::constant(Value::TRUE),
            "false" => Typed::constant(Value::FALSE),
            "null" => Typed::constant(Value::Null),
            "empty" | "vbnullstring" => Typed::constant("".into()),
            _ if word.starts_with(char::is_alphabetic) => {
                let arguments = self.arguments()?;
                self.functions.call(word, arguments)?
            }
            _ => return Err(unexpected(Some(&Token::Word(word)), "a value")),
        })
    }

    fn arguments(&mut self) -> Result<Vec<Typed>, String> {
        let mut arguments = Vec::new();
        if self.eat("(") && !self.eat(")") {
            arguments.push(self.expression(0)?);
            while self.eat(",") {
                arguments.push(self.expression(0)?);
            }
            self.close()?;
        }
        Ok(arguments)
    }

    fn close(&mut self) -> Result<(), String> {
        if self.eat(")") { Ok(()) } else { Err(unexpected(self.tokens.peek(0), "`)`")) }
    }
}

fn bounded(value: Typed) -> Result<Typed, String> {
    let mut parts = 0;
    value.expr.walk(&mut |_| parts += 1);
    if parts > MAX_PARTS { Err("it is too long".to_owned()) } else { Ok(value) }
}

fn unexpected(token: Option<&Token>, wanted: &str) -> String {
    match token {
        None => format!("it ends where {wanted} should follow"),
        Some(Token::Data(name)) => format!("it has `<{name}>` where {wanted} should be"),
        Some(Token::Literal(value)) => format!("it has `{value}` where {wanted} should be"),
        Some(Token::Word(word)) => format!("it has `{word}` where {wanted} should be"),
    }
}
