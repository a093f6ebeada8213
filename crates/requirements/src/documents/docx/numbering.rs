//! Computes the numbers, such as "2.1" or "(a)", that Word shows before automatically numbered paragraphs. The file
//! stores only each list's number format, so the paragraphs have to be counted here.

use docx_rs::{AbstractNumbering, Numberings};
use rustc_hash::FxHashMap;

use super::private_values;
use super::styles::Properties;

const LEVELS: usize = 9;

#[derive(Default)]
struct Level {
    start: u32,
    format: String,
    /// The template for a list item's number, in which `%1` stands for the count at the first level of nesting, `%2`
    /// for the second, and so on. `FR-%1.%2` gives "FR-3.1".
    pattern: String,
    style: Option<String>,
    /// Word's "legal numbering" option, which prints every part of an item's number in digits: "IV.b" becomes "4.2".
    legal: bool,
    /// Says when this level of a nested list starts counting from the beginning again. With `Some(n)`, that is after
    /// any item at one of the outermost `n` levels. With `None`, it is after any item at a level outside this one, as
    /// when "(a)" starts again after "2.".
    restarts_after: Option<u32>,
    indent: Option<u32>,
}

struct List {
    /// The id of the numbering format that this list uses (Word's `abstractNum`). Lists with the same id share their
    /// counters, so if one ends at 3, the next starts at 4.
    definition: usize,
    levels: [Level; LEVELS],
    /// For each level of nesting, whether this list restarts its numbering on first use, instead of continuing from an
    /// earlier list.
    restarts: [bool; LEVELS],
}

/// What Word shows before a paragraph of a list.
pub struct Number {
    /// The paragraph's number as Word prints it, or `None` for a bullet.
    pub label: Option<String>,
    pub level: u32,
    pub indent: Option<u32>,
}

pub struct Numbering {
    lists: FxHashMap<u32, List>,
    counters: FxHashMap<usize, [Option<u32>; LEVELS]>,
}

impl Numbering {
    pub fn new(numberings: &Numberings) -> Self {
        let definitions = || numberings.abstract_nums.iter();
        let by_id: FxHashMap<_, _> = definitions().map(|definition| (definition.id, definition)).collect();
        let by_style: FxHashMap<_, _> =
            definitions().filter_map(|definition| Some((definition.style_link.as_ref()?, definition))).collect();
        let lists = numberings.numberings.iter().filter_map(|list| {
            let definition = by_id.get(&list.abstract_num_id)?;
            let linked = definition.num_style_link.as_ref().and_then(|style| by_style.get(style));
            Some((list.id as u32, List::new(list, linked.unwrap_or(definition))))
        });
        Self { lists: lists.collect(), counters: FxHashMap::default() }
    }

    /// Word can link a paragraph style, such as "Heading 2", to one nesting level of a numbered list. Returns the level
    /// of `list` that is linked to `style`, if any.
    pub fn level_of_style(&self, list: u32, style: &str) -> Option<u32> {
        let level = self.lists.get(&list)?.levels.iter().position(|level| level.style.as_deref() == Some(style))?;
        Some(level as u32)
    }

    /// Advances the numbering of `list` for a new paragraph at nesting level `level`, and returns that paragraph's
    /// number or bullet.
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

impl List {
    fn new(list: &docx_rs::Numbering, definition: &AbstractNumbering) -> Self {
        let mut levels: [Level; LEVELS] = Default::default();
        let mut restarts = [false; LEVELS];
        for level in definition.levels.iter().filter(|level| level.level < LEVELS) {
            levels[level.level] = Level::new(level);
        }
        for change in list.level_overrides.iter().filter(|change| change.level < LEVELS) {
            if let Some(level) = &change.override_level {
                levels[change.level] = Level::new(level);
            }
            if let Some(start) = change.override_start {
                levels[change.level].start = start as u32;
                restarts[change.level] = true;
            }
        }
        Self { definition: definition.id, levels, restarts }
    }

    fn label(&self, own: &Level, counters: &[Option<u32>; LEVELS]) -> String {
        let mut label: String = own.pattern.chars().take(100).collect();
        for (index, level) in self.levels.iter().enumerate() {
            let slot = format!("%{}", index + 1);
            if label.contains(&slot) {
                let format = if own.legal { "decimal" } else { &level.format };
                label = label.replace(&slot, &spell(counters[index].unwrap_or(level.start), format));
            }
        }
        // Removes spaces beside hyphens, which authors leave by mistake in numbering formats such as "TP-HL7- FR-%1".
        label.trim().replace("- ", "-").replace(" -", "-")
    }
}

impl Level {
    fn new(level: &docx_rs::Level) -> Self {
        Self {
            start: private_values::number(&level.start, "").unwrap_or(0),
            format: level.format.val.clone(),
            pattern: private_values::text(&level.text, "").unwrap_or_default(),
            style: level.pstyle.as_ref().map(|style| style.val.clone()),
            legal: level.is_lgl.is_some(),
            restarts_after: private_values::number(&level.level_restart, ""),
            indent: Properties::of_paragraph(&level.paragraph_property).indent,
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

/// Spells a count in letters as Word does: a to z, then aa, bb, cc.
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
