//! Runs deeply recursive code on a large stack, so that it does not overflow the stack of the calling thread.

/// The size of the stack on which workflows are read, searched and run. That code recurses once for each level of
/// nesting in a workflow, which is limited but can be deep.
pub const STACK_BYTES: usize = 256 << 20;

/// Calls `work` on this thread, making sure that it has a large stack. A new stack of [`STACK_BYTES`] is allocated only
/// if the current one has less than half that much room, so nested calls do not each allocate one.
pub(crate) fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}
