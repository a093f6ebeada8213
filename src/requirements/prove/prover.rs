//! Settling every rule: in one pass over the runs if that is enough, and else by a search for each.

use super::aim::{Aim, Example, Side};
use super::record::{Record, Watch};
use super::search::{Best, Finding, Findings, Purpose, Search};
use super::{Conflict, Proof, Proved, Rulebook, blame, sentence, silence};
use crate::case::Setting;
use crate::explore::{Assumption, Breadth, Explorer, Solver, Summary, Terrain};
use crate::requirements::rule::{Condition, Effect};
use crate::solve::{Obstacle, Verdict};

/// The searches for a breach, each tried only if the one before left something out.
const LADDER: [(u32, Breadth); 6] = [
    (VISITS, Breadth::Narrow),
    (VISITS, Breadth::Long),
    (VISITS, Breadth::Wide),
    (16, Breadth::Narrow),
    (16, Breadth::Wide),
    (1_200, Breadth::Narrow),
];
const VISITS: u32 = 4;
/// Steps for each search, beyond a number of passes over the workflow; and for all those after the survey.
const STEPS: usize = 150_000;
const STEPS_FOR_EXAMPLES: usize = 20_000;
const PASSES: usize = 60;
const PATIENCE: usize = 6_000_000;

/// The state of each requirement of the book, and the runs that are worth a draft.
pub fn prove(terrain: &Terrain, book: &Rulebook) -> Proof {
    let aims = |clause| Aim::all_of(book, clause).into_iter().map(|aim| (aim, Best::default())).collect();
    let mut findings = Findings {
        demands: vec![Finding::default(); book.demands.len()],
        aims: book.clauses.iter().map(aims).collect(),
    };
    let doubts = match terrain.solver() {
        Ok(_) if book.clauses.is_empty() => Vec::new(),
        Ok(solver) => {
            Prover { book, terrain, explorer: Explorer::new(terrain), solver, findings: &mut findings, spent: 0 }
                .settle()
        }
        Err(clash) => vec![Some(format!("the workflow admits no input: {clash}")); book.clauses.len()],
    };
    let mut requirements: Vec<Proved> = book.entries.iter().map(|entry| Proved::unproved(entry, book)).collect();
    let mut examples = Vec::new();
    for (at, (clause, doubt)) in book.clauses.iter().zip(doubts).enumerate() {
        let proved = &mut requirements[clause.entry];
        for demand in clause.demands.clone().filter(|_| !clause.derived) {
            let Finding { breach, excused_by, .. } = &findings.demands[demand];
            proved.note_exceptions(excused_by.iter().map(|other| &book.requirement_of(*other).id));
            if let Some((conflict, example)) = breach.found.as_ref().and_then(|it| conflict(book, demand, &it.2)) {
                proved.note_conflict(conflict);
                examples.push(example);
            }
        }
        doubt.into_iter().for_each(|why| proved.note_doubt(why));
        examples.extend(findings.aims[at].iter().filter_map(|(aim, best)| example(book, at, aim, best)));
    }
    examples
        .sort_by_key(|example| (example.side != Side::Breaks, book.clause_of(example.demands[0]).entry, example.side));
    Proof { requirements, examples, unspoken: silence::unspoken(terrain, book) }
}

struct Prover<'a> {
    book: &'a Rulebook<'a>,
    terrain: &'a Terrain<'a>,
    explorer: Explorer<'a, 'a>,
    solver: Solver,
    findings: &'a mut Findings,
    spent: usize,
}

/// How far one search got with one clause.
#[derive(Clone, Copy)]
struct Attempt {
    visits: u32,
    breadth: Breadth,
    summary: Summary,
    cut: bool,
}

impl Attempt {
    /// What it left out.
    fn gap(&self) -> Option<String> {
        match self.summary {
            Summary { exhausted: false, .. } => Some(format!("no run was found to break it, but {}", Obstacle::Budget)),
            _ if self.cut => Some(format!("no run breaks it within {} passes of each loop", self.visits)),
            Summary { narrowed: false, bounded: false, .. } => None,
            _ => Some("no run breaks it with the lengths of list that were tried".to_owned()),
        }
    }

