//! Cleans a Word file's XML before the docx-rs library parses it. Given raw XML, docx-rs hangs on a truncated file,
//! recurses without limit, misses text unless the namespace prefix is `w`, and fails or panics on odd layout values
//! that are not needed here. So it gets a copy with only the elements that affect meaning. Elements that it would lose
//! are rewritten in a form that it keeps.

use docx_rs::FromXML;
use roxmltree::{Document, Node, ParsingOptions};

use crate::documents::DocumentFault;

const MAX_NODES: u32 = 5_000_000;
const MAX_NESTING: usize = 100;
/// A document is refused as too large if one of its XML files has more paragraphs, text runs, table cells and styles
/// than this. docx-rs uses up to a few kilobytes of memory for each, even an empty one.
const MAX_PIECES: usize = 500_000;

pub fn parse(text: &str) -> Result<Document<'_>, DocumentFault> {
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => {
            DocumentFault::TooLarge(format!("it has more than {MAX_NODES} XML nodes"))
        }
        error => DocumentFault::Damaged(format!("its XML is not well formed ({error})")),
    })
}

pub fn has_only_pictures(part: &Document) -> bool {
    let holds = |wanted: &str| part.descendants().any(|node| name(node) == wanted);
    !holds("t") && (holds("drawing") || holds("pict"))
}

/// Parses `part`, one of the XML files inside a Word document, with the docx-rs library. The library gets a copy
/// without the elements that would make it fail, and with the root element renamed to `root`.
pub fn read<T: FromXML>(root: &str, part: Document) -> Result<T, DocumentFault> {
    let is_piece = |node: &Node| matches!(name(*node), "p" | "r" | "tbl" | "tr" | "tc" | "style" | "lvl");
    if part.descendants().filter(is_piece).count() > MAX_PIECES {
        return Err(DocumentFault::TooLarge(format!(
            "it has more than {MAX_PIECES} paragraphs, cells and runs of text"
        )));
    }
    let mut xml = String::new();
    copy_as(root, part.root_element(), 0, &mut xml)?;
    drop(part);
    T::from_xml(xml.as_bytes()).map_err(|error| DocumentFault::Damaged(format!("its {root} cannot be read ({error})")))
}

fn copy(node: Node, depth: usize, xml: &mut String) -> Result<(), DocumentFault> {
    let value = attribute(node, "val");
    let is_off = value.is_some_and(docx_rs::is_false);
    let parent = node.parent().map_or("", name);
    match name(node) {
        "t" => copy_text(node.text().unwrap_or(""), xml),
        // The next few match arms work around the docx-rs library. It ignores some elements, such as a non-breaking
        // hyphen, so those are rewritten in a form that it reads. It also takes some settings as on even when their
        // value is "off", so those are replaced or left out.
        "noBreakHyphen" => copy_text("-", xml),
        "ptab" => xml.push_str("<w:tab/>"),
        "moveFrom" if parent == "rPr" => xml.push_str("<w:del/>"),
        "vanish" if is_off => xml.push_str("<w:specVanish/>"),
        "isLgl" if is_off => {}
        "numFmt" => copy_value("numFmt", attribute(node, "format").or(value), xml),
        // The next few match arms drop elements that are not the author's current text: generated content such as a
        // table of contents, duplicates kept for older versions of Word, settings that are not needed, and formatting
        // from before a tracked change.
        "sdt" if is_generated(node) => {}
        "Fallback" | "sdtPr" | "tblStylePr" => {}
        former if former.ends_with("Change") => {}

        own @ ("pStyle" | "rStyle" | "name" | "basedOn" | "lvlText" | "styleLink" | "numStyleLink") => {
            copy_value(own, value, xml);
        }
        own @ ("sz" | "outlineLvl" | "numId" | "ilvl" | "abstractNumId" | "start" | "startOverride" | "lvlRestart"
        | "gridBefore" | "gridSpan") => copy_value(own, value.filter(|value| is_number(value)), xml),
        own @ ("p" | "pPr" | "numPr" | "ind" | "r" | "rPr" | "b" | "strike" | "dstrike" | "vanish" | "tab" | "br"
        | "cr" | "sym" | "ins" | "del" | "moveFrom" | "moveTo" | "tbl" | "tr" | "tc" | "tcPr" | "vMerge"
        | "docDefaults" | "style" | "abstractNum" | "num" | "lvl" | "lvlOverride" | "isLgl") => {
            copy_as(own, node, depth, xml)?;
        }
        _ if parent == "r" => copy_text_boxes(node, depth, xml)?,
        _ => inside(node, depth)?.try_for_each(|child| copy(child, depth + 1, xml))?,
    }
    Ok(())
}

fn inside<'a, 'i>(node: Node<'a, 'i>, depth: usize) -> Result<impl Iterator<Item = Node<'a, 'i>>, DocumentFault> {
    if depth >= MAX_NESTING {
        return Err(DocumentFault::TooLarge(format!("its XML is nested more than {MAX_NESTING} deep")));
    }
    Ok(node.children().filter(Node::is_element))
}

fn copy_as(tag: &str, node: Node, depth: usize, xml: &mut String) -> Result<(), DocumentFault> {
    xml.extend(["<w:", tag]);
    for attribute in node.attributes() {
        let is_kept = match attribute.name() {
            "val" | "styleId" | "font" | "char" => true,
            "ilvl" | "numId" | "abstractNumId" | "left" | "start" => is_number(attribute.value()),
            _ => false,
        };
        if is_kept {
            xml.extend([" w:", attribute.name(), "=\"", &escape(attribute.value()), "\""]);
        }
    }
    xml.push('>');
    inside(node, depth)?.try_for_each(|child| copy(child, depth + 1, xml))?;
    xml.extend(["</w:", tag, ">"]);
    Ok(())
}

fn copy_value(tag: &str, value: Option<&str>, xml: &mut String) {
    if let Some(value) = value {
        xml.extend(["<w:", tag, " w:val=\"", &escape(value), "\"/>"]);
    }
}

/// Appends `text` to `xml` as a Word text element. The docx-rs library unescapes text twice, so it is escaped twice
/// here. The library also drops line feeds, so each is written as a `<w:br/>` element.
fn copy_text(text: &str, xml: &mut String) {
    xml.extend(["<w:t>", &escape(&escape(text)).replace('\n', "</w:t><w:br/><w:t>"), "</w:t>"]);
}

/// Copies each text box under `node` into a `<w:drawing>` element of its own. docx-rs reads only one text box from a
/// drawing, and none from Word's older kind of shape.
fn copy_text_boxes(node: Node, depth: usize, xml: &mut String) -> Result<(), DocumentFault> {
    match name(node) {
        "Fallback" => {}
        "txbxContent" => {
            xml.push_str("<w:drawing>");
            copy_as("txbx", node, depth, xml)?;
            xml.push_str("</w:drawing>");
        }
        _ => inside(node, depth)?.try_for_each(|child| copy_text_boxes(child, depth + 1, xml))?,
    }
    Ok(())
}

/// Whether a Word content control (an `<sdt>` element) holds a table of contents, or placeholder text such as "Click
/// here to enter text". docx-rs would read either as ordinary text.
fn is_generated(control: Node) -> bool {
    let mut properties = control.children().filter(|child| name(*child) == "sdtPr").flat_map(|it| it.descendants());
    properties.any(|property| match name(property) {
        "docPartGallery" => attribute(property, "val") == Some("Table of Contents"),
        other => other == "showingPlcHdr",
    })
}

fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
