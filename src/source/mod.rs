//! Users' files as text, places in them, and the problems found there.

mod deserialize;
mod parse;
mod problem;
mod spelling;
mod splice;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod write;

pub use problem::{Line, Problem, Severity};
pub use spelling::{closest, did_you_mean, excerpt, listed, plural, suggest};
pub use splice::{ListEdit, edit_list};
pub use text::{MAX_FILE_BYTES, decode, decode_as};
pub use tree::{Body, Entry, Yaml};
pub use write::{to_flow, to_yaml};
