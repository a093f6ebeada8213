//! Reviewing drafts, and a merge that loses nothing.

use std::fs;
use std::process::{Command, Stdio};

use crate::payout::{DRAFTS, SUITE, WORKFLOW, sandbox};
use crate::support::{Output, Sandbox};

/// With a draft for each of these amounts, and their ids.
fn drafted(amounts: std::ops::Range<u32>) -> (Sandbox, Vec<String>) {
    let sandbox = sandbox();
    let rows: String = amounts.map(|amount| format!("Claim of {amount},{amount},withdrawn,withdrawn\n")).collect();
    sandbox.write("sheet.csv", format!("name,amount,mock.apply,expect.status\n{rows}"));
    let drafts = sandbox.run(&["import", WORKFLOW, "sheet.csv", "--json"]).exits(0).json()["drafts"].take();
    (sandbox, drafts.as_array().unwrap().iter().map(|draft| draft["id"].as_str().unwrap().to_owned()).collect())
}

fn case_count(sandbox: &Sandbox) -> u64 {
    sandbox.run(&["run", WORKFLOW, "--json", "--no-coverage"]).exits(0).json()["summary"]["passed"].as_u64().unwrap()
}

fn file_names(sandbox: &Sandbox) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(sandbox.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_merge_only_adds_to_the_suite_and_skips_duplicates() {
    let (sandbox, _) = drafted(1..3);
    let (before, drafts) = (sandbox.read(SUITE), sandbox.read(DRAFTS));
    sandbox.run(&["accept", WORKFLOW, "--all"]).exits(0).says("2 cases merged");
    let after = sandbox.read(SUITE);
    assert!(after.starts_with(&before) && !sandbox.path(DRAFTS).exists());
    sandbox.write(DRAFTS, drafts).run(&["accept", WORKFLOW, "--all"]).exits(0).says("2 duplicates skipped");
    assert_eq!(sandbox.read(SUITE), after);
}

#[test]
fn a_conflict_is_accepted_only_by_its_id_and_an_error_never() {
    let (sandbox, ids) = drafted(1..3);
    sandbox.edit(DRAFTS, "{ amount: 1 }", "{ amount: 0 }").edit(DRAFTS, "status: [withdrawn]", "status: [success]");
    sandbox.run(&["accept", WORKFLOW, "--all"]).exits(0).says("0 cases merged");
    sandbox.run(&["accept", WORKFLOW, &ids[0]]).exits(1).says("must be at least 1");
    sandbox.run(&["accept", WORKFLOW, &ids[1][..5]]).exits(0).says("1 case merged");
}

#[test]
fn an_unknown_id_changes_nothing() {
    let (sandbox, ids) = drafted(1..2);
    sandbox.run(&["accept", WORKFLOW, &ids[0], "0000"]).exits(2).says("there is no draft `0000`");
    assert_eq!(case_count(&sandbox), 1);
}

#[test]
fn a_rejected_draft_is_not_offered_again_and_an_edited_one_is_kept() {
    let (sandbox, ids) = drafted(1..3);
    sandbox.run(&["reject", WORKFLOW, &ids[0], "--reason", "Too small"]).exits(0);
    sandbox.edit(DRAFTS, "name: Claim of 2", "name: My own words # and why");
    sandbox.run(&["import", WORKFLOW, "sheet.csv"]).says("1 draft written, 1 rejected before");
    assert!(sandbox.read(DRAFTS).contains("My own words # and why"));
}

#[cfg(unix)]
#[test]
fn a_review_accepts_rejects_skips_and_edits() {
    let (sandbox, _) = drafted(1..5);
    sandbox.write("editor.sh", "sed 's/Claim of/Edited/' \"$1\" > \"$1.new\" && mv \"$1.new\" \"$1\"");
    let mut review = sandbox.command(&["review", WORKFLOW]);
    Output::of(review.env("EDITOR", "sh editor.sh"), "a\nr\ns\ne\na\n")
        .exits(0)
        .says("2 accepted, 1 rejected, 1 draft left");
    assert!(sandbox.read(SUITE).contains("name: Claim of 1") && sandbox.read(SUITE).contains("name: Edited 4"));
}

#[test]
fn a_review_without_a_terminal_names_the_commands() {
    drafted(1..2).0.run(&["review", WORKFLOW]).exits(2).says("everypath accept payout.yaml ID");
}

#[test]
fn processes_that_accept_at_once_lose_no_case() {
    let (sandbox, ids) = drafted(1..13);
    let spawn = |id: &String| sandbox.command(&["accept", WORKFLOW, id]).stdout(Stdio::null()).spawn().unwrap();
    let children: Vec<_> = ids.iter().map(spawn).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(case_count(&sandbox), 13);
}

/// Accepts under a limit on the size of files, at which a write fails as on a full disk, or kills the process.
#[cfg(unix)]
fn accept_limited(sandbox: &Sandbox, ids: &[String], blocks: u32, dies: bool) -> Output {
    let script = format!("{}ulimit -c 0; ulimit -f {blocks}; exec \"$@\"", if dies { "" } else { "trap '' XFSZ; " });
    let mut command = Command::new("sh");
    command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_everypath"), "accept", WORKFLOW]).args(ids);
    Output::of(command.current_dir(sandbox.path("")), "")
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_suite_and_the_drafts_as_they_were() {
    let (sandbox, ids) = drafted(1..41);
    let before = (sandbox.read(SUITE), sandbox.read(DRAFTS), file_names(&sandbox));
    accept_limited(&sandbox, &ids, 1, false).exits(2).says("cannot write payout.cases.yaml");
    assert_eq!((sandbox.read(SUITE), sandbox.read(DRAFTS), file_names(&sandbox)), before);
}

#[cfg(unix)]
#[test]
fn a_kill_in_the_middle_of_either_write_loses_nothing() {
    // All 60 overflow the suite's write; one fits there, and the 59 that remain overflow the drafts'.
    for (count, in_suite) in [(60, 1), (1, 2)] {
        let (sandbox, ids) = drafted(1..61);
        accept_limited(&sandbox, &ids[..count], 2, true).exits(-1);
        assert_eq!(case_count(&sandbox), in_suite);
        sandbox.run(&["accept", WORKFLOW, "--all"]).exits(0);
        assert_eq!(case_count(&sandbox), 61);
        assert_eq!(file_names(&sandbox), [SUITE, WORKFLOW, "sheet.csv"]);
    }
}

#[test]
fn a_broken_suite_is_never_overwritten() {
    let (sandbox, _) = drafted(1..2);
    sandbox.write(SUITE, "cases: [").run(&["accept", WORKFLOW, "--all"]).exits(2);
    assert_eq!(sandbox.read(SUITE), "cases: [");
    assert!(sandbox.path(DRAFTS).exists());
}
