//! Tests of the real binary, one module for each topic.

mod combine;
mod support;
mod usage;
