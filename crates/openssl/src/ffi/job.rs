//! OpenSSL's ASYNC jobs, which pause instead of blocking and have only 32 KiB of stack.

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::{panic, thread};

use vc4_crypto::Pending;

use super::{shared, sys};
use crate::error::Result;
use crate::process::lock;

/// Its address names our descriptor in a wait context.
static KEY: u8 = 0;

/// The job that the caller runs in.
#[derive(Clone, Copy)]
pub(crate) struct Job(NonNull<sys::ASYNC_JOB>);

impl Job {
    pub(crate) fn current() -> Option<Self> {
        // SAFETY: It takes no arguments.
        NonNull::new(unsafe { sys::ASYNC_get_current_job() }).map(Self)
    }

    /// Pauses until the call has ended. No lock may be held, since other jobs run meanwhile.
    pub(crate) fn wait<T>(self, mut pending: Pending<T>) -> Result<T> {
        if pending.is_ready() {
            return Ok(pending.wait());
        }
        let bell = self.bell()?;
        let waker = (bell.clone()).map_or_else(|| Waker::noop().clone(), Waker::from);
        let mut poll = || Pin::new(&mut pending).poll(&mut Context::from_waker(&waker));
        let mut has_paused = false;
        loop {
            bell.iter().for_each(|bell| bell.silence());
            if let Poll::Ready(value) = poll() {
                return Ok(value);
            }
            if has_paused {
                // Pausing may be blocked, or the application may be polling.
                thread::yield_now();
            }
            // SAFETY: We are in a job.
            unsafe { sys::ASYNC_pause_job() };
            has_paused = true;
        }
    }

    /// The wait context's bell, if the job has a context.
    fn bell(self) -> Result<Option<Arc<Bell>>> {
        let key = ptr::from_ref(&KEY).cast();
        // SAFETY: The job is running, so its context lives. What that holds under our key came from
        // `Arc::into_raw`, and is released by `release`.
        unsafe {
            let context = sys::ASYNC_get_wait_ctx(self.0.as_ptr());
            if context.is_null() {
                return Ok(None);
            }
            let mut held = ptr::null_mut();
            if sys::ASYNC_WAIT_CTX_get_fd(context, key, &mut 0, &mut held) != 1 {
                let bell = Arc::new(Bell::new()?);
                let descriptor = bell.heard.as_raw_fd();
                held = Arc::as_ptr(&bell).cast_mut().cast();
                let cleanup = Some(release as _);
                super::check(sys::ASYNC_WAIT_CTX_set_wait_fd(
                    context, key, descriptor, held, cleanup,
                ))?;
                let _ = Arc::into_raw(bell);
            }
            let bell = shared::<Bell>(held);
            let (mut function, mut argument) = (None, ptr::null_mut());
            if sys::ASYNC_WAIT_CTX_get_callback(context, &mut function, &mut argument) == 1 {
                sys::ASYNC_WAIT_CTX_set_status(context, sys::ASYNC_STATUS_OK);
            }
            if let Some(bell) = &bell {
                *lock(&bell.callback) = function.map(|function| Callback(function, argument));
            }
            Ok(bell)
        }
    }
}

/// Tells the application that a job can go on: by its callback, or else through a descriptor.
struct Bell {
    rung: UnixStream,
    heard: UnixStream,
    callback: Mutex<Option<Callback>>,
}

#[derive(Clone, Copy)]
struct Callback(unsafe extern "C" fn(*mut c_void) -> c_int, *mut c_void);

// SAFETY: It is meant to be called from whichever thread ends the operation.
unsafe impl Send for Callback {}

impl Bell {
    fn new() -> io::Result<Self> {
        let (rung, heard) = UnixStream::pair()?;
        rung.set_nonblocking(true)?;
        heard.set_nonblocking(true)?;
        Ok(Self {
            rung,
            heard,
            callback: Mutex::default(),
        })
    }

    fn silence(&self) {
        // There may be nothing to read.
        let _ = (&self.heard).read(&mut [0; 16]);
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        match *lock(&self.callback) {
            // SAFETY: The lock keeps the wait context from being freed meanwhile.
            Some(Callback(function, argument)) => drop(unsafe { function(argument) }),
            // A socket that is full is readable already.
            None => drop((&self.rung).write(&[0])),
        }
    }
}

unsafe extern "C" fn release(
    _: *mut sys::ASYNC_WAIT_CTX,
    _key: *const c_void,
    _descriptor: c_int,
    bell: *mut c_void,
) {
    // SAFETY: The wait context gives up what `Job::bell` gave it.
    let bell = unsafe { Arc::<Bell>::from_raw(bell.cast()) };
    // The waker of a job that was abandoned lives on.
    *lock(&bell.callback) = None;
}

/// Does what may need more stack than a job has, such as opening a device or leading a launch.
pub(crate) fn aside<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    aside_if(true, work)
}

pub(crate) fn aside_if<T: Send>(is_deep: bool, work: impl FnOnce() -> T + Send) -> Result<T> {
    if !is_deep || Job::current().is_none() {
        return Ok(work());
    }
    thread::scope(|scope| {
        let outcome = thread::Builder::new().spawn_scoped(scope, work)?.join();
        Ok(outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    })
}
