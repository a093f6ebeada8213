//! What an XPDL file says of its process: the data, the actions and what each can set, and the transitions.

use everypath_core::expr::{Field, Kinds, Number, Schema, Text, Time, Unit, Value};
use everypath_core::source::{Line, Problem, suggest};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::form::{Control, Form};
use super::vbscript;
use crate::xml::Element;

/// The id of the final activity, at which a request (one run of the process) ends.
pub(super) const END: &str = "_END";

/// The data fields for files that WorkflowGen's web forms fill in automatically, and not from what the user enters.
const FORM_FILES: [&str; 3] = ["FORM_HTML", "FORM_DATA", "FORM_ARCHIVE"];

pub(super) struct Process<'x> {
    pub name: Text,
    pub version: Option<u32>,
    pub data: IndexMap<Text, Data>,
    /// The data fields that can be given as input when the process is started.
    pub parameters: IndexMap<Text, Field>,
    /// The activities by id. A run of the process starts at the first one that is not `_END`.
    pub activities: IndexMap<Text, Activity<'x>>,
    pub warnings: Vec<Problem>,
}

pub(super) struct Data {
    pub kind: DataKind,
    pub initial: Value,
    description: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DataKind {
    Text,
    Numeric,
    DateTime,
    File,
}

pub(super) struct Activity<'x> {
    pub kind: ActivityKind,
    pub description: Option<Text>,
    pub line: Line,
    /// The activity's time limit, in minutes.
    pub limit: Option<u32>,
    /// The data fields that the activity can set.
    pub sets: IndexMap<Text, Field>,
    /// Maps the name of each parameter that the activity passes to its application, such as a web form, to the data
    /// field that the parameter reads or writes.
    pub parameters: IndexMap<Text, Text>,
    pub transitions: Vec<Transition<'x>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ActivityKind {
    Route,
    /// An action that a person completes.
    Manual,
    Automatic,
    Subprocess,
}

pub(super) struct Transition<'x> {
    pub id: Text,
    /// The index of the transition's target among the activities.
    pub to: usize,
    pub guard: Guard<'x>,
    pub line: Line,
}

pub(super) enum Guard<'x> {
    Always,
    Condition {
        written: &'x Element,
        javascript: bool,
    },
    Otherwise,
    /// The transition is taken when the action's mock has one of these statuses.
    Exception(&'static [&'static str]),
}

impl<'x> Process<'x> {
    pub fn read(package: &'x Element) -> Result<Self, Vec<Problem>> {
        let mut all = package.descendants().filter(|element| element.name == "WorkflowProcess");
        let no_process =
            || Problem::error("the package holds no process").help("export the process from WorkflowGen as XPDL");
        let root = all.next().ok_or_else(|| vec![no_process()])?;
        let version = root.child("RedefinableHeader").and_then(|header| header.child_text("Version")?.parse().ok());
        let mut process = Self {
            name: id(root),
            version,
            data: listed(package, "DataFields")
                .chain(listed(root, "DataFields"))
                .map(|field| (id(field), Data::read(field)))
                .collect(),
            parameters: IndexMap::new(),
            activities: IndexMap::new(),
            warnings: all
                .map(|other| Problem::warning("only the first process of a package is read").at(other.line))
                .collect(),
        };
        for parameter in listed(root, "FormalParameters").filter(|parameter| parameter.attribute("Mode") != Some("OUT"))
        {
            let data = process.data.entry(id(parameter)).or_insert_with(|| Data::read(parameter));
            process.parameters.insert(id(parameter), Field::optional(data.schema(None)));
        }
        let declared =
            |list| listed(package, list).chain(listed(root, list)).map(|element| (id(element), element)).collect();
        let catalogue = Catalogue {
            form: Form::of(root),
            applications: declared("Applications"),
            participants: declared("Participants"),
        };
        for element in listed(root, "Activities") {
            let activity = catalogue.activity(element, &process.data);
            if process.activities.insert(id(element), activity).is_some() {
                process
                    .warnings
                    .push(Problem::error(format!("two activities have the id `{}`", id(element))).at(element.line));
            }
        }
        if process.activities.keys().all(|id| id == END) {
            process.warnings.push(Problem::error("the process has no actions").at(root.line));
        }
        let language = package.child("Script").and_then(|script| script.attribute("Type"));
        listed(root, "Transitions").for_each(|transition| process.add_transition(transition, language));
        if process.warnings.iter().any(Problem::is_error) { Err(process.warnings) } else { Ok(process) }
    }

