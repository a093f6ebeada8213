//! Parses text into a [`Yaml`] tree, using the events of serde-saphyr's parser.

use std::ops::Range;

use arcstr::ArcStr;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StructureStyle};

use super::{Body, Entry, Line, Problem, Yaml};

const MAX_DEPTH: usize = 200;
/// How many values a document may have, counting the keys of maps too. A larger one is refused with an error.
const MAX_VALUES: usize = 5_000_000;
/// How many bytes all the YAML aliases (`*name`) of a document may expand to before it is refused. Each value counts as
/// 16 bytes plus its text.
const MAX_ALIASED_BYTES: usize = 128 << 20;
const BYTES_PER_VALUE: usize = 16;

impl Yaml {
    /// Reads one YAML or JSON document. An empty one is null.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mut builder = TreeBuilder::default();
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| syntax_error(&error))?;
            builder.take(event, &span, text)?;
        }
        Ok(builder.root.unwrap_or(Self { line: 1, body: Body::Null, span: 0..0, inline: false }))
    }
}

/// The byte range of each comment in a document.
pub(super) fn comments(text: &str) -> Vec<Range<usize>> {
    let events = Parser::new_from_str(text).map_while(Result::ok);
    events
        .filter(|(event, _)| matches!(event, Event::Comment { .. }))
        .filter_map(|(_, span)| span.byte_range())
        .collect()
}

fn syntax_error(error: &ScanError) -> Problem {
    Problem::error(format!("this is not valid YAML or JSON: {}", error.info()))
        .at(error.marker().line() as Line)
        .help("check the indentation and brackets here and just above, and quote text that holds `: ` or ` #`")
}

#[derive(Default)]
struct TreeBuilder {
    open: Vec<OpenCollection>,
    anchors: FxHashMap<usize, (Yaml, ExpandedSize)>,
    aliased_bytes: usize,
    values: usize,
    root: Option<Yaml>,
}

/// A list or map that the parser has started and not finished reading.
struct OpenCollection {
    value: Yaml,
    custom_tag: Option<ArcStr>,
    anchor: usize,
    /// The values read so far inside the list or map. A map's keys and values alternate.
    parts: Vec<Yaml>,
    size: ExpandedSize,
}

/// The size that a value would have if each YAML alias (`*name`) in it were replaced by what it refers to.
#[derive(Clone, Copy)]
struct ExpandedSize {
    bytes: usize,
    depth: usize,
}

impl TreeBuilder {
    fn take(&mut self, event: Event<'_>, span: &Span, text: &str) -> Result<(), Problem> {
        let line = span.start.line() as Line;
        let range = span.byte_range().unwrap_or_default();
        let value = |body, inline| Yaml { line, body, span: range.clone(), inline };
        let custom_tag = event.tag().filter(|tag| tag.is_custom()).map(|tag| ArcStr::from(tag.original()));
        match event {
            Event::Scalar { value: written, style, anchor_id, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. })
                    && !tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let mut scalar =
                    value(if plain { resolve(&written) } else { Body::Text(written.as_ref().into()) }, false);
                scalar.span.end = range.start + text.get(range.clone()).map_or(0, |source| source.trim_end().len());
                self.add(
                    tagged(scalar, custom_tag),
                    anchor_id,
                    ExpandedSize { bytes: BYTES_PER_VALUE + written.len(), depth: 0 },
                )
            }
            Event::Alias { anchor_id, .. } => {
                let circular = || Problem::error("this alias stands for a value that holds it").at(line);
                let (anchored, size) = self.anchors.get(&anchor_id).cloned().ok_or_else(circular)?;
                self.aliased_bytes += size.bytes;
                if self.aliased_bytes > MAX_ALIASED_BYTES {
                    return Err(Problem::error("the aliases of this file stand for more than 128 MB").at(line));
                }
                self.add(value(anchored.body, true), 0, size)
            }
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                let is_list = matches!(event, Event::SequenceStart { .. });
                let body = if is_list { Body::List(Default::default()) } else { Body::Map(Default::default()) };
                let size = ExpandedSize { bytes: BYTES_PER_VALUE, depth: 1 };
                let value = value(body, style == StructureStyle::Flow);
                self.open.push(OpenCollection { value, custom_tag, anchor: anchor_id, parts: Vec::new(), size });
                self.within_depth(0, line)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(range.start),
            _ => Ok(()),
        }
    }

    fn within_depth(&self, depth: usize, line: Line) -> Result<(), Problem> {
        if self.open.len() + depth > MAX_DEPTH {
            return Err(Problem::error(format!("this is nested more than {MAX_DEPTH} levels deep")).at(line));
        }
        Ok(())
    }

    fn close(&mut self, bracket: usize) -> Result<(), Problem> {
        let Some(OpenCollection { mut value, custom_tag, anchor, parts, size }) = self.open.pop() else {
            return Ok(());
        };
        let last_end = parts.iter().rfind(|part| !part.span.is_empty()).or(parts.last()).map(|part| part.span.end);
        value.span.end = if value.inline { bracket + 1 } else { last_end.unwrap_or(value.span.end) };
        value.body = match value.body {
            Body::List(_) => Body::List(parts.into()),
            _ => Body::Map(entries(parts)?.into()),
        };
        self.add(tagged(value, custom_tag), anchor, size)
    }

    fn add(&mut self, value: Yaml, anchor: usize, size: ExpandedSize) -> Result<(), Problem> {
        self.within_depth(size.depth, value.line)?;
        self.values += 1;
        if self.values > MAX_VALUES {
            let problem = Problem::error(format!("this file has more than {MAX_VALUES} keys and values"));
            return Err(problem.at(value.line).help("split it into several files"));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.size.bytes += size.bytes;
                parent.size.depth = parent.size.depth.max(size.depth + 1);
                parent.parts.push(value);
            }
            None if value.is_null() => {}
            None if self.root.is_some() => {
                return Err(Problem::error("a second document starts here").at(value.line).help("remove the `---`"));
            }
            None => self.root = Some(value),
        }
        Ok(())
    }
}

