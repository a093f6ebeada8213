//! Finding a run for a scenario: someone says what is special, and the solver finds the rest.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::blame::Trail;
use super::book::conjuncts;
use super::record::Record;
use super::search::{Progress, Size, toward, witness};
use super::{Example, Finished, Rulebook, Side};
use crate::case::Setting;
use crate::engine::{self, Ending, Event};
use crate::explore::{Assumption, Breadth, Explorer, Flow, Guide, Memo, Scene, Terrain};
use crate::expr::Value;
use crate::requirements::rule::{Condition, Rule};
use crate::requirements::rules_file::{Author, Entry, Reading};
use crate::solve::Verdict;
use crate::source::{listed, plural, suggest};
use crate::workflow::{Action, Mockable, NodeId, OutcomeId, StepId, Workflow};

const STEPS: usize = 40_000;
const SPARE_VISITS: usize = 3;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    /// Its condition is what the run has to meet. Its effects, if any, are what is expected, and steer nothing.
    pub rule: Rule,
    /// For some outside steps, the status of each call in turn. `success` stands for whatever is going well.
    pub calls: Vec<(String, Vec<String>)>,
}

impl Scenario {
    /// The book that its run is judged by.
    pub fn book<'w>(&self, workflow: &'w Workflow) -> Rulebook<'w> {
        let reading = Reading::Rules(vec![self.rule.clone()]);
        Rulebook::new(workflow, [Entry::new("", &self.name, reading, Author::Person, String::new())])
    }

    /// The smallest run that fits, or the one that is most `like` another; and notes on what it could not do.
    pub fn stage(
        &self,
        terrain: &Terrain,
        book: &Rulebook,
        like: Option<&Setting>,
    ) -> Result<(Example, Vec<String>), String> {
        let workflow = book.workflow;
        let scripts =
            self.calls.iter().map(|(id, results)| script(workflow, id, results)).collect::<Result<Vec<_>, _>>()?;
        let start = Record::new(book, &book.watch, &terrain.input);
        let mut solver = terrain.solver().map_err(|clash| format!("the workflow admits no input: {clash}"))?;
        let is_possible =
            start.input_conditions(0).all(|it| solver.assume(&it, Assumption::Goal) != Verdict::Impossible);
        let exprs = book.watch.exprs(book);
        let mut stager = Stager {
            book,
            terrain,
            scripts: &scripts,
            like,
            familiar: like.map(|like| engine::run(workflow, like).outcomes.into_iter().collect()).unwrap_or_default(),
            memo: Memo::minding(terrain, exprs.iter().map(|(step, expr)| (*step, expr))),
            seen: FxHashSet::default(),
            best: None,
            at: (Progress::new(start), Rc::new(vec![0; scripts.len()])),
        };
        for breadth in [Breadth::Narrow, Breadth::Long, Breadth::Wide] {
            if is_possible && stager.best.as_ref().is_none_or(|best| best.misses.0 > 0) {
                stager.seen.clear();
                let (at, mut explorer) = (stager.mark(), Explorer::new(terrain));
                explorer.search(&mut solver, &mut stager, breadth, STEPS);
                stager.rewind(&at);
            }
        }
        let Staged { setting, made, .. } = stager.best.ok_or("no run of the workflow was found that fits it")?;
        let short = scripts.iter().zip(made).filter(|((_, statuses), made)| *made < statuses.len());
        let notes = short.map(|((node, statuses), made)| {
            format!("the workflow calls `{}` only {}, not {}", workflow[*node].id, plural(made, "time"), statuses.len())
        });
        let notes = notes.collect();
        Ok((example(book, setting), notes))
    }
}

fn script(workflow: &Workflow, id: &str, results: &[String]) -> Result<(NodeId, Vec<Value>), String> {
    let is_outside = |node: &NodeId| matches!(workflow[*node].mock, Mockable::Required(_));
    let outside = || workflow.node_ids().filter(is_outside).map(|node| workflow[node].id.as_str());
    let node = workflow.find(id).filter(is_outside);
    let node = node.ok_or_else(|| format!("`{id}` is no outside step; {}", suggest(id, outside())))?;
    let statuses = workflow[node].mock.replies().map_or(&[][..], |replies| &replies.statuses);
    let status = |result: &String| {
        let own = if result == "success" { statuses.first() } else { statuses.iter().find(|own| *own == result) };
        own.map(Value::from).ok_or_else(|| format!("`{id}` is never {result}; it is {}", listed(statuses, "or")))
    };
    Ok((node, results.iter().map(status).collect::<Result<_, _>>()?))
}

fn example(book: &Rulebook, setting: Setting) -> Example {
    let (run, demands) = (book.replay(&setting), book.clauses[0].demands.clone());
    let unmet: Vec<usize> =
        demands.clone().filter(|demand| run.as_ref().is_some_and(|run| !run.judge(*demand).met.is_true())).collect();
    let trail = Trail::of(book, &setting);
    let spare =
        run.iter().flat_map(|run| unmet.iter().flat_map(|it| trail.spare_nodes(*it, trail.fault(*it, run).step)));
    Example {
        requirement: String::new(),
        text: String::new(),
        side: if unmet.is_empty() { Side::Inside } else { Side::Breaks },
        effects: demands.clone().map(|demand| book.demands[demand].effect.clone()).collect(),
        circumstances: String::new(),
        spare: spare.collect(),
        demands: demands.collect(),
        shows: Condition::All(Vec::new()),
        setting,
    }
}

struct Staged {
    /// The calls that were not made, the values that are unlike the other run's, and its size.
    misses: (usize, usize, Size),
    made: Vec<usize>,
    setting: Setting,
}

