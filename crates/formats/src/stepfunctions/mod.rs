//! AWS Step Functions: state machines in the Amazon States Language, and the files of AWS's test tools.

mod definition;
mod export;
mod history;
mod import;
mod integrations;
pub mod languages;
mod lower;
mod template;
mod test_state;

pub use definition::{Definition, is_definition, parse};
pub use export::export;
pub use history::{is_history, record};
pub use import::{import, is_mock_config};
