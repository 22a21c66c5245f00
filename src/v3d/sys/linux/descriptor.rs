//! Descriptors that a forked child does not keep.
//!
//! Linux can close a descriptor at `exec`, but not at `fork`. A child that kept ours would hold the
//! lock on the GPU after its parent's death, and could reach all memory after dropping privileges.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::libc;

use crate::process::Origin;

type List = MutexGuard<'static, Vec<RawFd>>;

/// Locked while a descriptor is opened or closed, and across a fork, so the child's copy is exact.
static OPEN: Mutex<Vec<RawFd>> = Mutex::new(Vec::new());

thread_local! {
    /// Has no destructor, so a thread can fork at any time of its life.
    static HELD_FOR_FORK: ManuallyDrop<Cell<Option<List>>> =
        const { ManuallyDrop::new(Cell::new(None)) };
}

pub(super) struct Descriptor {
    /// `None` only during the drop.
    file: Option<File>,
    origin: Origin,
}

impl Descriptor {
    pub(super) fn new(open: impl FnOnce() -> io::Result<File>) -> io::Result<Self> {
        watch_forks()?;
        let mut list = lock();
        let file = open()?;
        list.push(file.as_raw_fd());
        Ok(Self {
            file: Some(file),
            origin: Origin::here(),
        })
    }
}

impl Deref for Descriptor {
    type Target = File;

    fn deref(&self) -> &File {
        self.file.as_ref().expect("a file lasts until the drop")
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.origin.is_forked() {
            // It is closed already, and its number may be another file's by now.
            return std::mem::forget(self.file.take());
        }
        let mut list = lock();
        list.retain(|&other| other != self.as_raw_fd());
        self.file = None;
    }
}

fn lock() -> List {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_forks() -> io::Result<()> {
    extern "C" fn before() {
        HELD_FOR_FORK.with(|held| held.set(held.take().or_else(|| Some(lock()))));
    }

    extern "C" fn in_parent() {
        drop(HELD_FOR_FORK.with(|held| held.take()));
    }

    extern "C" fn in_child() {
        if let Some(mut list) = HELD_FOR_FORK.with(|held| held.take()) {
            for descriptor in list.drain(..) {
                // SAFETY: it is open, and its owner neither uses nor closes it in a child.
                unsafe { libc::close(descriptor) };
            }
        }
    }

    // A fork could catch a `Once` half done. So two threads may both register, which is harmless.
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.load(Ordering::Acquire) {
        // SAFETY: the handlers allocate nothing and do not unwind. glibc forgets them at
        // `dlclose`, and musl never unloads a library.
        match unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) } {
            0 => IS_REGISTERED.store(true, Ordering::Release),
            code => return Err(io::Error::from_raw_os_error(code)),
        }
    }
    Ok(())
}
