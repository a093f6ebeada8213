//! Tests of the real binary, one module for each topic.

mod combine;
mod documents;
mod support;
mod usage;
