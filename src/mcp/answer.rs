//! Converts an operation's result into the reply to an MCP tool call. Long lists are cut into pages, so that they fit
//! in an AI assistant's context window.

use everypath_core::source::Problem;
use rmcp::model::CallToolResult;
use serde_json::{Value as Json, json};

use crate::project::Error;

const PAGE: usize = 50;

/// Runs a tool's work on a separate thread, so that the MCP server can handle other requests in the meantime.
pub async fn answer(work: impl FnOnce() -> Result<Json, Error> + Send + 'static) -> CallToolResult {
    let crashed = |_| Err(Problem::error("everypath has a bug that this call met").help("please report it").into());
    match tokio::task::spawn_blocking(work).await.unwrap_or_else(crashed) {
        Ok(json) => CallToolResult::structured(json),
        Err(error) => CallToolResult::structured_error(json!({ "problems": error.problems() })),
    }
}

/// Cuts long lists in a tool's JSON reply down to one page, starting at item `offset`. `lists` names the keys of those
/// lists. If items remain, the key `more` says how many, and `next_offset` is the offset with which to ask for the next
/// page.
pub fn paged(mut json: Json, lists: &[&str], offset: usize) -> Json {
    for list in lists {
        if let Some(items) = json.get_mut(list).and_then(Json::as_array_mut) {
            items.drain(..offset.min(items.len()));
        }
    }
    let mut json = shortened(json, lists);
    if json.get("more").is_some() {
        json["next_offset"] = json!(offset + PAGE);
    }
    json
}

/// Cuts long lists in a tool's JSON reply down to their first items. `lists` names the keys of those lists, and the
/// added key `more` says how many items were left out.
pub fn shortened(mut json: Json, lists: &[&str]) -> Json {
    for list in lists {
        if let Some(items) = json.get_mut(list).and_then(Json::as_array_mut).filter(|items| items.len() > PAGE) {
            let rest = items.split_off(PAGE).len();
            json["more"][list] = json!(rest);
        }
    }
    json
}
