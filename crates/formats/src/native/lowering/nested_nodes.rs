//! Lowers the nodes that hold other nodes: blocks, loops over items, and calls of other workflows.

use std::collections::BTreeSet;

use everypath_core::expr::{Expr, Schema, Slot, Text, Value};
use everypath_core::source::{Line, Problem, suggest};
use everypath_core::workflow::{Action, Arm, Condition, Each, NodeId, RunStatus, Status, StepId, Workflow};

use super::Lowering;
use super::expressions::MapItem;
use super::external_nodes::{NodeResult, has_several_branches};
use crate::native::declare::Declarations;
use crate::native::file::{Block, Map, Subworkflow};
use crate::{Format, ParsedFile};

/// How many times a workflow may call itself recursively. One more call fails the run.
const MAX_RECURSION: usize = 8;
/// How deeply subworkflow calls may nest. A deeper call is reported as an error when the workflow is read.
const MAX_CALL_DEPTH: usize = 32;
/// Each subworkflow call copies the steps of the called workflow. Once the workflow has more steps than this, a further
/// call is reported as an error.
const MAX_STEPS: usize = 500_000;

/// What the lowering of a subworkflow needs to know about the call.
pub(super) struct Callee {
    pub caller: NodeId,
    /// The line, in the top-level workflow file, of the `subworkflow` node through which this subworkflow is reached.
    /// The subworkflow's nodes are reported at that line.
    pub line: Line,
    /// The prefix of the ids of the subworkflow's nodes, such as `credit.`.
    pub prefix: String,
    pub input: Slot,
    /// The slot that becomes `true` when an `end` node, a rejection or a withdrawal ends the call.
    ended: Slot,
    status: Slot,
    output: Slot,
    /// The statuses, such as rejected or withdrawn, that the subworkflow can explicitly end with. Raising an error, or
    /// finishing at a node without `next`, adds none.
    endings: BTreeSet<RunStatus>,
}

