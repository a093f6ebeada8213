//! Turns a row of choices into a row of values, picking a random value for each choice that is a range or a pattern.

use fastrand::Rng;

use super::array::Level;
use super::choice::Choice;
use super::constraints::{Ambiguous, Conjunct};
use super::parameter::scope_of;
use super::parameter_model::ParameterModel;
use crate::expr::Value;
use crate::solve::Solver;

/// How many times random values are picked for a row's ranges and patterns. If they violate a constraint every time,
/// the solver is asked for values instead.
const MAX_DRAWS: usize = 100;

/// A parameter's value in one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub choice: String,
    pub value: Value,
}

pub struct ValueDrawer<'a> {
    model: &'a ParameterModel<'a>,
    /// The constraints that read a parameter with a range or a pattern among its choices. They must be checked again
    /// once random values have been picked.
    randomized_constraints: Vec<&'a Conjunct<'a>>,
    ambiguous: Ambiguous,
    rng: Rng,
}

impl<'a> ValueDrawer<'a> {
    pub fn new(model: &'a ParameterModel, ambiguous: Ambiguous, seed: u64) -> Self {
        let is_randomized = |at: usize| model.parameters[at].choices.iter().any(|choice| choice.value().is_none());
        let reads_randomized = |constraint: &&Conjunct| {
            scope_of(&constraint.term, &model.parameters).into_iter().flatten().any(is_randomized)
        };
        let randomized_constraints = model.constraints.iter().filter(reads_randomized).collect();
        Self { model, randomized_constraints, ambiguous, rng: Rng::with_seed(seed) }
    }

    /// Gives a value to each choice of `row`. Returns `None` if no values were found that meet the constraints.
    pub fn cells(&mut self, row: &[Level]) -> Option<Vec<Cell>> {
        let parameters = self.model.parameters.iter();
        let choices: Vec<&Choice> =
            parameters.zip(row).map(|(parameter, &level)| &parameter.choices[usize::from(level)]).collect();
        let values = match self.ambiguous {
            Ambiguous::Evaluate => self.draw(&choices).filter(|values| self.are_allowed(values)),
            _ => (0..MAX_DRAWS)
                .find_map(|_| self.draw(&choices).filter(|values| self.are_allowed(values)))
                .or_else(|| self.solve(&choices)),
        };
        Some(choices.iter().zip(values?).map(|(choice, value)| Cell { choice: choice.name.clone(), value }).collect())
    }

    /// Draws a value for each choice. A pattern may match texts that the field's schema forbids, so it gets several
    /// tries.
    fn draw(&mut self, choices: &[&Choice]) -> Option<Vec<Value>> {
        let values = self.model.parameters.iter().zip(choices).map(|(parameter, choice)| {
            let mut draws = (0..MAX_DRAWS * 10).map(|_| choice.draw(&mut self.rng));
            draws.find(|value| choice.value().is_some() || parameter.allows(value) && choice.includes(value).is_true())
        });
        values.collect()
    }

    fn are_allowed(&self, values: &[Value]) -> bool {
        let of_input = self.model.parameters.iter().zip(values).filter(|(parameter, _)| parameter.place.node.is_none());
        self.randomized_constraints.iter().all(|constraint| constraint.holds_for(of_input.clone()))
    }

    fn solve(&self, choices: &[&Choice]) -> Option<Vec<Value>> {
        let pairs = || self.model.parameters.iter().zip(choices);
        let chosen = pairs().map(|(parameter, choice)| choice.includes(&parameter.term));
        let mut solver = Solver::default();
        let condition =
            Value::all(chosen.chain(self.randomized_constraints.iter().map(|constraint| constraint.term.clone())));
        if !solver.assume_if_possible(&condition, ()) {
            return None;
        }
        let values = pairs()
            .map(|(parameter, choice)| choice.value().cloned().or_else(|| solver.example_of(&parameter.term).ok()));
        values.collect::<Option<Vec<_>>>().filter(|values| self.are_allowed(values))
    }
}
