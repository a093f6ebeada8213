//! How many steps each kind of search may take. They are counts, so the same files give the same answers everywhere.

/// The steps for one kind of question.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// For one search, beyond its `passes`.
    pub steps: usize,
    /// How many times a search may also go through the whole workflow.
    pub passes: usize,
    /// What is left for all the questions of the kind. No search starts once it is spent.
    pub left: usize,
}

impl Allowance {
    const fn new(steps: usize, passes: usize, left: usize) -> Self {
        Self { steps, passes, left }
    }

    /// Gives a search a quarter of the steps that one may take.
    pub(super) fn a_quarter_for<T>(&mut self, search: impl FnOnce(&mut Self) -> T) -> T {
        let mut quarter = Self::new(self.steps / 4, self.passes / 4, self.left);
        let result = search(&mut quarter);
        self.left = quarter.left;
        result
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Budgets {
    /// The first search for a goal, which picks up other goals on its way.
    pub first_try: Allowance,
    /// The same on the part of the workflow that can affect the goal, where the first has run out of steps.
    pub second_try: Allowance,
    /// A run that meets a goal and ends well, where one that crashes or waits has been found.
    pub better_ending: Allowance,
    /// A branch or a table's rule that the first search has not met.
    pub goal: Allowance,
    /// The same for a probe. Probes are many, and each matters less than a branch.
    pub probe: Allowance,
    /// The same for having no branch to take, which is seldom possible.
    pub dead_end: Allowance,
    /// A proof that starts a few nodes before its goal.
    pub nearby_proof: Allowance,
    /// Listing the paths, and the steps that each path which is found adds to that.
    pub paths: Allowance,
    pub steps_per_path: usize,
    /// Settling the ways that a listing of paths has found shut.
    pub shut_paths: Allowance,
    pub crashes: Allowance,
    /// Telling a mutant from the original.
    pub mutant: Allowance,
    /// Proving a rule, and finding the runs that show it.
    pub rule: Allowance,
    pub examples: Allowance,
    /// The steps that all the rules share for finding smaller runs than the first.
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
        shut_paths: Allowance::new(60_000, 20, 400_000),
        crashes: Allowance::new(10_000, 6, 30_000),
        mutant: Allowance::new(15_000, 10, 40_000),
        rule: Allowance::new(60_000, 60, 6_000_000),
        examples: Allowance::new(20_000, 60, 6_000_000),
        steps_for_smaller_runs: 150_000,
        best_run: Allowance::new(40_000, 10, 120_000),
    };

    /// For `check`, which runs on every save and reports only what it can settle.
    pub const QUICK: Self = Self {
        goal: Allowance { left: 30_000, ..Self::DEFAULT.goal },
        probe: Allowance { left: 6_000, ..Self::DEFAULT.probe },
        dead_end: Allowance { left: 15_000, ..Self::DEFAULT.dead_end },
        nearby_proof: Allowance { left: 30_000, ..Self::DEFAULT.nearby_proof },
        ..Self::DEFAULT
    };
}
