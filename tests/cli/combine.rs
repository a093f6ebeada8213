//! `combine`, ecFeed's requests, and the `pairwise` goal.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::{Value as Json, json};

use crate::support::{Output, Sandbox};

fn sandbox() -> Sandbox {
    Sandbox::with("combine")
}

fn combine(sandbox: &Sandbox, options: &[&str]) -> Output {
    sandbox.run(&[&["combine", "shipping.yaml"], options].concat())
}

fn rows(sandbox: &Sandbox, options: &[&str]) -> Vec<Json> {
    combine(sandbox, &[options, &["--json"]].concat()).exits(0).json()["rows"].as_array().unwrap().clone()
}

/// Answers a request with this `userData`, and these fields beside it.
fn request(sandbox: &Sandbox, user_data: &str, fields: Json) -> Output {
    let mut request = json!({ "model": "shipping", "method": "Shipping.input(int, String)", "userData": user_data });
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    sandbox.write("request.json", request.to_string()).run(&["combine", "--request", "request.json"])
}

fn pairs(rows: &[Json]) -> BTreeSet<String> {
    let fields = ["weight", "service", "insured", "voucher"];
    let pairs = fields.iter().flat_map(|a| fields.iter().map(move |b| (a, b)));
    pairs.flat_map(|(a, b)| rows.iter().map(move |row| format!("{a}={} {b}={}", row[a], row[b]))).collect()
}

const ONE_ROW: [&str; 7] = ["--only", "weight=30", "--only", "service=express", "--only", "insured=true", "--template"];

