//! The `pairwise` goal, that any two fields take every pair of their choices in some test case. Counts the pairs that a
//! suite covers, and finds cases for the others.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::array::{self, FREE, Level, Pin, Row};
use super::complete::{Completer, MockCalls};
use super::constraints::Ambiguous;
use super::parameter_model::ParameterModel;
use super::rows::{Generator, Recipe};
use crate::case::Setting;
use crate::coverage::{Gap, GoalTally};
use crate::engine;
use crate::explore::{Unmet, Witness};
use crate::solve::Obstacle;
use crate::source::Problem;

/// The total number of search steps for finding cases for individual missing pairs. Once it is spent, the remaining
/// pairs are reported as unknown.
const MAX_STEPS: usize = 2_000_000;
/// Each search for a test case counts as this many extra steps towards the limit `MAX_STEPS`, so that even very short
/// searches use up the budget.
const STEPS_OF_A_SEARCH: usize = 100;
/// After finding a test case for one missing pair of choices, the search tries to make it cover other missing pairs
/// too. It moves on once more than this many of those tries have failed.
const MAX_MISFITS: usize = 12;

pub struct Pairwise {
    /// How many pairs the existing cases cover.
    pub tally: GoalTally,
    /// New inputs and mocks that cover pairs of field values which the existing cases lack. Each comes with
    /// descriptions of its values, such as "tier is gold".
    pub found: Vec<(Witness, Vec<String>)>,
    /// The pairs that neither the existing cases nor the new witnesses cover.
    pub unmet: Vec<Gap>,
}

impl ParameterModel<'_> {
    pub fn pairwise(&self, cases: &[Setting]) -> Result<Pairwise, Problem> {
        if self.parameters.is_empty() {
            return Ok(Pairwise { tally: GoalTally::new(0, Vec::new()), found: Vec::new(), unmet: Vec::new() });
        }
        let recipe = Recipe { generator: Generator::PAIRWISE, ambiguous: Ambiguous::Include, seed: 0 };
        let cases: Vec<Setting> = cases.iter().map(|case| self.without_unused_mocks(case)).collect();
        let space = self.space(self.constraints.iter(), recipe.ambiguous);
        let audit =
            space.and_then(|mut space| array::audit(&mut space, self.parameters.len().min(2), &self.levels_of(&cases)));
        let audit = audit.map_err(|refusal| self.explain(refusal, recipe.ambiguous))?;

        let mut search = PairSearch {
            model: self,
            completer: Completer::new(self),
            open: audit.missing.iter().cloned().collect(),
            found: Vec::new(),
        };
        let witnesses: Vec<Witness> = self.complete(&self.rows(&recipe, &cases)?.rows).into_iter().flatten().collect();
        let rows = self.levels_of(&witnesses.iter().map(|witness| witness.setting.clone()).collect::<Vec<_>>());
        witnesses.into_iter().zip(rows).for_each(|(witness, row)| search.keep(witness, &row));
        // Some pairs of values may still be uncovered: a generated row can set a node's mock although its run never
        // reaches that node. For each such pair, search for a run that does use both values.
        let mut obstacles = FxHashMap::default();
        for (at, pair) in audit.missing.iter().enumerate() {
            if let Err(obstacle) = search.seek(pair, &audit.missing[at + 1..]) {
                obstacles.insert(pair, Unmet::Unknown(obstacle));
            }
        }

        obstacles.retain(|pair, _| search.open.contains(*pair));
        let gap = |pair: &Vec<Pin>| Gap::new(self.in_words(pair.iter().copied()).join(" and "), obstacles.get(pair));
        let tally = GoalTally::new(audit.covered, audit.missing.iter().map(gap).collect());
        Ok(Pairwise {
            tally: GoalTally { total: tally.total + audit.forbidden, infeasible: audit.forbidden, ..tally },
            unmet: audit.missing.iter().filter(|pair| obstacles.contains_key(pair)).map(gap).collect(),
            found: search.found,
        })
    }

    /// Removes the mocks that the case's run never calls, since they test nothing.
    fn without_unused_mocks(&self, case: &Setting) -> Setting {
        let (workflow, mut case) = (self.space.workflow, case.clone());
        if self.parameters.iter().any(|parameter| parameter.place.node.is_some()) {
            let run = engine::run(workflow, &case);
            case.mocks.retain(|id, _| run.calls.iter().any(|call| workflow[call.node].id == *id));
        }
        case
    }

    fn in_words(&self, pins: impl Iterator<Item = Pin>) -> Vec<String> {
        let pins = pins.map(|(parameter, level)| (&self.parameters[parameter], usize::from(level)));
        pins.map(|(parameter, level)| format!("{} is {}", parameter.name, parameter.choices[level].name)).collect()
    }
}

