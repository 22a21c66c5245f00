//! What the GPU does is independent of secrets, and it keeps none of them.

use vc4_crypto::cipher::consts::U16;
use vc4_crypto::{Device, Vc4Aes128Ctr};

use crate::batches::Streams;
use crate::operation::{Case, Operation, Secrets, launch_bytes};
use crate::support::*;

/// For each layout, a length that reaches every QPU, some twice, and ends in a partial pass.
fn lens_for(operation: Operation) -> [usize; 2] {
    match operation {
        Operation::CbcEncrypt => [32, 80],
        _ => [22 * SHORT_PASS + 165, LONGEST_SHORT + 165],
    }
}

/// Each operation in each layout, and CTR with a counter for each of its two wide kernels.
fn cases(key_len: usize) -> impl Iterator<Item = Case> {
    let counters = [(Operation::Ctr, 0), (Operation::Ctr, 7)];
    let others = Operation::all().filter(|&operation| operation != Operation::Ctr);
    let all = others.zip(1..).chain(counters);
    all.flat_map(move |(operation, last_iv_byte)| {
        lens_for(operation).map(|len| {
            let mut case = Case::new(operation, key_len, len, 1);
            case.secrets.iv[15] = last_iv_byte;
            case.expected = operation.expected(&case.secrets, &case.input);
            case
        })
    })
}

#[test]
fn the_cases_reach_every_aes_kernel() {
    let used = kernels_used(|device| {
        cases(16).for_each(|case| _ = case.check(device));
        many_ctr_streams(device, 0);
    });
    let mut kernels = strict().test_kernels();
    kernels.retain(|(name, _)| name.starts_with("aes-"));
    assert_eq!(used, kernels.len(), "{kernels:?}");
}

#[test]
fn keys_and_data_change_no_trace_and_leave_no_residue() {
    for random in KEY_LENS.into_iter().flat_map(cases) {
        let (operation, key_len) = (random.operation, random.secrets.key.len());
        let traces = [None, Some(0x00), Some(0xff)].map(|fill| {
            let (mut secrets, mut data) = (random.secrets.clone(), random.input.clone());
            if let Some(byte) = fill {
                secrets.key.fill(byte);
                secrets.tweak_key.fill(!byte);
                data.fill(byte);
                // CTR lays data out by its counter, which is public.
                let public = if operation == Operation::Ctr { 4 } else { 0 };
                secrets.iv[..16 - public].fill(byte);
            }
            trace_of(|device| operation.on(device, &secrets)((&mut data[..]).into()).unwrap())
        });
        assert_eq!(traces, [traces[0]; 3], "{operation:?}, key of {key_len}");
    }
}

#[test]
fn the_trace_does_show_a_public_length() {
    for operation in Operation::all() {
        let [short, long] = lens_for(operation)
            .map(|len| trace_of(|device| _ = Case::new(operation, 16, len, 2).check(device)));
        assert_ne!(short.digest, long.digest, "{operation:?}");
    }
}

#[test]
fn batches_of_cbc_streams_too() {
    let lens: Vec<_> = (0..300).map(|n| 16 * (n % 4)).collect();
    let [first, second] = [3, 4].map(|seed| {
        trace_of(|device| {
            _ = Streams::<U16>::new(Operation::CbcEncrypt, device, &lens, seed).check()
        })
    });
    assert_eq!(first, second);
}

/// With enough keys for the GPU to expand them. The seed decides all secrets.
fn many_ctr_streams(device: &Device, seed: u64) {
    let mut ciphers: Vec<Vc4Aes128Ctr> = (0..30)
        .map(|n| {
            let mut secrets = Secrets::new(16, seed << 8 | n);
            secrets.iv[12..].fill(n as u8);
            secrets.mode(device)
        })
        .collect();
    let mut data = random_bytes(seed, 30 * 1999);
    let streams = ciphers.iter_mut().zip(data.chunks_mut(1999));
    assert_eq!(Vc4Aes128Ctr::apply_batch(streams), vec![Ok(()); 30]);
}

#[test]
fn batches_of_ctr_streams_too() {
    let [first, second] = [5, 6].map(|seed| trace_of(|device| many_ctr_streams(device, seed)));
    assert_eq!(first, second);
}

#[test]
fn a_call_of_several_launches_leaves_no_residue() {
    let (board, device) = board_and_device();
    Case::new(Operation::XtsDecrypt(520), 32, launch_bytes() + PASS, 7).check(&device);
    assert_eq!(board.residue(), Vec::<String>::new());
}

#[test]
fn batches_that_shrink_leave_no_residue() {
    let (board, device) = board_and_device();
    let total = Streams::<U16>::new(Operation::Ctr, &device, &[PASS; 700], 8).check();
    assert_all_on_gpu(&device, total);
    // Each of five batches expands its keys first.
    assert_eq!(device.stats().launches, 10);
    assert_eq!(board.residue(), Vec::<String>::new());
}
