//! Lowers an automation to a core workflow, in which the nodes come one after another and each either runs or is
//! skipped.

use std::sync::Arc;

use everypath_core::expr::{Comparison, Expr, Field, Function, Kinds, Op, Schema, Slot, Text, Value};
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::{
    AcceptedMocks, Action, Arm, Builder, Cause, Condition, Each, Mockable, Node, NodeId, Outcome, OutcomeId, Role,
    Status, StepId, Workflow,
};
use indexmap::{IndexMap, IndexSet};

use super::document::{self, Automation, DeclaredNode, NodeCondition, Work};
use super::guess::{Guesses, with_examples};
use super::stand_in;
use crate::Siblings;
use crate::javascript::{Scope, Script};

pub fn read(root: &Yaml, siblings: &dyn Siblings) -> Result<Workflow, Vec<Problem>> {
    let (automation, problems) = document::parse(root, siblings);
    if problems.iter().any(Problem::is_error) {
        return Err(problems);
    }
    let tests: Vec<Value> =
        root.get("tests").iter().flat_map(|tests| tests.items()).filter_map(|test| test.read().ok()).collect();
    let guesses = Guesses::about(&automation, &tests);
    let mut builder = Builder::new(&automation.name);
    let output = Lowering::new(&mut builder, &guesses, Workflow::INPUT, None).automation(&automation);
    let inputs: Vec<Value> = tests.iter().map(|test| test.field("input")).collect();
    builder.workflow.input =
        automation.inputs.map_or_else(|| guesses.input(), |declared| with_examples(&declared, &inputs).into());
    builder.workflow.output = output;
    builder.workflow.warnings = problems;
    builder.workflow.loose_matching = true;
    Ok(builder.finish())
}

struct Lowering<'a> {
    builder: &'a mut Builder,
    guesses: &'a Guesses,
    input: Slot,
    /// If the automation being lowered is called from another one, the node that calls it.
    caller: Option<NodeId>,
    /// The nodes that have been lowered so far, including the current one.
    done: IndexMap<Text, LoweredNode>,
    /// The extra variables that the current node's scripts can read, with their values: `item` and `index` under
    /// `forEach`, and `output` in a `repeatUntil` condition.
    locals: Vec<(Text, Expr)>,
}

#[derive(Clone, Copy)]
struct LoweredNode {
    node: NodeId,
    output: Slot,
    /// The slot that says what became of the node. It holds true once the node has run, and false if its own `when`
    /// condition skipped it. Otherwise it holds null, as when the node was skipped because one that it reads did not
    /// run.
    ran: Slot,
    always_runs: bool,
}

impl<'a> Lowering<'a> {
    fn new(builder: &'a mut Builder, guesses: &'a Guesses, input: Slot, caller: Option<NodeId>) -> Self {
        Self { builder, guesses, input, caller, done: IndexMap::new(), locals: Vec::new() }
    }

    /// Lowers the nodes of an automation, and gives its output.
    fn automation(&mut self, automation: &Automation) -> Expr {
        automation.nodes.iter().for_each(|node| self.lower_node(node));
        automation.output.value(&|script| self.scope(script))
    }

    fn scope(&self, script: &Script) -> Scope {
        let named: Vec<&str> = script.fields_of("nodes").collect();
        let nodes: IndexMap<&Text, &LoweredNode> = match script.mentions("nodes") > named.len() {
            true => self.done.iter().collect(),
            false => named.iter().filter_map(|id| self.done.get_key_value(*id)).collect(),
        };
        let nodes = nodes.into_iter().map(|(id, lowered)| (id, Expr::object([("output", lowered.output.read())])));
        let names = [("input".into(), self.input.read()), ("nodes".into(), Expr::object(nodes))];
        Scope { names: [&names[..], &self.locals].concat(), clock: Workflow::NOW.read() }
    }

    fn condition(&self, test: &NodeCondition) -> Condition {
        Condition::written(test.template.truth(&|script| self.scope(script)), &test.text, test.line)
    }

