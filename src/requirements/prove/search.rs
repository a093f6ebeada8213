//! The guide that judges every run it can reach, and keeps the best of those that show something.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::aim::{Aim, Side};
use super::exception::kinds_of;
use super::meaning::{Facts, given};
use super::record::{Record, Source, Watch};
use super::{Finished, Rulebook};
use crate::case::Setting;
use crate::engine::{Ending, Event, Probes};
use crate::explore::{Assumption, Flow, Guide, Memo, Scene, Solver, Terrain, Witness};
use crate::expr::{Kinds, Value};
use crate::solve::{Obstacle, Verdict};
use crate::workflow::{Action, StepId};

/// How many runs may seem to show one thing and yet give no witness.
const MAX_STRAYS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Every run, for every rule.
    Survey,
    /// Any run that breaks this clause.
    Breach(usize),
    /// Runs that keep this clause, and meet its aims.
    Examples(usize),
}

/// The smaller run has fewer mishaps, and then fewer visits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Size {
    pub mishaps: u32,
    visits: u32,
}

/// How a run falls short of what was aimed at. Less is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shortfall {
    /// The first of the aim's edges that it is at; past the last if it is at none.
    pub edge: usize,
    is_dull: bool,
    /// Of a breach, since a mishap that hides another conflict makes no better run.
    mishaps: u32,
    others_broken: usize,
}

/// The best run so far for one purpose.
#[derive(Clone, Default)]
pub(super) struct Best {
    pub found: Option<(Shortfall, Size, Setting)>,
    /// Why a run that seemed to do gave no witness.
    pub obstacle: Option<Obstacle>,
    strays: usize,
}

/// What the searches have shown of one demand.
#[derive(Clone, Default)]
pub(super) struct Finding {
    pub applied: bool,
    pub kept: bool,
    pub breach: Best,
    /// The demands that excuse some run which breaks it.
    pub excused_by: BTreeSet<usize>,
    /// The latest search stopped a run that could still have broken it, at the bound on visits.
    pub cut: bool,
}

pub(super) struct Findings {
    pub demands: Vec<Finding>,
    /// By clause.
    pub aims: Vec<Vec<(Aim, Best)>>,
}

/// How far a run has come.
#[derive(Clone)]
pub(super) struct Progress<'a> {
    pub record: Rc<Record<'a>>,
    pub events: usize,
    pub size: Size,
}

impl<'a> Progress<'a> {
    pub fn new(start: Record<'a>) -> Self {
        Self { record: start.into(), events: 0, size: Size::default() }
    }

    /// Takes in the new events. `false` if the run has gone round a loop more often than `visits`.
    pub fn follow(&mut self, events: &[Event], visits: u32) -> bool {
        let mut is_within_bound = true;
        for at in std::mem::replace(&mut self.events, events.len())..events.len() {
            match events[at] {
                Event::Entered { pass, .. } => {
                    self.size.visits += 1;
                    is_within_bound &= pass <= visits;
                }
                Event::Left { visit, status, .. } if let Event::Entered { node, .. } = events[visit] => {
                    self.size.mishaps += u32::from(self.record.book.ways.is_mishap(node, status));
                }
                Event::Called(_) => {}
                _ => continue,
            }
            Rc::make_mut(&mut self.record).follow(events, at);
        }
        is_within_bound
    }
}

pub(super) struct Search<'a> {
    book: &'a Rulebook<'a>,
    terrain: &'a Terrain<'a>,
    findings: &'a mut Findings,
    purpose: Purpose,
    clauses: Vec<usize>,
    visits: u32,
    memo: Memo<'a>,
    /// The smallest run that has been in each state.
    states: FxHashMap<u64, Size>,
    judged: usize,
    at: Progress<'a>,
}

impl Best {
    fn is_beaten_by(&self, shortfall: Shortfall, size: Size) -> bool {
        self.strays < MAX_STRAYS && self.found.as_ref().is_none_or(|best| (shortfall, size) < (best.0, best.1))
    }

