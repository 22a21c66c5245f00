//! The handles of non-blocking calls, and the thread that serves them.

use std::sync::mpsc;
use std::{fs, thread};

use futures_executor::{LocalPool, block_on};
use futures_util::future::join_all;
use vc4_crypto::{Error, ModeError, Vc4Aes128, Vc4Aes128Ctr, v3d};

use crate::calls::{Call, Kind, ctr_call};
use crate::fork::in_forked_child;
use crate::operation::Operation::Ctr;
use crate::operation::Secrets;
use crate::rig::*;
use crate::support::{board_and_device, devices, random_bytes, strict};

#[test]
fn every_kind_can_be_awaited_polled_or_waited_for_on_every_device() {
    let sizes = |kind| [Call::new(kind, 100, 1), Call::new(kind, 9000, 2)];
    let calls = Vec::from_iter(Kind::non_blocking().into_iter().flat_map(sizes));
    for device in devices() {
        let futures = calls.iter().map(|call| call.start(&device).future());
        let results = LocalPool::new().run_until(join_all(futures));
        (calls.iter().zip(results)).for_each(|(call, result)| call.assert_right(result));

        for call in &calls {
            let polled = call.start(&device);
            eventually(|| polled.is_ready());
            call.assert_right(polled.wait());
            call.assert_right(call.start(&device).wait());
        }
        let (stats, bytes) = (device.stats(), calls.iter().map(Call::bytes).sum::<u64>());
        assert_eq!(stats.gpu_bytes + stats.cpu_bytes, 3 * bytes, "{device:?}");
        assert_eq!(stats.cpu_bytes == 0, device.is_strict());
        assert_eq!(stats.launches > 0, device.describe().unwrap().is_some());
    }
}

#[test]
fn starting_does_not_wait_for_the_gpu() {
    let (board, device) = board_and_device();
    for kind in Kind::non_blocking() {
        let call = Call::new(kind, 5000, 1);
        let handle = with_board_stopped(&board, || {
            let handle = call.start(&device);
            assert!(!handle.is_ready(), "{kind:?}");
            handle
        });
        call.assert_right(block_on(handle.future()));
    }
}

#[test]
fn a_stream_goes_on_behind_calls_that_are_under_way_or_dropped() {
    let (device, secrets, input) = (strict(), Secrets::new(16, 1), random_bytes(1, 3003));
    let mut ctr: Vc4Aes128Ctr = secrets.mode(&device);
    let first = ctr.start_apply(input[..1001].to_vec());
    drop(ctr.start_apply(input[1001..2002].to_vec()));
    let mut last = input[2002..].to_vec();
    ctr.try_apply(&mut last).unwrap();
    let expected = Ctr.expected(&secrets, &input);
    assert_eq!(first.wait(), (expected[..1001].to_vec(), Ok(())));
    assert_eq!(last, expected[2002..]);
}

#[test]
fn refused_input_comes_back_untouched() {
    let aes = Vc4Aes128::with_device(&strict(), &[1; 16].into()).unwrap();
    let refusal = Err(ModeError::PartialBlock { len: 17 }.into());
    let outcome = block_on(aes.start_encrypt_blocks(vec![7; 17]));
    assert_eq!(outcome, (vec![7; 17], refusal));
}

#[test]
fn a_handle_keeps_the_device_open_and_no_longer() {
    let (board, device) = board_and_device();
    let calls = [Kind::Seal, Kind::Sign].map(|kind| Call::new(kind, 5000, 1));
    let [kept, dropped] = calls.each_ref().map(|call| call.start(&device));
    drop((device, dropped));
    calls[0].assert_right(block_on(kept.future()));
    assert_eq!([board.resources(), board.residue()].concat(), [""; 0]);
}

#[test]
fn a_waker_may_drop_the_last_handle() {
    let (board, device) = board_and_device();
    let (sender, receiver) = mpsc::channel();
    let call = on_wake((&board, &device), move || drop(receiver.recv()));
    sender.send((call, device)).unwrap();
    eventually(|| board.resources().is_empty());
}

#[test]
fn a_wakers_panic_strands_no_other_call() {
    let (board, device) = board_and_device();
    let _call = on_wake((&board, &device), || panic!("a waker's panic"));
    for call in [1, 2].map(ctr_call) {
        let handle = call.start(&device);
        eventually(|| handle.is_ready());
        call.assert_right(handle.wait());
    }
}

#[test]
fn a_call_that_is_under_way_stays_with_the_parent() {
    let (board, device) = board_and_device();
    let (_held, call) = (hold_worker(&board, &device), ctr_call(1));
    let mut handle = Some(call.start(&device));
    in_forked_child(|| {
        let forked = Err(Error::from(v3d::Error::Forked));
        assert_eq!(block_on(handle.take().unwrap().future()), forked);
        assert_eq!(call.start(&device).wait(), forked);
        call.assert_right(block_on(call.start(&strict()).future()));
        #[cfg(feature = "cpu-fallback")]
        call.assert_right(block_on(call.start(&device.with_cpu_fallback()).future()));
    });
    call.assert_right(handle.unwrap().wait());
}

#[test]
fn a_device_has_one_worker_at_most_and_short_blocking_calls_need_none() {
    in_own_process(|| {
        let threads = || fs::read_dir("/proc/self/task").unwrap().count();
        let (before, device) = (threads(), strict());
        let check_all =
            || (Kind::all().into_iter()).for_each(|k| Call::new(k, 5000, 1).check(&device));
        thread::scope(|scope| _ = [(); 3].map(|()| scope.spawn(check_all)));
        eventually(|| threads() == before);

        let handles = [1, 2, 3].map(|seed| ctr_call(seed).start(&device));
        Call::new(Kind::Mode(Ctr), 2 << 20, 1).check(&device);
        assert_eq!(threads(), before + 1);
        drop((handles, device));
        eventually(|| threads() == before);
    });
}
