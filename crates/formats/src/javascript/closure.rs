//! A common type for JavaScript's arrow functions, function expressions and function declarations, so that other code
//! can treat them alike.

use oxc_ast::ast::{BindingPattern, Expression, FormalParameters, Function, Statement};

/// A function that the script defines, with no rest parameter and no default arguments.
#[derive(Clone)]
pub(super) struct Closure<'n, 'a> {
    pub parameters: Vec<&'n BindingPattern<'a>>,
    pub body: Body<'n, 'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Body<'n, 'a> {
    Statements(&'n [Statement<'a>]),
    Result(&'n Expression<'a>),
}

impl<'n, 'a> Closure<'n, 'a> {
    pub fn of(expression: &'n Expression<'a>) -> Option<Self> {
        match expression {
            Expression::FunctionExpression(function) => Self::declared(function),
            Expression::ArrowFunctionExpression(arrow) if !arrow.r#async => {
                let body = match arrow.body.as_expression() {
                    Some(result) => Body::Result(result),
                    None => Body::Statements(&arrow.body.as_function_body()?.statements[..]),
                };
                Self::new(&arrow.params, body)
            }
            _ => None,
        }
    }

    pub fn declared(function: &'n Function<'a>) -> Option<Self> {
        if function.r#async || function.generator {
            return None;
        }
        let body = function.body.as_ref()?;
        Self::new(&function.params, Body::Statements(&body.statements[..]))
    }

    fn new(parameters: &'n FormalParameters<'a>, body: Body<'n, 'a>) -> Option<Self> {
        let plain = parameters.rest.is_none() && parameters.items.iter().all(|item| item.initializer.is_none());
        plain.then(|| Self { parameters: parameters.items.iter().map(|item| &item.pattern).collect(), body })
    }
}
