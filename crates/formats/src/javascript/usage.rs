//! Follows data through a script, lowered or not, and notes what the script takes it to be.

use everypath_core::expr::{Kinds, Text, Value};
use oxc_ast::ast::{
    ArrayExpressionElement, AssignmentTarget, BinaryExpression, BinaryOperator, BindingPattern, CallExpression,
    ChainElement, Expression, ForStatementLeft, MemberExpression, ObjectPropertyKind, Statement,
};

use super::calls::METHODS;
use super::closure::{Body, Closure};
use super::operators::kinds_of_type;
use super::{Shape, Shapes};

/// How deep, and through how many parts, the data is followed.
const MAX_DEPTH: usize = 60;
const MAX_PARTS: usize = 100_000;

pub(super) struct Usage<'s, 'n, 'a> {
    shapes: &'s mut Shapes,
    names: Vec<(Text, Shape)>,
    functions: Vec<(Text, Closure<'n, 'a>)>,
    /// What the current function returns.
    results: Vec<Shape>,
    depth: usize,
    parts: usize,
}

impl<'s, 'n, 'a> Usage<'s, 'n, 'a> {
    pub fn new(shapes: &'s mut Shapes, names: &[(Text, Shape)]) -> Self {
        Self { shapes, names: names.to_vec(), functions: Vec::new(), results: Vec::new(), depth: 0, parts: 0 }
    }

