//! `paths`, `generate` and `mutate`.

use crate::support::Sandbox;

const W: &str = "purchase.yaml";

fn example() -> Sandbox {
    Sandbox::with("example/purchase.yaml")
}

fn ids(sandbox: &Sandbox, state: &str) -> Vec<String> {
    let listing = sandbox.json(&["paths", W]);
    let own = listing["paths"].as_array().unwrap().iter().filter(|path| path["state"] == state);
    own.map(|path| path["id"].as_str().unwrap().to_owned()).collect()
}

fn drafted(sandbox: &Sandbox, options: &[&str]) -> Vec<serde_json::Value> {
    sandbox.json(&[&["generate", W], options].concat())["drafts"].as_array().unwrap().clone()
}

/// Decisions in a row, each on a field of its own.
fn thresholds(count: usize) -> String {
    let fields: String = (0..count).map(|at| format!("  x{at}: {{ type: integer }}\n")).collect();
    let node = |at: usize| {
        let next = at + 1;
        format!(
            "  - {{ id: d{at}, type: decision, branches: [{{ when: input.x{at} > 5, next: d{next} }}, {{ next: d{next} }}] }}\n"
        )
    };
    let nodes: String = (0..count).map(node).collect();
    format!("name: Many\ninput:\n{fields}nodes:\n{nodes}  - {{ id: d{count}, type: end }}\n")
}

#[test]
fn a_path_behind_a_contradiction_names_the_conditions_that_clash() {
    example()
        .run(&["paths", W])
        .exits(0)
        .says("9 untested, 1 infeasible")
        .says("input.amount <= 500, but input.amount > 10000");
}

#[test]
fn accepted_drafts_take_every_path_and_nothing_is_drafted_again() {
    let sandbox = example();
    assert_eq!(drafted(&sandbox, &["--cover", "paths"]).len(), 9);
    sandbox.run(&["accept", W, "--all"]).exits(0);
    assert_eq!((ids(&sandbox, "tested").len(), ids(&sandbox, "untested").len()), (9, 0));
    assert_eq!(drafted(&sandbox, &["--cover", "paths"]).len(), 0);
}

#[test]
fn the_same_files_give_the_same_drafts() {
    let [first, second] = [example(), example()].map(|sandbox| {
        sandbox.run(&["generate", W]).exits(0).says("there are at most 50 paths");
        sandbox.read("purchase.drafts.yaml")
    });
    assert_eq!(first, second);
}

#[test]
fn a_rejected_draft_comes_back_only_when_its_path_is_named() {
    let sandbox = example();
    let path = ids(&sandbox, "untested").remove(3);
    assert_eq!(drafted(&sandbox, &["--path", &path])[0]["case"]["written_for"], path);
    sandbox.run(&["reject", W, "--all"]).exits(0);
    assert!(drafted(&sandbox, &["--cover", "paths"]).iter().all(|draft| draft["case"]["written_for"] != path));
    assert_eq!(drafted(&sandbox, &["--path", &path]).len(), 1);
}

#[test]
fn a_path_or_a_goal_that_does_not_exist_is_refused() {
    example().run(&["generate", W, "--path", "p000000000"]).exits(2).says("has no path p000000000");
    example().run(&["generate", W, "--cover", "branchs"]).exits(2).says("branches");
}

#[test]
fn too_many_paths_give_a_bound_a_page_and_a_small_branch_suite() {
    let sandbox = Sandbox::new();
    sandbox.write(W, thresholds(40));
    let listing = sandbox.json(&["paths", W, "--limit", "300"]);
    assert_eq!((&listing["complete"], listing["paths"].as_array().unwrap().len()), (&false.into(), 100));
    assert_eq!(listing["at_most"], 2_f64.powi(40));
    sandbox.run(&["generate", W]).says("not paths, as there are more than 50").says("2 drafts written");
}

#[test]
fn the_default_suite_tries_both_sides_of_each_threshold() {
    let amounts: Vec<_> =
        drafted(&example(), &[]).iter().map(|draft| draft["case"]["input"]["amount"].as_f64().unwrap()).collect();
    assert!([500.0, 500.01, 10_000.0, 10_000.01].iter().all(|amount| amounts.contains(amount)), "{amounts:?}");
}

#[test]
fn a_mutant_that_survives_a_branch_suite_gets_a_case_that_kills_it() {
    let sandbox = example();
    sandbox.run(&["generate", W, "--cover", "branches"]);
    sandbox.run(&["accept", W, "--all"]);
    sandbox.run(&["mutate", W]).exits(1).says("purchase.yaml:24  Request size: `>=` for `>` in `amount > 10000`");
    sandbox.run(&["generate", W, "--cover", "mutants"]).exits(0);
    sandbox.run(&["accept", W, "--all"]);
    let mutants = &sandbox.json(&["mutate", W])["mutants"];
    assert_eq!((&mutants["killed"], &mutants["survived"]), (&mutants["total"], &0.into()));
}

#[test]
fn a_change_that_no_run_can_show_is_equivalent() {
    let sandbox = Sandbox::new();
    sandbox.write(W, thresholds(1));
    sandbox.run(&["generate", W]);
    sandbox.run(&["accept", W, "--all"]);
    let mutants = &sandbox.json(&["mutate", W])["mutants"];
    assert_eq!((&mutants["equivalent"], &mutants["survived"]), (&4.into(), &0.into()));
}
