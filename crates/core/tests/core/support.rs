//! The small workflows that several tests share, and the reading of a workflow from text.

use everypath_core::workflow::Workflow;

pub const SIZE: &str = "name: Size
input: { amount: { type: integer } }
nodes:
  - id: size
    type: decision
    branches:
      - { name: large, when: input.amount > 100, next: slow }
      - { name: small, next: fast }
  - { id: slow, type: end }
  - { id: fast, type: end }";

pub const FEES: &str = "name: Fees
input: { age: { type: integer } }
nodes:
  - id: fee
    type: decision_table
    inputs: [input.age]
    outputs: [euros]
    rules:
      - { id: child, when: ['< 18'], then: [5] }
      - { id: adult, when: ['>= 18'], then: [9] }";

pub fn read(text: &str) -> Workflow {
    everypath_formats::read("workflow.yaml", text, &[]).unwrap_or_else(|problems| panic!("{problems:?}\n{text}"))
}
