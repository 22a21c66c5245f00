//! Telling a forked child from its parent, and the thread that ends the process from the others.

use std::cell::Cell;

/// The process that made something.
///
/// A forked child has copies of its parent's locks, perhaps held for ever, and has neither its
/// threads nor its mappings. So whatever has any of those keeps its origin, and asks before use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin(u32);

impl Origin {
    pub(crate) fn here() -> Self {
        Self(std::process::id())
    }

    /// Whether the caller is another process, which can only be a descendant.
    pub(crate) fn is_forked(self) -> bool {
        self.0 != Self::here().0
    }
}

thread_local! {
    // It has no destructor, so it works in an exit hook.
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
}

/// For the exit hook, which runs on the thread that ends the process.
pub(crate) fn mark_exiting_thread() {
    IS_EXITING.set(true);
}

pub(crate) fn is_exiting_thread() -> bool {
    IS_EXITING.get()
}
