//! Lowers `decision_table` nodes, and `rules` nodes with their lists of checks.

use everypath_core::expr::{Expr, Kinds, Op, Text, Value, feel};
use everypath_core::source::{Line, Problem, plural};
use everypath_core::workflow::{self, Condition, Policy, TableRule};
use rustc_hash::FxHashSet;

use super::Lowering;
use crate::native::file::{Check, Checks, Gravity, HitPolicy, OnMissing, Row, Table};
use crate::native::location::Location;
use crate::table::{self, Aggregation, Cell};

/// An input column of a decision table: the value that the column's cells test, with its heading.
struct InputColumn<'a> {
    heading: &'a str,
    /// The column's expression with its names unresolved, which is needed to look up its schema.
    written: Expr,
    subject: Expr,
}

impl Lowering<'_, '_> {
    pub fn table(&mut self, table: &Table) {
        let location = self.node().location;
        self.enter(Expr::MISSING);
        let inputs: Vec<_> = table
            .inputs
            .iter()
            .enumerate()
            .map(|(at, text)| self.column(text, location.key("inputs").nth(at).line))
            .collect();
        let outputs: Vec<Text> = table.outputs.iter().map(Text::from).collect();
        self.refuse_repeats(outputs.iter().cloned(), "outputs");
        self.refuse_repeats(table.rules.iter().enumerate().map(|(at, row)| rule_id(&row.id, at)), "rules");
        let (mut rules, mut columns) = (Vec::new(), vec![Vec::new(); outputs.len()]);
        for (position, row) in table.rules.iter().enumerate().filter(|(_, row)| row.enabled != Some(false)) {
            let (id, location) = (rule_id(&row.id, position), location.key("rules").nth(position));
            self.check_width(&id, row, table, location);
            let then: Vec<_> = row
                .then
                .iter()
                .enumerate()
                .map(|(at, value)| self.template(value, location.key("then").nth(at)))
                .collect();
            columns.iter_mut().zip(&then).for_each(|(column, cell)| column.push(cell.clone()));
            rules.push(TableRule {
                id,
                when: self.row_condition(row, &inputs, location),
                then: table::row(&outputs, then),
            });
        }
        let policy = match table.hit_policy {
            HitPolicy::First => Policy::First,
            HitPolicy::Unique => Policy::Unique,
            HitPolicy::Collect => Policy::All,
        };
        let mut result = self.evaluate(policy, rules, table::row(&outputs, std::iter::repeat(Expr::NULL)));
        if policy == Policy::All {
            result = collected(&result, &outputs, &columns, table.aggregation.unwrap_or_default());
        } else if table.aggregation.is_some_and(|aggregation| aggregation != Aggregation::List) {
            let help = "add `hit_policy: collect`, or remove it".to_owned();
            self.error(location.key("aggregation").line, "only a table that collects has an `aggregation`", Some(help));
        }
        self.succeed(result);
    }

