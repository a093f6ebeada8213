//! The languages of AWS Step Functions: JSONPath, the intrinsic functions, and JSONata.

mod cursor;
mod filter;
mod functions;
mod intrinsic;
mod jsonata;
mod path;
mod surroundings;
#[cfg(test)]
mod tests;

pub use functions::{TIMESTAMP, batches, flattened, fraction, timestamp_text, uuid};
pub use intrinsic::path_or_intrinsic;
pub use jsonata::{QUERY_ERROR, Reserved, jsonata};
pub use path::{Path, slice};
pub use surroundings::{Draw, Surroundings, placeholder_at};
