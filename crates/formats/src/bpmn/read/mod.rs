//! Reads the XML of a BPMN file into a `BpmnModel`.

mod data;
mod diagram;
mod events;
mod expressions;
mod forms;
mod structure;
mod tasks;
mod xml_values;

pub(super) use structure::read;
