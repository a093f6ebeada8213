//! Going through the items of a list: in turn, side by side, or with one item standing for any number.

use std::sync::{Arc, LazyLock};

use super::machine::Then;
use super::schedule::{Holds, MAX_TOKENS, Scope, Token};
use super::{Machine, World};
use crate::expr::{Abandoned, Bound, Items, Kinds, Number, Op, Schema, Slot, Value, apply};
use crate::workflow::{Action, Each, Overlap};

impl Machine<'_> {
    pub(super) fn start_items(
        &mut self,
        token: &mut Token,
        each: &Each,
        list: &Value,
        world: &mut dyn World,
    ) -> Result<Then, Abandoned> {
        let items = match list.items(world)? {
            Items::Known(items) => items,
            Items::NoList => Vec::new(),
            Items::Any { list, .. } => return self.next_of_any(token, each, list, 0, false, world),
        };
        // More items than there may be tokens run in turn.
        if let Some(overlap) = &each.overlap
            && (2..MAX_TOKENS / 4).contains(&items.len())
            && (overlap.always || world.is_timed()?)
        {
            return Ok(self.start_side_by_side(token, each, overlap, items));
        }
        Ok(self.next_in_turn(token, each, items.into(), Arc::default()))
    }

    /// What the token that opened a scope does once that has closed. `token` becomes the one that goes on.
    pub(super) fn after_scope(
        &mut self,
        token: &mut Token,
        holds: Holds,
        world: &mut dyn World,
    ) -> Result<Then, Abandoned> {
        let Action::Each(each) = &self.workflow[token.at].action else { return Ok(Then::Next) };
        let result = self.slots[each.result.0 as usize].clone();
        match holds {
            Holds::Item { items, mut results } => {
                Arc::make_mut(&mut results).push(result);
                Ok(self.next_in_turn(token, each, items, results))
            }
            Holds::AnyItem { list, done, has_unfinished } => {
                self.next_of_any(token, each, list, done + 1, has_unfinished, world)
            }
            Holds::Instance { index, .. } => Ok(self.after_instance(token, each, index, result)),
            Holds::Body | Holds::Instances { .. } => Ok(Then::Next),
        }
    }

    fn is_done(&self, each: &Each) -> bool {
        each.done.is_some_and(|slot| self.slots[slot.0 as usize].is_true())
    }

    fn start_item(&mut self, token: &mut Token, each: &Each, holds: Holds, is_later: bool) -> Then {
        self.open_scope(token, holds);
        token.item = token.scope;
        token.later_item |= is_later;
        Then::Goto(each.body)
    }

    fn next_in_turn(&mut self, token: &mut Token, each: &Each, items: Arc<[Value]>, results: Arc<Vec<Value>>) -> Then {
        let index = results.len();
        if index == items.len() || index > 0 && self.is_done(each) {
            self.set(each.into, Value::list(results.iter().cloned()));
            return Then::Next;
        }
        self.set(each.item, items[index].clone());
        self.set(each.index, index.into());
        self.start_item(token, each, Holds::Item { items, results }, index > 0)
    }

    /// The first item is the list's own. Each later one, its index and the list of results are anything that they can be.
    fn next_of_any(
        &mut self,
        token: &mut Token,
        each: &Each,
        list: Value,
        done: usize,
        has_unfinished: bool,
        world: &mut dyn World,
    ) -> Result<Then, Abandoned> {
        static INDEXES: LazyLock<[Arc<Schema>; 2]> = LazyLock::new(|| {
            [Number::ZERO, Number::ONE].map(|least| {
                let minimum = Some(Bound { value: least, exclusive: false });
                Schema { minimum, step: Some(Number::ONE), ..Schema::of(Kinds::NUMBER) }.into()
            })
        });
        static RESULTS: LazyLock<Arc<Schema>> = LazyLock::new(|| {
            Schema { min_length: 2, items: Some(Schema::of(!Kinds::MISSING).into()), ..Schema::of(Kinds::LIST) }.into()
        });
        let is_done = done > 0 && self.is_done(each);
        if is_done || !world.has_another_item(&list, done.min(2))? {
            if has_unfinished && !is_done {
                return Err(Abandoned);
            }
            let results = match done {
                0 => Value::list([]),
                1 => Value::list([self.slots[each.result.0 as usize].clone()]),
                _ => world.any_value(&RESULTS).ok_or(Abandoned)?,
            };
            self.set(each.into, results);
            return Ok(Then::Next);
        }
        // The item that cuts the others short comes last here, though it may be the first of the list.
        let index = &INDEXES[usize::from(!has_unfinished)];
        let (item, index) = match done {
            0 => (apply(&Op::Index, &[list.clone(), 0.into()]), 0.into()),
            _ => world.any_value(&list.item_schema()).zip(world.any_value(index)).ok_or(Abandoned)?,
        };
        self.set(each.item, item);
        self.set(each.index, index);
        Ok(self.start_item(token, each, Holds::AnyItem { list, done: done.min(2), has_unfinished }, done > 0))
    }

    /// Lets a search leave an item unfinished where its token would wait, and start the next. That is what the others
    /// see of items that run side by side, when one of them fails or completes the list.
    pub(super) fn suspend_item(&mut self, token: &mut Token, world: &mut dyn World) -> Result<Option<Then>, Abandoned> {
        let items =
            self.schedule.scopes_around(token.scope).filter(|scope| matches!(scope.holds, Holds::AnyItem { .. }));
        for (scope, step) in items.map(|scope| (scope.id, scope.opener.at)).collect::<Vec<_>>() {
            if let Action::Each(each) = &self.workflow[step].action
                && each.overlap.is_some()
                && world.suspends_item(step)?
                && let Some(Scope { opener, holds: Holds::AnyItem { list, done, .. }, .. }) = self.schedule.close(scope)
            {
                self.schedule.ready.pop_front();
                self.schedule.cancel(scope);
                *token = opener;
                self.schedule.ready.push_front(token.clone());
                each.done.into_iter().for_each(|slot| self.set(slot, Value::FALSE));
                return self.next_of_any(token, each, list, done + 1, true, world).map(Some);
            }
        }
        Ok(None)
    }

    fn start_side_by_side(&mut self, token: &mut Token, each: &Each, overlap: &Overlap, items: Vec<Value>) -> Then {
        self.open_scope(token, Holds::Instances { results: vec![Value::Null; items.len()].into(), loaded: 0 });
        for (index, item) in items.into_iter().enumerate() {
            self.set(each.item, item);
            self.set(each.index, index.into());
            let mut instance = token.clone();
            let saved = self.copies_of(&overlap.locals);
            self.start_item(&mut instance, each, Holds::Instance { index, saved }, index > 0);
            self.schedule.ready.push_back(Token { at: each.body, ..instance });
        }
        Then::Parked
    }

    /// The last instance to finish, or one that is `done`, lets the token that started them all go on.
    fn after_instance(&mut self, token: &mut Token, each: &Each, index: usize, result: Value) -> Then {
        let group = token.scope;
        if let Some(Scope { holds: Holds::Instances { results, .. }, .. }) = self.schedule.scope_mut(group) {
            Arc::make_mut(results)[index] = result;
        }
        if !self.is_done(each) && !self.schedule.is_empty(group) {
            return Then::Parked;
        }
        self.schedule.cancel(group);
        if let Some(Scope { opener, holds: Holds::Instances { results, .. }, .. }) = self.schedule.close(group) {
            *token = opener;
            self.set(each.into, Value::list(results.iter().cloned()));
        }
        Then::Next
    }

    fn copies_of(&self, slots: &[Slot]) -> Arc<[Value]> {
        slots.iter().map(|slot| self.slots[slot.0 as usize].clone()).collect()
    }

    /// Gives the slots the values that they have for the tokens of a scope, if it is one of several side by side.
    pub(super) fn load_slots_of(&mut self, scope: u32) {
        if !self.schedule.has_instances() {
            return;
        }
        let instances =
            self.schedule.scopes_around(scope).filter(|scope| matches!(scope.holds, Holds::Instance { .. }));
        let instances: Vec<_> = instances.map(|scope| (scope.id, scope.opener.scope, scope.opener.at)).collect();
        for (instance, group, step) in instances.into_iter().rev() {
            if let Action::Each(each) = &self.workflow[step].action
                && let Some(Overlap { locals, .. }) = &each.overlap
                && let Some(Scope { holds: Holds::Instances { loaded, .. }, .. }) = self.schedule.scope_mut(group)
                && *loaded != instance
            {
                let before = std::mem::replace(loaded, instance);
                let copies = self.copies_of(locals);
                self.swap_saved(before, copies);
                let own = self.swap_saved(instance, Arc::default());
                locals.iter().zip(own.iter()).for_each(|(slot, value)| self.set(*slot, value.clone()));
            }
        }
    }

    fn swap_saved(&mut self, instance: u32, values: Arc<[Value]>) -> Arc<[Value]> {
        match self.schedule.scope_mut(instance) {
            Some(Scope { holds: Holds::Instance { saved, .. }, .. }) => std::mem::replace(saved, values),
            _ => Arc::default(),
        }
    }
}
