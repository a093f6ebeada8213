//! Gives deep work a large stack, whatever thread the caller is on.

/// The size of the stack on which workflows are read, searched and run. Their nesting is bounded, but deep.
pub const STACK_BYTES: usize = 256 << 20;

/// Does `work` on this thread, with a large stack.
///
/// It switches to a new stack of [`STACK_BYTES`] only if less than half of that is left. A nested call, or a call on
/// a thread that was started with such a stack, therefore allocates nothing.
pub(crate) fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}
