//! Drafts cases for pairwise coverage, in which each combination of the sample values of any two fields occurs in some
//! case.

use everypath_core::case::{Case, CaseNames, Origin, Setting};
use everypath_core::combine::ParameterModel;
use everypath_core::coverage::GoalKind;
use everypath_core::source::Problem;

use super::{GapDrafts, name_for_run, pinned};

/// Adds drafts to `filled` until every possible pair of sample values of two fields, such as `kind = sick` with `days =
/// 1`, occurs in some case. Pairs that already occur in `cases` or in the drafts of `filled` need no new draft.
pub fn fill_pairs(
    model: &ParameterModel,
    cases: &[&Case],
    names: &mut CaseNames,
    filled: &mut GapDrafts,
) -> Result<(), Problem> {
    let workflow = model.space.workflow;
    let drafted = filled.drafts.iter().map(|draft| &draft.case);
    let known: Vec<Setting> = cases.iter().copied().chain(drafted).map(Case::setting).collect();
    let pairwise = model.pairwise(&known)?;
    for (witness, choices) in pairwise.found {
        let name = name_for_run(names, workflow, &witness.run, &choices.iter().map(String::as_str).collect::<Vec<_>>());
        let purpose = (!choices.is_empty()).then(|| format!("Covers pairs among: {}", choices.join("; ")));
        filled.drafts.push(pinned(workflow, name, purpose, Origin::Pairwise, witness));
    }
    filled.unmet.extend(pairwise.unmet.into_iter().map(|gap| (GoalKind::Pairwise, gap)));
    if model.parameters.is_empty() {
        filled.plan.note = Some("there are no fields to pair".to_owned());
    }
    Ok(())
}
