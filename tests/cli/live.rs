//! Nodes that run for real, against a server of our own on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::payout::{DRAFTS, WORKFLOW, errs, varied};
use crate::support::{Output, Sandbox};

const ACTUAL: &str = "{ actual: true }";
const TOKEN: &str = "hunter2-hunter2";

/// Gives every request the same response, or none, and keeps the requests.
struct Bank {
    port: u16,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Bank {
    fn answering(response: Option<(&'static str, &'static str)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let bank = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = bank.requests.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut stream in listener.incoming().flatten() {
                requests.lock().unwrap().push(read_request(&mut BufReader::new(&stream)));
                match response {
                    Some((head, body)) => {
                        _ = write!(stream, "HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
                    }
                    None => unanswered.push(stream),
                }
            }
        });
        bank
    }

    fn paying() -> Self {
        Self::answering(Some(("200 OK", r#"{"reference": "REAL-7", "undeclared": 1}"#)))
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn sandbox(&self, mocks: &[(&str, &str)], expect: &str) -> Sandbox {
        let sandbox = varied(mocks, expect);
        let http = format!(
            "    http:\n      url: http://127.0.0.1:{}/pay/${{input.amount}}\n      headers: {{ x-key: '${{env.BANK_KEY}}' }}\n    on_failure: alert",
            self.port
        );
        sandbox.edit(WORKFLOW, "    on_failure: alert", &http);
        sandbox
    }
}

fn read_request(reader: &mut impl BufRead) -> String {
    let mut request = String::new();
    while !request.ends_with("\r\n\r\n") && reader.read_line(&mut request).unwrap() > 0 {}
    let length = request
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut request).unwrap();
    request
}

fn with_key(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    Output::of(sandbox.command(arguments).env("BANK_KEY", TOKEN), "")
}

#[test]
fn an_actual_action_sends_its_request_under_live() {
    let bank = Bank::paying();
    let sandbox = bank.sandbox(&[("pay", ACTUAL)], "output_includes: { reference: REAL-7 }");
    with_key(&sandbox, &["run", WORKFLOW, "--live"]).exits(0);
    let [request] = &bank.requests()[..] else { panic!("{:?}", bank.requests()) };
    assert!(request.starts_with("POST /pay/100 ") && request.ends_with(r#"{"amount":100,"fee":10}"#), "{request}");
    assert!(request.contains(&format!("x-key: {TOKEN}")));
}

#[test]
fn nothing_is_sent_without_both_the_key_and_the_flag() {
    let bank = Bank::paying();
    let marked = bank.sandbox(&[("pay", ACTUAL)], "");
    let report = with_key(&marked, &["run", WORKFLOW, "--json"]).exits(1).json()["cases"][0].take();
    assert_eq!(json!([report["result"], report["problems"][0]["node"]]), json!(["error", "pay"]));
    with_key(&marked, &["check", WORKFLOW, "--fix"]).exits(0);
    with_key(&marked, &["run", WORKFLOW, "--update"]).exits(1);
    with_key(&marked, &["record", WORKFLOW, "--case", "Paid"]).exits(2);
    with_key(&marked, &["generate", WORKFLOW]).exits(0);

    with_key(&bank.sandbox(&[], ""), &["run", WORKFLOW, "--live"]).exits(0);
    with_key(&bank.sandbox(&[("pay", "~")], ""), &["run", WORKFLOW, "--live"]).exits(1).says("has no mock");
    assert_eq!(bank.requests(), [""; 0]);
}

#[test]
fn an_unsound_case_or_an_unset_secret_sends_nothing() {
    let bank = Bank::paying();
    with_key(&bank.sandbox(&[("pay", ACTUAL)], "nodes: { gone: skipped }"), &["run", WORKFLOW, "--live"]).exits(1);
    bank.sandbox(&[("pay", ACTUAL)], "").run(&["run", WORKFLOW, "--live"]).exits(1).says("BANK_KEY is not set");
    assert_eq!(bank.requests(), [""; 0]);
}

#[test]
fn an_error_response_fails_the_node_and_an_echoed_secret_is_written_nowhere() {
    let bank = Bank::answering(Some(("403 Forbidden", "bad key hunter2-hunter2")));
    let sandbox = bank.sandbox(&[("pay", ACTUAL), ("alert", "{}")], "nodes: { pay: failed }");
    let run = with_key(&sandbox, &["run", WORKFLOW, "--live", "--trace", "--json"]).exits(0);
    let record = with_key(&sandbox, &["record", WORKFLOW, "--case", "Paid", "--live"]).exits(0);
    assert!(sandbox.read(DRAFTS).contains("pay: { status: failed, error: HTTP 403, message: bad key <secret> }"));
    assert!(!format!("{run:?}{record:?}").contains(TOKEN));
}

#[test]
fn a_redirect_is_not_followed() {
    let bank = Bank::answering(Some(("307 Temporary Redirect\r\nlocation: /elsewhere", "")));
    with_key(
        &bank.sandbox(&[("pay", ACTUAL), ("alert", "{}")], "nodes: { pay: failed }"),
        &["run", WORKFLOW, "--live"],
    )
    .exits(0);
    assert_eq!(bank.requests().len(), 1);
}

#[test]
fn a_request_has_a_time_limit() {
    let sandbox = Bank::answering(None).sandbox(&[("pay", ACTUAL), ("alert", "{}")], "nodes: { pay: failed }");
    sandbox.edit(WORKFLOW, "    http:\n", "    http:\n      timeout: PT0.1S\n");
    with_key(&sandbox, &["run", WORKFLOW, "--live"]).exits(0);
}

#[test]
fn a_live_run_is_recorded_as_mocks() {
    let bank = Bank::paying();
    let sandbox = bank.sandbox(&[("pay", ACTUAL)], "");
    let draft =
        with_key(&sandbox, &["record", WORKFLOW, "--case", "Paid", "--live", "--json"]).exits(0).json()["drafts"][0]
            .take();
    assert_eq!(draft["case"]["mocks"]["pay"], json!({ "output": { "reference": "REAL-7" } }));
    assert_eq!(draft["case"]["expect"]["output"]["reference"], "REAL-7");
}

#[test]
fn a_person_answers_an_approval_and_a_form_until_the_answers_are_valid() {
    let sandbox = varied(&[("manager", ACTUAL), ("details", ACTUAL)], "conditions: nodes.details.output.age = 40");
    let answer = |answers| Output::of(&mut sandbox.command(&["run", WORKFLOW, "--live"]), answers);
    answer("approved\ncy\n12\n40\n").exits(0).says("must be at least 18");
    answer("rejected\nben\n").exits(1).says("expected success, got rejected");
    answer("").exits(1).says("nobody answered");
}

#[test]
fn an_actual_delay_waits_only_under_live() {
    let sandbox = varied(&[("cool_off", ACTUAL)], "");
    sandbox.edit(WORKFLOW, "duration: P1D", "duration: PT0.01S");
    sandbox.run(&["run", WORKFLOW, "--live"]).exits(0).says("waits for PT0.01S");
    sandbox.run(&["run", WORKFLOW]).exits(1).says("this run is not live");
}

#[test]
fn an_action_without_a_request_cannot_be_actual() {
    errs("pay", ACTUAL, "give the action an `http` request");
}