    fn note(&mut self, shortfall: Shortfall, size: Size, setting: Result<Setting, Obstacle>) {
        match setting {
            Ok(setting) => self.found = Some((shortfall, size, setting)),
            Err(obstacle) => (self.obstacle, self.strays) = (Some(obstacle), self.strays + 1),
        }
    }
}

impl Findings {
    /// Whether some run keeps each demand of the clause, and each aim has a run at its edge.
    pub fn has_examples(&self, book: &Rulebook, clause: usize) -> bool {
        let is_met =
            |(_, best): &(Aim, Best)| best.found.as_ref().is_some_and(|(short, ..)| short.edge == 0 && !short.is_dull);
        book.clauses[clause].demands.clone().all(|demand| self.demands[demand].kept)
            && self.aims[clause].iter().all(is_met)
    }

    pub fn is_broken(&self, book: &Rulebook, clause: usize) -> bool {
        book.clauses[clause].demands.clone().any(|demand| self.demands[demand].breach.found.is_some())
    }
}

impl<'a> Search<'a> {
    pub fn new(
        book: &'a Rulebook<'a>,
        terrain: &'a Terrain<'a>,
        watch: &'a Watch,
        findings: &'a mut Findings,
        purpose: Purpose,
        visits: u32,
    ) -> Self {
        let clauses = match purpose {
            Purpose::Survey => (0..book.clauses.len()).collect(),
            Purpose::Breach(clause) | Purpose::Examples(clause) => vec![clause],
        };
        let exprs = watch.exprs(book);
        let memo = Memo::minding(terrain, exprs.iter().map(|(step, expr)| (*step, expr)));
        let at = Progress::new(Record::new(book, watch, &terrain.input));
        Self { book, terrain, findings, purpose, clauses, visits, memo, states: FxHashMap::default(), judged: 0, at }
    }

    /// The demands that this search is to prove.
    fn demands(&self) -> impl Iterator<Item = usize> {
        let clauses = self.clauses.iter().map(|clause| &self.book.clauses[*clause]);
        clauses.filter(|clause| !clause.derived).flat_map(|clause| clause.demands.clone())
    }

    /// The demands that some run which goes on from here may break.
    fn at_risk(&self, scene: &mut Scene) -> Vec<usize> {
        let (record, positions) = (&self.at.record, scene.machine.positions().collect::<Vec<_>>());
        let ahead = |id: &str| positions.iter().any(|step| self.book.ways.leads_to(*step, id));
        let may_be_unmet = |demand: &usize| is_possible(scene.solver, &record.tally_of(*demand).1.fails());
        self.demands().filter(|demand| record.may_break(*demand, &ahead)).filter(may_be_unmet).collect()
    }

    /// A survey goes through a known state again if it has come there by a smaller run.
    fn is_new(&mut self, scene: &Scene) -> bool {
        let (settled, values) = self.at.record.contents();
        let state = self.memo.digest(scene, settled, values);
        let is_new = self.states.get(&state).is_none_or(|size| self.purpose == Purpose::Survey && self.at.size < *size);
        if is_new {
            self.states.insert(state, self.at.size);
        }
        is_new
    }

