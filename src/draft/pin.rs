//! Makes a draft that pins the workflow, which means that it expects whatever the workflow does today.

use everypath_core::case::{Case, Draft, Origin};
use everypath_core::explore::{Route, Witness};
use everypath_core::validate::expectation_of;
use everypath_core::workflow::Workflow;
use indexmap::IndexSet;

/// Makes a draft with the witness's input and mocks, which expects exactly the result that the workflow gave for them.
pub fn pinned(workflow: &Workflow, name: String, purpose: Option<String>, origin: Origin, witness: Witness) -> Draft {
    let Witness { setting, run } = witness;
    let caveats = run
        .calls
        .iter()
        .filter(|call| !call.reply.is_missing())
        .filter_map(|call| workflow[call.node].mock.replies()?.caveat.as_deref());
    let sentences: IndexSet<String> = purpose
        .as_deref()
        .into_iter()
        .chain(caveats)
        .map(|sentence| format!("{}.", sentence.trim_end_matches('.')))
        .collect();
    Draft::new(Case {
        description: (!sentences.is_empty()).then(|| Vec::from_iter(sentences).join(" ")),
        written_for: Some(Route::of(&run).id(workflow).to_string()),
        expect: expectation_of(workflow, &run),
        ..Case::new(name, origin, setting)
    })
}
