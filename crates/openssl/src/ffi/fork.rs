//! Hooks around `fork`.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Once, Weak};

use crate::process::lock;

static DEPTH: AtomicU32 = AtomicU32::new(0);
static WATCHERS: Mutex<Vec<Weak<dyn Watcher>>> = Mutex::new(Vec::new());

pub(crate) trait Watcher: Send + Sync {
    /// It must not wait for a lock, since a signal's handler may be what forks.
    fn before_fork(&self);
}

/// How many forks lie between this process and the one that loaded the module.
#[inline]
pub(crate) fn depth() -> u32 {
    DEPTH.load(Ordering::Relaxed)
}

pub(super) fn watch(watcher: Arc<dyn Watcher>) {
    static HOOKS: Once = Once::new();
    // SAFETY: The module is never unloaded, so the hooks stay valid.
    HOOKS.call_once(|| unsafe {
        libc::pthread_atfork(Some(before), None, Some(in_child));
    });
    let mut watchers = lock(&WATCHERS);
    watchers.retain(|watcher| watcher.strong_count() > 0);
    watchers.push(Arc::downgrade(&watcher));
}

extern "C" fn before() {
    if let Ok(watchers) = WATCHERS.try_lock() {
        (watchers.iter().filter_map(Weak::upgrade)).for_each(|watcher| watcher.before_fork());
    }
}

extern "C" fn in_child() {
    DEPTH.fetch_add(1, Ordering::Relaxed);
}
