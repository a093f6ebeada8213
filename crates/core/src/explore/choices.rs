//! The world of a search, in which every question of the machine is a choice.

use std::collections::VecDeque;
use std::sync::Arc;

use super::bounds::{Bounds, LeftOut};
use super::clash::{blocking, needed_for};
use super::parallel_order::{self, TurnInProgress, Turns};
use super::plausible_data::{self, Danger};
use super::slice::Slice;
use super::{Assumption, Freedoms, Guide, Question, SearchSpace, Solver, SoughtCrashes};
use crate::engine::{Sleeper, WakeTime, WorkTime, World};
use crate::expr::{Abandoned, Chooser, Comparison, Failure, Kinds, Op, Schema, Value, apply};
use crate::solve::Feasibility;
use crate::workflow::{NodeId, StepId};

/// The lengths that a list is given, in this order, before the solver is asked for any other.
const LENGTHS: [usize; 7] = [1, 0, 2, 3, 5, 6, 11];
const LONGEST_LIST: usize = 2_000;

/// Each option, and whether it has already been put off for being doubtful.
pub(super) type Options = VecDeque<(usize, bool)>;

/// What the search itself remembers of the run in progress.
#[derive(Clone)]
pub(super) struct Progress {
    /// How many events the guide has been shown.
    pub events: usize,
    /// Whether the run is that of a timed case, once that has come to matter.
    pub is_timed: Option<bool>,
    /// How many terms it has been given that are no part of an input or a reply.
    pub new_terms: u32,
    /// How often it has come to the start of a loop.
    pub loop_passes: usize,
    pub turn: Option<TurnInProgress>,
    /// That the data on which it has met an error is plausible.
    pub plausibility: Value,
}

impl Progress {
    pub fn new_term(&mut self, space: &SearchSpace, schema: &Arc<Schema>) -> Value {
        self.new_terms += 1;
        space.new_term(schema, self.new_terms)
    }
}

/// What becomes of the options after the first that is possible.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Tried,
    /// They are tried if the turn that is taken first shows that the order can matter.
    OtherTurns,
    LeftOut(Freedoms),
    /// The question does not speak of them.
    Irrelevant,
}

pub(super) struct Choices<'a, 'w, G> {
    pub space: &'a SearchSpace<'w>,
    pub solver: &'a mut Solver,
    pub guide: &'a mut G,
    pub question: &'a Question,
    pub bounds: Bounds,
    pub left_out: LeftOut,
    pub progress: Progress,
    pub turns: Turns<'a>,
    /// In a search that jumps back, the steps whose choices have shut the way that the guide needs.
    pub culprits: Option<Vec<StepId>>,
    slice: Option<&'a Slice>,
    step: StepId,
    is_later_item: bool,
    /// This step has asked what is in a list.
    has_read_a_list: bool,
    /// The choices of this step, of which `made` are behind us. When the step is run again, the
    /// first few are given, and the one after them goes on with `resumed`.
    script: Vec<usize>,
    made: usize,
    resumed: Option<Options>,
    /// The choices of this step that have ways left, each with the script before it and whether it is a turn.
    opened: Vec<(Vec<usize>, Options, bool)>,
}

impl<'a, 'w, G: Guide> Choices<'a, 'w, G> {
    pub fn new(
        space: &'a SearchSpace<'w>,
        solver: &'a mut Solver,
        guide: &'a mut G,
        question: &'a Question,
        bounds: Bounds,
        slice: Option<&'a Slice>,
        turns: Turns<'a>,
    ) -> Self {
        let progress =
            Progress { events: 0, is_timed: None, new_terms: 0, loop_passes: 0, turn: None, plausibility: Value::TRUE };
        Self {
            space,
            solver,
            guide,
            question,
            bounds,
            left_out: LeftOut::default(),
            progress,
            turns,
            culprits: None,
            slice,
            step: space.workflow.start,
            is_later_item: false,
            has_read_a_list: false,
            script: Vec::new(),
            made: 0,
            resumed: None,
            opened: Vec::new(),
        }
    }

    pub fn leave_out(&mut self, freedoms: Freedoms) {
        self.left_out.freedoms |= freedoms & self.question.covers;
    }