    fn column<'t>(&mut self, heading: &'t str, line: Line) -> InputColumn<'t> {
        let written = self.parse(heading, line);
        let value = self.resolve(written.clone(), line);
        InputColumn { heading, written, subject: table::subject(self.b, heading, value) }
    }

    fn row_condition(&mut self, row: &Row, inputs: &[InputColumn], location: Location) -> Condition {
        let roots = self.roots();
        let texts: Vec<String> = row.when.iter().map(|cell| cell_text(cell, &roots)).collect();
        let cells = texts.iter().zip(inputs).enumerate().map(|(position, (written, input))| {
            let test = self.cell(written, input, location.key("when").nth(position).line);
            Cell { heading: input.heading, written, test }
        });
        let condition = table::condition(cells, location.line);
        self.internal_if_called(condition)
    }

    fn cell(&mut self, text: &str, input: &InputColumn, line: Line) -> Expr {
        let marker = Expr::Name(arcstr::literal!("#subject"));
        let mut test = feel::unary_tests(text, &marker, &self.scope).unwrap_or_else(|error| {
            self.report(Problem::from(error).at(line));
            false.into()
        });
        let fill = |test: &mut Expr, subject: &Expr| {
            test.resolve(&mut |path| (path[0] == "#subject").then(|| (subject.clone(), 1)));
        };
        let mut written = test.clone();
        fill(&mut written, &input.written);
        self.check_comparisons(&written, line);
        fill(&mut test, &input.subject);
        self.resolve(test, line)
    }

    fn check_width(&mut self, id: &str, row: &Row, table: &Table, location: Location) {
        self.check_cell_count(id, "when", row.when.len(), table.inputs.len(), location);
        self.check_cell_count(id, "then", row.then.len(), table.outputs.len(), location);
    }

    /// Reports an error if the table rule `id` has the wrong number of cells. Its `when` list needs one for each input
    /// column, and its `then` list one for each output column; `key` says which of the two lists is being checked.
    fn check_cell_count(&mut self, id: &str, key: &str, cells: usize, columns: usize, location: Location) {
        if cells == columns {
            return;
        }
        let noun = if key == "when" { "input" } else { "output" };
        let message =
            format!("the rule `{id}` has {} under `{key}`, for {}", plural(cells, "cell"), plural(columns, noun));
        let help = (key == "when").then_some("`\"-\"` matches anything; put a cell that has a comma in single quotes");
        self.error(location.key(key).line, message, help.map(str::to_owned));
    }

    /// Reports an error for each name that occurs a second time in `names`, which come from the current node's YAML
    /// list `key`, such as a table's `outputs`.
    fn refuse_repeats(&mut self, names: impl Iterator<Item = Text>, key: &str) {
        let mut seen = FxHashSet::default();
        for (position, name) in names.enumerate().filter(|(_, name)| !seen.insert(name.clone())) {
            let line = self.node().location.key(key).nth(position).line;
            self.error(line, format!("two {key} are called `{name}`"), Some("rename one".to_owned()));
        }
    }

    fn evaluate(&mut self, policy: Policy, rules: Vec<TableRule>, otherwise: Expr) -> Expr {
        let table = workflow::Table::new(self.id(), self.node().name.clone(), policy, rules, otherwise);
        table::evaluate(self.b, table)
    }

    pub fn checks(&mut self, checks: &Checks) {
        let location = self.node().location.key("rules");
        self.enter(Expr::MISSING);
        self.refuse_repeats(checks.rules.iter().enumerate().map(|(at, check)| rule_id(&check.id, at)), "rules");
        let enabled = checks.rules.iter().enumerate().filter(|(_, check)| check.enabled != Some(false));
        let rules = enabled.map(|(at, check)| self.check(check, at, checks.on_missing, location.nth(at))).collect();
        let findings = self.evaluate(Policy::All, rules, Expr::NULL);
        let status = table::column(findings.clone(), &"status".into()).shared(|statuses| {
            let arm = |status: &str| [Expr::apply(Op::Contains, [statuses(), status.into()]), status.into()];
            Expr::apply(Op::Select, ["fail", "warn", "not_evaluated"].into_iter().flat_map(arm).chain(["pass".into()]))
        });
        self.succeed(Expr::object([("status", status), ("findings", findings)]));
    }

    /// Lowers one check of a `rules` node to a table rule. The rule matches when the check does not hold, and its
    /// result is a finding: an object with the check's id, severity and message.
    fn check(&mut self, check: &Check, position: usize, on_missing: OnMissing, location: Location) -> TableRule {
        let (id, on_missing) = (rule_id(&check.id, position), check.on_missing.unwrap_or(on_missing));
        let severity = match check.severity {
            Gravity::Fail => "fail",
            Gravity::Warn => "warn",
            Gravity::Info => "info",
        };
        let holds = self.expression(&check.check, location.key("check").line);
        let status = match on_missing {
            OnMissing::NotEvaluated => {
                Expr::when(holds.clone().is(Kinds::FALSE), severity.into(), "not_evaluated".into())
            }
            _ => severity.into(),
        };
        let mut fires = if on_missing == OnMissing::NotApplicable { holds.is(Kinds::FALSE) } else { holds.fails() };
        let mut text = format!("not({})", check.check.trim());
        if let Some(applies) = &check.applies_when {
            fires = Expr::all([self.expression(applies, location.key("applies_when").line), fires]);
            text = format!("({}) and {text}", applies.trim());
        }
        let finding = Expr::object([
            ("rule", (&id).into()),
            ("name", check.name.as_deref().map_or(Expr::MISSING, Expr::from)),
            ("severity", severity.into()),
            ("status", status),
            ("message", check.message.as_ref().map_or(Expr::MISSING, |it| self.template(it, location.key("message")))),
        ]);
        TableRule {
            id,
            when: self.internal_if_called(Condition::written(fires, text, location.line)),
            then: finding.folded(),
        }
    }
}

fn rule_id(written: &Option<String>, position: usize) -> Text {
    written.as_deref().map_or_else(|| (position + 1).to_string().into(), Text::from)
}

/// Builds the output of a decision table that collects the `rows` of all matching rules. It is an object with a field
/// for each output column, whose values are combined by `aggregation`, for example summed. A column with a constant
/// that is not a number can only be counted; with any other aggregation it gives the list of its values.
fn collected(rows: &Expr, outputs: &[Text], columns: &[Vec<Expr>], aggregation: Aggregation) -> Expr {
    let is_no_number =
        |cell: &Expr| matches!(cell, Expr::Const(value) if !value.kinds().within(Kinds::NUMBER | Kinds::NULL));
    let values = outputs.iter().zip(columns).map(|(name, cells)| {
        let stays_list = aggregation != Aggregation::Count && cells.iter().any(is_no_number);
        if stays_list { Aggregation::List } else { aggregation }.of(table::column(rows.clone(), name), cells.iter())
    });
    table::row(outputs, values)
}

/// Turns a decision table's cell, as YAML has read it, into FEEL text. For example, the plain word `gold` becomes the
/// text `"gold"`, and the YAML list `[1..5]` becomes a FEEL range.
fn cell_text(cell: &Value, roots: &[Text]) -> String {
    let is_words = |part: &str| {
        let part = part.trim();
        part.starts_with(char::is_alphabetic)
            && part.chars().all(|it| it.is_alphanumeric() || " _-".contains(it))
            && !["true", "false", "null"].contains(&part)
            && !roots.iter().any(|root| part.split([' ', '-']).next() == Some(root))
    };
    match cell {
        Value::Null => "-".to_owned(),
        Value::Text(text) if text.split(',').all(is_words) => {
            text.split(',').map(|part| format!("\"{}\"", part.trim())).collect::<Vec<_>>().join(", ")
        }
        Value::Text(text) => text.to_string(),
        Value::List(items) => match items.as_slice() {
            [Value::Text(range)] if range.contains("..") && !range.starts_with(['[', '(', ']']) => format!("[{range}]"),
            _ => items.iter().map(|item| cell_text(item, roots)).collect::<Vec<_>>().join(", "),
        },
        _ => cell.to_string(),
    }
}