    fn add_transition(&mut self, element: &'x Element, language: Option<&str>) {
        let [from, to] = ["From", "To"].map(|end| {
            let name = element.attribute(end).unwrap_or_default();
            if !self.activities.contains_key(name) {
                let problem =
                    Problem::error(format!("transition {} names `{name}`, which is no activity", id(element)));
                self.warnings.push(problem.at(element.line).help(suggest(name, self.activities.keys())));
            }
            self.activities.get_index_of(name)
        });
        let condition = element.child("Condition");
        let guard = condition.map_or(Some(Guard::Always), |condition| Guard::read(condition, language));
        if guard.is_none() {
            let exception = condition.map_or("", |condition| &condition.text);
            let message =
                format!("the exception `{exception}` is not modelled, so no run takes transition {}", id(element));
            self.warnings.push(Problem::warning(message).at(element.line));
        }
        if let (Some(from), Some(to), Some(guard)) = (from, to, guard) {
            let line = condition.unwrap_or(element).line;
            self.activities[from].transitions.push(Transition { id: id(element), to, guard, line });
        }
    }
}

impl Activity<'_> {
    /// Whether the activity has a transition for a timeout. Without one, an overdue action just stays open.
    pub fn can_time_out(&self) -> bool {
        self.transitions.iter().any(|transition| matches!(transition.guard, Guard::Exception(["timed_out"])))
    }
}

impl<'x> Guard<'x> {
    fn read(condition: &'x Element, language: Option<&str>) -> Option<Self> {
        let kind = condition.attribute("Type").unwrap_or_default().to_uppercase();
        let language = condition.attribute("Lang").or(language).unwrap_or_default().to_uppercase();
        let says = |word: &str| condition.text.to_uppercase().contains(word);
        Some(match kind.as_str() {
            "OTHERWISE" => Self::Otherwise,
            "EXCEPTION" if says("TIMEOUT") || says("OVERDUE") => Self::Exception(&["timed_out"]),
            "EXCEPTION" if says("CANCEL") => Self::Exception(&["cancelled"]),
            "EXCEPTION" if says("ERROR") && !says("ASSIGN") => Self::Exception(&["failed"]),
            "EXCEPTION" if !says("DEFAULT") && !condition.text.is_empty() => return None,
            "EXCEPTION" | "DEFAULTEXCEPTION" => Self::Exception(&["failed", "cancelled"]),
            _ if condition.text.is_empty() => Self::Always,
            _ => {
                Self::Condition { written: condition, javascript: language.contains('J') || language.contains("ECMA") }
            }
        })
    }
}

impl Data {
    fn read(field: &Element) -> Self {
        let declared = field.child("DataType").and_then(|declared| declared.children.first());
        let kind = match declared.and_then(|declared| declared.attribute("Type").or(declared.attribute("Id"))) {
            Some("FLOAT" | "INTEGER") => DataKind::Numeric,
            Some("DATETIME") => DataKind::DateTime,
            Some("File") => DataKind::File,
            _ => DataKind::Text,
        };
        let initial = field.child_text("InitialValue").and_then(|text| match kind {
            DataKind::Text => Some(text.into()),
            DataKind::Numeric => text.replace(',', ".").parse::<Number>().ok().map(Value::from),
            DataKind::DateTime => vbscript::date(text).map(|date| date.to_string().into()),
            DataKind::File => Some(Value::object([("name", text.into())])),
        });
        Self {
            kind,
            initial: initial.unwrap_or(Value::Null),
            description: field.child_text("Description").map(Text::from),
        }
    }

    fn schema(&self, control: Option<&Control>) -> Schema {
        let example = |kinds: Kinds, example: Value| Schema { examples: vec![example], ..Schema::of(kinds) };
        let schema = match (self.kind, control) {
            (DataKind::Text, Some(Control::OneOf(values))) => {
                Schema::one_of(values.iter().map(|value| value.as_str().into()).collect())
            }
            (DataKind::Text, Some(Control::Checkbox)) => example(Kinds::TEXT, "True".into()),
            (DataKind::Text, None) if self.initial != Value::Null => example(Kinds::TEXT, self.initial.clone()),
            (DataKind::Text, None) => Schema::of(Kinds::TEXT),
            (DataKind::Numeric, Some(Control::OneOf(values)))
                if values.iter().all(|value| value.parse::<Number>().is_ok()) =>
            {
                Schema::one_of(
                    values.iter().filter_map(|value| value.parse::<Number>().ok()).map(Value::from).collect(),
                )
            }
            (DataKind::Numeric, _) => Schema::of(Kinds::NUMBER),
            (DataKind::DateTime, _) => {
                let usual =
                    Time::default_clock().plus(Time::new(Unit::Duration, 14 * 86_400)).map_or(Value::Null, Value::from);
                Schema { format: Some("date-time".into()), ..example(Kinds::TEXT, usual.as_saved()) }
            }
            (DataKind::File, _) => {
                let texts = [
                    ("name", "notes.txt"),
                    ("contentType", "text/plain"),
                    ("content", "Tm90ZXM="),
                    ("description", "Notes"),
                ];
                let fields = texts.iter().map(|(key, _)| (*key, Kinds::TEXT)).chain([("size", Kinds::NUMBER)]);
                let usual =
                    Value::object(texts.map(|(key, text)| (key, text.into())).into_iter().chain([("size", 5.into())]));
                Schema {
                    examples: vec![usual],
                    ..Schema::record(fields.map(|(key, kinds)| (key, Field::optional(Schema::of(kinds)))))
                }
            }
        };
        Schema { description: self.description.clone(), ..schema }
    }
}

