//! Parses FEEL text into a syntax tree, by precedence climbing.

use super::cursor::Cursor;
use super::scope::MultiWordNames;
use super::syntax::{Argument, Quantifier, Syntax, Tests};
use super::{Error, functions};
use crate::expr::{Comparison, Kinds, Op, Relation, Text, Time, Unit, Value};

/// How deep brackets and `if`s may nest. A deeper expression is refused with an error.
const MAX_NESTING: usize = 100;
/// How many levels the syntax tree may have before the expression is refused. Each operator of a chain such as `a + b +
/// c` adds a level.
const MAX_HEIGHT: usize = 250;

const KEYWORDS: [&str; 8] = ["and", "or", "then", "else", "in", "return", "satisfies", "between"];

const RELATIONS: [(&str, Relation); 6] = [
    ("<=", Relation::Order(Comparison::AtMost)),
    (">=", Relation::Order(Comparison::AtLeast)),
    ("<", Relation::Order(Comparison::Less)),
    (">", Relation::Order(Comparison::Greater)),
    ("!=", Relation::NotEqual),
    ("=", Relation::Equal),
];

const TYPES: [(&str, Kinds); 11] = [
    ("number", Kinds::NUMBER),
    ("string", Kinds::TEXT),
    ("boolean", Kinds::BOOL),
    ("list", Kinds::LIST),
    ("context", Kinds::OBJECT),
    ("date and time", Kinds::DATE_TIME),
    ("date", Kinds::DATE),
    ("time", Kinds::CLOCK),
    ("days and time duration", Kinds::DURATION),
    ("years and months duration", Kinds::MONTHS),
    ("Any", Kinds::BOOL.or(Kinds::NUMBER).or(Kinds::TEXT).or(Kinds::CONTAINER).or(Kinds::TIME)),
];

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Or,
    And,
    Relation,
    Sum,
    Product,
    Power,
    Operand,
}

type Parsed = Result<Syntax, Error>;

