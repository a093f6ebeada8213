//! The diagram as a Mermaid flowchart, which code hosts draw in Markdown.

use std::fmt::Write;

use everypath_core::workflow::Workflow;

use super::diagram::shade_of;
use super::labels::caption;
use super::layout::{bundles, shown};
use crate::project::{Shade, Shading};

/// The most nodes for which a Mermaid flowchart is drawn. A larger workflow gets none, since it would be too hard to
/// read in a pull request.
const MAX_NODES: usize = 60;

pub(super) fn flowchart(workflow: &Workflow, shading: &Shading) -> Option<String> {
    if shown(workflow).count() > MAX_NODES {
        return None;
    }
    let mut chart = String::from("flowchart TD");
    for node in shown(workflow) {
        let class = match shading.nodes[node.0] {
            _ if shading.at_fault.contains(&node) => "conflict",
            Shade::Covered => "covered",
            Shade::Partial => "partial",
            Shade::Uncovered | Shade::Infeasible => "uncovered",
        };
        _ = write!(chart, "\n  n{}[{}]:::{class}", node.0, quoted(&workflow[node].name));
    }
    for ((from, to), edges) in bundles(workflow) {
        let is_taken = matches!(shade_of(shading, &edges), Some(Shade::Covered | Shade::Partial));
        let label = caption(workflow, &edges).map(|text| format!("|{}|", quoted(&text))).unwrap_or_default();
        _ = write!(chart, "\n  n{} {}{label} n{}", from.0, if is_taken { "-->" } else { "-.->" }, to.0);
    }
    Some(chart)
}

fn quoted(text: &str) -> String {
    let letters = text.chars().map(|letter| match letter {
        _ if letter.is_alphanumeric() || " ,.?-".contains(letter) => letter.to_string(),
        _ if letter.is_whitespace() => " ".to_owned(),
        _ => format!("#{};", u32::from(letter)),
    });
    // An empty label is padded to one space, because Mermaid rejects empty labels.
    format!("\"{:1}\"", letters.collect::<String>())
}
