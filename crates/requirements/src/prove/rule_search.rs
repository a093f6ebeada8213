//! The guide that judges runs by one rule, and keeps the best of those that show something.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash};
use std::rc::Rc;

use everypath_core::case::Setting;
use everypath_core::engine::{Call, Ending, Event, Probes};
use everypath_core::explore::{
    AllowedData, Assumption, Focus, Freedoms, Guide, NextMove, Question, SearchSpace, SearchState, Solver,
    SoughtCrashes, Watched, Witness,
};
use everypath_core::expr::{Kinds, Value};
use everypath_core::solve::{Feasibility, Obstacle};
use everypath_core::workflow::{Action, NodeId, StepId};

use super::aim::{Aim, Side};
use super::exception::kinds_of;
use super::meaning::{Facts, given};
use super::record::{Record, Source, Watch};
use super::{CompiledRules, FinishedRun};
use crate::rule::Effect;

/// How many runs may seem to show one thing and yet give no witness.
const MAX_STRAYS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Any run that breaks the rule.
    Breach,
    /// The plainest run that breaks each demand, or else one that keeps it; and one for each exception.
    Evidence,
    /// Runs that meet the rule's aims.
    Aims,
}

/// How a run falls short of what was aimed at. Less is better, and earlier fields count first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shortfall {
    /// The first of the aim's edges that it is at; past the last if it is at none.
    pub edge: usize,
    is_dull: bool,
    crashes: bool,
    /// Of a breach, since a mishap that hides another conflict makes no better run.
    mishaps: u32,
    others_broken: usize,
    /// Its mishaps, and then its visits.
    size: u64,
}

/// The best run so far for one purpose.
#[derive(Clone, Default)]
pub(super) struct Best {
    pub found: Option<(Shortfall, Setting)>,
    strays: usize,
}

impl Best {
    fn is_beaten_by(&self, shortfall: Shortfall) -> bool {
        self.strays < MAX_STRAYS && self.found.as_ref().is_none_or(|(least, _)| shortfall < *least)
    }

    fn note(&mut self, shortfall: Shortfall, setting: Result<Setting, Obstacle>) -> Result<(), Obstacle> {
        self.found = Some((shortfall, setting.inspect_err(|_| self.strays += 1)?));
        Ok(())
    }
}

/// What the searches have shown of one demand.
#[derive(Clone, Default)]
pub(super) struct Finding {
    pub is_applied: bool,
    pub is_kept: bool,
    pub breach: Best,
    /// A run that breaks it, to fall back on until the plainest has been sought.
    pub any_breach: Option<Setting>,
    /// The demands that excuse some run which breaks it, and those that an approximate search has seen to.
    pub excused_by: BTreeSet<usize>,
    pub perhaps_excused_by: BTreeSet<usize>,
}

/// What the searches have shown of one clause.
pub(super) struct Findings {
    /// In the order of its demands.
    pub demands: Vec<Finding>,
    pub aims: Vec<(Aim, Best)>,
    /// No run breaks it, whatever other rules demand.
    pub needs_no_exceptions: bool,
}

impl Findings {
    pub fn is_broken(&self) -> bool {
        self.demands.iter().any(|finding| finding.any_breach.is_some())
    }

    fn has_evidence(&self) -> bool {
        let is_broken = self.is_broken();
        self.demands.iter().all(|finding| match finding.any_breach {
            Some(_) => finding.breach.found.is_some(),
            None => is_broken || finding.is_kept && finding.perhaps_excused_by.is_subset(&finding.excused_by),
        })
    }

    fn meets_every_aim(&self) -> bool {
        self.aims.iter().all(|(_, best)| {
            best.found.as_ref().is_some_and(|(short, _)| short.edge == 0 && !short.is_dull && !short.crashes)
        })
    }
}

/// How far a run has come.
#[derive(Clone)]
pub(super) struct Progress<'a> {
    record: Rc<Record<'a>>,
    mishaps: u32,
    visits: u32,
}

pub(super) struct RuleSearch<'a> {
    book: &'a CompiledRules<'a>,
    space: &'a SearchSpace<'a>,
    watch: &'a Watch,
    clause: usize,
    purpose: Purpose,
    findings: &'a mut Findings,
    /// The demands of other requirements that are known to be broken. A run is better for keeping them.
    pub broken: Vec<usize>,
    /// A search that has what it needs goes on for smaller runs until it has taken this many steps.
    pub steps_for_smaller_runs: usize,
    /// The nodes that the rule names.
    named: Vec<NodeId>,
    judged: usize,
    at: Progress<'a>,
}

