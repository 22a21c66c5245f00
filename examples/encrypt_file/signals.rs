//! Cleans up when a signal ends the program.
//!
//! A signal runs no destructor, yet a temporary file must go, the terminal needs its echo back, and
//! the GPU's memory must be wiped and freed. So the signals are blocked, and one thread waits for
//! them. It drops every [`Guarded`] value, and then lets the signal take its course.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{fs, io, process, thread};

use nix::sys::signal::{self, SigSet, Signal};
use nix::unistd::Pid;

const FATAL: [Signal; 4] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
];

/// Asks the watcher for a sign of life. Linux delivers the lower-numbered [`FATAL`] ones first.
const PING: Signal = Signal::SIGVTALRM;
static PONG: Condvar = Condvar::new();

type Releases = Vec<Box<dyn FnOnce() + Send>>;

/// Locked while any guarded value is in use.
static RELEASES: Mutex<Releases> = Mutex::new(Vec::new());
static ENDING: AtomicBool = AtomicBool::new(false);

/// Call this before any other thread starts, so that all inherit the blocked signals.
pub(crate) fn watch() -> io::Result<()> {
    let ignored = ignored_signals();
    let is_heeded = |signal: &Signal| ignored >> (*signal as u32 - 1) & 1 == 0;
    let watched: SigSet = FATAL.into_iter().filter(is_heeded).chain([PING]).collect();
    // With SIGXFSZ blocked, a file-size limit is an ordinary write error.
    (watched | Signal::SIGXFSZ).thread_block()?;

    thread::Builder::new().spawn(move || {
        loop {
            match watched.wait() {
                Ok(PING) => {
                    let _releases = lock(&RELEASES);
                    PONG.notify_all();
                }
                Ok(signal) => end_by(signal),
                Err(_) => {}
            }
        }
    })?;
    Ok(())
}

/// Returns only if no fatal signal has arrived so far.
pub(crate) fn obey_pending() {
    let releases = enter();
    if signal::kill(Pid::this(), PING).is_ok() {
        drop(PONG.wait(releases));
    }
}

/// Cleans up and dies of the signal, which tells a shell to stop its loop or script as well.
pub(crate) fn end_by(signal: Signal) -> ! {
    ENDING.store(true, Ordering::SeqCst);
    let mut releases = lock(&RELEASES);
    releases.drain(..).rev().for_each(|release| release());
    let _ = SigSet::from(signal).thread_unblock();
    let _ = signal::raise(signal);
    process::exit(128 + signal as i32)
}

/// A value that is dropped even if a signal ends the program.
///
/// The closures given to its methods delay that, so they must not wait for the user or a pipe. Nor
/// may they use another guarded value.
pub(crate) struct Guarded<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Guarded<T> {
    pub(crate) fn new<E>(make: impl FnOnce() -> Result<T, E>) -> Result<Self, E> {
        let mut releases = enter();
        let slot = Arc::new(Mutex::new(Some(make()?)));
        let shared = Arc::clone(&slot);
        releases.push(Box::new(move || *lock(&shared) = None));
        Ok(Self(slot))
    }

    /// Guards a value that is made from this one.
    pub(crate) fn derive<U: Send + 'static, E>(
        &self,
        make: impl FnOnce(&mut T) -> Result<U, E>,
    ) -> Result<Guarded<U>, E> {
        Guarded::new(|| self.apply(make))
    }

    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _releases = enter();
        self.apply(work)
    }

    fn apply<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        work(
            lock(&self.0)
                .as_mut()
                .expect("nothing runs after the clean-up"),
        )
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        let _releases = enter();
        *lock(&self.0) = None;
    }
}

/// Holds off the clean-up, or never returns if that is due: a mutex alone is not fair.
fn enter() -> MutexGuard<'static, Releases> {
    while ENDING.load(Ordering::SeqCst) {
        thread::park();
    }
    lock(&RELEASES)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A mask of the signals that `nohup` or a shell has told us to ignore. Linux would queue them
/// once they are blocked.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}
