//! The model's part in drafting: prompts, notes, wording, and values for opaque code.

use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::support::{Output, Sandbox};

const RETRYING: &str = r#"{"StartAt": "Charge", "States": {"Charge": {"Type": "Task", "End": true,
  "Resource": "arn:aws:lambda:us-east-1:1:function:charge", "Retry": [{"ErrorEquals": ["States.ALL"], "MaxAttempts": 3}]}}}"#;

const VOUCHERS: &str = r#"
name: Vouchers
input:
  code: { type: string }
  holder: { type: string }
nodes:
  - id: kind
    type: decision
    branches:
      - { name: staff, when: 'replace(upper case(input.code), "Q", "") = "ZX" + string(string length(input.code) * 111)', next: free }
      - { name: other, next: full }
  - { id: free, type: end, output: { holder: =input.holder } }
  - { id: full, type: end, output: { holder: =input.holder } }
"#;

fn scenario(given: &str, calls: Json, expect: &str) -> Reply {
    Reply::Answer(json!({"scenarios": [{"name": "As asked", "given": given, "calls": calls, "expect": expect}]}))
}

fn ask(sandbox: &Sandbox, endpoint: &Endpoint, arguments: &[&str]) -> Output {
    sandbox.run(&[arguments, &["--model", "m", "--base-url", &endpoint.url, "--json"]].concat())
}

#[test]
fn a_prompt_scripts_the_calls_and_the_solver_finds_the_rest() {
    let endpoint =
        Endpoint::start(|_, _| scenario("", json!([{"step": "Charge", "results": ["failed", "failed"]}]), ""));
    let sandbox = Sandbox::new();
    sandbox.write("pay.asl.json", RETRYING);
    let answer =
        ask(&sandbox, &endpoint, &["generate", "pay.asl.json", "--prompt", "the bank is down twice"]).exits(0).json();
    let [draft] = answer["drafts"].as_array().unwrap().as_slice() else { panic!("{answer}") };
    let failed: Vec<bool> =
        draft["case"]["mocks"]["Charge"].as_array().unwrap().iter().map(|it| it["status"] == "failed").collect();
    assert_eq!((failed, &draft["case"]["origin"]), (vec![true, true, false], &json!("prompt")));
    assert_eq!(endpoint.requests().len(), 1);
}

#[test]
fn what_a_prompt_expects_is_not_bent_and_the_model_sees_no_condition() {
    let endpoint =
        Endpoint::start(|_, _| scenario("amount = 7000 and approved_supplier is true", json!([]), "does cfo"));
    let answer =
        ask(&Sandbox::with("example"), &endpoint, &["generate", "purchase.yaml", "--prompt", "7k goes to the CFO"]);
    let draft = &answer.exits(1).json()["drafts"][0];
    assert_eq!((&draft["verdict"], &draft["case"]["expect"]["nodes"]["cfo"]), (&json!("conflict"), &json!("executed")));
    assert!(!endpoint.requests()[0].body.to_string().contains("10000"));
}

#[test]
fn a_scenario_that_fits_no_run_is_asked_for_once_more_with_the_reason() {
    let endpoint = Endpoint::start(|_, earlier| scenario(["amonut = 5", "amount < 0"][earlier], json!([]), ""));
    let answer = ask(&Sandbox::with("example"), &endpoint, &["generate", "purchase.yaml", "--prompt", "something"]);
    answer.exits(1).says("no run of the workflow was found that fits it");
    assert!(endpoint.requests()[1].said().contains("there is no field amonut"));
}

#[test]
fn a_dry_run_of_a_prompt_sends_and_writes_nothing() {
    let (sandbox, endpoint) = (Sandbox::with("example"), Endpoint::start(|_, _| Reply::Drop));
    ask(&sandbox, &endpoint, &["generate", "purchase.yaml", "--prompt", "a tiny one", "--dry-run"])
        .exits(0)
        .says("a tiny one");
    assert!(endpoint.requests().is_empty() && !sandbox.path("purchase.drafts.yaml").exists());
}

#[test]
fn a_suggested_prompt_names_a_gap_and_needs_no_model() {
    Sandbox::with("example")
        .run(&["generate", "purchase.yaml", "--suggest-prompt"])
        .exits(0)
        .says("Manager approval: rejected");
}

#[test]
fn a_redraft_changes_what_the_note_says_and_keeps_the_rest_and_the_id() {
    let sandbox = Sandbox::with("example");
    let generated = sandbox.json(&["generate", "purchase.yaml"]);
    let old = generated["drafts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["case"]["mocks"]["cfo"]["status"] == "rejected")
        .unwrap();
    let endpoint = Endpoint::start(|_, _| scenario("amount = 25000", json!([]), ""));
    let id = old["id"].as_str().unwrap();
    let new = ask(&sandbox, &endpoint, &["redraft", "purchase.yaml", id, "--note", "make it 25k"]).exits(0).json();
    let new = &new["drafts"][0];
    assert_eq!(
        (&new["id"], &new["case"]["mocks"], &new["case"]["input"]["amount"]),
        (&old["id"], &old["case"]["mocks"], &json!(25000))
    );
    sandbox.run(&["generate", "purchase.yaml"]).exits(0);
    assert!(sandbox.read("purchase.drafts.yaml").contains("amount: 25000"));
}

#[test]
fn the_model_gets_a_run_through_opaque_code_and_its_wording_is_kept_only_on_the_same_path() {
    let endpoint = Endpoint::start(|request, _| {
        let asked: Json = serde_json::from_str(&request.said()).unwrap();
        Reply::Answer(match asked["cases"].as_array() {
            Some(cases) => {
                json!({"cases": [{"id": cases[0]["id"], "name": "A named voucher", "description": "Named."}]})
            }
            None if asked["goals"].is_array() => json!({"values": ["\"ZX555\""]}),
            None => {
                json!({"values": [{"field": "code", "value": "SPRING"}, {"field": "holder", "value": "Ada Quill"}]})
            }
        })
    });
    let sandbox = Sandbox::new();
    sandbox.write("v.yaml", VOUCHERS);
    assert_eq!(sandbox.json(&["generate", "v.yaml"])["drafts"].as_array().unwrap().len(), 1);
    let answer = ask(&sandbox, &endpoint, &["generate", "v.yaml"]).exits(0).json();
    let mut inputs: Vec<String> =
        answer["drafts"].as_array().unwrap().iter().map(|it| it["case"]["input"].to_string()).collect();
    inputs.sort();
    assert_eq!(inputs, ["SPRING", "ZX555"].map(|code| json!({"code": code, "holder": "Ada Quill"}).to_string()));
    assert_eq!(endpoint.requests().len(), 3);
    let again = ask(&sandbox, &endpoint, &["generate", "v.yaml"]).says("A named voucher").json();
    assert_eq!(again["drafts"], answer["drafts"]);
}
