//! Exports a suite as a JSON test file for Camunda Process Test 8.9.
//!
//! Each case is first run by our own engine. The exported instructions then replay that run one step at a time, because
//! a mock worker in Camunda gives the same answer to every call.

use everypath_core::case::Case;
use everypath_core::engine::{self, Run, Visit};
use everypath_core::expr::{Number, Time, Unit, Value};
use everypath_core::source::Problem;
use everypath_core::workflow::{NodeId, RunStatus, Status, Workflow};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::model::{
    BpmnModel, Dialect, FlowId, Gateway, Guard, Item, ItemId, ItemKind, Position, Subprocess, Timer, Trigger, Work,
};
use crate::xml::Element;

const SCHEMA: &str = "https://camunda.com/json-schema/cpt-test-cases/8.9/schema.json";

/// Why Camunda's format cannot express a case. It completes the sentence `"Case name" is left out: …`.
type WhyLeftOut = String;

/// Returns the text of the test file, and a note about each case that is left out of it.
pub fn export(root: &Element, workflow: &Workflow, cases: &[Case]) -> Result<(String, Vec<String>), Vec<Problem>> {
    let model = super::read::read(root)?;
    if model.dialect != Dialect::Zeebe {
        let problem = Problem::error("Camunda Process Test runs only Camunda 8 models, and this is not one");
        return Err(vec![problem.help("`everypath run` runs the suite as it is; `--to csv` exports its cases")]);
    }
    let items = model.items.iter().map(|item| item.id.as_str()).zip((0..).map(ItemId)).collect();
    let (mut tests, mut notes) = (Vec::new(), Vec::new());
    for case in cases {
        let run = engine::run(workflow, &case.setting());
        if run.calls.iter().any(|call| call.reply.field("event").as_list().is_some()) {
            notes.push(format!("\"{}\" is left out: one of its mocks has a list of events", case.name));
            continue;
        }
        match TestWriter::new(&model, &items, workflow, &run).write(case) {
            Ok(instructions) => tests.push(without_empty_fields(
                json!({ "name": case.name, "description": case.description, "instructions": instructions }),
            )),
            Err(reason) => notes.push(format!("\"{}\" is left out: {reason}", case.name)),
        }
    }
    Ok((format!("{:#}\n", json!({ "$schema": SCHEMA, "testCases": tests })), notes))
}

/// Removes the fields of a JSON object that are null or `{}`.
fn without_empty_fields(mut object: Json) -> Json {
    let says_something = |value: &Json| !value.is_null() && *value != json!({});
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| says_something(value));
    }
    object
}

/// Writes the instructions that replay one run in Camunda.
struct TestWriter<'a> {
    model: &'a BpmnModel,
    items: &'a FxHashMap<&'a str, ItemId>,
    workflow: &'a Workflow,
    run: &'a Run,
    /// The reply that a mock gave each time the run visited a node. There is one entry for each visit, in the order of
    /// the run.
    replies: Vec<Value>,
    /// The data to send with each event, by the event's id. It is the `output` of the latest mock that fired the event
    /// with `event: ID`.
    payloads: FxHashMap<&'a str, Value>,
    process: Json,
    /// The mocks that must be in place before the process starts, by the id of the mocked process or decision.
    fixed_mocks: IndexMap<String, Json>,
    instructions: Vec<Json>,
}

impl<'a> TestWriter<'a> {
    fn new(model: &'a BpmnModel, items: &'a FxHashMap<&'a str, ItemId>, workflow: &'a Workflow, run: &'a Run) -> Self {
        let mut calls = FxHashMap::<NodeId, Vec<&Value>>::default();
        run.calls.iter().rev().for_each(|call| calls.entry(call.node).or_default().push(&call.reply));
        let reply = |visit: &Visit| calls.get_mut(&visit.node).and_then(Vec::pop).cloned().unwrap_or_default();
        let replies = run.visits.iter().map(reply).collect();
        let named = |call: &engine::Call| {
            let (event, _) = items.get_key_value(call.reply.field("event").as_str()?)?;
            let item = &model[items[event]];
            (item.interrupts() || item.host.is_none()).then(|| (*event, call.reply.field("output")))
        };
        let payloads = run.calls.iter().filter_map(named).collect();
        Self {
            model,
            items,
            workflow,
            run,
            replies,
            payloads,
            process: Json::Null,
            fixed_mocks: IndexMap::new(),
            instructions: Vec::new(),
        }
    }

