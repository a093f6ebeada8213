//! One expression tree and its evaluator. A parser for each language lowers into it.
//!
//! A [`Value`] may hold [`Term`]s, which stand for data that is not chosen yet. The evaluator treats
//! both alike, so a concrete run is simply one in which no term occurs.

mod eval;
pub mod feel;
mod fold;
pub mod js;
mod json;
pub mod juel;
mod kinds;
mod op;
mod rounding;
mod schema;
pub mod states;
mod term;
mod time;
mod tree;
mod value;
pub mod vbscript;

pub use eval::{Abandoned, Chooser, Concrete, Failure, Items, Stop, evaluate};
pub use fold::apply;
pub use kinds::Kinds;
pub use op::{Comparison, Encoding, Function, Op, Pattern};
pub use rounding::Rounding;
pub use schema::{Bound, Field, Flaw, Schema};
pub use term::{Form, Origin, Term};
pub use time::{Time, Unit};
pub use tree::{Expr, Fail, Loop, Slot};
pub use value::{Number, Object, Text, Value};
