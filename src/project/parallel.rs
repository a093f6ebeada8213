//! Work on all cores, without making a small job wait for threads to start.

use std::sync::Once;

use rayon::prelude::*;

/// The stack of each thread that reads or runs a workflow, whose nesting is bounded but deep.
pub const STACK_BYTES: usize = 256 << 20;

/// Maps in order. Fewer than `worthwhile` items are done on this thread.
pub(super) fn map<T: Send, U: Send>(items: Vec<T>, worthwhile: usize, each: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    static POOL: Once = Once::new();
    if items.len() < worthwhile {
        return items.into_iter().map(each).collect();
    }
    // If a pool has been started already, that one will do.
    POOL.call_once(|| _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global());
    items.into_par_iter().map(each).collect()
}

/// So many cases take longer to try than threads take to start.
pub(super) const MANY_CASES: usize = 64;