impl<'a> RuleSearch<'a> {
    pub fn new(
        book: &'a CompiledRules<'a>,
        space: &'a SearchSpace<'a>,
        watch: &'a Watch,
        clause: usize,
        purpose: Purpose,
        findings: &'a mut Findings,
    ) -> Self {
        let at = Progress { record: start_of(book, watch, space, AllowedData::Usual).into(), mishaps: 0, visits: 0 };
        let named = book.clauses[clause].rule.steps().into_iter().filter_map(|id| book.workflow.find(id)).collect();
        Self {
            book,
            space,
            watch,
            clause,
            purpose,
            findings,
            broken: Vec::new(),
            steps_for_smaller_runs: 0,
            named,
            judged: 0,
            at,
        }
    }

    fn follow(&mut self, state: &SearchState) {
        let events = state.machine.events();
        for at in state.first_new_event..events.len() {
            match events[at] {
                Event::Entered { .. } => self.at.visits += 1,
                Event::Left { visit, status, .. } if let Event::Entered { node, .. } = events[visit] => {
                    self.at.mishaps += u32::from(self.book.ways.is_mishap(node, status));
                }
                Event::Called(_) | Event::Fired(_) => {}
                _ => continue,
            }
            Rc::make_mut(&mut self.at.record).follow(events, at);
        }
    }

    /// Whether some run that goes on from here may be of use: one that the rule applies to, and that breaks it if that is sought.
    fn is_promising(&self, state: &mut SearchState) -> bool {
        let (record, machine) = (&self.at.record, state.machine);
        let ahead = |id: &str| machine.positions().any(|step| self.book.ways.leads_to(step, id));
        if !record.may_apply(self.clause, &ahead) {
            return false;
        }
        let seeks_a_breach =
            self.purpose == Purpose::Breach || self.purpose == Purpose::Evidence && self.findings.is_broken();
        let mut demands = self.book.clauses[self.clause].demands.clone();
        !seeks_a_breach
            || demands.any(|demand| {
                record.may_break(demand, &ahead) && is_possible(state.solver, &record.tally_of(demand).1.fails())
            })
    }

    /// Gives why the run may break the demand though it has no witness.
    fn judge(&mut self, state: &mut SearchState, run: &FinishedRun, demand: usize) -> Result<(), Obstacle> {
        let (book, size) = (self.book, self.cost());
        let finding = &mut self.findings.demands[demand - book.clauses[self.clause].demands.start];
        if !finding.is_kept && !state.is_approximate() {
            let applies = run.applies(demand);
            finding.is_applied = finding.is_applied || is_sure(state.solver, &applies);
            finding.is_kept =
                finding.is_applied && is_sure(state.solver, &Value::all([run.judge(demand).kept(), applies]));
        }
        if state.solver.assume(&run.breaks(demand), Assumption::Goal) == Feasibility::Impossible {
            return Ok(());
        }
        let excuses = if state.is_approximate() { &mut finding.perhaps_excused_by } else { &mut finding.excused_by };
        for excuser in run.excusers_of(demand) {
            if !excuses.contains(&excuser.demand) && is_possible(state.solver, &run.is_excused_by(excuser)) {
                excuses.insert(excuser.demand);
            }
        }
        if state.solver.assume(&run.is_conflict(demand), Assumption::Goal) == Feasibility::Impossible {
            return Ok(());
        }
        if state.is_approximate() || finding.breach.strays == MAX_STRAYS {
            return Err(Witness::strayed());
        }
        let least = Shortfall { crashes: run.0.has_crashed, mishaps: self.at.mishaps, size, ..Shortfall::default() };
        if !finding.breach.is_beaten_by(least) {
            return Ok(());
        }
        // A run that breaks no other requirement passes as soon as this one is mended.
        let unavoidable = self
            .broken
            .iter()
            .filter(|other| !state.solver.assume_if_possible(&run.is_conflict(**other).fails(), Assumption::Goal));
        let shortfall = Shortfall { others_broken: unavoidable.count(), ..least };
        if finding.breach.is_beaten_by(shortfall) {
            for edge in
                self.findings.aims.iter().filter(|(aim, _)| aim.side == Side::Inside).flat_map(|(aim, _)| &aim.edges)
            {
                state.solver.assume_if_possible(&run.truth(edge), Assumption::Goal);
            }
            let setting = witness(state, run, |run| run.is_conflict(demand)).map(|witness| witness.setting);
            finding.breach.note(shortfall, setting)?;
            finding.any_breach = finding.breach.found.as_ref().map(|(_, setting)| setting.clone());
        }
        Ok(())
    }

