use super::{CompiledRules, Evidence, Proved, State, prove};

use crate::rules_file::{Author, Entry, Reading};

const SHOP: &str = r#"
name: Shop
input:
  amount: { type: integer, minimum: 1 }
  vip: { type: boolean }
  banned: { type: boolean }
nodes:
  - { id: start, type: manual_trigger, next: gate }
  - { id: gate, type: decision, branches: [{ name: banned, when: input.banned = true, next: refused }, { name: fine, next: boss }] }
  - { id: boss, type: approval, auto_approve_when: input.amount <= 100 or input.vip = true, timeout: P3D, next: pay }
  - { id: pay, type: action, connector: bank.pay, input: { amount: =input.amount }, next: paid }
  - { id: paid, type: end }
  - { id: refused, type: end, status: rejected }
"#;

/// Proves the `rules` on the workflow file with this `name` and `text`, and returns the result for each. Each rule is
/// treated as a separate requirement, with the ids R1, R2 and so on.
fn proved(name: &str, text: &str, rules: &[&str]) -> Vec<Proved> {
    let workflow = everypath_formats::read(name, text, &[]).unwrap();
    let entry = |(at, rule): (usize, &&str)| {
        let reading = Reading::Rules(vec![rule.parse().unwrap()]);
        Entry::new(&format!("R{}", at + 1), rule, reading, Author::Person, String::new())
    };
    prove(&CompiledRules::new(&workflow, rules.iter().enumerate().map(entry)), Evidence::default()).requirements
}

#[track_caller]
fn assert_states(workflow: &str, expected: &[(&str, State)]) {
    let name = if workflow.starts_with('{') { "w.asl.json" } else { "w.yaml" };
    for (proved, (_, state)) in
        proved(name, workflow, &expected.iter().map(|it| it.0).collect::<Vec<_>>()).iter().zip(expected)
    {
        assert_eq!(proved.state, *state, "{proved:#?}");
    }
}

fn counting_to(limit: u32) -> String {
    format!(
        "name: Loop
nodes:
  - {{ id: start, type: update, set: {{ n: 0 }}, next: remind }}
  - {{ id: remind, type: action, connector: mail.send, output: {{ done: {{ type: boolean }} }}, next: count }}
  - {{ id: count, type: update, set: {{ n: =vars.n + 1 }}, next: again }}
  - id: again
    type: decision
    branches:
      - {{ name: done, when: nodes.remind.output.done = true, next: closed }}
      - {{ name: enough, when: vars.n >= {limit}, next: lapsed }}
      - {{ name: again, next: remind }}
  - {{ id: closed, type: end }}
  - {{ id: lapsed, type: end, status: failed }}"
    )
}

#[test]
fn an_automatic_approval_does_not_meet_a_need() {
    assert_states(SHOP, &[("IF amount > 100 THEN needs boss before pay", State::Conflict)]);
    assert_states(SHOP, &[("IF amount > 100 UNLESS vip is true THEN needs boss before pay", State::Holds)]);
}

#[test]
fn a_run_that_another_rule_demands_otherwise_is_an_exception_and_is_shown() {
    let rules = ["IF amount > 100 THEN needs boss before pay", "IF vip is true THEN approves automatically at boss"];
    let first = &proved("w.yaml", SHOP, &rules)[0];
    assert_eq!((first.state, first.excepted_by.as_slice()), (State::Holds, &["R2".to_owned()][..]));
}

#[test]
fn a_more_general_rule_excuses_nothing() {
    assert_states(
        SHOP,
        &[
            ("IF vip is true and amount > 100 THEN needs boss", State::Conflict),
            ("IF vip is true THEN approves automatically at boss", State::Holds),
        ],
    );
}

#[test]
fn never_yields_only_to_a_strictly_narrower_rule() {
    let never = "IF amount > 100 THEN never approves automatically";
    assert_states(
        SHOP,
        &[(never, State::Conflict), ("IF vip is true THEN approves automatically at boss", State::Holds)],
    );
    assert_states(
        SHOP,
        &[(never, State::Holds), ("IF vip is true and amount > 100 THEN approves automatically at boss", State::Holds)],
    );
}

#[test]
fn a_refusal_that_a_rule_demands_excuses_a_step_further_on_but_a_mishap_needs_no_excuse() {
    let pays = "IF amount > 5 THEN does pay";
    assert_states(SHOP, &[(pays, State::Conflict)]);
    assert_states(SHOP, &[(pays, State::Holds), ("IF banned is true THEN ends rejected", State::Holds)]);
}