    fn prove(&mut self, scene: &mut Scene, run: &Finished, demand: usize, conflicts: &[(usize, Value)]) {
        let (book, size) = (self.book, self.at.size);
        let finding = &mut self.findings.demands[demand];
        if !finding.kept {
            let applies = run.applies(demand);
            finding.applied = finding.applied || is_sure(scene.solver, &applies);
            finding.kept = finding.applied && is_sure(scene.solver, &Value::all([run.judge(demand).kept(), applies]));
        }
        let (broken, mark) = (run.breaks(demand), scene.solver.mark());
        if scene.solver.assume(&broken, Assumption::Goal) == Verdict::Impossible {
            return;
        }
        for excuser in &book.demands[demand].excusers {
            if !finding.excused_by.contains(&excuser.demand) && is_possible(scene.solver, &run.is_excused_by(excuser)) {
                finding.excused_by.insert(excuser.demand);
            }
        }
        let least = Shortfall { mishaps: size.mishaps, ..Shortfall::default() };
        if finding.breach.is_beaten_by(least, size)
            && scene.solver.assume(&run.is_conflict(demand), Assumption::Goal) != Verdict::Impossible
        {
            // A run that breaks no other requirement takes the same way once the others are mended.
            let entry = book.clause_of(demand).entry;
            let others = conflicts.iter().filter(|(other, _)| book.clause_of(*other).entry != entry);
            let unavoidable = others.filter(|(_, it)| !scene.solver.assume_if_possible(&it.fails(), Assumption::Goal));
            let shortfall = Shortfall { others_broken: unavoidable.count(), ..least };
            if finding.breach.is_beaten_by(shortfall, size) {
                let inside =
                    self.findings.aims[book.demands[demand].clause].iter().filter(|it| it.0.side == Side::Inside);
                for edge in inside.flat_map(|(aim, _)| &aim.edges) {
                    scene.solver.assume_if_possible(&run.truth(edge), Assumption::Goal);
                }
                finding.breach.note(shortfall, size, witness(self.terrain, scene, run, |run| run.is_conflict(demand)));
            }
        }
        scene.solver.rewind(mark);
    }

    fn take_aim(&mut self, scene: &mut Scene, run: &Finished, clause: usize, clean: &Value) {
        let (own, size) = (&self.book.clauses[clause], self.at.size);
        for (aim, best) in &mut self.findings.aims[clause] {
            let mark = scene.solver.mark();
            let mut grant = |wish: &Value| scene.solver.assume_if_possible(wish, Assumption::Goal);
            if !best.is_beaten_by(Shortfall::default(), size) || !grant(&aim.admits(own, run)) {
                continue;
            }
            let shortfall = Shortfall {
                edge: aim.edges.iter().position(|edge| grant(&run.truth(edge))).unwrap_or(aim.edges.len()),
                is_dull: !grant(&aim.is_telling(own, run)),
                mishaps: 0,
                others_broken: (!grant(clean)).into(),
            };
            if best.is_beaten_by(shortfall, size) {
                best.note(shortfall, size, witness(self.terrain, scene, run, |run| aim.admits(own, run)));
            }
            scene.solver.rewind(mark);
        }
    }
}

/// Whether an option of a branch leads to none of the awaited steps, and whether it is unusual.
pub(super) fn toward(
    book: &Rulebook,
    terrain: &Terrain,
    awaited: &[&str],
    step: StepId,
    option: usize,
) -> (bool, bool) {
    let leads_on = terrain.target(step, option).is_some_and(|at| awaited.iter().any(|id| book.ways.leads_to(at, id)));
    let ahead = terrain.outcomes_ahead(step, option);
    (!leads_on, !ahead.is_empty() && !ahead.iter().any(|(_, outcome)| book.workflow[*outcome].usual))
}

fn is_possible(solver: &mut Solver, condition: &Value) -> bool {
    let mark = solver.mark();
    let verdict = solver.assume(condition, Assumption::Goal);
    solver.rewind(mark);
    verdict != Verdict::Impossible
}

fn is_sure(solver: &mut Solver, condition: &Value) -> bool {
    let mark = solver.mark();
    let is_sure = solver.doubt().is_none() && solver.assume_if_possible(condition, Assumption::Goal);
    solver.rewind(mark);
    is_sure
}

/// The data that a case sets and the rules name, with the kinds that they take it to have.
fn set_by_the_case(run: &Finished) -> impl Iterator<Item = (Value, Kinds)> {
    let fields = run.0.watch.fields.values().filter(|(source, _)| matches!(source, Source::Input | Source::Reply(_)));
    fields.map(|(_, field)| (run.0.field(&field.name), kinds_of(field.kind)))
}

