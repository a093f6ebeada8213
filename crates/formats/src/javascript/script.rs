//! Defines `Script`, a piece of JavaScript whose syntax has been checked. It can be lowered to an expression, or
//! analysed to guess the types of the data that it reads.

use std::fmt;
use std::sync::LazyLock;

use everypath_core::expr::{Expr, Text};
use everypath_core::source::Line;
use oxc_allocator::Allocator;
use oxc_ast::ast::Statement;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use regex::Regex;

use super::lower::Lowering;
use super::usage::Usage;
use super::want::Want;
use super::{Observations, ObservedValue, Scope, sandbox};

const MAX_BYTES: usize = 100_000;

/// The length up to which a script is parsed on the current stack. The parser is recursive and does not limit nesting,
/// so a longer script gets a stack whose size grows with its length.
const SHORT: usize = 160;
const STACK_PER_BYTE: usize = 8 << 10;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    /// How many lines of the script come before the error.
    pub lines_in: Line,
}

#[derive(Clone, Debug)]
pub struct Script {
    /// The body of a function, with blanks in place of its comments.
    body: String,
    /// The text by which reports refer to the script.
    name: Text,
}

impl Script {
    pub fn expression(text: &str) -> Result<Self, SyntaxError> {
        let check = |allocator: &Allocator| {
            let errors = Parser::new(allocator, text, SourceType::cjs()).parse_expression().err()?.into_vec();
            Some(errors.first()?.to_string())
        };
        match with_enough_stack(text, check)? {
            Some(message) => Err(SyntaxError { message, lines_in: 0 }),
            None => Ok(Self { name: text.trim().into(), ..Self::body(&format!("return ({text}\n);"))? }),
        }
    }

    /// Parses the statements of a function body.
    pub fn body(text: &str) -> Result<Self, SyntaxError> {
        with_enough_stack(text, |allocator| {
            let parsed = parser(allocator, text).parse();
            if let Some(error) = parsed.diagnostics.errors().next() {
                let offset = error.labels.first().map_or(0, |label| label.offset() as usize);
                let lines_in = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as Line;
                return Err(SyntaxError { message: error.to_string(), lines_in });
            }
            let mut body = text.as_bytes().to_vec();
            for comment in &parsed.program.comments {
                let bytes = body[comment.span.start as usize..comment.span.end as usize].iter_mut();
                bytes.filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            }
            let body = String::from_utf8_lossy(&body).into_owned();
            Ok(Self { name: body.trim().into(), body })
        })?
    }

    /// An expression for what the script returns, converted as `JSON.parse(JSON.stringify(result))` would convert it.
    pub fn value(&self, scope: &Scope) -> Expr {
        self.lower(scope, Want::Json)
    }

    /// An expression for whether the script returns a truthy value.
    pub fn condition(&self, scope: &Scope) -> Expr {
        self.lower(scope, Want::Truth)
    }

    /// Records in `observations` how the script uses its data, from which types are guessed later. Returns the id under
    /// which the script's result is recorded.
    pub fn observe(&self, observations: &mut Observations, names: &[(Text, ObservedValue)]) -> ObservedValue {
        let observed = self.parsed(|statements| Usage::new(observations, names).function(statements));
        observed.unwrap_or_else(|| observations.unknown())
    }

    /// Records in `observations` how the script uses its data, for a script that is a single expression used as a
    /// condition.
    pub fn observe_test(&self, observations: &mut Observations, names: &[(Text, ObservedValue)]) {
        self.parsed(|statements| {
            if let [Statement::ReturnStatement(exit)] = statements
                && let Some(test) = &exit.argument
            {
                Usage::new(observations, names).test(test);
            }
        });
    }

    /// The fields that the script reads from `name`, as `name.field` or `name['field']`, in order.
    pub fn fields_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        static READ: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?:^|\.\.\.|[^\w$.])([\w$]+)\s*(?:\??\.\s*([\w$]+)|(?:\?\.)?\[\s*['"`]([\w$]+)['"`]\s*\])"#)
                .expect("the pattern is valid")
        });
        let reads = READ.captures_iter(&self.body).filter(move |read| &read[1] == name);
        reads.filter_map(|read| Some(read.get(2).or(read.get(3))?.as_str()))
    }

    /// How often a word occurs in the script, outside comments.
    pub fn mentions(&self, word: &str) -> usize {
        sandbox::words(&self.body).filter(|other| *other == word).count()
    }

    fn lower(&self, scope: &Scope, want: Want) -> Expr {
        let in_engine = || sandbox::call(&self.name, &self.body, want, &scope.names, &scope.clock);
        let lowered = self.parsed(|statements| Lowering::new(&self.body, scope).function(statements, want));
        let Some(lowered) = lowered.flatten() else { return in_engine() };
        let (unusual, mut gives_up) = (Expr::unusual(), false);
        lowered.walk(&mut |part| gives_up |= *part == unusual);
        if gives_up { lowered.with_fallback(in_engine()) } else { lowered }
    }

    fn parsed<T: Send>(&self, read: impl FnOnce(&[Statement]) -> T + Send) -> Option<T> {
        with_enough_stack(&self.body, |allocator| read(&parser(allocator, &self.body).parse().program.body)).ok()
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn parser<'a>(allocator: &'a Allocator, text: &'a str) -> Parser<'a> {
    let options = ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    Parser::new(allocator, text, SourceType::cjs()).with_options(options)
}

/// Runs `parse` on a stack that is large enough for `text`. Fails if the text is too long.
fn with_enough_stack<T: Send>(text: &str, parse: impl FnOnce(&Allocator) -> T + Send) -> Result<T, SyntaxError> {
    let too_long = || SyntaxError { message: format!("the code is longer than {MAX_BYTES} bytes"), lines_in: 0 };
    let parse = || parse(&Allocator::default());
    match text.len() {
        length if length <= SHORT => Ok(parse()),
        length if length > MAX_BYTES => Err(too_long()),
        length => std::thread::scope(|threads| {
            let builder = std::thread::Builder::new().stack_size((4 << 20) + length * STACK_PER_BYTE);
            let thread = builder.spawn_scoped(threads, parse).map_err(|_| too_long())?;
            Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        }),
    }
}
