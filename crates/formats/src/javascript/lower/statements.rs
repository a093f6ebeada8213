//! Lowers the body of a function: declarations, assignments to its own variables, `if`, `switch`,
//! `return` and `throw`.

use everypath_core::expr::{Expr, Kinds, Text};
use oxc_ast::ast::{
    AssignmentExpression, AssignmentTarget, BindingPattern, Expression, Statement, SwitchStatement, VariableDeclarator,
};

use super::operators::{computed, equal};
use super::{Lowering, is_cheap, property};
use crate::javascript::builtins::to_text;
use crate::javascript::closure::{Body, Closure};
use crate::javascript::sandbox;
use crate::javascript::want::Want;

/// Limits how many temporary values (one for each computed declaration or assignment) a sequence of statements may
/// need, and how many cases a `switch` may have. Each nests the lowered expression one level deeper. A function over
/// the limit is not lowered, and the embedded JavaScript engine runs it.
const MAX_BINDINGS: usize = 100;

/// One thing that is still to be lowered in a function's body, such as a statement. Tasks are kept on a stack, with the
/// next one last.
#[derive(Clone, Copy)]
enum Task<'n, 'a> {
    Run(&'n Statement<'a>),
    /// Declares one variable. The flag says whether it may be assigned later.
    Declare(&'n VariableDeclarator<'a>, bool),
    /// Marks the end of a `{ ... }` block. The number is how many variables were in scope before the block; any
    /// declared since then go out of scope.
    CloseBlock(usize),
    /// Ends a branch of an `if` or `switch` that has no `return`. The branch evaluates to an object with the current
    /// values of the function's variables, so that the code after it can read them.
    GiveVariables,
}

type Tasks<'n, 'a> = Vec<Task<'n, 'a>>;
type Bindings = Vec<(Text, Expr)>;

/// An `if` or a `switch`: each condition with its statements, and the statements to run when no condition holds.
struct Choice<'n, 'a> {
    arms: Vec<(Expr, &'n [Statement<'a>])>,
    otherwise: &'n [Statement<'a>],
}