#[test]
fn choices_come_from_schemas_and_from_the_classes_of_conditions() {
    assert_snapshot!(combine(&sandbox(), &["--show-choices", "--mock", "book"]).exits(0).stdout, @r"
    weight: [30, 100, 101]
    service: [standard, express, freight]
    insured: [true, false]
    voucher:
      - Example voucher
      - absent: true
    nodes.book.status: [success, failed]
    ");
}

#[test]
fn the_printed_choices_read_back_as_a_choices_file() {
    let sandbox = sandbox();
    let printed = sandbox.run(&["combine", "trips.yaml", "--show-choices"]).exits(0).stdout;
    sandbox.write("trips.choices.yaml", &printed);
    assert_eq!(sandbox.run(&["combine", "trips.yaml", "--show-choices"]).exits(0).stdout, printed);
}

#[test]
fn pairwise_rows_hold_every_pair_that_the_cartesian_rows_hold() {
    let sandbox = sandbox();
    let (all, few) = (rows(&sandbox, &["--cartesian"]), rows(&sandbox, &["--n", "2"]));
    assert_eq!((all.len(), few.len()), (22, 8));
    assert_eq!(pairs(&few), pairs(&all));
    assert!(few.iter().all(|row| all.contains(row)));
}

#[test]
fn constraints_can_be_named_or_left_out() {
    let sandbox = sandbox();
    let count = |names| rows(&sandbox, &["--cartesian", "--constraints", names]).len();
    assert_eq!([count("ALL"), count("freight_is_insured"), count("none")], [22, 30, 36]);
    combine(&sandbox, &["--constraints", "express_is_lite"]).exits(2).says("did you mean `express_is_light`?");
}

#[test]
fn constraints_between_dates_amounts_and_items_rule_out_no_class() {
    let combined = sandbox().json(&["combine", "trips.yaml", "--feedback"]);
    let rows = combined["rows"].as_array().unwrap();
    for row in rows {
        assert!(
            row["start"].as_str() <= row["end"].as_str() && row["cost"].as_f64() <= row["budget"].as_f64(),
            "{row}"
        );
        assert!(row["lines"].as_array().unwrap().iter().all(|line| line["qty"].as_i64() > Some(0)), "{row}");
    }
    assert!(rows.iter().any(|row| row["start"] == "2026-06-02"));
    assert!(rows.iter().any(|row| row["cost"] == 1000.01));
    for result in combined["feedback"]["results"].as_array().unwrap() {
        assert_eq!(result["case"]["input"], result["row"]);
    }
}

#[test]
fn choices_that_no_constraint_allows_name_the_constraint() {
    let output = combine(&sandbox(), &["--only", "service=express", "--only", "weight=101"]);
    output.exits(2).says("no combination of the choices meets the constraint `express_is_light`");
}

#[test]
fn n_cannot_exceed_the_number_of_parameters() {
    combine(&sandbox(), &["--n", "5"]).exits(2).says("give an n from 1 to 4");
}

#[test]
fn a_node_gives_its_form_or_the_fields_that_its_table_reads() {
    let sandbox = sandbox();
    let parameters = |node| combine(&sandbox, &["--node", node, "--json"]).json()["parameters"].clone();
    assert_eq!(parameters("depot"), json!(["dock", "forklift"]));
    assert_eq!(parameters("rate"), json!(["weight", "insured"]));
}

#[test]
fn randomized_choices_draw_values_of_their_range_or_pattern() {
    let sandbox = sandbox();
    sandbox.write(
        "shipping.choices.yaml",
        "weight: { light: { range: '5:9' } }\nvoucher: { code: { pattern: 'V-\\d{3}' } }",
    );
    let rows = rows(&sandbox, &["--random", "60"]);
    let weights: BTreeSet<_> = rows.iter().map(|row| row["weight"].as_i64().unwrap()).collect();
    assert_eq!(weights, (5..=9).collect());
    assert!(
        rows.iter().all(|row| regex::Regex::new("^V-[0-9]{3}$").unwrap().is_match(row["voucher"].as_str().unwrap()))
    );
}

#[test]
fn an_ambiguous_row_is_included_excluded_or_evaluated() {
    let sandbox = sandbox();
    sandbox.write("shipping.choices.yaml", "weight: { any: { range: [1, 60] } }\nservice: [standard, express]");
    let express = |how| {
        let rows = rows(&sandbox, &["--random", "80", "--ambiguous", how]);
        let express: Vec<_> = rows.iter().filter(|row| row["service"] == "express").collect();
        assert!(express.iter().all(|row| row["weight"].as_i64() <= Some(30)));
        (rows.len() == 80, !express.is_empty())
    };
    assert_eq!(
        [express("include"), express("exclude"), express("evaluate")],
        [(true, true), (true, false), (false, true)]
    );
}

#[test]
fn a_choice_that_the_schema_forbids_is_an_error_at_its_line() {
    let sandbox = sandbox();
    sandbox.write("shipping.choices.yaml", "service: [standard]\nweight:\n  huge: 900\n");
    combine(&sandbox, &[]).exits(2).says("`weight` must be at most 500").says("shipping.choices.yaml:3");
}

#[test]
fn each_template_keeps_text_as_text() {
    let sandbox = sandbox();
    sandbox.write("shipping.choices.yaml", r#"voucher: { odd: '=a|"b",<c>' }"#);
    let through = |name| combine(&sandbox, &[&ONE_ROW[..], &[name]].concat()).exits(0).stdout;
    assert_snapshot!(["CSV", "JSON", "XML", "Gherkin"].map(through).concat(), @r#"
    weight,service,insured,voucher
    30,express,true,"'=a|""b"",<c>"
    {
      "testCases": [
        {"weight":30,"service":"express","insured":true,"voucher":"=a|\"b\",<c>"}
      ]
    }
    <?xml version="1.0" encoding="UTF-8"?>
    <TestCases workflow="Shipping" method="input">
      <TestCase index="0">
        <Parameter name="weight" choice="30">30</Parameter>
        <Parameter name="service" choice="express">express</Parameter>
        <Parameter name="insured" choice="true">true</Parameter>
        <Parameter name="voucher" choice="odd">=a|&#34;b&#34;,&#60;c&#62;</Parameter>
      </TestCase>
    </TestCases>
    Feature: Shipping

      Scenario Outline: Combinations for input
        Given weight is <weight>
        And service is <service>
        And insured is <insured>
        And voucher is <voucher>
        When the workflow runs

        Examples:
          | weight | service | insured | voucher |
          | 30 | express | true | =a\|"b",<c> |
    "#);
}

#[test]
fn a_request_with_single_quotes_gets_the_standard_response() {
    let choices = "'choices':{'weight':['30'], 'service':['freight'], 'voucher':['absent']}";
    let output =
        request(&sandbox(), &format!("{{ 'dataSource':'genCartesian', 'constraints':'NONE', {choices} }}"), json!({}));
    assert_snapshot!(output.exits(0).stdout, @r#"
    {"info":{"model":"Shipping","method":"input","parameters":["weight","service","insured","voucher"]}}
    {"testCase":[{"name":"30","value":"30"},{"name":"freight","value":"freight"},{"name":"true","value":"true"},{"name":"absent","value":""}]}
    {"testCase":[{"name":"30","value":"30"},{"name":"freight","value":"freight"},{"name":"false","value":"false"},{"name":"absent","value":""}]}
    "#);
}

#[test]
fn a_requests_properties_set_the_number_of_rows() {
    let sandbox = sandbox();
    let count = |source: &str, properties: &str| {
        let output =
            request(&sandbox, &format!("{{'dataSource':'{source}','properties':{{{properties}}}}}"), json!({}));
        output.exits(0).stdout.lines().count() - 1
    };
    assert_eq!(count("genNWise", "'n':'1'"), 3);
    assert!((1..8).contains(&count("genNWise", "'n':'2', 'coverage':'50'")));
    assert_eq!(count("genRandom", ""), 1);
    assert_eq!(count("genRandom", "'length':'40'"), 40);
    assert_eq!(count("genRandom", "'length':'40', 'duplicates':'false', 'adaptive':'true'"), 22);
    assert_eq!(count("genRandom", "'length':40, 'suiteSize':'5'"), 5);
}

#[test]
fn static_rows_are_the_cases_of_the_named_suites() {
    let sandbox = sandbox();
    let suite = |weight| {
        format!(
            "format: 1\ncases:\n  - {{ name: One, input: {{ weight: {weight}, service: standard, insured: true }} }}\n"
        )
    };
    sandbox.write("shipping.cases.yaml", suite(7)).write("shipping.smoke.cases.yaml", suite(250));
    sandbox.write(
        "own.tera",
        "{% for row in rows %}{{ row.values.weight }} is like {{ row.cells[0].choice }};{% endfor %}",
    );
    let answer = |suites| {
        request(
            &sandbox,
            &format!("{{'dataSource':'static','testSuites':{suites}}}"),
            json!({ "template": "own.tera" }),
        )
    };
    assert_eq!(answer("['smoke']").stdout, "250 is like 101;");
    assert_eq!(answer("'ALL'").stdout, "7 is like 30;250 is like 101;");
    answer("['smok']").exits(2).says("did you mean `smoke`?");
}

#[test]
fn feedback_adds_each_rows_result_under_its_session_and_label() {
    let sandbox = sandbox();
    for session in ["first", "second"] {
        request(&sandbox, "{'feedback':'true','label':'nightly'}", json!({ "sessionId": session, "method": "depot" }))
            .exits(0);
    }
    let lines: Vec<Json> = sandbox.read("shipping.feedback.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines.len(), 8);
    assert_eq!([&lines[0]["sessionId"], &lines[7]["sessionId"], &lines[7]["label"]], ["first", "second", "nightly"]);
    for line in lines {
        assert_eq!(line["case"]["mocks"]["depot"]["output"], line["row"]);
        assert_eq!((&line["status"], &line["output"]), (&json!("success"), &json!({ "price": 90 })));
    }
}

#[test]
fn a_faulty_request_gets_its_cause_and_a_fix() {
    let sandbox = sandbox();
    let refused = |user_data, fields| request(&sandbox, user_data, fields).exits(2);
    refused("{}", json!({ "responseFormat": "JSON1" })).says("no public description").says("CSV, JSON, XML, Gherkin");
    refused("{}", json!({ "model": "KVT1-EG52" })).says("set `model` to the workflow's file");
    refused("{}", json!({ "method": "Rates.rat" })).says("did you mean `rate`?");
    refused("{'dataSource':'genNWize'}", json!({})).says("did you mean `genNWise`?");
    refused("{'properties':{'n':'two'}}", json!({})).says("`n` must be a whole number");
    refused("{'choices':{'service':['expres']}}", json!({})).says("did you mean `express`?");
    sandbox.write("own.tera", "\n{{ rowz }}");
    refused("{}", json!({ "template": "own.tera" })).says("own.tera:2");
}

#[test]
fn pairwise_drafts_are_whole_cases_and_only_for_what_the_suite_lacks() {
    let sandbox = sandbox();
    let generate =
        || sandbox.json(&["generate", "shipping.yaml", "--cover", "pairwise"])["drafts"].as_array().unwrap().clone();
    let drafts = generate();
    assert!(drafts.iter().all(|draft| draft["verdict"] == "passes" && draft["case"]["origin"] == "pairwise"));
    let inputs: Vec<Json> = drafts.iter().map(|draft| draft["case"]["input"].clone()).collect();
    assert_eq!(pairs(&inputs), pairs(&rows(&sandbox, &["--cartesian"])));

    sandbox.run(&["accept", "shipping.yaml", "--all"]).exits(0);
    // Another value of the same class has the same pairs.
    sandbox.edit("shipping.cases.yaml", "weight: 101", "weight: 250");
    assert_eq!(generate().len(), 0);
}

#[test]
fn a_run_counts_the_pairs_that_its_cases_have() {
    let sandbox = sandbox();
    let case =
        "{ name: One, input: { weight: 7, service: express, insured: true }, mocks: { book: { status: success } } }";
    sandbox.write("shipping.cases.yaml", format!("format: 1\ncases: [{case}]"));
    let pairs = &sandbox.json(&["run", "shipping.yaml", "--cover", "pairwise"])["coverage"]["pairwise"];
    assert_eq!(["total", "covered", "uncovered", "infeasible"].map(|key| &pairs[key]), [37, 6, 28, 3]);
}

#[test]
fn a_limit_on_the_sum_of_many_fields_is_met() {
    let names: Vec<String> = (0..12).map(|at| format!("input.p{at}")).collect();
    let input: serde_json::Map<_, _> = (0..12).map(|at| (format!("p{at}"), json!({ "enum": [0, 1, 2, 3] }))).collect();
    let (constraints, nodes) =
        (json!({ "small": names.join(" + ") + " <= 2" }), json!([{ "id": "s", "type": "manual_trigger" }]));
    let sandbox = Sandbox::new();
    sandbox.write(
        "sum.json",
        json!({ "name": "Sum", "input": input, "constraints": constraints, "nodes": nodes }).to_string(),
    );
    let combined = sandbox.json(&["combine", "sum.json", "--n", "1"]);
    assert_eq!(combined["tuples"], json!({ "n": 1, "total": 36, "covered": 36 }));
    for row in combined["rows"].as_array().unwrap() {
        assert!(row.as_object().unwrap().values().filter_map(Json::as_i64).sum::<i64>() <= 2, "{row}");
    }
}

#[test]
fn a_pair_with_a_mock_counts_only_if_the_run_calls_it() {
    let sandbox = sandbox();
    sandbox.write("shipping.choices.yaml", "nodes.depot.status: [approved, rejected]");
    let generated = sandbox.json(&["generate", "shipping.yaml", "--cover", "pairwise"]);
    let unmet: BTreeSet<&str> =
        generated["unmet"].as_array().unwrap().iter().map(|gap| gap["goal"].as_str().unwrap()).collect();
    let light = ["weight is 30", "weight is 100", "service is express"];
    let unreachable = light.iter().flat_map(|choice| {
        ["approved", "rejected"].map(|status| format!("{choice} and nodes.depot.status is {status}"))
    });
    assert_eq!(unmet.into_iter().map(str::to_owned).collect::<BTreeSet<_>>(), unreachable.collect());
}
