//! A record of each attempt at each state, from which requests for AWS's TestState are made.

use everypath_core::expr::{Expr, Slot};
use everypath_core::source::Yaml;
use everypath_core::workflow::{Node, Workflow};

use super::machine::Lowering;
use crate::stepfunctions::languages::Surroundings;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Plain,
    /// The run also calls a node of this id, which needs no mock, with a note of each step.
    Noted,
}

impl Detail {
    /// No state can have this name.
    pub const NOTEBOOK: &str = "";
}

impl Lowering<'_> {
    fn note(&mut self, fields: impl FnOnce(&mut Self) -> Vec<(&'static str, Expr)>) {
        if self.detail == Detail::Plain {
            return;
        }
        let notebook = self.b.workflow.find(Detail::NOTEBOOK);
        let notebook = notebook.unwrap_or_else(|| self.b.add_node(Node::new(Detail::NOTEBOOK, "", 0)));
        let note = Expr::object([("state", self.name().into())].into_iter().chain(fields(self)));
        let ignored = self.slot("a note");
        self.b.call(notebook, note, ignored);
    }

    pub fn note_attempt(&mut self) {
        self.note(|it| {
            let variables = it.machines.iter().flat_map(|machine| &machine.variables);
            let variables = Expr::object(variables.map(|(name, slot)| (name, slot.read())));
            vec![("input", it.current().data.read()), ("variables", variables), ("context", it.noted_context())]
        });
    }

    /// The context object, without a draw that the plain run does not make.
    fn noted_context(&mut self) -> Expr {
        let mut part = |keys: &[&str]| self.context(&keys.iter().map(|key| (*key).into()).collect::<Vec<_>>());
        let state = [
            ("Name", part(&["State", "Name"])),
            ("EnteredTime", crate::stepfunctions::languages::timestamp_text(Workflow::NOW.read())),
            ("RetryCount", part(&["State", "RetryCount"])),
        ];
        let others = ["Execution", "StateMachine", "Task"].map(|key| (key, part(&[key])));
        Expr::object(others.into_iter().chain([("State", Expr::object(state))]))
    }

    pub fn note_result(&mut self, result: Slot) {
        self.note(|_| vec![("result", result.read())]);
    }

    /// `retries` is how often the retrier that matches has been used.
    pub fn note_error(&mut self, retries: Expr) {
        self.note(|_| vec![("error", Workflow::ERROR.read()), ("retries", retries)]);
    }

    /// `status` is TestState's word for how the attempt ended.
    pub fn note_end(&mut self, status: &'static str, next: Option<&Yaml>) {
        self.note(|it| {
            let next = next.and_then(Yaml::as_str).map_or(Expr::MISSING, Expr::from);
            vec![("status", status.into()), ("nextState", next), ("output", it.current().data.read())]
        });
    }
}
