//! FEEL's built-in functions, with Camunda's additions.

mod builtin;
mod catalog;
mod constant_arguments;
mod lists;
mod logic;
mod numbers;
mod texts;
mod times;

pub(super) use builtin::Builtin;
pub(super) use catalog::{all, find};
pub(super) use lists::{integers, item_at, joined, keeping_one_item, sorted};
pub use numbers::extreme;
pub(super) use numbers::{negative, power};
pub(super) use times::date_of;
