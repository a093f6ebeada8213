//! Weighs the data that a run stores, so that a loop which doubles or nests it for ever is stopped.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::expr::{Stop, Value};

const MAX_DEPTH: usize = 1_000;
/// Of one value, with its shared parts written out.
const MAX_VALUE_BYTES: usize = 128 << 20;
/// Of all the large values that one run builds.
const MAX_BYTES: usize = 512 << 20;
const BYTES_PER_VALUE: usize = 32;
/// A lighter value is quicker to weigh again than to look up.
const LARGE_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
struct Weight {
    bytes: usize,
    depth: usize,
}

#[derive(Default)]
pub(super) struct SizeMeter {
    /// The large values by their addresses, which no other can take while the value is held here.
    known: FxHashMap<usize, (Weight, Value)>,
    held: usize,
}

impl SizeMeter {
    /// `built` gains the bytes that the run has not stored before.
    pub fn admit(&mut self, value: &Value, built: &mut usize) -> Result<(), Stop> {
        // A search goes through many runs.
        if self.held > MAX_BYTES {
            *self = Self::default();
        }
        let before = self.held;
        let weight = self.weigh(value);
        *built += self.held - before;
        if weight.depth > MAX_DEPTH {
            return Err(Stop::past_limit(format!("the run's data is nested more than {MAX_DEPTH} levels deep")));
        }
        if weight.bytes > MAX_VALUE_BYTES {
            return Err(Stop::past_limit(format!("a value has grown to more than {} MB", MAX_VALUE_BYTES >> 20)));
        }
        if *built > MAX_BYTES {
            return Err(Stop::past_limit(format!("the run has built more than {} MB of data", MAX_BYTES >> 20)));
        }
        Ok(())
    }

    fn weigh(&mut self, value: &Value) -> Weight {
        let (address, own) = match value {
            Value::List(items) => (Arc::as_ptr(items).addr(), items.len() * BYTES_PER_VALUE),
            Value::Object(fields) => (Arc::as_ptr(fields).addr(), fields.len() * 2 * BYTES_PER_VALUE),
            Value::Text(text) if text.len() >= LARGE_BYTES => (text.as_ptr().addr(), text.len()),
            Value::Text(text) => return Weight { bytes: text.len(), depth: 0 },
            _ => return Weight { bytes: 0, depth: 0 },
        };
        if let Some((weight, _)) = self.known.get(&address) {
            return *weight;
        }
        let mut weight = Weight { bytes: own, depth: 1 };
        for part in value.parts() {
            let part = self.weigh(part);
            weight = Weight { bytes: weight.bytes.saturating_add(part.bytes), depth: weight.depth.max(part.depth + 1) };
        }
        if weight.bytes >= LARGE_BYTES {
            self.known.insert(address, (weight, value.clone()));
            self.held += own;
        }
        weight
    }
}
