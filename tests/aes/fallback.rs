//! Devices that may use the CPU.

use proptest::prelude::*;
use vc4_crypto::Device;
use vc4_crypto::cipher::consts::U16;

use crate::batches::Streams;
use crate::operation::{Case, Operation};
use crate::support::*;

/// Well below and well above any break-even size.
const SHORT: usize = 600;
const LONG: usize = 256 * 1024;

#[track_caller]
fn assert_all_on_cpu(device: &Device, bytes: usize) {
    let stats = device.stats();
    assert_eq!((stats.launches, stats.gpu_bytes), (0, 0));
    assert_eq!(stats.cpu_bytes, bytes as u64);
}

#[test]
fn short_work_stays_on_the_cpu_and_long_work_does_not() {
    for operation in Operation::PARALLEL {
        let device = strict().with_cpu_fallback();
        assert_all_on_cpu(&device, Case::new(operation, 16, SHORT, 1).check(&device));
        let device = strict().with_cpu_fallback();
        assert_all_on_gpu(&device, Case::new(operation, 16, LONG, 1).check(&device));
    }
}

#[test]
fn a_new_ctr_stream_does_not_start_with_a_launch() {
    let device = strict().with_cpu_fallback();
    Case::new(Operation::Ctr, 16, 300, 1).check_in_calls(&device, &[10; 30], 0);
    assert_all_on_cpu(&device, 300);
}

#[test]
fn many_ctr_keys_need_enough_bytes_each() {
    let run = |len| {
        let device = strict().with_cpu_fallback();
        let total = Streams::<U16>::new(Operation::Ctr, &device, &[len; 512], 6).check();
        (device, total)
    };
    let (device, total) = run(32);
    assert_all_on_cpu(&device, total);
    let (device, total) = run(512);
    assert_all_on_gpu(&device, total);
}

#[test]
fn a_lone_cbc_stream_stays_on_the_cpu() {
    let device = strict().with_cpu_fallback();
    let len = Case::new(Operation::CbcEncrypt, 16, LONG, 2).check(&device);
    assert_all_on_cpu(&device, len);
}

#[test]
fn the_cpu_finishes_a_cbc_stream_that_outlasts_the_others() {
    let device = strict().with_cpu_fallback();
    let lens = [&[64; 1500][..], &[LONG]].concat();
    let total = Streams::<U16>::new(Operation::CbcEncrypt, &device, &lens, 3).check() as u64;
    let stats = device.stats();
    assert!(stats.gpu_bytes > 64 * 1500 && stats.cpu_bytes > LONG as u64 * 9 / 10);
    assert_eq!(stats.gpu_bytes + stats.cpu_bytes, total);
}

#[test]
fn short_ctr_calls_move_to_the_gpu_as_they_add_up() {
    let device = strict().with_cpu_fallback();
    Case::new(Operation::Ctr, 16, 1 << 20, 4).check_in_calls(&device, &[512; 2048], 0);
    let stats = device.stats();
    assert!(stats.cpu_bytes > 0 && stats.gpu_bytes > 9 * stats.cpu_bytes);
    assert_eq!(stats.gpu_bytes + stats.cpu_bytes, 1 << 20);
}

#[test]
fn a_fault_while_computing_ahead_falls_back() {
    let device = failing_after(1).with_cpu_fallback();
    Case::new(Operation::Ctr, 16, 1 << 20, 5).check_in_calls(&device, &[1000; 1000], 0);
    let stats = device.stats();
    assert!(stats.gpu_bytes > 0 && device.cpu_reason().is_some());
    assert_eq!(stats.gpu_bytes + stats.cpu_bytes, 1 << 20);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_cpu_paths_in_any_split(
        operation in prop::sample::select(Operation::all().collect::<Vec<_>>()),
        key_len in prop::sample::select(&KEY_LENS[..]),
        lens in prop::collection::vec(prop_oneof![0..40usize, 230..290usize, 940..1060usize, awkward_len()], 1..8),
        seed: u64,
    ) {
        let case = Case::new(operation, key_len, lens.iter().sum(), seed);
        let device = Device::cpu();
        case.check_in_calls(&device, &lens[1..], 1);
        assert_all_on_cpu(&device, case.input.len());
    }
}
