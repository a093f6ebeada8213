//! The data that a model does not declare: what each variable looks like, and where it comes from.

mod demand;
mod history;
mod planner;
mod shape;
mod supply;
mod uses;
mod words;

pub(super) use supply::Supply;
pub(super) use uses::Summary;
