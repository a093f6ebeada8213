//! Input past a limit is refused with its cause, and what the fuzzers found stays mended.

use serde_json::{Value as Json, json};

use crate::support::{Output, Sandbox};

/// Runs one case without input.
fn run(workflow: &str, name: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write(name, workflow).write("w.cases.yaml", "format: 1\ncases: [{ name: c, input: {} }]");
    sandbox.run(&["run", name])
}

fn paths(workflow: &Json) -> Output {
    Sandbox::new().write("w.json", workflow.to_string()).run(&["paths", "w.json"])
}

/// Sets `vars.x` to `first`, and then to `next` for ever.
fn endless(first: &Json, next: &str) -> Output {
    let nodes = json!([
        { "id": "first", "type": "update", "set": { "x": first }, "next": "next" },
        { "id": "next", "type": "update", "set": { "x": next }, "next": "again" },
        { "id": "again", "type": "decision", "branches": [{ "when": "vars.x != null", "next": "next" }, { "next": "end" }] },
        { "id": "end", "type": "end" },
    ]);
    run(&json!({ "nodes": nodes }).to_string(), "w.json")
}

fn feel(condition: &str) -> Output {
    let branches = json!([{ "when": condition, "next": "end" }, { "next": "end" }]);
    let nodes = json!([{ "id": "a", "type": "decision", "branches": branches }, { "id": "end", "type": "end" }]);
    paths(&json!({ "input": { "n": { "type": "number" } }, "nodes": nodes }))
}

fn jsonata(condition: &str) -> Output {
    let choices = json!([{ "Condition": format!("{{% {condition} %}}"), "Next": "B" }]);
    let states = json!({ "A": { "Type": "Choice", "Choices": choices, "Default": "B" }, "B": { "Type": "Succeed" } });
    paths(&json!({ "QueryLanguage": "JSONata", "StartAt": "A", "States": states }))
}

#[test]
fn a_loop_that_grows_its_data_for_ever_fails_the_run() {
    endless(&json!("a"), "=vars.x + vars.x").exits(1).says("16 MB of text");
    endless(&json!([1]), "=concatenate(vars.x, vars.x)").exits(1).says("more than 1000000 items");
    endless(&json!(1), "={ a: vars.x }").exits(1).says("nested more than 1000 levels");
    endless(&json!(1), "=[vars.x, vars.x]").exits(1).says("grown to more than 128 MB");
    endless(&json!("a".repeat(8 << 20)), "=vars.x + \"a\"").exits(1).says("built more than 512 MB");
}

#[test]
fn a_loop_that_forks_on_every_pass_fails_the_run() {
    let model = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="p">
        <startEvent id="s"/><task id="t"/><sequenceFlow id="a" sourceRef="s" targetRef="t"/>
        <sequenceFlow id="b" sourceRef="t" targetRef="t"/><sequenceFlow id="c" sourceRef="t" targetRef="t"/>
        </process></definitions>"#;
    run(model, "w.bpmn").exits(1).says("more than 2000 parallel branches");
}

#[test]
fn very_long_chains_are_refused() {
    feel(&["input.n"; 100_000].join("+")).exits(2).says("nested too deeply");
    feel(&"(".repeat(100_000)).exits(2).says("nested too deeply");
    jsonata(&format!("$states.input{}", "[1]".repeat(10_000))).exits(2).says("nested more than 100 deep");
}

#[test]
fn a_range_across_all_integers_fails_the_run() {
    jsonata("1 in [-9223372036854775808..3]").exits(0).says("the run fails at A");
    jsonata("1 in [-1e19..1e19]").exits(0).says("the run fails at A");
}

#[test]
fn a_sum_of_thirty_untyped_fields_gets_a_witness() {
    let fields: Vec<_> = (0..30).map(|at| format!("$states.input.a{at}")).collect();
    jsonata(&format!("{} > 1", fields.join(" + "))).exits(0).says("A goes to B").says("2 paths");
}

#[test]
fn a_list_that_is_too_large_to_make_up_is_a_draft_in_error() {
    let many = |items| json!({ "type": "array", "minItems": 9000, "items": items });
    let workflow = json!({ "input": { "l": many(many(many(json!({})))) }, "nodes": [{ "id": "end", "type": "end" }] });
    let sandbox = Sandbox::new();
    sandbox.write("w.json", workflow.to_string()).run(&["generate", "w.json"]).exits(1).says("at least 9000 items");
}

#[test]
fn aliases_that_multiply_are_refused() {
    let doubled: String = (0..60).map(|at| format!("a{0}: &a{0} [*a{at}, *a{at}]\n", at + 1)).collect();
    run(&format!("a0: &a0 [x]\n{doubled}"), "w.yaml").exits(2).says("more than 128 MB");
}

#[test]
fn a_file_cannot_name_another_outside_the_project() {
    const OUTSIDE: &str = "is outside the project's folder";
    let sandbox = Sandbox::new();
    sandbox.write("private.md", "BR-1: Claims shall be paid.").write("project/w.yaml", "nodes: [{ id: a, type: end }]");
    let within = |arguments: &[&str]| Output::of(sandbox.command(arguments).current_dir(sandbox.path("project")), "");

    sandbox.write("project/sub.yaml", "nodes: [{ id: a, type: subworkflow, workflow: ../private.md }]");
    within(&["paths", "sub.yaml"]).exits(2).says("is outside the workflow's folder");
    for request in [
        json!({ "model": "../private.md" }),
        json!({ "model": "w", "template": "../private.md" }),
        json!({ "model": "w", "userData": { "dataSource": "static", "testSuites": ["../private.md"] } }),
    ] {
        sandbox.write("project/request.json", request.to_string());
        within(&["combine", "--request", "request.json"]).exits(2).says(OUTSIDE);
    }

    within(&["rules", "w.yaml", "--requirements", "../private.md"]).says("BR-1");
    within(&["rules", "w.yaml"]).exits(2).says(OUTSIDE);
    sandbox.run(&["rules", "project/w.yaml"]).says("BR-1");
    sandbox.write(".git/HEAD", "");
    within(&["rules", "w.yaml"]).says("BR-1");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Sandbox::with("cases").command(&["paths", "payout.yaml"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}
