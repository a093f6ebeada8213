//! What names give away.

use super::super::model::Item;

/// Words that tie no variable to a task.
const VAGUE: [&str; 14] = [
    "the", "and", "for", "has", "was", "not", "status", "result", "outcome", "task", "data", "type", "response", "code",
];

/// The lower-case words of a label, or of a name in any case style.
fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (vec![String::new()], ' ');
    for character in name.chars() {
        if !character.is_alphabetic() || (character.is_uppercase() && previous.is_lowercase()) {
            words.push(String::new());
        }
        words
            .last_mut()
            .into_iter()
            .for_each(|word| word.extend(character.to_lowercase().filter(|it| it.is_alphabetic())));
        previous = character;
    }
    words.retain(|word| word.len() > 2);
    words
}

fn share_a_stem(a: &str, b: &str) -> bool {
    a == b || a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count() >= a.len().min(b.len()).clamp(4, 5)
}

/// How many words of a variable's name are in an element's label: `approved` in "Approve invoice".
pub(super) fn kinship(variable: &str, item: &Item) -> usize {
    let label = words(item.label());
    let telling = words(variable).into_iter().filter(|word| !VAGUE.contains(&word.as_str()));
    telling.filter(|word| label.iter().any(|other| share_a_stem(word, other))).count()
}

fn has_any(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

/// Whether a number is one that a step works out, and not one that comes with the request.
pub(super) fn is_a_finding(variable: &str) -> bool {
    has_any(variable, &["score", "rating", "risk", "count", "code", "status", "result", "checks", "level", "progress"])
}

/// Whether a name says that something was done, as `identityVerified` does.
pub(super) fn is_done(variable: &str) -> bool {
    words(variable).iter().any(|word| word.len() > 5 && word.ends_with("ed") && !word.starts_with("request"))
}

pub(super) fn is_a_setting(variable: &str) -> bool {
    has_any(variable, &["max", "min", "limit", "threshold", "timeout", "enabled", "version"])
}

/// Whether a task tells someone something, and so is unlikely to answer anything.
pub(super) fn only_tells(item: &Item) -> bool {
    let verbs = ["notify", "send", "inform", "log", "email", "print", "publish", "archive"];
    item.tag == "sendTask" || words(item.label()).first().is_some_and(|verb| verbs.contains(&verb.as_str()))
}
