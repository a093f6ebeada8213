//! Checks the searches against brute force, on small random workflows with loops, tables and handlers.

use std::collections::BTreeSet;

use everypath_core::case::{Mock, Mocks, Setting};
use everypath_core::coverage::{GoalKind, Goals};
use everypath_core::engine::{self, Ending, Run};
use everypath_core::expr::Value;
use everypath_core::workflow::Workflow;
use fastrand::Rng;

use everypath_core::explore::{Goal, PathLimits, Reach, Route, SearchSpace, Unmet, cover, paths};

use crate::support::read;

fn condition(random: &mut Rng, numbers: &[String], depth: u32) -> String {
    let comparison = random.choice(["<", "<=", "=", "!=", ">", ">="]).unwrap();
    match random.u8(..if depth == 0 { 5 } else { 8 }) {
        0..3 => format!("{} {comparison} {}", random.choice(numbers).unwrap(), random.u8(..4)),
        3 => format!("{} {comparison} {}", random.choice(numbers).unwrap(), random.choice(numbers).unwrap()),
        4 => format!("input.kind = \"{}\"", random.choice(["x", "y"]).unwrap()),
        joint => {
            let [a, b] = [(); 2].map(|()| condition(random, numbers, depth - 1));
            format!("({a} {} {b})", if joint == 5 { "or" } else { "and" })
        }
    }
}

