//! Turns the workflow's named constraints on its input into tests of which choices may be combined in a row.

use super::array::{FREE, Formula, Level, Refuter};
use super::parameter::{Parameter, evaluate_for, scope_of, whole_of};
use crate::explore::SearchSpace;
use crate::expr::{Abandoned, Chooser, Concrete, Expr, Failure, Op, Text, Value, evaluate};
use crate::solve::{Feasibility, Solver};
use crate::source::{Problem, suggest};

/// What to do with a row that has a range or a pattern as a choice, when only some of its values meet a constraint. An
/// example is the range `1:9` under the constraint `n > 5`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ambiguous {
    /// Keep the row, and draw values that meet the constraint.
    #[default]
    Include,
    /// Treat the row as forbidden.
    Exclude,
    /// Pick random values from the row's ranges and patterns only once, and drop the row if they violate a constraint.
    Evaluate,
}

impl Ambiguous {
    pub const WORDS: [&str; 3] = ["include", "exclude", "evaluate"];

    /// The variant that `word` names, ignoring case. An unknown word means `Include`.
    pub fn named(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            "exclude" => Self::Exclude,
            "evaluate" => Self::Evaluate,
            _ => Self::Include,
        }
    }
}

/// One part of a constraint that is split at `and`, such as `a > 0` in `a > 0 and b > 0`. A constraint that is not
/// split is a single part.
pub struct Conjunct<'w> {
    pub name: &'w Text,
    pub term: Value,
    /// The constraint's original expression, kept only if it iterates over a list, and then used to check rows. In that
    /// case the field `term` cannot be used for checking, because it was built by pretending that the list has one
    /// item. It only shows which fields are read.
    whole: Option<&'w Expr>,
}

/// Splits each constraint named in `names` at its `and`s, so that `a > 0 and b > 0` gives two parts. `None` selects all
/// of the workflow's constraints.
pub fn conjuncts_of<'w>(space: &SearchSpace<'w>, names: Option<&[String]>) -> Result<Vec<Conjunct<'w>>, Problem> {
    let workflow = space.workflow;
    let known = || workflow.constraints.iter().map(|constraint| constraint.name.as_str());
    if let Some(unknown) = names.into_iter().flatten().find(|name| !known().any(|known| known == *name)) {
        return Err(Problem::error(format!("there is no constraint `{unknown}`")).help(suggest(unknown, known())));
    }
    let input = [space.input.clone()];
    let mut conjuncts = Vec::new();
    for constraint in &workflow.constraints {
        let (name, expr) = (&constraint.name, &constraint.holds.expr);
        if names.is_some_and(|names| !names.iter().any(|wanted| *name == *wanted)) {
            continue;
        }
        let mut lists = OneItemLists { asked: false };
        let term = evaluate(expr, &input, &mut lists).unwrap_or(Value::FALSE);
        match term.as_application() {
            Some((Op::And, parts)) if !lists.asked => {
                conjuncts.extend(parts.iter().map(|part| Conjunct { name, term: part.clone(), whole: None }));
            }
            _ => conjuncts.push(Conjunct { name, term, whole: lists.asked.then_some(expr) }),
        }
    }
    Ok(conjuncts)
}

/// Tells the expression evaluator that every list of unknown length has one item. `asked` records whether the
/// expression had such a list, in which case the result is only an approximation.
struct OneItemLists {
    asked: bool,
}

impl Chooser for OneItemLists {
    fn happens(&mut self, _: &Value, _: &Failure) -> Result<bool, Abandoned> {
        Ok(false)
    }

    fn length(&mut self, _: &Value) -> Result<Option<usize>, Abandoned> {
        self.asked = true;
        Ok(Some(1))
    }

    fn includes(&mut self, _: &Value) -> Result<bool, Abandoned> {
        self.asked = true;
        Ok(true)
    }
}

