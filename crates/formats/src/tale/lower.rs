//! From an automation to the core. Its nodes take their turns in one line, and each runs or is skipped.

use std::sync::Arc;

use everypath_core::expr::{Comparison, Expr, Field, Function, Kinds, Op, Schema, Slot, Text, Value};
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::{
    Action, Arm, Builder, Cause, Condition, Each, Mockable, Node, NodeId, Outcome, OutcomeId, Replies, Role, Status,
    StepId, Workflow,
};
use indexmap::{IndexMap, IndexSet};

use super::document::{self, Automation, Declared, Test, Work};
use super::guess::{Guesses, exemplified};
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
        automation.inputs.map_or_else(|| guesses.input(), |declared| exemplified(&declared, &inputs).into());
    builder.workflow.output = output;
    builder.workflow.warnings = problems;
    builder.workflow.loose_matching = true;
    Ok(builder.finish())
}

struct Lowering<'a> {
    b: &'a mut Builder,
    guesses: &'a Guesses,
    input: Slot,
    /// The node that calls this automation.
    caller: Option<NodeId>,
    /// The nodes that have had their turn, and the one whose turn it is.
    done: IndexMap<Text, Turn>,
    /// `item`, `index` and `output`, where they apply.
    locals: Vec<(Text, Expr)>,
}

#[derive(Clone, Copy)]
struct Turn {
    node: NodeId,
    output: Slot,
    /// True once it has run, and false if its own `when` skipped it. After any other skip it is null.
    ran: Slot,
    always_runs: bool,
}

impl<'a> Lowering<'a> {
    fn new(b: &'a mut Builder, guesses: &'a Guesses, input: Slot, caller: Option<NodeId>) -> Self {
        Self { b, guesses, input, caller, done: IndexMap::new(), locals: Vec::new() }
    }

    /// Gives its output.
    fn automation(&mut self, automation: &Automation) -> Expr {
        automation.nodes.iter().for_each(|node| self.turn(node));
        automation.output.value(&|script| self.scope(script))
    }

    fn scope(&self, script: &Script) -> Scope {
        let named: Vec<&str> = script.fields_of("nodes").collect();
        let nodes: IndexMap<&Text, &Turn> = match script.mentions("nodes") > named.len() {
            true => self.done.iter().collect(),
            false => named.iter().filter_map(|id| self.done.get_key_value(*id)).collect(),
        };
        let nodes = nodes.into_iter().map(|(id, turn)| (id, Expr::object([("output", turn.output.read())])));
        let names = [("input".into(), self.input.read()), ("nodes".into(), Expr::object(nodes))];
        Scope { names: [&names[..], &self.locals].concat(), clock: Workflow::NOW.read() }
    }

    fn condition(&self, test: &Test) -> Condition {
        Condition::written(test.template.truth(&|script| self.scope(script)), &test.text, test.line)
    }

    fn outcome(&mut self, node: NodeId, name: &str, words: &str, role: Role) -> OutcomeId {
        let (words, line) = (format!("{} {words}", self.b.workflow[node].name).into(), self.b.workflow[node].line);
        let usual = name == "runs" || name == "succeeds";
        self.b.add_outcome(Outcome { node, name: name.into(), words, role, usual, line })
    }

    fn jump_if(&mut self, condition: Expr, next: StepId) {
        self.b.branch(vec![Arm { when: Condition::internal(condition), next }]);
    }

