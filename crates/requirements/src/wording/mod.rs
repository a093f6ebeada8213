//! English sentences as words, quantities, and mentions of a workflow's vocabulary. The built-in reader, the
//! check of a rule against its sentence and the choices offered to a small model all stand on this.

mod classes;
mod lexicon;
mod numeral;
mod quantity;
mod stem;
mod words;

pub use classes::{Class, EXCEPT, without_asides};
pub use lexicon::{FieldWords, Lexicon, Mention};
pub use quantity::{Quantity, Unit};
pub use words::{Phrase, Word, words};
