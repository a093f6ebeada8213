//! Measures the data that a run stores, so that a loop which doubles or nests it for ever is stopped.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::expr::{Stop, Value};

const MAX_DEPTH: usize = 1_000;
/// The limit on the size of one value, counting a shared part once for each use.
const MAX_VALUE_BYTES: usize = 128 << 20;
/// The limit on the total size of all the large values that one run builds.
const MAX_BYTES: usize = 512 << 20;
const BYTES_PER_VALUE: usize = 32;
/// Values of at least this size are remembered. A smaller value is quicker to measure again than to look up.
const LARGE_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
struct ValueSize {
    bytes: usize,
    depth: usize,
}

#[derive(Default)]
pub(super) struct SizeMeter {
    /// The sizes of the large values, by address. Each value is kept here too, so that no other value can reuse its
    /// address.
    known: FxHashMap<usize, (ValueSize, Value)>,
    held: usize,
}

impl SizeMeter {
    /// Fails if storing `value` takes the run past a limit. Adds to `built` the bytes that the run has not stored
    /// before.
    pub fn admit(&mut self, value: &Value, built: &mut usize) -> Result<(), Stop> {
        // One meter serves all the runs of a search, so it is emptied when it holds too much.
        if self.held > MAX_BYTES {
            *self = Self::default();
        }
        let before = self.held;
        let size = self.measure(value);
        *built += self.held - before;
        if size.depth > MAX_DEPTH {
            return Err(Stop::past_limit(format!("the run's data is nested more than {MAX_DEPTH} levels deep")));
        }
        if size.bytes > MAX_VALUE_BYTES {
            return Err(Stop::past_limit(format!("a value has grown to more than {} MB", MAX_VALUE_BYTES >> 20)));
        }
        if *built > MAX_BYTES {
            return Err(Stop::past_limit(format!("the run has built more than {} MB of data", MAX_BYTES >> 20)));
        }
        Ok(())
    }

    fn measure(&mut self, value: &Value) -> ValueSize {
        let (address, own) = match value {
            Value::List(items) => (Arc::as_ptr(items).addr(), items.len() * BYTES_PER_VALUE),
            Value::Object(fields) => (Arc::as_ptr(fields).addr(), fields.len() * 2 * BYTES_PER_VALUE),
            Value::Text(text) if text.len() >= LARGE_BYTES => (text.as_ptr().addr(), text.len()),
            Value::Text(text) => return ValueSize { bytes: text.len(), depth: 0 },
            _ => return ValueSize { bytes: 0, depth: 0 },
        };
        if let Some((size, _)) = self.known.get(&address) {
            return *size;
        }
        let mut size = ValueSize { bytes: own, depth: 1 };
        for part in value.parts() {
            let part = self.measure(part);
            size = ValueSize { bytes: size.bytes.saturating_add(part.bytes), depth: size.depth.max(part.depth + 1) };
        }
        if size.bytes >= LARGE_BYTES {
            self.known.insert(address, (size, value.clone()));
            self.held += own;
        }
        size
    }
}
