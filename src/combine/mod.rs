//! Rows that combine the choices of a workflow's fields: n-wise, cartesian, random, or from suites.
//!
//! A [`Model`] holds the parameters, their choices and the constraints. `array` makes rows of
//! choices by their numbers alone, and the rest gives them values, prints them, or completes them
//! into cases.

mod array;
mod choice;
mod classes;
mod complete;
mod constraints;
mod draw;
mod fields;
mod model;
mod named;
mod pairwise;
mod parameter;
mod place;
mod request;
mod rows;
mod spelling;
mod survey;
mod template;

pub use choice::plain_text;
pub use constraints::Ambiguous;
pub use model::{ChoicesFile, Model, Selection};
pub use named::written_choices;
pub use pairwise::Pairwise;
pub use request::{EcFeedRequest, Feedback, Request};
pub use rows::{Cell, Generator, Recipe, Rows, Tuples};
pub use template::Template;
