//! A GPU that others use too: other processes, resets, kills and full memory.

use std::io::ErrorKind;
use std::thread;

use vc4_crypto::v3d::{self, CachedMemory, Options};
use vc4_crypto::{Device, Result, Vc4Rsa};
use vc4_emu::{Board, Fault, Model};

use crate::gcm_case::{self, cipher};
use crate::operation::{Case, Operation};
use crate::rsa_keys::{inputs, key, private_reference};
use crate::{assert_untouched, desktop, open};

/// Makes a call and checks what it leaves, whether it succeeds or not.
type Call = Box<dyn Fn(&Device) -> Result<()> + Sync>;

fn aes(operation: Operation, len: usize) -> Call {
    let case = Case::new(operation, 16, len, 1);
    Box::new(move |device| {
        let mut data = case.input.clone();
        let outcome = case.cipher(device)(data.as_mut_slice().into());
        let done = outcome
            .as_ref()
            .map_or_else(|error| error.processed(), |()| data.len());
        assert!(data[..done] == case.expected[..done] && data[done..] == case.input[done..]);
        outcome
    })
}

fn gcm(len: usize) -> Call {
    let case = gcm_case::Case::new((12, 5, len), 1);
    Box::new(move |device| {
        let mut data = case.plaintext.clone();
        let tag = cipher(device).try_encrypt(&case.nonce, &case.associated_data, &mut data);
        match &tag {
            Ok(tag) => assert!(tag[..] == case.tag && data == case.ciphertext),
            Err(_) => assert!(data == case.plaintext),
        }
        tag.map(drop)
    })
}

fn rsa() -> Call {
    let key = key("1024");
    let inputs = inputs(&key, 1, 1);
    let expected = private_reference(&key, &inputs);
    Box::new(move |device| {
        let key = Vc4Rsa::with_device(device, key.clone())?;
        let output = key.raw_private_batch(&inputs).remove(0)?;
        assert!(output == expected[0]);
        Ok(())
    })
}

/// Through uncached and cached memory, with one job and with several.
fn calls() -> [Call; 6] {
    [
        aes(Operation::Ctr, 40_000),
        aes(Operation::CbcDecrypt, 500_000),
        aes(Operation::XtsEncrypt(512), 70_144),
        gcm(3000),
        gcm(70_000),
        rsa(),
    ]
}

fn jobs_of(call: &Call, device: &Device) -> usize {
    let before = device.stats().launches;
    call(device).unwrap();
    (device.stats().launches - before) as usize
}

#[test]
fn a_board_may_stop_recording_its_jobs() {
    let board = desktop(Model::Pi3);
    let (device, call) = (open(&board), gcm(3000));
    let records_after_call = || {
        assert!(jobs_of(&call, &device) > 0);
        [board.take_jobs().len(), board.take_uniforms().len()]
    };
    assert!(!records_after_call().contains(&0));
    board.stop_recording_jobs();
    assert_eq!(records_after_call(), [0, 0]);
}

#[test]
fn two_processes_work_at_once() {
    let (board, calls) = (desktop(Model::Pi3), calls());
    thread::scope(|scope| {
        for _ in 0..2 {
            let (device, calls) = (open(&board), &calls);
            scope.spawn(move || {
                calls
                    .iter()
                    .for_each(|call| assert!(jobs_of(call, &device) > 0))
            });
        }
    });
    assert_untouched(&board);
}

/// The call before leaves right results in the very place, so a stale target would pass for done.
#[test]
fn a_reset_at_any_job_is_an_error_and_never_an_output() {
    let board = desktop(Model::Pi3);
    let device = open(&board);
    for call in calls() {
        for job in 0..jobs_of(&call, &device) {
            for tiles in [0, 1, usize::MAX] {
                board.inject_after(job, Fault::Reset { tiles });
                let error = call(&device).expect_err("a job was cut short");
                assert_eq!(*error.cause(), v3d::Error::Reset.into());
            }
        }
        call(&device).unwrap();
    }
    drop(device);
    assert_untouched(&board);
}

/// A render of two jobs puts the first one's proof where the second draws.
#[test]
fn a_reset_between_two_jobs_of_a_render_is_seen_in_either_kind_of_memory() {
    let call = aes(Operation::EcbDecrypt, 1_100_000);
    for cached_memory in [CachedMemory::WhereSafe, CachedMemory::Never] {
        let (board, mut options) = (desktop(Model::Pi3), Options::default());
        options.cached_memory = cached_memory;
        let device = Device::emulated_with(&board, options).unwrap();
        for job in 1..3 {
            board.inject_after(job, Fault::Reset { tiles: 3 });
            assert_eq!(
                *call(&device).unwrap_err().cause(),
                v3d::Error::Reset.into()
            );
        }
        drop(device);
        assert_untouched(&board);
    }
}

#[cfg(feature = "cpu-fallback")]
#[test]
fn the_fallback_finishes_after_a_reset() {
    for call in [aes(Operation::Ctr, 500_000), gcm(70_000), rsa()] {
        let board = desktop(Model::Pi3);
        let device = open(&board).with_cpu_fallback();
        board.inject_after(1, Fault::Reset { tiles: 1 });
        call(&device).unwrap();
        assert!(device.stats().cpu_bytes > 0);
    }
}

/// Opens a device and makes two calls, with a fault at one system call after another.
fn at_every_step(fault: Fault, check: impl Fn(&Board)) {
    let calls = [aes(Operation::Ctr, 66_000), gcm(100)];
    for step in 0.. {
        let board = desktop(Model::Zero);
        board.inject_after(step, fault.clone());
        let life = Device::emulated_on(&board)
            .and_then(|device| calls.iter().try_for_each(|call| call(&device)));
        if board.clear_faults() > 0 {
            return assert!(life.is_ok() && step > 50, "{step} steps");
        }
        check(&board);
    }
}

#[test]
fn a_kill_at_any_step_harms_nobody_else() {
    let call = aes(Operation::Ctr, 100);
    at_every_step(Fault::KillAtCall, |board| {
        call(&open(board)).unwrap();
        assert_eq!([board.resources(), board.violations()].concat(), [""; 0]);
    });
}

#[test]
fn a_failure_of_any_call_gives_no_wrong_output_and_breaks_no_rule() {
    at_every_step(Fault::CallFails(ErrorKind::OutOfMemory), |board| {
        assert_eq!(board.violations(), [""; 0]);
    });
}

#[test]
fn full_memory_is_an_error_that_passes() {
    let (board, call) = (desktop(Model::Zero), aes(Operation::Ctr, 200_000));
    let is_full = |error: vc4_crypto::Error| {
        let cause = error.to_string();
        assert!(cause.contains("cma="), "{cause}");
    };
    for megabytes in [1, 17, 22] {
        board.limit_cma(megabytes << 20);
        is_full(Device::emulated_on(&board).unwrap_err());
        assert_untouched(&board);
    }
    board.limit_cma(u32::MAX);
    let device = open(&board);
    board.limit_cma(0);
    is_full(call(&device).unwrap_err());
    board.limit_cma(u32::MAX);
    call(&device).unwrap();
    drop(device);
    assert_untouched(&board);
}
