//! A request to generate combinations, and a parser for such requests in the format of ecFeed, another test data
//! generator.

use indexmap::IndexMap;

use super::constraints::Ambiguous;
use super::parameter_model::Selection;
use super::rows::{Generator, Recipe};
use crate::source::{Body, Problem, Yaml, suggest};
use crate::workflow::Workflow;

const FIELDS: &[&str] = &["model", "method", "template", "responseFormat", "sessionId", "userData"];
const USER_DATA: &[&str] =
    &["dataSource", "constraints", "choices", "testSuites", "ambiguousTestCases", "feedback", "label", "properties"];
const PROPERTIES: &[&str] = &["n", "coverage", "length", "duplicates", "adaptive", "suiteSize"];
const SOURCES: [&str; 4] = ["genNWise", "genCartesian", "genRandom", "static"];

#[derive(Clone, Debug)]
pub struct CombineRequest {
    pub selection: Selection,
    pub recipe: Recipe,
    /// The template with which to print the rows: the name of a built-in one, or a file.
    pub template: Option<String>,
    /// If set, the rows are run and their results recorded.
    pub feedback: Option<Feedback>,
}

#[derive(Clone, Debug, Default)]
pub struct Feedback {
    pub session: Option<String>,
    pub label: Option<String>,
}

/// A request in the format that clients of ecFeed, another test data generator, send.
#[derive(Debug)]
pub struct EcFeedRequest {
    /// The name of the workflow's file. ecFeed's request format calls this the model.
    pub model: Option<String>,
    /// Names what to combine: the workflow's input or one of its nodes. It may be written like a Java method,
    /// `Class.name(signature)`.
    pub method: Option<String>,
    pub request: CombineRequest,
}

impl EcFeedRequest {
    /// The node that the request's `method` names, or `None` if it means the workflow's input. The input can be named
    /// as `input`, or by the name of the workflow, of its file or of its trigger node.
    pub fn node_in(&self, workflow: &Workflow, file_stem: &str) -> Option<String> {
        let whole = self.method.as_deref()?.trim();
        let qualified = whole.split('(').next().unwrap_or(whole).trim();
        let bare = qualified.rsplit('.').next().unwrap_or(qualified);
        let is_node = |name: &&str| workflow.nodes.iter().any(|node| node.id == *name || node.name == *name);
        let start = workflow.nodes.first().filter(|node| node.kind.contains("trigger")).map(|node| node.id.as_str());
        match [whole, qualified, bare].into_iter().find(is_node) {
            Some(node) => (Some(node) != start).then(|| node.to_owned()),
            None if ["input", &workflow.name, file_stem]
                .iter()
                .any(|name| [whole, bare].iter().any(|own| own.eq_ignore_ascii_case(name))) =>
            {
                None
            }
            None => Some(bare.to_owned()),
        }
    }

    pub fn read(text: &str) -> Result<Self, Problem> {
        let yaml = Yaml::parse(text)?;
        let fields = RequestObject::new(&yaml, "a request", FIELDS)?;
        if let Some(format) = fields.get("responseFormat") {
            return Err(unknown_format(format.as_str().unwrap_or_default()).at(format.line));
        }
        let request = match fields.get("userData") {
            // Clients of the ecFeed test generator send `userData` as a string that holds JSON with single quotes. That
            // is not valid JSON but is valid YAML, so it is parsed as YAML. Any error in it is reported at the line
            // where the string is.
            Some(Yaml { body: Body::Text(text), line, .. }) => {
                let in_user_data = |problem: Problem| {
                    Problem { message: format!("in `userData`: {}", problem.message), ..problem }.at(*line)
                };
                Yaml::parse(text).and_then(|data| read_user_data(&data, &fields)).map_err(in_user_data)?
            }
            Some(data) => read_user_data(data, &fields)?,
            None => read_user_data(&Yaml::parse("{}")?, &fields)?,
        };
        Ok(Self { model: fields.text("model")?, method: fields.text("method")?, request })
    }
}

pub fn unknown_format(name: &str) -> Problem {
    let cause = if is_undocumented_format(name) { "has no public description" } else { "is not known" };
    Problem::error(format!("the response format `{name}` {cause}")).help(
        "leave it out for the standard format, or set `template` to CSV, JSON, XML, Gherkin or a Tera file of your own",
    )
}

/// Whether `format` is `JSON1` or `JSON2`. The ecFeed service has these response formats but does not document them, so
/// they are not supported.
pub fn is_undocumented_format(format: &str) -> bool {
    ["JSON1", "JSON2"].iter().any(|known| known.eq_ignore_ascii_case(format))
}