    fn id(&self, visit: &Visit) -> ItemId {
        self.items[self.workflow[visit.node].id.as_str()]
    }

    fn add(&mut self, instruction: Json) {
        self.instructions.push(without_empty_fields(instruction));
    }

    fn write(mut self, case: &Case) -> Result<Vec<Json>, WhyLeftOut> {
        let (run, model) = (self.run, self.model);
        let (Some(status), Some(first)) = (run.status(), run.visits.first()) else {
            return Err("it does not run to an end; see `everypath check`".into());
        };
        let start = self.id(first);
        self.process = json!({ "processDefinitionId": model.ancestry(start).last().map(|process| &model[process].id) });
        if let Some(clock) = case.setting().clock {
            self.add(
                json!({ "type": "SET_TIME", "time": Value::from(Time { offset: clock.offset.or(Some(0)), ..clock }) }),
            );
        }
        self.start(&model[start], &case.setting().input)?;
        for &at in &run.completions {
            self.complete(&run.visits[at], &self.replies[at].clone(), at == 0)?;
        }
        self.expect(case, status)?;
        Ok(self.fixed_mocks.into_values().chain(self.instructions).collect())
    }

    fn start(&mut self, event: &Item, input: &Value) -> Result<(), WhyLeftOut> {
        let variables = json!(input);
        self.add(match event.trigger() {
            Trigger::Message(message) => {
                let name =
                    message.name.as_ref().ok_or_else(|| format!("the message of {} has no name", event.label()))?;
                json!({ "type": "PUBLISH_MESSAGE", "name": name, "variables": variables })
            }
            Trigger::Signal(name) => json!({ "type": "BROADCAST_SIGNAL", "signalName": name, "variables": variables }),
            Trigger::Conditional(_) => json!({ "type": "EVALUATE_CONDITIONAL_START_EVENT", "variables": variables }),
            // Camunda cannot pass variables to a timer start event. So if the process starts with a timer, the test
            // creates the process instance directly, and starts it at the elements just after the timer.
            trigger => {
                let behind =
                    event.outgoing.iter().map(|&flow| json!({ "elementId": self.model[self.model[flow].target].id }));
                let behind = matches!(trigger, Trigger::Timer(_)).then(|| behind.collect::<Vec<_>>());
                json!({
                    "type": "CREATE_PROCESS_INSTANCE", "processDefinitionSelector": self.process,
                    "variables": variables, "startInstructions": behind,
                })
            }
        });
        Ok(())
    }