impl Conjunct<'_> {
    pub fn holds_for<'a>(&self, values: impl Iterator<Item = (&'a Parameter, &'a Value)> + Clone) -> bool {
        match self.whole {
            Some(expr) => evaluate(expr, &[whole_of(values)], &mut Concrete).is_ok_and(|result| result.is_true()),
            None => evaluate_for(&self.term, values).is_true(),
        }
    }

    /// Converts this part of a constraint into a test of whether a row of choices satisfies it. Returns `None` if it
    /// reads a field that the rows do not set, since a row cannot then be checked against it.
    pub fn formula<'a>(
        &'a self,
        parameters: &'a [Parameter],
        levels: &[usize],
        ambiguous: Ambiguous,
    ) -> Option<Formula<'a>> {
        let scope = scope_of(&self.term, parameters)?;
        let is_randomized = scope.iter().flat_map(|&at| &parameters[at].choices).any(|choice| choice.value().is_none());
        if self.whole.is_none() && !is_randomized {
            return lower(&self.term, true, parameters, levels);
        }
        Some(Formula::test(levels, &scope.clone(), move |row| {
            let values = fixed_values(parameters, &scope, row);
            if values.clone().count() == scope.len() {
                return self.holds_for(values);
            }
            let can_be = |outcome: Value| {
                let choices =
                    scope.iter().map(|&at| parameters[at].choices[usize::from(row[at])].includes(&parameters[at].term));
                Solver::default().assume(&Value::all(choices.chain([outcome])), ()) != Feasibility::Impossible
            };
            if ambiguous == Ambiguous::Exclude { !can_be(self.term.fails()) } else { can_be(self.term.holds()) }
        }))
    }
}

/// Makes a function that asks the solver whether a partly filled row is impossible to complete under `constraints`. The
/// solver is set up only on the first call.
pub fn refuter<'a>(parameters: &'a [Parameter], constraints: Vec<&'a Conjunct>) -> Refuter<'a> {
    let prepare = move || {
        let mut solver = Solver::default();
        for parameter in parameters {
            solver.assume(&Value::any(parameter.choices.iter().map(|choice| choice.includes(&parameter.term))), ());
        }
        let exact = constraints.iter().filter(|constraint| constraint.whole.is_none());
        exact.for_each(|constraint| _ = solver.assume(&constraint.term, ()));
        solver
    };
    let mut prepared = None;
    Box::new(move |row| {
        let solver = prepared.get_or_insert_with(&prepare);
        let pinned = parameters.iter().zip(row).filter(|(_, level)| **level != FREE);
        let chosen = pinned.map(|(parameter, &level)| parameter.choices[usize::from(level)].includes(&parameter.term));
        let mark = solver.mark();
        let feasibility = solver.assume(&Value::all(chosen), ());
        solver.rewind(mark);
        feasibility == Feasibility::Impossible
    })
}

/// Builds a formula over rows that holds when the condition `term` evaluates to `truth`. The condition is split at
/// `and` and `or`, because small parts can cache their answers and show which parameters must change when a row fails.
fn lower<'a>(term: &'a Value, truth: bool, parameters: &'a [Parameter], levels: &[usize]) -> Option<Formula<'a>> {
    match term.as_application() {
        Some((Op::Not, [inner])) => lower(inner, !truth, parameters, levels),
        Some((op @ (Op::And | Op::Or), parts)) => {
            let parts = parts.iter().map(|part| lower(part, truth, parameters, levels)).collect::<Option<_>>()?;
            Some(if (*op == Op::And) == truth { Formula::All(parts) } else { Formula::Any(parts) })
        }
        _ => {
            let scope = scope_of(term, parameters)?;
            Some(Formula::test(levels, &scope.clone(), move |row| {
                evaluate_for(term, fixed_values(parameters, &scope, row)) == Value::Bool(truth)
            }))
        }
    }
}

/// The values that a row gives to the parameters in `scope`. Parameters whose choice is a range or a pattern are left
/// out, since they have no single value.
fn fixed_values<'a>(
    parameters: &'a [Parameter],
    scope: &'a [usize],
    row: &'a [Level],
) -> impl Iterator<Item = (&'a Parameter, &'a Value)> + Clone {
    scope.iter().filter_map(|&at| Some((&parameters[at], parameters[at].choices[usize::from(row[at])].value()?)))
}
