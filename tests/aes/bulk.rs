//! Every operation against the reference crates, at the lengths where the work is divided.

use proptest::prelude::*;

use crate::operation::{Case, Operation, launch_bytes};
use crate::support::*;

#[test]
fn lengths_around_lanes_passes_and_qpus() {
    for operation in Operation::PARALLEL {
        let (device, mut total) = (strict(), 0);
        let wide = [0, LANE, PASS, 2 * PASS, ALL_QPUS, ALL_QPUS + PASS];
        let short = [1, 12, 13, 24, 36, 48].map(|passes| passes * SHORT_PASS);
        let edges = [short, wide, wide.map(|edge| LONGEST_SHORT + edge)].concat();
        for (index, edge) in edges.into_iter().chain([2 * ALL_QPUS]).enumerate() {
            for (seed, offset) in (0..).zip([-16, -1, 0, 1, 16]) {
                let key_len = KEY_LENS[(index + seed as usize) % 3];
                let len = edge.saturating_add_signed(offset);
                total += Case::new(operation, key_len, len, seed).check(&device);
            }
        }
        assert_all_on_gpu(&device, total);
    }
}

/// The other tests count on this to reach both layouts.
#[test]
fn the_layout_changes_after_the_longest_short_call() {
    for operation in [Operation::EcbDecrypt, Operation::CfbDecrypt, Operation::Ctr] {
        let kernels = |lens: &[usize]| {
            let check = |device: &_, len| _ = Case::new(operation, 16, len, 0).check(device);
            kernels_used(|device| lens.iter().for_each(|&len| check(device, len)))
        };
        assert_eq!(kernels(&[16, LONGEST_SHORT]), 1);
        assert_eq!(kernels(&[LONGEST_SHORT, LONGEST_SHORT + 16]), 2);
    }
}

#[test]
fn lengths_around_a_launch() {
    for operation in Operation::PARALLEL {
        let (device, mut total) = (strict(), 0);
        for (seed, offset) in (0..).zip([-16, 0, 17]) {
            let len = launch_bytes().saturating_add_signed(offset);
            total += Case::new(operation, 16, len, seed).check(&device);
        }
        assert_all_on_gpu(&device, total);
    }
}

#[test]
fn a_call_that_starts_within_a_block_spans_launches() {
    for operation in [Operation::CfbDecrypt, Operation::Ctr] {
        let case = Case::new(operation, 24, 2 * launch_bytes() + 4099, 1);
        // The third call, in place, is the long one.
        case.check_in_calls(&strict(), &[4096, 5, 2 * launch_bytes() - 7], 3);
    }
}

#[test]
fn blocks_take_as_few_launches_as_fit() {
    for (len, launches) in [
        (0, 0),
        (16, 1),
        (launch_bytes(), 1),
        (launch_bytes() + 16, 2),
    ] {
        let device = strict();
        Case::new(Operation::EcbEncrypt, 16, len, 2).check(&device);
        assert_eq!(device.stats().launches, launches, "{len} bytes");
    }
}

#[test]
fn gpu_memory_stays_under_8_mib() {
    let (board, device) = board_and_device();
    Case::new(Operation::Ctr, 16, 9 << 20, 3).check(&device);
    let (allocated, ever_written) = board.with_gpu(|gpu| {
        let allocated: usize = gpu.memory().allocations().map(|range| range.len()).sum();
        (allocated, gpu.memory().pages().count() * 4096)
    });
    assert!((1..8 << 20).contains(&allocated), "{allocated}");
    assert!((1..8 << 20).contains(&ever_written), "{ever_written}");
}

#[test]
fn threads_share_a_device() {
    let device = strict();
    let total = std::thread::scope(|scope| {
        let check = |operation| Case::new(operation, 32, 5000, 4).check(&device);
        let threads = Operation::PARALLEL.map(|operation| scope.spawn(move || check(operation)));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_all_on_gpu(&device, total);
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn any_split_into_calls_at_any_alignment(
        operation in prop::sample::select(&Operation::PARALLEL[..]),
        key_len in prop::sample::select(&KEY_LENS[..]),
        lens in prop::collection::vec(awkward_len(), 1..5),
        shift in 0..16usize,
        seed: u64,
    ) {
        let (device, case) = (strict(), Case::new(operation, key_len, lens.iter().sum(), seed));
        case.check_in_calls(&device, &lens[1..], shift);
        assert_all_on_gpu(&device, case.input.len());
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn cbc_encryption_in_any_split(
        key_len in prop::sample::select(&KEY_LENS[..]),
        lens in prop::collection::vec(0..300usize, 1..5),
        shift in 0..16usize,
        seed: u64,
    ) {
        let device = strict();
        let case = Case::new(Operation::CbcEncrypt, key_len, lens.iter().sum(), seed);
        case.check_in_calls(&device, &lens[1..], shift);
        assert_all_on_gpu(&device, case.input.len());
    }
}

#[test]
fn one_long_cbc_stream_takes_several_launches_but_far_fewer_than_blocks() {
    let device = strict();
    let blocks = Case::new(Operation::CbcEncrypt, 16, 20_000, 5).check(&device) / 16;
    let launches = device.stats().launches as usize;
    assert!((2..blocks / 10).contains(&launches), "{launches}");
}
