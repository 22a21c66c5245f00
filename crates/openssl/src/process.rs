//! State of which each process has its own.

use std::sync::{Mutex, MutexGuard, PoisonError};

use once_cell::race::OnceBox;

use crate::ffi::fork;

/// A forked child appends a new value instead of touching its parent's, whose locks the fork may
/// have copied while they were held.
pub(crate) struct PerProcess<T> {
    forks: u32,
    value: T,
    child: OnceBox<Self>,
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self {
            forks: fork::depth(),
            value: T::default(),
            child: OnceBox::new(),
        }
    }
}

impl<T: Default> PerProcess<T> {
    #[inline]
    pub(crate) fn get(&self) -> &T {
        let mut link = self;
        while link.forks != fork::depth() {
            link = link.child.get_or_init(Box::default);
        }
        &link.value
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
