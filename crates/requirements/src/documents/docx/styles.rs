//! Resolves the formatting that affects meaning, including what styles inherit from one another.

use docx_rs::{ParagraphProperty, RunProperty};
use rustc_hash::FxHashMap;

use super::private_values;

const MAX_INHERITANCE: usize = 32;
const BODY_OUTLINE_LEVEL: u32 = 9;

/// The formatting of a paragraph, a piece of text within one, or a style. A property that is `None` is inherited.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    outline_level: Option<u32>,
    pub list: Option<u32>,
    pub list_level: Option<u32>,
    /// The left indent, in twentieths of a point.
    pub indent: Option<u32>,
    pub half_points: Option<u32>,
    pub bold: Option<bool>,
    pub struck: Option<bool>,
    pub hidden: Option<bool>,
    pub in_contents: bool,
}

impl Properties {
    pub fn of_paragraph(paragraph: &ParagraphProperty) -> Self {
        let numbering = paragraph.numbering_property.as_ref();
        Self {
            outline_level: paragraph.outline_lvl.as_ref().map(|level| level.v as u32),
            list: numbering.and_then(|numbering| Some(numbering.id.as_ref()?.id as u32)),
            list_level: numbering.and_then(|numbering| Some(numbering.level.as_ref()?.val as u32)),
            indent: paragraph.indent.as_ref().and_then(|indent| indent.start?.try_into().ok()),
            ..Self::default()
        }
    }

    pub fn of_run(run: &RunProperty) -> Self {
        let (single, double) = (run.strike.as_ref(), run.dstrike.as_ref());
        Self {
            half_points: private_values::number(&run.sz, ""),
            bold: private_values::switch(&run.bold),
            struck: single.map(|strike| strike.val).max(double.map(|strike| strike.val)),
            // Word's `vanish` element marks text as hidden, but docx-rs reads even `<vanish val="0"/>` as hidden. So
            // `safe_xml.rs` replaces that form with `specVanish` before parsing, and here `spec_vanish` means "not
            // hidden".
            hidden: run.vanish.as_ref().map(|_| true).or(run.spec_vanish.as_ref().map(|_| false)),
            ..Self::default()
        }
    }

    /// These properties, with those that are not set taken from `base`.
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

struct Style {
    own: Properties,
    based_on: Option<String>,
}

pub struct Styles {
    by_id: FxHashMap<String, Style>,
    pub body_half_points: u32,
}

impl Styles {
    pub fn new(styles: &docx_rs::Styles) -> Self {
        let mut by_id = FxHashMap::default();
        let mut body_half_points = private_values::number(&styles.doc_defaults, "/runPropertyDefault/runProperty/sz");
        for style in &styles.styles {
            // Built-in styles such as "heading 1" are recognised by name and not by id. The id depends on the language
            // of the author's copy of Word, but the stored name is always in English.
            let name = private_values::text(&style.name, "").filter(|name| !name.is_empty());
            let name = name.as_ref().unwrap_or(&style.style_id).to_lowercase();
            let mut own =
                Properties::of_paragraph(&style.paragraph_property).over(Properties::of_run(&style.run_property));
            own.in_contents = name.starts_with("toc") || name == "table of figures";
            if let Some(level) = name.strip_prefix("heading").and_then(|level| level.trim().parse::<u32>().ok()) {
                own.outline_level = Some(level.saturating_sub(1));
            }
            if name == "normal" {
                body_half_points = own.half_points.or(body_half_points);
            }
            by_id.insert(style.style_id.clone(), Style { own, based_on: private_values::text(&style.based_on, "") });
        }
        Self { by_id, body_half_points: body_half_points.unwrap_or(22) }
    }

    /// The ids of a style and of the styles that it is based on, nearest first.
    pub fn lineage<'a>(&'a self, id: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        std::iter::successors(id, |id| self.by_id.get(*id)?.based_on.as_deref()).take(MAX_INHERITANCE)
    }

    pub fn resolve(&self, id: Option<&str>) -> Properties {
        let styles = self.lineage(id).filter_map(|id| self.by_id.get(id));
        styles.fold(Properties::default(), |properties, style| properties.over(style.own))
    }
}
