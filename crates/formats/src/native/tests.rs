use everypath_core::case::{Mock, Mocks, Setting};
use everypath_core::engine::{self, Ending};
use everypath_core::expr::Value;
use everypath_core::source::{Problem, Yaml};
use everypath_core::workflow::Workflow;

const CREDIT: &str = "
input: { amount: { type: number } }
nodes:
  - id: size
    type: decision
    branches: [{ when: input.amount > 100, next: boss }, { next: ok }]
  - { id: boss, type: approval, next: book }
  - { id: book, type: action, next: ok }
  - { id: ok, type: end, output: { limit: =input.amount * 2 } }";

const COUNTDOWN: &str = "
input: { n: { type: integer } }
nodes:
  - { id: more, type: decision, branches: [{ when: input.n > 0, next: again }, { next: zero }] }
  - { id: again, type: subworkflow, workflow: ./main.yaml, input: { n: =input.n - 1 }, next: sum }
  - { id: zero, type: end, output: 0 }
  - { id: sum, type: end, output: =input.n + nodes.again.output }";

fn read(text: &str) -> Result<Workflow, Vec<Problem>> {
    crate::read("main.yaml", text, &[("credit.yaml", CREDIT), ("main.yaml", text)])
}

/// Runs a workflow, and shows the visited nodes (with any status but success) and how the run ends.
fn run(text: &str, input: &str, mocks: &str) -> String {
    let workflow = read(text).unwrap();
    let value = |text: &str| Yaml::parse(text).unwrap().read::<Value>().unwrap();
    let in_turn = |list: &[Value]| Mocks::InTurn(list.iter().cloned().map(Mock).collect());
    let mocks = value(mocks).as_object().unwrap().clone().into_iter();
    let mocks = mocks.map(|(id, mock)| (id, mock.as_list().map_or(Mocks::Always(Mock(mock.clone())), in_turn)));
    let run = engine::run(&workflow, &Setting { input: value(input), mocks: mocks.collect(), ..Setting::default() });
    let visits = run.visits.iter().map(|visit| format!("{}={}", workflow[visit.node].id, visit.status));
    let trace = visits.collect::<Vec<_>>().join(" ").replace("=success", "");
    match &run.ending {
        Ending::Finished { failure: Some(failure), .. } => format!("{trace} -> {} {}", failure.error, failure.message),
        Ending::Finished { status, output, .. } => format!("{trace} -> {status} {output}"),
        other => format!("{trace} -> {other:?}"),
    }
}

