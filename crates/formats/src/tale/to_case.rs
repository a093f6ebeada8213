//! Translates one Tale test into a case.

use everypath_core::case::{Case, Effect, Expect, ExpectedFailure, Mock, Mocks, NodeState, Origin};
use everypath_core::engine::{self, Ending};
use everypath_core::expr::{Text, Value};
use everypath_core::source::Problem;
use everypath_core::workflow::{Action, Workflow};
use indexmap::IndexMap;

use super::test_format::{State, Test};

pub(super) fn case_of(workflow: &Workflow, test: &Test) -> Result<Case, Problem> {
    let mut case = Case {
        name: test.name.clone(),
        description: test.description.clone(),
        origin: Some(Origin::Imported),
        input: test.input.clone(),
        mocks: mocks(workflow, test)?,
        expect: expectation(workflow, test)?,
        ..Case::default()
    };
    // Tale gives a dummy answer for a model or an agent that a test does not mock. To get the same here, each one that
    // the run reaches is given a mock with no output.
    while let Ending::Unmocked { node, .. } = engine::run(workflow, &case.setting()).ending
        && is_llm_or_agent(&workflow[node].kind)
        && !case.mocks.contains_key(&workflow[node].id)
    {
        case.mocks
            .insert(workflow[node].id.clone(), Mocks::Always(Mock(Value::object([("vendor", "stand-in".into())]))));
    }
    Ok(case)
}

pub(super) fn is_llm_or_agent(kind: &str) -> bool {
    matches!(kind, "llm" | "agent")
}

/// Whether the node with this id has a `forEach`.
pub(super) fn has_for_each(workflow: &Workflow, id: &str) -> bool {
    let node = workflow.find(id);
    workflow.steps.iter().any(|step| node.is_some() && step.node == node && matches!(step.action, Action::Each(_)))
}

fn mocks(workflow: &Workflow, test: &Test) -> Result<IndexMap<Text, Mocks>, Problem> {
    let giving = |output: &Value| Mock(Value::object([("output", output.clone())]));
    let mut mocks = IndexMap::new();
    for (id, output) in &test.mocks {
        let given = match (has_for_each(workflow, id), output.as_list()) {
            (false, _) => Mocks::Always(giving(output)),
            (true, Some(outputs)) => Mocks::InTurn(outputs.iter().map(giving).collect()),
            (true, None) => {
                let problem = Problem::error(format!("`{id}` runs once for each item, so its mock must be a list"));
                return Err(problem.on_node(id).help("give one output for each item"));
            }
        };
        mocks.insert(id.clone(), given);
    }
    for (id, message) in &test.failures {
        let failure = Mock(Value::object([("status", "failed".into()), ("message", message.into())]));
        if mocks.insert(id.clone(), Mocks::Always(failure)).is_some() {
            return Err(Problem::error(format!("`{id}` has both a mock and a failure"))
                .on_node(id)
                .help("keep one of the two"));
        }
    }
    Ok(mocks)
}

fn expectation(workflow: &Workflow, test: &Test) -> Result<Expect, Problem> {
    let written = test.expect.clone();
    if written.failure.is_some() && !(written.output.is_missing() && written.output_includes.is_missing()) {
        return Err(
            Problem::error("a run that must fail has no output to expect").help("keep either `failure` or the output")
        );
    }
    let state = |state: State| match state {
        State::Ran => NodeState::Success,
        State::Skipped => NodeState::Skipped,
        State::Failed => NodeState::Failed,
    };
    // A Tale test may expect a connector not to be called even though no node uses that connector. Such an expectation
    // always holds, so it is dropped.
    let is_used = |connector: &Text| workflow.nodes.iter().any(|node| node.connector.as_ref() == Some(connector));
    let effects = written.effects.into_iter().filter(|effect| !effect.absent || is_used(&effect.connector));
    Ok(Expect {
        failure: written.failure.map(|failure| ExpectedFailure {
            node: failure.node,
            message: failure.message,
            error: None,
        }),
        nodes: written.nodes.into_iter().map(|(id, wanted)| (id, state(wanted))).collect(),
        effects: effects
            .map(|effect| Effect {
                node: effect.node,
                connector: Some(effect.connector),
                input: effect.input,
                input_includes: effect.input_includes,
                times: None,
                absent: effect.absent,
            })
            .collect(),
        output: written.output,
        output_includes: written.output_includes,
        ..Expect::default()
    })
}
