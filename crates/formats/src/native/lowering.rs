//! The second pass over a file: each node becomes a few steps.

use everypath_core::expr::{Expr, Slot, Text, feel};
use everypath_core::source::{Line, Problem};
use everypath_core::workflow::{Action, Builder, GateId, Node, NodeId, Status, StepId, Workflow};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::data::Variable;
use super::declare::{Declarations, Declared};
use super::file::Kind;
use super::nested::Callee;
use super::order::Reads;
use super::parts::{Part, Store};
use crate::Siblings;

/// What a workflow shares with those that it calls.
pub(super) struct Shared<'a> {
    pub siblings: &'a dyn Siblings,
    /// The files being lowered, outermost first, each with what the ids of its nodes start with.
    pub calls: Vec<(String, String)>,
}

impl<'a> Shared<'a> {
    pub fn new(name: &str, siblings: &'a dyn Siblings) -> Self {
        Self { siblings, calls: vec![(name.to_owned(), String::new())] }
    }
}

pub(super) struct Lowering<'a, 's> {
    pub b: &'a mut Builder,
    pub shared: &'a mut Shared<'s>,
    pub declared: &'a Declarations<'a>,
    /// Present in a workflow that another calls.
    pub callee: Option<&'a mut Callee>,
    pub input: Slot,
    /// For each node of the file, its id in the workflow and its first step.
    pub placed: Vec<(NodeId, StepId)>,
    /// The node being lowered.
    pub current: Option<&'a Declared<'a>>,
    pub scope: feel::Scope,
    /// The items of the `map` nodes around, innermost last.
    pub items: Vec<Variable>,
    pub variables: IndexMap<Text, Slot, FxBuildHasher>,
    /// The parts of nodes that something reads.
    pub parts: FxHashMap<(usize, Part), Slot>,
    pub stores: Vec<Store>,
    /// For each `merge`, its gate and the port of each node that leads to it.
    pub gates: FxHashMap<usize, (GateId, FxHashMap<usize, usize>)>,
    /// For each node, those that it leads to.
    pub successors: Vec<Vec<usize>>,
    pub reads: Reads,
    pub problems: Vec<Problem>,
}

impl<'a, 's> Lowering<'a, 's> {
    pub fn new(
        b: &'a mut Builder,
        shared: &'a mut Shared<'s>,
        declared: &'a Declarations<'a>,
        callee: Option<&'a mut Callee>,
    ) -> Self {
        let mut lowering = Self {
            input: callee.as_ref().map_or(Workflow::INPUT, |callee| callee.input),
            b,
            shared,
            declared,
            callee,
            placed: Vec::with_capacity(declared.nodes.len()),
            current: None,
            scope: feel::Scope::new(Workflow::NOW),
            items: Vec::new(),
            variables: IndexMap::default(),
            parts: FxHashMap::default(),
            stores: Vec::new(),
            gates: FxHashMap::default(),
            successors: vec![Vec::new(); declared.nodes.len()],
            reads: Reads::new(),
            problems: Vec::new(),
        };
        lowering.learn_names();
        declared.file.iter().flat_map(|file| &file.users).for_each(|user| lowering.add_user(user));
        declared.nodes.iter().for_each(|node| lowering.add_node(node));
        lowering
    }

    fn add_node(&mut self, declared: &Declared) {
        let mut node = Node::new(&declared.id, declared.word, declared.spot.line);
        (node.name, node.description) = (declared.name.clone(), declared.description.clone());
        node.parent = declared.parent.map(|parent| self.placed[parent].0);
        let mut known = None;
        if let Some(callee) = &self.callee {
            node.id = format!("{}{}", callee.prefix, declared.id).into();
            (node.borrowed, node.line, node.parent) = (true, callee.line, node.parent.or(Some(callee.caller)));
            known = self.b.workflow.find(&node.id);
        }
        if known.is_some_and(|id| !self.b.workflow[id].borrowed) {
            self.error(
                declared.spot.line,
                format!("the workflow that calls this one has a node `{}` too", node.id),
                None,
            );
        }
        let id = known.unwrap_or_else(|| self.b.add_node(node));
        self.placed.push((id, self.b.label()));
    }

    pub fn add_user(&mut self, user: &str) {
        if !self.b.workflow.users.iter().any(|known| known == user) {
            self.b.workflow.users.push(user.into());
        }
    }

