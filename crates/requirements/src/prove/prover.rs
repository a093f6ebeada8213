//! Settling every rule, each by a search of its own.

use everypath_core::case::Setting;
use everypath_core::engine::Probes;
use everypath_core::explore::{Answer, Budgets, Explorer, Goal, Guide, SearchSpace, cover, crashes};
use everypath_core::workflow::{NodeId, OutcomeId, Role};

use super::aim::{Aim, Example, Side};
use super::record::Watch;
use super::rule_search::{Best, Finding, Findings, Purpose, RuleSearch};
use super::{CompiledRules, Conflict, Proof, Proved, blame, sentence, unspecified};
use crate::rule::Condition;

/// The most steps that one search spends on finding a smaller run than its first.
const MAX_STEPS_FOR_SMALLER_RUNS: usize = 20_000;
/// How many other conflicts a run is steered around.
const MAX_OTHER_CONFLICTS: usize = 24;

/// What a proof has to go by besides the workflow, and what is wanted of it.
#[derive(Clone, Copy, Default)]
pub struct Evidence<'a> {
    /// A rule that one of these breaks is a conflict, whatever a search says.
    pub cases: &'a [Setting],
    /// Whether to seek runs on each side of each threshold, for drafts.
    pub wants_examples: bool,
}

/// The state of each requirement of the book, and the runs that are worth a draft.
pub fn prove(book: &CompiledRules, evidence: Evidence) -> Proof {
    let mut space = SearchSpace::naming(book.workflow, book.named_texts.clone());
    let mut known = evidence.cases.to_vec();
    if !book.clauses.is_empty() {
        let stand_ins = functions_that_stand_in(&space);
        space = SearchSpace::naming(book.workflow, book.named_texts.clone());
        space.mocked_code = stand_ins;
        let crashes = crashes(&space);
        space.crash_sites = crashes.iter().filter_map(|witness| witness.run.ending.broken_at()).collect();
        known.extend(crashes.into_iter().map(|witness| witness.setting));
    }
    let mut findings: Vec<Findings> = book
        .clauses
        .iter()
        .map(|clause| Findings {
            demands: vec![Finding::default(); clause.demands.len()],
            aims: Aim::all_of(book, clause).into_iter().map(|aim| (aim, Best::default())).collect(),
            needs_no_exceptions: false,
        })
        .collect();
    note_breaches(book, &known, &mut findings);
    let doubts = match Explorer::new(&space) {
        Ok(explorer) => {
            Prover { book, explorer, budgets: space.budgets }.settle(&mut findings, evidence.wants_examples)
        }
        Err(proof) => vec![Some(format!("the workflow admits no input: {proof}")); book.clauses.len()],
    };
    let mut requirements: Vec<Proved> = book.entries.iter().map(|entry| Proved::unproved(entry, book)).collect();
    let mut examples = Vec::new();
    for (at, ((clause, doubt), findings)) in book.clauses.iter().zip(doubts).zip(&findings).enumerate() {
        let proved = &mut requirements[clause.entry];
        for (demand, finding) in clause.demands.clone().zip(&findings.demands).filter(|_| !clause.derived) {
            proved.note_exceptions(finding.excused_by.iter().map(|other| &book.requirement_of(*other).id));
            if let Some((conflict, example)) =
                finding.any_breach.as_ref().and_then(|setting| conflict(book, demand, setting))
            {
                proved.note_conflict(conflict);
                examples.push(example);
            }
        }
        doubt.into_iter().for_each(|why| proved.note_doubt(why));
        examples.extend(findings.aims.iter().filter_map(|(aim, best)| example(book, at, aim, best)));
    }
    examples
        .sort_by_key(|example| (example.side != Side::Breaks, book.clause_of(example.demands[0]).entry, example.side));
    Proof { requirements, examples, unspoken: unspecified::unspoken(&space, book) }
}

/// The functions whose formula cannot be all that they give, since the workflow has a branch that only a mock of them takes.
fn functions_that_stand_in(space: &SearchSpace) -> Vec<NodeId> {
    let workflow = space.workflow;
    let is_a_function =
        |node: &NodeId| workflow[*node].mock.replies().is_some_and(|replies| replies.replaces_its_output);
    let mut functions: Vec<NodeId> = workflow.node_ids().filter(is_a_function).collect();
    let branches = (0..workflow.outcomes.len())
        .map(OutcomeId)
        .filter(|it| !functions.is_empty() && workflow[*it].role == Role::Branch);
    let witnesses = cover(space, &Probes::default(), &branches.map(Goal::Outcome).collect::<Vec<_>>()).witnesses;
    functions
        .retain(|node| witnesses.iter().any(|(witness, _)| witness.setting.mocks.contains_key(&workflow[*node].id)));
    functions
}

fn note_breaches(book: &CompiledRules, settings: &[Setting], findings: &mut [Findings]) {
    for (setting, run) in settings.iter().filter_map(|setting| Some((setting, book.replay(setting)?))) {
        for (clause, findings) in book.clauses.iter().zip(&mut *findings).filter(|(clause, _)| !clause.derived) {
            for (demand, finding) in clause.demands.clone().zip(&mut findings.demands) {
                if finding.any_breach.is_none() && run.is_conflict(demand).is_true() {
                    finding.any_breach = Some(setting.clone());
                }
            }
        }
    }
}