    pub fn resume(&mut self, progress: Progress, script: Vec<usize>, options: Options) {
        (self.progress, self.script, self.resumed) = (progress, script, Some(options));
    }

    pub fn begin_step(&mut self, step: Option<StepId>, is_later_item: bool) {
        self.step = step.unwrap_or(self.step);
        (self.is_later_item, self.has_read_a_list, self.made) = (is_later_item, false, 0);
    }

    pub fn end_step(&mut self) -> Vec<(Vec<usize>, Options, bool)> {
        self.script.clear();
        self.resumed = None;
        std::mem::take(&mut self.opened)
    }

    fn rest_with(&self, freedom: Freedoms) -> Rest {
        if self.bounds.freedoms.has(freedom) { Rest::Tried } else { Rest::LeftOut(freedom) }
    }

    /// The first of the options that `assume` finds possible.
    fn choose(
        &mut self,
        rest: Rest,
        options: impl FnOnce(&mut Self) -> Vec<usize>,
        assume: impl Fn(&mut Self, usize) -> Feasibility,
    ) -> Result<usize, Abandoned> {
        self.made += 1;
        if let Some(&given) = self.script.get(self.made - 1) {
            return if assume(self, given) == Feasibility::Impossible { Err(Abandoned) } else { Ok(given) };
        }
        let mut options =
            self.resumed.take().unwrap_or_else(|| options(self).into_iter().map(|option| (option, false)).collect());
        while let Some((option, put_off)) = options.pop_front() {
            let (mark, progress) = (self.solver.mark(), self.progress.clone());
            match assume(self, option) {
                Feasibility::Impossible => {}
                Feasibility::Unknown(_) if rest == Rest::Tried && !put_off && !options.is_empty() => {
                    options.push_back((option, true))
                }
                _ => {
                    match rest {
                        _ if options.is_empty() => {}
                        Rest::Tried | Rest::OtherTurns => {
                            self.opened.push((self.script.clone(), options, rest == Rest::OtherTurns))
                        }
                        Rest::LeftOut(freedom) => self.leave_out(freedom),
                        Rest::Irrelevant => {}
                    }
                    self.script.push(option);
                    return Ok(option);
                }
            }
            self.solver.rewind(mark);
            self.progress = progress;
        }
        Err(Abandoned)
    }

    /// Chooses whether a condition holds, trying `first` first.
    fn decide(&mut self, rest: Rest, first: bool, condition: &Value, label: Assumption) -> Result<bool, Abandoned> {
        let assume = |it: &mut Self, option| {
            it.solver.assume(&if option == 1 { condition.holds() } else { condition.fails() }, label)
        };
        Ok(self.choose(rest, |_| vec![first.into(), (!first).into()], assume)? == 1)
    }

    /// Chooses between two ways that ask nothing of the data. `false` is tried first.
    fn either(&mut self, rest: Rest) -> Result<bool, Abandoned> {
        Ok(self.choose(rest, |_| vec![0, 1], |_, _| Feasibility::Possible)? == 1)
    }

    /// Whether the conditions of a step are followed. Those outside the slice may turn out either way.
    fn minds(&self, step: StepId) -> bool {
        self.slice.is_none_or(|slice| slice.minds(step))
    }

    fn take_arm(&mut self, step: StepId, conditions: &[Value], option: usize) -> Feasibility {
        let crashes = self.space.is_a_dead_end(step, option);
        if crashes {
            let danger = Value::all(needed_for(step, conditions, option).map(|(condition, _)| condition));
            self.meet(Danger::NoBranch(&danger));
        } else if !self.minds(step) {
            return Feasibility::Possible;
        }
        let (mark, mut verdict) = (self.solver.mark(), Feasibility::Possible);
        for (condition, label) in needed_for(step, conditions, option) {
            match self.solver.assume(&condition, label) {
                Feasibility::Possible => {}
                Feasibility::Impossible => {
                    self.solver.rewind(mark);
                    self.note_blocked(step, conditions, option);
                    return Feasibility::Impossible;
                }
                unknown => verdict = unknown,
            }
        }
        verdict
    }

