//! The `pairwise` goal: which pairs of choices a suite has, and cases for the others.

use rustc_hash::FxHashSet;

use super::array::{self, FREE, Level, Pin, Row};
use super::constraints::Ambiguous;
use super::model::Model;
use super::rows::{Generator, Recipe};
use crate::case::Setting;
use crate::coverage::{Gap, Tally};
use crate::engine;
use crate::explore::{Unmet, Witness};
use crate::solve::Obstacle;
use crate::source::Problem;

/// A row whose run does not reach one of its mocks leaves pairs for another round.
const MAX_ROUNDS: u64 = 12;

pub struct Pairwise {
    /// Of the cases as they are.
    pub tally: Tally,
    /// Runs that have the pairs which the cases lack, each with its choices in words.
    pub found: Vec<(Witness, Vec<String>)>,
    /// The pairs that these lack too.
    pub unmet: Vec<Gap>,
}

impl Model<'_> {
    pub fn pairwise(&self, cases: &[Setting]) -> Result<Pairwise, Problem> {
        if self.parameters.is_empty() {
            return Ok(Pairwise { tally: Tally::new(0, Vec::new()), found: Vec::new(), unmet: Vec::new() });
        }
        let ambiguous = Ambiguous::default();
        let explain = |refusal| self.explain(refusal, ambiguous);
        let mut space = self.space(self.constraints.iter(), ambiguous).map_err(explain)?;
        let mut audit = |rows: &[Row]| array::audit(&mut space, self.parameters.len().min(2), rows).map_err(explain);

        let mut cases: Vec<Setting> = cases.iter().map(|case| self.without_unused_mocks(case)).collect();
        let mut known = self.levels_of(&cases);
        let mut pairs: FxHashSet<[Pin; 2]> = known.iter().flat_map(|row| pairs_of(row)).collect();
        let before = audit(&known)?;
        let (mut left, mut found) = (before.clone(), Vec::new());
        let mut obstacle =
            Obstacle::Other("no run was found that has both; one may keep the other's mock from being called".into());
        for seed in 0..MAX_ROUNDS {
            if left.missing == 0 {
                break;
            }
            let rows = self.rows(&Recipe { generator: Generator::PAIRWISE, ambiguous, seed }, &cases)?.rows;
            let completed = self.complete(&rows).into_iter();
            let witnesses: Vec<Witness> =
                completed.filter_map(|witness| witness.map_err(|cause| obstacle = cause).ok()).collect();
            let settings: Vec<Setting> = witnesses.iter().map(|witness| witness.setting.clone()).collect();
            for (witness, row) in witnesses.into_iter().zip(self.levels_of(&settings)) {
                if pairs_of(&row).filter(|&pair| pairs.insert(pair)).count() > 0 {
                    let varying = pins_of(&row).filter(|&(parameter, _)| self.parameters[parameter].choices.len() > 1);
                    cases.push(witness.setting.clone());
                    found.push((witness, varying.map(|pin| self.in_words(pin)).collect()));
                    known.push(row);
                }
            }
            left = audit(&known)?;
        }

        let gap = |pins: &Vec<Pin>, unmet: Option<&Unmet>| {
            Gap::new(pins.iter().map(|&pin| self.in_words(pin)).collect::<Vec<_>>().join(" and "), unmet)
        };
        let unknown = Unmet::Unknown(obstacle);
        let gaps =
            before.first_missing.iter().map(|pins| gap(pins, left.first_missing.contains(pins).then_some(&unknown)));
        let tally = Tally {
            total: before.covered + before.missing + before.forbidden,
            uncovered: before.missing - left.missing,
            infeasible: before.forbidden,
            unknown: left.missing,
            ..Tally::new(before.covered, gaps.collect())
        };
        Ok(Pairwise { tally, found, unmet: left.first_missing.iter().map(|pins| gap(pins, Some(&unknown))).collect() })
    }

    /// A mock that the run never calls tests nothing.
    fn without_unused_mocks(&self, case: &Setting) -> Setting {
        let (workflow, mut case) = (self.terrain.workflow, case.clone());
        if self.parameters.iter().any(|parameter| parameter.place.node.is_some()) {
            let run = engine::run(workflow, &case);
            case.mocks.retain(|id, _| run.calls.iter().any(|call| workflow[call.node].id == *id));
        }
        case
    }

    fn in_words(&self, (parameter, level): Pin) -> String {
        let parameter = &self.parameters[parameter];
        format!("{} is {}", parameter.name, parameter.choices[usize::from(level)].name)
    }
}

fn pins_of(row: &[Level]) -> impl Iterator<Item = Pin> {
    row.iter().copied().enumerate().filter(|&(_, level)| level != FREE)
}

/// A lone parameter pairs with itself.
fn pairs_of(row: &[Level]) -> impl Iterator<Item = [Pin; 2]> {
    let partners = move |pin: Pin| pins_of(row).filter(move |other| other.0 > pin.0 || row.len() == 1);
    pins_of(row).flat_map(move |pin| partners(pin).map(move |other| [pin, other]))
}
