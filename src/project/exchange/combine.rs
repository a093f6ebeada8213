//! Implements `everypath combine`. It builds rows of test data, each with one sample value (a "choice") for every
//! field, and can run the rows and log their results.

use std::path::{Path, PathBuf};

use everypath_core::case::{Case, Fingerprint, Origin, Setting, Suite};
use everypath_core::combine::{
    Cell, ChoicesFile, CombineRequest, EcFeedRequest, Feedback, Generator, ParameterModel, Selection, Tuples,
    plain_text, written_choices,
};
use everypath_core::coverage::GoalTally;
use everypath_core::explore::SearchSpace;
use everypath_core::expr::{Text, Value};
use everypath_core::source::{Problem, Yaml, listed, suggest};
use everypath_core::workflow::RunStatus;
use everypath_formats::Siblings;
use indexmap::IndexMap;
use serde::Serialize;

use super::row_template::RowTemplate;
use crate::project::files::{self, WorkflowFolder, path_policy, read_text, write_file};
use crate::project::{Error, Project};

/// The name that stands for the workflow's main suite (`NAME.cases.yaml`) when `combine` is asked to take its rows from
/// saved suites.
const OWN_SUITE: &str = "default";

/// The rows that `combine` made.
#[derive(Debug, Serialize)]
pub(crate) struct Combined {
    pub workflow: Text,
    /// Whose fields were combined: `input` for the workflow's input, or else the id of a node.
    pub method: Text,
    pub parameters: Vec<String>,
    pub rows: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuples: Option<Tuples>,
    /// How many rows were discarded because their random values violated one of the workflow's constraints on its
    /// input.
    pub dropped: usize,
    /// The rows as rendered by the template, if one was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<FeedbackSession>,
    /// The generated test data. Each row has one cell for each entry of `parameters`, in the same order.
    #[serde(skip)]
    pub cells: Vec<Vec<Cell>>,
}

/// The results of running the generated rows of test data with `--feedback`, and the file that they were appended to.
#[derive(Debug, Serialize)]
pub(crate) struct FeedbackSession {
    pub file: String,
    pub results: Vec<RowResult>,
}

/// The result of running one generated row of test data. It is written as one line of `NAME.feedback.jsonl`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RowResult {
    pub session_id: String,
    pub label: Option<String>,
    pub row: Value,
    /// How the row's run ended, or `None` if the row could not be run.
    pub status: Option<RunStatus>,
    /// Why the row could not be run, or the error that ended its run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Value::is_missing")]
    pub output: Value,
    pub path: Vec<Text>,
    /// The test case that was built from the row and run. It includes any mocks that had to be added for the run to
    /// finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<Case>,
}

impl Project {
    /// Reads a request for test data in the format of ecFeed, a combinatorial testing tool. It opens `workflow`, or
    /// else the workflow that the request names. File names in the request are relative to the request's folder.
    pub(crate) fn open_request(
        path: &Path,
        workflow: Option<&Path>,
        suite: Option<&Path>,
    ) -> Result<(Self, CombineRequest), Error> {
        let read = EcFeedRequest::read(&read_text(path)?).map_err(|problem| Error::in_file(path, [problem]))?;
        let folder = path.parent().unwrap_or(path);
        let workflow = match workflow {
            Some(workflow) => workflow.to_owned(),
            None => model_file(folder, read.model.as_deref()).map_err(|problem| Error::in_file(path, [problem]))?,
        };
        let project = Self::open(&workflow, suite)?;
        let node = read.node_in(&project.workflow, &project.stem());
        let mut request = read.request;
        request.selection.node = node;
        let in_request = |problem| Error::in_file(path, [problem]);
        request.template = Some(match request.template {
            None => "ecfeed".to_owned(),
            Some(name) if RowTemplate::built_in(&name).is_some() => name,
            Some(name) => path_policy::named_in(folder, &name).map_err(in_request)?.display().to_string(),
        });
        if let Generator::Static { suites } = &request.recipe.generator {
            let folder = files::folder_of(&project.path);
            suites.iter().try_for_each(|suite| path_policy::named_in(folder, suite).map(drop)).map_err(in_request)?;
        }
        Ok((project, request))
    }