    fn take_aim(&mut self, state: &mut SearchState, run: &FinishedRun) {
        let (own, size) = (&self.book.clauses[self.clause], self.cost());
        let least = Shortfall { crashes: run.0.has_crashed, size, ..Shortfall::default() };
        let is_clean = Value::any(self.broken.iter().map(|other| run.is_conflict(*other))).fails();
        for (aim, best) in &mut self.findings.aims {
            let mark = state.solver.mark();
            let mut grant = |wish: &Value| state.solver.assume_if_possible(wish, Assumption::Goal);
            if !best.is_beaten_by(Shortfall { size, ..Shortfall::default() }) || !grant(&aim.admits(own, run)) {
                continue;
            }
            let shortfall = Shortfall {
                edge: aim.edges.iter().position(|edge| grant(&run.truth(edge))).unwrap_or(aim.edges.len()),
                is_dull: !grant(&aim.is_telling(own, run)),
                others_broken: (!grant(&is_clean)).into(),
                ..least
            };
            if best.is_beaten_by(shortfall) {
                _ = best
                    .note(shortfall, witness(state, run, |run| aim.admits(own, run)).map(|witness| witness.setting));
            }
            state.solver.rewind(mark);
        }
    }

    fn has_enough(&self, state: &SearchState) -> bool {
        !state.is_approximate() && state.steps >= self.steps_for_smaller_runs && self.has_found()
    }
}

/// The record of a run on terms that has not begun.
pub(super) fn start_of<'b>(
    book: &'b CompiledRules<'b>,
    watch: &'b Watch,
    space: &SearchSpace,
    data: AllowedData,
) -> Record<'b> {
    Record::new(book, watch, &space.input, |node| space.reply(node, 0, data))
}

fn is_possible(solver: &mut Solver, condition: &Value) -> bool {
    let mark = solver.mark();
    let verdict = solver.assume(condition, Assumption::Goal);
    solver.rewind(mark);
    verdict != Feasibility::Impossible
}

fn is_sure(solver: &mut Solver, condition: &Value) -> bool {
    let mark = solver.mark();
    let is_sure = solver.doubt().is_none() && solver.assume_if_possible(condition, Assumption::Goal);
    solver.rewind(mark);
    is_sure
}

/// The data that a case sets and the rules name, and that the workflow declares no type for, with the kinds that they take it to have.
fn undeclared(run: &FinishedRun) -> impl Iterator<Item = (Value, Kinds)> {
    let fields = run.0.watch.fields.values().filter(|(source, _)| matches!(source, Source::Input | Source::Reply(_)));
    fields
        .map(|(_, field)| (run.0.field(&field.name), kinds_of(field.kind)))
        .filter(|(value, _)| Kinds::JSON.within(value.kinds()))
}

/// A witness for the run, once its concrete run is seen to show the same. It has a mock for each lookup that the run goes round.
pub(super) fn witness(
    state: &mut SearchState,
    run: &FinishedRun,
    shows: impl Fn(&FinishedRun) -> Value,
) -> Result<Witness, Obstacle> {
    let (book, probes) = (run.0.book, &Probes::default());
    for (value, _) in undeclared(run) {
        state.solver.assume_if_possible(&given(&value), Assumption::Goal);
    }
    let mut facts = Vec::new();
    for (node, reply) in run.0.skipped_lookups() {
        state.solver.assume_if_possible(&reply.field("status").same(&"success".into()), Assumption::Goal);
        facts.push(Event::Called(Call { node, number: 0, input: Value::Missing, reply: reply.clone() }));
    }
    let witness =
        Witness::of(state.space, state.roots, state.solver, state.machine.events().iter().chain(&facts), probes)?;
    let still_shows = |witness: &Witness| {
        FinishedRun::replay(book, run.0.watch, &witness.setting).is_some_and(|run| shows(&run).is_true())
    };
    if still_shows(&witness) {
        Ok(witness.without_idle_durations(book.workflow, probes, still_shows))
    } else {
        Err(Witness::strayed())
    }
}

impl<'a> Guide for RuleSearch<'a> {
    type Mark = Progress<'a>;

