//! What every command has in common: exit statuses, JSON and errors.

use crate::support::Sandbox;

#[test]
fn a_missing_workflow_is_unusable_and_gets_a_suggestion() {
    Sandbox::with("example").run(&["run", "purchse.yaml"]).exits(2).says("did you mean `purchase.yaml`?");
}

#[test]
fn errors_are_json_too() {
    let sandbox = Sandbox::new();
    sandbox.write("w.yaml", "nodes:\n  - [");
    assert_eq!(sandbox.json(&["check", "w.yaml"])["problems"][0]["severity"], "error");
    let misused = sandbox.run(&["run", "w.yaml", "--nonsense", "--json"]).exits(2).json();
    assert_eq!(misused["error"], "unexpected argument '--nonsense' found");
}
