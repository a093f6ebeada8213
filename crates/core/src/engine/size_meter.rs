//! Measures the data that a run stores, so that a loop which doubles or nests it for ever is stopped.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::expr::{Stop, Value};

const MAX_DEPTH: usize = 1_000;
/// The largest size of one value in a slot, in bytes. Storing a larger value fails the run. The size is that of the
/// value written out in full, so `[x, x]` counts `x` twice even if both share the same memory.
const MAX_VALUE_BYTES: usize = 128 << 20;
/// The most bytes that one run may allocate in total for the values that it stores, counting only values of at least
/// `LARGE_BYTES`. Beyond this, the run fails.
const MAX_BYTES: usize = 512 << 20;
const BYTES_PER_VALUE: usize = 32;
/// The size of a value of at least this many bytes is cached. A smaller value is quicker to measure again than to look
/// up.
const LARGE_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
struct ValueSize {
    bytes: usize,
    depth: usize,
}

#[derive(Default)]
pub(super) struct SizeMeter {
    /// A cache of the sizes of large values, keyed by each value's address in memory. The value is stored too, so that
    /// it is not freed and its address reused by a different value.
    known: FxHashMap<usize, (ValueSize, Value)>,
    held: usize,
}

impl SizeMeter {
    /// Returns an error if `value` is too large or too deeply nested, or takes the run's total of stored bytes past
    /// `MAX_BYTES`. `built` is that total, and the bytes of any new large parts of `value` are added to it.
    pub fn admit(&mut self, value: &Value, built: &mut usize) -> Result<(), Stop> {
        // A search uses one `SizeMeter` for all its runs, so the cache of sizes is cleared when the values in it take
        // too much memory.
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
