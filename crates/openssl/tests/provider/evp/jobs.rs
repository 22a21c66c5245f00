//! ASYNC jobs.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::hint::black_box;
use std::os::fd::BorrowedFd;
use std::ptr;
use std::sync::mpsc::{self, Sender};

use nix::poll::{PollFd, PollFlags, poll};

use super::context::{Context, DECRYPT, ENCRYPT};
use super::gcm::tag;
use super::rsa::{generate, sign};
use super::{isolated, measure, stock};
use crate::setup::data;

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

/// Calls `work` with each number below `count`, in jobs of this thread. Also counts the pauses.
fn in_jobs<T>(count: usize, work: impl Fn(usize) -> T) -> (Vec<T>, usize) {
    let results = RefCell::new(Vec::from_iter((0..count).map(|_| None)));
    let (work, place) = (&work, &results);
    let works = Vec::from_iter((0..count).map(|index| {
        move || {
            let result = work(index);
            place.borrow_mut()[index] = Some(result);
        }
    }));
    let mut jobs = Vec::from_iter(works.iter().map(|work| Job::new(work)));
    let mut pauses = 0;
    jobs.retain_mut(|job| !job.resume());
    while !jobs.is_empty() {
        pauses += jobs.len();
        jobs.retain_mut(|job| {
            job.await_descriptor();
            !job.resume()
        });
    }
    (results.take().into_iter().flatten().collect(), pauses)
}

#[test]
fn signatures_of_one_thread_share_launches() {
    isolated("emulator-auto", || {
        let key = generate();
        let work = |index| sign(&key, &data(index)).unwrap();
        // The first job opens the device.
        let (_, alone) = measure(|| in_jobs(1, work));
        let ((signatures, pauses), together) = measure(|| in_jobs(24, work));
        assert_eq!(signatures, stock(|| Vec::from_iter((0..24).map(work))));
        together.assert_gpu_only();
        assert!(
            pauses > 12 && together.launches < 12 * alone.launches,
            "{together:?}"
        );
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
    let ((results, pauses), stats) = measure(|| in_jobs(10, work));
    assert!(results == stock(|| Vec::from_iter((0..10).map(work))));
    assert!(pauses > 0 && stats.gpu_bytes > 9 * 99_000, "{stats:?}");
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
    unsafe extern "C" fn call_back(sender: *mut c_void) -> c_int {
        // SAFETY: The sender outlives the wait context.
        unsafe { &*sender.cast::<Sender<()>>() }
            .send(())
            .is_ok()
            .into()
    }

    isolated("emulator", || {
        let (key, (sender, receiver)) = (generate(), mpsc::channel::<()>());
        let work = || drop(sign(&key, b"").unwrap());
        let mut job = Job::new(&work);
        let sender = ptr::from_ref(&sender).cast_mut().cast();
        // SAFETY: The context lives.
        let status = unsafe { ASYNC_WAIT_CTX_set_callback(job.wait, call_back, sender) };
        assert_eq!(status, 1);
        assert!(!job.resume());
        receiver
            .recv_timeout(std::time::Duration::from_secs(60))
            .unwrap();
        assert!(job.resume());
    });
}
