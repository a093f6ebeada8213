//! WordprocessingML by local names, which its transitional and strict forms share.

use roxmltree::Node;

pub fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub fn children<'a, 'i>(node: Node<'a, 'i>, wanted: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| name(*child) == wanted)
}

/// The element at a path of names below `node`.
pub fn at<'a, 'i>(node: Node<'a, 'i>, path: &[&'static str]) -> Option<Node<'a, 'i>> {
    path.iter().try_fold(node, |node, step| children(node, step).next())
}

pub fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == wanted).map(|attribute| attribute.value())
}

pub fn value<'a>(node: Node<'a, '_>, path: &[&'static str]) -> Option<&'a str> {
    attribute(at(node, path)?, "val")
}

pub fn number(node: Node, path: &[&'static str]) -> Option<u32> {
    value(node, path)?.parse().ok()
}

/// A property that is on by being there, unless its value turns it off.
pub fn switch(node: Node, path: &[&'static str]) -> Option<bool> {
    at(node, path).map(|switch| !matches!(attribute(switch, "val"), Some("0" | "false" | "off")))
}