    /// Whether a search with these limits would see a run that this one did not.
    fn is_outdone_by(&self, visits: u32, breadth: Breadth) -> bool {
        let is_wider = breadth != Breadth::Narrow && breadth != self.breadth && self.summary.narrowed;
        self.summary.exhausted && (self.cut && visits > self.visits || is_wider)
    }
}

impl Prover<'_> {
    /// For each clause that is not broken, why it cannot be said to hold.
    fn settle(mut self) -> Vec<Option<String>> {
        let book = self.book;
        let visits = (0..book.clauses.len()).map(|clause| self.visits_for(clause, VISITS)).max().unwrap_or(VISITS);
        let visits = visits.min(4 * VISITS);
        let summary = self.search(&book.watch, Purpose::Survey, visits, Breadth::Narrow, STEPS);
        self.spent = 0;
        let surveys: Vec<Attempt> = (0..book.clauses.len())
            .map(|clause| Attempt { visits, breadth: Breadth::Narrow, summary, cut: self.take_cut(clause) })
            .collect();
        let gaps: Vec<_> =
            surveys.iter().enumerate().map(|(clause, survey)| self.seek_breach(clause, survey)).collect();
        if !summary.exhausted || summary.narrowed {
            (0..book.clauses.len()).for_each(|clause| self.seek_examples(clause, &summary));
        }
        let is_whole = summary.exhausted && !summary.narrowed;
        gaps.into_iter().enumerate().map(|(clause, gap)| self.doubt(clause, gap, is_whole)).collect()
    }

    fn search(&mut self, watch: &Watch, purpose: Purpose, visits: u32, breadth: Breadth, steps: usize) -> Summary {
        let mut search = Search::new(self.book, self.terrain, watch, self.findings, purpose, visits);
        let budget = steps + PASSES * self.book.workflow.steps.len();
        let summary = self.explorer.search(&mut self.solver, &mut search, breadth, budget);
        self.spent += summary.steps;
        summary
    }

    /// It takes a pass more than `at most` allows to break it, and another to get out of the loop.
    fn visits_for(&self, clause: usize, least: u32) -> u32 {
        let effects = self.book.clauses[clause].rule.effects.iter();
        let needed =
            |effect: &Effect| if let Effect::AtMost { times, .. } = effect { times.saturating_add(2) } else { 0 };
        effects.map(needed).fold(least, u32::max)
    }

    fn take_cut(&mut self, clause: usize) -> bool {
        let findings = &mut self.findings.demands[self.book.clauses[clause].demands.clone()];
        findings.iter_mut().fold(false, |cut, finding| std::mem::take(&mut finding.cut) | cut)
    }

    /// Gives what the searches have left out.
    fn seek_breach(&mut self, clause: usize, survey: &Attempt) -> Option<String> {
        let book = self.book;
        let mut gap = survey.gap().filter(|_| !book.clauses[clause].derived)?;
        let (watch, mark) = (Watch::of(book, [clause]), self.solver.mark());
        if !self.assume_input(clause, &watch) {
            self.solver.rewind(mark);
            return None;
        }
        let (mut last, mut is_settled) = (None::<Attempt>, false);
        for (visits, breadth) in LADDER {
            let visits = self.visits_for(clause, visits);
            if is_settled || self.findings.is_broken(book, clause) || self.spent > PATIENCE {
                break;
            }
            if last.is_none_or(|last| last.is_outdone_by(visits, breadth)) {
                let summary = self.search(&watch, Purpose::Breach(clause), visits, breadth, STEPS);
                let attempt = Attempt { visits, breadth, summary, cut: self.take_cut(clause) };
                match attempt.gap() {
                    Some(left) if summary.exhausted || last.is_none() => gap = left,
                    Some(_) => {}
                    None => is_settled = true,
                }
                last = last.filter(|_| !summary.exhausted).or(Some(attempt));
            }
        }
        self.solver.rewind(mark);
        (!is_settled).then_some(gap)
    }

    /// Keeps the search to inputs to which the clause can apply. `false` if there are none.
    fn assume_input(&mut self, clause: usize, watch: &Watch) -> bool {
        let start = Record::new(self.book, watch, &self.terrain.input);
        start.input_conditions(clause).all(|it| self.solver.assume(&it, Assumption::Goal) != Verdict::Impossible)
    }

    fn seek_examples(&mut self, clause: usize, survey: &Summary) {
        let watch = Watch::of(self.book, [clause]);
        for breadth in [Breadth::Narrow, Breadth::Long].into_iter().skip(survey.exhausted.into()) {
            if !self.findings.has_examples(self.book, clause) && self.spent < 2 * PATIENCE {
                self.search(
                    &watch,
                    Purpose::Examples(clause),
                    self.visits_for(clause, VISITS),
                    breadth,
                    STEPS_FOR_EXAMPLES,
                );
            }
        }
    }

    fn doubt(&self, clause: usize, gap: Option<String>, is_whole: bool) -> Option<String> {
        let (book, own) = (self.book, &self.book.clauses[clause]);
        if own.derived || self.findings.is_broken(book, clause) {
            return None;
        }
        let findings = || own.demands.clone().map(|demand| (demand, &self.findings.demands[demand]));
        let obstacle = findings().find_map(|(_, finding)| finding.breach.obstacle.as_ref());
        let idle = findings().find(|(_, finding)| !finding.kept);
        let clock = "no run breaks it with the clock at its default, but the workflow reads the clock";
        obstacle
            .map(|obstacle| format!("a run may break it, but {obstacle}"))
            .or(gap)
            .or_else(|| idle.map(|(demand, finding)| sentence::idle(book, demand, finding.applied, is_whole)))
            .or_else(|| self.terrain.reads_the_clock().then(|| clock.to_owned()))
    }
}

