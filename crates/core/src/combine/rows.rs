//! Runs the chosen generator on a parameter model, and returns rows of values.

use indexmap::IndexSet;
use serde::Serialize;

use super::array::{self, FREE, Formula, Level, MAX_ROWS, NWise, Random, Refusal, RowSpace};
use super::choice::Choice;
use super::constraints::{Ambiguous, Conjunct, refuter};
use super::draw::{Cell, ValueDrawer};
use super::field_place::with_field;
use super::parameter_model::ParameterModel;
use crate::case::Setting;
use crate::expr::{Object, Value};
use crate::source::{Problem, listed, plural};

#[derive(Clone, Debug, PartialEq)]
pub enum Generator {
    /// Generates rows that cover `coverage` percent of the combinations of choices for any `n` parameters. `n` defaults
    /// to 2, or to 1 if there is only one parameter.
    NWise {
        n: Option<usize>,
        coverage: f64,
    },
    Cartesian,
    Random {
        length: usize,
        duplicates: bool,
        adaptive: bool,
    },
    /// Generates nothing new: the rows are the saved cases of the named suites, or of every suite if none is named.
    Static {
        suites: Vec<String>,
    },
}

impl Generator {
    pub const PAIRWISE: Self = Self::NWise { n: None, coverage: 100.0 };
}

/// The options for generating rows of test data: the method, such as pairwise or random, what to do with a range of
/// values that only partly meets a constraint, and the random seed.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub generator: Generator,
    pub ambiguous: Ambiguous,
    pub seed: u64,
}

#[derive(Debug)]
pub struct Rows {
    pub rows: Vec<Vec<Cell>>,
    /// How many combinations the rows cover. Only the n-wise generator reports this.
    pub tuples: Option<Tuples>,
    /// The number of rows that were dropped because the random values picked for their ranges or patterns violated a
    /// constraint.
    pub dropped: usize,
}

/// How many combinations of the choices of `n` parameters the constraints allow, and how many of them are covered.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tuples {
    pub n: usize,
    pub total: usize,
    pub covered: usize,
}

