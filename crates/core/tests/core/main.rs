//! Tests of the core on workflows that are written in the native format.

mod explore;
mod lint;