    /// Lowers the file from the builder's cursor on, and gives its problems.
    pub fn all_nodes(mut self) -> Vec<Problem> {
        let all = 0..self.declared.nodes.len();
        if self.callee.is_some() {
            self.forget_at_next_step(all.clone(), true);
        }
        self.nodes(all);
        self.fill_stores();
        if !self.problems.iter().any(Problem::is_error) && self.declared.nodes.iter().all(|node| node.kind.is_some()) {
            self.check_order();
        }
        self.problems
    }

    /// Lowers one list of nodes, and goes from the cursor to its first.
    pub fn nodes(&mut self, range: std::ops::Range<usize>) {
        let around = (self.current, self.b.node, self.b.on_error.take());
        let mut index = range.start;
        if !range.is_empty() {
            self.b.goto(self.placed[index].1);
            self.current.into_iter().for_each(|holder| self.successors[holder.index].push(index));
        }
        while range.contains(&index) {
            let node = &self.declared.nodes[index];
            (self.current, self.b.node) = (Some(node), Some(self.placed[index].0));
            self.b.place(self.placed[index].1);
            node.kind.iter().for_each(|kind| self.lower(kind));
            index = node.inside.end;
        }
        (self.current, self.b.node, self.b.on_error) = around;
    }

    fn lower(&mut self, kind: &'a Kind) {
        match kind {
            Kind::ManualTrigger(_) | Kind::TriggerSync(_) => self.trigger(),
            Kind::InitiatorInput(form) | Kind::Input(form) => self.form(form),
            Kind::Approval(approval) => self.approval(approval),
            Kind::Action(call) => self.action(call),
            Kind::Callback(callback) => self.callback(callback),
            Kind::Decision(decision) => self.decision(decision),
            Kind::Function(function) => self.function(function),
            Kind::Mapper(mapper) => self.mapper(mapper),
            Kind::Update(update) => self.update(update),
            Kind::Delay(delay) => self.delay(delay),
            Kind::Purge(purge) => self.purge(purge),
            Kind::Branch(fork) => self.fork(fork),
            Kind::Merge(_) => self.merge(),
            Kind::Table(table) => self.table(table),
            Kind::Rules(checks) => self.checks(checks),
            Kind::Map(map) => self.map(map),
            Kind::Subworkflow(call) => self.subworkflow(call),
            Kind::Block(block) => self.block(block),
            Kind::End(end) => self.end(end),
        }
    }

    pub fn node(&self) -> &'a Declared<'a> {
        self.current.expect("only a node's own lowering asks for it")
    }

    pub fn id(&self) -> NodeId {
        self.placed[self.node().index].0
    }

    /// The workflow's own record of the node being lowered.
    pub fn core_node(&mut self) -> &mut Node {
        let id = self.id();
        &mut self.b.workflow.nodes[id.0]
    }

    /// A slot for the node's own use.
    pub fn own_slot(&mut self, purpose: &str) -> Slot {
        self.b.slot(format!("nodes.{}.{purpose}", self.node().id))
    }

    /// Begins the node's visit, and gives what reads its input from then on.
    pub fn enter(&mut self, mut input: Expr) -> Expr {
        if matches!(input, Expr::Const(_) | Expr::Slot(_)) {
            self.store(vec![(Part::Input, input.clone())]);
        } else {
            let slot = self.part(self.node().index, Part::Input);
            self.b.assign(slot, std::mem::replace(&mut input, slot.read()));
        }
        self.b.enter(self.id(), input.clone());
        input
    }

    pub fn leave(&mut self, status: Status, output: Expr) {
        self.store(vec![(Part::Status, status.as_str().into()), (Part::Output, output.clone())]);
        // The next node's `Enter` would end the visit just so.
        if status != Status::Success || output != Expr::MISSING {
            self.b.push(Action::Leave { status, output });
        }
    }

    /// Ends the visit of a node that cannot go wrong, and goes on.
    pub fn succeed(&mut self, output: Expr) {
        self.leave(Status::Success, output);
        self.go_on(None);
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.push(Problem { node: self.current.map(|node| node.id.to_string()), ..problem });
    }

    pub fn error(&mut self, line: Line, message: impl Into<String>, help: Option<String>) {
        self.report(Problem { help, ..Problem::error(message).at(line) });
    }

    pub fn warn(&mut self, line: Line, message: impl Into<String>, help: Option<String>) {
        self.report(Problem { help, ..Problem::warning(message).at(line) });
    }
}