/// Writes a random workflow. Only a node that needs a mock leads back, so every run ends or asks for another mock.
fn random_workflow(random: &mut Rng) -> String {
    let count = random.usize(3..8);
    let mut numbers = vec!["input.a".to_owned(), "input.b".to_owned(), "vars.n".to_owned()];
    let mut text = "name: Random\nusers: [kim]\ninput:\n  a: { type: integer, minimum: 0, maximum: 3 }\n  b: { type: integer, minimum: 1, maximum: 2, optional: true }\n  kind: { enum: [x, y] }\nconstraints:\n  small_x: input.kind != \"x\" or input.a < 3\nnodes:\n  - { id: start, type: update, set: { n: 0 }, next: n0 }\n".to_owned();
    for at in 0..count {
        let (next, on, back) = (at + 1, random.usize(at + 1..=count), random.usize(..=count));
        let [first, second] = [(); 2].map(|()| condition(random, &numbers, 1));
        let keys = match random.u8(..7) {
            0..3 => format!(
                "type: decision, branches: [{{ when: '{first}', next: n{next} }}, {{ when: '{second}', next: n{on} }}, {{ next: n{next} }}]"
            ),
            3 => format!(
                "type: approval, approvers: [kim], auto_approve_when: '{first}', on_rejected: n{back}, next: n{next}"
            ),
            4 => {
                numbers.push(format!("nodes.n{at}.output.v"));
                format!(
                    "type: action, connector: c, output: {{ v: {{ type: integer, minimum: 1, maximum: 2 }} }}, on_failure: n{back}, next: n{next}"
                )
            }
            5 => format!(
                "type: update, set: {{ n: '=vars.n + {}' }}, next: n{next}",
                random.choice(["1", "input.a"]).unwrap()
            ),
            _ => {
                let subject = random.choice(&numbers).unwrap().clone();
                numbers.push(format!("nodes.n{at}.output.v"));
                let rules = (0..3).map(|rule| {
                    format!("{{ id: r{rule}, when: ['> {}'], then: [{}] }}", random.u8(..3), random.u8(..4))
                });
                format!(
                    "type: decision_table, inputs: [{subject}], outputs: [v], rules: [{}], next: n{next}",
                    rules.collect::<Vec<_>>().join(", ")
                )
            }
        };
        text += &format!("  - {{ id: n{at}, {keys} }}\n");
    }
    text + &format!("  - {{ id: n{count}, type: end }}\n")
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Every run with at most three calls of each node.
fn all_runs(workflow: &Workflow) -> Vec<Run> {
    let inputs = (0..4).flat_map(|a| {
        ["", r#""b": 1,"#, r#""b": 2,"#].into_iter().flat_map(move |b| ["x", "y"].map(|kind| (a, b, kind)))
    });
    let inputs = inputs
        .filter(|(a, _, kind)| *kind != "x" || *a < 3)
        .map(|(a, b, kind)| json(&format!(r#"{{"a": {a}, {b} "kind": "{kind}"}}"#)));
    let mut pending: Vec<Setting> = inputs.map(|input| Setting { input, ..Setting::default() }).collect();
    let mut runs = Vec::new();
    while let Some(setting) = pending.pop() {
        let run = engine::run(workflow, &setting);
        let Ending::Unmocked { node, call } = run.ending else {
            runs.push(run);
            continue;
        };
        let replies: &[&str] = match workflow[node].kind.as_str() {
            "approval" => &[r#"{"status": "approved"}"#, r#"{"status": "rejected"}"#],
            _ => &[r#"{"output": {"v": 1}}"#, r#"{"output": {"v": 2}}"#, r#"{"status": "failed"}"#],
        };
        if call >= 3 || run.calls.len() >= 6 {
            continue;
        }
        for reply in replies {
            let mut longer = setting.clone();
            let before = setting.mocks.get(&workflow[node].id).map_or(&[][..], Mocks::each);
            longer.mocks.insert(workflow[node].id.clone(), Mocks::InTurn([before, &[Mock(json(reply))]].concat()));
            pending.push(longer);
        }
    }
    runs
}

fn within_two_visits(run: &Run) -> bool {
    run.visits.iter().all(|visit| run.visits.iter().filter(|other| other.node == visit.node).count() <= 2)
}

#[test]
fn the_feasible_paths_are_those_that_brute_force_finds() {
    for seed in 0..120 {
        let text = random_workflow(&mut Rng::with_seed(seed));
        let workflow = read(&text);
        let real: BTreeSet<_> =
            all_runs(&workflow).iter().filter(|run| within_two_visits(run)).map(|run| run.path.clone()).collect();
        let listing = paths(&SearchSpace::of(&workflow), PathLimits::default());
        assert!(listing.is_complete(), "{text}");
        let mut feasible = BTreeSet::new();
        for path in listing.paths {
            match path.reach {
                Reach::Witness(setting) => {
                    let run = engine::run(&workflow, &setting);
                    assert_eq!(Route::of(&run).id(&workflow), path.id, "{text}");
                    assert!(workflow.input.allows(&setting.input), "{text}");
                    feasible.extend((run.calls.len() <= 6).then_some(run.path));
                }
                Reach::Infeasible(clash) => {
                    assert!(!real.iter().any(|real| real.starts_with(&path.route.outcomes)), "{clash}\n{text}")
                }
                Reach::Taken => unreachable!(),
                Reach::Unknown(obstacle) => panic!("{obstacle}\n{text}"),
            }
        }
        assert_eq!(feasible, real, "{text}");
    }
}

#[test]
fn every_goal_that_brute_force_meets_gets_a_witness() {
    let mut infeasible = 0;
    for seed in 1000..1080 {
        let text = random_workflow(&mut Rng::with_seed(seed));
        let workflow = read(&text);
        let real: BTreeSet<Goal> = all_runs(&workflow).iter().flat_map(Goal::met_by).collect();
        let goals = Goals::of(&workflow, &[GoalKind::Branches, GoalKind::Rules]);
        let cover = cover(&SearchSpace::of(&workflow), &goals.probes, &goals.list.keys().copied().collect::<Vec<_>>());
        for (witness, met) in &cover.witnesses {
            let replayed: BTreeSet<Goal> = Goal::met_by(&engine::run(&workflow, &witness.setting)).collect();
            assert!(met.iter().all(|goal| replayed.contains(goal)), "{text}");
        }
        for (goal, unmet) in &cover.unmet {
            assert!(!real.contains(goal), "{}: {unmet:?}\n{text}", goals.list[goal].words);
            infeasible += usize::from(matches!(unmet, Unmet::Infeasible(_)));
        }
        assert_eq!(
            cover.witnesses.iter().map(|(_, met)| met.len()).sum::<usize>() + cover.unmet.len(),
            goals.list.len()
        );
    }
    assert!(infeasible > 50, "{infeasible}");
}

/// How many cases meet the branches, and the branches that none can meet.
fn branch_suite(text: &str) -> (usize, Vec<String>) {
    let workflow = read(text);
    let goals = Goals::of(&workflow, &[GoalKind::Branches]);
    let cover = cover(&SearchSpace::of(&workflow), &goals.probes, &goals.list.keys().copied().collect::<Vec<_>>());
    let unmet = cover.unmet.iter().map(|(_, unmet)| match unmet {
        Unmet::Infeasible(clash) => format!("infeasible: {clash}"),
        Unmet::Unknown(obstacle) => format!("unknown: {obstacle}"),
    });
    (cover.witnesses.len(), unmet.collect())
}

#[test]
fn a_contradiction_is_proved_across_sixty_independent_decisions() {
    let fields: String = (0..60).map(|at| format!("  x{at}: {{ type: integer }}\n")).collect();
    let decision = |id: &str, when: &str, yes: &str, no: &str| {
        format!("  - {{ id: {id}, type: decision, branches: [{{ when: {when}, next: {yes} }}, {{ next: {no} }}] }}\n")
    };
    let chain: String = (1..60)
        .map(|at| (at, format!("d{}", at + 1)))
        .map(|(at, next)| decision(&format!("d{at}"), &format!("input.x{at} > 5"), &next, &next))
        .collect();
    let (first, last) =
        (decision("d0", "input.x0 < 10", "d1", "done"), decision("d60", "input.x0 > 20", "done", "done"));
    let (cases, unmet) = branch_suite(&format!(
        "input:\n{fields}name: Long\nnodes:\n{first}{chain}{last}  - {{ id: done, type: end }}\n"
    ));
    assert_eq!((cases, unmet), (3, vec!["infeasible: input.x0 < 10, but input.x0 > 20".to_owned()]));
}

#[test]
fn the_rules_of_a_large_table_that_can_fire_are_those_that_some_input_fires() {
    let mut random = Rng::with_seed(7);
    let rules: Vec<(u8, u8, &str)> =
        (0..60).map(|_| (random.u8(..30), random.u8(..4), random.choice(["x", "y", "-"]).unwrap())).collect();
    let written = rules.iter().enumerate().map(|(at, (low, width, kind))| {
        let kind = if *kind == "-" { "-".to_owned() } else { format!("\"{kind}\"") };
        format!("      - {{ id: r{at}, when: ['[{low}..{}]', '{kind}'], then: [{at}] }}\n", low + width)
    });
    let head = "name: Large\ninput: { a: { type: integer }, kind: { enum: [x, y] } }\nnodes:\n  - id: t\n    type: decision_table\n    inputs: [input.a, input.kind]\n    outputs: [v]\n    rules:\n";
    let workflow = read(&(head.to_owned() + &written.collect::<String>()));
    let first_match = |(a, kind)| {
        rules.iter().position(|(low, width, own)| (*low..=low + width).contains(&a) && [kind, "-"].contains(own))
    };
    let fired = (0..40).flat_map(|a| [(a, "x"), (a, "y")]).filter_map(first_match);
    let goals = Goals::of(&workflow, &[GoalKind::Rules]);
    let cover = cover(&SearchSpace::of(&workflow), &goals.probes, &goals.list.keys().copied().collect::<Vec<_>>());
    let met: BTreeSet<Goal> = cover.witnesses.into_iter().flat_map(|(_, met)| met).collect();
    assert_eq!(met, fired.map(|rule| Goal::Rule(everypath_core::workflow::TableId(0), rule)).collect());
    assert!(cover.unmet.iter().all(|(_, unmet)| matches!(unmet, Unmet::Infeasible(_))));
}

#[test]
fn a_branch_that_needs_the_ninth_pass_of_a_loop_is_found() {
    let (_, unmet) = branch_suite(
        "name: Polling
nodes:
  - { id: start, type: update, set: { tries: 0 }, next: poll }
  - { id: poll, type: action, connector: c, output: { ready: { type: boolean } }, next: count }
  - { id: count, type: update, set: { tries: =vars.tries + 1 }, next: check }
  - id: check
    type: decision
    branches: [{ when: nodes.poll.output.ready, next: done }, { when: vars.tries >= 9, next: done }, { next: poll }]
  - { id: done, type: end }",
    );
    assert_eq!(unmet, [""; 0]);
}
