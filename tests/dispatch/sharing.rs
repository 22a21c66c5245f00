//! Calls of different threads and keys share launches, and learn nothing of each other.

use std::thread;

use vc4_emu::Trace;

use crate::calls::{Call, Kind};
use crate::operation::Operation::Ctr;
use crate::rig::*;
use crate::support::board_and_device;

const CALLERS: u64 = 12;

#[test]
fn blocking_calls_of_every_kind_share_launches() {
    for kind in Kind::all() {
        let (board, device) = board_and_device();
        let calls = Vec::from_iter((0..CALLERS).map(|seed| Call::new(kind, 5000, seed)));
        calls[0].check(&device);
        let alone = device.stats().launches;

        // The first two find no leader. The others wait for it, and go together.
        thread::scope(|scope| {
            with_board_stopped(&board, || {
                for call in &calls {
                    spawn_until_asleep(scope, || call.check(&device));
                }
            });
        });
        let stats = device.stats();
        let shared = stats.launches - alone;
        assert!(2 * shared <= CALLERS * alone, "{kind:?}: {shared}, {alone}");
        let bytes = (1 + CALLERS) * calls[0].bytes();
        assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (bytes, 0), "{kind:?}");
        assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
    }
}

/// Gives each seed to a caller on a thread of its own, puts the calls into one batch, and checks
/// each output. Returns the trace and the length of each launch.
fn shared_trace(kind: Kind, len: usize, seeds: &[u64]) -> (Trace, Vec<u64>) {
    let (board, device) = board_and_device();
    let _held = hold_worker(&board, &device);
    board.take_jobs();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
    let calls = Vec::from_iter(seeds.iter().map(|&seed| Call::new(kind, len, seed)));
    let start = |call: &Call| thread::scope(|s| s.spawn(|| call.start(&device)).join().unwrap());
    let mut handles = Vec::from_iter(calls.iter().map(start));

    calls[calls.len() - 1].assert_right(handles.pop().unwrap().wait());
    for (call, handle) in calls.iter().zip(handles) {
        assert!(handle.is_ready(), "{kind:?}");
        call.assert_right(handle.wait());
    }
    let slots = board.take_jobs().iter().map(|job| job.slots).collect();
    (board.with_gpu(|gpu| gpu.take_trace()), slots)
}

#[test]
fn one_callers_secrets_change_neither_the_others_output_nor_the_trace() {
    for kind in Kind::non_blocking() {
        for len in [700, 17_000] {
            let first = shared_trace(kind, len, &[1, 2, 3]);
            assert!(first.0.events > 0);
            // The middle caller gets another key, and then the very key of its neighbour.
            for seed in [5, 1] {
                assert_eq!(shared_trace(kind, len, &[1, seed, 3]), first, "{kind:?}");
            }
            assert_ne!(shared_trace(kind, len, &[1, 3]).0, first.0, "{kind:?}");
        }
    }
}

#[test]
fn a_short_call_overtakes_long_ones_of_another_kind() {
    let (board, device) = board_and_device();
    let _held = hold_worker(&board, &device);
    let long = Call::new(Kind::Mode(Ctr), 1 << 20, 1);
    let handles = [(); 3].map(|()| long.start(&device));
    Call::new(Kind::Seal, 100, 2).check(&device);
    assert!(handles.iter().all(|handle| !handle.is_ready()));
    (handles.into_iter()).for_each(|handle| long.assert_right(handle.wait()));
}
