//! Lowers DMN decision tables, with every hit policy.

use everypath_core::expr::{Encoding, Expr, Kinds, Op, Text, Unit, Value, feel};
use everypath_core::source::plural;
use everypath_core::workflow::{NodeId, Policy, Table, TableRule};

use super::boxed::Lowering;
use super::elements::name;
use super::types::members;
use crate::table::{self, Aggregation, Cell};
use crate::xml::Element;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum HitPolicy {
    Unique,
    First,
    Priority,
    Any,
    OutputOrder,
    /// The hit policy `COLLECT`, which combines the results of all matching rules. `RULE ORDER` is read as this too,
    /// because it gives the same list.
    Collect(Aggregation),
}

impl HitPolicy {
    pub fn of(table: &Element) -> Option<Self> {
        Some(match (table.attribute("hitPolicy").unwrap_or("UNIQUE"), table.attribute("aggregation")) {
            ("UNIQUE", _) => Self::Unique,
            ("FIRST", _) => Self::First,
            ("PRIORITY", _) => Self::Priority,
            ("ANY", _) => Self::Any,
            ("OUTPUT ORDER", _) => Self::OutputOrder,
            ("RULE ORDER", _) | ("COLLECT", None) => Self::Collect(Aggregation::List),
            ("COLLECT", Some("SUM")) => Self::Collect(Aggregation::Sum),
            ("COLLECT", Some("MIN")) => Self::Collect(Aggregation::Min),
            ("COLLECT", Some("MAX")) => Self::Collect(Aggregation::Max),
            ("COLLECT", Some("COUNT")) => Self::Collect(Aggregation::Count),
            _ => return None,
        })
    }

    pub fn gives_list(self) -> bool {
        matches!(self, Self::OutputOrder | Self::Collect(Aggregation::List))
    }
}

/// An input column of a decision table: the value that the column's cells test, with its heading.
struct InputColumn<'x> {
    heading: &'x str,
    /// The name by which a cell can refer to the value that it tests, as in Camunda 7: the column's `inputVariable`, or
    /// else `cellInput`.
    variable: Text,
    subject: Expr,
}

impl<'a> Lowering<'a> {
    pub fn table(&mut self, table: &'a Element) -> Expr {
        let Some(hit) = HitPolicy::of(table) else {
            return self.refuse(table, "the table's hit policy or aggregation is unknown");
        };
        let inputs: Vec<_> = table.children_named("input").map(|input| self.input(input)).collect();
        let outputs: Vec<_> = table.children_named("output").collect();
        let columns: Vec<Text> = outputs.iter().map(|output| name(output).into()).collect();
        let mut rules: Vec<(TableRule, Vec<Expr>)> =
            table.children_named("rule").enumerate().map(|(at, rule)| self.rule(at, rule, &inputs, &columns)).collect();
        if matches!(hit, HitPolicy::Priority | HitPolicy::OutputOrder) {
            self.sort_by_priority(&mut rules, table, &outputs);
        }
        let default = |output: &&Element| output.child("defaultOutputEntry").map_or(Expr::NULL, |it| self.literal(it));
        let defaults: Vec<_> = outputs.iter().map(default).collect();
        let default = defaults.iter().any(|value| *value != Expr::NULL).then(|| result(&columns, defaults));
        let rules: Vec<TableRule> = rules.into_iter().map(|(rule, _)| rule).collect();
        match hit {
            HitPolicy::Unique => self.evaluate(Policy::Unique, rules, default),
            HitPolicy::First | HitPolicy::Priority => self.evaluate(Policy::First, rules, default),
            HitPolicy::Any => self.evaluate(Policy::Agreeing, rules, default),
            HitPolicy::OutputOrder => self.collect(Aggregation::List, rules, default),
            HitPolicy::Collect(aggregation) => self.collect(aggregation, rules, default),
        }
    }

