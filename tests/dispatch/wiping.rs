//! A call that nobody collects leaves no secret in freed memory or on the GPU.

use std::{mem, thread};

use vc4_crypto::{Device, Pending, Result, Vc4Aes128};

use crate::calls::{Call, Kind, ctr_call};
use crate::freed::{dropping_leaves, leaves};
use crate::operation::Operation::{self, EcbEncrypt};
use crate::operation::Secrets;
use crate::rig::*;
use crate::support::board_and_device;

/// Equal bytes look the same in any order.
const KEY: [u8; 16] = [0xc7; 16];
const PLAINTEXT: [u8; 16] = *b"a telling block.";
const BLOCKS: usize = 300;

fn cipher(device: &Device) -> Vc4Aes128 {
    Vc4Aes128::with_device(device, &KEY.into()).unwrap()
}

/// A call that holds the only copy of its key, and whose output is the plaintext.
fn start_decrypting(device: &Device) -> Pending<(Vec<u8>, Result<()>)> {
    let mut secrets = Secrets::new(16, 0);
    secrets.key = KEY.into();
    cipher(device).start_decrypt_blocks(EcbEncrypt.expected(&secrets, &PLAINTEXT.repeat(BLOCKS)))
}

#[test]
fn a_call_that_waits_is_wiped_and_never_runs() {
    let (board, device) = board_and_device();
    let _held = hold_worker(&board, &device);
    for secret in [KEY, PLAINTEXT] {
        let pending = cipher(&device).start_encrypt_blocks(PLAINTEXT.repeat(BLOCKS));
        assert!(!dropping_leaves(pending, secret));
    }
    ctr_call(1).check(&device);
    assert_eq!(device.stats().launches, 2);
}

#[test]
fn a_result_that_is_not_taken_is_wiped() {
    let (_, device) = board_and_device();
    assert!(dropping_leaves(start_decrypting(&device).wait(), PLAINTEXT));
    for secret in [KEY, PLAINTEXT] {
        let pending = start_decrypting(&device);
        eventually(|| pending.is_ready());
        assert!(!dropping_leaves(pending, secret));
    }
}

#[test]
fn a_call_that_is_dropped_within_its_batch_is_wiped_by_the_leader() {
    let (board, device) = board_and_device();
    let _held = hold_worker(&board, &device);
    let other = Call::new(Kind::Mode(Operation::EcbDecrypt), 100, 1);
    let pending = start_decrypting(&device);
    thread::scope(|scope| {
        let leader = with_board_stopped(&board, || {
            let leader = spawn_until_asleep(scope, || leaves(PLAINTEXT, || other.check(&device)));
            drop(pending);
            leader
        });
        assert!(!leader.join().unwrap());
    });
    assert_eq!(board.residue(), [""; 0]);
}

#[test]
fn the_copy_of_a_blocking_call_is_wiped() {
    let (board, device) = board_and_device();
    let _held = hold_worker(&board, &device);
    let (_waiting, aes) = (ctr_call(1).start(&device), cipher(&device));
    let mut blocks = vec![PLAINTEXT.into(); BLOCKS];
    aes.try_encrypt_blocks(&mut blocks).unwrap();
    let _waiting = ctr_call(2).start(&device);
    let decrypt = || aes.try_decrypt_blocks(&mut blocks).unwrap();
    assert!(!leaves(PLAINTEXT, decrypt));
    assert_eq!(blocks, [PLAINTEXT; BLOCKS]);
}

#[test]
fn a_forgotten_call_leaves_nothing_on_the_gpu() {
    let (board, device) = board_and_device();
    for kind in Kind::non_blocking() {
        let before = device.stats().launches;
        mem::forget(Call::new(kind, 5000, 1).start(&device));
        eventually(|| device.stats().launches > before);
        eventually(|| board.residue().is_empty());
    }
    ctr_call(1).check(&device);
}
