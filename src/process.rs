//! Telling a forked child from its parent.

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
