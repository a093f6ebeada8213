//! Runs deeply recursive code on a large stack, so that it does not overflow the stack of the calling thread.

/// The size of the stack on which workflows are read, searched and run. That code recurses once for each level of
/// nesting in a workflow, which is limited but can be deep.
pub const STACK_BYTES: usize = 256 << 20;

/// Does `work` on this thread, with a large stack.
///
/// It switches to a new stack of [`STACK_BYTES`] only if less than half of that is left. A nested call, or a call on
/// a thread that was started with such a stack, therefore allocates nothing.
pub(crate) fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}