fn conflict(book: &Rulebook, demand: usize, setting: &Setting) -> Option<(Conflict, Example)> {
    let (run, trail) = (book.replay(setting)?, blame::Trail::of(book, setting));
    let fault = trail.fault(demand, &run);
    let conflict = Conflict {
        sentence: sentence::breach(demand, &run, &trail, &trail.inputs_behind(&fault, &setting.input)),
        rule: book.clause_of(demand).rule.to_string(),
        line: fault.line,
        node: fault.node.map(|node| book.workflow[node].id.clone()),
        at_fault: fault.text,
        input: setting.input.as_saved(),
        mocks: setting.mocks.clone(),
    };
    let spare = trail.spare_nodes(demand, fault.step);
    let example = Example { spare, ..example_of(&run, Side::Breaks, setting, vec![demand], vec![demand]) };
    Some((conflict, example))
}

fn example(book: &Rulebook, clause: usize, aim: &Aim, best: &Best) -> Option<Example> {
    let (shortfall, _, setting) = best.found.as_ref()?;
    let (run, demands) = (book.replay(setting)?, book.clauses[clause].demands.clone());
    let tells = |demand: &usize| {
        let judgement = run.judge(*demand);
        if aim.side == Side::Inside { judgement.kept().is_true() } else { judgement.missed().is_true() }
    };
    let shows = Condition::All([&aim.condition].into_iter().chain(aim.edges.get(shortfall.edge)).cloned().collect());
    let telling = demands.clone().filter(tells).collect();
    Some(Example { shows, ..example_of(&run, aim.side, setting, demands.collect(), telling) })
}

fn example_of(
    run: &super::Finished,
    side: Side,
    setting: &Setting,
    demands: Vec<usize>,
    telling: Vec<usize>,
) -> Example {
    let book = run.0.book;
    let entry = book.requirement_of(demands[0]);
    Example {
        requirement: entry.id.clone(),
        text: entry.text.clone(),
        side,
        setting: setting.clone(),
        effects: telling.into_iter().map(|demand| book.demands[demand].effect.clone()).collect(),
        circumstances: sentence::circumstances(demands[0], run, &[], &[]),
        spare: Vec::new(),
        demands,
        shows: Condition::All(Vec::new()),
    }
}