    /// Generates the rows of test data that `request` asks for. The fields' sample values are read from the file
    /// `choices` if it is given, and otherwise from `NAME.choices.yaml` if that exists.
    pub(crate) fn combine(&self, request: &CombineRequest, choices: Option<&Path>) -> Result<Combined, Error> {
        let template = request.template.as_deref().map(read_template).transpose()?;
        let space = SearchSpace::of(&self.workflow);
        let model = self.combination_model(&space, &request.selection, choices)?;
        let saved = match &request.recipe.generator {
            Generator::Static { suites } => self.saved_cases(suites)?,
            _ => Vec::new(),
        };
        let made = model.rows(&request.recipe, &saved)?;
        let in_template =
            |problem| Error::in_file(Path::new(request.template.as_deref().unwrap_or_default()), [problem]);
        let text = template.map(|template| template.render(&model, &made.rows).map_err(in_template)).transpose()?;
        let rows: Vec<Value> = made.rows.iter().map(|row| model.object_of(row)).collect();
        let feedback =
            request.feedback.as_ref().map(|feedback| self.record_feedback(feedback, &model, &made.rows, &rows));
        Ok(Combined {
            workflow: self.workflow.name.clone(),
            method: model.subject.clone(),
            parameters: model.parameters.iter().map(|parameter| parameter.name.clone()).collect(),
            rows,
            tuples: made.tuples,
            dropped: made.dropped,
            text,
            feedback: feedback.transpose()?,
            cells: made.rows,
        })
    }

    /// Returns the sample values ("choices") that would be combined for each field, in the format of a
    /// `NAME.choices.yaml` file.
    pub(crate) fn choices(&self, selection: &Selection, choices: Option<&Path>) -> Result<Value, Error> {
        let space = SearchSpace::of(&self.workflow);
        Ok(written_choices(&self.combination_model(&space, selection, choices)?.parameters))
    }