/// Collects witnesses for the pairs that no case covers yet.
struct PairSearch<'m, 'w> {
    model: &'m ParameterModel<'w>,
    completer: Completer<'w>,
    open: FxHashSet<Vec<Pin>>,
    found: Vec<(Witness, Vec<String>)>,
}

impl PairSearch<'_, '_> {
    /// Adds `witness` to the results if it covers a pair of choices that is still missing, and marks those pairs as
    /// covered. `row` holds the choice that the witness has for each parameter. If there is only one parameter, each of
    /// its choices is treated as a pair.
    fn keep(&mut self, witness: Witness, row: &[Level]) {
        let pins: Vec<Pin> = row.iter().copied().enumerate().filter(|&(_, level)| level != FREE).collect();
        let before = self.open.len();
        for (at, &pin) in pins.iter().enumerate() {
            self.open.remove(&[pin][..]);
            pins[at + 1..].iter().for_each(|&other| _ = self.open.remove(&[pin, other][..]));
        }
        if self.open.len() < before {
            let varying = pins.into_iter().filter(|&(parameter, _)| self.model.parameters[parameter].choices.len() > 1);
            self.found.push((witness, self.model.in_words(varying)));
        }
    }

    /// Searches for a test case that has the two choices in `pair`, unless one has been found already, and adds it to
    /// the results. To keep the suite small, it tries to make the same case cover the missing pairs in `others` too.
    /// The error says why no case was found.
    fn seek(&mut self, pair: &[Pin], others: &[Vec<Pin>]) -> Result<(), Obstacle> {
        if !self.open.contains(pair) {
            return Ok(());
        }
        let mut pins: BTreeMap<usize, Level> = pair.iter().copied().collect();
        let (mut witness, mut row) = self.run_with(&pins)?;
        let mut misfits = 0;
        for other in others {
            let agrees = other.iter().all(|(parameter, level)| pins.get(parameter).is_none_or(|own| own == level));
            if !agrees || !self.open.contains(other) {
                continue;
            }
            let more = pins.clone().into_iter().chain(other.iter().copied()).collect();
            if other.iter().any(|&(parameter, level)| row[parameter] != level) {
                match self.run_with(&more) {
                    Ok(better) => (witness, row) = better,
                    Err(_) if misfits == MAX_MISFITS => break,
                    Err(_) => {
                        misfits += 1;
                        continue;
                    }
                }
            }
            pins = more;
        }
        self.keep(witness, &row);
        Ok(())
    }

    fn run_with(&mut self, pins: &BTreeMap<usize, Level>) -> Result<(Witness, Row), Obstacle> {
        self.completer.steps += STEPS_OF_A_SEARCH;
        if self.completer.steps > MAX_STEPS {
            return Err(Obstacle::Budget);
        }
        let wanted = pins.iter().map(|(&parameter, &level)| {
            let parameter = &self.model.parameters[parameter];
            (parameter, parameter.choices[usize::from(level)].includes(&parameter.term))
        });
        let witness = self.completer.run(wanted, MockCalls::Required)?;
        let row = self.model.levels_of(std::slice::from_ref(&witness.setting)).concat();
        if pins.iter().all(|(&parameter, &level)| row[parameter] == level) {
            Ok((witness, row))
        } else {
            Err(Obstacle::Other("no case was found to have both; a mock that fails has no output".into()))
        }
    }
}
