//! What ends with a device's last handle: its worker thread and its hold on the GPU.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::backend::Backend;
use crate::logging::{Deferral, note};

/// The worker has the backend but not this, so it never keeps a device open.
pub(super) struct Lifetime {
    pub(super) backend: Arc<Backend>,
    worker: Mutex<Option<JoinHandle<()>>>,
    /// Outlives the GPU, so its `Weak` tells when that has been given back.
    pub(super) held: Arc<()>,
}

impl Lifetime {
    pub(super) fn new(backend: Backend) -> Self {
        Self {
            backend: Arc::new(backend),
            worker: Mutex::new(None),
            held: Arc::new(()),
        }
    }

    /// Starts the worker unless it runs, and tells whether it does. Not for a forked child.
    pub(super) fn has_worker(&self) -> bool {
        let _deferral = Deferral::new();
        let mut worker = self.worker.lock().unwrap_or_else(PoisonError::into_inner);
        if worker.is_none() {
            let backend = Arc::clone(&self.backend);
            let builder = thread::Builder::new().name("vc4-worker".into());
            let started = builder.spawn(move || work(&backend));
            *worker = started
                .inspect_err(|error| note!(Warn, "cannot start a thread: {error}"))
                .ok();
        }
        worker.is_some()
    }

    /// Gives the GPU back although handles remain, as a process must before it exits. The worker
    /// is not waited for.
    pub(super) fn close(&self) {
        if !self.backend.origin.is_forked() {
            self.backend.close();
        }
    }
}

/// Each step can end in a waker or the logger. Their panic must not strand other calls, and after
/// their fork this thread's copy must not touch the parent's queue or GPU.
fn work(backend: &Backend) {
    let step = || {
        let _deferral = Deferral::new();
        backend.queue.work(backend)
    };
    while !backend.origin.is_forked() && catch_unwind(AssertUnwindSafe(step)).unwrap_or(true) {}
}

impl Drop for Lifetime {
    fn drop(&mut self) {
        let worker = self.worker.get_mut();
        let worker = worker.unwrap_or_else(PoisonError::into_inner).take();
        if self.backend.origin.is_forked() {
            // The fork may have caught the parent's threads changing the queue.
            return mem::forget((worker, Arc::clone(&self.backend)));
        }
        // The logger may open the device again, which waits until this one is no longer held.
        let _deferral = Deferral::new();
        let held = mem::take(&mut self.held);
        self.backend.close();
        drop(held);
        // A library that is about to be unloaded must leave no thread behind. A waker can own the
        // last handle, and then this is the worker itself.
        if let Some(worker) = worker.filter(|w| w.thread().id() != thread::current().id()) {
            _ = worker.join();
        }
    }
}
