//! Rows that combine the choices of a workflow's fields: n-wise, cartesian, random, or from suites.
//!
//! A [`ParameterModel`] holds the parameters, their choices and the constraints. `array` makes rows of
//! choices by their numbers alone, and the rest gives them values, prints them, or completes them
//! into cases.

mod array;
mod choice;
mod choices_file;
mod complete;
mod constraints;
mod draw;
mod field_finder;
mod field_place;
mod pairwise;
mod parameter;
mod parameter_model;
mod random_text;
mod request;
mod rows;
mod traced_conditions;
mod value_classes;

pub use choice::plain_text;
pub use choices_file::written_choices;
pub use constraints::Ambiguous;
pub use draw::Cell;
pub use pairwise::Pairwise;
pub use parameter_model::{ChoicesFile, ParameterModel, Selection};
pub use request::{CombineRequest, EcFeedRequest, Feedback, is_undocumented_format, unknown_format};
pub use rows::{Generator, Recipe, Rows, Tuples};