impl ParameterModel<'_> {
    /// Generates the rows. `Generator::Static` returns the `saved` cases as rows, and `Generator::NWise` skips the
    /// combinations that they already cover.
    pub fn rows(&self, recipe: &Recipe, saved: &[Setting]) -> Result<Rows, Problem> {
        if self.parameters.is_empty() {
            let problem = Problem::error("this workflow has no fields to combine");
            return Err(problem.help("declare its input, or vary the outcomes of its mocks with `--mock all`"));
        }
        let explain = |refusal| self.explain(refusal, recipe.ambiguous);
        let space = || self.space(self.constraints.iter(), recipe.ambiguous).map_err(explain);
        let (seed, mut tuples) = (recipe.seed, None);
        let levels = match recipe.generator {
            Generator::Static { .. } => return Ok(Rows { rows: self.rows_of(saved), tuples: None, dropped: 0 }),
            Generator::Cartesian => array::cartesian(&mut space()?),
            Generator::Random { length, duplicates, adaptive } => {
                array::random(&mut space()?, &Random { length, duplicates, adaptive, seed })
            }
            Generator::NWise { n, coverage } => {
                let n = self.strength(n, coverage)?;
                let request = NWise { strength: n, percent: coverage, given: &self.levels_of(saved), seed };
                array::nwise(&mut space()?, &request).map(|covering| {
                    tuples = Some(Tuples { n, total: covering.total, covered: covering.covered });
                    covering.rows
                })
            }
        };
        let levels = levels.map_err(explain)?;
        let mut drawer = ValueDrawer::new(self, recipe.ambiguous, seed);
        let (kept, rows): (Vec<_>, Vec<_>) =
            levels.iter().filter_map(|row| Some((row.clone(), drawer.cells(row)?))).unzip();
        let dropped = levels.len() - rows.len();
        if dropped > 0
            && let Some(tuples) = &mut tuples
        {
            let all = [kept, self.levels_of(saved)].concat();
            tuples.covered = array::count_covered(&self.levels(), tuples.n, &all).map_err(explain)?;
        }
        Ok(Rows { rows, tuples, dropped })
    }

    /// Turns a row into one nested object, so that the parameter `address.city` becomes `{ address: { city: … } }`.
    pub fn object_of(&self, row: &[Cell]) -> Value {
        let mut fields = Object::default();
        for (parameter, cell) in self.parameters.iter().zip(row).filter(|(_, cell)| !cell.value.is_missing()) {
            let field = fields.entry(parameter.keys[0].clone()).or_default();
            *field = with_field(std::mem::take(field), &parameter.keys[1..], cell.value.clone());
        }
        Value::Object(fields.into())
    }

    fn levels(&self) -> Vec<usize> {
        self.parameters.iter().map(|parameter| parameter.choices.len()).collect()
    }

    fn strength(&self, n: Option<usize>, coverage: f64) -> Result<usize, Problem> {
        let count = self.parameters.len();
        match n.unwrap_or(count.min(2)) {
            _ if !(coverage > 0.0 && coverage <= 100.0) => {
                Err(Problem::error(format!("coverage is {coverage}, which is not a percentage"))
                    .help("give a number above 0, up to 100"))
            }
            n if (1..=count).contains(&n) => Ok(n),
            n => Err(Problem::error(format!("n is {n}, but `{}` has {}", self.subject, plural(count, "parameter")))
                .help(format!("give an n from 1 to {count}"))),
        }
    }

    pub(super) fn space<'a>(
        &'a self,
        constraints: impl Iterator<Item = &'a Conjunct<'a>>,
        ambiguous: Ambiguous,
    ) -> Result<RowSpace<'a>, Refusal> {
        let levels = self.levels();
        let lowered =
            |constraint: &'a Conjunct| Some((constraint, constraint.formula(&self.parameters, &levels, ambiguous)?));
        let (constraints, formulas) = constraints.filter_map(lowered).unzip();
        RowSpace::new(levels, Formula::All(formulas), refuter(&self.parameters, constraints))
    }

    /// Turns each test case into a row that holds, for each parameter, the index of the choice that the case's value
    /// counts as. The cell is `FREE` (empty) if there is no such choice.
    pub(super) fn levels_of(&self, cases: &[Setting]) -> Vec<array::Row> {
        if cases.is_empty() {
            return Vec::new();
        }
        let mut rows = vec![Vec::new(); cases.len()];
        for parameter in &self.parameters {
            let classify = parameter.classifier();
            for (row, case) in rows.iter_mut().zip(cases) {
                let level = parameter.place.value_in(self.space.workflow, case).and_then(|value| classify(&value));
                row.push(level.map_or(FREE, |level| level as Level));
            }
        }
        rows
    }

    fn rows_of(&self, cases: &[Setting]) -> Vec<Vec<Cell>> {
        let row_of = |(case, levels): (&Setting, array::Row)| {
            let cells = self.parameters.iter().zip(levels).map(|(parameter, level)| {
                let value = parameter.place.value_in(self.space.workflow, case).unwrap_or_default();
                let choice =
                    parameter.choices.get(usize::from(level)).cloned().unwrap_or_else(|| Choice::of(value.clone()));
                Cell { choice: choice.name, value }
            });
            cells.collect()
        };
        cases.iter().zip(self.levels_of(cases)).map(row_of).collect()
    }

    pub(super) fn explain(&self, refusal: Refusal, ambiguous: Ambiguous) -> Problem {
        let (message, help) = match refusal {
            Refusal::Contradiction => (
                format!("no combination of the choices meets {}", self.clash(ambiguous)),
                "add choices that do, or leave out a constraint",
            ),
            Refusal::Undecided => (
                "the constraints are too tangled to tell which combinations they allow".to_owned(),
                "leave out some of them",
            ),
            Refusal::TooManyRows => {
                (format!("that makes more than {MAX_ROWS} rows"), "ask for a smaller n or length, or use fewer choices")
            }
            Refusal::TooManyTuples => (
                format!("that makes more than {} combinations to cover", array::MAX_TUPLES),
                "ask for a smaller n, or use fewer choices",
            ),
        };
        Problem::error(message).help(help)
    }

    /// Called when no row satisfies all the constraints. Returns a phrase for the error message, such as "the
    /// constraints `a` and `b`", that names only those needed for the contradiction.
    fn clash(&self, ambiguous: Ambiguous) -> String {
        let mut needed: IndexSet<&str> = self.constraints.iter().map(|constraint| constraint.name.as_str()).collect();
        for name in needed.clone() {
            let others =
                self.constraints.iter().filter(|other| other.name != name && needed.contains(other.name.as_str()));
            if self.space(others, ambiguous).err() == Some(Refusal::Contradiction) {
                needed.shift_remove(name);
            }
        }
        let noun = if needed.len() == 1 { "constraint" } else { "constraints" };
        format!("the {noun} {}", listed(needed.iter().map(|name| format!("`{name}`")), "and"))
    }
}
