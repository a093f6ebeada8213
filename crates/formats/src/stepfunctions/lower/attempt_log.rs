//! Adds steps that record the input and result of every execution of a state, counting each retry as a separate
//! attempt. The exporter turns these records into requests for TestState, the AWS API that tests one state at a time.

use everypath_core::expr::{Expr, Slot};
use everypath_core::source::Yaml;
use everypath_core::workflow::{Node, Workflow};

use super::Lowering;
use crate::stepfunctions::languages::{Environment, timestamp_text};

/// Whether to add steps that record the input and result of each execution of a state, including each retry. Only the
/// exporter turns this on, to build a request for AWS's TestState API from each execution.
#[derive(Clone, Copy, PartialEq)]
pub enum AttemptLog {
    Off,
    /// Each record is passed as the input of a call to an extra node, which needs no mock. The exporter then reads the
    /// records from the run's list of calls.
    On,
}

impl AttemptLog {
    /// The id of the extra node that is called with each log record. It is empty, so that it cannot clash with the name
    /// of a state.
    pub const NODE_ID: &str = "";
}

impl Lowering<'_> {
    fn log(&mut self, fields: impl FnOnce(&mut Self) -> Vec<(&'static str, Expr)>) {
        if self.attempt_log == AttemptLog::Off {
            return;
        }
        let log_node = self.builder.workflow.find(AttemptLog::NODE_ID);
        let log_node = log_node.unwrap_or_else(|| self.builder.add_node(Node::new(AttemptLog::NODE_ID, "", 0)));
        let entry = Expr::object([("state", self.name().into())].into_iter().chain(fields(self)));
        let ignored = self.slot("a note");
        self.builder.call(log_node, entry, ignored);
    }

    pub fn log_attempt(&mut self) {
        self.log(|it| {
            let variables = it.machines.iter().flat_map(|machine| &machine.variables);
            let variables = Expr::object(variables.map(|(name, slot)| (name, slot.read())));
            vec![("input", it.current().data.read()), ("variables", variables), ("context", it.logged_context())]
        });
    }

    /// An expression for AWS's context object (`$$`), to be logged with a state's input. A case can list times under
    /// `context.Now`, and each normal read of `EnteredTime` consumes one. Logging must not change the run, so here
    /// `EnteredTime` comes straight from the clock.
    fn logged_context(&mut self) -> Expr {
        let mut part = |keys: &[&str]| self.context(&keys.iter().map(|key| (*key).into()).collect::<Vec<_>>());
        let state = [
            ("Name", part(&["State", "Name"])),
            ("EnteredTime", timestamp_text(Workflow::NOW.read())),
            ("RetryCount", part(&["State", "RetryCount"])),
        ];
        let others = ["Execution", "StateMachine", "Task"].map(|key| (key, part(&[key])));
        Expr::object(others.into_iter().chain([("State", Expr::object(state))]))
    }

    pub fn log_result(&mut self, result: Slot) {
        self.log(|_| vec![("result", result.read())]);
    }

    /// Logs the latest error. `retries` is how many retries the `Retry` entry that matches the error has made so far.
    pub fn log_error(&mut self, retries: Expr) {
        self.log(|_| vec![("error", Workflow::ERROR.read()), ("retries", retries)]);
    }

    /// Adds a step that logs how one execution of the current state ended, with its output and the next state. `status`
    /// is the word that AWS's TestState API would report, such as `SUCCEEDED` or `RETRIABLE`.
    pub fn log_end(&mut self, status: &'static str, next: Option<&Yaml>) {
        self.log(|it| {
            let next = next.and_then(Yaml::as_str).map_or(Expr::MISSING, Expr::from);
            vec![("status", status.into()), ("nextState", next), ("output", it.current().data.read())]
        });
    }
}
