//! Small pieces of messages: spelling suggestions, lists and counts.

use std::fmt::Display;

/// The known word that `word` is most likely a misspelling of.
pub fn closest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    let word = plain(word);
    let allowed = word.chars().count().div_ceil(4).min(3);
    let distance = |candidate: &S| {
        let candidate = plain(candidate.as_ref());
        if candidate.len().abs_diff(word.len()) <= allowed * 4 && word.len() < 200 {
            let distance = strsim::osa_distance(&word, &candidate);
            if distance <= allowed && distance < word.len() {
                return Some(distance);
            }
        }
        let (short, long) = if word.len() < candidate.len() { (&word, &candidate) } else { (&candidate, &word) };
        (short.len() >= 3 && (long.starts_with(short) || long.ends_with(short)))
            .then(|| allowed + long.len() - short.len())
    };
    let near = known.into_iter().filter_map(|candidate| Some((distance(&candidate)?, candidate)));
    near.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

pub fn did_you_mean<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    closest(word, known).map(|near| format!("did you mean `{}`?", near.as_ref()))
}

/// Help for an unknown word: "did you mean `x`?", or else the words that are known.
pub fn suggest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    match did_you_mean(word, &known) {
        Some(question) => question,
        None if known.is_empty() => "remove it".to_owned(),
        None => format!("expected {}", listed(known.iter().map(|word| format!("`{}`", word.as_ref())), "or")),
    }
}

/// Joins items as `a, b or c`. A long list is cut short.
pub fn listed(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let mut words: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        more => words.push(format!("{more} more")),
    }
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} {conjunction} {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A count with its noun in the right form: `1 case`, `2 cases`, `2 branches`.
pub fn plural(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e'])) {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None if noun.ends_with("ch") || noun.ends_with('s') => format!("{count} {noun}es"),
        None => format!("{count} {noun}s"),
    }
}

/// Shortens a text for a message. Each run of white space becomes one space, and anything beyond `length` characters is
/// replaced by `…`.
pub fn excerpt(text: &str, length: usize) -> String {
    let line = text.split_whitespace().take(length).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(length) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