struct Stager<'a> {
    book: &'a Rulebook<'a>,
    terrain: &'a Terrain<'a>,
    scripts: &'a [(NodeId, Vec<Value>)],
    like: Option<&'a Setting>,
    /// The outcomes of that run.
    familiar: FxHashSet<OutcomeId>,
    memo: Memo<'a>,
    seen: FxHashSet<u64>,
    best: Option<Staged>,
    /// With how many calls of each script have been made.
    at: (Progress<'a>, Rc<Vec<usize>>),
}

impl Stager<'_> {
    /// `false` if the run has left a script, or gone round a loop too often.
    fn follow(&mut self, scene: &mut Scene) -> bool {
        let events = scene.machine.events();
        for event in &events[self.at.0.events..] {
            if let Event::Called(call) = event
                && let Some(at) = self.scripts.iter().position(|(node, _)| *node == call.node)
                && let Some(status) = self.scripts[at].1.get(self.at.1[at])
            {
                Rc::make_mut(&mut self.at.1)[at] += 1;
                if scene.solver.assume(&call.reply.field("status").same(status), Assumption::Goal)
                    == Verdict::Impossible
                {
                    return false;
                }
            }
        }
        let longest = self.scripts.iter().map(|(_, statuses)| statuses.len()).max().unwrap_or(0);
        self.at.0.follow(events, (longest + SPARE_VISITS) as u32)
    }

    /// That each value is the one which the other run has.
    fn likenesses(&self, events: &[Event]) -> Vec<Value> {
        let (Some(like), mut wishes) = (self.like, Vec::new()) else { return Vec::new() };
        likenesses(&self.terrain.input, &like.input, &mut wishes);
        likenesses(&self.terrain.setup, &like.setup, &mut wishes);
        let mut counts = vec![0; self.book.workflow.nodes.len()];
        for call in events.iter().filter_map(|event| if let Event::Called(call) = event { Some(call) } else { None }) {
            let mocks = like.mocks.get(&self.book.workflow[call.node].id).filter(|_| call.reply.is_term());
            if let Some(mock) = mocks.and_then(|mocks| mocks.for_call(counts[call.node.0])) {
                likenesses(&call.reply, &mock.reply(), &mut wishes);
            }
            counts[call.node.0] += 1;
        }
        wishes
    }
}

fn likenesses(place: &Value, known: &Value, wishes: &mut Vec<Value>) {
    match known {
        Value::Missing => {}
        Value::Object(fields) => fields.iter().for_each(|(key, value)| likenesses(&place.field(key), value, wishes)),
        value => wishes.push(place.same(value)),
    }
}

impl<'a> Guide for Stager<'a> {
    type Mark = (Progress<'a>, Rc<Vec<usize>>);

    fn mark(&self) -> Self::Mark {
        self.at.clone()
    }

    fn rewind(&mut self, mark: &Self::Mark) {
        self.at = mark.clone();
    }

    fn arrive(&mut self, scene: &mut Scene) -> Flow {
        if !self.follow(scene) {
            return Flow::Back;
        }
        if !scene.machine.next_step().is_some_and(|step| matches!(self.book.workflow[step].action, Action::Branch(_))) {
            return Flow::On;
        }
        let (settled, values) = self.at.0.record.contents();
        let state = self.memo.digest(scene, (settled, &self.at.1, self.at.0.size.mishaps), values);
        if self.seen.insert(state) { Flow::On } else { Flow::Back }
    }

    fn finish(&mut self, scene: &mut Scene, ending: Ending) -> Flow {
        let run = self.follow(scene).then(|| Finished::of(Record::clone(&self.at.0.record), &ending)).flatten();
        let fits = |run: &Finished| run.truth(&self.book.clauses[0].applies);
        let is_called = !self.at.1.contains(&0);
        let Some(run) = run.filter(|run| is_called && scene.solver.assume_if_possible(&fits(run), Assumption::Goal))
        else {
            return Flow::Back;
        };
        let unmade = self.scripts.iter().zip(self.at.1.iter()).map(|((_, statuses), made)| statuses.len() - made).sum();
        let wishes = self.likenesses(scene.machine.events());
        let unlike = wishes.iter().filter(|wish| !scene.solver.assume_if_possible(wish, Assumption::Goal)).count();
        let misses = (unmade, unlike, self.at.0.size);
        if self.best.as_ref().is_none_or(|best| misses < best.misses)
            && let Ok(setting) = witness(self.terrain, scene, &run, fits)
        {
            self.best = Some(Staged { misses, made: self.at.1.to_vec(), setting });
        }
        Flow::Back
    }

    fn order(&mut self, step: StepId, options: &mut Vec<usize>) {
        let asked = conjuncts(&self.book.clauses[0].applies).iter().flat_map(Condition::steps);
        let scripted = self.scripts.iter().map(|(node, _)| self.book.workflow[*node].id.as_str());
        let mut awaited: Vec<&str> = asked.filter(|step| !self.at.0.record.has_reached(step)).collect();
        awaited.extend(scripted.zip(self.at.1.iter()).filter(|(_, made)| **made == 0).map(|(id, _)| id));
        options.sort_by_cached_key(|&option| {
            let (strays, is_unusual) = toward(self.book, self.terrain, &awaited, step, option);
            let is_familiar =
                self.terrain.outcomes_ahead(step, option).iter().any(|(_, it)| self.familiar.contains(it));
            (strays, !is_familiar, is_unusual)
        });
    }

    fn varies(&self, node: NodeId) -> bool {
        self.scripts.iter().any(|(own, _)| *own == node)
    }

    fn effort(&self) -> usize {
        self.memo.looked_at / 16
    }
}
