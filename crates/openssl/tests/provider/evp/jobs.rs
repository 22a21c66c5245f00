//! ASYNC jobs.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::os::fd::BorrowedFd;
use std::ptr;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, poll};

use super::context::{Context, DECRYPT, ENCRYPT};
use super::gcm::tag;
use super::rsa::{generate, sign};
use super::{isolated, measure, stock};
use crate::setup::{Stats, data};

// From openssl/async.h.
const PAUSE: c_int = 2;
const FINISH: c_int = 3;

/// Of a job's 32 KiB, the rest is left for the program, libssl and signals.
const MOST_STACK: usize = 20 << 10;
const PAINTED: usize = 28 << 10;
const PAINT: u8 = 0xa5;

type Entry = unsafe extern "C" fn(*mut c_void) -> c_int;

unsafe extern "C" {
    fn ASYNC_start_job(
        job: *mut *mut c_void,
        wait: *mut c_void,
        result: *mut c_int,
        entry: Entry,
        argument: *mut c_void,
        len: usize,
    ) -> c_int;
    fn ASYNC_WAIT_CTX_new() -> *mut c_void;
    fn ASYNC_WAIT_CTX_free(wait: *mut c_void);
    fn ASYNC_WAIT_CTX_get_all_fds(wait: *mut c_void, fds: *mut c_int, count: *mut usize) -> c_int;
    fn ASYNC_WAIT_CTX_set_callback(
        wait: *mut c_void,
        callback: Entry,
        argument: *mut c_void,
    ) -> c_int;
}

struct Job<'a> {
    job: *mut c_void,
    wait: *mut c_void,
    work: &'a dyn Fn(),
}

/// Fills the stack below the caller, and returns the lowest address filled.
#[inline(never)]
fn paint() -> usize {
    black_box(&mut [PAINT; PAINTED])
        .as_ptr()
        .expose_provenance()
}

/// Returns how much stack the work took.
unsafe extern "C" fn enter(work: *mut c_void) -> c_int {
    let bottom = ptr::with_exposed_provenance::<u8>(paint());
    // SAFETY: The argument is a copy of `Job::work`, and the painted bytes lie in the job's stack.
    unsafe {
        (*work.cast::<&dyn Fn()>())();
        let untouched = (0..PAINTED).take_while(|&at| bottom.add(at).read_volatile() == PAINT);
        (PAINTED - untouched.count()) as c_int
    }
}

impl<'a> Job<'a> {
    fn new(work: &'a dyn Fn()) -> Self {
        Self {
            job: ptr::null_mut(),
            // SAFETY: It takes no arguments.
            wait: unsafe { ASYNC_WAIT_CTX_new() },
            work,
        }
    }

    /// Runs it until it pauses or ends, and tells whether it has ended.
    fn resume(&mut self) -> bool {
        let (mut stack, len) = (0, size_of::<&dyn Fn()>());
        let work = ptr::from_mut(&mut self.work).cast();
        // SAFETY: The job is null or paused, and its argument gets copied.
        let status =
            unsafe { ASYNC_start_job(&mut self.job, self.wait, &mut stack, enter, work, len) };
        assert!(matches!(status, PAUSE | FINISH));
        assert!(stack as usize <= MOST_STACK, "{stack} bytes of stack");
        status == FINISH
    }

    fn await_descriptor(&self) {
        let (mut descriptor, mut count) = (-1, 0);
        // SAFETY: There is one descriptor, which stays open as long as the context lives.
        let descriptor = unsafe {
            ASYNC_WAIT_CTX_get_all_fds(self.wait, ptr::null_mut(), &mut count);
            assert_eq!(count, 1);
            ASYNC_WAIT_CTX_get_all_fds(self.wait, &mut descriptor, &mut count);
            BorrowedFd::borrow_raw(descriptor)
        };
        assert_eq!(
            poll(&mut [PollFd::new(descriptor, PollFlags::POLLIN)], 60_000u16),
            Ok(1)
        );
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        // SAFETY: We own it.
        unsafe { ASYNC_WAIT_CTX_free(self.wait) };
    }
}

/// While this lives, the library's worker thread waits in a job's callback.
struct Hold {
    _release: Sender<()>,
}

