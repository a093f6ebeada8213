//! Reads English sentences as words, quantities, and mentions of a workflow's vocabulary. The built-in reader, the
//! check of a rule against its sentence, and the choices offered to a small model all use this module.

mod lexicon;
mod words;

pub use lexicon::Lexicon;
pub(crate) use lexicon::{FieldWords, Mention};
pub use words::{Class, Phrase, Word, words};
pub(crate) use words::{EXCEPT, Quantity, Unit, without_asides};
