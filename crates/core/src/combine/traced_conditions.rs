//! Finds a workflow's conditions, each expressed in terms of the input and mock fields that it depends on. The workflow
//! is run on symbolic data, down each arm of each branch a few times. Nothing checks that those paths are possible,
//! because an unreachable condition at worst adds a needless value to combine.

use rustc_hash::FxHashMap;

use crate::engine::{Event, Machine, Probes, World};
use crate::explore::{AllowedData, SearchSpace};
use crate::expr::{Abandoned, Chooser, Failure, Kinds, Op, Time, Value, apply};
use crate::workflow::{Action, NodeId, StepId};

/// How many times each arm of a branch is followed before paths through it are dropped. Once is not enough, because
/// different paths to an arm may bring different data to the conditions after it.
const VISITS_OF_AN_ARM: usize = 3;
const MAX_STEPS_OF_A_RUN: usize = 50_000;
const MAX_STEPS: usize = 500_000;

/// Every condition that the workflow tests, each with the node that tests it.
pub fn conditions_of(space: &SearchSpace) -> Vec<(Option<NodeId>, Value)> {
    let (workflow, probes) = (space.workflow, Probes::default());
    let mut machine = Machine::new(workflow, &probes, space.input.clone(), space.setup.clone(), Time::default_clock());
    let mut collector = ConditionCollector {
        space,
        conditions: Vec::new(),
        visits: FxHashMap::default(),
        forced: None,
        untaken: Vec::new(),
    };
    let mut pending = vec![(machine.mark(), None)];
    let mut budget = 0..MAX_STEPS;
    while let Some((mark, arm)) = pending.pop() {
        machine.rewind(&mark);
        collector.forced = arm;
        for _ in budget.by_ref().take(MAX_STEPS_OF_A_RUN) {
            let is_branch = machine.next_step().is_some_and(|step| matches!(workflow[step].action, Action::Branch(_)));
            let (before, known) = (is_branch.then(|| machine.mark()), machine.events().len());
            let goes_on = matches!(machine.step(&mut collector), Ok(None));
            collector.note_rules(&machine.events()[known..]);
            let untaken = collector.untaken.drain(..).rev();
            pending.extend(untaken.filter_map(|arm| Some((before.clone()?, Some(arm)))));
            if !goes_on {
                break;
            }
        }
    }
    collector.conditions
}

struct ConditionCollector<'w> {
    space: &'w SearchSpace<'w>,
    conditions: Vec<(Option<NodeId>, Value)>,
    visits: FxHashMap<(StepId, usize), usize>,
    /// If set, the next branching step takes this arm. It is used after rewinding to a branch, to follow another of its
    /// arms.
    forced: Option<usize>,
    /// The arms of the latest branch that are still to be followed.
    untaken: Vec<usize>,
}

impl ConditionCollector<'_> {
    fn note_rules(&mut self, events: &[Event]) {
        for event in events {
            if let Event::Fired(fired) = event {
                let node = Some(self.space.workflow[fired.table].node);
                self.conditions.extend(fired.matches.iter().map(|(_, when)| (node, when.clone())));
            }
        }
    }
}

impl World for ConditionCollector<'_> {
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned> {
        if let Some(arm) = self.forced.take() {
            return Ok(arm);
        }
        let mut arms: Vec<usize> = (0..conditions.len()).filter(|&arm| conditions[arm] != Value::FALSE).collect();
        arms.extend((!conditions.iter().any(Value::is_true)).then_some(conditions.len()));
        if let [only] = arms[..] {
            return Ok(only);
        }
        self.conditions.extend(conditions.iter().map(|condition| (self.space.workflow[step].node, condition.clone())));
        arms.retain(|&arm| {
            let visits = self.visits.entry((step, arm)).or_default();
            *visits += 1;
            *visits <= VISITS_OF_AN_ARM
        });
        let (first, others) = arms.split_first().ok_or(Abandoned)?;
        self.untaken.extend(others);
        Ok(*first)
    }

    fn reply(&mut self, node: NodeId, _: usize, _: &Value, _: Option<&Value>) -> Result<Value, Abandoned> {
        Ok(self.space.reply(node, 0, AllowedData::Usual))
    }
}

impl Chooser for ConditionCollector<'_> {
    fn happens(&mut self, danger: &Value, _: &Failure) -> Result<bool, Abandoned> {
        Ok(danger.is_true())
    }

    fn includes(&mut self, condition: &Value) -> Result<bool, Abandoned> {
        self.conditions.push((None, condition.clone()));
        Ok(true)
    }

    /// Called when an expression needs the length of a list that is not chosen yet, and always answers 1. It also
    /// records "the list is empty" as if the workflow tested that, because the values to try for a field are picked
    /// from the recorded conditions, and an empty list should be among them.
    fn length(&mut self, list: &Value) -> Result<Option<usize>, Abandoned> {
        let length = apply(&Op::Length, std::slice::from_ref(list));
        let is_empty = Value::all([list.is(Kinds::LIST), length.same(&0.into())]);
        self.conditions.push((None, is_empty));
        Ok(Some(1))
    }
}
