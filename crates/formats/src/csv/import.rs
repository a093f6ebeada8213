//! Reads the rows of a sheet as cases.

use everypath_core::case::{Case, Origin};
use everypath_core::engine;
use everypath_core::expr::{Kinds, Text, Value};
use everypath_core::source::{Problem, Yaml, to_flow};
use everypath_core::workflow::Workflow;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::cell;
use super::column::{Column, EXACT, spelt_as_known};
use super::locale::Locale;
use super::sheet::{Row, Sheet};
use crate::Imported;

pub(super) const MAX_BYTES: usize = 10 << 20;
pub(super) const MAX_CASES: usize = 1000;

pub fn import(workflow: &Workflow, text: &str) -> Result<Imported, Vec<Problem>> {
    let over = |limit: &str| vec![Problem::error(format!("an import is limited to {limit}")).help("split the sheet")];
    if text.len() > MAX_BYTES {
        return Err(over("10 MB"));
    }
    let sheet = Sheet::read(text, workflow, MAX_CASES).map_err(|problem| vec![problem])?;
    if sheet.rows.len() > MAX_CASES {
        return Err(over("1,000 cases"));
    }
    if sheet.rows.is_empty() {
        return Err(vec![Problem::error("this sheet has no row below its header").at(sheet.header.line)]);
    }
    let columns = columns(&sheet.header, workflow).map_err(|problem| vec![problem.at(sheet.header.line)])?;
    let reader = RowReader { workflow, locale: locale(&sheet, &columns, workflow), header: &sheet.header, columns };
    let (mut cases, mut problems) = (Vec::new(), Vec::new());
    // A row that repeats the header, as in a sheet laid out for printing, is skipped.
    for row in sheet.rows.iter().filter(|row| row.cells != sheet.header.cells) {
        match reader.case(row) {
            Ok(case) => cases.push(case),
            Err(problem) => problems.push(problem.at(row.line)),
        }
    }
    if problems.is_empty() { Ok(Imported { cases, notes: Vec::new() }) } else { Err(problems) }
}

/// Parses the header row into columns, each with its position. If the workflow requires an input field called `name`
/// and no column gives it, the `name` column supplies both the case's name and that field.
fn columns(header: &Row, workflow: &Workflow) -> Result<Vec<(usize, Column)>, Problem> {
    let named = header.cells.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
    let mut columns: Vec<_> = named.map(|(at, cell)| (at, Column::parse(cell, workflow))).collect();
    let mut seen = FxHashSet::default();
    if let Some((at, _)) = columns.iter().find(|(_, column)| !seen.insert(column)) {
        return Err(Problem::error(format!("the column `{}` is there twice", header.cells[*at].trim()))
            .help("keep one of them"));
    }
    if workflow.input.closed && !columns.iter().any(|(_, column)| column.is_known(workflow)) {
        let fields = everypath_core::source::listed(workflow.input.fields.keys(), "and");
        return Err(
            Problem::error("no row of this sheet names the columns").help(format!("add a header, with {fields}"))
        );
    }
    let field = spelt_as_known("name", workflow.input.fields.keys());
    let is_required = workflow.input.fields.get(&field).is_some_and(|field| field.required);
    let name_field = Column::Input(vec![field]);
    let is_given = seen.contains(&name_field) || seen.contains(&Column::Case("input".into()));
    let name = columns.iter().find(|(_, column)| *column == Column::Name).map(|(at, _)| *at);
    if let Some(at) = name
        && is_required
        && !is_given
    {
        columns.push((at, name_field));
    }
    Ok(columns)
}

fn locale(sheet: &Sheet, columns: &[(usize, Column)], workflow: &Workflow) -> Locale {
    let mut locale = Locale::new(sheet.separator);
    for (at, column) in columns {
        let schema = column.schema(workflow, &Value::Missing);
        for cell in sheet.rows.iter().filter_map(|row| row.cells.get(*at)).map(|cell| cell.trim()) {
            if !schema.time_units().is_empty() {
                locale.learn_date(cell);
            } else if schema.kinds.meets(Kinds::NUMBER)
                && (!schema.kinds.meets(Kinds::TEXT) || cell::is_bare_number(cell))
            {
                locale.learn_number(cell);
            }
        }
    }
    locale
}

struct RowReader<'a> {
    workflow: &'a Workflow,
    header: &'a Row,
    columns: Vec<(usize, Column)>,
    locale: Locale,
}

