//! Tests of the real binary, one module for each topic.

mod bpmn;
mod combine;
mod criteria;
mod documents;
mod endpoint;
mod goals;
mod lint;
mod live;
mod manual;
mod mcp;
mod merge;
mod mocks;
mod model;
mod payout;
mod reading;
mod report;
mod running;
mod sheets;
mod stepfunctions;
mod support;
mod tale;
mod upkeep;
mod usage;
mod web;
mod workflowgen;
