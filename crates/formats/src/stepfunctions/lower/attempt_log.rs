//! Makes a run log each attempt at each state. Requests for AWS's TestState are made from this log.

use everypath_core::expr::{Expr, Slot};
use everypath_core::source::Yaml;
use everypath_core::workflow::{Node, Workflow};

use super::Lowering;
use crate::stepfunctions::languages::{Environment, timestamp_text};

/// Whether the lowered workflow logs each attempt at each state.
#[derive(Clone, Copy, PartialEq)]
pub enum AttemptLog {
    Off,
    /// The run logs by calling an extra node, which needs no mock, with each entry as the call's input.
    On,
}

impl AttemptLog {
    /// The id of the node that receives the log. No state can have this name.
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

    /// AWS's context object (`$$`), as it is written to the log. Its `EnteredTime` is read straight from the clock.
    /// Reading it in the usual way would use up one of the times that the case lists under `context.Now`, and so change
    /// the run.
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

    /// Logs the end of an attempt. `status` is TestState's word for how it ended.
    pub fn log_end(&mut self, status: &'static str, next: Option<&Yaml>) {
        self.log(|it| {
            let next = next.and_then(Yaml::as_str).map_or(Expr::MISSING, Expr::from);
            vec![("status", status.into()), ("nextState", next), ("output", it.current().data.read())]
        });
    }
}
