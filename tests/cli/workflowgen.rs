//! WorkflowGen processes and test files.

use serde_json::{Value as Json, json};

use crate::support::{Sandbox, fixture};

const PROCESS: &str = "travel.xml";

fn imported(tests: &str) -> Sandbox {
    let sandbox = Sandbox::with("workflowgen");
    sandbox
        .write("tests.json", tests)
        .write("sub/pay.json", std::fs::read(fixture("workflowgen/sub/pay.json")).unwrap());
    sandbox.run(&["import", PROCESS, "tests.json"]).exits(0);
    sandbox.run(&["accept", PROCESS, "--all"]).exits(0);
    sandbox
}

fn own_tests() -> String {
    std::fs::read_to_string(fixture("workflowgen/tests.json")).unwrap()
}

fn exported(sandbox: &Sandbox, name: &str) -> Json {
    sandbox.run(&["export", PROCESS, "--to", "workflowgen", "--out", "out"]).exits(0);
    serde_json::from_str(&sandbox.read(&format!("out/{name}"))).unwrap()
}

fn filled(goals: &str) -> Sandbox {
    let sandbox = Sandbox::with("workflowgen");
    sandbox.run(&["generate", PROCESS, "--cover", goals]).exits(0);
    sandbox.run(&["accept", PROCESS, "--all"]).exits(0);
    sandbox
}

#[test]
fn a_route_waits_for_the_branches_that_were_started() {
    let run = imported(&own_tests()).json(&["run", PROCESS]);
    let trace = |case: usize| run["cases"][case]["trace"].as_array().unwrap().iter().map(|step| step["node"].clone());
    assert!(trace(0).eq(["REQUESTS", "APPROVES", "BOOKS", "BUDGETS", "SYNC", "PAYS", "_END"]));
    assert!(trace(2).eq(["REQUESTS", "APPROVES", "BOOKS", "BUDGETS"]));
    assert_eq!(run["summary"]["passed"], 3);
}

#[test]
fn a_test_file_comes_back_as_it_was() {
    let sandbox = imported(&own_tests());
    assert_eq!(exported(&sandbox, "tests.json"), serde_json::from_str::<Json>(&own_tests()).unwrap());
    assert_eq!(exported(&sandbox, "sub/pay.json")["actions"][0]["name"], "TRANSFERS");
}

#[test]
fn either_spelling_of_an_assertion_is_read() {
    let spellings = [
        ("requestStatus", "status"),
        ("requestSubStatus", "substatus"),
        ("subStatus", "substatus"),
        ("requestData", "data"),
    ];
    let respelt = spellings.iter().fold(own_tests(), |text, (usual, other)| text.replace(usual, other));
    assert_eq!(exported(&imported(&respelt), "tests.json"), serde_json::from_str::<Json>(&own_tests()).unwrap());
}

#[test]
fn a_wrong_assertion_fails() {
    let wrongs = [
        (r#""completedActionCount": 5"#, r#""completedActionCount": 4"#),
        (r#""requestSubStatus": "ABORTED""#, r#""requestSubStatus": "COMPLETED""#),
        (r#""requestStatus": "OPEN""#, r#""requestStatus": "CLOSED""#),
        (r#""data": [{ "name": "DECISION", "textValue": "YES""#, r#""data": [{ "name": "DECISION", "textValue": "NO""#),
        (r#""numericValue": 2500.5"#, r#""numericValue": 25"#),
    ];
    for (right, wrong) in wrongs {
        let sandbox = Sandbox::with("workflowgen");
        let drafts = sandbox.edit("tests.json", right, wrong).json(&["import", PROCESS, "tests.json"]);
        assert!(drafts["drafts"].as_array().unwrap().iter().any(|draft| draft["verdict"] == "conflict"), "{wrong}");
    }
}

#[test]
fn a_drafted_suite_covers_every_branch_and_reads_back() {
    let sandbox = filled("branches,failures");
    let run = sandbox.json(&["run", PROCESS]);
    assert_eq!(run["coverage"]["branches"]["covered"], run["coverage"]["branches"]["total"]);
    let file = exported(&sandbox, "tests.json");
    let waits = json!({
        "name": "APPROVES", "operation": "CHECK", "timeout": 172_860,
        "assertions": { "status": "CLOSED", "subStatus": "ABORTED" },
    });
    assert!(file["tests"].as_array().unwrap().iter().any(|test| test["actions"][1] == waits), "{file:#}");
    assert_eq!(imported(&file.to_string()).json(&["run", PROCESS])["summary"], run["summary"]);
}

#[test]
fn a_case_keeps_to_the_form() {
    let sandbox = Sandbox::with("workflowgen");
    sandbox.write(
        "travel.cases.yaml",
        "format: 1\ncases:\n  - mocks: { REQUESTS: { output: { CLASS: FIRST, COST: 1 } } }\n",
    );
    sandbox.run(&["check", PROCESS]).exits(1).says("BUSINESS").says("LEAVES");
}

#[test]
fn a_condition_that_cannot_be_read_has_its_line() {
    let sandbox = Sandbox::with("workflowgen");
    sandbox.edit(PROCESS, r#"<DECISION> = "YES"]"#, r#"<DECISON> = "YES"]"#);
    let line = sandbox.read(PROCESS).lines().position(|line| line.contains("DECISON")).unwrap() + 1;
    sandbox.run(&["paths", PROCESS]).exits(2).says(&format!("{PROCESS}:{line}")).says("`DECISION`");
}

#[test]
fn tests_of_another_process_are_refused() {
    let sandbox = Sandbox::with("workflowgen");
    sandbox.edit("tests.json", "TRAVEL", "LEAVE").run(&["import", PROCESS, "tests.json"]).exits(2).says("`LEAVE`");
}