    fn outcome(&mut self, node: NodeId, name: &str, words: &str, role: Role) -> OutcomeId {
        let (words, line) =
            (format!("{} {words}", self.builder.workflow[node].name).into(), self.builder.workflow[node].line);
        let usual = name == "runs" || name == "succeeds";
        self.builder.add_outcome(Outcome { node, name: name.into(), words, role, usual, line })
    }

    fn jump_if(&mut self, condition: Expr, next: StepId) {
        self.builder.branch(vec![Arm { when: Condition::internal(condition), next }]);
    }

    /// Lowers one node: first the conditions under which it is skipped, and then the steps that run it.
    fn lower_node(&mut self, declared: &DeclaredNode) {
        let node = self.add_node(declared);
        let read = declared.data_scripts().flat_map(|script| script.fields_of("nodes")).collect::<IndexSet<_>>();
        let read = read.into_iter().filter_map(|id| self.done.get(id)).filter(|lowered| !lowered.always_runs);
        let mut skips: Vec<Expr> = read.map(|lowered| lowered.ran.read().fails()).collect();
        let partner = declared.else_of.as_ref().and_then(|partner| self.done.get(partner));
        skips.extend(partner.map(|partner| partner.ran.read().is(!Kinds::FALSE)));
        let lowered = LoweredNode {
            node,
            output: self.builder.slot(format!("nodes.{}.output", self.builder.workflow[node].id)),
            ran: self.builder.slot(format!("{} ran", self.builder.workflow[node].id)),
            always_runs: skips.is_empty() && declared.when.is_none() && !declared.continues_on_error,
        };
        self.done.insert(declared.id.clone(), lowered);
        let (after, outer_handler) = (self.builder.label(), self.builder.on_error);
        self.builder.node = Some(node);
        self.builder.push(Action::Assign(vec![(lowered.output, Expr::NULL), (lowered.ran, Expr::NULL)]));
        if !skips.is_empty() {
            self.jump_if(Expr::any(skips), after);
        }
        let handler = declared.continues_on_error.then(|| self.continuing_handler(lowered, after));
        let runs = declared.when.as_ref().map(|when| self.when(when, lowered, handler, after));
        self.add_edges(declared, node, runs);
        self.builder.on_error = handler.or(outer_handler);
        self.visit(declared, lowered);
        self.builder.on_error = outer_handler;
        self.builder.goto(after);
        self.builder.place(after);
    }

    /// Builds the error handler of a node with `onError: continue`, and gives its first step.
    fn continuing_handler(&mut self, lowered: LoweredNode, after: StepId) -> StepId {
        let fails = self.outcome(lowered.node, "fails", "fails and the run goes on", Role::Branch);
        self.builder.aside(|builder| {
            builder.take(fails);
            builder.leave(Status::Failed, Expr::MISSING);
            builder.assign(lowered.output, Expr::NULL);
            builder.goto(after);
        })
    }

    /// Adds the steps that test a node's `when` condition, and jump to `after` if it is false. Returns the id of the
    /// outcome "runs", which is recorded if it is true.
    fn when(
        &mut self,
        when: &NodeCondition,
        lowered: LoweredNode,
        handler: Option<StepId>,
        after: StepId,
    ) -> OutcomeId {
        let runs = self.outcome(lowered.node, "runs", "runs", Role::Branch);
        let skipped = self.outcome(lowered.node, "skipped", "is skipped", Role::Branch);
        if let Some(handler) = handler {
            self.builder.on_error = Some(self.builder.aside(|builder| {
                builder.enter(lowered.node, Expr::MISSING);
                builder.goto(handler);
            }));
        }
        let (when, next) = (self.condition(when), self.builder.label());
        self.builder.branch(vec![Arm { when, next }]);
        self.builder.take(skipped);
        self.builder.assign(lowered.ran, false.into());
        self.builder.goto(after);
        self.builder.place(next);
        self.builder.take(runs);
        runs
    }

