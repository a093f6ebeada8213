//! Results as JUnit XML.

use std::fmt::Write;

use everypath_core::source::Problem;
use everypath_core::validate::CaseResult;

use super::run::Outcome;
use crate::project::{CaseReport, Tally};

/// A missed threshold, and a file that could not be used, each count as a test of their own.
pub(super) fn render(outcomes: &[Outcome], unusable: &[Problem]) -> String {
    let (mut suites, mut all) = (String::new(), Tally::default());
    let mut add = |name: &str, file: &str, tally: Tally, cases: String| {
        let _ = write!(
            suites,
            "  <testsuite name=\"{}\" file=\"{}\" {}>\n{cases}  </testsuite>\n",
            escaped(name),
            escaped(file),
            counts(tally)
        );
        all += tally;
    };
    for Outcome { results, missed, .. } in outcomes {
        let cases = results.cases.iter().map(|report| {
            test(
                &report.case.name,
                &results.workflow,
                &format!(" file=\"{}\" line=\"{}\"", escaped(&report.file), report.line),
                verdict(report),
            )
        });
        let thresholds =
            missed.iter().map(|sentence| test("coverage", &results.workflow, "", Some(("failure", sentence.clone()))));
        let mut tally = results.summary;
        tally += Tally { total: missed.len(), failed: missed.len(), ..Tally::default() };
        add(&results.workflow, &results.file, tally, cases.chain(thresholds).collect());
    }
    for problem in unusable.iter().filter(|problem| problem.is_error()) {
        let file = problem.file.as_deref().unwrap_or("everypath");
        let case = test("can be read", file, "", Some(("error", problem.message.clone())));
        add(file, file, Tally { total: 1, errors: 1, ..Tally::default() }, case);
    }
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"everypath\" {}>\n{suites}</testsuites>\n",
        counts(all)
    )
}

fn counts(tally: Tally) -> String {
    let Tally { total, failed, errors, known_failures, fixed, .. } = tally;
    format!("tests=\"{total}\" failures=\"{}\" errors=\"{errors}\" skipped=\"{known_failures}\"", failed + fixed)
}

/// The element that says what went wrong, and its text.
fn verdict(report: &CaseReport) -> Option<(&'static str, String)> {
    let sentences = || report.problems.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("\n");
    match (report.result, &report.case.known_failure) {
        (CaseResult::Passed, None) => None,
        (CaseResult::Passed, Some(reason)) => {
            Some(("failure", format!("it passes, but is marked as a known failure: {reason}")))
        }
        (CaseResult::Failed, None) => Some(("failure", sentences())),
        (CaseResult::Failed, Some(reason)) => Some(("skipped", format!("known failure: {reason}"))),
        (CaseResult::Error, _) => Some(("error", sentences())),
    }
}

fn test(name: &str, class: &str, place: &str, verdict: Option<(&str, String)>) -> String {
    let start = format!("    <testcase name=\"{}\" classname=\"{}\"{place}", escaped(name), escaped(class));
    let Some((element, text)) = verdict else { return start + "/>\n" };
    let first = escaped(text.lines().next().unwrap_or_default());
    format!("{start}>\n      <{element} message=\"{first}\">{}</{element}>\n    </testcase>\n", escaped(&text))
}

fn escaped(text: &str) -> String {
    let text = super::screen::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
