//! Word's automatic numbers, which the file holds only as patterns and counters.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::styles::Properties;
use super::xml::{at, attribute, children, number, switch, value};

const LEVELS: usize = 9;

#[derive(Clone, Copy, Default)]
struct Level<'a> {
    start: u32,
    format: &'a str,
    /// Such as `FR-%1.%2`.
    pattern: &'a str,
    style: Option<&'a str>,
    /// Shows the numbers of the levels above as digits, whatever their format.
    legal: bool,
    /// The deepest level, counted from 1, that makes this one start again.
    restarts_after: Option<u32>,
    indent: Option<u32>,
}

struct List<'a> {
    /// Lists with the same definition count on from one another.
    definition: &'a str,
    levels: [Level<'a>; LEVELS],
    /// The levels that start again when this list first reaches them.
    restarts: [bool; LEVELS],
}

/// What Word shows before a paragraph of a list.
pub struct Number {
    /// A bullet has none.
    pub label: Option<String>,
    pub level: u32,
    pub indent: Option<u32>,
}

pub struct Numbering<'a> {
    lists: FxHashMap<u32, List<'a>>,
    counters: FxHashMap<&'a str, [Option<u32>; LEVELS]>,
}

impl<'a> Numbering<'a> {
    pub fn read(root: Node<'a, '_>) -> Self {
        let index = |key: fn(Node<'a, '_>) -> Option<&'a str>| -> FxHashMap<&str, Node> {
            children(root, "abstractNum").filter_map(|node| Some((key(node)?, node))).collect()
        };
        let by_id = index(|node| attribute(node, "abstractNumId"));
        let by_style = index(|node| value(node, &["styleLink"]));
        let lists = children(root, "num").filter_map(|node| {
            let definition = by_id.get(value(node, &["abstractNumId"])?)?;
            let linked = value(*definition, &["numStyleLink"]).and_then(|style| by_style.get(style));
            Some((attribute(node, "numId")?.parse().ok()?, List::read(node, *linked.unwrap_or(definition))?))
        });
        Self { lists: lists.collect(), counters: FxHashMap::default() }
    }

    /// The level of `list` that is tied to `style`.
    pub fn level_of_style(&self, list: u32, style: &str) -> Option<u32> {
        let level = self.lists.get(&list)?.levels.iter().position(|level| level.style == Some(style))?;
        Some(level as u32)
    }

    /// Counts one more paragraph at `level` of `list`.
    pub fn next(&mut self, list: u32, level: u32) -> Option<Number> {
        let list = self.lists.get_mut(&list)?;
        let depth = (level as usize).min(LEVELS - 1);
        let counters = self.counters.entry(list.definition).or_default();
        for (index, counter) in counters.iter_mut().enumerate() {
            let level = &list.levels[index];
            if index > depth {
                if level.restarts_after.is_none_or(|after| depth < after as usize) {
                    *counter = None;
                }
                continue;
            }
            if std::mem::take(&mut list.restarts[index]) {
                *counter = None;
            }
            *counter = Some(counter.map_or(level.start, |count| count.saturating_add(u32::from(index == depth))));
        }
        let own = &list.levels[depth];
        let label = (own.format != "bullet").then(|| list.label(own, counters)).filter(|label| !label.is_empty());
        Some(Number { label, level, indent: own.indent })
    }
}

impl<'a> List<'a> {
    fn read(node: Node<'a, '_>, definition: Node<'a, '_>) -> Option<Self> {
        let depth_of = |node: Node| attribute(node, "ilvl")?.parse::<usize>().ok().filter(|&depth| depth < LEVELS);
        let mut levels = [Level::default(); LEVELS];
        let mut restarts = [false; LEVELS];
        for level in children(definition, "lvl") {
            if let Some(depth) = depth_of(level) {
                levels[depth] = Level::read(level);
            }
        }
        for change in children(node, "lvlOverride") {
            let Some(depth) = depth_of(change) else { continue };
            if let Some(level) = at(change, &["lvl"]) {
                levels[depth] = Level::read(level);
            }
            if let Some(start) = number(change, &["startOverride"]) {
                levels[depth].start = start;
                restarts[depth] = true;
            }
        }
        Some(Self { definition: attribute(definition, "abstractNumId")?, levels, restarts })
    }

    fn label(&self, own: &Level, counters: &[Option<u32>; LEVELS]) -> String {
        let mut label: String = own.pattern.chars().take(100).collect();
        for (index, level) in self.levels.iter().enumerate() {
            let slot = format!("%{}", index + 1);
            if label.contains(&slot) {
                let format = if own.legal { "decimal" } else { level.format };
                label = label.replace(&slot, &spell(counters[index].unwrap_or(level.start), format));
            }
        }
        // People leave stray spaces in patterns: "TP-HL7- FR-%1".
        label.trim().replace("- ", "-").replace(" -", "-")
    }
}

impl<'a> Level<'a> {
    fn read(node: Node<'a, '_>) -> Self {
        // A format such as "001, 002, 003, ..." stands inside an alternative, before its fallback.
        let format = node.descendants().find(|child| child.tag_name().name() == "numFmt");
        Self {
            start: number(node, &["start"]).unwrap_or(0),
            format: format.and_then(|format| attribute(format, "format").or(attribute(format, "val"))).unwrap_or(""),
            pattern: value(node, &["lvlText"]).unwrap_or(""),
            style: value(node, &["pStyle"]),
            legal: switch(node, &["isLgl"]).unwrap_or(false),
            restarts_after: number(node, &["lvlRestart"]),
            indent: Properties::of(node).indent,
        }
    }
}

fn spell(count: u32, format: &str) -> String {
    let in_letters = (1..1000).contains(&count);
    match format {
        "none" => String::new(),
        "decimalZero" => format!("{count:02}"),
        "lowerLetter" if in_letters => letters(count),
        "upperLetter" if in_letters => letters(count).to_uppercase(),
        "lowerRoman" if in_letters => roman(count),
        "upperRoman" if in_letters => roman(count).to_uppercase(),
        _ if format.starts_with('0') => {
            let width = format.chars().take_while(char::is_ascii_digit).count().min(8);
            format!("{count:0width$}")
        }
        _ => count.to_string(),
    }
}

/// After z come aa, bb, cc.
fn letters(count: u32) -> String {
    let letter = char::from(b'a' + ((count - 1) % 26) as u8);
    letter.to_string().repeat((count as usize).div_ceil(26))
}

fn roman(count: u32) -> String {
    let digit = |value: u32, [one, five, ten]: [&str; 3]| match value as usize {
        9 => format!("{one}{ten}"),
        4 => format!("{one}{five}"),
        value => five.repeat(value / 5) + &one.repeat(value % 5),
    };
    digit(count / 100, ["c", "d", "m"]) + &digit(count / 10 % 10, ["x", "l", "c"]) + &digit(count % 10, ["i", "v", "x"])
}