fn problems(text: &str) -> String {
    let line =
        |it: &Problem| format!("{} {:?}: {}; {}", it.line, it.severity, it.message, it.help.as_deref().unwrap_or("-"));
    read(text)
        .map_or_else(|problems| problems, |workflow| workflow.warnings)
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn an_approval_turns_out_in_five_ways() {
    let text = "
input: { amount: { type: number } }
nodes:
  - { id: ask, type: approval, form: { note: { type: string } }, auto_approve_when: input.amount < 5, timeout: P3D,
      withdrawable: true, on_rejected: done, next: done }
  - { id: done, type: end, output: [=nodes.ask.status, =nodes.ask.output.note] }";
    assert_eq!(run(text, "amount: 1", "{}"), r#"ask=auto_approved done -> success ["auto_approved",null]"#);
    let answered =
        |status: &str| run(text, "amount: 9", &format!("ask: {{ status: {status}, output: {{ note: hm }} }}"));
    assert_eq!(answered("approved"), r#"ask=approved done -> success ["approved","hm"]"#);
    assert_eq!(answered("rejected"), r#"ask=rejected done -> success ["rejected","hm"]"#);
    assert_eq!(answered("timed_out"), r#"ask=timed_out -> "TimedOut" "`ask` timed out""#);
    assert_eq!(answered("withdrawn"), "ask=cancelled -> withdrawn {}");
}

#[test]
fn delays_and_failed_callbacks_move_the_clock() {
    let text = "
nodes:
  - { id: wait, type: delay, duration: P1M, next: hear }
  - { id: hear, type: async_callback, timeout: PT2H, on_failure: done, next: done }
  - { id: done, type: end, output: [=now(), =nodes.hear.query.code] }";
    let output = |mocks| run(text, "{}", mocks).split_once("success ").unwrap().1.to_owned();
    assert_eq!(output("hear: { query: { code: 7 } }"), r#"["2026-02-01T00:00:00Z",7]"#);
    assert_eq!(output("{ wait: { duration: P1D }, hear: { status: failed } }"), r#"["2026-01-02T02:00:00Z",null]"#);
    assert_eq!(output("hear: { status: failed, bypass_timeout: true }"), r#"["2026-02-01T00:00:00Z",null]"#);
}

#[test]
fn a_function_can_be_mocked_and_a_purge_purges_only_when_actual() {
    let text = "
input: { people: { type: array } }
nodes:
  - { id: size, type: function, output: { n: =count(input.people) }, next: keep }
  - { id: keep, type: update, set: { n: =nodes.size.output.n, m: =vars.n }, next: wipe }
  - { id: wipe, type: purge, fields: [input.people.iban, vars.n], next: done }
  - { id: done, type: end, output: [=vars, =input.people] }";
    let output = |mocks| run(text, "people: [{ iban: X }, {}]", mocks).split_once("success ").unwrap().1.to_owned();
    assert_eq!(output("size: { output: { n: 9 } }"), r#"[{"n":9,"m":null},[{"iban":"X"},{}]]"#);
    assert_eq!(output("wipe: { actual: true }"), r#"[{"n":null,"m":null},[{"iban":null},{}]]"#);
}

#[test]
fn a_merge_waits_for_every_branch_and_a_rejection_cancels_the_others() {
    let text = "
nodes:
  - { id: split, type: branch, next: [legal, finance, log] }
  - { id: legal, type: approval, next: file }
  - { id: file, type: action, on_failure: log, next: join }
  - { id: finance, type: approval, next: join }
  - { id: log, type: mapper, output: {} }
  - { id: join, type: merge, next: done }
  - { id: done, type: end }";
    let with = |legal, file| {
        run(
            text,
            "{}",
            &format!("{{ legal: {{ status: {legal} }}, finance: {{ status: approved }}, file: {{ status: {file} }} }}"),
        )
    };
    assert_eq!(with("approved", "success"), "split legal=approved finance=approved log file join done -> success {}");
    assert_eq!(
        with("approved", "failed"),
        "split legal=approved finance=approved log file=failed log join done -> success {}"
    );
    assert_eq!(with("rejected", "success"), "split legal=rejected finance=cancelled log -> rejected {}");
}

#[test]
fn a_merge_does_not_go_on_before_a_branch_that_has_turned_off_ends_the_run() {
    let text = "
nodes:
  - { id: split, type: branch, next: [legal, finance] }
  - { id: legal, type: approval, timeout: P1D, on_rejected: refuse, next: join }
  - { id: finance, type: approval, next: join }
  - { id: join, type: merge, next: pay }
  - { id: pay, type: action }
  - { id: refuse, type: end, status: rejected }";
    let with = |legal| run(text, "{}", &format!("{{ legal: {{ status: {legal} }}, finance: {{ status: approved }} }}"));
    assert_eq!(with("rejected"), "split legal=rejected finance=approved refuse -> rejected {}");
    assert!(with("timed_out").starts_with(r#"split legal=timed_out finance=approved -> "TimedOut""#));
}

#[test]
fn each_item_of_a_map_starts_afresh_and_a_block_catches_failures() {
    let text = "
input: { lines: { type: array, items: { type: object, properties: { qty: { type: integer } } } } }
nodes:
  - id: block
    type: synchronous_block
    nodes:
      - id: each
        type: map
        items: input.lines
        as: line
        nodes:
          - { id: any, type: decision, branches: [{ when: line.qty > 0, next: book }, {}] }
          - { id: book, type: action, output: { id: { type: integer } } }
        output: =nodes.book.output.id
    output: { ids: =nodes.each.output }
    on_failure: sorry
    next: done
  - { id: done, type: end, output: =nodes.block.output.ids }
  - { id: sorry, type: end, status: failed }";
    let input = "lines: [{ qty: 1 }, { qty: 0 }]";
    assert_eq!(run(text, input, "book: { output: { id: 7 } }"), "block each any book any done -> success [7,null]");
    assert_eq!(
        run(text, input, "book: { status: failed }"),
        "block=failed each=failed any book=failed sorry -> failed {}"
    );
}

#[test]
fn a_subworkflow_is_mocked_inside_and_traced_as_one_node() {
    let text = "
nodes:
  - { id: credit, type: subworkflow, workflow: credit.yaml, input: { amount: 500 }, on_failure: done, next: done }
  - { id: done, type: end, output: =nodes.credit.output }";
    let with = |boss, book| {
        run(text, "{}", &format!("{{ credit.boss: {{ status: {boss} }}, credit.book: {{ status: {book} }} }}"))
    };
    assert_eq!(with("approved", "success"), r#"credit done -> success {"limit":1000}"#);
    assert_eq!(with("approved", "failed"), "credit=failed done -> success {}");
    assert_eq!(with("rejected", "success"), "credit=rejected -> rejected {}");
}

#[test]
fn recursion_runs_up_to_its_bound() {
    assert_eq!(run(COUNTDOWN, "n: 4", "{}"), "more again sum -> success 10");
    assert!(run(COUNTDOWN, "n: 40", "{}").contains("RecursionLimit"));
}

#[test]
fn a_table_follows_its_hit_policy() {
    let output = |policy: &str, input| {
        let text = format!(
            "
input: {{ kind: {{ enum: [gold, basic] }}, age: {{ type: integer }} }}
nodes:
  - {{ id: t, type: decision_table, {policy}, inputs: [input.kind, input.age + 1], outputs: [off, why], next: done, rules: [
      {{ when: [gold, '-'], then: [10, tier] }},
      {{ when: ['-', [61..99]], then: [5, age] }},
      {{ when: ['-', '-'], then: [1, never], enabled: false }} ] }}
  - {{ id: done, type: end, output: =nodes.t.output }}"
        );
        run(&text, input, "{}").split_once("-> ").unwrap().1.replace("success ", "")
    };
    let (both, none) = ("{ kind: gold, age: 60 }", "{ kind: basic, age: 59 }");
    assert_eq!(output("hit_policy: first", both), r#"{"off":10,"why":"tier"}"#);
    assert_eq!(output("hit_policy: first", none), r#"{"off":null,"why":null}"#);
    assert!(output("hit_policy: unique", both).contains("OverlappingRules"));
    assert_eq!(output("hit_policy: collect", both), r#"{"off":[10,5],"why":["tier","age"]}"#);
    assert_eq!(output("hit_policy: collect, aggregation: sum", both), r#"{"off":15,"why":["tier","age"]}"#);
    assert_eq!(output("hit_policy: collect, aggregation: sum", none), r#"{"off":null,"why":[]}"#);
    assert_eq!(output("hit_policy: collect, aggregation: min", both), r#"{"off":5,"why":["tier","age"]}"#);
    assert_eq!(output("hit_policy: collect, aggregation: count", both), r#"{"off":2,"why":2}"#);
}

#[test]
fn checks_give_findings_and_the_worst_status() {
    let text = "
input: { age: { type: integer, optional: true } }
nodes:
  - id: vet
    type: rules
    rules:
      - { id: adult, check: input.age >= 18 }
      - { id: young, severity: warn, applies_when: input.age > 0, check: input.age < 70 }
    next: done
  - { id: done, type: end, output: [=nodes.vet.output.status, =nodes.vet.output.findings.rule] }";
    let output = |input| run(text, input, "{}").split_once("success ").unwrap().1.to_owned();
    assert_eq!(output("age: 30"), r#"["pass",[]]"#);
    assert_eq!(output("age: 17"), r#"["fail",["adult"]]"#);
    assert_eq!(output("age: 70"), r#"["warn",["young"]]"#);
    assert_eq!(output("{}"), r#"["not_evaluated",["adult"]]"#);
}

#[test]
fn all_problems_come_at_once_with_lines_and_fixes() {
    let text = "input:
  amount: { type: numbr }
  kind: { enum: [travel, meals] }
nodes:
  - { id: start, type: manual_trigger, nxt: a, colour: red, next: sise }
  - id: size
    type: decision
    branches:
      - { when: input.amuont > 5, next: pay }
      - { when: input.kind = \"travle\", next: pay }
      - { when: amount == 1 }
  - { id: pay, type: action, input: { sum: input.amount, of: =kind }, output: { ref: {} } }
  - { id: pay, type: aproval }
  - { id: wait, type: delay, duration: 3 days }
  - { id: done, type: end, output: [=nodes.pay.ref, =nodes.pay.output.id, =vars.total] }
  - { id: sub, type: subworkflow, workflow: credit.yaml }";
    insta::assert_snapshot!(problems(text), @r#"
    2 Error: `input.amount.type` cannot be `numbr`; did you mean `number`?
    5 Error: unknown key `nxt`; did you mean `next`?
    5 Error: unknown key `colour`; expected `next`, `id`, `type`, `name` or `description`
    5 Error: there is no node `sise`; did you mean `size`?
    9 Error: `input` has no field `amuont`; did you mean `amount`?
    10 Warning: `input.kind` is never "travle"; did you mean `travel`?
    11 Error: expected an operator at `== 1` in `amount == 1`; write `=`
    12 Warning: `input.amount` is plain text, and looks like an expression; write `=input.amount` to compute it, or `="input.amount"` to keep the text
    12 Error: unknown name `kind`; did you mean `input.kind`?
    13 Error: the id `pay` is already used, on line 12; give each node an id of its own
    13 Error: unknown type `aproval`; did you mean `approval`?
    14 Error: `3 days` is no duration; write it in ISO 8601, like `P3D` for 3 days or `PT90M` for 90 minutes
    15 Error: `nodes.pay` has no `ref`; did you mean `nodes.pay.output.ref`?
    15 Error: `nodes.pay.output` has no field `id`; expected `ref`
    15 Error: no `update` node sets `vars.total`; -
    16 Error: `credit.yaml` needs `amount` in its input; add `amount` to this node's `input`
    "#);
}

#[test]
fn a_node_that_nothing_leads_to_is_a_warning() {
    let found = problems("nodes: [{ id: a, type: end }, { id: b, type: end }]");
    assert!(found.starts_with("1 Warning: no run can reach `b`"), "{found}");
}

#[test]
fn reading_a_node_that_cannot_have_run_is_a_warning() {
    let text = "nodes:
  - { id: count, type: update, set: { n: =vars.n, early: =nodes.done.status }, next: again }
  - { id: again, type: decision, branches: [{ when: vars.n = null, next: count }, { next: done }] }
  - { id: done, type: end }";
    assert_eq!(
        problems(text),
        "2 Warning: `nodes.done` is always null here: no run sets it earlier; read it in a later node"
    );
}

#[test]
fn the_json_schema_has_every_type_of_node() {
    let schema = serde_json::to_string(&super::json_schema()).unwrap();
    assert_eq!(super::file::Kind::WORDS.iter().find(|word| !schema.contains(&format!(r#""const":"{word}""#))), None);
}
