//! Making mutants, running cases on them, and examining those that survive.

use everypath_core::case::{Case, Expect};
use everypath_core::engine;
use everypath_core::explore::SearchSpace;
use everypath_core::mutate::{KillingCase, Mutant, MutantOutcome, MutantRunner, PassingCases, examine, mutants};
use everypath_core::validate::expectation_of;
use everypath_core::workflow::Workflow;

use crate::support::{FEES, SIZE, read};

/// A case for `SIZE` which expects that this amount leads to the node `end`.
fn case(amount: u32, end: &str) -> Case {
    Case {
        input: serde_json::from_str(&format!(r#"{{"amount": {amount}}}"#)).unwrap(),
        expect: Expect { path: Some(vec!["size".into(), end.into()]), ..Expect::default() },
        ..Case::default()
    }
}

fn survivors(workflow: &Workflow, cases: &[Case]) -> Vec<Mutant> {
    let mut passing = PassingCases::default();
    for case in cases {
        passing.add(case, &engine::run(workflow, &case.setting()));
    }
    let mut runner = MutantRunner::new(workflow);
    mutants(workflow).into_iter().filter(|mutant| !runner.is_killed(mutant, &passing)).collect()
}

/// Examines the mutants that survive two cases far from the threshold of `SIZE`.
fn examine_survivors(workflow: &Workflow) -> (Vec<MutantOutcome>, Vec<KillingCase>) {
    let survivors = survivors(workflow, &[case(500, "slow"), case(5, "fast")]);
    examine(&SearchSpace::of(workflow), &survivors.iter().collect::<Vec<_>>(), &|run| expectation_of(workflow, run))
}

fn words(mutants: &[Mutant]) -> Vec<&str> {
    mutants.iter().map(|mutant| mutant.words.as_str()).collect()
}

#[test]
fn the_mutants_of_a_decision_are_listed_in_the_order_of_their_lines() {
    let mutants = mutants(&read(SIZE));
    assert_eq!(
        words(&mutants),
        [
            "size is skipped",
            "size: `>=` for `>` in `amount > 100`",
            "size: `<` for `>` in `amount > 100`",
            "size: `101` for `100` in `amount > 100`",
            "size: the branch for `input.amount > 100` is swapped with the one after it",
        ]
    );
    assert_eq!(mutants.iter().map(|mutant| mutant.line).collect::<Vec<_>>(), [4, 7, 7, 7, 7]);
}

#[test]
fn a_rule_of_a_table_can_be_dropped_or_give_another_result() {
    let mutants = mutants(&read(FEES));
    assert_eq!(mutants.len(), 10);
    assert_eq!(
        words(&mutants)[3..5],
        ["fee, rule child: the rule is dropped", "fee, rule child: it gives `6` for `5` as euros"]
    );
}

#[test]
fn cases_far_from_a_threshold_miss_the_mutants_that_move_it_by_one() {
    let survivors = survivors(&read(SIZE), &[case(500, "slow"), case(5, "fast")]);
    assert_eq!(words(&survivors), ["size: `>=` for `>` in `amount > 100`", "size: `101` for `100` in `amount > 100`"]);
}

#[test]
fn cases_on_both_sides_of_a_threshold_kill_every_mutant() {
    let survivors = survivors(&read(SIZE), &[case(101, "slow"), case(100, "fast")]);
    assert_eq!(words(&survivors), [""; 0]);
}

#[test]
fn a_case_that_expects_only_success_does_not_notice_a_wrong_branch() {
    let weak = Case { expect: Expect::default(), ..case(100, "fast") };
    assert_eq!(survivors(&read(SIZE), &[weak]).len(), 5);
}

#[test]
fn each_survivor_gets_a_case_with_the_one_amount_that_kills_it() {
    let (outcomes, killers) = examine_survivors(&read(SIZE));
    assert!(matches!(outcomes[..], [MutantOutcome::Killable(0), MutantOutcome::Killable(1)]), "{outcomes:?}");
    let amounts: Vec<_> =
        killers.iter().map(|killer| killer.witness.setting.input.field("amount").to_string()).collect();
    assert_eq!(amounts, ["100", "101"]);
    assert_eq!(killers[0].expect.path, case(100, "fast").expect.path);
    assert_eq!(killers[1].expect.path, case(101, "slow").expect.path);
}

#[test]
fn a_mutant_that_differs_only_on_invalid_input_is_equivalent() {
    let (outcomes, killers) = examine_survivors(&read(&SIZE.replace("type: integer", "enum: [5, 500]")));
    assert!(matches!(outcomes[..], [MutantOutcome::Equivalent(_), MutantOutcome::Equivalent(_)]), "{outcomes:?}");
    assert_eq!(killers.len(), 0);
}
