//! Prints a rule as text that parses back to the same rule.

use std::fmt::{self, Display, Formatter};

use everypath_core::expr::Relation;
use everypath_core::source::plural;

use super::parse::{TIME_UNITS, is_keyword};
use super::tokens::is_word;
use super::tree::{Condition, Effect, FieldName, Operand, Operator, Rule, VisitState};

/// A node's id or a part of a field's name as a rule spells it, in backticks where those are needed.
pub fn spelled(name: &str) -> String {
    if is_word(name) && !is_keyword(name) { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

/// A number of seconds in words, such as `3 days` or `90 minutes`.
pub fn length_of_time(seconds: u64) -> String {
    let mut units = TIME_UNITS.iter().filter(|(unit, _)| *unit != "week");
    let (unit, size) = units.find(|(_, size)| seconds.is_multiple_of(*size)).unwrap_or(&("second", 1));
    plural((seconds / size) as usize, unit)
}

fn either(nodes: &[String]) -> String {
    nodes.iter().map(|node| spelled(node)).collect::<Vec<_>>().join(" or ")
}

/// Prints a constant that follows `is` in a rule. A text that is a single plain word is printed without quotes, as in
/// `category is travel`.
fn constant(term: &Operand) -> String {
    match term {
        Operand::Text(text)
            if is_word(text)
                && !is_keyword(text)
                && !["given", "missing", "between"].contains(&text.to_lowercase().as_str()) =>
        {
            text.clone()
        }
        other => other.to_string(),
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(when) = &self.when {
            write!(f, "IF {when} ")?;
        }
        if let Some(unless) = &self.unless {
            write!(f, "UNLESS {unless} ")?;
        }
        let lead = if self.when.is_none() && self.unless.is_none() { "ALWAYS" } else { "THEN" };
        write!(f, "{lead} {}", self.effects.iter().map(Effect::to_string).collect::<Vec<_>>().join(" AND "))
    }
}

impl Display for Effect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Needs { what, before } if before.is_empty() => {
                write!(f, "needs {}", what.text(true))
            }
            Self::Needs { what, before } => {
                write!(f, "needs {} before {}", what.text(true), either(before))
            }
            Self::Does { nodes, after } if after.is_empty() => write!(f, "does {}", either(nodes)),
            Self::Does { nodes, after } => {
                write!(f, "does {} after {}", either(nodes), either(after))
            }
            Self::Never(nodes) => write!(f, "never {}", either(nodes)),
            Self::ApprovesAutomatically(node) => {
                write!(f, "approves automatically at {}", spelled(node))
            }
            Self::NeverAutomatically(None) => write!(f, "never approves automatically"),
            Self::NeverAutomatically(Some(node)) => {
                write!(f, "never approves automatically at {}", spelled(node))
            }
            Self::Ends(status) => write!(f, "ends {status}"),
            Self::NeverEnds(status) => write!(f, "never ends {status}"),
            Self::EndsWith(field, value) => write!(f, "ends with {field} = {value}"),
            Self::Sets(field, comparison, value) => {
                write!(f, "sets {field} {} {value}", comparison.symbol())
            }
            Self::AtMost { node, times } => {
                write!(f, "does {} at most {}", spelled(node), plural(*times as usize, "time"))
            }
            Self::Waits { node, seconds } => {
                write!(f, "waits {} at {}", length_of_time(*seconds), spelled(node))
            }
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(false))
    }
}

impl Condition {
    /// Prints the condition in the rule language. `needed` means that it follows the keyword `needs`, where `cfo
    /// completed` is shortened to `cfo`.
    fn text(&self, needed: bool) -> String {
        let grouped = |part: &Self| match part {
            Self::All(_) | Self::Any(_) => format!("({})", part.text(needed)),
            _ => part.text(needed),
        };
        let listed = |values: &[Operand]| values.iter().map(constant).collect::<Vec<_>>().join(", ");
        match self {
            Self::Compare(Operand::Field(field), Relation::Equal, value @ (Operand::Text(_) | Operand::Boolean(_))) => {
                format!("{field} is {}", constant(value))
            }
            Self::Compare(
                Operand::Field(field),
                Relation::NotEqual,
                value @ (Operand::Text(_) | Operand::Boolean(_)),
            ) => {
                format!("{field} is not {}", constant(value))
            }
            Self::Compare(left, comparison, right) => {
                format!("{left} {} {right}", comparison.symbol())
            }
            Self::OneOf(field, values) => format!("{field} is one of ({})", listed(values)),
            Self::Given(field) => format!("{field} is given"),
            Self::Contains(field, value) => format!("{field} contains {}", constant(value)),
            Self::Node(node, VisitState::Completed) if needed => spelled(node),
            Self::Node(node, state) => format!("{} {}", spelled(node), state.word()),
            Self::AnyNode(state) => format!("any step {}", state.word()),
            Self::RunEnds(status) => format!("run ends {status}"),
            Self::Not(inner) => match &**inner {
                Self::OneOf(field, values) => format!("{field} is not one of ({})", listed(values)),
                Self::Given(field) => format!("{field} is missing"),
                other => format!("not {}", grouped(other)),
            },
            Self::All(parts) => parts.iter().map(grouped).collect::<Vec<_>>().join(" and "),
            Self::Any(parts) => parts.iter().map(grouped).collect::<Vec<_>>().join(" or "),
        }
    }
}

impl Operator {
    fn binds_tightly(self) -> bool {
        matches!(self, Self::Multiply | Self::Divide)
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Add => '+',
            Self::Subtract => '-',
            Self::Multiply => '*',
            Self::Divide => '/',
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "\"{}\"", text.replace('"', "\"\"")),
            Self::Boolean(value) => write!(f, "{value}"),
            Self::Field(field) => write!(f, "{field}"),
            Self::Count(field) => write!(f, "count({field})"),
            Self::Arithmetic(left, operator, right) => {
                let side = |term: &Self, is_right: bool| match term {
                    Self::Arithmetic(_, inner, _)
                        if (operator.binds_tightly() && (is_right || !inner.binds_tightly()))
                            || (is_right && !inner.binds_tightly()) =>
                    {
                        format!("({term})")
                    }
                    _ => term.to_string(),
                };
                write!(f, "{} {} {}", side(left, false), operator.symbol(), side(right, true))
            }
        }
    }
}

impl Display for FieldName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|part| spelled(part)).collect::<Vec<_>>().join("."))
    }
}
