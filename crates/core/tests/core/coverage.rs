//! Listing the goals of a workflow, and measuring which of them some runs meet.

use everypath_core::case::Setting;
use everypath_core::coverage::{GapState, GoalKind, GoalTally, Goals, measure};
use everypath_core::engine::{self, Run};

use crate::support::{FEES, SIZE, read};

fn goals_in_words(text: &str, kind: GoalKind) -> Vec<String> {
    Goals::of(&read(text), &[kind]).list.values().map(|goal| goal.words.to_string()).collect()
}

/// Runs the workflow on each JSON input, and measures the goals of one kind.
fn tally(text: &str, kind: GoalKind, inputs: &[&str]) -> GoalTally {
    let workflow = read(text);
    let goals = Goals::of(&workflow, &[kind]);
    let run = |input: &&str| {
        let setting = Setting { input: serde_json::from_str(input).unwrap(), ..Setting::default() };
        engine::run_with(&workflow, &setting, &goals.probes, None)
    };
    let runs: Vec<Run> = inputs.iter().map(run).collect();
    measure(&workflow, &goals, &[kind], &runs.iter().collect::<Vec<_>>())[&kind].clone()
}

fn gaps(tally: &GoalTally) -> Vec<(&str, GapState)> {
    tally.gaps.iter().map(|gap| (gap.goal.as_str(), gap.state)).collect()
}

#[test]
fn a_threshold_has_a_boundary_goal_on_each_side() {
    assert_eq!(goals_in_words(SIZE, GoalKind::Boundaries), ["size: amount is 101", "size: amount is 100"]);
}

#[test]
fn a_branch_that_no_run_takes_is_a_gap_at_its_line() {
    let tally = tally(SIZE, GoalKind::Branches, &[r#"{"amount": 100}"#]);
    assert_eq!(gaps(&tally), [("size: large", GapState::Uncovered)]);
    assert_eq!((tally.gaps[0].node.as_deref(), tally.gaps[0].line), (Some("size"), 7));
    assert_eq!(tally.percent(), 50.0);
}

#[test]
fn two_runs_on_the_same_path_cover_it_once() {
    let tally = tally(SIZE, GoalKind::Paths, &[r#"{"amount": 5}"#, r#"{"amount": 100}"#]);
    assert_eq!((tally.covered, tally.total, tally.complete), (1, 2, true));
    assert_eq!(gaps(&tally), [("size: large", GapState::Uncovered)]);
}

#[test]
fn only_the_value_next_to_a_threshold_meets_its_boundary_goal() {
    let tally = tally(SIZE, GoalKind::Boundaries, &[r#"{"amount": 100}"#, r#"{"amount": 500}"#]);
    assert_eq!(tally.covered, 1);
    assert_eq!(gaps(&tally), [("size: amount is 101", GapState::Uncovered)]);
}

#[test]
fn an_infeasible_branch_has_a_reason_and_does_not_lower_the_percentage() {
    let text = SIZE
        .replace("- { name: small", "- { name: huge, when: input.amount > 500, next: slow }\n      - { name: small");
    let tally = tally(&text, GoalKind::Branches, &[r#"{"amount": 500}"#, r#"{"amount": 5}"#]);
    assert_eq!(gaps(&tally), [("size: huge", GapState::Infeasible)]);
    assert_eq!(tally.gaps[0].reason.as_deref(), Some("not (input.amount > 100), but input.amount > 500"));
    assert_eq!((tally.covered, tally.total), (2, 3));
    assert_eq!(tally.percent(), 100.0);
}

#[test]
fn the_rules_of_a_table_are_goals_but_add_no_paths() {
    let inputs = [r#"{"age": 30}"#];
    assert_eq!(gaps(&tally(FEES, GoalKind::Rules, &inputs)), [("fee, rule child", GapState::Uncovered)]);
    assert_eq!(tally(FEES, GoalKind::Paths, &inputs).total, 1);
}

#[test]
fn a_misspelt_kind_of_goal_gets_a_suggestion() {
    assert_eq!("Branches".parse(), Ok(GoalKind::Branches));
    assert_eq!("branchs".parse::<GoalKind>().unwrap_err(), "there is no such goal; did you mean `branches`?");
}
