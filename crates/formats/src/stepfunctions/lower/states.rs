//! Entering and leaving a state, and the states that need little more: Pass, Wait, Succeed, Fail, Task and Parallel.

use everypath_core::expr::{Comparison, Expr, Kinds, Op, Slot, Time, Unit, Value};
use everypath_core::source::{Yaml, suggest};
use everypath_core::workflow::{Action, Arm, Cause, Condition, Mockable, NodeId, OutcomeId, Pace, Status, Workflow};

use super::choice::timestamp;
use super::data::Source;
use super::fields::unknown_fields;
use super::machine::{Lowering, Nesting, State};
use crate::stepfunctions::integrations::{self, TASK_FAILED};

const TYPES: [&str; 8] = ["Task", "Choice", "Pass", "Wait", "Parallel", "Map", "Succeed", "Fail"];

impl Lowering<'_> {
    pub fn lower_state(&mut self, node: NodeId, state: &Yaml) {
        self.b.enter(node, self.current().data.read());
        let on_entry = self.start_drawing();
        let jsonata = self.uses_jsonata(state);
        self.state = State::new(node, jsonata, on_entry);
        let kind = self.b.workflow[node].kind.clone();
        if !TYPES.contains(&kind.as_str()) {
            let message = if kind.is_empty() {
                "this state has no `Type`".into()
            } else {
                format!("there is no type of state `{kind}`")
            };
            self.error(state.line_of(["Type"]), message, suggest(&kind, TYPES));
            return;
        }
        unknown_fields(state, &kind, jsonata).into_iter().for_each(|problem| self.report(problem));
        match kind.as_str() {
            "Task" => return self.with_handlers(state, Self::task),
            "Parallel" => return self.with_handlers(state, Self::parallel),
            "Map" => return self.with_handlers(state, Self::map),
            _ => self.note_attempt(),
        }
        let input = self.effective_input(state);
        match kind.as_str() {
            "Choice" => self.choice(state, input),
            "Pass" => self.pass(state, input),
            "Wait" => self.wait(state, input),
            "Fail" => self.fail(state, input),
            _ => {
                self.deliver(state, state, input);
                self.leave(None, None);
            }
        }
    }

    fn uses_jsonata(&mut self, state: &Yaml) -> bool {
        let Some(language) = state.get("QueryLanguage").or(self.definition.machine.get("QueryLanguage")) else {
            return false;
        };
        let name = language.as_str().unwrap_or_default();
        if !["JSONPath", "JSONata"].contains(&name) {
            self.error(
                language.line,
                format!("there is no query language `{name}`"),
                suggest(name, ["JSONPath", "JSONata"]),
            );
        }
        name.eq_ignore_ascii_case("JSONata")
    }

    /// Ends the visit as a success, and goes on if there is a state to go to.
    pub fn leave(&mut self, next: Option<&Yaml>, outcome: Option<OutcomeId>) {
        self.note_end("SUCCEEDED", next);
        self.b.leave(Status::Success, self.current().data.read());
        next.into_iter().for_each(|next| self.go_to(next, outcome));
    }

    /// Leaves by `Next` or `End`.
    pub fn proceed(&mut self, state: &Yaml, outcome: Option<OutcomeId>) {
        let next = state.get("Next");
        if next.is_some() == (state.get("End").and_then(Yaml::as_str) == Some("true")) {
            let line = self.b.workflow[self.state.node].line;
            self.error(line, "a state needs either `Next` or `End: true`", "give it exactly one of them");
        }
        self.leave(next, outcome);
    }

    fn pass(&mut self, state: &Yaml, input: Source) {
        let arguments = self.arguments(state, input);
        let result = match state.get("Result") {
            Some(result) => {
                self.check(arguments);
                self.literal(result)
            }
            None => arguments,
        };
        let source = if self.state.jsonata { input } else { Source::Result(self.stored("the result", result)) };
        self.deliver(state, state, source);
        self.proceed(state, None);
    }

    fn wait(&mut self, state: &Yaml, input: Source) {
        let until = match (state.get("Timestamp"), state.get("TimestampPath")) {
            (Some(written), _) => Some(self.template(written, input)),
            (None, path) => path.map(|path| self.path_or_intrinsic(path, input)),
        };
        let length = match (self.number(state, "Seconds", input, 1), until) {
            (Some(seconds), None) => seconds,
            (None, Some(until)) => {
                let wrong = self.type_error("the time to wait for must be written like 2026-01-15T09:30:00Z".into());
                until.shared(|it| {
                    let (valid, moment) = timestamp(it());
                    let left = Expr::apply(Op::Subtract, [moment.clone(), Workflow::NOW.read()]);
                    let ahead = moment.compare(Comparison::Greater, Workflow::NOW.read());
                    Expr::when(valid, Expr::when(ahead, left, Time::new(Unit::Duration, 0).into()), wrong)
                })
            }
            _ => self.error(state.line, "a Wait needs either `Seconds` or `Timestamp`", "give it exactly one of them"),
        };
        self.sleep(length);
        self.start_drawing();
        self.deliver(state, state, input);
        self.proceed(state, None);
    }

    /// Waits on the virtual clock, and ends a run that is then past the machine's `TimeoutSeconds`.
    pub fn sleep(&mut self, length: Expr) {
        self.b.push(Action::Wait(length));
        if let Some(seconds) = self.timeout.clone() {
            let limit = Expr::apply(Op::Multiply, [Time::new(Unit::Duration, 1).into(), seconds]);
            let elapsed = Expr::apply(Op::Subtract, [Workflow::NOW.read(), self.started.read()]);
            let timed_out = Expr::time_out("States.Timeout", "the run took longer than the machine's `TimeoutSeconds`");
            self.check(Expr::when(elapsed.compare(Comparison::Greater, limit), timed_out, Expr::MISSING));
        }
    }

    fn fail(&mut self, state: &Yaml, input: Source) {
        let [error, message] = ["Error", "Cause"].map(|key| {
            let value = match (state.get(key), state.get(&format!("{key}Path"))) {
                (Some(written), _) => self.template(written, input),
                (_, Some(path)) => self.path_or_intrinsic(path, input),
                _ => return Expr::NULL,
            };
            match value {
                Expr::Const(Value::Text(_)) => value,
                _ => value.expecting(Kinds::TEXT, self.type_error(format!("`{key}` must be text"))),
            }
        });
        // On AWS the other branches have started too, so they get their turn before this ends them.
        if self.current().in_parallel {
            self.b.push(Action::Wait(0.into()));
        }
        self.b.push(Action::Raise { error, message, cause: Cause::Intended });
    }

    fn task(&mut self, state: &Yaml, input: Source) -> Slot {
        let resource = state.get("Resource").and_then(Yaml::as_str).unwrap_or_else(|| {
            self.error(state.line, "a Task needs a `Resource`", "add the ARN of what it calls");
            ""
        });
        let resource = super::data::whole_placeholder(state.get("Resource").unwrap_or(state))
            .and_then(|name| self.definition.substitutions.get(name)?.as_str())
            .unwrap_or(resource);
        for key in ["TimeoutSeconds", "HeartbeatSeconds"] {
            let limit = self.number(state, key, input, 60);
            self.check(limit.unwrap_or(Expr::NULL));
        }
        let credentials = state.get("Credentials").map(|credentials| self.template(credentials, input));
        self.check(credentials.unwrap_or(Expr::NULL));

        // Which branch of a race fails first depends on which task is slow, so a mock can say that one never answers.
        let races = self.current().doomed;
        let statuses: &[&str] = if races { &["success", "failed", "cancelled"] } else { &["success", "failed"] };
        let node = &mut self.b.workflow.nodes[self.state.node.0];
        node.connector = Some(integrations::connector(resource).into());
        node.mock = Mockable::Required(integrations::replies(resource, statuses));
        let arguments = self.arguments(state, input);
        let arguments = self.stored("the arguments", arguments).read();
        self.b.work(self.state.node, Pace::Prompt);
        let reply = self.call(arguments);
        self.unless_successful(reply, |it| {
            if races {
                let hanging = it.b.aside(|b| _ = b.push(Action::Await(false.into())));
                let failed = it.b.label();
                it.b.branch(vec![Arm {
                    when: Condition::internal(reply.read().field("status").same("failed")),
                    next: failed,
                }]);
                it.b.goto(hanging);
                it.b.place(failed);
            }
            reply.read().field("error").expecting(Kinds::TEXT, TASK_FAILED.into())
        });
        self.stored("the result", reply.read().field("output").expecting(!Kinds::MISSING, Value::empty_object().into()))
    }

    /// Calls the state's mock, and gives the slot of its reply.
    pub fn call(&mut self, input: Expr) -> Slot {
        let into = self.slot("the reply");
        let again = self.state.retry_count.map_or(false.into(), |count| count.read().compare(Comparison::Greater, 0));
        self.b.push(Action::Call { node: self.state.node, input, into, again });
        into
    }

    /// Raises the error that `failure` gives, unless the reply is a success.
    pub fn unless_successful(&mut self, reply: Slot, failure: impl FnOnce(&mut Self) -> Expr) {
        let succeeded = self.b.label();
        self.b.branch(vec![Arm {
            when: Condition::internal(reply.read().field("status").same("success")),
            next: succeeded,
        }]);
        let error = failure(self);
        let message = reply.read().field("message").expecting(Kinds::TEXT, "".into());
        self.b.push(Action::Raise { error, message, cause: Cause::Outside });
        self.b.place(succeeded);
    }

    fn parallel(&mut self, state: &Yaml, input: Source) -> Slot {
        let branches = state.get("Branches").map_or(&[][..], Yaml::items);
        if branches.is_empty() {
            self.error(
                state.line,
                "a Parallel needs `Branches`",
                "list at least one, each with `StartAt` and `States`",
            );
        }
        let arguments = self.arguments(state, input);
        let arguments = self.stored("the arguments", arguments);
        let mut outputs = Vec::new();
        let mut lower_branch =
            |branch| self.aside(|it| outputs.push(it.machine(branch, arguments, Nesting::Branch).read()));
        let starts = branches.iter().map(&mut lower_branch).collect();
        let body = self.aside(|it| _ = it.b.push(Action::Fork(starts)));
        self.b.push(Action::Scope { body });
        self.stored("the result", Expr::List(outputs))
    }

    /// Builds steps to one side, outside the state's handler, and gives their start.
    pub fn aside(&mut self, build: impl FnOnce(&mut Self)) -> everypath_core::workflow::StepId {
        let (start, resume, on_error) = (self.b.label(), self.b.label(), self.b.on_error.take());
        self.b.goto(resume);
        self.b.place(start);
        build(self);
        self.b.place(resume);
        self.b.on_error = on_error;
        start
    }
}
