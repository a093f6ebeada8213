//! Finds a run for a scenario, which is a partial description such as "a large claim whose payment fails twice". The
//! solver fills in the rest of the input and the mocks.

use everypath_core::case::Setting;
use everypath_core::engine::Ending;
use everypath_core::explore::{
    AllowedData, Assumption, BestRun, Explorer, Freedoms, RunRequest, SearchSpace, SearchState, StopAt, WantedCalls,
    best_run,
};
use everypath_core::expr::Value;
use everypath_core::source::{listed, plural, suggest};
use everypath_core::workflow::{Mockable, NodeId, Workflow};

use super::blame::SteppedRun;
use super::rule_search::{start_of, witness};
use super::{CompiledRules, Example, FinishedRun, Side};
use crate::rule::{Condition, Rule};
use crate::rules_file::{Author, Entry, Reading};

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    /// A rule whose condition the run has to meet. Its effects, if any, are what is expected, and do not steer the
    /// search.
    pub rule: Rule,
    /// For some mocked nodes, the node's id and the status that each successive call should return. `success` stands
    /// for the node's own word for a good result, such as `approved`.
    pub calls: Vec<(String, Vec<String>)>,
}

impl Scenario {
    /// Compiles the scenario's rule on its own, so that runs of the workflow can be checked against it.
    pub fn compiled_rules<'w>(&self, workflow: &'w Workflow) -> CompiledRules<'w> {
        let reading = Reading::Rules(vec![self.rule.clone()]);
        CompiledRules::new(workflow, [Entry::new("", &self.name, reading, Author::Person, String::new())])
    }

    /// Finds the smallest run that fits the scenario or, if `like` is given, the one closest to that setting. Also
    /// returns a message for each node that is called fewer times than the scenario asks.
    pub fn find_run(
        &self,
        space: &SearchSpace,
        rules: &CompiledRules,
        like: Option<&Setting>,
    ) -> Result<(Example, Vec<String>), String> {
        let workflow = rules.workflow;
        let calls =
            self.calls.iter().map(|(id, results)| calls_of(workflow, id, results)).collect::<Result<Vec<_>, _>>()?;
        let mut explorer = Explorer::new(space).map_err(|proof| format!("the workflow admits no input: {proof}"))?;
        let fits = |run: &FinishedRun| run.truth(&rules.clauses[0].applies);
        let accept = |state: &mut SearchState, ending: &Ending| {
            let run = FinishedRun::of_events(
                start_of(rules, &rules.watch, space, state.data()),
                state.machine.events(),
                ending,
            )?;
            state.solver.assume_if_possible(&fits(&run), Assumption::Goal).then(|| witness(state, &run, fits).ok())?
        };
        let mut via = rules.watch.nodes(rules).map_or_else(|| workflow.node_ids().collect(), Vec::from_iter);
        // Do not steer the search towards nodes that only the rule's effects name. The effects are the expected result,
        // which the run is meant to test.
        let asked = &rules.clauses[0].applies;
        via.retain(|node| {
            !self.rule.effects.iter().flat_map(|effect| effect.nodes()).any(|id| workflow[*node].id == id)
                || asked.nodes().contains(&workflow[*node].id.as_str())
        });
        let request = RunRequest {
            conditions: start_of(rules, &rules.watch, space, AllowedData::Usual).input_conditions(0).collect(),
            calls,
            must_call: true,
            via,
            reads: rules.watch.exprs(rules),
            accept: Some(&accept),
            is_wanted: None,
            like,
            stop_at: StopAt::Smallest,
            freedoms: Freedoms::LISTS | Freedoms::ORDERS | Freedoms::CLOCK | Freedoms::ODD_DATA,
        };
        let best = best_run(&mut explorer, &request, &mut { space.budgets.best_run });
        let BestRun { witness, made } = best.map_err(|_| "no run of the workflow was found that fits it")?;
        let short = request.calls.iter().zip(made).filter(|(calls, made)| *made < calls.statuses.len());
        let notes = short.map(|(WantedCalls { node, statuses }, made)| {
            format!("the workflow calls `{}` only {}, not {}", workflow[*node].id, plural(made, "time"), statuses.len())
        });
        Ok((example(rules, witness.setting), notes.collect()))
    }
}

fn calls_of(workflow: &Workflow, id: &str, results: &[String]) -> Result<WantedCalls, String> {
    let is_outside = |node: &NodeId| matches!(workflow[*node].mock, Mockable::Required(_));
    let outside = || workflow.node_ids().filter(is_outside).map(|node| workflow[node].id.as_str());
    let node = workflow.find(id).filter(is_outside);
    let node = node.ok_or_else(|| format!("`{id}` is no outside step; {}", suggest(id, outside())))?;
    let statuses = workflow[node].mock.replies().map_or(&[][..], |replies| &replies.statuses);
    let status = |result: &String| {
        let own = if result == "success" { statuses.first() } else { statuses.iter().find(|own| *own == result) };
        own.map(Value::from).ok_or_else(|| format!("`{id}` is never {result}; it is {}", listed(statuses, "or")))
    };
    Ok(WantedCalls { node, statuses: results.iter().map(status).collect::<Result<_, _>>()? })
}

fn example(rules: &CompiledRules, setting: Setting) -> Example {
    let (run, demands) = (rules.replay(&setting), rules.clauses[0].demands.clone());
    let unmet: Vec<usize> =
        demands.clone().filter(|demand| run.as_ref().is_some_and(|run| !run.judge(*demand).met.is_true())).collect();
    let stepped = SteppedRun::of(rules, &setting);
    let spare =
        run.iter().flat_map(|run| unmet.iter().flat_map(|it| stepped.spare_nodes(*it, stepped.fault(*it, run).step)));
    Example {
        requirement: String::new(),
        text: String::new(),
        side: if unmet.is_empty() { Side::Inside } else { Side::Breaks },
        effects: demands.clone().map(|demand| rules.demands[demand].effect.clone()).collect(),
        circumstances: String::new(),
        spare: spare.collect(),
        demands: demands.collect(),
        shows: Condition::All(Vec::new()),
        setting,
    }
}
