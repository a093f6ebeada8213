//! Solves for the test cases that a business workflow lacks, and shows where it contradicts its requirements.
//!
//! Start with [`project::Project`], which has the operations of the command line. Each gives a plain result that can
//! be serialised; a failed case or a conflict is such a result, and [`project::Error`] is for unusable input.
//!
//! ```
//! use everypath::coverage::GoalKind;
//! use everypath::project::{Choice, GenerateOptions, Project, RunOptions};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("expense.yaml");
//! std::fs::write(&file, "
//! name: Expense claim
//! input:
//!   amount: { type: integer, minimum: 1 }
//! users: [chen]
//! nodes:
//!   - { id: start, type: manual_trigger, next: size }
//!   - id: size
//!     type: decision
//!     branches:
//!       - { name: large, when: input.amount > 5000, next: cfo }
//!       - { name: normal, next: pay }
//!   - { id: cfo, type: approval, approvers: [chen], next: pay }
//!   - { id: pay, type: action, connector: payments.transfer }
//! ")?;
//! let project = Project::open(&file, None)?;
//!
//! // "Claims of 5,000 or more need the CFO." The solver finds the one amount that breaks it.
//! let proved = project.check_rule("IF amount >= 5000 THEN needs cfo before pay")?;
//! assert_eq!(proved.conflicts[0].input.field("amount"), 5000.into());
//!
//! // Draft a case for each gap, take the drafts into `expense.cases.yaml`, and run them.
//! project.generate(&GenerateOptions::default())?;
//! project.accept(&Choice::All)?;
//! let results = project.run(&RunOptions::default())?;
//! assert_eq!(results.summary.passed, results.summary.total);
//! assert_eq!(results.coverage[&GoalKind::Paths].covered, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To work without files, [`formats::read`] turns text into a [`workflow::Workflow`], and [`validate::try_case`] runs
//! a [`case::Case`] on it.

#[doc(hidden)]
pub mod cli;
mod draft;
pub mod llm;
mod mcp;
pub mod project;
mod report;
mod review;
