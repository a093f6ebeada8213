//! Parses, updates and writes the rules file. Entries that have not changed keep their original formatting and
//! comments.

use everypath_core::source::{Line, Problem, Yaml};
use indexmap::IndexMap;
use serde::Deserialize;

use super::entry::{Author, BUILT_IN, Entry, Reading, scalar};
use crate::Requirement;
use crate::rule::Rule;
use crate::vocabulary::Vocabulary;

const HEADER: &str = "\
# What each requirement was read as. Correct a rule here and commit the file: no reader replaces an entry
# that a person has changed. Delete an entry to have it read again.
";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RulesFile {
    /// The documents that the requirements are from, relative to this file.
    pub documents: Vec<String>,
    entries: IndexMap<String, Entry>,
    /// The comment lines at the top of the file that was loaded, which are written back on saving. It is `None` for a
    /// new file, which gets a standard header.
    header: Option<String>,
}

/// A requirement whose text in the document has changed or gone since its rules were made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reworded<'a> {
    pub id: &'a str,
    pub line: Line,
    pub was: &'a str,
    /// The requirement's present text, or `None` if the documents no longer have it.
    pub now: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenFile {
    format: Option<u32>,
    documents: Vec<String>,
    requirements: Option<Vec<WrittenEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenEntry {
    id: String,
    #[serde(default)]
    text: String,
    #[serde(default)]
    rules: Vec<String>,
    state: Option<WrittenState>,
    #[serde(default)]
    why: String,
    left_out: Option<String>,
    read_by: Option<String>,
    #[serde(default)]
    stamp: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum WrittenState {
    Unmatched,
    #[serde(alias = "not_behavior")]
    NotBehaviour,
    Unread,
}

impl RulesFile {
    pub fn parse(text: &str) -> Result<Self, Vec<Problem>> {
        let root = Yaml::parse(text).map_err(|problem| vec![problem])?;
        let written = root.read::<Option<WrittenFile>>().map_err(|problem| vec![problem])?.unwrap_or_default();
        if let Some(format) = written.format.filter(|format| *format != 1) {
            let problem = Problem::error(format!("this is format {format}, and only format 1 is known"));
            return Err(vec![problem.at(root.line_of(["format"])).help("update everypath")]);
        }
        let mut file = Self { documents: written.documents, ..Self::default() };
        let mut errors = Vec::new();
        let places = root.get("requirements").map(Yaml::items).unwrap_or_default();
        for (entry, place) in
            written.requirements.unwrap_or_default().into_iter().zip(places.iter().chain(std::iter::repeat(&root)))
        {
            let entry = entry.into_entry(place, &mut errors);
            if let Some(first) = file.entries.insert(entry.id.clone(), entry) {
                errors.push(
                    Problem::error(format!("{} is also on line {}", first.id, first.line))
                        .at(place.line)
                        .help("keep one of them"),
                );
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        file.keep_as_typed(&text.lines().collect::<Vec<_>>());
        Ok(file)
    }

    /// Stores in each entry its original lines from the file, with the comments above it, so that saving preserves a
    /// person's formatting. This is skipped if the file indents its entries differently from `render`, since mixing two
    /// indentations would give invalid YAML.
    fn keep_as_typed(&mut self, lines: &[&str]) {
        let is_comment = |line: &&&str| line.trim_start().starts_with('#');
        let opens_entry = |entry: &Entry| {
            lines.get((entry.line as usize).wrapping_sub(1)).is_some_and(|line| line.starts_with("  - "))
        };
        let starts: Vec<usize> = self
            .entries
            .values()
            .map(|entry| (entry.line as usize).saturating_sub(1))
            .map(|at| at - lines.iter().take(at).rev().take_while(is_comment).count())
            .collect();
        let first = starts.first().copied().unwrap_or(lines.len());
        let comments = lines.iter().take(first).filter(is_comment).map(|line| format!("{line}\n"));
        self.header = (!lines.is_empty()).then(|| comments.collect());
        if !self.entries.values().all(opens_entry) {
            return;
        }
        let ends = starts.iter().skip(1).copied().chain([lines.len()]);
        for (entry, (start, end)) in self.entries.values_mut().zip(starts.iter().zip(ends)) {
            let own = lines[*start..end].iter().take_while(|line| !line.starts_with(char::is_alphabetic));
            entry.written = Some(format!("{}\n", own.copied().collect::<Vec<_>>().join("\n").trim_end()));
        }
    }

    pub fn render(&self) -> String {
        let documents: String = self.documents.iter().map(|document| format!("\n  - {}", scalar(document))).collect();
        let documents = if documents.is_empty() { " []" } else { &documents };
        let entries: Vec<String> = self.entries.values().map(Entry::render).collect();
        format!(
            "{}format: 1\ndocuments:{documents}\nrequirements:\n{}",
            self.header.as_deref().unwrap_or(HEADER),
            entries.join("\n")
        )
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn entry(&self, id: &str) -> Option<&Entry> {
        self.entries.get(id)
    }

    /// Adds an entry, or replaces the one with the same id. If the existing entry has the same content, it is kept, so
    /// that its formatting and comments survive.
    pub fn put(&mut self, entry: Entry) {
        let same = |old: &Entry| {
            (&old.text, &old.reading, &old.author, &old.asked)
                == (&entry.text, &entry.reading, &entry.author, &entry.asked)
        };
        if !self.entry(&entry.id).is_some_and(same) {
            self.entries.insert(entry.id.clone(), entry);
        }
    }

    /// Replaces an entry's rules with a person's correction, and keeps its YAML comments. Returns `false` if no entry
    /// has this id.
    pub fn correct(&mut self, id: &str, reading: Reading) -> bool {
        let Some(entry) = self.entries.get_mut(id) else { return false };
        let typed = entry.written.take().unwrap_or_default();
        let comments = typed.lines().filter(|line| line.trim_start().starts_with('#'));
        (entry.reading, entry.left_out, entry.author) = (reading, None, Author::Person);
        entry.written = Some(comments.map(|line| format!("{line}\n")).chain([entry.render()]).collect());
        true
    }

    /// Copies in the entries of `other` that a person wrote or edited. This keeps edits that were made to the file
    /// after `self` was loaded.
    pub fn keep_edits_of(&mut self, other: Self) {
        self.entries.extend(other.entries.into_iter().filter(|(_, entry)| entry.author == Author::Person));
    }

    /// Puts the entries in the order of `requirements`. An entry for any other requirement is dropped, unless a person
    /// wrote it.
    pub fn arrange(&mut self, requirements: &[Requirement]) {
        let mut others = std::mem::take(&mut self.entries);
        let order: Vec<String> = others.keys().cloned().collect();
        self.entries =
            requirements.iter().filter_map(|requirement| others.swap_remove_entry(&requirement.id)).collect();
        self.entries.extend(
            order
                .iter()
                .filter_map(|id| others.swap_remove_entry(id))
                .filter(|(_, entry)| entry.author == Author::Person),
        );
    }

    /// The entries whose requirement now has a different text in the documents, or is no longer there. An entry that
    /// did not store its requirement's text is returned only if the requirement is gone.
    pub fn reworded<'a>(&'a self, requirements: &'a [Requirement]) -> Vec<Reworded<'a>> {
        let texts: IndexMap<&str, &str> =
            requirements.iter().map(|requirement| (requirement.id.as_str(), requirement.text.as_str())).collect();
        let all = self.entries().map(|entry| Reworded {
            id: &entry.id,
            line: entry.line,
            was: &entry.text,
            now: texts.get(entry.id.as_str()).copied(),
        });
        all.filter(|entry| {
            entry
                .now
                .is_none_or(|now| !entry.was.is_empty() && !now.split_whitespace().eq(entry.was.split_whitespace()))
        })
        .collect()
    }

    /// An error for each name or type in the rules that does not fit the workflow.
    pub fn misfits(&self, vocabulary: &Vocabulary) -> Vec<Problem> {
        let of_entry = |entry: &Entry| {
            let misfits = entry.reading.rules().iter().flat_map(|rule| rule.misfits(vocabulary));
            misfits.map(|misfit| Problem::error(format!("{}: {misfit}", entry.id)).at(entry.line)).collect::<Vec<_>>()
        };
        self.entries().flat_map(of_entry).collect()
    }
}

impl WrittenEntry {
    fn into_entry(self, place: &Yaml, errors: &mut Vec<Problem>) -> Entry {
        let (line, id) = (place.line, self.id);
        let mut rules = Vec::new();
        for (index, rule) in self.rules.iter().enumerate() {
            match rule.parse::<Rule>() {
                Ok(rule) => rules.push(rule),
                Err(error) => {
                    let problem =
                        Problem::error(format!("{id}: {error}")).at(place.line_of(["rules", &index.to_string()]));
                    errors.push(problem.help("a rule reads like `IF amount > 5000 THEN needs cfo before pay`"));
                }
            }
        }
        let reading = match self.state {
            _ if !self.rules.is_empty() => Reading::Rules(rules),
            Some(WrittenState::Unmatched) => Reading::Unmatched(self.why),
            Some(WrittenState::NotBehaviour) => Reading::NotBehaviour(self.why),
            Some(WrittenState::Unread) | None => Reading::Unread(self.why),
        };
        let (asked, answered) = self.stamp.split_once('/').unwrap_or_default();
        let is_unchanged = answered == reading.digest();
        let author = match self.read_by {
            _ if !is_unchanged => Author::Person,
            None => Author::Person,
            Some(reader) if reader == BUILT_IN => Author::BuiltIn,
            Some(model) => Author::Model(model),
        };
        Entry { line, left_out: self.left_out, ..Entry::new(&id, &self.text, reading, author, asked.to_owned()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn saved() -> String {
        let mut file = RulesFile::default();
        let rule = "IF amount > 5000 THEN needs `CFO: approval`".parse().unwrap();
        file.put(Entry::new(
            "3.10",
            "Over $5k: ask the CFO.",
            Reading::Rules(vec![rule]),
            Author::Model("m".into()),
            "a".into(),
        ));
        file.put(Entry::new("B", "Be quick.", Reading::NotBehaviour("speed".into()), Author::BuiltIn, "b".into()));
        file.render()
    }

    #[test]
    fn a_saved_file_reads_back_the_same() {
        let file = RulesFile::parse(&saved()).unwrap();
        assert_eq!(file.render(), saved());
        assert_eq!(file.entry("3.10").unwrap().author, Author::Model("m".into()));
    }

    #[test]
    fn a_changed_rule_is_a_persons_and_keeps_its_comment() {
        let edited = saved().replace("> 5000", ">= 5000").replace("  - id: B", "  # Agreed with IT\n  - id: B");
        let file = RulesFile::parse(&edited.replace('\n', "\r\n")).unwrap();
        assert_eq!(file.entry("3.10").unwrap().author, Author::Person);
        assert_eq!(file.render(), edited);
    }

    #[test]
    fn every_broken_rule_is_reported_with_its_line() {
        let errors = RulesFile::parse("requirements:\n  - id: A\n    rules:\n      - IF a THEN\n      - sometimes\n")
            .unwrap_err();
        assert_eq!(errors.iter().map(|error| error.line).collect::<Vec<_>>(), [4, 5]);
    }

    #[test]
    fn the_scenarios_rules_print_as_they_are_written() {
        for name in ["customer-refunds", "expense-claims", "leave-requests", "loan-origination"] {
            let text = std::fs::read_to_string(format!("../../fixtures/scenarios/{name}/right.rules.yaml")).unwrap();
            for rule in RulesFile::parse(&text).unwrap().entries().flat_map(|entry| entry.reading.rules()) {
                assert!(text.contains(&rule.to_string()), "{rule}");
            }
        }
    }
}
