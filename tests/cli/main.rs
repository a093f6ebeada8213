//! Tests of the real binary, one module for each topic.

mod combine;
mod documents;
mod endpoint;
mod model;
mod reading;
mod support;
mod usage;
