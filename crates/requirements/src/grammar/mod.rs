//! The built-in reader: a small grammar of English requirements, which accounts for every word. What it cannot parse
//! becomes a form, filled in by code where one choice stands out, and else by a small model.
//!
//! ```text
//! requirement = statement { (";" | ".") statement }
//! statement   = { ("if" | "for" | "unless") condition "," } subject verb demand { "and" demand } { marker phrase }
//! condition   = (fact | event) { ("and" | "or") (fact | event) }
//! ```

mod clauses;
mod condition;
mod demand;
mod event;
mod fact;
mod form;
mod forms;
mod likeliest;
mod options;
mod paraphrase;
mod prepare;
mod qualities;
mod reader;
mod statement;
mod table;
#[cfg(test)]
mod tests;

use super::wording::Lexicon;
pub use forms::{Forms, Slot};
pub use qualities::quality;
pub use reader::read;

/// The grammar, with one workflow's words. Each of its methods gives `None` for a phrase that it cannot account for.
#[derive(Clone, Copy)]
struct Grammar<'a> {
    lexicon: &'a Lexicon<'a>,
}
