//! One expression tree and its evaluator. FEEL, and the languages of the formats, lower into it.
//!
//! A [`Value`] may hold [`Term`]s, which stand for data that is not chosen yet. The evaluator treats
//! both alike, so a concrete run is simply one in which no term occurs.

mod comparison;
mod eval;
pub mod feel;
mod fold;
mod json;
mod kinds;
mod op;
mod rounding;
mod schema;
mod term;
mod time;
mod tree;
mod value;

pub use comparison::{Comparison, Relation};
pub use eval::{Abandoned, Chooser, Concrete, Failure, Items, Stop, evaluate};
pub use fold::apply;
pub use kinds::Kinds;
pub use op::{Encoding, Function, MAX_ITEMS, Op, Pattern};
pub use rounding::Rounding;
pub use schema::{Bound, Field, Flaw, Schema};
pub use term::{Term, TermForm, TermOrigin, digest};
pub use time::{Time, Unit};
pub use tree::{Expr, Fail, Loop, Slot};
pub use value::{Number, Object, Text, Value};