/// Lets `body` start jobs that find no worker, whatever the speed of the threads.
fn with_worker_held<T>(body: impl FnOnce(Hold) -> T) -> T {
    type Gate = (Sender<()>, Receiver<()>);

    unsafe extern "C" fn call_back(gate: *mut c_void) -> c_int {
        // SAFETY: The gate outlives the wait context, and only the worker uses it.
        let (arrive, released) = unsafe { &*gate.cast::<Gate>() };
        _ = arrive.send(());
        _ = released.recv();
        1
    }

    let ((arrive, arrived), (_release, released)) = (mpsc::channel(), mpsc::channel());
    let (key, mut gate): (_, Gate) = (generate(), (arrive, released));
    let work = || drop(sign(&key, b"").unwrap());
    let (mut job, hold) = (Job::new(&work), Hold { _release });
    // SAFETY: The context lives.
    let status =
        unsafe { ASYNC_WAIT_CTX_set_callback(job.wait, call_back, (&raw mut gate).cast()) };
    assert_eq!(status, 1);
    // A signature can be done before its job has paused.
    assert!((0..100).any(|_| !job.resume()));
    arrived.recv_timeout(Duration::from_secs(60)).unwrap();
    let result = body(hold);
    assert!(job.resume());
    result
}

/// Calls `work` with each number below `count`, in jobs of this thread. Also counts the jobs that
/// paused while the worker was held.
fn in_jobs<T>(count: usize, work: impl Fn(usize) -> T) -> ((Vec<T>, usize), Stats) {
    with_worker_held(|hold| measure(|| run_jobs(count, work, hold)))
}

fn run_jobs<T>(count: usize, work: impl Fn(usize) -> T, hold: Hold) -> (Vec<T>, usize) {
    let results = RefCell::new(Vec::from_iter((0..count).map(|_| None)));
    let (work, place) = (&work, &results);
    let works = Vec::from_iter((0..count).map(|index| {
        move || {
            let result = work(index);
            place.borrow_mut()[index] = Some(result);
        }
    }));
    let mut jobs = Vec::from_iter(works.iter().map(|work| Job::new(work)));
    jobs.retain_mut(|job| !job.resume());
    let paused = jobs.len();
    drop(hold);
    while !jobs.is_empty() {
        jobs.retain_mut(|job| {
            job.await_descriptor();
            !job.resume()
        });
    }
    (results.take().into_iter().flatten().collect(), paused)
}

#[test]
fn signatures_of_one_thread_share_launches() {
    isolated("emulator-auto", || {
        let key = generate();
        let work = |index| sign(&key, &data(index)).unwrap();
        let (_, alone) = in_jobs(1, work);
        let ((signatures, paused), together) = in_jobs(24, work);
        assert_eq!(signatures, stock(|| Vec::from_iter((0..24).map(work))));
        together.assert_gpu_only();
        assert_eq!(paused, 24);
        assert!(together.launches <= 2 * alone.launches, "{together:?}");
    });
}

fn check_ciphers() {
    let work = |index: usize| {
        let mode = ["ECB", "CBC", "CTR", "XTS", "GCM"][index / 2];
        let mut context = Context::new(&format!("AES-256-{mode}"), [ENCRYPT, DECRYPT][index % 2]);
        assert!(mode != "GCM" || context.associate(&data(40)));
        let long = if index == 2 { 64 } else { 50_000 };
        let outputs = [21, long, 19, long].map(|len| context.update(&data(len)).unwrap());
        let end = context.finish();
        (outputs, end, (index == 8).then(|| tag(&mut context, 16)))
    };
    let ((results, paused), stats) = in_jobs(10, work);
    assert!(results == stock(|| Vec::from_iter((0..10).map(work))));
    // CBC encryption does not pause.
    assert_eq!(paused, 9);
    assert!(stats.gpu_bytes > 9 * 99_000, "{stats:?}");
}

#[test]
fn ciphers_pause_under_auto() {
    isolated("emulator-auto", check_ciphers);
}

#[test]
fn ciphers_pause_on_a_strict_device() {
    isolated("emulator", check_ciphers);
}

#[test]
fn a_callback_takes_the_place_of_the_descriptor() {
    isolated("emulator", || {
        measure(|| with_worker_held(drop)).1.assert_gpu_only();
    });
}
