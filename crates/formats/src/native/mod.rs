//! The native workflow file: read, checked, and lowered to the core.

mod computed;
mod data;
mod declare;
mod fields;
mod file;
mod lowering;
mod nested;
mod order;
mod outside;
mod parts;
mod read;
mod routing;
mod spot;
mod tables;
#[cfg(test)]
mod tests;

pub use file::json_schema;
pub use read::read;
