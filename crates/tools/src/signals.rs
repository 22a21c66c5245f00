//! Cleans up when a signal ends the program.
//!
//! A signal runs no destructor, yet a temporary file must go, the terminal needs its echo back, and
//! the GPU's memory must be wiped and freed. So the signals are caught, and one thread waits for
//! them. It drops every [`Guarded`] value, and then lets the signal take its course.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io, process, thread};

use nix::sys::signal::{SigSet, Signal};
use signal_hook::iterator::Signals;
use signal_hook::{flag, low_level};

use crate::report;

type Releases = Vec<Box<dyn FnOnce() + Send>>;

/// Locked while any guarded value is in use.
static RELEASES: Mutex<Releases> = Mutex::new(Vec::new());
static ENDING: AtomicBool = AtomicBool::new(false);
/// The latest fatal signal, or 0. The handler sets it before the main thread goes on.
static ARRIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// The signals that end a program, but for those that report a fault of its own instructions.
fn fatal_signals() -> Vec<c_int> {
    use signal_hook::consts::signal::*;

    let signals = [
        SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM,
        SIGXCPU,
    ]
    .into_iter();
    #[cfg(target_os = "linux")]
    let signals = signals
        .chain([SIGIO, nix::libc::SIGPWR, nix::libc::SIGSTKFLT])
        .chain(nix::libc::SIGRTMIN()..=nix::libc::SIGRTMAX());
    signals.collect()
}

/// Call this before any other thread starts, so that all inherit the blocked signal.
pub(crate) fn watch() -> io::Result<()> {
    // With SIGXFSZ blocked, a file-size limit is an ordinary write error.
    SigSet::from(Signal::SIGXFSZ).thread_block()?;

    let ignored = ignored_signals();
    let mut signals = Signals::new([0; 0])?;
    for signal in fatal_signals() {
        // qemu and valgrind keep some signals for themselves.
        if ignored >> (signal - 1) & 1 == 0 && signals.add_signal(signal).is_ok() {
            flag::register_usize(signal, Arc::clone(&ARRIVED), signal as usize)?;
        }
    }
    thread::Builder::new().spawn(move || signals.forever().next().map(end_by))?;
    Ok(())
}

/// Returns only if no fatal signal has arrived so far. For the main thread, which takes them.
pub(crate) fn obey_pending() {
    match ARRIVED.load(Ordering::SeqCst) {
        0 => {}
        signal => end_by(signal as c_int),
    }
}

/// Cleans up and dies of the signal, which tells a shell to stop its loop or script as well.
pub(crate) fn end_by(signal: c_int) -> ! {
    ENDING.store(true, Ordering::SeqCst);
    let mut releases = lock(&RELEASES);
    releases.drain(..).rev().for_each(|release| release());
    let name =
        Signal::try_from(signal).map_or(format!("signal {signal}"), |known| known.to_string());
    report::say_if_free(format_args!("error: stopped by {name}"));
    // This returns for the signals that only Linux has. A shell shows the same status for them.
    let _ = low_level::emulate_default_handler(signal);
    process::exit(128 + signal)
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

/// A mask of the signals that `nohup` or a shell has told us to ignore.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .unwrap_or(0)
}
