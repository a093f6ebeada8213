//! Loads and renders the templates of the report and the review page. They are embedded in the binary from
//! `templates/`, and the user can replace any of them with their own file.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use everypath_core::source::Problem;
use serde::Serialize;
use tera::{Context, Tera};

use crate::project::{Error, read_text};

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../templates/", $name)))),*] };
}

const EMBEDDED: &[(&str, &str)] = embedded![
    "report/diagram.css",
    "report/diagram.svg",
    "report/report.css",
    "report/report.html",
    "report/report.md",
    "report/theme.css",
    "review/actions.js",
    "review/api.js",
    "review/criteria.js",
    "review/detail.js",
    "review/diagram.js",
    "review/dialogs.js",
    "review/dom.js",
    "review/form.js",
    "review/keys.js",
    "review/list.js",
    "review/main.js",
    "review/page.css",
    "review/page.html",
    "review/requirements.js",
    "review/steps.js",
    "review/store.js",
];

#[derive(Clone, Debug, Default)]
pub struct Templates {
    folder: Option<PathBuf>,
}

impl Templates {
    /// Uses the built-in templates, except where `folder` has a file of the same name, such as `report/theme.css`. It
    /// is an error if `folder` is given but has no such file.
    pub fn new(folder: Option<&Path>) -> Result<Self, Error> {
        if let Some(folder) = folder.filter(|folder| !EMBEDDED.iter().any(|(name, _)| folder.join(name).exists())) {
            let problem = Problem::error(format!("{} holds no template", folder.display()));
            return Err(problem.help("put in it a file such as report/theme.css or report/report.html").into());
        }
        Ok(Self { folder: folder.map(Path::to_owned) })
    }

    pub fn has(name: &str) -> bool {
        EMBEDDED.iter().any(|(known, _)| *known == name)
    }

    pub fn text(&self, name: &str) -> Result<Cow<'static, str>, Error> {
        let embedded = EMBEDDED.iter().find(|(known, _)| *known == name);
        let (name, text) = embedded.ok_or_else(|| Problem::error(format!("there is no template {name}")))?;
        match self.folder.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists()) {
            Some(own) => read_text(&own).map(Cow::Owned),
            None => Ok(Cow::Borrowed(text)),
        }
    }

    /// Renders a template. Text in `values` is escaped as HTML, SVG or Markdown, according to the extension of `name`.
    pub fn render(&self, name: &str, values: &impl Serialize) -> Result<String, Error> {
        let broken = |error: tera::Error| Problem::error(format!("the template {name} is broken: {error}"));
        let mut tera = Tera::new();
        tera.autoescape_on([".html", ".svg", ".md"]);
        if name.ends_with(".md") {
            tera.set_escape_fn(escape_markdown);
        }
        tera.add_raw_template(name, &self.text(name)?).map_err(broken)?;
        Ok(tera.render(name, &Context::from_serialize(values).map_err(broken)?).map_err(broken)?)
    }
}

/// Escapes Markdown's special characters, and turns line breaks into spaces, so that user text is shown literally. Do
/// not put the result at the start of a line, where an unescaped `-` or `1.` would begin a list.
fn escape_markdown(text: &str, out: &mut dyn io::Write) -> io::Result<()> {
    text.chars().try_for_each(|letter| match letter {
        '<' => write!(out, "&lt;"),
        '&' => write!(out, "&amp;"),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => write!(out, "\\{letter}"),
        _ if letter.is_control() => write!(out, " "),
        _ => write!(out, "{letter}"),
    })
}
