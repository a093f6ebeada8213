//! Which element supplies each variable that decides where a run goes.
//!
//! A variable comes from whatever the file says sets it; else from a task whose label is akin to its
//! name; else, if it reads like an answer, from the nearest task before the gateway; else from the input.

use everypath_core::expr::{Expr, Text};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::model::{BpmnModel, FlowId, Guard, Item, ItemId, Kind, Mapping, Position, Subprocess, Trigger, Work};
use super::Supply;
use super::history::History;
use super::uses::{Moment, Need, Summary};
use super::words::{is_a_finding, is_a_setting, is_done, kinship, only_tells};

/// Fills in what each element gives. `needs` is in the order of the run.
pub(super) fn plan(
    supply: Supply,
    model: &BpmnModel,
    history: &History,
    decisions: &FxHashMap<ItemId, Summary>,
    needs: &[(ItemId, Vec<Need>)],
) -> Supply {
    let mut planner = Planner {
        model,
        history,
        decisions,
        supply,
        set: FxHashSet::default(),
        guessed: FxHashMap::default(),
        homes: FxHashSet::default(),
    };
    needs.iter().for_each(|(id, _)| planner.note_declared(*id));
    // What a run needs as it goes is settled first, so that a gateway finds it already there.
    for leaving in [false, true] {
        for (id, needs) in needs {
            let due = needs.iter().filter(|need| (need.moment == Moment::Leaving) == leaving);
            due.for_each(|need| planner.meet(*id, need));
        }
    }
    needs.iter().for_each(|(id, needs)| planner.let_loop_end(*id, needs));
    planner.supply
}

struct Planner<'a> {
    model: &'a BpmnModel,
    history: &'a History<'a>,
    decisions: &'a FxHashMap<ItemId, Summary>,
    supply: Supply,
    /// Each variable that the model computes or says that it gets, at each element that does and at its process.
    set: FxHashSet<(ItemId, Text)>,
    /// For each variable that a task was chosen for, that task's XML element.
    guessed: FxHashMap<Text, Text>,
    /// The variables that a task gives by its label.
    homes: FxHashSet<Text>,
}

