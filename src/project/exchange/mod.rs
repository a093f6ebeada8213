//! Exchanges test data with other tools: imports cases, exports the suite, and generates rows that combine sample
//! values of fields.

mod combine;
mod import_export;
mod row_template;

pub(crate) use combine::{Combined, FeedbackSession};