/// One parameter that an activity passes to its application.
struct ActualParameter<'a> {
    name: Text,
    /// What is passed: the name of a data field, or a literal.
    actual: &'a str,
    /// Whether the application can set the parameter.
    is_set: bool,
}

/// The form, applications and participants that a process's activities refer to.
struct Catalogue<'x> {
    form: Form,
    applications: FxHashMap<Text, &'x Element>,
    participants: FxHashMap<Text, &'x Element>,
}

impl<'x> Catalogue<'x> {
    fn activity(&self, element: &'x Element, data: &IndexMap<Text, Data>) -> Activity<'x> {
        let work = element.child("Implementation").and_then(|implementation| implementation.children.first());
        let application = work.and_then(|work| self.applications.get(&id(work)).copied());
        let mut activity = Activity {
            kind: self.kind(element, work, application),
            description: element.child_text("Description").map(Text::from),
            line: element.line,
            limit: element.child_text("Limit").and_then(|minutes| minutes.parse().ok()),
            sets: IndexMap::new(),
            parameters: IndexMap::new(),
            transitions: Vec::new(),
        };
        let actuals: Vec<&str> =
            work.iter().flat_map(|work| listed(work, "ActualParameters")).map(|actual| actual.text.as_str()).collect();
        // The definition of the application that an activity calls says which parameters are outputs. If the file has
        // no such definition, any parameter may be one.
        let parameters: Vec<ActualParameter> = match application {
            _ if activity.kind == ActivityKind::Route => Vec::new(),
            Some(application) => {
                let formals = listed(application, "FormalParameters").zip(actuals);
                formals
                    .map(|(formal, actual)| {
                        let is_set = formal.attribute("Mode").is_some_and(|mode| mode.contains("OUT"));
                        ActualParameter { name: id(formal), actual, is_set }
                    })
                    .collect()
            }
            None if actuals.is_empty() => data
                .keys()
                .map(|name| ActualParameter { name: name.clone(), actual: name.as_str(), is_set: true })
                .collect(),
            None => actuals
                .into_iter()
                .map(|actual| ActualParameter { name: actual.into(), actual, is_set: true })
                .collect(),
        };
        let mandatory =
            parameters.iter().find(|parameter| parameter.name == "FORM_FIELDS_REQUIRED").map_or("", |list| list.actual);
        for ActualParameter { name, actual, is_set } in &parameters {
            let Some((key, target)) = data.get_key_value(*actual) else { continue };
            activity.parameters.insert(name.clone(), key.clone());
            if *is_set && !(FORM_FILES.contains(actual) && target.kind == DataKind::File) {
                let required = is_among(name, mandatory);
                let schema = Schema { min_length: usize::from(required), ..target.schema(self.form.control(name)) };
                activity.sets.insert(key.clone(), Field { schema: schema.into(), required });
            }
        }
        activity
    }

    fn kind(&self, element: &Element, work: Option<&Element>, application: Option<&Element>) -> ActivityKind {
        let about = |name: &str| {
            let mut attributes =
                application.into_iter().flat_map(|application| listed(application, "ExtendedAttributes"));
            attributes
                .find(|attribute| attribute.attribute("Name") == Some(name))?
                .attribute("Value")
                .map(str::to_uppercase)
        };
        let is_process = |word: String| ["WORKFLOW", "PROCESS", "SUBFLOW"].iter().any(|known| word.contains(known));
        let performer = element.child_text("Performer").and_then(|name| self.participants.get(name));
        let by_system =
            performer.and_then(|performer| performer.child("ParticipantType")?.attribute("Type")) == Some("SYSTEM");
        match work {
            _ if element.child("Route").is_some() => ActivityKind::Route,
            Some(work) if work.name == "SubFlow" || about("Type").is_some_and(is_process) => ActivityKind::Subprocess,
            _ if by_system || about("Type").is_some_and(|kind| kind != "WEBAPP") => ActivityKind::Automatic,
            _ => ActivityKind::Manual,
        }
    }
}

/// Whether a list of patterns such as `EMP_*,^EMP_PHONE` matches the name of a field. `^` excludes what follows it.
fn is_among(name: &str, list: &str) -> bool {
    let fits = |pattern: &str| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => pattern == name,
    };
    let patterns = || list.split([',', ';']).map(str::trim);
    patterns().any(fits) && !patterns().filter_map(|pattern| pattern.strip_prefix('^')).any(fits)
}

fn id(element: &Element) -> Text {
    element.attribute("Id").unwrap_or_default().into()
}

fn listed<'x>(owner: &'x Element, list: &str) -> impl Iterator<Item = &'x Element> + use<'x> {
    owner.child(list).into_iter().flat_map(|list| &list.children)
}
