//! Reads and checks everypath's own YAML workflow format, and lowers it to the engine's steps.

mod declare;
mod fields;
mod file;
mod location;
mod lowering;
#[cfg(test)]
mod tests;

pub use file::json_schema;
pub use lowering::read;