impl RowReader<'_> {
    fn case(&self, row: &Row) -> Result<Case, Problem> {
        let has_header = |at: usize| self.header.cells.get(at).is_some_and(|cell| !cell.trim().is_empty());
        if let Some((_, stray)) =
            row.cells.iter().enumerate().find(|(at, cell)| !has_header(*at) && !cell.trim().is_empty())
        {
            let problem = Problem::error(format!("the cell {stray:?} is in a column without a header"));
            return Err(problem.help("name the column, or put quotes around a cell that holds the separator"));
        }
        let mut written = serde_json::json!({ "name": format!("Row {}", row.line) });
        let (expected, others): (Vec<_>, Vec<_>) =
            self.columns.iter().partition(|(_, column)| matches!(column, Column::Expected(_)));
        let mut is_exact = false;
        for (at, column) in others {
            let value = self.value(row, *at, column, &Value::Missing)?;
            match column {
                Column::Expect(key) if key == EXACT => is_exact = value.is_true(),
                _ => self.put(&mut written, *at, &path_of(column, false), shorthand(column, value))?,
            }
        }
        if !expected.is_empty() {
            let run = engine::run(self.workflow, &read_case(&written)?.setting());
            let keys: Vec<Text> =
                run.output().as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
            for (at, column) in expected {
                let column = respelt(column, &keys);
                let value = self.value(row, *at, &column, run.output())?;
                self.put(&mut written, *at, &path_of(&column, is_exact), value)?;
            }
        }
        let case = read_case(&written)?;
        Ok(Case { origin: case.origin.or(Some(Origin::Imported)), ..case })
    }

    fn value(&self, row: &Row, at: usize, column: &Column, output: &Value) -> Result<Value, Problem> {
        let text = row.cells.get(at).map_or("", String::as_str);
        cell::read(text, &column.schema(self.workflow, output), &self.locale).map_err(|problem| Problem {
            message: format!("`{}`: {}", self.header.cells[at].trim(), problem.message),
            ..problem
        })
    }

    fn put(&self, case: &mut Json, at: usize, path: &[&str], value: Value) -> Result<(), Problem> {
        if value.is_missing() {
            return Ok(());
        }
        let clash =
            || Problem::error(format!("`{}` and another column give the same value", self.header.cells[at].trim()));
        let mut place = case;
        for key in path {
            if place.is_null() {
                *place = serde_json::json!({});
            }
            place = place.as_object_mut().ok_or_else(clash)?.entry(*key).or_insert(Json::Null);
        }
        if place.is_object() {
            return Err(clash());
        }
        *place = serde_json::json!(value);
        Ok(())
    }
}

/// If `column` is an `expected.` column, corrects the spelling of its field to match `keys`, the fields of the
/// workflow's actual output. For example, `expected.Total` becomes `expected.total`.
pub(super) fn respelt(column: &Column, keys: &[Text]) -> Column {
    match column {
        Column::Expected(path) => Column::Expected([&[spelt_as_known(&path[0], keys.iter())], &path[1..]].concat()),
        other => other.clone(),
    }
}

fn path_of(column: &Column, is_exact: bool) -> Vec<&str> {
    let (head, keys): (&[&str], &[Text]) = match column {
        Column::Name => (&["name"], &[]),
        Column::Input(path) => (&["input"], path),
        Column::Expected(path) if is_exact => (&["expect", "output"], path),
        Column::Expected(path) => (&["expect", "output_includes"], path),
        Column::Mock(node) => (&["mocks"], std::slice::from_ref(node)),
        Column::Expect(key) => (&["expect"], std::slice::from_ref(key)),
        Column::Case(key) => (&[], std::slice::from_ref(key)),
    };
    head.iter().copied().chain(keys.iter().map(Text::as_str)).collect()
}

/// Expands the short forms that a cell may use: `failed` in a mock's column means `{status: failed}`, and `a, b` in a
/// column such as `expect.path` means the list `[a, b]`.
fn shorthand(column: &Column, value: Value) -> Value {
    let words = |text: &str| Value::list(text.split([',', ';']).map(|word| word.trim().into()));
    match (column, value.as_str()) {
        (Column::Mock(_), Some(status)) => Value::object([("status", status.to_lowercase().into())]),
        (Column::Expect(key), Some(text)) if key == "status" => words(&text.to_lowercase()),
        (Column::Expect(key) | Column::Case(key), Some(text)) if key == "path" || key == "requirements" => words(text),
        _ => value,
    }
}

fn read_case(written: &Json) -> Result<Case, Problem> {
    Yaml::parse(&to_flow(written))?.read()
}
