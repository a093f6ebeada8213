//! Imports the tests that an automation's file holds, as cases.

use everypath_core::case::{Case, Origin, SuiteEntry};
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::Workflow;

use super::test_format::{MAX_TESTS, Test};
use super::to_case::case_of;
use super::to_test::{Translation, known_writers};

/// Imports the tests under the file's `tests` key as cases. A test is skipped if `suite` already has it, because a case
/// was exported as that test or imported from it. A test that cannot be read is returned with its problems.
pub fn tests_in(root: &Yaml, workflow: &Workflow, suite: &[&Case]) -> Vec<SuiteEntry> {
    let read = |(at, source): (usize, &Yaml)| {
        let name = source.get("name").and_then(Yaml::as_str).map_or_else(|| format!("Test {}", at + 1), str::to_owned);
        let case = source.read::<Test>().and_then(|test| {
            let too_many = || Problem::error(format!("Tale allows {MAX_TESTS} tests, and this is number {}", at + 1));
            let case = if at < MAX_TESTS { case_of(workflow, &test) } else { Err(too_many()) };
            case.map_err(|problem| problem.at(source.line))
        });
        let (case, problems) = case.map_or_else(|problem| (Case::default(), vec![problem]), |case| (case, Vec::new()));
        SuiteEntry { case: Case { name, ..case }, source: source.clone(), problems, is_in_workflow_file: true }
    };
    let tests = root.get("tests").map_or(&[][..], Yaml::items);
    let writers = known_writers(tests);
    let is_in_suite = |source: &Yaml| {
        let mut namesakes = suite.iter().filter(|case| source.get("name").and_then(Yaml::as_str) == Some(&case.name));
        namesakes.any(|case| {
            let exported = || Translation::new(workflow, case, &writers).test().ok();
            case.origin == Some(Origin::Imported) || source.read().is_ok_and(|test| Some(test) == exported())
        })
    };
    tests.iter().enumerate().filter(|(_, source)| !is_in_suite(source)).map(read).collect()
}
