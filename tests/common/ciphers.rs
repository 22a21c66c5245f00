//! Devices, data and checks that the tests of the AES modes share.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_crypto::Device;
use vc4_emu::{Board, Fault, Trace};

/// The bytes that one lane, one QPU and all QPUs take at a time.
pub(crate) const LANE: usize = 128;
pub(crate) const PASS: usize = 16 * LANE;
pub(crate) const ALL_QPUS: usize = 12 * PASS;
/// What a QPU takes at a time in the short layout, and the longest call that uses it.
pub(crate) const SHORT_PASS: usize = 512;
pub(crate) const LONGEST_SHORT: usize = 60 * SHORT_PASS;

pub(crate) const KEY_LENS: [usize; 3] = [16, 24, 32];

/// Runs `$body` with `$size` as the typenum of `$len` bytes and `$reference` as that CPU cipher.
macro_rules! with_key_size {
    ($len:expr, |$size:ident, $reference:ident| $body:expr) => {
        match $len {
            16 => with_key_size!(U16, Aes128, $size, $reference, $body),
            24 => with_key_size!(U24, Aes192, $size, $reference, $body),
            32 => with_key_size!(U32, Aes256, $size, $reference, $body),
            len => panic!("no AES key has {len} bytes"),
        }
    };
    ($bytes:ident, $cipher:ident, $size:ident, $reference:ident, $body:expr) => {{
        #[allow(dead_code)]
        type $size = vc4_crypto::cipher::consts::$bytes;
        #[allow(dead_code)]
        type $reference = aes::$cipher;
        $body
    }};
}
pub(crate) use with_key_size;

pub(crate) fn strict() -> Device {
    Device::emulated().unwrap()
}

/// A device of each policy that this build has.
pub(crate) fn devices() -> Vec<Device> {
    vec![
        strict(),
        #[cfg(feature = "cpu-fallback")]
        strict().with_cpu_fallback(),
        #[cfg(feature = "cpu-fallback")]
        Device::cpu(),
    ]
}

pub(crate) fn board_and_device() -> (Board, Device) {
    let board = Board::default();
    let device = Device::emulated_on(&board).unwrap();
    (board, device)
}

/// A strict device whose GPU hangs after this many good launches.
pub(crate) fn failing_after(launches: u64) -> Device {
    let (board, device) = board_and_device();
    board.inject_after(launches.try_into().unwrap(), Fault::Hang);
    device
}

pub(crate) fn random_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

/// A property test that is the same on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5eed),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    }
}

/// Lengths near a small multiple of a block, a lane, a pass or all QPUs, 0 included, in both layouts.
pub(crate) fn awkward_len() -> impl Strategy<Value = usize> {
    let unit = prop::sample::select(&[16, LANE, SHORT_PASS, PASS, ALL_QPUS][..]);
    let start = prop::sample::select(&[0, 0, LONGEST_SHORT][..]);
    (start, unit, 0..3usize, -33..=33isize)
        .prop_map(|(start, unit, n, off)| (start + unit * n).saturating_add_signed(off))
}

/// Like `assert_eq!`, but names the first difference instead of printing megabytes.
#[track_caller]
pub(crate) fn assert_same(actual: &[u8], expected: &[u8], what: impl std::fmt::Debug) {
    assert_eq!(actual.len(), expected.len(), "{what:?}");
    if actual != expected {
        let at = actual.iter().zip(expected).position(|(a, b)| a != b);
        panic!("{what:?}: byte {} of {} differs", at.unwrap(), actual.len());
    }
}

/// Checks that the GPU has done all of a device's work, which is `bytes` in all.
#[track_caller]
pub(crate) fn assert_all_on_gpu(device: &Device, bytes: usize) {
    let stats = device.stats();
    assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (bytes as u64, 0));
    assert_eq!(stats.launches > 0, bytes > 0);
}

/// How many different kernels `work` launches.
pub(crate) fn kernels_used(work: impl FnOnce(&Device)) -> usize {
    let (board, device) = board_and_device();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().profile(true)));
    work(&device);
    let profile = board.with_gpu(|gpu| gpu.take_profile());
    HashSet::<_>::from_iter(profile.iter().map(|word| word.program)).len()
}

/// Every instruction address, memory address and DMA shape of `work`, which must leave nothing.
#[track_caller]
pub(crate) fn trace_of(work: impl FnOnce(&Device)) -> Trace {
    let (board, device) = board_and_device();
    board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
    work(&device);
    assert!(device.stats().launches > 0);
    assert_eq!(board.residue(), Vec::<String>::new());
    board.with_gpu(|gpu| gpu.take_trace())
}