    fn visit(&mut self, declared: &DeclaredNode, lowered: LoweredNode) {
        let node = lowered.node;
        let can_break =
            !declared.continues_on_error && matches!(self.builder.workflow[node].mock, Mockable::Required(_));
        let unhandled = can_break.then(|| self.outcome(node, "fails", "fails", Role::Unhandled));
        match &declared.for_each {
            Some(items) => {
                self.builder.enter(node, Expr::MISSING);
                let items = items.value(&|script| self.scope(script));
                self.each(declared, lowered, items, unhandled);
            }
            None => {
                let input = declared.input.value(&|script| self.scope(script));
                self.builder.enter(node, input);
                self.passes(declared, node, lowered.output, unhandled);
            }
        }
        if declared.continues_on_error {
            let succeeds = self.outcome(node, "succeeds", "succeeds", Role::Branch);
            self.builder.take(succeeds);
        }
        self.builder.assign(lowered.ran, true.into());
        self.builder.leave(Status::Success, lowered.output.read());
    }

    fn each(&mut self, declared: &DeclaredNode, lowered: LoweredNode, items: Expr, unhandled: Option<OutcomeId>) {
        let [item, index, result, failures] =
            ["item", "index", "result", "failed items"].map(|name| self.builder.slot(name));
        let (body, after, handler) = (self.builder.label(), self.builder.label(), self.builder.on_error);
        let items = items.expecting(Kinds::LIST, Expr::fail("TemplateError", "`forEach` must give an array", false));
        self.builder.assign(failures, 0.into());
        self.builder.push(Action::Each(
            Each { items, item, index, body, result, into: lowered.output, done: None, overlap: None }.into(),
        ));
        if declared.continues_on_item_error {
            let all_failed = self.builder.aside(|builder| {
                if let Some(outcome) = unhandled {
                    builder.take(outcome);
                }
                builder.push(Action::Reraise);
            });
            let count = Expr::apply(Op::Length, [lowered.output.read()]);
            self.jump_if(
                Expr::all([failures.read().compare(Comparison::Greater, 0), failures.read().same(count)]),
                all_failed,
            );
        }
        self.builder.goto(after);
        self.builder.on_error = declared.continues_on_item_error.then(|| {
            self.builder.aside(|builder| {
                _ = builder.push(Action::Assign(vec![(result, Expr::NULL), (failures, one_more(failures))]))
            })
        });
        self.builder.place(body);
        self.locals = vec![("item".into(), item.read()), ("index".into(), index.read())];
        let unhandled_in_item = if declared.continues_on_item_error { None } else { unhandled };
        self.passes(declared, lowered.node, result, unhandled_in_item);
        self.locals.clear();
        self.builder.on_error = handler;
        self.builder.place(after);
    }

    /// Adds the steps that run a node once (or once for the current item, under `forEach`). If the node has a
    /// `repeatUntil` condition, they loop until it holds or the node's `maxRepeats` is reached.
    fn passes(&mut self, declared: &DeclaredNode, node: NodeId, result: Slot, unhandled: Option<OutcomeId>) {
        let [input, reply] = ["input", "reply"].map(|name| self.builder.slot(name));
        let passes = declared.repeat_until.as_ref().map(|_| self.builder.slot("passes"));
        let again = passes.map_or(false.into(), |passes| passes.read().compare(Comparison::Greater, 0));
        let [start, answered, done] = [(); 3].map(|()| self.builder.label());
        if let Some(passes) = passes {
            self.builder.assign(passes, 0.into());
        }
        self.builder.goto(start);
        self.builder.place(start);
        self.builder.assign(input, declared.input.value(&|script| self.scope(script)));
        if passes.is_some() && declared.for_each.is_some() {
            // With `forEach`, a list of mocks has one mock for each item. So when `repeatUntil` runs the node again for
            // the same item, the first reply is reused and no further mock is consumed.
            self.jump_if(again.clone(), answered);
        }
        self.builder.push(Action::Call { node, input: input.read(), into: reply, again });
        self.builder.goto(answered);
        self.builder.place(answered);
        self.answer(declared, node, [input, reply, result], unhandled);
        let (Some((until, most)), Some(passes)) = (&declared.repeat_until, passes) else { return };
        self.builder.assign(passes, one_more(passes));
        self.locals.push(("output".into(), result.read()));
        let repeats = Condition::internal(passes.read().compare(Comparison::Less, *most as usize));
        self.builder.branch(vec![Arm { when: self.condition(until), next: done }, Arm { when: repeats, next: start }]);
        self.locals.pop();
        let gives_up = self.outcome(node, "gives_up", &format!("gives up after pass {most}"), Role::Retry);
        self.builder.take(gives_up);
        self.builder.goto(done);
        self.builder.place(done);
    }