#[test]
fn a_rule_that_applies_to_no_run_is_unknown() {
    let proved = &proved("w.yaml", SHOP, &["IF amount < 0 THEN never pay"])[0];
    assert_eq!(
        (proved.state, proved.why.as_deref()),
        (State::Unknown, Some("there is no run in which amount is less than 0"))
    );
}

#[test]
fn a_time_limit_and_a_value_that_is_sent_are_compared() {
    assert_states(
        SHOP,
        &[
            ("ALWAYS waits 3 days at boss", State::Holds),
            ("ALWAYS waits 2 days at boss", State::Conflict),
            ("ALWAYS sets pay.input.amount = amount", State::Holds),
            ("ALWAYS sets pay.input.amount <= 500", State::Conflict),
        ],
    );
}

#[test]
fn at_most_is_followed_one_pass_past_its_limit() {
    assert_states(&counting_to(20), &[("ALWAYS does remind at most 20 times", State::Holds)]);
    assert_states(&counting_to(21), &[("ALWAYS does remind at most 20 times", State::Conflict)]);
}

#[test]
fn a_breach_beyond_the_bound_on_loops_is_not_said_to_hold() {
    assert_states(&counting_to(30), &[("ALWAYS never lapsed", State::Conflict)]);
    assert_states(&counting_to(5_000), &[("ALWAYS never lapsed", State::Unknown)]);
}

#[test]
fn a_rule_is_settled_among_a_trillion_paths() {
    let decisions = (0..40).map(|at| {
        let next = if at == 39 { "size".to_owned() } else { format!("d{}", at + 1) };
        format!(
            "  - {{ id: d{at}, type: decision, branches: [{{ name: on, when: input.f{at} = true, next: a{at} }}, {{ name: off, next: {next} }}] }}
  - {{ id: a{at}, type: action, connector: x.y, next: {next} }}\n"
        )
    });
    let workflow = format!(
        "name: Wide\ninput:\n  amount: {{ type: integer }}\n{}nodes:\n{}
  - {{ id: size, type: decision, branches: [{{ name: large, when: input.amount > 100, next: boss }}, {{ name: small, next: pay }}] }}
  - {{ id: boss, type: approval, next: pay }}
  - {{ id: pay, type: action, connector: bank.pay }}",
        (0..40).map(|at| format!("  f{at}: {{ type: boolean }}\n")).collect::<String>(),
        decisions.collect::<String>()
    );
    assert_states(
        &workflow,
        &[
            ("IF amount > 100 THEN needs boss before pay", State::Holds),
            ("IF amount >= 100 and f7 is true THEN needs boss before pay", State::Conflict),
            ("IF f31 is true THEN does a31", State::Holds),
        ],
    );
}

#[test]
fn a_state_machine_with_a_polling_loop_and_a_map_is_proved() {
    let machine = r#"{"StartAt": "Poll", "States": {
      "Poll": {"Type": "Task", "Resource": "arn:aws:lambda:us-east-1:1:function:p", "ResultPath": "$.job", "Next": "Ready"},
      "Ready": {"Type": "Choice", "Choices": [{"Variable": "$.job.done", "BooleanEquals": true, "Next": "Size"}], "Default": "Poll"},
      "Size": {"Type": "Choice", "Choices": [{"Variable": "$.amount", "NumericGreaterThan": 100, "Next": "Review"}], "Default": "Pay"},
      "Review": {"Type": "Task", "Resource": "arn:aws:lambda:us-east-1:1:function:r", "ResultPath": null, "Next": "Pay"},
      "Pay": {"Type": "Task", "Resource": "arn:aws:lambda:us-east-1:1:function:y", "ResultPath": null, "Next": "Lines"},
      "Lines": {"Type": "Map", "ItemsPath": "$.lines", "End": true, "ItemProcessor": {"StartAt": "Ship", "States": {
        "Ship": {"Type": "Task", "Resource": "arn:aws:lambda:us-east-1:1:function:s", "End": true}}}}}}"#;
    assert_states(
        machine,
        &[
            ("IF amount > 100 THEN needs Review before Pay", State::Holds),
            ("IF amount >= 100 THEN needs Review before Pay", State::Conflict),
            ("ALWAYS needs Poll.done is true before Pay", State::Holds),
            ("ALWAYS does Ship at most 4 times", State::Conflict),
            ("ALWAYS does Ship at most 50 times", State::Unknown),
        ],
    );
}
