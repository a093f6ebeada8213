//! Parses and writes the top level of the suite file and the drafts file. Both are YAML with a version key, `format:
//! 1`, and lists of entries.

use crate::source::{Body, Problem, Yaml};

/// Returns the text of a suite or drafts file, with the version line `format: 1` appended if the file is empty or holds
/// only comments.
pub(super) fn with_header(text: &str) -> String {
    if !text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return text.to_owned();
    }
    let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{text}{newline}format: 1\n")
}

/// Parses a suite or drafts file. It is an error if the file's `format` version is not 1, if it has an unknown
/// top-level key, or if one of the keys named in `lists`, such as `cases`, does not hold a list.
pub(super) fn parse(text: &str, lists: &[&str]) -> Result<Yaml, Vec<Problem>> {
    let root = Yaml::parse(text).map_err(|problem| vec![problem])?;
    if !matches!(root.body, Body::Map(_) | Body::Null) {
        let problem = Problem::error(format!("expected the keys `format` and `{}`", lists[0]));
        return Err(vec![problem.at(root.line).help(format!("start the file with `format: 1` and `{}:`", lists[0]))]);
    }
    if let Some(format) = root.get("format").filter(|format| format.as_str() != Some("1")) {
        let problem = Problem::error("this version of everypath reads only `format: 1`");
        return Err(vec![problem.at(format.line).help("upgrade everypath")]);
    }
    let mut problems = root.unknown_keys(&[lists, &["format", "$schema"]].concat());
    for entry in lists.iter().filter_map(|list| root.entry(list)) {
        if !matches!(entry.value.body, Body::List(_) | Body::Null) {
            let problem = Problem::error(format!("`{}` must be a list", entry.key));
            problems.push(problem.at(entry.line).help("start each of its items with `- `"));
        }
    }
    if problems.is_empty() { Ok(root) } else { Err(problems) }
}

pub(super) fn items<'a>(root: &'a Yaml, list: &str) -> &'a [Yaml] {
    root.get(list).map_or(&[], Yaml::items)
}
