//! Each class of fault costs no more than it must, for no longer than it must.
//!
//! The tests of src/device cover those at the first opening.

use std::io::ErrorKind;
use std::thread;

use vc4_crypto::{Device, Error, RsaError, Vc4Aes128CbcDec, v3d};
use vc4_emu::{BitFlip, Board, Fault, FlipTarget, Model, Setup};

use crate::calls::{Call, Kind, ctr_call};
use crate::operation::Secrets;
use crate::rig::*;
use crate::support::board_and_device;

/// Checks a call, and tells whether the GPU did it.
#[track_caller]
fn is_on_gpu(call: &Call, device: &Device) -> bool {
    let before = device.stats();
    call.check(device);
    let after = device.stats();
    let (gpu, cpu) = (
        after.gpu_bytes - before.gpu_bytes,
        after.cpu_bytes - before.cpu_bytes,
    );
    assert_eq!(gpu + cpu, call.bytes());
    cpu == 0
}

fn signing() -> Call {
    Call::new(Kind::Sign, 1, 1)
}

/// The first of some flips that makes a signature on a new strict device fail as wanted.
fn find_flip(inject: fn(&Board, Fault), is_wanted: fn(&Error) -> bool) -> Fault {
    let flips = (0..32).rev().flat_map(|index| {
        let (program, element, bit) = (0, 0, 3);
        let target = FlipTarget::RegfileA {
            program,
            index,
            element,
        };
        [10_000, 1000].map(|slot| Fault::BitFlip(BitFlip { slot, target, bit }))
    });
    let (call, mut flips) = (signing(), flips);
    let works = |flip: &Fault| {
        let (board, device) = board_and_device();
        inject(&board, flip.clone());
        call.run(&device).is_err_and(|error| is_wanted(&error))
    };
    flips.find(works).unwrap()
}

#[test]
fn misuse_costs_that_call() {
    let device = board_and_device().1.with_cpu_fallback();
    let mut cbc: Vc4Aes128CbcDec = Secrets::new(16, 1).mode(&device);
    assert!(cbc.try_decrypt(&mut [0; 9001]).is_err());
    assert!(is_on_gpu(&ctr_call(1), &device) && device.cpu_reason().is_none());
}

#[test]
fn a_desktop_costs_the_gpu_until_it_has_gone() {
    let (board, strict) = board_and_device();
    let (device, call) = (strict.with_cpu_fallback(), ctr_call(1));
    let is_desktop = |error| matches!(error, Error::Gpu(v3d::Error::GraphicsInUse { .. }));
    board.set_desktop(true);
    assert!(!is_on_gpu(&call, &device) && is_desktop(call.run(&strict).unwrap_err()));
    // Long enough for a try, which fails.
    thread::sleep(std::time::Duration::from_millis(150));
    call.assert_right(call.start(&device).wait());
    assert!(device.cpu_reason().is_some_and(is_desktop));
    assert_eq!(device.stats().launches, 0);

    board.set_desktop(false);
    assert!(is_on_gpu(&call, &strict));
    eventually(|| is_on_gpu(&call, &device));
    assert_eq!(device.cpu_reason(), None);
    assert_eq!([board.residue(), board.violations()].concat(), [""; 0]);
}

#[test]
fn a_lack_of_memory_passes() {
    let board = Board::new(Model::Pi3, Setup::RootFree);
    let device = Device::emulated_on(&board).unwrap().with_cpu_fallback();
    board.inject(Fault::IoctlFails(ErrorKind::OutOfMemory));
    assert!(!is_on_gpu(&ctr_call(1), &device));
    assert_eq!(board.clear_faults(), 0);
    eventually(|| device.cpu_reason().is_none());
    assert!(is_on_gpu(&ctr_call(2), &device));
}

#[test]
fn a_failed_self_test_costs_that_kernel() {
    let is_self_test = |error: &Error| matches!(error, Error::SelfTest { .. });
    let (board, device) = board_and_device();
    let device = device.with_cpu_fallback();
    board.inject_in_self_test(find_flip(Board::inject_in_self_test, is_self_test));
    for _ in 0..2 {
        assert!(!is_on_gpu(&signing(), &device) && is_on_gpu(&ctr_call(1), &device));
    }
    let Some(Error::SelfTest { kernel, .. }) = device.cpu_reason() else {
        panic!("{:?}", device.cpu_reason());
    };
    assert!(kernel.starts_with("rsa"));
}

#[test]
fn a_wrong_result_costs_that_item_and_the_third_its_kernel() {
    let flip = find_flip(Board::inject, |error| *error == RsaError::Fault.into());
    let (board, device) = board_and_device();
    let (device, call) = (device.with_cpu_fallback(), signing());
    for _ in 0..3 {
        assert!(is_on_gpu(&call, &device) && device.cpu_reason().is_none());
        board.inject(flip.clone());
        assert!(!is_on_gpu(&call, &device));
    }
    assert!(matches!(
        device.cpu_reason(),
        Some(Error::WrongResults { .. })
    ));
    assert!(!is_on_gpu(&call, &device) && is_on_gpu(&ctr_call(1), &device));
}

#[test]
fn a_hang_costs_the_gpu_for_good_and_strands_none_of_its_callers() {
    let (board, strict) = board_and_device();
    let (device, _held) = (strict.with_cpu_fallback(), hold_worker(&board, &strict));
    let calls = [ctr_call(1), ctr_call(2), signing()];
    let lenient = calls.each_ref().map(|call| call.start(&device));
    let failing = calls.each_ref().map(|call| call.start(&strict));
    board.inject(Fault::Hang);
    (calls.iter().zip(lenient)).for_each(|(call, handle)| call.assert_right(handle.wait()));
    for handle in failing {
        use v3d::Error::{Poisoned, Timeout};
        assert!(matches!(
            handle.wait(),
            Err(Error::Gpu(Timeout(_) | Poisoned))
        ));
    }
    thread::sleep(std::time::Duration::from_millis(150));
    assert!(matches!(
        device.cpu_reason(),
        Some(Error::Gpu(v3d::Error::Timeout(_)))
    ));
    assert!(!is_on_gpu(&calls[0], &device));
}