    /// One node: whether it is skipped, and else its run.
    fn turn(&mut self, declared: &Declared) {
        let node = self.add_node(declared);
        let read = declared.data_scripts().flat_map(|script| script.fields_of("nodes")).collect::<IndexSet<_>>();
        let read = read.into_iter().filter_map(|id| self.done.get(id)).filter(|turn| !turn.always_runs);
        let mut skips: Vec<Expr> = read.map(|turn| turn.ran.read().fails()).collect();
        let partner = declared.else_of.as_ref().and_then(|partner| self.done.get(partner));
        skips.extend(partner.map(|partner| partner.ran.read().is(!Kinds::FALSE)));
        let turn = Turn {
            node,
            output: self.b.slot(format!("nodes.{}.output", self.b.workflow[node].id)),
            ran: self.b.slot(format!("{} ran", self.b.workflow[node].id)),
            always_runs: skips.is_empty() && declared.when.is_none() && !declared.survives_error,
        };
        self.done.insert(declared.id.clone(), turn);
        let (after, outer_handler) = (self.b.label(), self.b.on_error);
        self.b.node = Some(node);
        self.b.push(Action::Assign(vec![(turn.output, Expr::NULL), (turn.ran, Expr::NULL)]));
        if !skips.is_empty() {
            self.jump_if(Expr::any(skips), after);
        }
        let handler = declared.survives_error.then(|| self.survival(turn, after));
        let runs = declared.when.as_ref().map(|when| self.when(when, turn, handler, after));
        self.add_edges(declared, node, runs);
        self.b.on_error = handler.or(outer_handler);
        self.visit(declared, turn);
        self.b.on_error = outer_handler;
        self.b.goto(after);
        self.b.place(after);
    }

    /// Where a node with `onError: continue` goes when it fails.
    fn survival(&mut self, turn: Turn, after: StepId) -> StepId {
        let fails = self.outcome(turn.node, "fails", "fails and the run goes on", Role::Branch);
        self.b.aside(|b| {
            b.take(fails);
            b.leave(Status::Failed, Expr::MISSING);
            b.assign(turn.output, Expr::NULL);
            b.goto(after);
        })
    }

    /// Gives the outcome in which the node runs.
    fn when(&mut self, when: &Test, turn: Turn, handler: Option<StepId>, after: StepId) -> OutcomeId {
        let runs = self.outcome(turn.node, "runs", "runs", Role::Branch);
        let skipped = self.outcome(turn.node, "skipped", "is skipped", Role::Branch);
        if let Some(handler) = handler {
            self.b.on_error = Some(self.b.aside(|b| {
                b.enter(turn.node, Expr::MISSING);
                b.goto(handler);
            }));
        }
        let (when, next) = (self.condition(when), self.b.label());
        self.b.branch(vec![Arm { when, next }]);
        self.b.take(skipped);
        self.b.assign(turn.ran, false.into());
        self.b.goto(after);
        self.b.place(next);
        self.b.take(runs);
        runs
    }

    fn visit(&mut self, declared: &Declared, turn: Turn) {
        let node = turn.node;
        let can_break = !declared.survives_error && matches!(self.b.workflow[node].mock, Mockable::Required(_));
        let unhandled = can_break.then(|| self.outcome(node, "fails", "fails", Role::Unhandled));
        match &declared.for_each {
            Some(items) => {
                self.b.enter(node, Expr::MISSING);
                let items = items.value(&|script| self.scope(script));
                self.each(declared, turn, items, unhandled);
            }
            None => {
                let input = declared.input.value(&|script| self.scope(script));
                self.b.enter(node, input);
                self.passes(declared, node, turn.output, unhandled);
            }
        }
        if declared.survives_error {
            let succeeds = self.outcome(node, "succeeds", "succeeds", Role::Branch);
            self.b.take(succeeds);
        }
        self.b.assign(turn.ran, true.into());
        self.b.leave(Status::Success, turn.output.read());
    }