fn read_user_data(yaml: &Yaml, fields: &RequestObject) -> Result<CombineRequest, Problem> {
    let data = RequestObject::new(yaml, "`userData`", USER_DATA)?;
    let constraints = match data.get("constraints") {
        Some(names) => Selection::constraints_named(names.read()?),
        None => None,
    };
    let only: Option<IndexMap<String, Vec<String>>> =
        data.get("choices").filter(|choices| !is_all(choices)).map(Yaml::read).transpose()?;
    let ambiguous = Ambiguous::named(data.one_of("ambiguousTestCases", &Ambiguous::WORDS)?);
    let feedback = Feedback { session: fields.text("sessionId")?, label: data.text("label")? };
    Ok(CombineRequest {
        selection: Selection { constraints, only: only.unwrap_or_default(), ..Selection::default() },
        recipe: Recipe { generator: read_generator(&data)?, ambiguous, seed: 0 },
        template: fields.text("template")?,
        feedback: data.flag("feedback")?.unwrap_or(false).then_some(feedback),
    })
}

fn is_all(yaml: &Yaml) -> bool {
    yaml.as_str().is_some_and(|word| word.eq_ignore_ascii_case("all"))
}

fn read_generator(data: &RequestObject) -> Result<Generator, Problem> {
    let none = Yaml::parse("{}")?;
    let properties = RequestObject::new(data.get("properties").unwrap_or(&none), "`properties`", PROPERTIES)?;
    let count = |key| properties.parsed::<usize>(key, "a whole number");
    Ok(match data.one_of("dataSource", &SOURCES)? {
        "genNWise" => {
            Generator::NWise { n: count("n")?, coverage: properties.parsed("coverage", "a number")?.unwrap_or(100.0) }
        }
        "genCartesian" => Generator::Cartesian,
        "genRandom" => Generator::Random {
            length: count("length")?.unwrap_or(1).min(count("suiteSize")?.unwrap_or(usize::MAX)),
            duplicates: properties.flag("duplicates")?.unwrap_or(true),
            adaptive: properties.flag("adaptive")?.unwrap_or(false),
        },
        _ => {
            let names = data.get("testSuites").filter(|names| !is_all(names)).map(Yaml::read).transpose()?;
            Generator::Static { suites: names.unwrap_or_default() }
        }
    })
}

/// A map with known keys, whose numbers and booleans may be in quotes.
struct RequestObject<'a>(&'a Yaml);

impl<'a> RequestObject<'a> {
    fn new(yaml: &'a Yaml, what: &str, keys: &[&str]) -> Result<Self, Problem> {
        if !matches!(yaml.body, Body::Map(_)) {
            let problem = Problem::error(format!("{what} must be an object")).at(yaml.line);
            return Err(problem.help(format!("its keys are {}", keys.join(", "))));
        }
        yaml.unknown_keys(keys).into_iter().next().map_or(Ok(Self(yaml)), Err)
    }

    /// The value under `key`, or `None` if it is missing, null or an empty text. Clients send null or an empty text for
    /// an option that they have not set.
    fn get(&self, key: &str) -> Option<&'a Yaml> {
        self.0.get(key).filter(|value| !value.is_null() && value.as_str() != Some(""))
    }

    fn text(&self, key: &str) -> Result<Option<String>, Problem> {
        self.get(key).map(Yaml::read).transpose()
    }

    fn parsed<T: std::str::FromStr>(&self, key: &str, expected: &str) -> Result<Option<T>, Problem> {
        let parse = |value: &Yaml| {
            let parsed = value.as_str().and_then(|text| text.trim().to_lowercase().parse().ok());
            parsed.ok_or_else(|| Problem::error(format!("`{key}` must be {expected}")).at(value.line))
        };
        self.get(key).map(parse).transpose()
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, Problem> {
        self.parsed(key, "true or false")
    }

    /// Reads an option whose value must be one of `words`, ignoring case, and returns that word. If `key` is not set,
    /// returns the first word. Any other value is an error.
    fn one_of(&self, key: &str, words: &[&'static str]) -> Result<&'static str, Problem> {
        let Some(word) = self.text(key)? else { return Ok(words[0]) };
        words.iter().copied().find(|known| known.eq_ignore_ascii_case(word.trim())).ok_or_else(|| {
            Problem::error(format!("`{key}` cannot be `{word}`")).at(self.0.line_of([key])).help(suggest(&word, words))
        })
    }
}
