//! Keeping a suite true: drift, repairs, updates, and cases from a blank or from a run.

use serde_json::json;

use crate::payout::{DRAFTS, SUITE, WORKFLOW, sandbox, varied};
use crate::support::Sandbox;

fn accept_and_run(sandbox: &Sandbox) {
    sandbox.run(&["accept", WORKFLOW, "--all"]).exits(0).says("1 case merged");
    sandbox.run(&["run", WORKFLOW]).exits(0);
}

#[test]
fn a_renamed_node_is_an_error_until_the_rename_is_followed() {
    let sandbox = varied(&[], "nodes: { manager: approved }, conditions: nodes.manager.status != null");
    sandbox.edit(WORKFLOW, "manager", "boss").run(&["run", WORKFLOW]).exits(1).says("no node `manager`");
    let before = sandbox.read(SUITE);
    sandbox.run(&["check", WORKFLOW, "--fix"]).exits(1).says("the node `manager` is now `boss`");
    assert_eq!(sandbox.read(SUITE), before);
    accept_and_run(&sandbox);
    assert!(
        sandbox.read(SUITE).contains("# The whole way through.") && sandbox.read(SUITE).contains("nodes.boss.status")
    );
}

#[test]
fn a_renamed_field_is_followed() {
    let sandbox = sandbox();
    sandbox.edit(WORKFLOW, "  amount: {", "  total: {").edit(WORKFLOW, "input.amount", "input.total");
    sandbox.run(&["check", WORKFLOW, "--fix"]).says("the field `amount` is now `total`");
    accept_and_run(&sandbox);
}

#[test]
fn a_missing_mock_is_filled_in_so_that_the_expectations_hold() {
    let sandbox = varied(&[("manager", "~")], "status: rejected");
    let case = sandbox.json(&["check", WORKFLOW, "--fix"])["drafts"][0]["case"].take();
    assert_eq!(
        json!([case["mocks"]["manager"]["status"], case["expect"]]),
        json!(["rejected", { "status": ["rejected"] }])
    );
    accept_and_run(&sandbox);
}

#[test]
fn a_repair_never_bends_an_expectation() {
    let draft =
        varied(&[("pay", "~")], "output_includes: { fee: 99 }").json(&["check", WORKFLOW, "--fix"])["drafts"][0].take();
    assert_eq!(
        json!([draft["verdict"], draft["case"]["expect"]]),
        json!(["conflict", { "output_includes": { "fee": 99 } }])
    );
}

#[test]
fn a_case_that_takes_another_path_is_reported_though_it_passes() {
    let sandbox = sandbox();
    let path = sandbox.json(&["record", WORKFLOW, "--case", "Paid"])["drafts"][0]["case"]["written_for"].take();
    sandbox.edit(SUITE, "    input:", &format!("    written_for: {path}\n    input:"));
    sandbox.run(&["check", WORKFLOW, "--strict"]).exits(0);
    sandbox.edit(WORKFLOW, "<= 10,", "<= 500,").run(&["run", WORKFLOW]).exits(0);
    sandbox.run(&["check", WORKFLOW, "--strict"]).exits(1).says("written for another path");
}

#[test]
fn an_update_changes_only_what_the_case_checked() {
    let sandbox = varied(&[], "output_includes: { fee: 10 }, effects: [{ node: pay, input_includes: { fee: 10 } }]");
    sandbox.edit(WORKFLOW, "/ 10", "/ 5");
    let draft = sandbox.run(&["run", WORKFLOW, "--update", "--json"]).exits(1).json()["drafts"][0].take();
    let wanted =
        json!({ "effects": [{ "node": "pay", "input_includes": { "fee": 20 } }], "output_includes": { "fee": 20 } });
    assert_eq!(draft["case"]["expect"], wanted);
    accept_and_run(&sandbox);
}

#[test]
fn a_case_from_a_requirement_is_never_updated() {
    let sandbox = varied(&[], "output_includes: { fee: 11 }");
    sandbox.edit(SUITE, "    input:", "    requirements: [BR-2]\n    input:");
    sandbox.run(&["run", WORKFLOW, "--update"]).exits(1).says("is not updated");
    assert!(!sandbox.path(DRAFTS).exists());
}

#[test]
fn an_update_does_not_overwrite_a_case_that_was_edited_since() {
    let sandbox = varied(&[], "output_includes: { fee: 11 }");
    sandbox.run(&["run", WORKFLOW, "--update"]);
    sandbox.edit(SUITE, "DE89", "FR76").run(&["accept", WORKFLOW, "--all"]).exits(1).says("has since been changed");
    assert!(sandbox.read(SUITE).contains("FR76"));
}

#[test]
fn a_new_case_is_in_error_until_its_placeholders_are_filled_in() {
    let sandbox = sandbox();
    let draft = sandbox.json(&["new", WORKFLOW, "--name", "By hand"])["drafts"][0].take();
    let id = draft["id"].as_str().unwrap();
    sandbox.run(&["accept", WORKFLOW, id]).exits(1).says("`mocks.pay.output.reference` is yet to be filled in");
    sandbox.edit(DRAFTS, "<fill in text>", "Some text").edit(DRAFTS, "\"<fill in a number>\"", "50");
    accept_and_run(&sandbox);
}

#[test]
fn a_logged_run_becomes_a_case_that_passes() {
    let sandbox = sandbox();
    sandbox.write("run.json", sandbox.run(&["run", WORKFLOW, "--trace", "--json"]).stdout);
    let case = sandbox.run(&["record", WORKFLOW, "run.json", "--json"]).exits(0).json()["drafts"][0]["case"].take();
    assert_eq!(
        json!([case["origin"], case["mocks"]["pay"]["output"]["reference"], case["expect"]["output"]["fee"]]),
        json!(["recorded", "PAY-1", 10])
    );
}

#[test]
fn a_recorded_case_leaves_out_secrets_and_counts_them() {
    let sandbox = sandbox();
    sandbox.edit(SUITE, "ok: true", "api_key: plainword, tokens: 12").edit(
        SUITE,
        "PAY-1",
        "'see https://a:s3cr3t-pw@bank.example'",
    );
    sandbox.run(&["record", WORKFLOW, "--case", "Paid"]).exits(0).says("2 secrets left out");
    let drafts = sandbox.read(DRAFTS);
    assert!(!drafts.contains("plainword") && !drafts.contains("s3cr3t") && drafts.contains("tokens: 12"), "{drafts}");
}

#[test]
fn an_input_is_recorded_with_every_outside_node_going_well() {
    let sandbox = sandbox();
    sandbox.run(&["record", WORKFLOW, "--input", "{ amount: 20 }"]).exits(0);
    assert!(sandbox.read(DRAFTS).contains("status: [success]"));
    sandbox.run(&["record", WORKFLOW, "--input", "{ amount: 0 }"]).exits(2).says("must be at least 1");
}
