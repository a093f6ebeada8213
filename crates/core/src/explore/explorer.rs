//! Searches for the run that a `Guide` asks for. It repeats the search with looser limits (more loop passes, other list
//! lengths and so on) until it finds such a run, or has tried every possible run and so proved that there is none.

use std::cell::OnceCell;
use std::fmt;

use super::bounds::{Bounds, LeftOut};
use super::search::MidRunStart;
use super::space::slice::Slice;
use super::{Allowance, Clash, Freedoms, Guide, Question, Search, SearchSpace, Solver};
use crate::solve::Obstacle;
use crate::workflow::{Action, Graph, StepId};

#[derive(Clone, Debug)]
pub enum Answer {
    /// The guide has found what it seeks, and holds the result.
    Found,
    Impossible(Impossible),
    /// Nothing was found, but some runs were not searched.
    Incomplete(Obstacle),
}

/// A proof that no run of the workflow does what a search was looking for, with the contradicting conditions that
/// explain why. Only this module can make one.
#[derive(Clone, Debug)]
pub struct Impossible(Clash);

impl Impossible {
    pub fn clash(&self) -> &Clash {
        &self.0
    }

    /// Copies this proof with a different explanation. One search can prove several branches infeasible, each because
    /// of its own contradicting conditions.
    pub(super) fn because(&self, clash: Clash) -> Self {
        Self(clash)
    }
}

impl fmt::Display for Impossible {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Answers any number of questions about one workflow.
pub struct Explorer<'s, 'w> {
    pub space: &'s SearchSpace<'w>,
    search: Search<'s, 'w>,
    solver: Solver,
    dominators: OnceCell<Vec<Option<StepId>>>,
}

impl<'s, 'w> Explorer<'s, 'w> {
    /// Makes an explorer for a workflow. Returns an error if the workflow's constraints on its input contradict one
    /// another, since no run is then possible.
    pub fn new(space: &'s SearchSpace<'w>) -> Result<Self, Impossible> {
        Ok(Self {
            space,
            search: Search::new(space),
            solver: space.solver().map_err(Impossible)?,
            dominators: OnceCell::new(),
        })
    }

    /// First tries to prove that no run does what the guide seeks. If that cannot be proved, searches for such a run.
    pub fn settle<G: Guide>(&mut self, guide: &mut G, allowance: &mut Allowance) -> Answer {
        self.prove(guide, allowance).map_or_else(|| self.find_witness(guide, allowance), Answer::Impossible)
    }

    /// Tries to prove that no run is what the guide seeks, using approximate searches. The first takes account only of
    /// the decisions that lead to the steps in question, and each later one takes account of more.
    pub fn prove<G: Guide>(&mut self, guide: &mut G, allowance: &mut Allowance) -> Option<Impossible> {
        let question = guide.question();
        let bounds = Bounds { freedoms: question.covers, ..Bounds::APPROXIMATE };
        let slices = question.focus.iter().flat_map(|focus| Slice::widening(self.space, focus));
        for slice in slices.map(Some).chain([None]) {
            if allowance.left == 0 || !question.can_be_approximated {
                break;
            }
            let before = allowance.left;
            if self.search.run(&mut self.solver, guide, &question, bounds, slice.as_ref(), allowance).is_nothing() {
                return Some(Impossible(guide.clash()));
            }
            // This search used its whole budget. The next would track more conditions and so be larger still, so give
            // up.
            if before - allowance.left >= allowance.steps {
                break;
            }
        }
        None
    }

    /// Searches for a witness several times, with looser limits each time, such as more loop passes or other list
    /// lengths. A set of limits is skipped if it would allow none of the runs that an earlier search had to leave out.
    pub fn find_witness<G: Guide>(&mut self, guide: &mut G, allowance: &mut Allowance) -> Answer {
        let question = guide.question();
        if allowance.a_quarter_for(|short| self.search_usual_runs_by_slice(guide, short)) {
            return Answer::Found;
        }
        let mut attempts: Vec<(Bounds, LeftOut)> = Vec::new();
        for widest in Bounds::FOR_WITNESSES {
            let bounds = Bounds { freedoms: widest.freedoms & question.tries & question.covers, ..widest };
            if allowance.left == 0
                || !attempts.iter().all(|(own, left_out)| left_out.could_be_seen_within(*own, bounds))
            {
                continue;
            }
            // If an earlier, narrower search already ran out of steps, a wider one is unlikely to finish, so it gets
            // only a quarter of the budget.
            let is_short = attempts.iter().any(|(_, left_out)| left_out.is_unfinished);
            let mut search = |allowance: &mut Allowance| self.search_within(guide, &question, bounds, allowance);
            match if is_short { allowance.a_quarter_for(search) } else { search(allowance) } {
                Ok(answer) => return answer,
                Err(left_out) => attempts.push((bounds, left_out)),
            }
        }
        // No search gave an answer. The reason shown to the user comes from the search that was closest to complete.
        let left_out = attempts.iter().map(|(_, left_out)| left_out);
        let least = left_out
            .min_by_key(|it| (it.doubt.is_none(), it.is_unfinished, it.freedoms.count(), std::cmp::Reverse(it.passes)));
        Answer::Incomplete(least.map_or(Obstacle::Budget, LeftOut::obstacle))
    }