struct Prover<'a> {
    book: &'a CompiledRules<'a>,
    explorer: Explorer<'a, 'a>,
    budgets: Budgets,
}

impl Prover<'_> {
    /// For each clause that is not broken, why it cannot be said to hold.
    fn settle(mut self, findings: &mut [Findings], wants_examples: bool) -> Vec<Option<String>> {
        let book = self.book;
        let mut doubts: Vec<_> =
            findings.iter_mut().enumerate().map(|(clause, own)| self.seek_a_breach(clause, own)).collect();
        let broken: Vec<usize> = (0..findings.len()).filter(|clause| findings[*clause].is_broken()).collect();
        let searches = broken.len() + if wants_examples { findings.len() } else { 0 };
        let steps = (self.budgets.steps_for_smaller_runs / searches.max(1)).clamp(1, MAX_STEPS_FOR_SMALLER_RUNS);
        for (clause, own) in findings.iter_mut().enumerate() {
            if !book.clauses[clause].derived {
                let answer = self.seek_runs(
                    clause,
                    own,
                    Purpose::Evidence,
                    if own.is_broken() { (&broken, steps) } else { (&[], 0) },
                );
                doubts[clause] = if own.is_broken() {
                    None
                } else {
                    doubts[clause].take().or_else(|| why_untested(book, clause, own, &answer))
                };
            }
            if wants_examples {
                self.seek_runs(clause, own, Purpose::Aims, (&broken, steps));
            }
        }
        doubts
    }

    /// Gives what the searches have left out.
    fn seek_a_breach(&mut self, clause: usize, findings: &mut Findings) -> Option<String> {
        if self.book.clauses[clause].derived || findings.is_broken() {
            return None;
        }
        let (book, space, allowance) = (self.book, self.explorer.space, &mut self.budgets.rule);
        // Watching its exceptions makes more states, so it is first proved as if it had none.
        let alone = Watch::of(book, [clause]);
        let mut search = RuleSearch::new(book, space, &alone, clause, Purpose::Breach, findings);
        if self.explorer.prove(&mut search, allowance).is_some() {
            findings.needs_no_exceptions = true;
            return None;
        }
        let watch = Watch::of(book, book.with_exceptions(clause));
        let mut search = RuleSearch::new(book, space, &watch, clause, Purpose::Breach, findings);
        let answer = if watch.demands.len() > alone.demands.len() {
            self.explorer.settle(&mut search, allowance)
        } else {
            self.explorer.climb(&mut search, allowance)
        };
        // The first breach may not be the plainest, and does not know of the other conflicts.
        findings.demands.iter_mut().for_each(|finding| finding.breach = Best::default());
        match answer {
            Answer::Found | Answer::Impossible(_) => None,
            Answer::Incomplete(obstacle) => Some(sentence::unproved(&obstacle)),
        }
    }

    /// The runs keep the other clauses that are `broken` where they can, and so many `steps` go into finding smaller ones.
    fn seek_runs(
        &mut self,
        clause: usize,
        findings: &mut Findings,
        purpose: Purpose,
        (broken, steps): (&[usize], usize),
    ) -> Answer {
        let book = self.book;
        let is_other =
            |other: &usize| purpose == Purpose::Aims || book.clauses[*other].entry != book.clauses[clause].entry;
        let others: Vec<usize> = broken.iter().copied().filter(is_other).take(MAX_OTHER_CONFLICTS).collect();
        let mut watched = vec![clause];
        if purpose == Purpose::Evidence && !findings.needs_no_exceptions {
            watched.extend(book.with_exceptions(clause));
        }
        watched.extend(others.iter().flat_map(|other| book.with_exceptions(*other)));
        let watch = Watch::of(book, watched);
        let mut search = RuleSearch::new(book, self.explorer.space, &watch, clause, purpose, findings);
        search.broken = others.iter().flat_map(|other| book.clauses[*other].demands.clone()).collect();
        search.steps_for_smaller_runs = steps;
        if steps == 0 && search.has_found() {
            return Answer::Found;
        }
        let allowance = if purpose == Purpose::Aims { &mut self.budgets.examples } else { &mut self.budgets.rule };
        self.explorer.climb(&mut search, allowance)
    }
}

/// Why no run keeps some demand of a clause that none breaks.
fn why_untested(book: &CompiledRules, clause: usize, findings: &Findings, answer: &Answer) -> Option<String> {
    let (demand, finding) =
        book.clauses[clause].demands.clone().zip(&findings.demands).find(|(_, finding)| !finding.is_kept)?;
    Some(sentence::idle(book, demand, finding.is_applied, matches!(answer, Answer::Impossible(_))))
}

fn conflict(book: &CompiledRules, demand: usize, setting: &Setting) -> Option<(Conflict, Example)> {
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
        setup: setting.setup.clone(),
        clock: setting.clock.map(|clock| clock.to_string()),
    };
    let spare = trail.spare_nodes(demand, fault.step);
    let example = Example { spare, ..example_of(&run, Side::Breaks, setting, vec![demand], vec![demand]) };
    Some((conflict, example))
}

fn example(book: &CompiledRules, clause: usize, aim: &Aim, best: &Best) -> Option<Example> {
    let (shortfall, setting) = best.found.as_ref()?;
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
    run: &super::FinishedRun,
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
