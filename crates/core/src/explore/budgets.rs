//! How many steps each kind of search may take. Budgets are counts and not times, so the same files give the same
//! answers on every machine.

/// The budget of steps for one kind of question.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// The fixed part of the number of steps that one search may take. The `passes` field adds a part that grows with
    /// the workflow's size.
    pub steps: usize,
    /// Extra steps for large workflows: one search also gets this many times the cost of running every step of the
    /// workflow once.
    pub passes: usize,
    /// The steps that are left for all the questions of this kind. No search starts once they are spent.
    pub left: usize,
}

impl Allowance {
    const fn new(steps: usize, passes: usize, left: usize) -> Self {
        Self { steps, passes, left }
    }

    /// Runs `search` with a quarter of the usual steps for one search, and charges what it spends to this allowance.
    pub(super) fn a_quarter_for<T>(&mut self, search: impl FnOnce(&mut Self) -> T) -> T {
        let mut quarter = Self::new(self.steps / 4, self.passes / 4, self.left);
        let result = search(&mut quarter);
        self.left = quarter.left;
        result
    }
}

/// The budget for each kind of question that the search answers.
#[derive(Clone, Copy, Debug)]
pub struct Budgets {
    /// The budget of the first, quick search for a goal, which also meets any other goals that it can on the way.
    pub first_try: Allowance,
    /// For a second search for a goal, which looks only at the part of the workflow that can affect the goal.
    pub second_try: Allowance,
    /// For finding a run that meets a goal and ends well, after finding one that crashes or is left waiting.
    pub better_ending: Allowance,
    /// The budget for finding a witness for a branch or a table's rule, or proving that it has none, after the first
    /// quick search has failed.
    pub goal: Allowance,
    /// The budget for finding a witness for a probe, or proving that it has none, after the first quick search has
    /// failed. It is small because probes are many, and each matters less than a branch.
    pub probe: Allowance,
    /// The budget for finding out whether a run can reach a decision at which no branch applies. It is small because
    /// that is seldom possible.
    pub dead_end: Allowance,
    /// The budget for proving a goal infeasible by looking only at the last few nodes before it.
    pub nearby_proof: Allowance,
    /// For listing the paths.
    pub paths: Allowance,
    /// Each time a path is found, the budget for listing paths grows by this many steps, so that a search which is
    /// making progress can go on.
    pub steps_per_path: usize,
    /// The budget for the branches that no run took while the paths were listed. It is spent on finding a run that
    /// takes each, or proving that none can.
    pub blocked_paths: Allowance,
    /// For finding the runs that crash on plausible data.
    pub crashes: Allowance,
    /// The budget for finding a run on which a mutant (a copy of the workflow with one deliberate change) behaves
    /// differently from the original.
    pub mutant: Allowance,
    /// For proving a requirement's rule.
    pub rule: Allowance,
    /// For finding the runs that serve as examples of a rule.
    pub examples: Allowance,
    /// Once a run has been found for a requirement's rule, a further search looks for a shorter one. This is the total
    /// of steps for those searches, over all rules.
    pub steps_for_smaller_runs: usize,
    pub best_run: Allowance,
}

impl Budgets {
    pub const DEFAULT: Self = Self {
        first_try: Allowance::new(1_000, 2, usize::MAX),
        second_try: Allowance::new(2_000, 8, usize::MAX),
        better_ending: Allowance::new(6_000, 8, 150_000),
        goal: Allowance::new(50_000, 60, 1_500_000),
        probe: Allowance::new(6_000, 12, 60_000),
        dead_end: Allowance::new(8_000, 4, 60_000),
        nearby_proof: Allowance::new(2_000, 0, 1_500_000),
        paths: Allowance::new(500_000, 1, usize::MAX),
        steps_per_path: 200,
        blocked_paths: Allowance::new(60_000, 20, 400_000),
        crashes: Allowance::new(10_000, 6, 30_000),
        mutant: Allowance::new(15_000, 10, 40_000),
        rule: Allowance::new(60_000, 60, 6_000_000),
        examples: Allowance::new(20_000, 60, 6_000_000),
        steps_for_smaller_runs: 150_000,
        best_run: Allowance::new(40_000, 10, 120_000),
    };

    /// The smaller budgets for the `check` command, which has to be fast enough to run on every save. It does not
    /// report what it cannot decide within them.
    pub const QUICK: Self = Self {
        goal: Allowance { left: 30_000, ..Self::DEFAULT.goal },
        probe: Allowance { left: 6_000, ..Self::DEFAULT.probe },
        dead_end: Allowance { left: 15_000, ..Self::DEFAULT.dead_end },
        nearby_proof: Allowance { left: 30_000, ..Self::DEFAULT.nearby_proof },
        ..Self::DEFAULT
    };
}