    /// Adds the test instructions that make Camunda finish a BPMN element as it finished in our own run, for example by
    /// completing its job or throwing an error. `visit` records how the element finished, and `reply` is what its mock
    /// said.
    fn complete(&mut self, visit: &Visit, reply: &Value, is_start: bool) -> Result<(), WhyLeftOut> {
        let (model, id) = (self.model, self.id(visit));
        let (item, output) = (&model[id], reply.field("output"));
        let is_asked = |flow: &FlowId| matches!(model[*flow].guard, Guard::Asked(_));
        if item.outgoing.iter().any(is_asked)
            || matches!(item.kind, ItemKind::Subprocess(Subprocess::AdHoc { chosen: None }))
        {
            return Err(format!("its mock chooses what {} does, which the engine decides for itself", item.label()));
        }
        match &item.kind {
            ItemKind::Task(Work::Call(call)) if visit.status != Status::Cancelled || !reply.field("event").is_missing() => {
                return self.mock_child(item, &call.process, visit, reply);
            }
            ItemKind::Task(_) if visit.status == Status::Cancelled => {}
            ItemKind::Task(work) if visit.status == Status::Failed && !reply.is_missing() => self.throw(item, work, reply)?,
            ItemKind::Task(Work::User) if item.is_native_user_task => {
                self.add(json!({ "type": "COMPLETE_USER_TASK", "userTaskSelector": { "elementId": item.id }, "variables": output }))
            }
            ItemKind::Task(Work::User | Work::Outside { .. }) => self.complete_job(item, &output),
            ItemKind::Task(Work::Receive(_)) => self.publish(item, visit, output)?,
            ItemKind::Task(Work::Decision(decision)) if !output.is_missing() => {
                let result = decision.result.as_ref().map(|name| output.field(name)).filter(|it| it.as_object().is_some());
                let result = result.ok_or_else(|| format!("a mocked decision can give only an object, and {} gives none", item.label()))?;
                let mock = json!({ "type": "MOCK_DMN_DECISION", "decisionDefinitionId": decision.id, "variables": result });
                self.add_fixed_mock(&decision.id, mock)?;
            }
            ItemKind::Event(_) if item.throws() && item.is_job => self.complete_job(item, &output),
            ItemKind::Event(_) if !item.throws() && !is_start => self.fire(id, visit, output)?,
            ItemKind::Subprocess(_) if visit.status == Status::Failed && !reply.field("event").is_missing() => {
                return Err(format!("its mock makes {} fail, and only a job can throw an error", item.label()));
            }
            _ if output.parts().next().is_some() && !item.is_gateway(Gateway::OnEvent) && visit.status == Status::Success => {
                return Err(format!("it mocks {}, which the engine runs for itself", item.label()));
            }
            _ => {}
        }
        Ok(())
    }

    fn complete_job(&mut self, item: &Item, output: &Value) {
        self.add(json!({ "type": "COMPLETE_JOB", "jobSelector": { "elementId": item.id }, "variables": output }));
    }

    fn throw(&mut self, item: &Item, work: &Work, reply: &Value) -> Result<(), WhyLeftOut> {
        if !matches!(work, Work::Outside { .. } | Work::User) || item.is_native_user_task {
            return Err(format!("{} fails, and only a job can throw an error", item.label()));
        }
        let event =
            reply.field("event").as_str().and_then(|event| self.items.get(event)).map(|&id| self.model[id].trigger());
        let code = match (event, reply.field("error")) {
            (Some(Trigger::Error(Some(code))), _) => code.clone(),
            (_, Value::Text(code)) => code,
            _ => "UNEXPECTED_ERROR".into(),
        };
        self.add(json!({
            "type": "THROW_BPMN_ERROR_FROM_JOB", "jobSelector": { "elementId": item.id }, "errorCode": code,
            "errorMessage": reply.field("message"), "variables": reply.field("output"),
        }));
        Ok(())
    }

    fn mock_child(&mut self, item: &Item, process: &str, visit: &Visit, reply: &Value) -> Result<(), WhyLeftOut> {
        if reply.field("run").is_true() {
            return Err(format!("it runs the process that {} calls", item.label()));
        }
        if visit.status != Status::Success || !reply.field("event").is_missing() {
            return Err(format!("{} does not simply complete, as a mocked child process always does", item.label()));
        }
        self.add_fixed_mock(
            process,
            json!({ "type": "MOCK_CHILD_PROCESS", "processDefinitionId": process, "variables": reply.field("output") }),
        )
    }

    fn add_fixed_mock(&mut self, id: &str, mock: Json) -> Result<(), WhyLeftOut> {
        let mock = without_empty_fields(mock);
        if *self.fixed_mocks.entry(id.to_owned()).or_insert_with(|| mock.clone()) == mock {
            return Ok(());
        }
        Err(format!("`{id}` has to give different results, and its mock can give only one"))
    }

