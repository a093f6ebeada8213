//! From a run on terms to a case's setting, confirmed by running it.

use indexmap::IndexMap;

use super::{Assumption, Goal, Solver, Terrain};
use crate::case::{Mock, Mocks, Setting};
use crate::engine::{self, Event, Probes, Run};
use crate::expr::{Concrete, Kinds, Op, Text, Value, apply, evaluate};
use crate::solve::Obstacle;
use crate::workflow::{Mockable, NodeId, Replies, Status, Workflow};

/// A setting, and what a concrete run of it did.
#[derive(Clone, Debug)]
pub struct Witness {
    pub setting: Setting,
    pub run: Run,
}

impl Witness {
    /// The setting that the solver's values give for the calls among `events`. The caller has to
    /// check that its run does what the run on terms did, and else give [`Witness::strayed`].
    pub fn of<'a>(
        terrain: &Terrain,
        solver: &mut Solver,
        events: impl IntoIterator<Item = &'a Event>,
        probes: &Probes,
    ) -> Result<Self, Obstacle> {
        let workflow = terrain.workflow;
        let calls = events.into_iter().filter_map(|event| match event {
            Event::Called(call) if !call.reply.is_missing() => Some(call),
            _ => None,
        });
        let calls: Vec<_> = calls.collect();
        let roots = [&terrain.input, &terrain.setup].into_iter().chain(calls.iter().map(|call| &call.reply));
        let model = solver.model(&roots.cloned().collect::<Vec<_>>())?;
        let mut mocks = IndexMap::<Text, Vec<Mock>>::new();
        for call in calls {
            let node = &workflow[call.node];
            mocks.entry(node.id.clone()).or_default().extend(node.mock.replies().map(|replies| {
                match call.reply.is_term() {
                    true => trimmed(&model.value_of(&call.reply), replies),
                    false => Mock(call.reply.clone()),
                }
            }));
        }
        let is_needed =
            |id: &Text| workflow.find(id).is_some_and(|node| matches!(workflow[node].mock, Mockable::Required(_)));
        let says_more = |mock: &Mock| mock.0.parts().any(|part| part.as_str() != Some("success"));
        mocks.retain(|id, each| is_needed(id) || each.iter().any(says_more));
        let setup = model.value_of(&terrain.setup);
        let setting = Setting {
            input: model.value_of(&terrain.input),
            setup: if setup.parts().next().is_some() { setup } else { Value::Missing },
            clock: None,
            mocks: mocks.into_iter().map(|(node, each)| (node, Mocks::fewest(each))).collect(),
        };
        if !meets_constraints(workflow, &setting.input) {
            return Err(Obstacle::Other(
                "the input that was found breaks a constraint that the solver cannot follow".into(),
            ));
        }
        let run = engine::run_with(workflow, &setting, probes, None);
        run.status().map(|_| Self { setting, run }.without_lost_outputs(workflow, probes)).ok_or_else(Self::strayed)
    }

    /// A node that an event cuts short gives no output, unless the run depends on it.
    fn without_lost_outputs(self, workflow: &Workflow, probes: &Probes) -> Self {
        let has_both = |mock: &Mock| !mock.0.field("event").is_missing() && !mock.0.field("output").is_missing();
        if !self.setting.mocks.values().flat_map(Mocks::each).any(has_both) {
            return self;
        }
        let mut setting = self.setting.clone();
        for (id, mocks) in &mut setting.mocks {
            let visits = self.run.visits.iter().filter(|visit| workflow[visit.node].id == *id);
            let each = mocks.each_mut();
            for (mock, _) in
                each.iter_mut().zip(visits).filter(|(mock, visit)| has_both(mock) && visit.status != Status::Success)
            {
                mock.0 = without(&mock.0, "output");
            }
        }
        self.or_if_alike(setting, workflow, probes)
    }

    /// Leaves out each field of the input, or of a mock's output, without which the run goes the same way.
    pub(super) fn without_idle_fields(mut self, workflow: &Workflow, probes: &Probes) -> Self {
        let keys = |object: Value| {
            object.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect::<Vec<_>>()
        };
        for key in keys(self.setting.input.clone()).into_iter().filter(|_| workflow.input.guessed) {
            let setting = Setting { input: without(&self.setting.input, &key), ..self.setting.clone() };
            self = self.or_if_alike(setting, workflow, probes);
        }
        for (id, mocks) in self.setting.mocks.clone() {
            let replies = workflow.find(&id).and_then(|node| workflow[node].mock.replies());
            for (call, mock) in mocks.each().iter().enumerate().filter(|_| replies.is_some_and(|it| it.output.guessed))
            {
                for key in keys(mock.0.field("output")) {
                    let mut setting = self.setting.clone();
                    let Mock(mock) = &mut setting.mocks[&id].each_mut()[call];
                    *mock = apply(&Op::With("output".into()), &[mock.clone(), without(&mock.field("output"), &key)]);
                    self = self.or_if_alike(setting, workflow, probes);
                }
            }
        }
        self
    }

    /// The witness with another setting, if that meets the same goals.
    fn or_if_alike(self, setting: Setting, workflow: &Workflow, probes: &Probes) -> Self {
        let run = engine::run_with(workflow, &setting, probes, None);
        let is_alike = run.status() == self.run.status() && Goal::met_by(&run).eq(Goal::met_by(&self.run));
        if is_alike { Self { setting, run } } else { self }
    }

    pub fn strayed() -> Obstacle {
        Obstacle::Other("the values that were found for it take another way when they are run".into())
    }
}

fn without(object: &Value, key: &str) -> Value {
    apply(&Op::With(key.into()), &[object.clone(), Value::Missing])
}

/// A mock of the node going well, with plausible values.
pub fn usual_mock(terrain: &Terrain, node: NodeId) -> Option<Mock> {
    let (replies, reply) = (terrain.workflow[node].mock.replies()?, terrain.reply(node, 0));
    let mut solver = Solver::default();
    solver.assume(&reply.field("status").same(&replies.statuses.first()?.into()), Assumption::Goal);
    Some(trimmed(&solver.model(std::slice::from_ref(&reply)).ok()?.value_of(&reply), replies))
}

fn meets_constraints(workflow: &Workflow, input: &Value) -> bool {
    let holds = |expr| evaluate(expr, std::slice::from_ref(input), &mut Concrete).is_ok_and(|value| value.is_true());
    workflow.constraints.iter().all(|constraint| holds(&constraint.holds.expr))
}

/// The keys of a reply that a mock with its status has a use for.
fn trimmed(reply: &Value, replies: &Replies) -> Mock {
    let (status, output, event) = (reply.field("status"), reply.field("output"), reply.field("event"));
    let says_nothing = replies.output.kinds == Kinds::OBJECT && output.parts().next().is_none();
    let keys: &[&str] = match status.as_str() {
        None => &[],
        Some("failed") => &["status", "error", "message", "event"],
        Some("timed_out" | "withdrawn") => &["status"],
        Some("success") if says_nothing && event.is_missing() => &["status", "by", "query", "headers"],
        Some("success") if says_nothing => &["event"],
        Some("success") => &["by", "event", "output", "query", "headers"],
        _ if says_nothing => &["status", "by", "event"],
        _ => &["status", "by", "event", "output"],
    };
    let extras = replies.extras.iter().map(|(key, _)| key);
    Mock(Value::object(keys.iter().chain(extras).map(|key| (*key, reply.field(key)))))
}
