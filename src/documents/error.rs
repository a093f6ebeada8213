//! Why a document could not be read.

use miette::Diagnostic;
use thiserror::Error;

#[derive(Debug, Error, Diagnostic)]
#[error("{name} {fault}")]
#[diagnostic(forward(fault))]
pub struct DocumentError {
    pub name: String,
    pub fault: Fault,
}

#[derive(Debug, Error, Diagnostic, PartialEq, Eq)]
pub enum Fault {
    #[error("holds no text")]
    #[diagnostic(help("check that it is the right file, and that it was saved"))]
    Empty,
}