    /// Adds the test instructions that make a waiting event happen, such as publishing its message or advancing the
    /// clock. Adds none if the process triggers the event itself.
    fn fire(&mut self, id: ItemId, visit: &Visit, own: Value) -> Result<(), WhyLeftOut> {
        let item = &self.model[id];
        let carried = self.payloads.get(item.id.as_str()).cloned();
        let fields = carried.iter().chain([&own]).filter_map(Value::as_object).flatten();
        let payload = Value::object(fields.map(|(name, value)| (name, value.clone())));
        match item.trigger() {
            Trigger::Message(_) => self.publish(item, visit, payload)?,
            Trigger::Signal(name) if carried.is_some() || !self.was_thrown(name) => {
                self.await_waiting(id);
                self.add(json!({ "type": "BROADCAST_SIGNAL", "signalName": name, "variables": payload }));
            }
            Trigger::Timer(_) => {
                let duration = visit.input.field("duration");
                let Value::Time(span) = duration else {
                    return Err(format!("the length of the timer {} is not known", item.label()));
                };
                if let Some(earlier) = self.earlier_timer(id, span.amount) {
                    return Err(format!("moving the clock to {} would fire {} first", item.label(), earlier.label()));
                }
                self.await_waiting(id);
                self.add(json!({ "type": "INCREASE_TIME", "duration": duration }));
            }
            Trigger::Escalation(_) if carried.is_some() => {
                return Err(format!("no instruction throws the escalation {}", item.label()));
            }
            Trigger::Conditional(_) if payload.parts().next().is_some() => {
                self.add(json!({ "type": "UPDATE_VARIABLES", "processInstanceSelector": self.process, "variables": payload }));
            }
            _ => {}
        }
        Ok(())
    }

    fn was_thrown(&self, signal: &str) -> bool {
        let mut visited = self.run.visits.iter().map(|visit| &self.model[self.id(visit)]);
        visited.any(|item| item.throws() && matches!(item.trigger(), Trigger::Signal(name) if name == signal))
    }

    fn publish(&mut self, item: &Item, visit: &Visit, variables: Value) -> Result<(), WhyLeftOut> {
        let name = item.message().and_then(|message| message.name.as_ref());
        let name = name.ok_or_else(|| format!("{} waits for nothing that has a name", item.label()))?;
        let key = match visit.input.field("correlationKey") {
            Value::Text(key) => key.to_string(),
            Value::Number(key) => key.normalize().to_string(),
            _ => return Err(format!("the correlation key of {} is not set", item.label())),
        };
        self.await_waiting(self.items[item.id.as_str()]);
        self.add(json!({
            "type": "ASSERT_PROCESS_INSTANCE_MESSAGE_SUBSCRIPTION", "processInstanceSelector": self.process,
            "messageSelector": { "messageName": name, "correlationKey": key }, "state": "IS_WAITING",
        }));
        self.add(json!({ "type": "PUBLISH_MESSAGE", "name": name, "correlationKey": key, "variables": variables }));
        Ok(())
    }

    /// The element that Camunda shows as active while the process waits for `event`. For a boundary event, for example,
    /// it is the activity that the event is attached to.
    fn waiter(&self, event: ItemId) -> ItemId {
        let (model, item) = (self.model, &self.model[event]);
        let gateway =
            item.incoming.iter().map(|&flow| model[flow].source).find(|&it| model[it].is_gateway(Gateway::OnEvent));
        let container = if item.is_at(Position::Start) { model.ancestry(event).nth(2) } else { None };
        item.host.or(gateway).or(container).unwrap_or(event)
    }

    /// Asserts that the process is waiting for an event. Camunda waits until an assertion holds, so the next
    /// instruction does not come too early.
    fn await_waiting(&mut self, event: ItemId) {
        let waiter = &self.model[self.waiter(event)];
        match waiter.parent {
            Some(_) => self.assert_elements([waiter.id.as_str()], "IS_ACTIVE"),
            None => self.add(json!({ "type": "ASSERT_PROCESS_INSTANCE", "processInstanceSelector": self.process, "state": "IS_ACTIVE" })),
        }
    }

