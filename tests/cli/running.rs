//! Choosing cases, folders, coverage and reports.

use serde_json::json;

use crate::payout::{SUITE, WORKFLOW, sandbox, varied};
use crate::support::Sandbox;

const TABLE: &str = "
name: Discounts
input: { total: { type: integer } }
nodes:
  - id: rate
    type: decision_table
    inputs: [input.total]
    outputs: [percent]
    rules:
      - { id: large, when: ['>= 100'], then: [10] }
      - { id: huge, when: ['>= 1000'], then: [20] }
      - { id: small, when: ['-'], then: [0] }
    next: done
  - { id: done, type: end, output: { percent: =nodes.rate.output.percent } }
";
const TABLE_CASES: &str = "
cases:
  - { name: Large, requirements: [BR-1], input: { total: 100 }, expect: { output: { percent: 10 } } }
  - { name: Huge, input: { total: 1000 }, expect: { output: { percent: 20 } } }
";

fn discounts() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("d.yaml", TABLE).write("d.cases.yaml", TABLE_CASES);
    sandbox
}

#[test]
fn cases_are_chosen_by_name_by_text_or_by_requirement() {
    let sandbox = discounts();
    for choice in [["--case", "Large"], ["--filter", "lar"], ["--filter", "br-1"]] {
        sandbox.run(&["run", "d.yaml", choice[0], choice[1]]).exits(0).says("1 case; 1 passed");
    }
    sandbox.run(&["run", "d.yaml", "--case", "Large", "--case", "Hgue"]).exits(2).says("did you mean `Huge`?");
}

#[test]
fn running_nothing_is_a_failure() {
    discounts().run(&["run", "d.yaml", "--filter", "absent"]).exits(1).says("no case to run");
    Sandbox::with("example").run(&["run", "purchase.yaml"]).exits(1).says("everypath generate purchase.yaml");
    Sandbox::new().run(&["run", "."]).exits(1);
}

#[test]
fn a_trace_shows_what_each_node_received_and_returned() {
    sandbox()
        .run(&["run", WORKFLOW, "--trace"])
        .exits(0)
        .says("received { amount: 100, fee: 10 }  returned { reference: PAY-1 }");
}

#[test]
fn coverage_shows_its_denominator_and_what_it_leaves_out() {
    let sandbox = discounts();
    let output = sandbox.run(&["run", "d.yaml"]).says("1 of 2 (50%), leaving out 1 infeasible");
    output.says("infeasible: rate, rule huge").says("not covered: rate, rule small");
    let rules = sandbox.json(&["run", "d.yaml"])["coverage"]["rules"].take();
    assert_eq!(
        ["total", "covered", "uncovered", "infeasible", "unknown"].map(|key| rules[key].as_u64().unwrap()),
        [3, 1, 1, 1, 0]
    );
}

#[test]
fn the_by_rule_view_counts_the_cases_that_fired_each_rule() {
    discounts()
        .run(&["run", "d.yaml", "--by-rule"])
        .says("large      2       1       1")
        .says("small      0       0       0");
}

#[test]
fn a_missed_threshold_fails_a_run_that_passes() {
    let run = |threshold| discounts().run(&["run", "d.yaml", "--case", "Large", "--fail-under", threshold]);
    run("50").exits(0);
    run("paths=100").exits(0);
    run("51").exits(1).says("coverage of rules is 50%, under 51%");
    run("rulez=1").exits(2).says("did you mean `rules`?");
}

#[test]
fn junit_is_written_for_a_run_that_fails_and_keeps_names_as_text() {
    let sandbox = discounts();
    sandbox.edit("d.cases.yaml", "name: Huge", r#"name: "<Huge> & \e""#);
    sandbox.run(&["run", "d.yaml", "--junit", "out/junit.xml"]).exits(1);
    let xml = sandbox.read("out/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(["tests", "failures"].map(|key| document.root_element().attribute(key).unwrap()), ["2", "1"]);
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.attribute("message"), Some("percent: expected 20, got 10"));
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("<Huge> & \u{fffd}"));
}

#[test]
fn a_known_failure_fails_the_run_only_once_it_passes() {
    let sandbox = varied(&[], "status: rejected");
    sandbox.edit(SUITE, "    input:", "    known_failure: Waits for the new policy\n    input:");
    sandbox.run(&["run", WORKFLOW]).exits(0).says("1 known to fail").says("Waits for the new policy");
    sandbox.edit(SUITE, "status: rejected", "").run(&["run", WORKFLOW]).exits(1).says("remove its `known_failure`");
}

#[test]
fn a_folder_is_searched_for_workflows_and_other_files_are_left_alone() {
    let sandbox = sandbox();
    sandbox.write("a/d.yaml", TABLE).write("a/d.cases.yaml", TABLE_CASES).write("b/untested.yaml", TABLE);
    sandbox.write("package.json", "{}").write("broken.yaml", "[").write("old.cases.yaml", "cases: []");
    let all = sandbox.run(&["run", ".", "--json"]).exits(1).json();
    assert_eq!(json!([all["workflows"][0]["file"], all["workflows"][1]["file"]]), json!(["a/d.yaml", WORKFLOW]));
    assert_eq!(
        json!([all["summary"]["total"], all["summary"]["failed"], all["without_cases"]]),
        json!([3, 1, ["b/untested.yaml"]])
    );
    assert_eq!(all["problems"][0]["message"], "old.cases.yaml is not run: no workflow has its name");
    sandbox.run(&["check"]).says("3 workflows, with 3 cases");
}

#[test]
fn a_broken_workflow_in_a_folder_is_reported_and_the_others_still_run() {
    let sandbox = sandbox();
    sandbox.write("d.yaml", "nodes: [").write("d.cases.yaml", TABLE_CASES);
    sandbox.run(&["run", ".", "--junit", "junit.xml"]).exits(2).says("1 case; 1 passed").says("not valid YAML");
    assert!(sandbox.read("junit.xml").contains("tests=\"2\" failures=\"0\" errors=\"1\""));
}
