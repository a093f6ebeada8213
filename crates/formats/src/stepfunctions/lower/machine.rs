//! The whole definition, and each machine nested in it: its states, their labels and its variables.

use std::sync::Arc;

use everypath_core::expr::{Expr, Kinds, Schema, Slot, Text, Value};
use everypath_core::source::{Entry, Line, Problem, Yaml, suggest};
use everypath_core::workflow::{Action, Builder, Node, NodeId, Outcome, OutcomeId, Role, StepId, Workflow};
use indexmap::{IndexMap, IndexSet};

use super::compared::ComparedTypes;
use super::fields::unknown_fields;
use super::notes::Detail;
use super::surroundings::Draws;
use crate::stepfunctions::Definition;

pub(super) struct Lowering<'d> {
    pub b: Builder,
    pub definition: &'d Definition,
    pub detail: Detail,
    problems: Vec<Problem>,
    /// The machines around the state that is being lowered, innermost last.
    pub machines: Vec<Machine>,
    pub state: State,
    pub draws: Draws,
    pub placeholders: IndexSet<Text>,
    pub compared: ComparedTypes,
    /// When the run started.
    pub started: Slot,
    /// The machine's `TimeoutSeconds`.
    pub timeout: Option<Expr>,
}

pub(super) struct Machine {
    pub data: Slot,
    labels: IndexMap<Text, (StepId, NodeId)>,
    pub variables: IndexMap<Text, Slot>,
    /// The input of the execution that it runs in.
    pub execution_input: Slot,
    /// It is part of a child execution, whose failures do not end the whole run.
    pub in_child: bool,
    /// It runs beside other branches.
    pub in_parallel: bool,
    /// It can end only by failing, as the branches of a race do.
    pub doomed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nesting {
    Top,
    Branch,
    Item,
    ChildExecution,
}

/// The state that is being lowered.
#[derive(Clone)]
pub(super) struct State {
    pub node: NodeId,
    pub jsonata: bool,
    /// Where values are drawn when it is entered, and where they are drawn for what is being lowered now.
    pub on_entry: StepId,
    pub drawing: StepId,
    pub retry_count: Option<Slot>,
    /// The index and value of the item that an `ItemSelector` is looking at.
    pub item: Option<[Slot; 2]>,
    /// How many of its outcomes have asked for each name.
    outcome_names: IndexMap<String, usize>,
}

impl State {
    pub fn new(node: NodeId, jsonata: bool, on_entry: StepId) -> Self {
        Self {
            node,
            jsonata,
            on_entry,
            drawing: on_entry,
            retry_count: None,
            item: None,
            outcome_names: IndexMap::new(),
        }
    }
}

pub(in crate::stepfunctions) fn lower(definition: &Definition, detail: Detail) -> Result<Workflow, Vec<Problem>> {
    let mut b = Builder::new(definition.name.clone());
    let (started, input) = (b.slot("$$.Execution.StartTime"), b.slot("$$.Execution.Input"));
    let given = Workflow::INPUT.read().expecting(!Kinds::MISSING, Value::empty_object().into());
    b.push(Action::Assign(vec![(started, Workflow::NOW.read()), (input, given)]));
    let start = b.push(Action::Pass);
    let state = State::new(NodeId(0), false, start);
    let mut lowering = Lowering {
        b,
        definition,
        detail,
        problems: Vec::new(),
        machines: Vec::new(),
        state,
        draws: Draws::default(),
        placeholders: IndexSet::new(),
        compared: ComparedTypes::of(&definition.machine),
        started,
        timeout: None,
    };
    let root = &definition.machine;
    lowering.timeout = root.get("TimeoutSeconds").map(|seconds| lowering.constant_number(seconds, 31_536_000));
    let data = lowering.machine(root, input, Nesting::Top);
    lowering.b.workflow.output = data.read();
    lowering.finish()
}

impl Lowering<'_> {
    fn finish(mut self) -> Result<Workflow, Vec<Problem>> {
        self.problems.sort_by_key(|problem| problem.line);
        self.problems.dedup();
        if self.problems.iter().any(Problem::is_error) {
            return Err(self.problems.into_iter().filter(Problem::is_error).collect());
        }
        self.b.workflow.setup = Arc::new(self.setup_schema());
        self.b.workflow.input = Arc::new(Schema { examples: vec![Value::empty_object()], ..Schema::of(Kinds::JSON) });
        self.b.workflow.warnings = self.problems;
        Ok(self.b.finish())
    }

    pub fn report(&mut self, problem: Problem) {
        let node = self.b.node.map(|node| self.b.workflow[node].id.to_string());
        self.problems.push(Problem { node, ..problem });
    }

    /// Reports an error, and gives a stand-in for the expression that has it.
    pub fn error(&mut self, line: Line, message: impl Into<String>, help: impl Into<String>) -> Expr {
        self.report(Problem::error(message).at(line).help(help));
        Expr::NULL
    }

    pub fn current(&self) -> &Machine {
        self.machines.last().expect("states are lowered inside a machine")
    }

    pub fn name(&self) -> Text {
        self.b.workflow[self.state.node].id.clone()
    }