    /// Adds the steps that produce a node's result. They raise an error if the mock says that the node failed, use the
    /// mock's output if it has one, and otherwise do the node's own work, such as running its script.
    fn answer(
        &mut self,
        declared: &DeclaredNode,
        node: NodeId,
        [input, reply, result]: [Slot; 3],
        unhandled: Option<OutcomeId>,
    ) {
        let (given, done) = (|key: &str| reply.read().field(key), self.builder.label());
        let failed = self.builder.aside(|builder| {
            if let Some(outcome) = unhandled {
                builder.take(outcome);
            }
            let message =
                [given("message").expecting(Kinds::TEXT, "it failed".into()), " (simulated by the test)".into()];
            let error = given("error").expecting(Kinds::TEXT, "Error".into());
            builder.push(Action::Raise { error, message: Expr::apply(Op::Concat, message), cause: Cause::Outside });
        });
        let mocked = self.builder.aside(|builder| {
            builder.assign(result, given("output"));
            builder.goto(done);
        });
        self.jump_if(given("status").same("failed"), failed);
        self.jump_if(given("output").is(!Kinds::MISSING), mocked);
        let own = match &declared.work {
            Work::Transform(code) => {
                let mut scope = self.scope(code);
                scope.names.push(("input".into(), input.read()));
                let nothing =
                    Expr::fail("ScriptError", "the code returned nothing, and a transform must return a value", false);
                code.value(&scope).expecting(!Kinds::ABSENT, nothing)
            }
            Work::Llm(Some((written, _))) => stand_in::stub(written).into(),
            Work::Llm(None) => Expr::object([("text", stand_in::text("LLM", input.read()))]),
            Work::Agent => Expr::object([
                ("text", stand_in::text("AGENT", input.read())),
                ("files", Expr::List(Vec::new())),
                ("status", "ok".into()),
            ]),
            Work::Call(_, Some(callee)) => self.call(callee, node, input, result),
            Work::Call(_, None) | Work::Connector => Value::empty_object().into(),
        };
        self.builder.assign(result, own);
        self.builder.goto(done);
        self.builder.place(done);
    }

    /// Lowers a call of another automation, and returns an expression for its output. The called nodes run inside a
    /// `Scope` step, so the calling node counts as running until they finish.
    fn call(&mut self, callee: &Automation, caller: NodeId, input: Slot, result: Slot) -> Expr {
        let guesses = self.guesses;
        let body = self.builder.aside(|builder| {
            builder.on_error = None;
            if let Some(schema) = &callee.inputs {
                builder.assign(input, accepted(&callee.name, schema.clone(), input));
            }
            let output = Lowering::new(builder, guesses, input, Some(caller)).automation(callee);
            builder.node = Some(caller);
            builder.assign(result, output.or_null());
        });
        // An error in the called automation is raised again, so that it counts as an error of the calling node.
        let handler = self.builder.on_error;
        self.builder.on_error = Some(self.builder.aside(|builder| {
            let [error, message] = ["error", "message"].map(|key| Workflow::ERROR.read().field(key));
            builder.push(Action::Raise { error, message, cause: Cause::Outside });
        }));
        self.builder.push(Action::Scope { body });
        self.builder.on_error = handler;
        result.read()
    }

