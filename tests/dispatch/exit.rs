//! A process that ends while other threads use the strict shared device.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{panic, process, thread};

use futures_executor::block_on;
use nix::libc;
use vc4_crypto::{Device, Error, v3d};

use crate::calls::{Call, Kind};
use crate::operation::Operation::Ctr;
use crate::rig::*;

/// The kind and the length of each thread's calls, and whether they block.
const THREADS: [(Kind, usize, bool); 6] = [
    (Kind::Open, 3000, true),
    (Kind::Open, 3000, false),
    (Kind::Open, 200_000, true),
    (Kind::Mode(Ctr), 1 << 20, true),
    (Kind::Sign, 1, true),
    (Kind::Sign, 1, false),
];

static CALLS_DONE: [AtomicUsize; THREADS.len()] = [const { AtomicUsize::new(0) }; THREADS.len()];

fn await_two_more_calls_of_each() {
    let before = CALLS_DONE.each_ref().map(|done| done.load(SeqCst));
    eventually(|| (CALLS_DONE.iter().zip(before)).all(|(done, n)| done.load(SeqCst) >= n + 2));
}

/// Runs after the library's hook, and gives the threads time to fail.
extern "C" fn linger() {
    let closed = Err(Error::from(v3d::Error::Closed));
    assert_eq!(Device::shared().unwrap().describe(), closed);
    if cfg!(feature = "cpu-fallback") {
        await_two_more_calls_of_each();
    } else {
        thread::sleep(Duration::from_millis(500));
    }
}

#[test]
fn no_thread_panics_or_rejects_a_good_message() {
    in_own_process(|| {
        panic::set_hook(Box::new(|report| {
            eprintln!("{report}");
            process::abort();
        }));
        // SAFETY: the hook is part of this program. Being registered first, it runs last.
        unsafe { libc::atexit(linger) };
        assert!(Device::shared().unwrap().is_strict());
        for ((kind, len, blocks), done) in THREADS.into_iter().zip(&CALLS_DONE) {
            let call = Call::new(kind, len, 1);
            thread::spawn(move || {
                loop {
                    let device = Device::shared().unwrap();
                    call.assert_right(match blocks {
                        true => call.run(&device),
                        false => block_on(call.start(&device).future()),
                    });
                    done.fetch_add(1, SeqCst);
                }
            });
        }
        eventually(|| CALLS_DONE.iter().all(|done| done.load(SeqCst) > 0));
        assert_eq!(Device::shared().unwrap().stats().cpu_bytes, 0);
    });
}
