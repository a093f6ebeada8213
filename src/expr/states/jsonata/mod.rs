//! JSONata. What the core can say exactly is lowered into it, under guards on the types of the
//! operands; everything else, and whatever a guard turns away, is evaluated by `jsonata-core`.

mod calls;
mod library;
mod lower;
mod opaque;
mod paths;
mod sequences;

pub use lower::{QUERY_ERROR, Reserved, jsonata};
