//! The words in which reports describe a state's conditions and outcomes.

use everypath_core::source::listed;

/// The most characters that a condition may have to be quoted in the description of a branch. With a longer one, the
/// description only names the next state.
const MAX_CONDITION: usize = 80;

/// A Choice rule's condition as text for reports, both in full (`$.order.status is "paid"`) and in a short form
/// (`status is paid`).
#[derive(Clone, Default)]
pub(super) struct ConditionWords {
    pub full: String,
    pub short: String,
    /// The short wording of the condition's negation, such as `status is not paid`, or `None` if the negation has no
    /// simple wording.
    pub opposite: Option<String>,
    compound: bool,
}

impl ConditionWords {
    /// The words for one comparison. `verbs` say that it holds and that it does not, such as `is` and `is not`.
    pub fn test(path: &str, verbs: [&str; 2], operand: &str) -> Self {
        let say =
            |subject: &str, verb: &str, operand: &str| format!("{subject} {verb} {operand}").trim_end().to_owned();
        let plain =
            operand.strip_prefix('"').and_then(|text| text.strip_suffix('"')).filter(|text| !text.trim().is_empty());
        let short = plain.unwrap_or_else(|| if operand.starts_with('$') { subject(operand) } else { operand });
        Self {
            full: say(path.trim(), verbs[0], operand),
            short: say(subject(path), verbs[0], short),
            opposite: Some(say(subject(path), verbs[1], short)),
            compound: false,
        }
    }

    pub fn jsonata(code: &str) -> Self {
        let full = code.split_whitespace().collect::<Vec<_>>().join(" ");
        let short = full.replace("$states.input.", "");
        let is_one_equation = short.matches(['=', '<', '>', '(', '[', '?']).count() == 1
            && !short.contains(" and ")
            && !short.contains(" or ");
        let opposite = Some(short.replace(" = ", " != ")).filter(|opposite| is_one_equation && *opposite != short);
        Self { full, short, opposite, compound: false }
    }

    pub fn joined(mut parts: Vec<Self>, conjunction: &str) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let join = |form: fn(&Self) -> &String| {
            let each =
                parts.iter().map(|part| if part.compound { format!("({})", form(part)) } else { form(part).clone() });
            each.collect::<Vec<_>>().join(&format!(" {conjunction} "))
        };
        Self { full: join(|part| &part.full), short: join(|part| &part.short), opposite: None, compound: true }
    }

    pub fn negated(self) -> Self {
        let short = self.opposite.unwrap_or_else(|| format!("not ({})", self.short));
        Self { full: format!("not ({})", self.full), short, opposite: Some(self.short), compound: false }
    }

    /// Describes the outcome in which the state `choice` goes to `next` because this condition holds.
    pub fn taken(&self, choice: &str, next: &str) -> String {
        match self.short.chars().count() {
            0..=MAX_CONDITION => format!("{}{}", lead(choice), self.short),
            _ => format!("{choice} goes to {next}"),
        }
    }
}

fn lead(choice: &str) -> String {
    format!("{choice}{} ", if choice.ends_with(['?', ':']) { "" } else { ":" })
}

/// Describes the outcome in which none of `rules` holds, so that the state `choice` goes to its default, `next`.
pub(super) fn default_taken(choice: &str, rules: &[ConditionWords], next: &str) -> String {
    let opposite = match rules {
        [only] => only.opposite.as_deref().filter(|opposite| opposite.chars().count() <= MAX_CONDITION),
        _ => None,
    };
    opposite.map_or_else(|| format!("{choice} defaults to {next}"), |opposite| format!("{}{opposite}", lead(choice)))
}

/// Shortens a JSONPath for use in a report, by dropping everything before its last informative name. Generic names such
/// as `Payload` do not count, and DynamoDB's type suffixes are removed, so `$.Item.status.S` becomes `status`.
fn subject(path: &str) -> &str {
    let path = [".S", ".N", ".BOOL"].iter().fold(path.trim(), |path, wrapper| path.trim_end_matches(wrapper));
    let names = path.rmatch_indices('.').map(|(at, _)| &path[at + 1..]);
    let mut telling = names.filter(|rest| {
        let name = rest.split(['.', '[']).next().unwrap_or_default();
        !["", "Payload", "Value", "value"].contains(&name) && !rest.contains(')')
    });
    telling.next().unwrap_or(if path == "$" { "the input" } else { path.trim_start_matches("$.") })
}

/// Summarises the error names of a `Retry` or `Catch` entry for a report: "any error", "A or B", or "A or the like" if
/// there are three or more.
pub(super) fn errors(names: &[&str]) -> String {
    match names {
        _ if names.contains(&"States.ALL") => "any error".into(),
        [first, _, _, ..] => format!("{first} or the like"),
        _ => listed(names, "or"),
    }
}

/// Describes the outcome in which a `Catch` entry catches one of the errors `names`, as in "Charge times out".
/// `after_others` means that earlier entries exist, so a catch-all is described as "another error".
pub(super) fn caught(state: &str, names: &[&str], after_others: bool) -> String {
    match names {
        ["States.Timeout"] => format!("{state} times out"),
        ["States.ALL" | "States.TaskFailed"] if after_others => format!("{state} fails with another error"),
        ["States.ALL" | "States.TaskFailed"] => format!("{state} fails"),
        _ => format!("{state} fails with {}", errors(names)),
    }
}
