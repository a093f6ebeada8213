//! Each kind of node with a good mock, and with a bad one.

use serde_json::json;

use crate::payout::{SUITE, WORKFLOW, errs, fails, passes, report, sandbox, varied};

#[test]
fn every_outside_node_needs_a_mock() {
    for node in ["apply", "manager", "details", "pay", "settled"] {
        errs(node, "~", "has no mock");
    }
}

#[test]
fn an_initiator_is_a_user_who_fills_in_the_form() {
    passes(&[], "conditions: nodes.apply.output.reason = \"Refund\"");
    passes(&[("apply", "{ status: withdrawn }")], "status: withdrawn, nodes: { apply: cancelled }");
    errs("apply", "{ by: adda, output: { reason: Refund } }", "did you mean `ada`?");
    errs("apply", "{ by: ada, output: { reason: x } }", "`output.reason` must");
}

#[test]
fn a_submitter_must_meet_the_forms_validations() {
    passes(&[("details", "{ output: { age: 18 } }")], "nodes: { details: success }");
    errs("details", "{ output: { age: 17 } }", "must be at least 18");
    errs("details", "{ by: ada }", "`output.age` is missing");
    errs("details", "{ age: 30 }", "put it under `output`");
}

#[test]
fn an_approval_needs_a_status_and_takes_only_its_approvers() {
    passes(&[("manager", "{ status: approved }")], "nodes: { manager: approved }");
    passes(&[("manager", "{ status: rejected, by: [ben, cy] }")], "status: rejected");
    passes(&[("manager", "{ status: timed_out }")], "status: failed, nodes: { manager: timed_out }");
    errs("manager", "{ by: ben }", "has no `status`");
    errs("manager", "{ status: aproved }", "did you mean `approved`?");
    errs("manager", "{ status: approved, by: ada }", "may not act at this node");
}

#[test]
fn an_action_has_a_status_and_an_output() {
    passes(&[], "output_includes: { reference: PAY-1 }");
    passes(&[("pay", "{ status: failed }"), ("alert", "{}")], "nodes: { pay: failed, alert: success }");
    errs("pay", "{}", "`output.reference` is missing");
    errs("pay", "{ output: { reference: 7 } }", "must be text");
    errs("pay", "{ error: Declined }", "add `status: failed`");
    errs("pay", "[]", "is called more often");
}

#[test]
fn a_callback_succeeds_with_a_body_a_query_or_headers() {
    for mock in ["{ output: { ok: true } }", "{ query: { id: '7' } }", "{ headers: { x-id: '7' } }"] {
        passes(&[("settled", mock)], "nodes: { settled: success }");
    }
    errs("settled", "{ status: success }", "succeeds with nothing");
}

#[test]
fn a_failed_callback_waits_out_its_timeout_unless_that_is_bypassed() {
    passes(&[("settled", "{ status: failed }")], "status: failed, output: { at: 2026-01-02T01:00:00Z }");
    passes(
        &[("settled", "{ status: failed, bypass_timeout: true }")],
        "status: failed, output: { at: 2026-01-02T00:00:00Z }",
    );
    errs("settled", "{ status: failed, bypass_timeout: soon }", "true or false");
}

#[test]
fn a_delay_passes_on_the_virtual_clock() {
    passes(&[], "output_includes: { at: 2026-01-02T00:00:00Z }");
    passes(&[("cool_off", "{ duration: PT2H }")], "output_includes: { at: 2026-01-01T02:00:00Z }");
    errs("cool_off", "{}", "has no `duration`");
    errs("cool_off", "{ duration: 2 hours }", "ISO 8601");
}

#[test]
fn a_case_can_set_the_clock() {
    let sandbox = varied(&[], "output_includes: { at: 2030-05-02T00:00:00Z }");
    sandbox.edit(SUITE, "    input:", "    clock: 2030-05-01\n    input:").run(&["run", WORKFLOW]).exits(0);
    sandbox
        .edit(SUITE, "clock: 2030-05-01", "clock: noon")
        .run(&["run", WORKFLOW])
        .exits(1)
        .says("must be a date and time");
}

#[test]
fn a_function_is_computed_unless_it_is_mocked() {
    passes(&[], "output_includes: { fee: 10 }");
    fails(&[("fee", "{ output: { value: 3 } }")], "output_includes: { fee: 10 }", "fee: expected 10, got 3");
    errs("fee", "{ output: { valeu: 3 } }", "did you mean `value`?");
}

#[test]
fn a_purge_purges_only_if_it_is_actual() {
    passes(&[], "output_includes: { iban: DE89 }");
    passes(&[("forget", "{}")], "output_includes: { iban: DE89 }");
    fails(&[("forget", "{ actual: true }")], "output_includes: { iban: DE89 }", "iban: expected \"DE89\", got null");
    errs("forget", "{ output: {} }", "cannot have `output`");
}

#[test]
fn a_computed_or_unknown_node_cannot_be_mocked() {
    errs("paid", "{}", "cannot be mocked");
    errs("manger", "{ status: approved }", "did you mean `manager`?");
}

#[test]
fn an_unused_mock_is_reported_and_fails_nothing() {
    assert_eq!(report(&[("alert", "{}")], "")["unused_mocks"], json!(["alert"]));
    varied(&[("alert", "{}")], "").run(&["check", WORKFLOW]).exits(0).says("the mock of `alert` is not used");
}

#[test]
fn every_problem_of_a_case_comes_at_once_with_its_line() {
    let sandbox = sandbox();
    sandbox
        .edit(SUITE, "amount: 100,", "amuont: 100,")
        .edit(SUITE, "by: ben", "by: bne")
        .edit(SUITE, "age: 30", "age: 3");
    let problems = sandbox.run(&["check", WORKFLOW, "--json"]).exits(1).json()["problems"].take();
    let places: Vec<_> =
        problems.as_array().unwrap().iter().map(|problem| json!([problem["case"], problem["line"]])).collect();
    assert_eq!(json!(places), json!([["Paid", 5], ["Paid", 5], ["Paid", 8], ["Paid", 9]]));
}

#[test]
fn an_input_must_meet_the_constraints() {
    let sandbox = sandbox();
    sandbox.edit(SUITE, "amount: 100, iban: DE89", "amount: 1000000");
    sandbox.run(&["check", WORKFLOW]).exits(1).says("breaks the constraint `large_payouts_name_an_account`");
}

#[test]
fn a_misspelt_key_puts_only_its_own_case_in_error() {
    let sandbox = sandbox();
    sandbox.write(SUITE, sandbox.read(SUITE) + "  - name: Slip\n    inptu: {}\n    expect: { stauts: failed }\n");
    let output = sandbox.run(&["run", WORKFLOW]).exits(1).says("1 passed, 1 in error");
    output.says("did you mean `input`?").says("did you mean `status`?");
}