    /// Finds a timer that is shorter than `seconds` and runs at the same time as the timer `event`. The exported test
    /// fires `event` by advancing Camunda's clock by `seconds`, which would wrongly fire such a shorter timer first.
    fn earlier_timer(&self, event: ItemId, seconds: Number) -> Option<&Item> {
        let (model, waiter) = (self.model, self.waiter(event));
        let competing_flows: &[FlowId] =
            if model[waiter].is_gateway(Gateway::OnEvent) { &model[waiter].outgoing } else { &[] };
        let alternatives = competing_flows.iter().map(|&flow| model[flow].target);
        let around = model
            .ancestry(waiter)
            .flat_map(|it| [model[it].boundaries.clone(), model.event_subprocess_starts(it)].concat());
        let is_shorter = |item: &&Item| matches!(item.trigger(), Trigger::Timer(Timer::Fixed(span)) if span.unit == Unit::Duration && span.amount < seconds);
        let is_other = |other: &ItemId| {
            *other != event
                && !model
                    .ancestry(event)
                    .any(|it| model[*other].parent == Some(it) && model[*other].is_at(Position::Start))
        };
        alternatives.chain(around).filter(is_other).map(|it| &model[it]).find(is_shorter)
    }

    fn assert_elements<'e>(&mut self, ids: impl IntoIterator<Item = &'e str>, state: &str) {
        let selectors: Vec<_> = ids.into_iter().map(|id| json!({ "elementId": id })).collect();
        if !selectors.is_empty() {
            self.add(json!({
                "type": "ASSERT_ELEMENT_INSTANCES", "processInstanceSelector": self.process,
                "elementSelectors": selectors, "state": state,
            }));
        }
    }

    /// Adds the test's final assertions: how the process ends, which elements have completed, and the values of the
    /// variables that the case expects.
    fn expect(&mut self, case: &Case, status: RunStatus) -> Result<(), WhyLeftOut> {
        let (workflow, run, model) = (self.workflow, self.run, self.model);
        if !everypath_core::validate::judge(workflow, case, run).is_empty() {
            return Err("it does not pass, so its run is not the one that it expects".into());
        }
        let (state, incident) =
            if status == RunStatus::Success { ("IS_COMPLETED", false) } else { ("IS_ACTIVE", run.failure().is_some()) };
        self.add(json!({
            "type": "ASSERT_PROCESS_INSTANCE", "processInstanceSelector": self.process, "state": state, "hasActiveIncidents": incident,
        }));
        // The exported test asserts that the visited elements have completed, with two exceptions. A timer start event
        // is skipped by the test, and an event that throws an error or an escalation may be cancelled by the event that
        // catches it.
        let is_plain = |visit: &&Visit| {
            let item = &model[self.id(visit)];
            let is_skipped = item.is_at(Position::Start) && matches!(item.trigger(), Trigger::Timer(_));
            let is_caught = item.throws() && matches!(item.trigger(), Trigger::Error(_) | Trigger::Escalation(_));
            !is_skipped && !is_caught
        };
        let completed = run.visits.iter().filter(|visit| visit.status == Status::Success).filter(is_plain);
        let completed: IndexSet<_> = completed.map(|visit| workflow[visit.node].id.as_str()).collect();
        self.assert_elements(completed, "IS_COMPLETED");
        let skipped =
            case.expect.nodes.keys().filter(|id| workflow.find(id).is_some_and(|node| run.last_visit(node).is_none()));
        self.assert_elements(skipped.map(|id| id.as_str()), "IS_NOT_ACTIVATED");
        let expected =
            [&case.expect.output, &case.expect.output_includes].into_iter().filter_map(Value::as_object).flatten();
        let variables = Value::object(expected.map(|(name, _)| (name, run.output().field(name))));
        if variables.parts().next().is_some() {
            self.add(
                json!({ "type": "ASSERT_VARIABLES", "processInstanceSelector": self.process, "variables": variables }),
            );
        }
        Ok(())
    }
}
