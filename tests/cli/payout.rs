//! The one case of `fixtures/cases/payout.yaml`, varied.

use serde_json::{Value as Json, json};

use crate::support::Sandbox;

pub const WORKFLOW: &str = "payout.yaml";
pub const SUITE: &str = "payout.cases.yaml";
pub const DRAFTS: &str = "payout.drafts.yaml";

pub fn sandbox() -> Sandbox {
    Sandbox::with("cases")
}

/// With these mocks in place of the case's own, and these expectations. A mock of `~` is removed.
pub fn varied(mocks: &[(&str, &str)], expect: &str) -> Sandbox {
    let sandbox = sandbox();
    let suite = sandbox.read(SUITE);
    let is_replaced = |line: &str| mocks.iter().any(|(node, _)| line.starts_with(&format!("      {node}:")));
    let kept = suite.lines().take_while(|line| !line.contains("expect:")).filter(|line| !is_replaced(line));
    let added = mocks.iter().filter(|(_, mock)| *mock != "~").map(|(node, mock)| format!("      {node}: {mock}"));
    let lines: Vec<String> = kept.map(str::to_owned).chain(added).collect();
    sandbox.write(SUITE, format!("{}\n    expect: {{ {expect} }}\n", lines.join("\n")));
    sandbox
}

pub fn report(mocks: &[(&str, &str)], expect: &str) -> Json {
    let output = varied(mocks, expect).run(&["run", WORKFLOW, "--json", "--no-coverage"]);
    let report = output.json()["cases"][0].take();
    output.exits(i32::from(report["result"] != "passed"));
    report
}

#[track_caller]
pub fn passes(mocks: &[(&str, &str)], expect: &str) {
    let report = report(mocks, expect);
    assert_eq!(report["result"], "passed", "{:#}", report["problems"]);
}

#[track_caller]
pub fn fails(mocks: &[(&str, &str)], expect: &str, sentence: &str) {
    let report = report(mocks, expect);
    assert_eq!(json!([report["result"], report["problems"][0]["message"]]), json!(["failed", sentence]));
}

/// The case is in error on this node.
#[track_caller]
pub fn errs(node: &str, mock: &str, words: &str) {
    let report = report(&[(node, mock)], "");
    let problem = &report["problems"][0];
    assert_eq!(json!([report["result"], problem["node"]]), json!(["error", node]), "{problem:#}");
    assert!(format!("{} {}", problem["message"], problem["help"]).contains(words), "{problem:#}");
}