    fn note_blocked(&mut self, step: StepId, conditions: &[Value], option: usize) {
        self.turns.note_blocked(&self.progress, step, option);
        self.guide.blocked(self.solver, step, conditions, option);
        if self.culprits.is_some() && self.guide.needs(step, option) {
            let clash = self.solver.with_small_budget(|solver| blocking(solver, step, conditions, option));
            let steps = clash.into_iter().filter_map(|label| match label {
                Assumption::Arm { step: earlier, .. } if earlier != step => Some(earlier),
                _ => None,
            });
            self.culprits = Some(steps.collect());
        }
    }

    /// An approximate search may not know that earlier conditions have made an error certain, so it takes any data for plausible where a run is known to crash.
    fn is_at_a_known_crash(&self) -> bool {
        let node = self.space.workflow[self.step].node;
        self.bounds.is_approximate && node.is_some_and(|node| self.space.crash_sites.contains(&node))
    }

    fn meet(&mut self, danger: Danger) {
        let mut plausibility = danger.plausibility(self.space.workflow, self.space.named_texts());
        if !plausibility.is_true() && (self.is_at_a_known_crash() || danger.is_certain(self.solver)) {
            plausibility = Value::TRUE;
        }
        self.progress.plausibility = Value::all([self.progress.plausibility.clone(), plausibility]);
    }

    /// What becomes of an error that the data can avoid.
    fn rest_of_failure(&mut self, danger: Danger, failure: &Failure) -> Rest {
        let is_handled = self.space.has_outer_handlers || self.space.workflow[self.step].on_error.is_some();
        let is_sought = match self.question.crashes {
            _ if failure.is_unusual() || failure.is_timeout => false,
            SoughtCrashes::Avoided => false,
            SoughtCrashes::Plausible => {
                self.is_at_a_known_crash()
                    || danger.plausibility(self.space.workflow, self.space.named_texts()) != Value::FALSE
            }
            SoughtCrashes::All => true,
        };
        if is_sought {
            Rest::Tried
        } else if failure.is_unusual() || !failure.fatal && is_handled {
            self.rest_with(Freedoms::ODD_DATA)
        } else {
            Rest::Irrelevant
        }
    }

    /// Keeps the run to data that `fits`, if it can. A value that the workflow has computed may well be of another type.
    fn assume_types(&mut self, fits: &Value) -> bool {
        !SearchSpace::reads_a_computed_value(fits) && self.solver.assume_if_possible(fits, Assumption::Data(self.step))
    }

    /// What becomes of the other things that a list could have in it.
    fn rest_of_list(&mut self) -> Rest {
        self.has_read_a_list = true;
        self.rest_with(Freedoms::LISTS)
    }
}

impl<G: Guide> Chooser for Choices<'_, '_, G> {
    fn happens(&mut self, danger: &Value, failure: &Failure) -> Result<bool, Abandoned> {
        let label = Assumption::Data(self.step);
        // That a step outside the slice gets the data which it reads is not worth remembering.
        let is_minded = self.slice.is_none() || self.space.is_written(self.step) && self.minds(self.step);
        let met = if self.has_read_a_list { Danger::InAList(danger) } else { Danger::BadData(danger) };
        let rest = self.rest_of_failure(met, failure);
        let assume = |it: &mut Self, happens| match happens {
            0 if is_minded => it.solver.assume(&danger.fails(), label),
            0 if it.solver.may_hold(&danger.fails(), label) => Feasibility::Possible,
            0 => Feasibility::Impossible,
            _ => {
                it.meet(met);
                it.solver.assume(&danger.holds(), label)
            }
        };
        let happens = self.choose(rest, |_| vec![0, 1], assume)? == 1;
        if happens {
            self.turns.note_choice(&mut self.progress, std::slice::from_ref(danger));
        }
        Ok(happens)
    }

    fn assumes_usual(&mut self, usual: &Value) -> Result<bool, Abandoned> {
        if self.bounds.freedoms.has(Freedoms::ODD_DATA) {
            return Ok(false);
        }
        let label = Assumption::Usual(self.step);
        let assume = |it: &mut Self, option| match option == 0 || it.solver.assume_if_possible(usual, label) {
            true => Feasibility::Possible,
            false => Feasibility::Impossible,
        };
        Ok(self.choose(Rest::LeftOut(Freedoms::ODD_DATA), |_| vec![1, 0], assume)? == 1)
    }

