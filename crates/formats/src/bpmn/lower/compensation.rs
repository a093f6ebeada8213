//! Undoing the activities that have completed, last in the diagram first.

use everypath_core::expr::{Expr, Text};
use everypath_core::workflow::{Action, Status};

use super::super::model::{ItemId, Trigger};
use super::lowering::{Lowering, Register, is_positive};

impl Lowering<'_, '_> {
    /// What undoes an activity: its compensation boundary event, or its compensation event subprocess.
    fn undoer(&self, id: ItemId) -> Option<ItemId> {
        let (model, compensates) =
            (self.model, |it: &ItemId| matches!(self.model[*it].trigger(), Trigger::Compensation(_)));
        let inside =
            || model.event_subprocess_starts(id).into_iter().find(compensates).and_then(|start| model[start].parent);
        model[id].boundaries.iter().copied().find(compensates).or_else(inside)
    }

    pub fn note_completion(&mut self, id: ItemId) {
        if self.traits.compensates && self.undoer(id).is_some() {
            let completed = self.register(id, Register::Completed);
            self.count(completed, 1);
        }
    }

    /// An event in an event subprocess undoes what is around that subprocess.
    pub fn compensate(&mut self, thrower: ItemId, only: Option<&Text>) {
        let model = self.model;
        self.b.leave(Status::Success, Expr::MISSING);
        if let Some(container) = model.ancestry(thrower).skip(1).find(|&it| !model[it].is_event_subprocess()) {
            self.undo_inside(thrower, container, only);
        }
    }

    fn undo_inside(&mut self, thrower: ItemId, container: ItemId, only: Option<&Text>) {
        let model = self.model;
        let mut activities = model[container].children.clone();
        activities.retain(|&it| only.is_none_or(|id| model[it].id == *id) && !model[it].is_event_subprocess());
        activities.sort_by_key(|&it| std::cmp::Reverse(self.supply.rank(it)));
        for activity in activities {
            let Some(undoer) = self.undoer(activity) else {
                self.undo_inside(thrower, activity, None);
                continue;
            };
            let (completed, again) = (self.register(activity, Register::Completed), self.b.label());
            self.add_edge(thrower, undoer, None, None);
            self.meet_at(again);
            self.only_if(is_positive(completed), |it| {
                it.count(completed, -1);
                it.b.push(Action::Scope { body: it.entry(undoer) });
                it.b.goto(again);
            });
        }
    }
}