pub(super) struct Parser<'a> {
    cursor: Cursor<'a>,
    known: &'a MultiWordNames,
    /// The names of several words that this expression itself declares as object keys, such as `first name` in `{first
    /// name: "Ada"}`.
    declared: MultiWordNames,
    nesting: usize,
    /// The height of the tallest syntax tree that has been parsed so far at this level of nesting. An expression whose
    /// tree grows taller than `MAX_HEIGHT` is refused.
    height: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, known: &'a MultiWordNames) -> Self {
        Self { cursor: Cursor::new(text), known, declared: MultiWordNames::default(), nesting: 0, height: 0 }
    }

    pub fn whole_expression(mut self) -> Parsed {
        let syntax = self.expression()?;
        self.finish(syntax)
    }

    pub fn whole_tests(mut self) -> Result<Tests, Error> {
        if self.cursor.past("-").unwrap_or(self.cursor).at_end() {
            return Ok(Tests::Anything);
        }
        let start = self.cursor;
        if self.cursor.eat("not (") {
            let tests = self.separated(")", Self::expression)?;
            if self.cursor.at_end() {
                return Ok(Tests::NoneOf(tests));
            }
            self.cursor = start;
        }
        let mut tests = vec![self.expression()?];
        while self.cursor.eat(",") {
            tests.push(self.expression()?);
        }
        self.finish(Tests::AnyOf(tests))
    }

    fn finish<T>(self, read: T) -> Result<T, Error> {
        if self.cursor.at_end() { Ok(read) } else { Err(self.cursor.unexpected("an operator")) }
    }

    fn expression(&mut self) -> Parsed {
        self.expression_at(Precedence::Or)
    }

    /// Parses an expression whose operators bind at least as tightly as `level`.
    fn expression_at(&mut self, level: Precedence) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Error::too_deep());
        }
        let beside = std::mem::take(&mut self.height);
        let mut syntax = self.operand()?;
        loop {
            self.height += 1;
            if self.height > MAX_HEIGHT {
                return Err(Error::too_deep());
            }
            syntax = match self.next_level().filter(|next| *next >= level) {
                Some(Precedence::Or) => self.connective(syntax, "or", Op::Or, Precedence::And)?,
                Some(Precedence::And) => self.connective(syntax, "and", Op::And, Precedence::Relation)?,
                Some(Precedence::Relation) => self.relation(syntax)?,
                Some(Precedence::Operand) => self.suffix(syntax)?,
                Some(_) => self.arithmetic(syntax)?,
                None => break,
            };
        }
        self.height = self.height.max(beside);
        self.nesting -= 1;
        Ok(syntax)
    }

    fn next_level(&self) -> Option<Precedence> {
        let cursor = self.cursor;
        match cursor.peek()? {
            '.' => (!cursor.sees("..")).then_some(Precedence::Operand),
            '[' => (!self.sees_open_end()).then_some(Precedence::Operand),
            '*' if cursor.sees("**") => Some(Precedence::Power),
            '*' | '/' => Some(Precedence::Product),
            '+' | '-' => Some(Precedence::Sum),
            '<' | '>' | '=' | '!' => self.next_relation().map(|_| Precedence::Relation),
            _ => match cursor.word() {
                "or" => Some(Precedence::Or),
                "and" => Some(Precedence::And),
                "in" | "between" | "instance" => Some(Precedence::Relation),
                _ => None,
            },
        }
    }

    /// Whether the `[` that comes next closes a range, as in `[1..5[`.
    fn sees_open_end(&self) -> bool {
        let ends = |after: Cursor| after.peek().is_none_or(|next| ",)]}".contains(next));
        self.cursor.past("[").is_some_and(|after| ends(after) || KEYWORDS.contains(&after.word()))
    }

    fn next_relation(&self) -> Option<(Relation, Cursor<'a>)> {
        if self.cursor.sees("==") || self.cursor.sees("<>") {
            return None;
        }
        RELATIONS.iter().find_map(|(sign, relation)| Some((*relation, self.cursor.past(sign)?)))
    }

    fn connective(&mut self, first: Syntax, word: &str, op: Op, tighter: Precedence) -> Parsed {
        let mut operands = vec![first];
        while self.cursor.eat(word) {
            operands.push(self.expression_at(tighter)?);
        }
        Ok(Syntax::Connective(op, operands))
    }

    fn arithmetic(&mut self, left: Syntax) -> Parsed {
        if self.cursor.eat("**") {
            return Ok(Syntax::Power([left, self.expression_at(Precedence::Operand)?].into()));
        }
        let (sign, op, tighter) = match self.cursor.peek() {
            Some('+') => ("+", Op::Add, Precedence::Product),
            Some('-') => ("-", Op::Subtract, Precedence::Product),
            Some('*') => ("*", Op::Multiply, Precedence::Power),
            _ => ("/", Op::Divide, Precedence::Power),
        };
        self.cursor.expect(sign)?;
        Ok(Syntax::Arithmetic(op, [left, self.expression_at(tighter)?].into()))
    }

    fn relation(&mut self, left: Syntax) -> Parsed {
        if let Some((relation, past)) = self.next_relation() {
            self.cursor = past;
            return Ok(Syntax::Relation(relation, [left, self.expression_at(Precedence::Sum)?].into()));
        }
        if self.cursor.eat("between") {
            let low = self.expression_at(Precedence::Sum)?;
            self.cursor.expect("and")?;
            let range = Syntax::Range(
                [Comparison::AtLeast, Comparison::AtMost],
                [low, self.expression_at(Precedence::Sum)?].into(),
            );
            return Ok(Syntax::In(left.into(), vec![range]));
        }
        if self.cursor.eat("in") {
            return Ok(Syntax::In(left.into(), self.tests_after_in()?));
        }
        self.cursor.expect("instance of")?;
        match TYPES.iter().find(|(name, _)| self.cursor.eat(name)) {
            Some((_, kinds)) if !self.cursor.sees("<") => Ok(Syntax::InstanceOf(left.into(), *kinds)),
            _ => Err(Error::new("`instance of` is only supported for the plain built-in types")),
        }
    }

    fn tests_after_in(&mut self) -> Result<Vec<Syntax>, Error> {
        if !self.cursor.eat("(") {
            return Ok(vec![self.expression_at(Precedence::Sum)?]);
        }
        let first = self.expression()?;
        if self.cursor.eat("..") {
            return Ok(vec![self.range(Comparison::Greater, first)?]);
        }
        self.following(first, ")")
    }

    fn suffix(&mut self, base: Syntax) -> Parsed {
        if self.cursor.eat(".") {
            return Ok(Syntax::Path(base.into(), self.name()?));
        }
        self.cursor.expect("[")?;
        let selector = self.expression()?;
        self.cursor.expect("]")?;
        Ok(Syntax::Filter([base, selector].into()))
    }

    fn operand(&mut self) -> Parsed {
        if let Some(number) = self.cursor.number()? {
            return Ok(Syntax::Literal(number.into()));
        }
        if let Some(text) = self.cursor.string()? {
            return Ok(Syntax::Literal(text.into()));
        }
        match self.cursor.peek() {
            Some('(' | '[' | ']') => self.bracketed(),
            Some('{') => self.context(),
            Some('@' | '-' | '<' | '>' | '=' | '!') => self.signed_operand(),
            _ => self.word_operand(),
        }
    }

    /// Parses an operand that starts with a sign: a negation, an `@"…"` time, or a test such as `< 5`.
    fn signed_operand(&mut self) -> Parsed {
        if self.cursor.eat("-") {
            return Ok(Syntax::Negative(self.expression_at(Precedence::Operand)?.into()));
        }
        if self.cursor.eat("@") {
            let text = self.cursor.string()?.ok_or_else(|| self.cursor.unexpected("a text"))?;
            let time = Unit::ALL.into_iter().find_map(|unit| Time::parse(unit, &text));
            let error = || Error::new(format!("\"{text}\" is no ISO 8601 date, time or duration"));
            return time.map(|time| Syntax::Literal(time.into())).ok_or_else(error);
        }
        let (relation, past) = self.next_relation().ok_or_else(|| self.cursor.unexpected("a value"))?;
        self.cursor = past;
        Ok(Syntax::Bound(relation, self.expression_at(Precedence::Sum)?.into()))
    }

    fn bracketed(&mut self) -> Parsed {
        if self.cursor.eat("[ ]") {
            return Ok(Syntax::List(Vec::new()));
        }
        let opening = ["(", "[", "]"].into_iter().find(|bracket| self.cursor.eat(bracket));
        let first = self.expression()?;
        match (opening, self.cursor.eat("..")) {
            (Some("["), true) => self.range(Comparison::AtLeast, first),
            (_, true) => self.range(Comparison::Greater, first),
            (Some("["), _) => self.following(first, "]").map(Syntax::List),
            (Some("("), _) => self.cursor.expect(")").map(|()| first),
            _ => Err(self.cursor.unexpected("`..`")),
        }
    }

    fn range(&mut self, above: Comparison, low: Syntax) -> Parsed {
        let high = self.expression_at(Precedence::Sum)?;
        let below = match ["]", ")", "["].into_iter().find(|bracket| self.cursor.eat(bracket)) {
            Some("]") => Comparison::AtMost,
            Some(_) => Comparison::Less,
            None => return Err(self.cursor.unexpected("`]` or `)`")),
        };
        Ok(Syntax::Range([above, below], [low, high].into()))
    }

    fn context(&mut self) -> Parsed {
        self.cursor.expect("{")?;
        let entries = self.separated("}", |parser| {
            let key = match parser.cursor.string()?.or_else(|| parser.cursor.words_before(":")) {
                Some(key) => key,
                None => parser.name()?,
            };
            parser.cursor.expect(":")?;
            parser.declared.add(&key);
            Ok((key, parser.expression()?))
        });
        entries.map(Syntax::Context)
    }

    /// Parses an operand that starts with a word: a construct such as `if` or `for`, a literal such as `true`, a
    /// variable or a call.
    fn word_operand(&mut self) -> Parsed {
        if self.cursor.peek() == Some('`') || self.long_name().is_some() {
            return self.named();
        }
        let word = self.cursor.word();
        let literal = match word {
            "true" => Value::TRUE,
            "false" => Value::FALSE,
            "null" => Value::Null,
            "if" => return self.conditional(),
            "for" => return self.iteration(word, Quantifier::For, "return"),
            "some" => return self.iteration(word, Quantifier::Some, "satisfies"),
            "every" => return self.iteration(word, Quantifier::Every, "satisfies"),
            "function" if self.cursor.sees("function (") => return self.function(),
            "" => return Err(self.cursor.unexpected("a value")),
            _ if KEYWORDS.contains(&word) => return Err(self.cursor.unexpected("a value")),
            _ => return self.named(),
        };
        self.cursor.expect(word)?;
        Ok(Syntax::Literal(literal))
    }

    fn conditional(&mut self) -> Parsed {
        let mut part = |word| self.cursor.expect(word).and_then(|()| self.expression());
        Ok(Syntax::If([part("if")?, part("then")?, part("else")?].into()))
    }

    fn iteration(&mut self, opening: &str, quantifier: Quantifier, closing: &str) -> Parsed {
        self.cursor.expect(opening)?;
        let variables = self.separated(closing, |parser| {
            let name = parser.name()?;
            parser.cursor.expect("in")?;
            let over = parser.expression()?;
            if !parser.cursor.eat("..") {
                return Ok((name, over));
            }
            Ok((name, Syntax::Range([Comparison::AtLeast, Comparison::AtMost], [over, parser.expression()?].into())))
        })?;
        self.height += variables.len();
        Ok(Syntax::Iteration(quantifier, variables, self.expression()?.into()))
    }

    fn function(&mut self) -> Parsed {
        self.cursor.expect("function (")?;
        let parameters = self.separated(")", Self::name)?;
        Ok(Syntax::Function(parameters, self.expression()?.into()))
    }

    /// Parses a variable or a function call.
    fn named(&mut self) -> Parsed {
        let name = match self.called_name() {
            Some(name) => name,
            None => self.name()?,
        };
        if !self.cursor.eat("(") {
            return Ok(Syntax::Name(name));
        }
        let arguments = self.separated(")", |parser| {
            let name = match parser.cursor.words_before(":") {
                Some(name) if parser.cursor.eat(":") => Some(name),
                _ => None,
            };
            Ok(Argument { name, value: parser.expression()? })
        })?;
        Ok(Syntax::Call(name, arguments))
    }

    /// Reads the words before a `(` as one function name, as in `string length(x)`. `None` if a keyword among them
    /// shows that they are not one name, as in `a and not(b)`.
    fn called_name(&mut self) -> Option<Text> {
        let mut cursor = self.cursor;
        let name = cursor.words_before("(")?;
        let is_one = functions::find(&name).is_some() || !name.split(' ').any(|word| KEYWORDS.contains(&word));
        if !is_one {
            return None;
        }
        self.cursor = cursor;
        Some(name)
    }

    fn name(&mut self) -> Result<Text, Error> {
        if let Some(name) = self.cursor.quoted_name()? {
            return Ok(name);
        }
        let name = self.long_name().unwrap_or_else(|| self.cursor.word().into());
        if name.is_empty() {
            return Err(self.cursor.unexpected("a name"));
        }
        self.cursor.expect(&name).map(|()| name)
    }

    /// The known name of several words, such as `first name`, with which the unread text starts. If several match, the
    /// longest is returned.
    fn long_name(&self) -> Option<Text> {
        let first_of = |names: &'_ MultiWordNames| {
            names.starting_with(self.cursor.word()).iter().find(|name| self.cursor.sees(name)).cloned()
        };
        first_of(self.known).into_iter().chain(first_of(&self.declared)).max_by_key(|name| name.len())
    }

    /// Parses items that are separated by commas, up to and including `closing`.
    fn separated<T>(&mut self, closing: &str, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.cursor.eat(closing) {
            if !items.is_empty() && !self.cursor.eat(",") {
                return Err(self.cursor.unexpected(&format!("`,` or `{closing}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses the rest of a comma-separated list that starts with `first`, up to and including `closing`.
    fn following(&mut self, first: Syntax, closing: &str) -> Result<Vec<Syntax>, Error> {
        let mut items = vec![first];
        while self.cursor.eat(",") {
            items.push(self.expression()?);
        }
        self.cursor.expect(closing).map(|()| items)
    }
}