    /// Runs one search that tries nothing unusual (no other list lengths, orders of parallel work or rare mocks). If it
    /// finds neither a witness nor a proof, the error says which runs it skipped.
    pub(super) fn search_usual_runs<G: Guide>(
        &mut self,
        guide: &mut G,
        allowance: &mut Allowance,
    ) -> Result<Answer, LeftOut> {
        let question = guide.question();
        self.search_within(guide, &question, Bounds::new(Freedoms::NONE, 3), allowance)
    }

    /// A shortcut for large workflows: runs one search that tries nothing unusual, and that treats two states as the
    /// same if they agree on the data of the decisions leading to what is sought. Returns whether the guide found it.
    /// For a small workflow it returns `false` without searching.
    pub(super) fn search_usual_runs_by_slice<G: Guide>(&mut self, guide: &mut G, allowance: &mut Allowance) -> bool {
        let question = guide.question();
        let slice = question.focus.as_ref().and_then(|focus| Slice::for_a_witness(self.space, focus));
        if slice.is_none() || allowance.left == 0 {
            return false;
        }
        self.search.run(&mut self.solver, guide, &question, Bounds::FOR_WITNESSES[0], slice.as_ref(), allowance);
        guide.has_found()
    }

    fn search_within<G: Guide>(
        &mut self,
        guide: &mut G,
        question: &Question,
        bounds: Bounds,
        allowance: &mut Allowance,
    ) -> Result<Answer, LeftOut> {
        let left_out = self.search.run(&mut self.solver, guide, question, bounds, None, allowance);
        if guide.has_found() {
            Ok(Answer::Found)
        } else if left_out.is_nothing() {
            Ok(Answer::Impossible(Impossible(guide.clash())))
        } else {
            Err(left_out)
        }
    }

    /// Tries to prove that the guide cannot find what it seeks at any of the steps in `targets`. Each search starts
    /// `nodes` nodes before its target with every variable unknown, so the proof holds whatever happened earlier.
    pub(super) fn prove_nearby<G: Guide>(
        &mut self,
        guide: &mut G,
        targets: &[StepId],
        nodes: usize,
        allowance: &mut Allowance,
    ) -> Option<Impossible> {
        let (workflow, graph) = (self.space.workflow, &self.space.graph);
        let dominators = self.dominators.get_or_init(|| graph.dominators(workflow.start));
        let question = Question { merges: false, ..guide.question() };
        let bounds = Bounds { passes: 2, ..Bounds::APPROXIMATE };
        for &target in targets {
            let before = std::iter::successors(Some(target), |step| dominators[step.0]);
            let start = before.filter(|step| matches!(workflow[*step].action, Action::Enter { .. })).nth(nodes - 1)?;
            let to_target = graph.distances_to_through([target], |step| step != start);
            self.search.mid_run_start = Some(MidRunStart { step: start, to_target });
            let left_out = self.search.run(&mut self.solver, guide, &question, bounds, None, allowance);
            self.search.mid_run_start = None;
            if !left_out.is_nothing() {
                return None;
            }
        }
        (!targets.is_empty()).then(|| Impossible(guide.clash()))
    }
}

/// Tells which steps no run can reach, because every way to them goes through a branch that is proved infeasible. It
/// holds each step's distance from the start when those branches are avoided, which is `Graph::UNREACHABLE` for such a
/// step.
pub(super) struct DeadSteps(Vec<u32>);

impl DeadSteps {
    pub fn behind<'p>(space: &SearchSpace, proof_at: impl Fn(StepId) -> Option<&'p Impossible>) -> Self {
        Self(space.graph.distances_from([space.workflow.start], |step| proof_at(step).is_none()))
    }

    /// Returns a proof of infeasibility if no run can reach any of `steps`.
    pub fn include_all(&self, steps: &[StepId]) -> Option<Impossible> {
        steps.iter().all(|step| self.0[step.0] == Graph::UNREACHABLE).then(|| Impossible(Clash::default()))
    }
}
