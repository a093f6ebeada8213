//! Tests of the core on workflows that are written in the native format.

mod coverage;
mod engine;
mod explore;
mod lint;
mod mutate;
mod support;
