//! Finds the name and the logic of an XML element in a DMN file.

use crate::xml::Element;

/// The XML elements that are boxed expressions, including those that we do not support.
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

/// The expressions directly inside an element.
pub(super) fn expressions(holder: &Element) -> impl Iterator<Item = &Element> {
    holder.children.iter().filter(|child| LOGIC.contains(&child.name.as_str()))
}

/// The expression inside an element, unless it is blank.
pub(super) fn logic(holder: &Element) -> Option<&Element> {
    expressions(holder).find(|logic| logic.name != "literalExpression" || logic.child_text("text").is_some())
}
