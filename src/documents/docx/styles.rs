//! The formatting that bears on meaning, with what styles inherit.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::xml::{at, attribute, children, number, switch, value};

const MAX_INHERITANCE: usize = 32;
const BODY_OUTLINE_LEVEL: u32 = 9;

/// Properties of a paragraph, a run or a style. `None` is left to inheritance.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    outline_level: Option<u32>,
    pub list: Option<u32>,
    pub list_level: Option<u32>,
    /// In twentieths of a point.
    pub indent: Option<u32>,
    pub half_points: Option<u32>,
    pub bold: Option<bool>,
    pub struck: Option<bool>,
    pub hidden: Option<bool>,
    pub in_contents: bool,
}

impl Properties {
    pub fn of(node: Node) -> Self {
        let indent = at(node, &["pPr", "ind"]).and_then(|ind| attribute(ind, "left").or(attribute(ind, "start")));
        Self {
            outline_level: number(node, &["pPr", "outlineLvl"]),
            list: number(node, &["pPr", "numPr", "numId"]),
            list_level: number(node, &["pPr", "numPr", "ilvl"]),
            indent: indent.and_then(|indent| indent.parse().ok()),
            half_points: number(node, &["rPr", "sz"]),
            bold: switch(node, &["rPr", "b"]),
            struck: switch(node, &["rPr", "strike"]).max(switch(node, &["rPr", "dstrike"])),
            hidden: switch(node, &["rPr", "vanish"]),
            in_contents: false,
        }
    }

    pub fn over(self, base: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(base.outline_level),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
            indent: self.indent.or(base.indent),
            half_points: self.half_points.or(base.half_points),
            bold: self.bold.or(base.bold),
            struck: self.struck.or(base.struck),
            hidden: self.hidden.or(base.hidden),
            in_contents: self.in_contents || base.in_contents,
        }
    }

    pub fn heading_level(self) -> Option<u8> {
        self.outline_level.filter(|&level| level < BODY_OUTLINE_LEVEL).map(|level| level as u8 + 1)
    }
}

struct Style<'a> {
    own: Properties,
    based_on: Option<&'a str>,
}

pub struct Styles<'a> {
    by_id: FxHashMap<&'a str, Style<'a>>,
    pub body_half_points: u32,
}

impl<'a> Styles<'a> {
    pub fn read(root: Node<'a, '_>) -> Self {
        let mut by_id = FxHashMap::default();
        let mut body_half_points = number(root, &["docDefaults", "rPrDefault", "rPr", "sz"]);
        for node in children(root, "style") {
            let Some(id) = attribute(node, "styleId") else { continue };
            // Ids are translated, but the names of built-in styles are always English.
            let name = value(node, &["name"]).unwrap_or(id).to_lowercase();
            let mut own = Properties::of(node);
            own.in_contents = name.starts_with("toc") || name == "table of figures";
            if let Some(level) = name.strip_prefix("heading").and_then(|level| level.trim().parse::<u32>().ok()) {
                own.outline_level = Some(level.saturating_sub(1));
            }
            if name == "normal" {
                body_half_points = own.half_points.or(body_half_points);
            }
            by_id.insert(id, Style { own, based_on: value(node, &["basedOn"]) });
        }
        Self { by_id, body_half_points: body_half_points.unwrap_or(22) }
    }

    /// The style, and those that it is based on.
    pub fn lineage(&self, id: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        std::iter::successors(id, |id| self.by_id.get(id)?.based_on).take(MAX_INHERITANCE)
    }

    pub fn resolve(&self, id: Option<&'a str>) -> Properties {
        let styles = self.lineage(id).filter_map(|id| self.by_id.get(id));
        styles.fold(Properties::default(), |properties, style| properties.over(style.own))
    }
}
