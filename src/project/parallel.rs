//! Spreads work over all cores, without making a small job wait for threads to start.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::stack::STACK_BYTES;

/// With fewer cases than this, they are run on the current thread, because starting threads would take longer than
/// running them.
pub(super) const MANY_CASES: usize = 64;

/// This crate's own thread pool, whose threads have large stacks. Rayon's global pool is not used, because the calling
/// program may have set it up with small stacks.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("the system should allow one thread for each core")
});

/// Does `work` in the library's pool. Anything that `work` does with rayon, even in another crate, stays in that pool.
pub(super) fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    POOL.install(work)
}

/// Applies `each` to every item in parallel, and returns the results in the items' order. If there are fewer than
/// `worthwhile` items, it uses only the current thread, since starting threads would cost more than it saves.
pub(super) fn map<T: Send, U: Send>(items: Vec<T>, worthwhile: usize, each: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < worthwhile {
        return items.into_iter().map(each).collect();
    }
    in_pool(|| items.into_par_iter().map(each).collect())
}
