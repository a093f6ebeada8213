//! Reads extension elements, labels and references from XML in the same way for every vendor.

use everypath_core::expr::Text;

use crate::xml::Element;

/// The children of an element's `extensionElements` that have this name, in any vendor's namespace, such as `camunda:`
/// or `zeebe:`.
pub(super) fn extensions<'a>(element: &'a Element, name: &'a str) -> impl Iterator<Item = &'a Element> {
    element.children_named("extensionElements").flat_map(move |all| all.children_named(name))
}

pub(super) fn one_line(text: &str) -> Text {
    text.split_whitespace().collect::<Vec<_>>().join(" ").into()
}

/// The id of the element that an XML attribute refers to. Some tools put a namespace prefix before the id, which is
/// removed: `tns:order` gives `order`.
pub(super) fn reference<'a>(element: &'a Element, attribute: &str) -> Option<&'a str> {
    element.attribute(attribute)?.trim().rsplit(':').next()
}
