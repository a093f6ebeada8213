//! Whether a finished run breaks a rule.

use super::Rulebook;
use super::exception::Excuser;
use super::meaning::{Facts, compare, given};
use super::record::{Record, Watch};
use crate::case::Setting;
use crate::engine::{self, Ending};
use crate::expr::Value;
use crate::requirements::rule::{Comparison, Condition, Effect, StepState, Term};
use crate::workflow::RunStatus;

/// A run that has ended, as rules see it.
pub struct Finished<'b>(pub(super) Record<'b>);

/// Of one demand, whether or not its rule applies.
pub(super) struct Judgement {
    pub speaks: Value,
    pub met: Value,
}

impl Judgement {
    pub fn kept(&self) -> Value {
        Value::all([self.speaks.clone(), self.met.clone()])
    }

    pub fn missed(&self) -> Value {
        Value::all([self.speaks.clone(), self.met.fails()])
    }
}

impl Rulebook<'_> {
    /// `None` if the run does not finish.
    pub fn replay(&self, setting: &Setting) -> Option<Finished<'_>> {
        Finished::replay(self, &self.watch, setting)
    }
}

impl<'b> Finished<'b> {
    pub(super) fn of(mut record: Record<'b>, ending: &Ending) -> Option<Self> {
        match ending {
            Ending::Finished { status, output, .. } => record.end(*status, output),
            Ending::Stuck { .. } => record.end(RunStatus::Failed, &Value::Missing),
            _ => return None,
        }
        Some(Self(record))
    }

    pub(super) fn replay(book: &'b Rulebook<'b>, watch: &'b Watch, setting: &Setting) -> Option<Self> {
        let (events, ending) = engine::follow(book.workflow, setting, |_| {});
        let mut record = Record::new(book, watch, &setting.input);
        (0..events.len()).for_each(|at| record.follow(&events, at));
        Self::of(record, &ending)
    }

    pub fn value(&self, term: &Term) -> Value {
        self.0.value(term)
    }

    pub fn truth(&self, condition: &Condition) -> Value {
        self.0.truth(condition)
    }

    pub(super) fn applies(&self, demand: usize) -> Value {
        self.truth(&self.0.book.clause_of(demand).applies)
    }

    pub(super) fn judge(&self, demand: usize) -> Judgement {
        let (record, book) = (&self.0, self.0.book);
        let (tally, guard) = record.tally_of(demand);
        let went_well = !tally.went_wrong || book.clause_of(demand).is_set_off_by_the_end;
        let (speaks, met): (Value, Value) = match &book.demands[demand].effect {
            Effect::Needs { what, before } if before.is_empty() => (record.ends(RunStatus::Success), self.truth(what)),
            Effect::Needs { .. } => ((!guard.is_missing()).into(), guard.holds()),
            Effect::Does { .. } => (went_well.into(), (tally.count > 0).into()),
            Effect::Never(steps) => (Value::TRUE, (!steps.iter().any(|step| record.has_reached(step))).into()),
            Effect::ApprovesAutomatically(step) => (record.has_reached(step).into(), (tally.count == 0).into()),
            Effect::NeverAutomatically(step) => {
                (Value::TRUE, record.was(step.as_deref(), StepState::AutoApproved).fails())
            }
            Effect::Ends(status) => (went_well.into(), record.ends(*status)),
            Effect::NeverEnds(status) => (Value::TRUE, record.ends(*status).fails()),
            Effect::EndsWith(field, value) => {
                (went_well.into(), compare(record.field(field), Comparison::Equal, self.value(value)))
            }
            Effect::Sets(field, comparison, value) => {
                (given(&record.field(field)), compare(record.field(field), *comparison, self.value(value)))
            }
            Effect::AtMost { times, .. } => (Value::TRUE, (tally.count <= *times).into()),
            Effect::Waits { step, seconds } => {
                let wait = book.demands[demand].wait;
                ((record.has_reached(step) && wait.is_some()).into(), (wait == Some((*seconds).into())).into())
            }
        };
        Judgement { speaks, met }
    }

    /// Whether the run breaks the demand, excused or not.
    pub(super) fn breaks(&self, demand: usize) -> Value {
        match self.judge(demand).missed() {
            Value::Bool(false) => Value::FALSE,
            missed => Value::all([missed, self.applies(demand)]),
        }
    }

    /// Whether the run does what the excuser demands of it.
    pub(super) fn is_excused_by(&self, excuser: &Excuser) -> Value {
        let judgement = self.judge(excuser.demand);
        let obeyed = match self.0.book.demands[excuser.demand].effect {
            // Whoever is needed may say no.
            Effect::Needs { .. } => judgement.missed().fails(),
            Effect::ApprovesAutomatically(_) => judgement.kept(),
            _ => judgement.met,
        };
        let stopped = !excuser.only_if_stopped || self.0.status != Some(RunStatus::Success);
        Value::all([stopped.into(), obeyed, self.applies(excuser.demand)])
    }

    pub(super) fn is_conflict(&self, demand: usize) -> Value {
        let broken = self.breaks(demand);
        if broken == Value::FALSE {
            return broken;
        }
        let excuses = self.0.book.demands[demand].excusers.iter().map(|excuser| self.is_excused_by(excuser));
        Value::all([broken, Value::any(excuses).fails()])
    }
}