    fn each(&mut self, declared: &Declared, turn: Turn, items: Expr, unhandled: Option<OutcomeId>) {
        let [item, index, result, failures] = ["item", "index", "result", "failed items"].map(|name| self.b.slot(name));
        let (body, after, handler) = (self.b.label(), self.b.label(), self.b.on_error);
        let items = items.expecting(Kinds::LIST, Expr::fail("TemplateError", "`forEach` must give an array", false));
        self.b.assign(failures, 0.into());
        self.b.push(Action::Each(
            Each { items, item, index, body, result, into: turn.output, done: None, overlap: None }.into(),
        ));
        if declared.survives_item_error {
            let all_failed = self.b.aside(|b| {
                unhandled.into_iter().for_each(|outcome| b.take(outcome));
                b.push(Action::Reraise);
            });
            let count = Expr::apply(Op::Length, [turn.output.read()]);
            self.jump_if(
                Expr::all([failures.read().compare(Comparison::Greater, 0), failures.read().same(count)]),
                all_failed,
            );
        }
        self.b.goto(after);
        self.b.on_error = declared.survives_item_error.then(|| {
            self.b.aside(|b| _ = b.push(Action::Assign(vec![(result, Expr::NULL), (failures, one_more(failures))])))
        });
        self.b.place(body);
        self.locals = vec![("item".into(), item.read()), ("index".into(), index.read())];
        self.passes(declared, turn.node, result, unhandled.filter(|_| !declared.survives_item_error));
        self.locals.clear();
        self.b.on_error = handler;
        self.b.place(after);
    }

    /// The node's work for one item, as often as `repeatUntil` asks.
    fn passes(&mut self, declared: &Declared, node: NodeId, result: Slot, unhandled: Option<OutcomeId>) {
        let [input, reply] = ["input", "reply"].map(|name| self.b.slot(name));
        let passes = declared.repeat_until.as_ref().map(|_| self.b.slot("passes"));
        let again = passes.map_or(false.into(), |passes| passes.read().compare(Comparison::Greater, 0));
        let [start, answered, done] = [(); 3].map(|()| self.b.label());
        passes.into_iter().for_each(|passes| self.b.assign(passes, 0.into()));
        self.b.goto(start);
        self.b.place(start);
        self.b.assign(input, declared.input.value(&|script| self.scope(script)));
        if passes.is_some() && declared.for_each.is_some() {
            // A list of mocks has one for each item, whatever its passes.
            self.jump_if(again.clone(), answered);
        }
        self.b.push(Action::Call { node, input: input.read(), into: reply, again });
        self.b.goto(answered);
        self.b.place(answered);
        self.answer(declared, node, [input, reply, result], unhandled);
        let (Some((until, most)), Some(passes)) = (&declared.repeat_until, passes) else { return };
        self.b.assign(passes, one_more(passes));
        self.locals.push(("output".into(), result.read()));
        let repeats = Condition::internal(passes.read().compare(Comparison::Less, *most as usize));
        self.b.branch(vec![Arm { when: self.condition(until), next: done }, Arm { when: repeats, next: start }]);
        self.locals.pop();
        let gives_up = self.outcome(node, "gives_up", &format!("gives up after pass {most}"), Role::Retry);
        self.b.take(gives_up);
        self.b.goto(done);
        self.b.place(done);
    }