/// Wraps a value that has a custom tag in a map, so that `!Sub x` reads as `{ "!Sub": x }`.
fn tagged(value: Yaml, tag: Option<ArcStr>) -> Yaml {
    let Some(key) = tag.filter(|tag| tag != "!") else { return value };
    let (line, span) = (value.line, value.span.clone());
    Yaml { line, body: Body::Map([Entry { key, line, value, start: span.start }].into()), span, inline: true }
}

fn entries(parts: Vec<Yaml>) -> Result<Vec<Entry>, Problem> {
    let mut entries = Vec::with_capacity(parts.len() / 2);
    let mut merged = Vec::new();
    let mut seen = FxHashSet::default();
    let mut parts = parts.into_iter();
    while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
        let name = match key.body {
            Body::Text(text) | Body::Number(text) => text,
            Body::Bool(truth) => ArcStr::from(truth.to_string()),
            Body::Null => arcstr::literal!("null"),
            _ => {
                return Err(Problem::error("a key must be text")
                    .at(key.line)
                    .help("quote text that starts with a bracket"));
            }
        };
        let is_merge = name == "<<" && key.span.len() == 2 && matches!(value.body, Body::Map(_) | Body::List(_));
        if is_merge {
            merged.extend(std::iter::once(&value).chain(value.items()).flat_map(Yaml::entries).cloned());
        } else if seen.insert(name.clone()) {
            entries.push(Entry { key: name, line: key.line, value, start: key.span.start });
        } else {
            return Err(Problem::error(format!("the key `{name}` is given twice"))
                .at(key.line)
                .help("keep one of them"));
        }
    }
    entries.extend(merged.into_iter().filter(|entry| seen.insert(entry.key.clone())));
    Ok(entries)
}

/// Decides whether an unquoted scalar is null, a boolean, a number or text.
fn resolve(plain: &str) -> Body {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => Body::Null,
        "true" | "True" | "TRUE" => Body::Bool(true),
        "false" | "False" | "FALSE" => Body::Bool(false),
        _ if is_number(plain) => Body::Number(plain.into()),
        _ => Body::Text(plain.into()),
    }
}

fn is_number(plain: &str) -> bool {
    match plain.strip_prefix(['-', '+']).unwrap_or(plain).as_bytes() {
        [b'0', b'0'..=b'9', ..] => false,
        [b'0'..=b'9' | b'.', ..] => plain.parse::<f64>().is_ok(),
        _ => false,
    }
}
