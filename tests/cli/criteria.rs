//! Each success criterion, met and not met.

use crate::payout::{SUITE, WORKFLOW, fails, passes, report, varied};

const REJECTED: (&str, &str) = ("manager", "{ status: rejected }");
const DECLINED: (&str, &str) = ("pay", "{ status: failed, error: Declined, message: The account is closed }");
const BOUNCED: (&str, &str) = ("alert", "{ status: failed, error: Bounced, message: No such mailbox here }");

#[test]
fn a_run_must_succeed_unless_other_statuses_are_allowed() {
    passes(&[], "");
    fails(&[REJECTED], "", "status: expected success, got rejected at `manager`");
    passes(&[REJECTED], "status: [success, rejected]");
    fails(&[], "status: [failed, withdrawn]", "status: expected failed or withdrawn, got success at `paid`");
}

#[test]
fn each_node_status_can_be_expected() {
    passes(&[], "nodes: { alert: skipped, fee: executed, pay: success, manager: approved }");
    passes(&[DECLINED, ("alert", "{}")], "nodes: { pay: failed }");
    passes(&[REJECTED], "status: rejected, nodes: { manager: rejected }");
    passes(&[("apply", "{ status: withdrawn }")], "status: withdrawn, nodes: { apply: cancelled }");
    let small = varied(&[("manager", "~")], "nodes: { manager: auto_approved }");
    small.edit(SUITE, "amount: 100", "amount: 10").run(&["run", WORKFLOW]).exits(0);
}

#[test]
fn each_node_status_can_be_missed() {
    for state in ["skipped", "success", "failed", "auto_approved", "rejected", "timed_out", "cancelled"] {
        fails(&[], &format!("nodes: {{ manager: {state} }}"), &format!("manager: expected {state}, got approved"));
    }
    fails(&[], "nodes: { alert: executed }", "alert: expected executed, got skipped");
    fails(&[], "nodes: { pay: approved }", "pay: expected approved, got success");
}

#[test]
fn an_exact_output_allows_no_other_field() {
    passes(&[], "output: { reference: PAY-1, fee: 10.0, iban: DE89, at: 2026-01-02T00:00:00Z }");
    fails(
        &[],
        "output: { reference: PAY-1, fee: 10, at: 2026-01-02T00:00:00Z }",
        "iban: expected nothing, got \"DE89\"",
    );
}

#[test]
fn a_partial_output_checks_only_what_it_lists() {
    passes(&[], "output_includes: { fee: 10 }");
    fails(&[], "output_includes: { fee: 12 }", "fee: expected 12, got 10");
    fails(&[], "output_includes: { tax: null }", "tax: expected null, got nothing");
}

#[test]
fn a_path_lists_every_node_in_order() {
    passes(&[REJECTED], "status: rejected, path: [apply, fee, manager]");
    fails(&[], "path: [apply, fee, manager]", "path: expected the end after `manager`, got `details`");
}

#[test]
fn an_effect_must_happen_with_its_input() {
    passes(&[], "effects: [{ node: pay, input: { amount: 100, fee: 10 } }, { connector: bank.transfer, times: 1 }]");
    passes(&[], "effects: [{ node: pay, input_includes: { fee: 10 } }]");
    fails(&[], "effects: [{ node: pay, input_includes: { fee: 9 } }]", "the call to pay: fee: expected 9, got 10");
    fails(&[], "effects: [{ connector: email.send }]", "email.send: expected a call, got none");
    fails(&[], "effects: [{ node: pay, times: 2 }]", "pay: expected 2 calls, got 1");
}

#[test]
fn an_absent_effect_must_not_happen() {
    passes(&[], "effects: [{ connector: email.send, absent: true }]");
    fails(&[], "effects: [{ node: pay, absent: true }]", "pay: expected no call, got 1");
}

#[test]
fn a_failure_is_expected_at_a_node_with_an_error_and_a_message() {
    let both = [DECLINED, BOUNCED];
    passes(&both, "failure: { node: alert, error: Bounced, message: such mailbox }");
    fails(&[], "failure: {}", "status: expected failed, got success at `paid`");
    fails(
        &both,
        "failure: { node: pay }",
        "failure: expected it at `pay`, got failed at `alert`: Bounced: No such mailbox here",
    );
    fails(&both, "failure: { error: Declined }", "failure: expected the error Declined, got Bounced");
    fails(
        &both,
        "failure: { message: closed }",
        "failure: expected a message with \"closed\", got \"No such mailbox here\"",
    );
}

#[test]
fn a_condition_reads_the_input_the_nodes_and_the_output() {
    passes(&[], "conditions: [output.fee * 10 = input.amount and nodes.pay.input.fee = 10, nodes.alert.status = null]");
    fails(
        &[],
        "conditions: [output.fee > input.amount]",
        "`output.fee > input.amount` does not hold: output.fee is 10 and input.amount is 100",
    );
}

#[test]
fn an_expectation_cannot_hold_by_naming_what_is_not_there() {
    for expect in [
        "nodes: { alret: skipped }",
        "effects: [{ node: alret, absent: true }]",
        "effects: [{ connector: mail.send, absent: true }]",
        "conditions: [nodes.alret.status = null]",
        "conditions: [input.ibn = null]",
    ] {
        let report = report(&[], expect);
        assert_eq!(report["result"], "error", "{expect}");
        assert!(report["problems"][0]["help"].as_str().unwrap().starts_with("did you mean"), "{expect}");
    }
}
