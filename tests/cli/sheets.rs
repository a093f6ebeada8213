//! Cases to and from CSV.

use serde_json::json;

use crate::payout::{SUITE, WORKFLOW, sandbox, varied};
use crate::support::Sandbox;

#[test]
fn a_generated_suite_comes_back_from_a_sheet_as_drafts_with_nothing_lost() {
    let sandbox = Sandbox::with("example");
    sandbox.run(&["generate", "purchase.yaml"]).exits(0);
    sandbox.run(&["accept", "purchase.yaml", "--all"]).exits(0);
    sandbox.run(&["export", "purchase.yaml", "--to", "csv", "--out", "out"]).exits(0);
    sandbox.run(&["import", "purchase.yaml", "out/purchase.csv", "--suite", "copy.cases.yaml"]).exits(0);
    assert!(!sandbox.path("copy.cases.yaml").exists());
    sandbox.run(&["accept", "purchase.yaml", "--all", "--suite", "copy.cases.yaml"]).exits(0);
    let read = |name| serde_saphyr::from_str::<serde_json::Value>(&sandbox.read(name)).unwrap();
    assert_eq!(read("copy.cases.yaml"), read("purchase.cases.yaml"));
}

#[test]
fn a_sheet_has_a_column_for_each_field_and_expected_key_and_no_formula() {
    let sandbox = varied(&[], "output_includes: { fee: 10 }");
    sandbox.edit(SUITE, "DE89", "'=1+1'").run(&["export", WORKFLOW, "--to", "csv", "--out", "."]).exits(0);
    let sheet = sandbox.read("payout.csv");
    assert!(
        sheet.starts_with("name,amount,iban,expected.fee,mock.apply,") && sheet.contains(r#"Paid,100,"""=1+1""",10,"#),
        "{sheet}"
    );
}

#[test]
fn a_sheet_without_mocks_is_in_error_until_they_are_filled_in() {
    let sandbox = sandbox();
    sandbox.write("sheet.csv", "Amount;expected.fee\r\n12,5;1,25\r\n");
    sandbox.run(&["import", WORKFLOW, "sheet.csv"]).exits(1).says("--fill-mocks");
    sandbox.run(&["import", WORKFLOW, "sheet.csv", "--fill-mocks"]).exits(0);
    let drafts = sandbox.json(&["review", WORKFLOW])["drafts"].take();
    assert_eq!(
        json!([drafts[0]["verdict"], drafts[0]["case"]["input"], drafts[1]]),
        json!(["passes", { "amount": 12.5 }, null])
    );
}

#[test]
fn a_workflows_name_does_not_steer_where_an_export_is_written() {
    let sandbox = sandbox();
    sandbox.edit(WORKFLOW, "name: Payout", "name: ../escaped");
    assert_eq!(sandbox.json(&["export", WORKFLOW, "--to", "csv", "--out", "out"])["files"], json!(["out/payout.csv"]));
}

#[test]
fn an_export_for_another_engine_is_refused() {
    sandbox().run(&["export", WORKFLOW, "--to", "camunda", "--out", "out"]).exits(2).says("use `--to csv`");
}

#[test]
fn a_sheet_in_another_encoding_is_refused_until_that_is_named() {
    let sandbox = sandbox();
    sandbox.write("sheet.csv", b"name;amount\r\nZo\xeb;5\r\n");
    sandbox.run(&["import", WORKFLOW, "sheet.csv"]).exits(2).says("--encoding windows-1252");
    sandbox.run(&["import", WORKFLOW, "sheet.csv", "--fill-mocks", "--encoding", "windows-1252"]).exits(0).says("Zoë");
}