    fn mark(&self) -> Progress<'a> {
        self.at.clone()
    }

    fn rewind(&mut self, mark: &Progress<'a>) {
        self.at = mark.clone();
    }

    fn question(&self) -> Question {
        let (book, watch) = (self.book, self.watch);
        let (reads, watched) = (watch.exprs(book), watch.nodes(book));
        let entries = book.ways.entries(watched.iter().flatten().map(|node| book.workflow[*node].id.as_str()));
        let data = watch.sources(book).into_iter().chain(reads.iter().map(|(_, expr)| expr.clone())).collect();
        // A rule speaks of what the workflow computes, and of the data that each step is known to give.
        let covers = Freedoms::ALL - Freedoms::MOCKED_CODE - Freedoms::UNGUESSED;
        Question {
            covers,
            tries: if self.purpose == Purpose::Aims { covers - Freedoms::ODD_DATA } else { covers },
            reads,
            watched: watched.map_or(Watched::All, Watched::Nodes),
            focus: Some(Focus { steps: entries, data }),
            crashes: SoughtCrashes::Plausible,
            is_well_typed: true,
            ..Question::default()
        }
    }

    fn has_found(&self) -> bool {
        match self.purpose {
            Purpose::Breach => self.findings.is_broken(),
            Purpose::Evidence => self.findings.has_evidence(),
            Purpose::Aims => self.findings.meets_every_aim(),
        }
    }

    fn arrive(&mut self, state: &mut SearchState) -> NextMove {
        if state.is_at_start() {
            self.at.record = start_of(self.book, self.watch, self.space, state.data()).into();
            if self.watch.fields.values().any(|(source, _)| *source == Source::Input) {
                state.solver.assume_if_possible(&state.roots.input.is(Kinds::OBJECT), Assumption::Goal);
            }
            let mut needed = self.at.record.input_conditions(self.clause).filter(|_| self.purpose != Purpose::Aims);
            if needed.any(|condition| state.solver.assume(&condition, Assumption::Goal) == Feasibility::Impossible) {
                return NextMove::Back;
            }
        }
        self.follow(state);
        let is_a_choice = state
            .machine
            .next_step()
            .is_none_or(|step| matches!(self.book.workflow[step].action, Action::Branch(_) | Action::Each(_)));
        if is_a_choice && self.steps_for_smaller_runs > 0 && self.has_enough(state) {
            NextMove::Stop
        } else if is_a_choice && !self.is_promising(state) {
            NextMove::Back
        } else {
            NextMove::On
        }
    }

    fn finish(&mut self, state: &mut SearchState, ending: Ending) -> NextMove {
        self.follow(state);
        let Some(run) = FinishedRun::of(Record::clone(&self.at.record), &ending) else { return NextMove::Back };
        // A requirement that compares an amount does not speak of a run in which the amount is a word.
        let is_well_typed = Value::all(undeclared(&run).map(|(value, kinds)| value.is(kinds | Kinds::MISSING)));
        if state.solver.assume(&is_well_typed, Assumption::Goal) == Feasibility::Impossible
            || ending.is_crash() && !state.assume_a_plausible_crash()
        {
            return NextMove::Back;
        }
        self.judged += 1 + self.broken.len() / 4;
        if self.purpose == Purpose::Aims {
            self.take_aim(state, &run);
        }
        for demand in
            self.book.clauses[self.clause].demands.clone().filter(|_| self.purpose != Purpose::Aims).collect::<Vec<_>>()
        {
            let mark = state.solver.mark();
            match self.judge(state, &run, demand) {
                Err(_) if state.is_approximate() => return NextMove::Stop,
                Err(obstacle) => {
                    state.note_doubt(Obstacle::Other(format!("a run may break it, but {obstacle}").into()))
                }
                Ok(()) => {}
            }
            state.solver.rewind(mark);
        }
        if self.has_enough(state) { NextMove::Stop } else { NextMove::Back }
    }

    fn memory(&self, hasher: &mut DefaultHasher) -> Vec<Value> {
        let (settled, values) = self.at.record.contents();
        settled.hash(hasher);
        values.cloned().collect()
    }

    fn cost(&self) -> u64 {
        if self.steps_for_smaller_runs == 0 { 0 } else { u64::from(self.at.mishaps) << 32 | u64::from(self.at.visits) }
    }

    /// It takes a pass more than `at most` allows to break it, and another to get out of the loop.
    fn passes(&self, bound: u32) -> u32 {
        let effects = self.book.clauses[self.clause].rule.effects.iter();
        effects
            .map(|effect| if let Effect::AtMost { times, .. } = effect { times.saturating_add(2) } else { 0 })
            .fold(bound, u32::max)
    }

    /// Towards the steps that the rule names and the run has yet to see.
    fn order(&mut self, step: StepId, options: &mut [usize]) {
        let (book, record) = (self.book, &self.at.record);
        let awaited =
            || self.named.iter().map(|node| book.workflow[*node].id.as_str()).filter(|id| !record.has_reached(id));
        options.sort_by_cached_key(|&option| {
            let target = self.space.target(step, option);
            awaited().filter(|id| target.is_none_or(|target| !book.ways.leads_to(target, id))).count()
        });
    }

    fn effort(&self) -> usize {
        self.judged
    }
}
