//! Notes what a script's code implies about the types of its data: `order.total * 2` suggests that `order` is an object
//! and `total` a number. This works even on scripts that cannot be lowered.

use everypath_core::expr::{Kinds, Text, Value};
use oxc_ast::ast::{
    ArrayExpressionElement, AssignmentTarget, BinaryExpression, BinaryOperator, BindingPattern, CallExpression,
    ChainElement, Expression, ForStatementLeft, MemberExpression, ObjectPropertyKind, Statement,
};

use super::closure::{Body, Closure};
use super::types::{METHODS, kinds_of_type};
use super::{Observations, ObservedValue};

/// How deep into nested code the analysis goes, and how many pieces of code it visits in all. Code beyond either limit
/// is skipped, and adds nothing to the guessed types.
const MAX_DEPTH: usize = 60;
const MAX_PARTS: usize = 100_000;

pub(super) struct Usage<'s, 'n, 'a> {
    observations: &'s mut Observations,
    names: Vec<(Text, ObservedValue)>,
    functions: Vec<(Text, Closure<'n, 'a>)>,
    /// The values that the current function returns, in the order of its `return` statements.
    results: Vec<ObservedValue>,
    depth: usize,
    parts: usize,
}

impl<'s, 'n, 'a> Usage<'s, 'n, 'a> {
    pub fn new(observations: &'s mut Observations, names: &[(Text, ObservedValue)]) -> Self {
        Self { observations, names: names.to_vec(), functions: Vec::new(), results: Vec::new(), depth: 0, parts: 0 }
    }

