//! Merges cases into the `tests` of an automation's file, and leaves every other byte as it was.

use everypath_core::case::CaseNames;
use everypath_core::case::{Case, Origin};
use everypath_core::source::{ListEdit, Problem, Yaml, edit_list, listed, plural};
use everypath_core::workflow::{OutcomeId, Workflow};
use rustc_hash::FxHashSet;

use super::test_format::{MAX_TESTS, Test};
use super::to_test::{Translation, known_writers};

/// When Tale's limit on the number of tests leaves cases out of an export, a note tells the user. It names this many of
/// them, followed by "and others".
const NAMED: usize = 5;

/// The new text of the file, and notes for the user about what could not be exported.
pub fn export(workflow: &Workflow, text: &str, cases: &[Case]) -> Result<(String, Vec<String>), Problem> {
    let root = Yaml::parse(text)?;
    let written = root.get("tests").map_or(&[][..], Yaml::items);
    let own: Vec<Test> = written.iter().map(|test| test.read().unwrap_or_default()).collect();
    let writers = known_writers(written);
    let (mut edit, mut notes, mut new) = (ListEdit::default(), Vec::new(), Vec::new());
    for case in cases {
        let mut translation = Translation::new(workflow, case, &writers);
        let test = match translation.test() {
            Ok(test) => test,
            Err(why) => {
                notes.push(format!("\"{}\" is left out: {why}", case.name));
                continue;
            }
        };
        notes.extend(translation.losses.iter().map(|loss| format!("\"{}\" {loss}", case.name)));
        let runs_alike =
            |other: &Test| (&other.input, &other.mocks, &other.failures) == (&test.input, &test.mocks, &test.failures);
        match own
            .iter()
            .position(|other| other.name == test.name && (case.origin == Some(Origin::Imported) || runs_alike(other)))
        {
            _ if own.iter().any(|other| runs_alike(other) && other.expect == test.expect) => {}
            Some(at) => edit.replace(at, &test),
            None => new.push((test, translation.run.outcomes)),
        }
    }
    let chosen = most_covering(&new, MAX_TESTS.saturating_sub(own.len()));
    let mut names = CaseNames::new(written.iter().filter_map(|test| test.get("name")?.as_str()));
    let mut left_out = Vec::new();
    for (at, (test, _)) in new.into_iter().enumerate() {
        match chosen.contains(&at) {
            true => edit.append(&Test { name: names.claim(test.name.clone()), ..test }),
            false => left_out.push(format!("\"{}\"", test.name)),
        }
    }
    if !left_out.is_empty() {
        let count = plural(left_out.len(), "case");
        let others = (left_out.len() > NAMED).then(|| "others".to_owned());
        let named = listed(left_out.into_iter().take(NAMED).chain(others), "and");
        notes.push(format!("Tale allows {MAX_TESTS} tests, which leaves out {count}: {named}"));
    }
    Ok((if edit.is_empty() { text.to_owned() } else { edit_list(text, "tests", &edit)? }, notes))
}

/// The indices of at most `room` tests, chosen by repeatedly taking the first test that covers the most new branches.
fn most_covering(tests: &[(Test, Vec<OutcomeId>)], room: usize) -> FxHashSet<usize> {
    let (mut chosen, mut taken) = (FxHashSet::default(), FxHashSet::<OutcomeId>::default());
    for _ in 0..room {
        let others = (0..tests.len()).rev().filter(|at| !chosen.contains(at));
        let Some(best) = others.max_by_key(|at| tests[*at].1.iter().filter(|outcome| !taken.contains(outcome)).count())
        else {
            break;
        };
        chosen.insert(best);
        taken.extend(&tests[best].1);
    }
    chosen
}
