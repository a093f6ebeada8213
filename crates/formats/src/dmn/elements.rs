//! Helpers that read an XML element of a DMN file: its name, and the child that holds its logic, such as a decision
//! table.

use crate::xml::Element;

/// The tags of the XML elements that can hold a decision's logic (DMN calls them boxed expressions), including those
/// that we do not support.
const LOGIC: [&str; 12] = [
    "literalExpression",
    "decisionTable",
    "context",
    "invocation",
    "list",
    "relation",
    "conditional",
    "functionDefinition",
    "filter",
    "for",
    "every",
    "some",
];

/// The name of an element. A decision without a name goes by its id.
pub(super) fn name(element: &Element) -> &str {
    let id = if element.name == "decision" { element.attribute("id") } else { None };
    element.attribute("name").or(id).unwrap_or_default().trim()
}

/// The children of an XML element that hold DMN logic, such as `literalExpression` and `decisionTable`.
pub(super) fn expressions(holder: &Element) -> impl Iterator<Item = &Element> {
    holder.children.iter().filter(|child| LOGIC.contains(&child.name.as_str()))
}

/// The first child of an XML element that holds DMN logic, such as a `decisionTable`. An empty `literalExpression` does
/// not count.
pub(super) fn logic(holder: &Element) -> Option<&Element> {
    expressions(holder).find(|logic| logic.name != "literalExpression" || logic.child_text("text").is_some())
}