impl Planner<'_> {
    fn process_of(&self, id: ItemId) -> ItemId {
        self.model.ancestry(id).last().unwrap_or(id)
    }

    fn give(&mut self, id: ItemId, variable: &Text) {
        let is_start = self.model[id].is_at(Position::Start) && self.model[id].parent == Some(self.process_of(id));
        self.supply.given.entry(if is_start { self.process_of(id) } else { id }).or_default().insert(variable.clone());
    }

    fn gives(&self, id: ItemId, variable: &Text) -> bool {
        self.supply.given.get(&id).is_some_and(|given| given.contains(variable))
    }

    fn sets(&self, id: ItemId, variable: &Text) -> bool {
        self.set.contains(&(id, variable.clone())) || self.gives(id, variable) && !self.model[id].data.filters
    }

    fn note_declared(&mut self, id: ItemId) {
        let (model, item, process) = (self.model, &self.model[id], self.process_of(id));
        let mut mappings: Vec<_> = item.data.outputs.iter().chain(&item.data.on_start).collect();
        mappings.extend(item.repeat.iter().flat_map(|repeat| &repeat.collect));
        mappings.extend(item.incoming.iter().flat_map(|&flow| &model[flow].on_take));
        let result = match item.work() {
            Some(Work::Call(call)) => {
                mappings.extend(&call.returned);
                None
            }
            Some(Work::Script { result, .. }) => result.as_ref(),
            Some(Work::Decision(decision)) => decision.result.as_ref(),
            _ => None,
        };
        let is_mocked = matches!(item.work(), Some(Work::Decision(_))) && !self.decisions.contains_key(&id);
        let declared = item.data.declared.iter().map(|field| &field.name).chain(result.filter(|_| is_mocked));
        let computed = self.decisions.get(&id).into_iter().flat_map(|it| &it.values).map(Mapping::variable);
        // Clearing a variable supplies nothing.
        mappings.retain(|mapping| mapping.source != Expr::NULL);
        for variable in mappings.into_iter().map(Mapping::variable).chain(result).chain(computed) {
            self.set.extend([(id, variable.clone()), (process, variable.clone())]);
        }
        for variable in declared {
            if self.supply.shapes.contains_key(variable) {
                self.give(id, variable);
            }
        }
    }

    /// Whether the variable is one that the engine or an input mapping declares around the element.
    fn is_local(&self, id: ItemId, need: &Need) -> bool {
        let declares = |item: &Item| {
            let counters = ["loopCounter", "nrOf", "numberOf"];
            let of_loop = item.repeat.as_ref().is_some_and(|repeat| {
                repeat.item.as_ref() == Some(&need.variable) || counters.iter().any(|it| need.variable.starts_with(it))
            });
            of_loop || item.data.inputs.iter().any(|input| *input.variable() == need.variable)
        };
        let skipped = usize::from(need.passes || need.moment == Moment::Leaving);
        self.model.ancestry(id).skip(skipped).any(|outer| declares(&self.model[outer]))
    }

    /// Whether the element has a mock that can hold variables.
    fn is_mocked(&self, id: ItemId) -> bool {
        let item = &self.model[id];
        item.data.has_hidden_code && item.parent.is_some()
            || match &item.kind {
                Kind::Task(Work::Script { .. }) => false,
                Kind::Task(Work::Decision(_)) => !self.decisions.contains_key(&id),
                Kind::Task(_) | Kind::Subprocess(Subprocess::AdHoc { .. }) => true,
                _ => item.message().is_some() && !item.throws(),
            }
    }

    fn can_give(&self, id: ItemId) -> bool {
        let item = &self.model[id];
        let returns_nothing = matches!(item.work(), Some(Work::Call(_))) && item.data.filters;
        self.is_mocked(id) && !returns_nothing && (!item.data.filters || item.data.has_hidden_code)
    }

    fn answers(&self, id: ItemId) -> bool {
        self.can_give(id) && !only_tells(&self.model[id]) && !self.model[id].is_at(Position::Start)
    }

    fn meet(&mut self, id: ItemId, need: &Need) {
        let (variable, process) = (&need.variable, self.process_of(id));
        let is_java =
            |flow: FlowId| matches!(&self.model[flow].guard, Guard::When { calls, .. } if calls.contains(variable));
        if variable.starts_with('#') || self.model[id].outgoing.iter().copied().any(is_java) || self.is_local(id, need)
        {
            return;
        }
        // A conditional event waits for the outside world to change the variable, so no earlier task is guessed to.
        if self.model[id].is_at(Position::Catch) && matches!(self.model[id].trigger(), Trigger::Conditional(_)) {
            self.give(id, variable);
            self.supply.spare.insert((id, variable.clone()));
            return;
        }
        let is_computed = self.set.contains(&(process, variable.clone()));
        if need.moment == Moment::Mapping && !need.counts {
            let is_known = is_computed || self.gives(process, variable);
            let is_called = matches!(self.model[id].work(), Some(Work::Call(call)) if !call.returned.is_empty());
            if self.is_mocked(id) && (need.passes || is_called || !is_known) {
                return self.give(id, variable);
            }
            if !need.passes && self.sets(id, variable) {
                return;
            }
        }
        let from = match need.moment {
            Moment::Starting => self.history.before_start(id),
            Moment::Mapping => self.history.before(id).to_vec(),
            Moment::Leaving => vec![id],
        };
        if need.moment == Moment::Leaving {
            self.ask_again(id, variable);
        }
        let unmet = |it: &Self| {
            let walk = it.history.walk(&from, |earlier| it.sets(earlier, variable));
            (walk.escaped && !it.gives(process, variable)).then_some(walk.passed)
        };
        let Some(passed) = unmet(self) else { return };
        if need.counts || is_a_setting(variable) {
            return self.give(process, variable);
        }
        let ends_subprocess = need.moment == Moment::Mapping && matches!(self.model[id].kind, Kind::Subprocess(_));
        let is_answer = need.moment == Moment::Leaving
            || ends_subprocess
            || matches!(self.model[id].trigger(), Trigger::Conditional(_));
        let is_fact = self.supply.shapes[variable].is_number() && !is_a_finding(variable);
        let akin = passed.into_iter().filter(|&earlier| self.answers(earlier)).rev();
        let akin =
            akin.map(|earlier| (kinship(variable, &self.model[earlier]), earlier)).max_by_key(|(words, _)| *words);
        // One word in common, such as "order", says little of a variable that the whole process may use.
        let enough = if is_answer && !is_fact || is_a_finding(variable) || is_done(variable) { 1 } else { 2 };
        if let Some((_, task)) = akin.filter(|(words, _)| *words >= enough) {
            self.guess(task, variable);
            self.homes.insert(variable.clone());
        }
        if unmet(self).is_none() {
            return;
        }
        let nearest = self.history.walk(&from, |earlier| self.answers(earlier) || self.sets(earlier, variable));
        if nearest.escaped || !is_answer || is_fact {
            return self.give(process, variable);
        }
        // Where it has a likelier source on some ways, the others give it only if they have to.
        let has_a_home = self.homes.contains(variable);
        for task in nearest.stops {
            if !self.sets(task, variable) {
                self.guess(task, variable);
                self.supply.spare.extend(has_a_home.then(|| (task, variable.clone())));
            }
        }
    }

    fn guess(&mut self, task: ItemId, variable: &Text) {
        self.give(task, variable);
        self.guessed.insert(variable.clone(), self.model[task].tag.clone());
    }

    /// A second approval, or the next screen of a form, gives the same variable as the first did.
    fn ask_again(&mut self, gateway: ItemId, variable: &Text) {
        let Some(tag) = self.guessed.get(variable).filter(|_| !self.supply.shapes[variable].is_number()).cloned()
        else {
            return;
        };
        let has_acted = |id: ItemId| self.model[id].work().is_some() || self.sets(id, variable);
        for task in self.history.walk(&[gateway], has_acted).stops {
            let is_asked = tag == "userTask" || self.history.before(gateway).contains(&task) && tag != "scriptTask";
            if self.model[task].tag == tag && is_asked && self.answers(task) {
                self.give(task, variable);
            }
        }
    }

    /// Where nothing in a loop changes what its exit tests, the nearest task in the loop does.
    fn let_loop_end(&mut self, gateway: ItemId, needs: &[Need]) {
        let is_inside = |id| self.history.in_one_loop(gateway, id);
        let targets = || self.model[gateway].outgoing.iter().map(|&flow| self.model[flow].target);
        let tested = needs.iter().filter(|need| need.moment == Moment::Leaving && !self.is_local(gateway, need));
        let tested: Vec<_> = tested.map(|need| &need.variable).collect();
        if !targets().any(is_inside) || targets().all(is_inside) {
            return;
        }
        let changes = |id| tested.iter().any(|variable| self.sets(id, variable));
        let decides = |id: ItemId| {
            let leaves = |&flow: &FlowId| !is_inside(self.model[flow].target);
            id != gateway && (self.model[id].outgoing.iter().any(leaves) || !self.model[id].boundaries.is_empty())
        };
        let from = self.history.before(gateway);
        let around = self.history.walk(from, |id| !is_inside(id) || changes(id) || decides(id));
        if around.passed.contains(&gateway) {
            let nearest = self.history.walk(from, |id| !is_inside(id) || self.answers(id)).stops;
            for task in nearest.into_iter().filter(|&id| is_inside(id)).collect::<Vec<_>>() {
                tested.iter().filter(|variable| !is_a_setting(variable)).for_each(|variable| self.give(task, variable));
            }
        }
    }
}