impl Lowering<'_> {
    pub fn function(&mut self, statements: &[Statement], want: Want) -> Option<Expr> {
        self.apply(&Closure { parameters: Vec::new(), body: Body::Statements(statements) }, Vec::new(), want)
    }

    pub fn apply(&mut self, closure: &Closure, arguments: Vec<Expr>, want: Want) -> Option<Expr> {
        let outer = std::mem::take(&mut self.variables);
        let result = self.nested(|it| {
            let mut bindings = Vec::new();
            if arguments.len() != closure.parameters.len() && !closure.parameters.is_empty() {
                return None;
            }
            for (parameter, argument) in closure.parameters.iter().zip(arguments) {
                it.declare(parameter, argument, &mut bindings)?;
            }
            let result = match closure.body {
                Body::Result(result) => it.lower(result, want)?,
                Body::Statements(statements) => it.run(scheduled(Vec::new(), statements)?, want)?,
            };
            Some(bound(bindings, result))
        });
        self.variables = outer;
        result
    }

    /// Lowers the remaining statements of a function, held in `tasks`, to an expression for its return value. Variables
    /// that they declare or assign are put back as they were afterwards, so that another branch can be lowered from the
    /// same point.
    fn run(&mut self, tasks: Tasks, want: Want) -> Option<Expr> {
        let before = (self.names.clone(), self.variables.clone());
        let mut bindings = Vec::new();
        let result = self.nested(|it| it.until_exit(tasks, want, &mut bindings));
        (self.names, self.variables) = before;
        Some(bound(bindings, result?))
    }

    fn until_exit<'n, 'a>(&mut self, mut tasks: Tasks<'n, 'a>, want: Want, bindings: &mut Bindings) -> Option<Expr> {
        let nothing = || if want == Want::Truth { false.into() } else { Expr::MISSING };
        while let Some(task) = tasks.pop() {
            let statement = match task {
                Task::Run(statement) => statement,
                Task::Declare(declarator, assignable) => {
                    let value = declarator.init.as_ref().map_or(Some(Expr::MISSING), |value| self.value(value))?;
                    let first = self.names.len();
                    self.declare(&declarator.id, value, bindings)?;
                    if assignable {
                        self.variables.extend(first..self.names.len());
                    }
                    continue;
                }
                Task::CloseBlock(in_scope) => {
                    self.names.truncate(in_scope);
                    self.variables.retain(|at| *at < in_scope);
                    continue;
                }
                Task::GiveVariables => {
                    return Some(Expr::object(
                        self.variables.iter().map(|&at| (at.to_string(), self.names[at].1.clone())),
                    ));
                }
            };
            let choice = match statement {
                Statement::ReturnStatement(exit) => {
                    return exit.argument.as_ref().map_or_else(|| Some(nothing()), |result| self.lower(result, want));
                }
                Statement::ThrowStatement(throw) => return self.throw(&throw.argument),
                Statement::IfStatement(choice) => Choice {
                    arms: vec![(self.lower(&choice.test, Want::Truth)?, std::slice::from_ref(&choice.consequent))],
                    otherwise: choice.alternate.as_slice(),
                },
                Statement::SwitchStatement(switch) => self.switch(switch, bindings)?,
                _ => {
                    tasks = self.plain(statement, tasks, bindings)?;
                    continue;
                }
            };
            if returns(statement) {
                return self.choose(choice, &tasks, want);
            }
            let after = self.choose(choice, &[Task::GiveVariables], Want::Value)?;
            let after = self.define(after, bindings)?;
            for &at in &self.variables {
                self.names[at].1 = after.clone().field(at.to_string());
            }
        }
        Some(nothing())
    }

    /// Lowers a statement that neither branches nor returns, such as an assignment. Returns `tasks`, the stack of work
    /// still to be lowered, with the statement's parts pushed onto it if it is a block or a declaration.
    fn plain<'n, 'a>(
        &mut self,
        statement: &'n Statement<'a>,
        mut tasks: Tasks<'n, 'a>,
        bindings: &mut Bindings,
    ) -> Option<Tasks<'n, 'a>> {
        match statement {
            Statement::EmptyStatement(_) => {}
            Statement::BlockStatement(block) => {
                tasks.push(Task::CloseBlock(self.names.len()));
                return scheduled(tasks, &block.body);
            }
            // A `var` inside a block stays visible after the block ends. That is not modelled, so such a declaration is
            // not lowered.
            Statement::VariableDeclaration(all)
                if !all.kind.is_var() || !tasks.iter().any(|task| matches!(task, Task::CloseBlock(_))) =>
            {
                tasks.extend(all.declarations.iter().rev().map(|one| Task::Declare(one, !all.kind.is_const())));
            }
            Statement::ExpressionStatement(statement) => match &statement.expression {
                Expression::AssignmentExpression(assignment) => self.assign(assignment, bindings)?,
                _ => return None,
            },
            _ => return None,
        }
        Some(tasks)
    }

    fn choose<'n, 'a>(&mut self, choice: Choice<'n, 'a>, rest: &[Task<'n, 'a>], want: Want) -> Option<Expr> {
        let rest = [rest, &[Task::CloseBlock(self.names.len())]].concat();
        let mut result = self.run(scheduled(rest.clone(), choice.otherwise)?, want)?;
        for (condition, statements) in choice.arms.into_iter().rev() {
            result = Expr::when(condition, self.run(scheduled(rest.clone(), statements)?, want)?, result);
        }
        Some(result)
    }

    /// Lowers the tests of a `switch`. Gives `None` if a `case` that has statements falls through to the next.
    fn switch<'n, 'a>(&mut self, switch: &'n SwitchStatement<'a>, bindings: &mut Bindings) -> Option<Choice<'n, 'a>> {
        let subject = self.value(&switch.discriminant)?;
        if switch.cases.len() > MAX_BINDINGS {
            return None;
        }
        let subject = self.define(subject, bindings)?;
        let (mut choice, mut tests) = (Choice { arms: Vec::new(), otherwise: &[] }, Vec::new());
        for (at, case) in switch.cases.iter().enumerate() {
            let is_last = at + 1 == switch.cases.len();
            let statements = match &case.consequent[..] {
                [Statement::BlockStatement(block)] => &block.body[..],
                statements => statements,
            };
            match &case.test {
                Some(test) => tests.push(equal(subject.clone(), self.value(test)?, true)),
                None if is_last => {}
                None => return None,
            }
            let statements = match statements {
                [] if !is_last => continue,
                [work @ .., Statement::BreakStatement(exit)] if exit.label.is_none() => work,
                [.., Statement::ReturnStatement(_) | Statement::ThrowStatement(_)] => statements,
                _ if is_last => statements,
                _ => return None,
            };
            match case.test {
                Some(_) => choice.arms.push((Expr::any(std::mem::take(&mut tests)), statements)),
                None => choice.otherwise = statements,
            }
        }
        Some(choice)
    }

    fn throw(&mut self, thrown: &Expression) -> Option<Expr> {
        let message = match thrown {
            Expression::NewExpression(new) if self.is_global(&new.callee, "Error") => {
                new.arguments.first()?.as_expression()?
            }
            _ => thrown,
        };
        Some(Expr::fail(sandbox::ERROR, to_text(self.value(message)?), false))
    }

    fn assign(&mut self, assignment: &AssignmentExpression, bindings: &mut Bindings) -> Option<()> {
        let AssignmentTarget::AssignmentTargetIdentifier(target) = &assignment.left else { return None };
        let at = self.names.iter().rposition(|(name, _)| *name == target.name.as_str());
        let at = at.filter(|at| self.variables.contains(at))?;
        let mut value = self.value(&assignment.right)?;
        if !assignment.operator.is_assign() {
            value = computed(assignment.operator.to_binary_operator()?, self.names[at].1.clone(), value)?;
        }
        self.names[at].1 = self.define(value, bindings)?;
        Some(())
    }

    fn declare(&mut self, pattern: &BindingPattern, value: Expr, bindings: &mut Bindings) -> Option<()> {
        let value = self.define(value, bindings)?;
        match pattern {
            BindingPattern::BindingIdentifier(identifier) => self.names.push((identifier.name.as_str().into(), value)),
            BindingPattern::AssignmentPattern(defaulted) => {
                let value = Expr::when(value.clone().is(Kinds::MISSING), self.value(&defaulted.right)?, value);
                self.declare(&defaulted.left, value, bindings)?;
            }
            BindingPattern::ObjectPattern(object) if object.rest.is_none() => {
                for field in &object.properties {
                    let key = field.key.static_name()?;
                    let part = property(self.present(value.clone(), &key)?, &key)?;
                    self.declare(&field.value, part, bindings)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Adds a temporary variable that holds `value` to `bindings`, and returns an expression that reads it. A trivial
    /// `value`, such as a constant, is returned as it is. Returns `None` if there are too many temporaries.
    fn define(&mut self, value: Expr, bindings: &mut Bindings) -> Option<Expr> {
        if is_cheap(&value) {
            return Some(value);
        }
        let name = self.fresh();
        bindings.push((name.clone(), value));
        (bindings.len() <= MAX_BINDINGS).then_some(Expr::Name(name))
    }
}

/// Pushes `statements` onto `tasks`, the stack of work still to be lowered. Returns `None` if one of them declares a
/// function: JavaScript allows a call above the declaration, and the lowering does not support that.
fn scheduled<'n, 'a>(mut tasks: Tasks<'n, 'a>, statements: &'n [Statement<'a>]) -> Option<Tasks<'n, 'a>> {
    tasks.extend(statements.iter().rev().map(Task::Run));
    (!statements.iter().any(|statement| matches!(statement, Statement::FunctionDeclaration(_)))).then_some(tasks)
}

fn bound(bindings: Bindings, result: Expr) -> Expr {
    bindings.into_iter().rfold(result, |body, (name, value)| Expr::bind(name, value, body))
}

fn returns(statement: &Statement) -> bool {
    match statement {
        Statement::ReturnStatement(_) => true,
        Statement::BlockStatement(block) => block.body.iter().any(returns),
        Statement::IfStatement(choice) => returns(&choice.consequent) || choice.alternate.iter().any(returns),
        Statement::SwitchStatement(switch) => switch.cases.iter().flat_map(|case| &case.consequent).any(returns),
        _ => false,
    }
}
