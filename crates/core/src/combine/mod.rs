//! Generates rows of test data by combining values of a workflow's fields: n-wise, all combinations, at random, or from
//! saved cases. Each field that varies is a *parameter*, and the values that it may take are its *choices*. A
//! [`ParameterModel`] holds them, with the constraints. `array` makes rows of choice indexes, and the other modules
//! turn those into values, print them, or complete them into test cases.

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
