//! Cases, their mocks and expectations, the suite and its merge.

mod setting;

pub use setting::{Mock, Mocks, Setting};