    pub fn function(&mut self, statements: &'n [Statement<'a>]) -> ObservedValue {
        self.apply(&Closure { parameters: Vec::new(), body: Body::Statements(statements) }, &[])
    }

    fn nested<T>(&mut self, follow: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.parts += 1;
        self.depth += 1;
        let result = (self.depth <= MAX_DEPTH && self.parts <= MAX_PARTS).then(|| follow(self)).flatten();
        self.depth -= 1;
        result
    }

    fn apply(&mut self, closure: &Closure<'n, 'a>, arguments: &[ObservedValue]) -> ObservedValue {
        let (in_scope, outer) = (self.names.len(), std::mem::take(&mut self.results));
        for (at, parameter) in closure.parameters.iter().enumerate() {
            let argument = arguments.get(at).copied().unwrap_or_else(|| self.observations.unknown());
            self.declare(parameter, argument);
        }
        match closure.body {
            Body::Statements(statements) => self.block(statements),
            Body::Result(result) => self.results = vec![self.observe(result)],
        }
        self.names.truncate(in_scope);
        // The type of the function's result is guessed from its last `return`, since earlier ones tend to handle
        // missing data, as in `if (!order) return null`.
        std::mem::replace(&mut self.results, outer).pop().unwrap_or_else(|| self.observations.unknown())
    }

    fn block(&mut self, statements: &'n [Statement<'a>]) {
        let in_scope = self.names.len();
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement {
                self.functions
                    .extend(function.name().map(|name| name.as_str().into()).zip(Closure::declared(function)));
            }
        }
        statements.iter().for_each(|statement| self.statement(statement));
        self.names.truncate(in_scope);
    }

    fn statement(&mut self, statement: &'n Statement<'a>) {
        self.nested(|it| it.follow_statement(statement));
    }

    fn follow_statement(&mut self, statement: &'n Statement<'a>) -> Option<()> {
        match statement {
            Statement::BlockStatement(block) => self.block(&block.body),
            Statement::TryStatement(attempt) => self.block(&attempt.block.body),
            Statement::ExpressionStatement(statement) => _ = self.observe(&statement.expression),
            Statement::ReturnStatement(exit) => {
                let result = self.observe(exit.argument.as_ref()?);
                self.results.push(result);
            }
            Statement::VariableDeclaration(all) => {
                for one in &all.declarations {
                    let name = one.id.get_identifier_name().map(|name| name.as_str().into());
                    self.functions.extend(name.zip(one.init.as_ref().and_then(Closure::of)));
                    let value = one
                        .init
                        .as_ref()
                        .map(|value| self.observe(value))
                        .unwrap_or_else(|| self.observations.unknown());
                    self.declare(&one.id, value);
                }
            }
            Statement::IfStatement(choice) => {
                self.test(&choice.test);
                self.statement(&choice.consequent);
                if let Some(alternate) = &choice.alternate {
                    self.statement(alternate);
                }
            }
            Statement::SwitchStatement(switch) => {
                let subject = self.observe(&switch.discriminant);
                for case in &switch.cases {
                    if let Some(test) = &case.test {
                        self.compare(subject, test);
                    }
                    self.block(&case.consequent);
                }
            }
            Statement::ForOfStatement(each) => {
                let list = self.observe(&each.right);
                let item = self.observations.item(list);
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

    fn declare(&mut self, pattern: &'n BindingPattern<'a>, observed: ObservedValue) {
        match pattern {
            BindingPattern::BindingIdentifier(identifier) => {
                self.names.push((identifier.name.as_str().into(), observed))
            }
            BindingPattern::AssignmentPattern(defaulted) => {
                self.default(observed, &defaulted.right);
                self.declare(&defaulted.left, observed);
            }
            BindingPattern::ObjectPattern(object) => {
                for field in &object.properties {
                    let part = self.observations.field(observed, &field.key.static_name().unwrap_or_default());
                    self.declare(&field.value, part);
                }
            }
            BindingPattern::ArrayPattern(list) => {
                let item = self.observations.item(observed);
                list.elements.iter().flatten().for_each(|element| self.declare(element, item));
            }
        }
    }

    fn observe(&mut self, expression: &'n Expression<'a>) -> ObservedValue {
        self.nested(|it| it.follow(expression)).unwrap_or_else(|| self.observations.unknown())
    }

    fn of_kind(&mut self, kinds: Kinds) -> ObservedValue {
        let observed = self.observations.unknown();
        self.observations.expect(observed, kinds);
        observed
    }

    pub fn test(&mut self, expression: &'n Expression<'a>) {
        if let Expression::LogicalExpression(logical) = expression {
            self.nested(|it| Some([&logical.left, &logical.right].map(|side| it.test(side))));
        } else {
            let observed = self.observe(expression);
            self.observations.note_tested(observed);
        }
    }

    /// Notes that `other` is the default for a value, as in `value ?? other`. The value may therefore be null, and
    /// otherwise probably has the type of `other`.
    fn default(&mut self, observed: ObservedValue, other: &'n Expression<'a>) {
        let other = self.observe(other);
        self.observations.allow_null(observed);
        if let Some(kinds) = self.observations.kinds(other) {
            self.observations.expect(observed, kinds);
        }
    }

    fn compare(&mut self, observed: ObservedValue, other: &'n Expression<'a>) {
        match other {
            Expression::StringLiteral(text) if !text.value.is_empty() => {
                self.observations.learn(observed, &Value::from(text.value.as_str()))
            }
            _ if other.is_null_or_undefined() => self.observations.allow_null(observed),
            _ => {
                let other = self.observe(other);
                if let Some(kinds) = self.observations.kinds(other) {
                    self.observations.expect(observed, kinds);
                }
            }
        }
    }

    fn follow(&mut self, expression: &'n Expression<'a>) -> Option<ObservedValue> {
        Some(match expression {
            Expression::Identifier(identifier) => {
                self.names.iter().rfind(|(name, _)| *name == identifier.name.as_str())?.1
            }
            Expression::BooleanLiteral(_) => self.of_kind(Kinds::BOOL),
            Expression::NumericLiteral(_) => self.of_kind(Kinds::NUMBER),
            Expression::StringLiteral(_) => self.of_kind(Kinds::TEXT),
            Expression::TemplateLiteral(template) => {
                for part in &template.expressions {
                    let part = self.observe(part);
                    self.observations.note_shown(part);
                }
                self.of_kind(Kinds::TEXT)
            }
            Expression::ArrayExpression(array) => {
                let items = array.elements.iter().filter_map(|element| match element {
                    ArrayExpressionElement::SpreadElement(spread) => {
                        let list = self.observe(&spread.argument);
                        Some(self.observations.item(list))
                    }
                    _ => Some(self.observe(element.as_expression()?)),
                });
                let first = items.reduce(|first, _| first);
                self.observations.list(first)
            }
            Expression::ObjectExpression(object) => self.object(&object.properties),
            Expression::UnaryExpression(unary) if unary.operator.is_not() => {
                self.test(&unary.argument);
                self.of_kind(Kinds::BOOL)
            }
            Expression::UnaryExpression(unary) => self.observe(&unary.argument),
            Expression::BinaryExpression(binary) => self.binary(binary),
            Expression::LogicalExpression(logical) if logical.operator.is_and() => {
                self.test(&logical.left);
                self.observe(&logical.right)
            }
            Expression::LogicalExpression(logical) => {
                let left = self.observe(&logical.left);
                self.default(left, &logical.right);
                left
            }
            Expression::ConditionalExpression(choice) => {
                self.test(&choice.test);
                let (then, otherwise) = (self.observe(&choice.consequent), self.observe(&choice.alternate));
                let is_empty =
                    choice.consequent.is_literal() || matches!(choice.consequent, Expression::ArrayExpression(_));
                if is_empty { otherwise } else { then }
            }
            Expression::AssignmentExpression(assignment) => {
                let value = self.observe(&assignment.right);
                if let AssignmentTarget::AssignmentTargetIdentifier(target) = &assignment.left {
                    let known = &mut self.names.iter_mut().rfind(|(name, _)| *name == target.name.as_str())?.1;
                    match self.observations.kinds(*known) {
                        Some(kinds) if !assignment.operator.is_assign() => self.observations.expect(value, kinds),
                        _ => *known = value,
                    }
                }
                value
            }
            Expression::NewExpression(new) => {
                let first = self.observe(new.arguments.first()?.as_expression()?);
                if new.callee.is_specific_id("Date") && self.observations.kinds(first) != Some(Kinds::NUMBER) {
                    self.observations.learn(first, &"2026-01-15T09:30:00Z".into());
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

    fn object(&mut self, properties: &'n [ObjectPropertyKind<'a>]) -> ObservedValue {
        let mut fields = Vec::new();
        for property in properties {
            match property {
                ObjectPropertyKind::ObjectProperty(field) => {
                    let value = self.observe(&field.value);
                    fields.extend(field.key.static_name().map(|key| (key.into(), value)));
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let whole = self.observe(&spread.argument);
                    fields.extend(self.observations.fields(whole));
                }
            }
        }
        self.observations.record(fields)
    }

    fn binary(&mut self, binary: &'n BinaryExpression<'a>) -> ObservedValue {
        let BinaryExpression { left, operator, right, .. } = binary;
        if operator.is_equality() {
            let (subject, other) = if left.is_literal() { (right, left) } else { (left, right) };
            match (subject, other) {
                (Expression::UnaryExpression(unary), Expression::StringLiteral(name)) if unary.operator.is_typeof() => {
                    let (observed, kinds) =
                        (self.observe(&unary.argument), kinds_of_type(&name.value) & !(Kinds::ABSENT | Kinds::LIST));
                    self.observations.allow_null(observed);
                    if !kinds.is_empty() {
                        self.observations.expect(observed, kinds);
                    }
                }
                _ => {
                    let subject = self.observe(subject);
                    self.compare(subject, other);
                }
            }
            return self.of_kind(Kinds::BOOL);
        }
        let sides = [self.observe(left), self.observe(right)];
        let has_text = sides.iter().any(|side| self.observations.kinds(*side) == Some(Kinds::TEXT));
        if *operator == BinaryOperator::Addition && has_text {
            return self.of_kind(Kinds::TEXT);
        }
        if !operator.is_relational() {
            let kinds = if has_text && operator.is_compare() { Kinds::TEXT } else { Kinds::NUMBER };
            sides.into_iter().for_each(|side| self.observations.expect(side, kinds));
        }
        self.of_kind(if operator.is_compare() || operator.is_relational() { Kinds::BOOL } else { Kinds::NUMBER })
    }

    fn owner(&mut self, member: &'n MemberExpression<'a>) -> ObservedValue {
        let owner = self.observe(member.object());
        if member.optional() {
            self.observations.allow_null(owner);
        }
        owner
    }

    fn member(&mut self, member: &'n MemberExpression<'a>) -> Option<ObservedValue> {
        let owner = self.owner(member);
        match (member.static_property_name(), member) {
            (Some("length"), _) => {
                self.observations.note_measured(owner);
                Some(self.of_kind(Kinds::NUMBER))
            }
            (Some(key), _) => Some(self.observations.field(owner, key)),
            (None, MemberExpression::ComputedMemberExpression(computed)) => {
                let key = self.observe(&computed.expression);
                for (name, _) in self.observations.fields(owner) {
                    self.observations.learn(key, &name.into());
                }
                (self.observations.kinds(key) != Some(Kinds::TEXT)).then(|| self.observations.item(owner))
            }
            _ => None,
        }
    }

    fn closure(&self, expression: &'n Expression<'a>) -> Option<Closure<'n, 'a>> {
        let named = || self.functions.iter().rfind(|(name, _)| expression.is_specific_id(name));
        Closure::of(expression).or_else(|| named().map(|(_, closure)| closure.clone()))
    }

    fn call(&mut self, call: &'n CallExpression<'a>) -> Option<ObservedValue> {
        let written: Vec<_> = call.arguments.iter().filter_map(|argument| argument.as_expression()).collect();
        let arguments: Vec<ObservedValue> = written.iter().map(|argument| self.observe(argument)).collect();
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
        arguments.into_iter().for_each(|argument| self.observations.expect(argument, takes));
        Some(self.of_kind(gives))
    }

    fn method(
        &mut self,
        owner: ObservedValue,
        name: &str,
        arguments: &[ObservedValue],
        callback: Option<Closure<'n, 'a>>,
    ) -> Option<ObservedValue> {
        if let Some(&(_, has_it, gives)) = METHODS.iter().find(|(names, ..)| names.contains(&name)) {
            let either = has_it == Kinds::LIST | Kinds::TEXT;
            if has_it != Kinds::JSON {
                self.observations.expect(owner, has_it);
            }
            return Some(if either { owner } else { self.of_kind(gives) });
        }
        if let Some(callback) = callback {
            let item = self.observations.item(owner);
            let parameters = match name {
                "reduce" => [arguments.get(1).copied().unwrap_or(item), item],
                "sort" | "toSorted" => [item, item],
                _ => [item, self.of_kind(Kinds::NUMBER)],
            };
            let result = self.apply(&callback, &parameters);
            if matches!(name, "filter" | "find" | "some" | "every") {
                self.observations.note_tested(result);
            }
            return Some(match name {
                "map" => self.observations.list(Some(result)),
                "filter" | "sort" | "toSorted" => owner,
                "find" | "findLast" => item,
                _ => result,
            });
        }
        match name {
            // `map.set(key, value)` is treated like `list.push(value)`: for guessing types, a JavaScript `Map` is a
            // list of its values.
            "push" | "unshift" | "add" | "set" => self.observations.set_item(owner, *arguments.last()?),
            "get" | "at" | "pop" | "shift" => return Some(self.observations.item(owner)),
            "values" | "filter" | "sort" | "reverse" => return Some(owner),
            "includes" | "indexOf" | "match" => self.observations.expect(owner, Kinds::LIST | Kinds::TEXT),
            _ => {}
        }
        None
    }
}
