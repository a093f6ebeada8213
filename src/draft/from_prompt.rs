//! Drafts cases from a request such as "what if the bank is down twice?". A language model translates the request into
//! conditions, and the solver finds an input and mocks that meet them.

use everypath_core::case::{Case, CaseNames, Draft, Origin};
use everypath_core::coverage::{GoalKind, Goals};
use everypath_core::engine;
use everypath_core::explore::{Goal, Route, SearchSpace};
use everypath_core::validate::expectation_of;
use everypath_core::workflow::{Mockable, NodeId, Workflow};
use everypath_requirements::prove::Scenario;
use everypath_requirements::vocabulary::Vocabulary;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::from_requirements::expecting;
use crate::llm::{Asker, ModelError, ScenarioRequest};

/// The most uncovered goals that `suggest_prompt` mentions in the request that it suggests to the user.
const SUGGESTED: usize = 3;
const PINNED: &str = "the request does not say what must happen, so this expects what the workflow does today";

/// Has the language model split the user's request into scenarios (situations to test), and drafts a case for each. It
/// also returns a message for each scenario that could not be drafted.
pub fn for_prompt(
    space: &SearchSpace,
    asker: Asker,
    prompt: &str,
    names: &mut CaseNames,
) -> Result<(Vec<Draft>, Vec<String>), ModelError> {
    let stage = |scenario: &Scenario| {
        let blank =
            Case { origin: Some(Origin::Prompt), description: Some(format!("Asked: {prompt}")), ..Case::default() };
        let (case, mut notes) = staged(space, scenario, blank, false)?;
        notes.extend(scenario.rule.effects.is_empty().then(|| PINNED.to_owned()));
        Ok((case, notes))
    };
    let (cases, notes) =
        asker.scenarios(&Vocabulary::of(space.workflow), &ScenarioRequest { request: prompt, draft: None }, stage)?;
    let drafted =
        |(case, notes): (Case, _)| Draft::new(Case { name: names.claim(case.name), ..case }).with_notes(notes);
    Ok((cases.into_iter().map(drafted).collect(), notes))
}

/// Has the language model change the draft `old` as the reviewer's `note` says, such as "make the amount larger". The
/// new draft keeps the old id. The outer error means that the model could not be used, and the inner one that its
/// answer gave no draft.
pub fn redrafted(
    space: &SearchSpace,
    asker: Asker,
    old: &Draft,
    note: &str,
) -> Result<Result<Draft, String>, ModelError> {
    let Case { name, input, mocks, .. } = &old.case;
    let request = ScenarioRequest { request: note, draft: Some(json!({"name": name, "input": input, "mocks": mocks})) };
    let stage = |scenario: &Scenario| staged(space, scenario, old.case.clone(), true);
    let (mut cases, objections) = asker.scenarios(&Vocabulary::of(space.workflow), &request, stage)?;
    let redraft = |(case, notes)| {
        let mut draft = old.clone().with_notes(notes).edited();
        draft.case = case;
        draft
    };
    Ok(cases.pop().map(redraft).ok_or_else(|| objections.join("; ")))
}

/// Finds an input and mocks that bring about the situation which the language model described (`scenario`), such as
/// "the payment fails twice". Returns the case `base` with that data and its expectations, and notes for the reviewer.
/// If `base` tests a requirement, it keeps expecting what the requirement demands.
fn staged(
    space: &SearchSpace,
    scenario: &Scenario,
    base: Case,
    is_redraft: bool,
) -> Result<(Case, Vec<String>), String> {
    let (workflow, compiled_rules) = (space.workflow, scenario.compiled_rules(space.workflow));
    let old = is_redraft.then(|| base.setting());
    let (mut example, mut notes) = scenario.find_run(space, &compiled_rules, old.as_ref())?;
    let changes_nothing = scenario.rule.when.is_none() && scenario.calls.is_empty();
    if let Some(old) = old.as_ref().filter(|old| changes_nothing && compiled_rules.replay(old).is_some()) {
        example.setting = old.clone();
    }
    let name = if scenario.name.is_empty() { base.name.clone() } else { scenario.name.clone() };
    let is_demanded = is_redraft && base.is_from_requirement() && base.written_for.is_none();
    let mut case = Case { name, ..base };
    if is_demanded && (example.effects.is_empty() || case.origin == Some(Origin::Requirement)) {
        notes.extend((!example.effects.is_empty()).then(|| "it still expects what its requirement demands".to_owned()));
        for (id, mocks) in &case.mocks {
            example.setting.mocks.entry(id.clone()).or_insert_with(|| mocks.clone());
        }
        return Ok((case.with_setting(example.setting), notes));
    }
    if case.origin != Some(Origin::Prompt) && !changes_nothing {
        case.description = None;
    }
    let setting = match compiled_rules.replay(&example.setting) {
        Some(run) if !example.effects.is_empty() => {
            let (setting, expect) = expecting(space, &compiled_rules, &example, &run);
            (case.origin, case.written_for, case.expect) = (Some(Origin::Prompt), None, expect);
            setting
        }
        _ => {
            let run = engine::run(workflow, &example.setting);
            case.written_for = Some(Route::of(&run).id(workflow).to_string());
            case.expect = expectation_of(workflow, &run);
            example.setting
        }
    };
    Ok((case.with_setting(setting), notes))
}

/// Suggests a request in plain words, which names failures and unusual branches that none of `cases` covers.
pub fn suggest_prompt<'a>(workflow: &Workflow, cases: impl Iterator<Item = &'a Case>) -> String {
    let mut met = FxHashSet::default();
    cases.for_each(|case| met.extend(Goal::met_by(&engine::run(workflow, &case.setting()))));
    let goals = Goals::of(workflow, &[GoalKind::Failures, GoalKind::Branches]);
    let is_outside = |node: NodeId| matches!(workflow[node].mock, Mockable::Required(_));
    let is_usual = |goal: &Goal| matches!(goal, Goal::Outcome(outcome) if workflow[*outcome].usual);
    let mut gaps: Vec<_> = goals.list.iter().filter(|(goal, _)| !met.contains(*goal) && !is_usual(goal)).collect();
    gaps.sort_by_key(|(_, listed)| (!is_outside(listed.node), listed.kind != GoalKind::Branches));
    let words: Vec<&str> = gaps.iter().take(SUGGESTED).map(|(_, listed)| listed.words.as_str()).collect();
    match workflow.nodes.iter().rfind(|node| node.connector.is_some()) {
        _ if !words.is_empty() => {
            format!("Draft a case for each of these, which no test covers yet: {}.", words.join("; "))
        }
        Some(call) => format!("What if {} is down twice, and then recovers?", call.name),
        None => "Draft cases with the smallest and the largest values that a user could enter.".to_owned(),
    }
}