    /// Takes the result from the mock, or else does the node's own work.
    fn answer(
        &mut self,
        declared: &Declared,
        node: NodeId,
        [input, reply, result]: [Slot; 3],
        unhandled: Option<OutcomeId>,
    ) {
        let (given, done) = (|key: &str| reply.read().field(key), self.b.label());
        let failed = self.b.aside(|b| {
            unhandled.into_iter().for_each(|outcome| b.take(outcome));
            let message =
                [given("message").expecting(Kinds::TEXT, "it failed".into()), " (simulated by the test)".into()];
            let error = given("error").expecting(Kinds::TEXT, "Error".into());
            b.push(Action::Raise { error, message: Expr::apply(Op::Concat, message), cause: Cause::Outside });
        });
        let mocked = self.b.aside(|b| {
            b.assign(result, given("output"));
            b.goto(done);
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
            Work::Model(Some((written, _))) => stand_in::stub(written).into(),
            Work::Model(None) => Expr::object([("text", stand_in::text("LLM", input.read()))]),
            Work::Agent => Expr::object([
                ("text", stand_in::text("AGENT", input.read())),
                ("files", Expr::List(Vec::new())),
                ("status", "ok".into()),
            ]),
            Work::Call(_, Some(callee)) => self.call(callee, node, input, result),
            Work::Call(_, None) | Work::Connector => Value::empty_object().into(),
        };
        self.b.assign(result, own);
        self.b.goto(done);
        self.b.place(done);
    }

    /// Runs another automation in a scope of its own, so that the caller's visit stays open.
    fn call(&mut self, callee: &Automation, caller: NodeId, input: Slot, result: Slot) -> Expr {
        let guesses = self.guesses;
        let body = self.b.aside(|b| {
            b.on_error = None;
            callee.inputs.iter().for_each(|schema| b.assign(input, accepted(&callee.name, schema.clone(), input)));
            let output = Lowering::new(b, guesses, input, Some(caller)).automation(callee);
            b.node = Some(caller);
            b.assign(result, output.or_null());
        });
        // An error of the callee is the caller's.
        let handler = self.b.on_error;
        self.b.on_error = Some(self.b.aside(|b| {
            let [error, message] = ["error", "message"].map(|key| Workflow::ERROR.read().field(key));
            b.push(Action::Raise { error, message, cause: Cause::Outside });
        }));
        self.b.push(Action::Scope { body });
        self.b.on_error = handler;
        result.read()
    }

    fn add_node(&mut self, declared: &Declared) -> NodeId {
        let caller = self.caller.map(|caller| &self.b.workflow[caller]);
        let id = caller.map_or_else(|| declared.id.clone(), |caller| format!("{}/{}", caller.id, declared.id).into());
        let is_own_work = matches!(declared.work, Work::Transform(_) | Work::Call(..));
        let node = Node {
            parent: self.caller,
            borrowed: caller.is_some(),
            connector: (!is_own_work).then(|| declared.kind.clone()),
            mock: mock(declared, self.guesses.result(&id)),
            ..Node::new(id, &declared.kind, caller.map_or(declared.line, |caller| caller.line))
        };
        self.b.add_node(node)
    }

    fn add_edges(&mut self, declared: &Declared, node: NodeId, runs: Option<OutcomeId>) {
        let read = declared.scripts().flat_map(|script| script.fields_of("nodes")).chain(declared.else_of.as_deref());
        let sources: IndexSet<NodeId> = read.filter_map(|id| Some(self.done.get(id)?.node)).collect();
        for source in sources.into_iter().filter(|source| *source != node && self.caller.is_none()) {
            self.b.add_edge(source, node, runs);
        }
    }
}

fn mock(declared: &Declared, guess: Arc<Schema>) -> Mockable {
    let replies = |output: Arc<Schema>| Replies::new(&["success", "failed"], output);
    let required =
        |why: String| Mockable::Required(Replies { why_required: Some(why.into()), ..replies(guess.clone()) });
    let computed = Replies { drafts_fail_it: declared.survives_error, ..replies(Schema::any()) };
    let text = |example: &str| Field::required(Schema { examples: vec![example.into()], ..Schema::of(Kinds::TEXT) });
    let answer = |fields: Vec<(&str, Field)>| {
        Mockable::Required(replies(Schema { guessed: true, ..Schema::record(fields) }.into()))
    };
    match &declared.work {
        Work::Transform(_) => {
            let caveat = format!("`{}` is mocked, as no input was found for which its code leads here", declared.id);
            Mockable::Optional(Replies { caveat: Some(caveat.into()), last_resort: Some(guess.clone()), ..computed })
        }
        Work::Call(_, Some(_)) => Mockable::Optional(computed),
        Work::Call(name, None) => required(format!("no file beside this one holds the automation `{name}`")),
        Work::Connector => {
            required(format!("Tale would use its built-in stand-in for `{}`, which only Tale has", declared.kind))
        }
        Work::Model(Some((_, schema))) => Mockable::Required(replies(schema.clone())),
        Work::Model(None) => answer(vec![("text", text("Here is a short answer."))]),
        Work::Agent => {
            let files = Schema { examples: vec![Value::list([])], ..Schema::of(Kinds::LIST) };
            answer(vec![("text", text("The work is done.")), ("files", Field::required(files)), ("status", text("ok"))])
        }
    }
}

fn one_more(counter: Slot) -> Expr {
    Expr::apply(Op::Add, [counter.read(), 1.into()])
}

/// The input of a called automation, if its schema allows it. The solver takes that it does.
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