    pub fn function(&mut self, statements: &'n [Statement<'a>]) -> Shape {
        self.apply(&Closure { parameters: Vec::new(), body: Body::Statements(statements) }, &[])
    }

    fn nested<T>(&mut self, follow: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.parts += 1;
        self.depth += 1;
        let result = (self.depth <= MAX_DEPTH && self.parts <= MAX_PARTS).then(|| follow(self)).flatten();
        self.depth -= 1;
        result
    }

    fn apply(&mut self, closure: &Closure<'n, 'a>, arguments: &[Shape]) -> Shape {
        let (in_sight, outer) = (self.names.len(), std::mem::take(&mut self.results));
        for (at, parameter) in closure.parameters.iter().enumerate() {
            let argument = arguments.get(at).copied().unwrap_or_else(|| self.shapes.unknown());
            self.declare(parameter, argument);
        }
        match closure.body {
            Body::Statements(statements) => self.block(statements),
            Body::Result(result) => self.results = vec![self.shape(result)],
        }
        self.names.truncate(in_sight);
        // Early returns tend to be for what is missing.
        std::mem::replace(&mut self.results, outer).pop().unwrap_or_else(|| self.shapes.unknown())
    }

    fn block(&mut self, statements: &'n [Statement<'a>]) {
        let in_sight = self.names.len();
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement {
                self.functions
                    .extend(function.name().map(|name| name.as_str().into()).zip(Closure::declared(function)));
            }
        }
        statements.iter().for_each(|statement| self.statement(statement));
        self.names.truncate(in_sight);
    }

    fn statement(&mut self, statement: &'n Statement<'a>) {
        self.nested(|it| it.follow_statement(statement));
    }

    fn follow_statement(&mut self, statement: &'n Statement<'a>) -> Option<()> {
        match statement {
            Statement::BlockStatement(block) => self.block(&block.body),
            Statement::TryStatement(attempt) => self.block(&attempt.block.body),
            Statement::ExpressionStatement(statement) => _ = self.shape(&statement.expression),
            Statement::ReturnStatement(exit) => {
                let result = self.shape(exit.argument.as_ref()?);
                self.results.push(result);
            }
            Statement::VariableDeclaration(all) => {
                for one in &all.declarations {
                    let name = one.id.get_identifier_name().map(|name| name.as_str().into());
                    self.functions.extend(name.zip(one.init.as_ref().and_then(Closure::of)));
                    let value =
                        one.init.as_ref().map(|value| self.shape(value)).unwrap_or_else(|| self.shapes.unknown());
                    self.declare(&one.id, value);
                }
            }
            Statement::IfStatement(choice) => {
                self.test(&choice.test);
                [&choice.consequent].into_iter().chain(&choice.alternate).for_each(|side| self.statement(side));
            }
            Statement::SwitchStatement(switch) => {
                let subject = self.shape(&switch.discriminant);
                for case in &switch.cases {
                    case.test.iter().for_each(|test| self.compare(subject, test));
                    self.block(&case.consequent);
                }
            }
            Statement::ForOfStatement(each) => {
                let list = self.shape(&each.right);
                let item = self.shapes.item(list);
                if let ForStatementLeft::VariableDeclaration(variable) = &each.left {
                    self.declare(&variable.declarations.first()?.id, item);
                }
                self.statement(&each.body);
            }
            Statement::ForStatement(repeated) => self.statement(&repeated.body),
            Statement::WhileStatement(repeated) => {
                self.test(&repeated.test);
                self.statement(&repeated.body);
            }
            _ => {}
        }
        Some(())
    }

    fn declare(&mut self, pattern: &'n BindingPattern<'a>, shape: Shape) {
        match pattern {
            BindingPattern::BindingIdentifier(identifier) => self.names.push((identifier.name.as_str().into(), shape)),
            BindingPattern::AssignmentPattern(defaulted) => {
                self.default(shape, &defaulted.right);
                self.declare(&defaulted.left, shape);
            }
            BindingPattern::ObjectPattern(object) => {
                for field in &object.properties {
                    let part = self.shapes.field(shape, &field.key.static_name().unwrap_or_default());
                    self.declare(&field.value, part);
                }
            }
            BindingPattern::ArrayPattern(list) => {
                let item = self.shapes.item(shape);
                list.elements.iter().flatten().for_each(|element| self.declare(element, item));
            }
        }
    }

    fn shape(&mut self, expression: &'n Expression<'a>) -> Shape {
        self.nested(|it| it.follow(expression)).unwrap_or_else(|| self.shapes.unknown())
    }

    fn of_kind(&mut self, kinds: Kinds) -> Shape {
        let shape = self.shapes.unknown();
        self.shapes.expect(shape, kinds);
        shape
    }

    pub fn test(&mut self, expression: &'n Expression<'a>) {
        if let Expression::LogicalExpression(logical) = expression {
            self.nested(|it| Some([&logical.left, &logical.right].map(|side| it.test(side))));
        } else {
            let shape = self.shape(expression);
            self.shapes.test(shape);
        }
    }

    /// Notes that `other` stands in for a value that is not there.
    fn default(&mut self, shape: Shape, other: &'n Expression<'a>) {
        let other = self.shape(other);
        self.shapes.allow_null(shape);
        self.shapes.kinds(other).into_iter().for_each(|kinds| self.shapes.expect(shape, kinds));
    }

    fn compare(&mut self, shape: Shape, other: &'n Expression<'a>) {
        match other {
            Expression::StringLiteral(text) if !text.value.is_empty() => {
                self.shapes.learn(shape, &Value::from(text.value.as_str()))
            }
            _ if other.is_null_or_undefined() => self.shapes.allow_null(shape),
            _ => {
                let other = self.shape(other);
                self.shapes.kinds(other).into_iter().for_each(|kinds| self.shapes.expect(shape, kinds));
            }
        }
    }

    fn follow(&mut self, expression: &'n Expression<'a>) -> Option<Shape> {
        Some(match expression {
            Expression::Identifier(identifier) => {
                self.names.iter().rfind(|(name, _)| *name == identifier.name.as_str())?.1
            }
            Expression::BooleanLiteral(_) => self.of_kind(Kinds::BOOL),
            Expression::NumericLiteral(_) => self.of_kind(Kinds::NUMBER),
            Expression::StringLiteral(_) => self.of_kind(Kinds::TEXT),
            Expression::TemplateLiteral(template) => {
                for part in &template.expressions {
                    let part = self.shape(part);
                    self.shapes.show(part);
                }
                self.of_kind(Kinds::TEXT)
            }
            Expression::ArrayExpression(array) => {
                let items = array.elements.iter().filter_map(|element| match element {
                    ArrayExpressionElement::SpreadElement(spread) => {
                        let list = self.shape(&spread.argument);
                        Some(self.shapes.item(list))
                    }
                    _ => Some(self.shape(element.as_expression()?)),
                });
                let first = items.reduce(|first, _| first);
                self.shapes.list(first)
            }
            Expression::ObjectExpression(object) => self.object(&object.properties),
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                self.test(&unary.argument);
                self.of_kind(Kinds::BOOL)
            }
            Expression::UnaryExpression(unary) => self.shape(&unary.argument),
            Expression::BinaryExpression(binary) => self.binary(binary),
            Expression::LogicalExpression(logical) if logical.operator.is_and() => {
                self.test(&logical.left);
                self.shape(&logical.right)
            }
            Expression::LogicalExpression(logical) => {
                let left = self.shape(&logical.left);
                self.default(left, &logical.right);
                left
            }
            Expression::ConditionalExpression(choice) => {
                self.test(&choice.test);
                let (then, otherwise) = (self.shape(&choice.consequent), self.shape(&choice.alternate));
                let is_empty =
                    choice.consequent.is_literal() || matches!(choice.consequent, Expression::ArrayExpression(_));
                if is_empty { otherwise } else { then }
            }
            Expression::AssignmentExpression(assignment) => {
                let value = self.shape(&assignment.right);
                if let AssignmentTarget::AssignmentTargetIdentifier(target) = &assignment.left {
                    let known = &mut self.names.iter_mut().rfind(|(name, _)| *name == target.name.as_str())?.1;
                    match self.shapes.kinds(*known) {
                        Some(kinds) if !assignment.operator.is_assign() => self.shapes.expect(value, kinds),
                        _ => *known = value,
                    }
                }
                value
            }
            Expression::NewExpression(new) => {
                let first = self.shape(new.arguments.first()?.as_expression()?);
                if new.callee.is_specific_id("Date") && self.shapes.kinds(first) != Some(Kinds::NUMBER) {
                    self.shapes.learn(first, &"2026-01-15T09:30:00Z".into());
                }
                new.callee.is_specific_id("Set").then_some(first)?
            }
            Expression::CallExpression(call) => self.call(call)?,
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(call)?,
                last => self.member(last.as_member_expression()?)?,
            },
            _ => self.member(expression.as_member_expression()?)?,
        })
    }

    fn object(&mut self, properties: &'n [ObjectPropertyKind<'a>]) -> Shape {
        let mut fields = Vec::new();
        for property in properties {
            match property {
                ObjectPropertyKind::ObjectProperty(field) => {
                    let value = self.shape(&field.value);
                    fields.extend(field.key.static_name().map(|key| (key.into(), value)));
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let whole = self.shape(&spread.argument);
                    fields.extend(self.shapes.fields(whole));
                }
            }
        }
        self.shapes.record(fields)
    }

    fn binary(&mut self, binary: &'n BinaryExpression<'a>) -> Shape {
        let BinaryExpression { left, operator, right, .. } = binary;
        if operator.is_equality() {
            let (subject, other) = if left.is_literal() { (right, left) } else { (left, right) };
            match (subject, other) {
                (Expression::UnaryExpression(unary), Expression::StringLiteral(name)) if unary.operator.is_typeof() => {
                    let (shape, kinds) =
                        (self.shape(&unary.argument), kinds_of_type(&name.value) & !(Kinds::ABSENT | Kinds::LIST));
                    self.shapes.allow_null(shape);
                    if !kinds.is_empty() {
                        self.shapes.expect(shape, kinds);
                    }
                }
                _ => {
                    let subject = self.shape(subject);
                    self.compare(subject, other);
                }
            }
            return self.of_kind(Kinds::BOOL);
        }
        let sides = [self.shape(left), self.shape(right)];
        let has_text = sides.iter().any(|side| self.shapes.kinds(*side) == Some(Kinds::TEXT));
        if *operator == BinaryOperator::Addition && has_text {
            return self.of_kind(Kinds::TEXT);
        }
        if !operator.is_relational() {
            let kinds = if has_text && operator.is_compare() { Kinds::TEXT } else { Kinds::NUMBER };
            sides.into_iter().for_each(|side| self.shapes.expect(side, kinds));
        }
        self.of_kind(if operator.is_compare() || operator.is_relational() { Kinds::BOOL } else { Kinds::NUMBER })
    }

    fn owner(&mut self, member: &'n MemberExpression<'a>) -> Shape {
        let owner = self.shape(member.object());
        if member.optional() {
            self.shapes.allow_null(owner);
        }
        owner
    }

    fn member(&mut self, member: &'n MemberExpression<'a>) -> Option<Shape> {
        let owner = self.owner(member);
        match (member.static_property_name(), member) {
            (Some("length"), _) => {
                self.shapes.measure(owner);
                Some(self.of_kind(Kinds::NUMBER))
            }
            (Some(key), _) => Some(self.shapes.field(owner, key)),
            (None, MemberExpression::ComputedMemberExpression(computed)) => {
                let key = self.shape(&computed.expression);
                for (name, _) in self.shapes.fields(owner) {
                    self.shapes.learn(key, &name.into());
                }
                (self.shapes.kinds(key) != Some(Kinds::TEXT)).then(|| self.shapes.item(owner))
            }
            _ => None,
        }
    }

    fn closure(&self, expression: &'n Expression<'a>) -> Option<Closure<'n, 'a>> {
        let named = || self.functions.iter().rfind(|(name, _)| expression.is_specific_id(name));
        Closure::of(expression).or_else(|| named().map(|(_, closure)| closure.clone()))
    }

    fn call(&mut self, call: &'n CallExpression<'a>) -> Option<Shape> {
        let written: Vec<_> = call.arguments.iter().filter_map(|argument| argument.as_expression()).collect();
        let arguments: Vec<Shape> = written.iter().map(|argument| self.shape(argument)).collect();
        if let Some(closure) = self.closure(&call.callee) {
            return Some(self.apply(&closure, &arguments));
        }
        let member = call.callee.as_member_expression();
        let global = member.map_or(&call.callee, MemberExpression::object).get_identifier_reference();
        let method = member.and_then(MemberExpression::static_property_name).unwrap_or_default();
        let (takes, gives) = match (global.map_or("", |global| global.name.as_str()), method) {
            ("Math" | "Number", _) => (Kinds::NUMBER, Kinds::NUMBER),
            ("parseInt" | "parseFloat", _) => (Kinds::TEXT, Kinds::NUMBER),
            ("String" | "encodeURIComponent", _) | ("JSON", "stringify") => return Some(self.of_kind(Kinds::TEXT)),
            ("Array", "isArray") => (Kinds::LIST, Kinds::BOOL),
            ("Object", _) => (Kinds::OBJECT, Kinds::LIST),
            (_, "test") => (Kinds::TEXT, Kinds::BOOL),
            _ => {
                let owner = self.owner(member?);
                let callback = written.first().and_then(|first| self.closure(first));
                return self.method(owner, method, &arguments, callback);
            }
        };
        arguments.into_iter().for_each(|argument| self.shapes.expect(argument, takes));
        Some(self.of_kind(gives))
    }

    fn method(
        &mut self,
        owner: Shape,
        name: &str,
        arguments: &[Shape],
        callback: Option<Closure<'n, 'a>>,
    ) -> Option<Shape> {
        if let Some(&(_, has_it, gives)) = METHODS.iter().find(|(names, ..)| names.contains(&name)) {
            let either = has_it == Kinds::LIST | Kinds::TEXT;
            if has_it != Kinds::JSON {
                self.shapes.expect(owner, has_it);
            }
            return Some(if either { owner } else { self.of_kind(gives) });
        }
        if let Some(callback) = callback {
            let item = self.shapes.item(owner);
            let parameters = match name {
                "reduce" => [arguments.get(1).copied().unwrap_or(item), item],
                "sort" | "toSorted" => [item, item],
                _ => [item, self.of_kind(Kinds::NUMBER)],
            };
            let result = self.apply(&callback, &parameters);
            if matches!(name, "filter" | "find" | "some" | "every") {
                self.shapes.test(result);
            }
            return Some(match name {
                "map" => self.shapes.list(Some(result)),
                "filter" | "sort" | "toSorted" => owner,
                "find" | "findLast" => item,
                _ => result,
            });
        }
        match name {
            // A `Map` counts as a list of its values.
            "push" | "unshift" | "add" | "set" => self.shapes.hold(owner, *arguments.last()?),
            "get" | "at" | "pop" | "shift" => return Some(self.shapes.item(owner)),
            "values" | "filter" | "sort" | "reverse" => return Some(owner),
            "includes" | "indexOf" | "match" => self.shapes.expect(owner, Kinds::LIST | Kinds::TEXT),
            _ => {}
        }
        None
    }
}