    fn add_node(&mut self, declared: &DeclaredNode) -> NodeId {
        let caller = self.caller.map(|caller| &self.builder.workflow[caller]);
        let id = caller.map_or_else(|| declared.id.clone(), |caller| format!("{}/{}", caller.id, declared.id).into());
        let is_own_work = matches!(declared.work, Work::Transform(_) | Work::Call(..));
        let node = Node {
            parent: self.caller,
            in_called_workflow: caller.is_some(),
            connector: (!is_own_work).then(|| declared.kind.clone()),
            mock: mock(declared, self.guesses.result(&id)),
            ..Node::new(id, &declared.kind, caller.map_or(declared.line, |caller| caller.line))
        };
        self.builder.add_node(node)
    }

    fn add_edges(&mut self, declared: &DeclaredNode, node: NodeId, runs: Option<OutcomeId>) {
        let read = declared.scripts().flat_map(|script| script.fields_of("nodes")).chain(declared.else_of.as_deref());
        let sources: IndexSet<NodeId> = read.filter_map(|id| Some(self.done.get(id)?.node)).collect();
        for source in sources.into_iter().filter(|source| *source != node && self.caller.is_none()) {
            self.builder.add_edge(source, node, runs);
        }
    }
}

fn mock(declared: &DeclaredNode, guess: Arc<Schema>) -> Mockable {
    let replies = |output: Arc<Schema>| AcceptedMocks::new(&["success", "failed"], output);
    let required =
        |why: String| Mockable::Required(AcceptedMocks { why_required: Some(why.into()), ..replies(guess.clone()) });
    let computed = AcceptedMocks { drafts_fail_it: declared.continues_on_error, ..replies(Schema::any()) };
    let text = |example: &str| Field::required(Schema { examples: vec![example.into()], ..Schema::of(Kinds::TEXT) });
    let answer = |fields: Vec<(&str, Field)>| {
        Mockable::Required(replies(Schema { guessed: true, ..Schema::record(fields) }.into()))
    };
    match &declared.work {
        Work::Transform(_) => {
            let caveat = format!("`{}` is mocked, as no input was found for which its code leads here", declared.id);
            Mockable::Optional(AcceptedMocks {
                caveat: Some(caveat.into()),
                last_resort: Some(guess.clone()),
                ..computed
            })
        }
        Work::Call(_, Some(_)) => Mockable::Optional(computed),
        Work::Call(name, None) => required(format!("no file beside this one holds the automation `{name}`")),
        Work::Connector => {
            required(format!("Tale would use its built-in stand-in for `{}`, which only Tale has", declared.kind))
        }
        Work::Llm(Some((_, schema))) => Mockable::Required(replies(schema.clone())),
        Work::Llm(None) => answer(vec![("text", text("Here is a short answer."))]),
        Work::Agent => {
            let files = Schema { examples: vec![Value::list([])], ..Schema::of(Kinds::LIST) };
            answer(vec![("text", text("The work is done.")), ("files", Field::required(files)), ("status", text("ok"))])
        }
    }
}

fn one_more(counter: Slot) -> Expr {
    Expr::apply(Op::Add, [counter.read(), 1.into()])
}

/// An expression that gives the value in `input`, or raises an error if that does not fit `schema`, the inputs declared
/// by the called automation `name`. Only real runs make this check; the solver assumes that it passes.
fn accepted(name: &str, schema: Arc<Schema>, input: Slot) -> Expr {
    let callee = name.to_owned();
    let flaw = Function::new(format!("the inputs of {name}"), Kinds::TEXT | Kinds::NULL, move |operands| {
        let flaws = schema.check(&operands[0]);
        flaws
            .first()
            .map_or(Value::Null, |flaw| format!("`{callee}` refuses it: {}", flaw.problem("input").message).into())
    });
    let flaw = Expr::call(flaw.modelled(|_| Value::Null), [input.read()]);
    Expr::when(flaw.clone().is(Kinds::TEXT), Expr::fail("InvalidInput", flaw, false), input.read())
}