    fn assumes_well_typed(&mut self, fits: &Value) -> bool {
        self.minds(self.step) && self.assume_types(fits)
    }

    fn includes(&mut self, condition: &Value) -> Result<bool, Abandoned> {
        let rest = self.rest_of_list();
        self.decide(rest, true, condition, Assumption::Length(self.step))
    }

    fn length(&mut self, list: &Value) -> Result<Option<usize>, Abandoned> {
        const NO_LIST: usize = usize::MAX;
        const OTHER: usize = usize::MAX - 1;
        let (label, is_list) = (Assumption::Length(self.step), list.is(Kinds::LIST));
        let length = apply(&Op::Length, std::slice::from_ref(list));
        let has = |count: usize| length.same(&count.into());
        let condition = |option| match option {
            NO_LIST => is_list.fails(),
            OTHER => Value::all([is_list.clone(), Value::any(LENGTHS.map(has)).fails()]),
            count => Value::all([is_list.clone(), has(count)]),
        };
        let (rest, options) = (self.rest_of_list(), [&LENGTHS[..], &[OTHER, NO_LIST]].concat());
        match self.choose(rest, |_| options, |it, option| it.solver.assume(&condition(option), label))? {
            NO_LIST => Ok(None),
            OTHER => {
                self.left_out.freedoms |= Freedoms::LONG_LISTS;
                let count =
                    self.solver.example_of(&length).ok().and_then(|count| usize::try_from(count.as_number()?).ok());
                let fits =
                    |count: &usize| *count <= LONGEST_LIST && self.solver.assume_if_possible(&has(*count), label);
                count.filter(fits).map(Some).ok_or(Abandoned)
            }
            count => Ok(Some(count)),
        }
    }

    fn any_value(&mut self, schema: &Arc<Schema>) -> Option<Value> {
        self.has_read_a_list = true;
        self.bounds.is_approximate.then(|| self.progress.new_term(self.space, schema))
    }

    fn learn(&mut self, fact: &Value) {
        self.solver.assume(fact, Assumption::Length(self.step));
    }
}

impl<G: Guide> World for Choices<'_, '_, G> {
    fn branch(&mut self, step: StepId, conditions: &[Value]) -> Result<usize, Abandoned> {
        let last = conditions.iter().position(Value::is_true).unwrap_or(conditions.len());
        let is_free = self.slice.is_some_and(|slice| !slice.reads(self.space, step));
        let is_open =
            |option: &usize| is_free || *option == last || conditions.get(*option).is_some_and(Value::is_term);
        let count = self.space.option_count(step);
        (0..count).filter(|option| !is_open(option)).for_each(|option| self.note_blocked(step, conditions, option));
        if !is_free && !conditions.iter().any(Value::is_term) {
            return Ok(last);
        }
        if self.question.is_well_typed && self.minds(step) {
            self.assume_types(&plausible_data::well_typed(conditions));
        }
        self.turns.note_choice(&mut self.progress, conditions);
        let rest = if self.is_later_item { self.rest_with(Freedoms::LISTS) } else { Rest::Tried };
        let options = |it: &mut Self| {
            let mut options: Vec<usize> = (0..count).filter(is_open).collect();
            options.sort_by_key(|option| it.space.is_unusual(step, *option));
            it.guide.order(step, &mut options);
            options
        };
        self.choose(rest, options, |it, option| it.take_arm(step, conditions, option))
    }

    fn reply(&mut self, node: NodeId, call: usize, _: &Value, retried: Option<&Value>) -> Result<Value, Abandoned> {
        let data = self.bounds.freedoms.data();
        if let Some(given) = &self.space.given {
            let mock = given.setting.mock(&self.space.workflow[node].id, call);
            let made_up =
                || Some(self.space.reply(node, call, data)).filter(|reply| reply.is_missing() || given.may_be_added_to);
            return mock.map(|mock| mock.reply()).or_else(made_up).ok_or(Abandoned);
        }
        self.leave_out(self.space.hidden_in_reply(node, data));
        match retried {
            // A reply of its own may be the same as the one before, so an approximate search needs no other.
            Some(before)
                if !self.bounds.is_approximate
                    && !self.question.varied.contains(&node)
                    && !self.either(self.rest_with(Freedoms::ODD_DATA))? =>
            {
                Ok(before.clone())
            }
            _ => Ok(self.space.reply(node, call, data)),
        }
    }

