//! Lowers a transition's condition, in VBScript or JavaScript, and resolves its `<DATA>` and `<WF_MACRO>` names.

use std::sync::LazyLock;

use everypath_core::expr::{Encoding, Expr, Field, Function, Kinds, Op, Schema, Slot, Text, Unit, Value};
use everypath_core::source::suggest;
use everypath_core::workflow::Workflow;
use indexmap::IndexMap;
use regex::{Captures, Regex};

use super::process::{Data, DataKind};
use super::vbscript::{self, Typed};
use crate::javascript::{Scope, Script};

pub(super) struct ConditionNames<'p> {
    pub data: &'p IndexMap<Text, Data>,
    /// The slot of each data field, in the same order.
    pub slots: Vec<Slot>,
    /// The WorkflowGen macros (built-in values whose names start with `WF_`) that the conditions read, each with its
    /// schema. A case gives their values under `context`.
    pub macros: IndexMap<Text, Field>,
}

impl ConditionNames<'_> {
    pub fn slot(&self, name: &str) -> Option<Slot> {
        self.data.get_index_of(name).map(|at| self.slots[at])
    }

    pub fn vbscript(&mut self, text: &str) -> Result<Expr, String> {
        vbscript::condition(text, &Workflow::NOW.read(), &mut |name| {
            Ok(match self.find(name)? {
                (expr, DataKind::Text) => Typed { expr, kinds: Kinds::TEXT },
                (expr, DataKind::Numeric) => Typed { expr, kinds: Kinds::NUMBER },
                (expr, DataKind::File) => Typed { expr: expr.get("name"), kinds: Kinds::TEXT },
                (expr, DataKind::DateTime) => Typed {
                    expr: Expr::apply(Op::Decode(Encoding::Time(Unit::DateTime)), [expr]),
                    kinds: Kinds::DATE_TIME,
                },
            })
        })
    }

    pub fn javascript(&mut self, text: &str) -> Result<Expr, String> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|<([\w.]+)>"#).expect("the pattern is valid")
        });
        let (mut names, mut unknown) = (Vec::new(), None);
        let plain = NAME.replace_all(text.trim_end_matches(';'), |found: &Captures| {
            let Some(name) = found.get(1).map(|name| name.as_str()) else { return found[0].to_owned() };
            let variable = format!("${}", name.replace('.', "$"));
            let (value, kind) = self.find(name).unwrap_or_else(|cause| {
                unknown = Some(cause);
                (Expr::NULL, DataKind::Text)
            });
            let value = if value == Workflow::NOW.read() { saved(value) } else { value };
            names.push((Text::from(&variable), if kind == DataKind::File { value.get("name") } else { value }));
            if kind == DataKind::DateTime { format!("({variable} && new Date({variable}))") } else { variable }
        });
        let script = unknown.map_or_else(|| Script::expression(&plain).map_err(|error| error.message), Err)?;
        Ok(script.condition(&Scope { names, clock: Workflow::NOW.read() }))
    }

    fn find(&mut self, name: &str) -> Result<(Expr, DataKind), String> {
        let upper = name.to_uppercase();
        let at = self.data.get_index_of(name).or_else(|| self.data.keys().position(|key| key.to_uppercase() == upper));
        if let Some(at) = at {
            return Ok((self.slots[at].read(), self.data[at].kind));
        }
        if !upper.starts_with("WF_") {
            return Err(format!("there is no data `{name}`; {}", suggest(name, self.data.keys())));
        }
        if matches!(upper.as_str(), "WF_SYSTEM_DATETIME" | "WF_SYSTEM_DATE") {
            return Ok((Workflow::NOW.read(), DataKind::DateTime));
        }
        let (kind, schema) = match upper.rsplit('_').next() {
            Some("ID") => (DataKind::Numeric, Schema { step: Some(1.into()), ..Schema::of(Kinds::NUMBER) }),
            Some("DATE" | "DATETIME") => {
                (DataKind::DateTime, Schema { format: Some("date-time".into()), ..Schema::of(Kinds::TEXT) })
            }
            _ => (DataKind::Text, Schema::of(Kinds::TEXT)),
        };
        self.macros.insert(Text::from(&upper), Field::optional(schema));
        Ok((Workflow::SETUP.read().field("context").field(upper).or_null(), kind))
    }
}

/// An expression for the current date and time as text, the form in which data fields hold dates.
fn saved(clock: Expr) -> Expr {
    Expr::call(Function::new("the clock", Kinds::TEXT, |operands: &[Value]| operands[0].as_saved()), [clock])
}
