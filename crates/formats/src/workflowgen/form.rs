//! The choices that a process's web form offers.

use std::sync::LazyLock;

use base64::Engine;
use indexmap::IndexSet;
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::xml::Element;

#[derive(Debug, Default)]
pub(super) struct Form(FxHashMap<String, Control>);

#[derive(Debug)]
pub(super) enum Control {
    /// Radio buttons or a drop-down list, with their values.
    OneOf(IndexSet<String>),
    /// A checkbox, which sets `True` or `False`.
    Checkbox,
}

impl Form {
    /// The form in the data field `FORM_HTML`, if there is one.
    pub fn of(process: &Element) -> Self {
        let field = process.descendants().find(|element| element.attribute("Id") == Some("FORM_HTML"));
        let file = field.and_then(|field| field.descendants().find(|element| element.name == "File"));
        let encoded: String = file.iter().flat_map(|file| file.text.split_whitespace()).collect();
        let html = base64::engine::general_purpose::STANDARD.decode(encoded).unwrap_or_default();
        Self::read(&String::from_utf8_lossy(&html))
    }

    pub fn control(&self, name: &str) -> Option<&Control> {
        // A list with a single entry in the HTML is assumed to get its real choices when the form opens. Those are
        // unknown, so the list is ignored.
        self.0.get(name).filter(|control| !matches!(control, Control::OneOf(values) if values.len() < 2))
    }

    fn read(html: &str) -> Self {
        static TAG: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i)<(input|/?select|option)\b((?:[^>"']|"[^"]*"|'[^']*')*)>([^<]*)"#)
                .expect("the pattern is valid")
        });
        let (mut controls, mut list) = (FxHashMap::default(), None);
        for tag in TAG.captures_iter(html) {
            let attributes = attributes(&tag[2]);
            let value = attributes.get("value").cloned();
            let kind = attributes.get("type").map(|kind| kind.to_lowercase());
            let (name, value) = match (tag[1].to_lowercase().as_str(), kind.as_deref()) {
                ("input", Some("radio")) => (attributes.get("name").cloned(), value),
                ("option", _) => (list.clone(), value.or_else(|| Some(unescaped(tag[3].trim())))),
                ("input", Some("checkbox")) => {
                    controls.extend(attributes.get("name").map(|name| (name.clone(), Control::Checkbox)));
                    continue;
                }
                _ => {
                    let is_bound = attributes.keys().any(|key| key.contains("data"));
                    let opens_fixed_list = tag[1].eq_ignore_ascii_case("select") && !is_bound;
                    list = if opens_fixed_list { attributes.get("id").cloned() } else { None };
                    continue;
                }
            };
            if let Some((name, value)) = name.zip(value).filter(|(_, value)| !value.is_empty())
                && let Control::OneOf(values) = controls.entry(name).or_insert_with(|| Control::OneOf(IndexSet::new()))
            {
                values.insert(value);
            }
        }
        Self(controls)
    }
}

/// The attributes of an HTML tag, keyed by their names in lower case.
fn attributes(text: &str) -> FxHashMap<String, String> {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))"#).expect("the pattern is valid")
    });
    let pairs = ATTRIBUTE.captures_iter(text).map(|pair| pair.extract().1);
    pairs.map(|[name, value]| (name.to_lowercase(), unescaped(value))).collect()
}

fn unescaped(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")];
    entities.into_iter().fold(text.to_owned(), |text, (entity, letter)| text.replace(entity, letter))
}