impl<'a> Lowering<'a, '_> {
    pub fn block(&mut self, block: &'a Block) {
        let (node, body) = (self.node(), self.b.label());
        self.enter(Expr::MISSING);
        let after = self.open(Action::Scope { body }, block.on_failure.as_deref());
        self.b.place(body);
        self.nodes(node.inside.clone());
        self.b.place(after);
        let output =
            block.output.as_ref().map_or(Expr::MISSING, |output| self.template(output, node.location.key("output")));
        self.end_with_result(&NodeResult::Success(" succeeds"), block.on_failure.is_some(), output, None);
    }

    pub fn map(&mut self, map: &'a Map) {
        let (node, line) = (self.node(), self.node().location.key("items").line);
        let items = self.parse(&map.items, line);
        let schema = self.schema_of(&items).and_then(|list| list.items.clone()).unwrap_or_else(Schema::any);
        let items = self.resolve(items, line);
        let items = self.enter(items);
        let name = Text::from(map.variable.as_deref().unwrap_or("item"));
        let item = self.b.slot(&name);
        let [index, result, into] = ["index", "result", "results"].map(|purpose| self.own_slot(purpose));
        let body = self.b.label();
        let each = Each {
            items,
            item,
            index,
            body,
            result,
            into,
            done: self.callee.as_ref().map(|it| it.ended),
            overlap: None,
        };
        let after = self.open(Action::Each(each.into()), map.on_failure.as_deref());

        self.scope.add_name(&name);
        self.items.push(MapItem { name, slot: item, schema });
        self.update_scope();
        self.b.place(body);
        self.forget_at_next_step(node.inside.clone(), false);
        let inner = self.b.label();
        self.b.push(Action::Scope { body: inner });
        self.pass_on_ending();
        let value =
            map.output.as_ref().map_or(item.read(), |output| self.template(output, node.location.key("output")));
        self.b.assign(result, value);
        self.b.place(inner);
        self.nodes(node.inside.clone());
        self.items.pop();
        self.update_scope();

        self.b.place(after);
        self.end_with_result(&NodeResult::Success(" succeeds"), map.on_failure.is_some(), into.read(), None);
    }

    /// Adds `action`, the step that runs the nodes nested in the current node, such as a `map` or a block. If they
    /// fail, the run goes to the node with the id `handler`, if any. Returns the label at which the caller must add the
    /// steps that follow their success.
    fn open(&mut self, action: Action, handler: Option<&str>) -> StepId {
        let (after, failed) = (self.b.label(), self.b.label());
        self.b.on_error = Some(failed);
        self.b.push(action);
        self.b.on_error = None;
        self.pass_on_ending();
        self.b.goto(after);
        self.b.place(failed);
        self.fail_from_inside(handler);
        after
    }

    fn fail_from_inside(&mut self, handler: Option<&str>) {
        if handler.is_some() {
            return self.end_with_result(&NodeResult::Failed(handler), true, Expr::MISSING, None);
        }
        self.leave(Status::Failed, Expr::MISSING);
        self.b.push(Action::Reraise);
    }

    /// Adds a step that leaves the current block or `map` if the subworkflow has already ended. An `end` node inside
    /// nested blocks stops only the innermost one, so each enclosing block must check and stop in turn.
    fn pass_on_ending(&mut self) {
        if let Some(ended) = self.callee.as_ref().map(|callee| callee.ended) {
            let stop = self.b.aside(|b| _ = b.push(Action::Interrupt));
            self.b.branch(vec![Arm { when: Condition::internal(ended.read()), next: stop }]);
        }
    }

    /// Adds the steps that end a subworkflow, and hand `status` and `output` back to the node that called it.
    pub fn end_call(&mut self, status: RunStatus, output: Expr) {
        let Some(callee) = &mut self.callee else { return };
        callee.endings.insert(status);
        let values =
            vec![(callee.ended, true.into()), (callee.status, status.as_str().into()), (callee.output, output)];
        self.b.push(Action::Assign(values));
        self.b.push(Action::Interrupt);
    }

    pub fn subworkflow(&mut self, call: &'a Subworkflow) {
        let node = self.node();
        let nothing = || Expr::from(Value::empty_object());
        let input = call.input.as_ref().map_or_else(nothing, |input| self.template(input, node.location.key("input")));
        let input = self.enter(input);
        let file = beside(self.context.calls.last().map_or("", |(file, _)| file), &call.workflow);
        if self.context.calls.iter().filter(|(open, _)| *open == file).count() > MAX_RECURSION {
            let message = format!("`{file}` calls itself more than {MAX_RECURSION} calls deep");
            self.b.assign(Workflow::ERROR, Expr::fail("RecursionLimit", message, true));
            return self.go_on(None);
        }
        let mut callee = self.callee_for(&file);
        let (status, output) = (callee.status, callee.output);
        let start =
            [(callee.input, input), (callee.ended, false.into()), (status, "success".into()), (output, nothing())];
        self.b.push(Action::Assign(start.into()));
        let body = self.b.label();
        let (after, failed) = (self.b.label(), self.b.label());
        self.b.on_error = Some(failed);
        self.b.push(Action::Scope { body });
        self.b.on_error = None;
        self.b.goto(after);
        self.b.place(body);
        self.lower_callee(file, call, &mut callee);

        let ends = |status| callee.endings.contains(&status);
        let mut results = vec![NodeResult::Success(" succeeds")];
        results.extend(
            (ends(RunStatus::Rejected) || call.on_rejected.is_some())
                .then_some(NodeResult::Rejected(call.on_rejected.as_deref())),
        );
        results.extend(ends(RunStatus::Withdrawn).then_some(NodeResult::Withdrawn));
        results.extend(
            (ends(RunStatus::Failed) || call.on_failure.is_some())
                .then_some(NodeResult::Failed(call.on_failure.as_deref())),
        );
        self.b.place(failed);
        if call.on_failure.is_some() {
            self.b.assign(status, "failed".into());
            self.b.goto(after);
        } else {
            self.fail_from_inside(None);
        }
        self.b.place(after);
        self.split(status.read(), &results, |lowering, result| {
            lowering.end_with_result(result, has_several_branches(&results), output.read(), None)
        });
    }

    fn callee_for(&mut self, file: &str) -> Callee {
        let node = self.node();
        // The ids of a subworkflow's nodes get a prefix, such as `credit.`. When a subworkflow calls itself, every
        // level of the recursion reuses the same prefix, and so has the same node ids. A case can then give one list of
        // mocks for a node, which the levels use up in order.
        let recurring =
            self.context.calls.iter().skip(1).find(|(open, _)| open == file).map(|(_, prefix)| prefix.clone());
        let prefix = recurring.unwrap_or_else(|| format!("{}.", self.b.workflow[self.id()].id));
        let line = self.callee.as_ref().map_or(node.location.line, |outer| outer.line);
        let [input, ended, status, output] =
            ["given", "ended", "ending", "result"].map(|purpose| self.own_slot(purpose));
        Callee { caller: self.id(), line, prefix, input, ended, status, output, endings: BTreeSet::new() }
    }

    /// Reads a subworkflow's file, and adds its steps inline after the step that was added last. If the file has
    /// errors, the first is reported on the calling node.
    fn lower_callee(&mut self, file: String, call: &Subworkflow, callee: &mut Callee) {
        let line = self.node().location.key("workflow").line;
        if self.context.calls.len() > MAX_CALL_DEPTH || self.b.workflow.steps.len() > MAX_STEPS {
            let message =
                format!("the calls go more than {MAX_CALL_DEPTH} deep, or come to more than {MAX_STEPS} steps");
            return self.error(line, message, None);
        }
        let parsed = match self.context.siblings.read(&file) {
            Ok(text) => ParsedFile::new(&text),
            Err(problem) => return self.report(Problem { file: None, ..problem.at(line) }),
        };
        let mut problems = Vec::new();
        match parsed.as_ref().map(|parsed| (parsed, parsed.format())) {
            Ok((ParsedFile::Yaml(root), Some(Format::Native))) => {
                let declared = Declarations::of(root, &mut problems);
                self.check_given(call, &declared.input);
                self.context.calls.push((file.clone(), callee.prefix.clone()));
                problems.extend(Lowering::new(self.b, self.context, &declared, Some(callee)).all_nodes());
                self.context.calls.pop();
            }
            Ok(_) => self.error(line, format!("`{file}` is no native workflow"), None),
            Err(problem) => problems.push(problem.clone()),
        }
        if let Some(first) = problems.into_iter().filter(Problem::is_error).min_by_key(|problem| problem.line) {
            let is_placed = first.message.starts_with("in `");
            let place = if is_placed { String::new() } else { format!("in `{file}`, line {}: ", first.line) };
            self.error(line, place + &first.message, first.help);
        }
    }

    fn check_given(&mut self, call: &Subworkflow, wanted: &Schema) {
        let (location, nothing) = (self.node().location.key("input"), Value::empty_object());
        let Some(given) = call.input.as_ref().unwrap_or(&nothing).as_object() else { return };
        for name in given.keys().filter(|name| wanted.field(name).is_none()) {
            let message = format!("the input of `{}` has no field `{name}`", call.workflow);
            self.error(location.key(name).line, message, Some(suggest(name, wanted.fields.keys())));
        }
        for (name, _) in wanted.fields.iter().filter(|(name, field)| field.required && !given.contains_key(*name)) {
            let help = format!("add `{name}` to this node's `input`");
            self.error(location.line, format!("`{}` needs `{name}` in its input", call.workflow), Some(help));
        }
    }
}

/// Turns `name`, which is relative to the file `caller`, into a path relative to the outermost file's folder.
fn beside(caller: &str, name: &str) -> String {
    let mut parts: Vec<&str> = caller.split('/').collect();
    parts.pop();
    for part in name.split(['/', '\\']) {
        match part {
            "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
