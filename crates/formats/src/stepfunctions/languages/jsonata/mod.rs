//! JSONata. What the core can say exactly is lowered into it, under guards on the types of the
//! operands; everything else, and whatever a guard turns away, is evaluated by `jsonata-core`.

mod calls;
mod hints;
mod lambdas;
mod library;
mod lists;
mod lower;
mod objects;
mod opaque;
mod paths;
mod placeholders;
mod sequences;
mod syntax;
mod truth;

pub use lower::{QUERY_ERROR, Reserved, jsonata};