    fn is_timed(&mut self) -> Result<bool, Abandoned> {
        if let Some(given) = &self.space.given {
            return Ok(given.setting.is_timed(self.space.workflow));
        }
        if !self.bounds.freedoms.has(Freedoms::ORDERS) {
            self.leave_out(Freedoms::ORDERS);
            return Ok(false);
        }
        if self.progress.is_timed.is_none() {
            let is_untimed = self.space.differs_when_timed && self.either(Rest::Tried)?;
            self.progress.is_timed = Some(!is_untimed);
        }
        Ok(self.progress.is_timed == Some(true))
    }

    fn duration(&mut self, node: NodeId, call: usize, is_alone: bool) -> Result<WorkTime, Abandoned> {
        if is_alone && !self.turns.minds_the_clock() || !self.is_timed()? {
            return Ok(WorkTime::NoTime);
        }
        Ok(match &self.space.given {
            Some(given) => WorkTime::Seconds(given.setting.seconds_of(&self.space.workflow[node].id, call)),
            None => WorkTime::AnyTime,
        })
    }

    fn keeps_time(&self) -> bool {
        !self.bounds.is_approximate || self.turns.minds_the_clock()
    }

    fn wake(&mut self, sleepers: &[Sleeper], elapsed: &Value, waiting: &[StepId]) -> Result<(usize, Value), Abandoned> {
        let is_exact = self.turns.minds_the_clock()
            || sleepers.iter().any(|sleeper| matches!(&sleeper.wakes, WakeTime::At(due) if due != elapsed));
        let has_open_times = sleepers.iter().any(|sleeper| matches!(sleeper.wakes, WakeTime::AnyTime { .. }));
        let moment = (is_exact && has_open_times).then(|| parallel_order::any_second(self.space, &mut self.progress));
        let wakings: Vec<_> = (0..sleepers.len())
            .map(|index| parallel_order::waking(sleepers, index, elapsed, moment.as_ref()))
            .collect();
        let mut options: Vec<usize> =
            (0..sleepers.len()).filter(|index| wakings[*index].condition != Value::FALSE).collect();
        let is_usual = self.guide.keeps_the_usual_order() && has_open_times;
        if !is_usual {
            // Going on with the token that has just moved takes one branch at a time, which makes the fewest states.
            options.sort_by_key(|index| !sleepers[*index].is_new);
        }
        let rest = if is_usual { Rest::LeftOut(Freedoms::ORDERS) } else { Rest::OtherTurns };
        let assume = |it: &mut Self, index: usize| it.solver.assume(&wakings[index].condition, Assumption::Order);
        let index = self.choose(rest, |_| options, assume)?;
        self.progress.turn = None;
        if self.opened.last().is_some_and(|(_, _, is_a_turn)| *is_a_turn) {
            let can_go_first = match &sleepers[index].wakes {
                WakeTime::At(due) => due == elapsed && wakings[index].condition.is_true(),
                WakeTime::AnyTime { .. } => true,
            };
            self.progress.turn = Some(self.turns.begin(sleepers, index, waiting, can_go_first));
        }
        Ok((index, wakings[index].second.clone()))
    }

    fn suspends_item(&mut self, each: StepId) -> Result<bool, Abandoned> {
        Ok(self.turns.watches_items(each) && self.either(Rest::Tried)?)
    }

    fn merges_tokens(&self) -> bool {
        self.bounds.is_approximate
    }

    fn has_another_token(&mut self) -> Result<bool, Abandoned> {
        self.either(Rest::Tried)
    }

    fn has_another_item(&mut self, list: &Value, done: usize) -> Result<bool, Abandoned> {
        if done == 0 && self.turns.items_interfere(self.step) {
            self.leave_out(Freedoms::ORDERS);
        }
        if done >= 2 {
            return self.either(Rest::Tried);
        }
        let is_longer =
            apply(&Op::Compare(Comparison::Greater), &[apply(&Op::Length, std::slice::from_ref(list)), done.into()]);
        self.decide(
            Rest::Tried,
            done == 0,
            &Value::all([list.is(Kinds::LIST), is_longer.holds()]),
            Assumption::Length(self.step),
        )
    }
}