    /// Lowers a machine at the cursor, and gives the slot that holds its output in the end.
    pub fn machine(&mut self, machine: &Yaml, input: Slot, nesting: Nesting) -> Slot {
        let states = machine.get("States").map_or(&[][..], Yaml::entries);
        let parent = (nesting != Nesting::Top).then_some(self.state.node);
        let kind = if nesting == Nesting::Top { "machine" } else { "branch" };
        unknown_fields(machine, kind, false).into_iter().for_each(|problem| self.report(problem));

        let data = self.b.slot("$");
        let variables: IndexMap<_, _> =
            assigned_names(states).into_iter().map(|name| (name.clone(), self.b.slot(format!("${name}")))).collect();
        let cleared = variables.values().filter(|_| nesting != Nesting::Top).map(|slot| (*slot, Expr::MISSING));
        self.b.push(Action::Assign(cleared.chain([(data, input.read())]).collect()));
        let labels =
            states.iter().map(|state| (state.key.clone(), (self.b.label(), self.add_node(state, parent)))).collect();
        let outer = self.machines.last();
        let inner = Machine {
            data,
            labels,
            variables,
            execution_input: outer
                .filter(|_| nesting != Nesting::ChildExecution)
                .map_or(input, |outer| outer.execution_input),
            in_child: nesting == Nesting::ChildExecution || outer.is_some_and(|outer| outer.in_child),
            in_parallel: nesting == Nesting::Branch,
            doomed: nesting == Nesting::Branch && !states.iter().any(|state| can_end(&state.value)),
        };
        self.machines.push(inner);
        match machine.get("StartAt") {
            Some(start) => {
                if let Some((label, first)) = self.target(start) {
                    self.b.goto(label);
                    parent.into_iter().for_each(|parent| self.b.add_edge(parent, first, None));
                }
            }
            None => drop(self.error(machine.line, "`StartAt` is missing", "name the first state in `StartAt`")),
        }
        let (state, node, on_error) = (self.state.clone(), self.b.node, self.b.on_error);
        for (at, entry) in states.iter().enumerate() {
            let (label, node) = self.current().labels[at];
            self.b.place(label);
            self.b.on_error = None;
            self.lower_state(node, &entry.value);
        }
        (self.state, self.b.node, self.b.on_error) = (state, node, on_error);
        self.machines.pop();
        data
    }

    fn add_node(&mut self, state: &Entry, parent: Option<NodeId>) -> NodeId {
        if let Some(other) = self.b.workflow.find(&state.key) {
            let message = format!("there is another state `{}` on line {}", state.key, self.b.workflow[other].line);
            self.error(state.line, message, "a name must be unique in the whole machine, branches included");
        }
        let text = |key: &str| state.value.get(key).and_then(Yaml::as_str).map(Text::from);
        let node = Node::new(state.key.clone(), text("Type").unwrap_or_default(), state.line);
        self.b.add_node(Node { description: text("Comment"), parent, ..node })
    }

    fn target(&mut self, name: &Yaml) -> Option<(StepId, NodeId)> {
        let wanted = name.as_str().unwrap_or_default();
        let labels = &self.current().labels;
        let found = labels.get(wanted).copied();
        if found.is_none() {
            let help = match self.b.workflow.find(wanted) {
                Some(_) => "a state can only go to another of its own branch".to_owned(),
                None if labels.is_empty() => "add it under `States`".to_owned(),
                None => suggest(wanted, labels.keys()),
            };
            self.error(name.line, format!("there is no state `{wanted}` to go to"), help);
        }
        found
    }

    /// Goes on to the state that `next` names.
    pub fn go_to(&mut self, next: &Yaml, outcome: Option<OutcomeId>) {
        if let Some((label, node)) = self.target(next) {
            self.b.add_edge(self.state.node, node, outcome);
            self.b.goto(label);
        }
    }

    pub fn outcome(&mut self, name: &str, words: String, role: Role, usual: bool, line: Line) -> OutcomeId {
        let node = self.state.node;
        let uses = self.state.outcome_names.entry(name.to_owned()).or_default();
        *uses += 1;
        let name = if *uses == 1 { name.to_owned() } else { format!("{name} ({uses})") };
        self.b.add_outcome(Outcome { node, name: name.into(), words: words.into(), role, usual, line })
    }
}

fn can_end(state: &Yaml) -> bool {
    state.get("End").and_then(Yaml::as_str) == Some("true")
        || state.get("Type").and_then(Yaml::as_str) == Some("Succeed")
}

/// The variables that these states assign, leaving out the machines inside them.
fn assigned_names(states: &[Entry]) -> IndexSet<Text> {
    let parts = states.iter().flat_map(|state| {
        let rules = ["Choices", "Catch"].into_iter().filter_map(|key| state.value.get(key)).flat_map(Yaml::items);
        rules.chain([&state.value])
    });
    let assigned = parts.filter_map(|part| part.get("Assign")).flat_map(Yaml::entries);
    assigned.map(|entry| entry.key.trim_end_matches(".$").into()).collect()
}
