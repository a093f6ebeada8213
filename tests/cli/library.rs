//! The library works through the paths that `docs/library.md` names, on a thread with an ordinary stack.

use everypath::case::Case;
use everypath::coverage::GoalKind;
use everypath::project::{Choice, GenerateOptions, Project, RunOptions};
use everypath::validate::{CaseResult, try_case};
use everypath::workflow::Workflow;

use crate::support::Sandbox;

const NODES: usize = 2_000;

/// A trigger followed by one chain of actions.
fn flat_workflow() -> String {
    let mut text = "name: Flat\nnodes:\n  - { id: n1, type: manual_trigger, next: n2 }\n".to_owned();
    for number in 2..NODES {
        text += &format!("  - {{ id: n{number}, type: action, connector: erp.post, next: n{} }}\n", number + 1);
    }
    text + &format!("  - {{ id: n{NODES}, type: action, connector: erp.post }}\n")
}

fn on_a_2_mb_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_flat_workflow_of_2000_nodes_needs_no_large_stack_from_the_caller() {
    on_a_2_mb_stack(|| {
        let (sandbox, text) = (Sandbox::new(), flat_workflow());
        sandbox.write("flat.yaml", &text);

        let project = Project::open(&sandbox.path("flat.yaml"), None).unwrap();
        assert!(project.check().unwrap().problems.iter().all(|problem| !problem.is_error()));
        project.generate(&GenerateOptions::default()).unwrap();
        project.accept(&Choice::All).unwrap();
        let results = project.run(&RunOptions::default()).unwrap();
        assert_eq!(results.summary.passed, results.summary.total);
        assert_eq!(results.coverage[&GoalKind::Paths].covered, 1);

        let workflow: Workflow = everypath::formats::read("flat.yaml", &text, &[]).unwrap();
        let case: &Case = &results.cases[0].case;
        let trial = try_case(&workflow, case);
        assert_eq!((trial.result, trial.run.visits.len()), (CaseResult::Passed, NODES));
    });
}
