//! Gives values to the choices of a row, drawing those that are randomized.

use fastrand::Rng;

use super::array::Level;
use super::choice::Choice;
use super::constraints::{Ambiguous, Conjunct};
use super::parameter::scope_of;
use super::parameter_model::ParameterModel;
use super::rows::{Cell, Recipe};
use crate::expr::Value;
use crate::solve::Solver;

/// How often a row's randomized values are drawn before the solver is asked for some that fit.
const MAX_DRAWS: usize = 100;

pub struct Drawer<'a> {
    model: &'a ParameterModel<'a>,
    /// The constraints that read a parameter with randomized choices.
    doubtful: Vec<&'a Conjunct<'a>>,
    ambiguous: Ambiguous,
    rng: Rng,
}

impl<'a> Drawer<'a> {
    pub fn new(model: &'a ParameterModel, recipe: &Recipe) -> Self {
        let is_randomized = |at: usize| model.parameters[at].choices.iter().any(|choice| choice.value().is_none());
        let is_doubtful = |constraint: &&Conjunct| {
            scope_of(&constraint.term, &model.parameters).into_iter().flatten().any(is_randomized)
        };
        let doubtful = model.constraints.iter().filter(is_doubtful).collect();
        Self { model, doubtful, ambiguous: recipe.ambiguous, rng: Rng::with_seed(recipe.seed) }
    }

    /// `None` if the values break a constraint.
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

    /// A pattern may be wider than its field's schema, so each value gets several draws.
    fn draw(&mut self, choices: &[&Choice]) -> Option<Vec<Value>> {
        let values = self.model.parameters.iter().zip(choices).map(|(parameter, choice)| {
            let mut draws = (0..MAX_DRAWS * 10).map(|_| choice.draw(&mut self.rng));
            draws.find(|value| choice.value().is_some() || parameter.allows(value) && choice.includes(value).is_true())
        });
        values.collect()
    }

    fn are_allowed(&self, values: &[Value]) -> bool {
        let of_input = self.model.parameters.iter().zip(values).filter(|(parameter, _)| parameter.place.node.is_none());
        self.doubtful.iter().all(|constraint| constraint.holds_for(of_input.clone()))
    }

    fn solve(&self, choices: &[&Choice]) -> Option<Vec<Value>> {
        let pairs = || self.model.parameters.iter().zip(choices);
        let chosen = pairs().map(|(parameter, choice)| choice.includes(&parameter.term));
        let mut solver = Solver::default();
        let condition = Value::all(chosen.chain(self.doubtful.iter().map(|constraint| constraint.term.clone())));
        solver.assume_if_possible(&condition, ()).then_some(())?;
        let values = pairs()
            .map(|(parameter, choice)| choice.value().cloned().or_else(|| solver.example_of(&parameter.term).ok()));
        values.collect::<Option<Vec<_>>>().filter(|values| self.are_allowed(values))
    }
}