    fn input(&mut self, input: &'a Element) -> InputColumn<'a> {
        let written = input.child("inputExpression").unwrap_or(input);
        let variable = variable_read_by(input);
        let heading = written.child_text("text").or(variable).or(input.attribute("label")).unwrap_or_default();
        let mut value = match variable {
            Some(variable) => self.feel(written, Ok(Expr::Name(variable.into()))),
            None => self.literal(written),
        };
        if let &[unit] = self.model.types.named(written.attribute("typeRef")).time_units() {
            value = value.shared(|it| as_time(it, unit));
        }
        let variable = input.attribute("inputVariable").unwrap_or("cellInput").into();
        InputColumn { heading, variable, subject: self.compute_once(heading, value) }
    }

    /// Lowers one row of a DMN decision table. Returns the engine's rule for the row and, separately, an expression for
    /// each of its output cells.
    fn rule(
        &mut self,
        position: usize,
        rule: &Element,
        inputs: &[InputColumn],
        columns: &[Text],
    ) -> (TableRule, Vec<Expr>) {
        let tests: Vec<_> = rule.children_named("inputEntry").collect();
        let values: Vec<_> = rule.children_named("outputEntry").map(|entry| self.literal(entry)).collect();
        if (tests.len(), values.len()) != (inputs.len(), columns.len()) {
            let (has, needs) =
                (plural(tests.len() + values.len(), "cell"), plural(inputs.len() + columns.len(), "column"));
            self.refuse(rule, format!("rule {} has {has}, and the table {needs}", position + 1));
        }
        let line = self.line.unwrap_or(rule.line);
        let when = table::condition(tests.into_iter().zip(inputs).map(|(test, input)| self.cell(test, input)), line);
        (TableRule { id: (position + 1).to_string().into(), when, then: result(columns, values.clone()) }, values)
    }

    fn cell<'x>(&mut self, entry: &'x Element, input: &InputColumn<'x>) -> Cell<'x> {
        let written = entry.child_text("text").unwrap_or("-");
        let parsed = feel::unary_tests(written, &Expr::Name("?".into()), &self.scope);
        self.names.extend(["?".into(), input.variable.clone()].map(|name| (name, input.subject.clone())));
        let test = self.feel(entry, parsed);
        self.names.truncate(self.names.len() - 2);
        Cell { heading: input.heading, written, test }
    }

    /// Sorts a table's rules for the hit policies `PRIORITY` and `OUTPUT ORDER`. A rule ranks higher the earlier its
    /// output appears in the column's list of allowed values, `outputValues`.
    fn sort_by_priority(&mut self, rules: &mut [(TableRule, Vec<Expr>)], table: &Element, outputs: &[&Element]) {
        let order_of = |output: &&Element| {
            let typed = || self.model.types.named(output.attribute("typeRef")).members.clone();
            output.child("outputValues").and_then(members).or_else(typed)
        };
        let orders: Vec<Option<Vec<Value>>> = outputs.iter().map(order_of).collect();
        let rank = |(value, order): (&Expr, &Option<Vec<Value>>)| match (value, order) {
            (_, None) => Some(0),
            (Expr::Const(value), Some(order)) => Some(order.iter().position(|it| it == value).unwrap_or(order.len())),
            _ => None,
        };
        let ranks =
            |(_, values): &(TableRule, Vec<Expr>)| values.iter().zip(&orders).map(rank).collect::<Option<Vec<_>>>();
        if rules.iter().any(|rule| ranks(rule).is_none()) {
            self.refuse(table, "ranking rules by an output that is computed is not supported");
        }
        rules.sort_by_cached_key(ranks);
    }

    fn collect(&mut self, aggregation: Aggregation, rules: Vec<TableRule>, default: Option<Expr>) -> Expr {
        let cells: Vec<Expr> = rules.iter().map(|rule| rule.then.clone()).collect();
        let matched = self.evaluate(Policy::All, rules, None);
        let matched = self.compute_once("matched", matched);
        let value = aggregation.of(matched.clone(), cells.iter());
        match default {
            Some(default) => Expr::when(Expr::apply(Op::Length, [matched]).same(0), default, value),
            None => value,
        }
    }

    fn evaluate(&mut self, policy: Policy, rules: Vec<TableRule>, default: Option<Expr>) -> Expr {
        let node = self.builder.as_ref().and_then(|builder| builder.node).unwrap_or(NodeId(0));
        let table = Table::new(node, self.title.clone(), policy, rules, default.unwrap_or(Expr::NULL));
        match &mut self.builder {
            Some(builder) => table::evaluate(builder, table),
            None => as_expression(table),
        }
    }
}

/// In Camunda 7, a column without an expression tests the variable that its `inputVariable` names.
pub(super) fn variable_read_by(input: &Element) -> Option<&str> {
    let text = input.child("inputExpression").unwrap_or(input).child_text("text");
    input.attribute("inputVariable").filter(|variable| text.is_none() && !variable.is_empty())
}

/// The result of a rule: the value itself if the table has one output, and an object if it has several.
fn result(columns: &[Text], mut values: Vec<Expr>) -> Expr {
    if columns.len() == 1 { values.pop().unwrap_or(Expr::NULL) } else { table::row(columns, values) }
}

/// An expression that parses `value` as a date, time or duration, according to `unit`, if it is a text. Where a date is
/// wanted, a date with a time is accepted too, as in Camunda.
fn as_time(value: &dyn Fn() -> Expr, unit: Unit) -> Expr {
    let read = |unit| Expr::apply(Op::Decode(Encoding::Time(unit)), [value()]);
    let spelled = if unit == Unit::Date {
        Expr::when(read(unit).is(Kinds::NULL), read(Unit::DateTime), read(unit))
    } else {
        read(unit)
    };
    Expr::when(value().is(Kinds::TEXT), spelled, value())
}

/// Turns a decision table into a single expression, for places where no steps can be added, such as the body of a DMN
/// function. It gives the same result as the engine's table step.
fn as_expression(table: Table) -> Expr {
    let failure = Expr::fail(Table::OVERLAP, table.overlap_message(), false);
    let arms = table.rules.into_iter().flat_map(|rule| [rule.when.expr, rule.then]);
    if table.policy == Policy::First {
        return Expr::apply(Op::Select, arms.chain([table.otherwise]));
    }
    let matched = Expr::apply(Op::Filter, arms);
    if table.policy == Policy::All {
        return matched;
    }
    let [all, item] = ["#matched", "#row"].map(|name| move || Expr::Name(name.into()));
    let (first, count) = (|| Expr::apply(Op::Index, [all(), 0.into()]), |list| Expr::apply(Op::Length, [list]));
    let is_sound = match table.policy {
        Policy::Unique => count(all()).same(1),
        _ => count(all().each("#row", item().same(first()).fails(), item())).same(0),
    };
    Expr::bind(
        "#matched",
        matched,
        Expr::when(count(all()).same(0), table.otherwise, Expr::when(is_sound, first(), failure)),
    )
}