    pub(in crate::project) fn pair_coverage<'a>(
        &self,
        cases: impl Iterator<Item = &'a Case>,
    ) -> Result<GoalTally, Error> {
        let space = SearchSpace::of(&self.workflow);
        let model = self.combination_model(&space, &Selection::default(), None)?;
        Ok(model.pairwise(&cases.map(Case::setting).collect::<Vec<_>>())?.tally)
    }

    pub(in crate::project) fn combination_model<'w>(
        &self,
        space: &'w SearchSpace<'w>,
        selection: &Selection,
        choices: Option<&Path>,
    ) -> Result<ParameterModel<'w>, Error> {
        let path = choices.map_or_else(|| self.path.with_extension("choices.yaml"), Path::to_owned);
        let text = if choices.is_some() { read_text(&path)? } else { files::read_if_there(&path)? };
        let yaml = Yaml::parse(&text).map_err(|problem| Error::in_file(&path, [problem]))?;
        Ok(ParameterModel::new(space, selection, &ChoicesFile { name: path.display().to_string(), yaml })?)
    }

    fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The inputs and mocks of the cases in the named suites, or in all suites if none is named. The suite `smoke` of
    /// `expense.yaml` is `expense.smoke.cases.yaml`, and a suite may also be named by its file.
    fn saved_cases(&self, names: &[String]) -> Result<Vec<Setting>, Error> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let prefix = format!("{}.", self.stem());
        let mut saved = IndexMap::new();
        saved.extend(self.suite_path.is_file().then(|| (OWN_SUITE.to_owned(), self.suite_path.clone())));
        for file in WorkflowFolder(files::folder_of(&self.path)).list() {
            let name = file.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(".cases.yaml"));
            saved.extend(name.map(|name| (name.to_owned(), folder.join(&file))));
        }
        if names.is_empty() && saved.is_empty() {
            let problem = Problem::error(format!("there is no suite {}", self.suite_path.display()));
            return Err(problem.help("draft one with `everypath generate`, and accept its cases").into());
        }
        let find = |name: &String| {
            let files = [folder.join(name), folder.join(format!("{name}.cases.yaml"))];
            saved.get(name).cloned().or_else(|| files.into_iter().find(|file| file.is_file())).ok_or_else(|| {
                let help = if saved.is_empty() {
                    format!("save it as {prefix}{name}.cases.yaml")
                } else {
                    suggest(name, saved.keys())
                };
                Problem::error(format!("there is no suite `{name}`")).help(help)
            })
        };
        let mut cases = Vec::new();
        for name in if names.is_empty() { saved.keys().collect() } else { Vec::from_iter(names) } {
            let path = find(name)?;
            let suite = Suite::parse(read_text(&path)?).map_err(|problems| Error::in_file(&path, problems))?;
            for entry in suite.cases {
                if !entry.problems.is_empty() {
                    return Err(Error::in_file(&path, entry.problems));
                }
                cases.push(entry.case.setting());
            }
        }
        Ok(cases)
    }

    /// Runs the rows, and adds a line for each to `NAME.feedback.jsonl`.
    fn record_feedback(
        &self,
        feedback: &Feedback,
        model: &ParameterModel,
        cells: &[Vec<Cell>],
        rows: &[Value],
    ) -> Result<FeedbackSession, Error> {
        let session_id = feedback.session.clone().unwrap_or_else(|| Fingerprint::of(&rows).short());
        let mut results = Vec::new();
        for (at, (row, witness)) in rows.iter().zip(model.complete(cells)).enumerate() {
            let run = witness.as_ref().ok().map(|witness| &witness.run);
            let failure = run.and_then(|run| run.failure()).map(|failure| plain_text(&failure.error));
            results.push(RowResult {
                session_id: session_id.clone(),
                label: feedback.label.clone(),
                row: row.clone(),
                status: run.and_then(|run| run.status()),
                error: witness.as_ref().err().map(ToString::to_string).or(failure),
                output: run.map(|run| run.output().as_saved()).unwrap_or_default(),
                path: run
                    .iter()
                    .flat_map(|run| &run.visits)
                    .map(|visit| self.workflow[visit.node].id.clone())
                    .collect(),
                case: witness
                    .ok()
                    .map(|witness| Case::new(format!("Row {}", at + 1), Origin::Recorded, witness.setting)),
            });
        }
        let path = self.path.with_extension("feedback.jsonl");
        let _lock = self.lock()?;
        let earlier = files::read_if_there(&path)?;
        let lines = earlier
            .lines()
            .map(str::to_owned)
            .chain(results.iter().filter_map(|result| serde_json::to_string(result).ok()));
        write_file(&path, lines.map(|line| line + "\n").collect::<String>())?;
        Ok(FeedbackSession { file: path.display().to_string(), results })
    }
}

/// Finds the workflow file for a test-data request in the format of the tool ecFeed, which calls the workflow its
/// `model`. The name is looked up in `folder`, and may lack its extension: `expense` finds `expense.yaml`.
fn model_file(folder: &Path, model: Option<&str>) -> Result<PathBuf, Problem> {
    let help = "set `model` to the workflow's file, or name that on the command line";
    let model = model.ok_or_else(|| Problem::error("the request has no `model`").help(help))?;
    for ending in ["", ".yaml", ".yml", ".json", ".asl.json", ".bpmn", ".dmn", ".xml"] {
        let file = path_policy::named_in(folder, &format!("{model}{ending}"))?;
        if file.is_file() {
            return Ok(file);
        }
    }
    Err(Problem::error(format!("`model` is `{model}`, and there is no such file")).help(help))
}

fn read_template(name: &str) -> Result<RowTemplate, Error> {
    if let Some(template) = RowTemplate::built_in(name) {
        return Ok(template?);
    }
    let path = Path::new(name);
    if !path.exists() {
        let help = format!("name a Tera file, or {}", listed(RowTemplate::names(), "or"));
        return Err(Problem::error(format!("there is no template `{name}`")).help(help).into());
    }
    RowTemplate::new(&read_text(path)?).map_err(|problem| Error::in_file(path, [problem]))
}
