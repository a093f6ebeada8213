//! Exchanges cases with other tools: imports, exports, and rows of combined choices.

mod combine;
mod import_export;
mod row_template;

pub(crate) use combine::{Combined, FeedbackSession};
