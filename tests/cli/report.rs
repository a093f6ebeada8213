//! `everypath report`, and what the terminal review shows of a draft.

use serde_json::json;

use crate::endpoint::{Endpoint, Reply};
use crate::support::{Output, Sandbox};

fn drafted() -> Sandbox {
    let sandbox = Sandbox::with("example");
    sandbox.run(&["generate", "purchase.yaml", "--requirements", "brd.docx"]).exits(1);
    sandbox
}

fn reviewed() -> Sandbox {
    let sandbox = drafted();
    sandbox.run(&["accept", "purchase.yaml", "--all"]).exits(0);
    sandbox
}

fn report(sandbox: &Sandbox, format: &str) -> String {
    sandbox.run(&["report", "purchase.yaml", "--format", format]).exits(0).stdout
}

fn review(sandbox: &Sandbox, keys: &str) -> Output {
    Output::of(&mut sandbox.command(&["review", "purchase.yaml"]), keys).exits(0)
}

#[test]
fn a_report_is_one_file_that_leads_with_the_conflict_and_is_the_same_each_time() {
    let sandbox = reviewed();
    sandbox.run(&["report", "purchase.yaml", "--out", "report.html"]).exits(0).says("report.html");
    let html = sandbox.read("report.html");
    for part in ["The workflow contradicts 1 requirement.", "brd.docx, paragraph", "id=\"matrix\"", "id=\"paths\""] {
        assert!(html.contains(part), "{part}");
    }
    assert!(["<script", "<link", " src=", "href=\"http"].iter().all(|outside| !html.contains(outside)));
    assert_eq!(html, report(&sandbox, "html"));
}

#[test]
fn the_diagram_is_shaded_by_what_the_suite_covers() {
    let sandbox = Sandbox::with("example");
    sandbox.write(
        "purchase.cases.yaml",
        "cases:\n  - { input: { amount: 1, approved_supplier: false }, expect: { status: [rejected] } }\n",
    );
    let html = report(&sandbox, "html");
    for (node, shade) in [("refused", "covered"), ("supplier", "partial"), ("cfo", "uncovered")] {
        assert!(html.contains(&format!("class=\"node box {shade}\" data-node=\"{node}\"")), "{node}");
    }
    assert_eq!(html.matches("class=\"arrow covered\"").count(), 2);
}

#[test]
fn a_model_is_drawn_in_its_own_layout() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "model.bpmn",
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
             <process id="p" isExecutable="true">
               <startEvent id="start"/><sequenceFlow id="flow" sourceRef="start" targetRef="end"/><endEvent id="end"/>
             </process>
             <BPMNDiagram><BPMNPlane bpmnElement="p">
               <BPMNShape bpmnElement="start"><Bounds x="100" y="200" width="36" height="36"/></BPMNShape>
               <BPMNShape bpmnElement="end"><Bounds x="700" y="200" width="36" height="36"/></BPMNShape>
               <BPMNEdge bpmnElement="flow"><waypoint x="136" y="218"/><waypoint x="700" y="218"/></BPMNEdge>
             </BPMNPlane></BPMNDiagram>
           </definitions>"#,
    );
    sandbox.run(&["report", "model.bpmn"]).exits(0).says("cx=\"718").says("M136 218L700 218");
}

#[test]
fn markup_in_a_name_a_requirement_or_a_value_stays_text() {
    let sandbox = Sandbox::with("example");
    sandbox.edit("purchase.yaml", "CFO approval", "'<i>node</i> | *x* ```'").edit(
        "purchase.yaml",
        "PO-1001",
        "<i>value",
    );
    sandbox.write("sow.txt", "R-1 The system shall show \"<i>words</i>\" and [a](b) quickly.\n");
    sandbox.run(&["generate", "purchase.yaml", "--requirements", "sow.txt"]);
    sandbox.run(&["accept", "purchase.yaml", "--all"]).exits(0);
    let (html, markdown) = (report(&sandbox, "html"), report(&sandbox, "markdown"));
    assert!(!html.contains("<i>") && !markdown.contains("<i>"));
    assert!(["node", "words", "value"].iter().all(|word| html.contains(&format!("&lt;i&gt;{word}"))));
    assert!(markdown.contains("&lt;i>words") && markdown.contains(r"\[a\](b)"), "{markdown}");
    assert_eq!(markdown.matches("```").count(), 2);
}

#[test]
fn a_file_named_md_gets_markdown_and_no_report_replaces_a_file_of_the_project() {
    let sandbox = reviewed();
    sandbox.run(&["report", "purchase.yaml", "--out", "report.md"]).exits(0);
    assert!(sandbox.read("report.md").starts_with("## ❌ Purchase request\n"));
    sandbox.run(&["report", "purchase.yaml", "--out", "./purchase.cases.yaml"]).exits(2).says("would replace");
}

#[test]
fn a_template_in_a_folder_takes_the_place_of_the_built_in_one() {
    let sandbox = Sandbox::with("example");
    sandbox.write("ours/report/report.html", "<h1>Acme: {{ name }}</h1>");
    sandbox.run(&["report", "purchase.yaml", "--templates", "ours"]).exits(0).says("<h1>Acme: Purchase request</h1>");
    sandbox.run(&["report", "purchase.yaml", "--templates", "ours/report"]).exits(2).says("holds no template");
}

#[test]
fn the_terminal_review_quotes_the_requirement_with_its_rule_and_says_what_a_draft_adds() {
    review(&drafted(), "t\nq\n")
        .says("brd.docx, paragraph")
        .says("read as: ")
        .says("adds: a new path")
        .says("returned");
}

#[test]
fn a_conflict_kept_as_a_known_failure_does_not_fail_the_run() {
    let sandbox = drafted();
    review(&sandbox, "k\nq\n").says("1 accepted");
    assert!(sandbox.read("purchase.cases.yaml").contains("known_failure: The workflow does not meet BR-4 yet"));
    sandbox.run(&["run", "purchase.yaml"]).exits(0);
}

#[test]
fn a_draft_that_passes_cannot_be_a_known_failure() {
    let sandbox = drafted();
    let drafts = sandbox.json(&["review", "purchase.yaml"])["drafts"].clone();
    let id = drafts.as_array().unwrap().last().unwrap()["id"].as_str().unwrap();
    sandbox.run(&["accept", "purchase.yaml", id, "--known-failure"]).exits(2).says("passes");
}

#[test]
fn undo_at_the_terminal_brings_the_draft_back() {
    let sandbox = drafted();
    let drafts = sandbox.read("purchase.drafts.yaml");
    review(&sandbox, "r\nu\nq\n").says("0 accepted, 0 rejected");
    assert_eq!(sandbox.read("purchase.drafts.yaml"), drafts);
}

#[test]
fn a_draft_is_drafted_again_at_the_terminal_as_a_note_says() {
    let answer = json!({ "scenarios": [{ "name": "As asked", "given": "amount = 25000", "calls": [], "expect": "" }] });
    let (sandbox, endpoint) = (drafted(), Endpoint::start(move |_, _| Reply::Answer(answer.clone())));
    let mut command = sandbox.command(&["review", "purchase.yaml", "--model", "m", "--base-url", &endpoint.url]);
    Output::of(&mut command, "d\nmake it 25k\nq\n").exits(0).says("amount: 25000");
    review(&sandbox, "d\nq\n").says("needs a model");
}
