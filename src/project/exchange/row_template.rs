//! Renders the rows of test data from `everypath combine` as text, with one of the Tera templates in
//! `templates/combine/` or the user's own.

use everypath_core::combine::{Cell, ParameterModel, is_undocumented_format, plain_text, unknown_format};
use everypath_core::expr::{Number, Value};
use everypath_core::source::Problem;
use serde::Serialize;
use tera::{Context, Kwargs, State, Tera};

const BUILT_IN: [(&str, &str); 5] = [
    ("csv", include_str!("../../../templates/combine/csv.tera")),
    ("json", include_str!("../../../templates/combine/json.tera")),
    ("xml", include_str!("../../../templates/combine/xml.tera")),
    ("gherkin", include_str!("../../../templates/combine/gherkin.tera")),
    ("ecfeed", include_str!("../../../templates/combine/ecfeed.tera")),
];

pub(crate) struct RowTemplate(Tera);

#[derive(Serialize)]
struct Page<'a> {
    workflow: &'a str,
    method: &'a str,
    parameters: Vec<&'a str>,
    rows: Vec<PageRow<'a>>,
}

#[derive(Serialize)]
struct PageRow<'a> {
    json: String,
    values: Value,
    cells: Vec<PageCell<'a>>,
}

#[derive(Serialize)]
struct PageCell<'a> {
    parameter: &'a str,
    choice: &'a str,
    text: String,
    absent: bool,
}

impl RowTemplate {
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// Looks up a built-in output template, such as `csv`. Returns an error for a format name that is recognised but
    /// not supported. Returns `None` for any other name, which the caller then treats as the path of the user's own
    /// template.
    pub fn built_in(name: &str) -> Option<Result<Self, Problem>> {
        let known = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known
            .map(|(_, text)| Self::new(text))
            .or_else(|| is_undocumented_format(name).then(|| Err(unknown_format(name))))
    }

    pub fn new(text: &str) -> Result<Self, Problem> {
        let mut tera = Tera::new();
        tera.register_filter("csv", |text: &str, _: Kwargs, _: &State| csv_cell(text));
        tera.register_filter("json", |text: &str, _: Kwargs, _: &State| Value::from(text).to_string());
        tera.register_filter("xml", |text: &str, _: Kwargs, _: &State| xml_text(text));
        tera.register_filter("gherkin", |text: &str, _: Kwargs, _: &State| gherkin_cell(text));
        tera.add_raw_template("template", text).map_err(|error| broken(&error))?;
        Ok(Self(tera))
    }

    pub fn render(&self, model: &ParameterModel, rows: &[Vec<Cell>]) -> Result<String, Problem> {
        let parameters: Vec<&str> = model.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        let rows = rows.iter().map(|row| {
            let cells = parameters.iter().zip(row).map(|(parameter, cell)| PageCell {
                parameter,
                choice: &cell.choice,
                text: plain_text(&cell.value),
                absent: cell.value.is_missing(),
            });
            let values = model.object_of(row);
            PageRow { json: values.to_string(), values, cells: cells.collect() }
        });
        let page = Page {
            workflow: &model.space.workflow.name,
            method: &model.subject,
            rows: rows.collect(),
            parameters: parameters.clone(),
        };
        Context::from_serialize(&page)
            .and_then(|context| self.0.render("template", &context))
            .map_err(|error| broken(&error))
    }
}

fn broken(error: &tera::Error) -> Problem {
    let (message, line) = match error.kind() {
        tera::ErrorKind::SyntaxError(report) | tera::ErrorKind::RenderingError(report) => {
            (report.message().to_owned(), report.span().start_line)
        }
        _ => (error.to_string(), 0),
    };
    Problem::error(format!("the template is broken: {message}"))
        .at(line as u32)
        .help("a template can use `workflow`, `method`, `parameters` and `rows`")
}

/// Quotes a CSV cell. Text that a spreadsheet would take for a formula gets a leading apostrophe.
fn csv_cell(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<Number>().is_err();
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    if text.contains([',', '"', '\n', '\r']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

fn xml_text(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '&' | '<' | '>' | '"' | '\'' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(letter)),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.to_string(),
        _ => letter.to_string(),
    });
    escaped.collect()
}

fn gherkin_cell(text: &str) -> String {
    text.replace('\\', "\\\\").replace('|', "\\|").replace("\r\n", "\n").replace(['\n', '\r'], "\\n")
}