/// A setting for the run, once its concrete run is seen to show the same.
pub(super) fn witness(
    terrain: &Terrain,
    scene: &mut Scene,
    run: &Finished,
    shows: impl Fn(&Finished) -> Value,
) -> Result<Setting, Obstacle> {
    for (value, _) in set_by_the_case(run).filter(|(value, _)| is_undeclared(value)) {
        scene.solver.assume_if_possible(&given(&value), Assumption::Goal);
    }
    let Witness { setting, .. } = Witness::of(terrain, scene.solver, scene.machine.events(), &Probes::default())?;
    let replayed = Finished::replay(run.0.book, run.0.watch, &setting);
    if replayed.is_some_and(|run| shows(&run).is_true()) { Ok(setting) } else { Err(Witness::strayed()) }
}

fn is_undeclared(value: &Value) -> bool {
    Kinds::JSON.within(value.kinds())
}

impl<'a> Guide for Search<'a> {
    type Mark = Progress<'a>;

    fn mark(&self) -> Progress<'a> {
        self.at.clone()
    }

    fn rewind(&mut self, mark: &Progress<'a>) {
        self.at = mark.clone();
    }

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        if !self.at.follow(scene.machine.events(), self.visits) {
            for demand in self.at_risk(scene) {
                self.findings.demands[demand].cut = true;
            }
            return Flow::Back;
        }
        let action = scene.machine.next_step().map(|step| &self.book.workflow[step].action);
        let is_choice = matches!(action, Some(Action::Branch(_) | Action::Each(_)));
        let is_hopeless = is_choice && matches!(self.purpose, Purpose::Breach(_)) && self.at_risk(scene).is_empty();
        if is_hopeless || is_choice && !self.is_new(scene) { Flow::Back } else { Flow::On }
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        self.at.follow(scene.machine.events(), self.visits);
        let Some(run) = Finished::of(Record::clone(&self.at.record), &ending) else { return Flow::Back };
        // A requirement that compares an amount does not speak of a run in which the amount is a word.
        let undeclared = set_by_the_case(&run).filter(|(value, _)| is_undeclared(value));
        let is_well_typed = Value::all(undeclared.map(|(value, kinds)| value.is(kinds | Kinds::MISSING)));
        if scene.solver.assume(&is_well_typed, Assumption::Goal) == Verdict::Impossible {
            return Flow::Back;
        }
        let demands: Vec<usize> = self.demands().collect();
        self.judged += demands.len();
        let mut conflicts: Vec<_> = demands.iter().map(|demand| (*demand, run.is_conflict(*demand))).collect();
        conflicts.retain(|(_, conflict)| *conflict != Value::FALSE && is_possible(scene.solver, conflict));
        let clean = Value::any(conflicts.iter().map(|(_, conflict)| conflict.clone())).fails();
        demands.into_iter().for_each(|demand| self.prove(scene, &run, demand, &conflicts));
        if !matches!(self.purpose, Purpose::Breach(_)) {
            self.clauses.clone().into_iter().for_each(|clause| self.take_aim(scene, &run, clause, &clean));
        }
        let is_done = match self.purpose {
            Purpose::Survey => false,
            Purpose::Breach(clause) => self.findings.is_broken(self.book, clause),
            Purpose::Examples(clause) => self.findings.has_examples(self.book, clause),
        };
        if is_done { Flow::Stop } else { Flow::Back }
    }

    /// Towards the steps that the rule names and the run has yet to see, and else the usual way.
    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        let (book, terrain) = (self.book, self.terrain);
        let mut awaited = match self.purpose {
            Purpose::Survey => Vec::new(),
            Purpose::Breach(clause) | Purpose::Examples(clause) => book.clauses[clause].rule.steps(),
        };
        awaited.retain(|step| !self.at.record.has_reached(step));
        options.sort_by_cached_key(|&option| toward(book, terrain, &awaited, step, option));
    }

    fn effort(&self) -> usize {
        self.memo.looked_at / 16 + self.judged / 2
    }
}
