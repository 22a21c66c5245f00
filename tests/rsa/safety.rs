//! Constant time, blinding, faults, and what is left behind.

use std::time::Duration;

use rand_core::Rng;
use rsa::PrivateKey;
use rsa::traits::PublicKeyParts;
use sha2::Sha256;
use vc4_crypto::{Device, Error, Pkcs1v15, RsaError, Vc4Rsa};
use vc4_emu::{BitFlip, Board, Fault, FlipTarget, Trace};

use crate::common::*;

fn on_board(key: &PrivateKey, prepare: fn(Device) -> Device) -> (Board, Device, Vc4Rsa) {
    let board = Board::default();
    let device = prepare(Device::emulated_on(&board).unwrap());
    let key = Vc4Rsa::with_device(&device, key.clone()).unwrap();
    (board, device, key)
}

fn strict(device: Device) -> Device {
    device
}

/// Every instruction address and memory address of a call, and each launch's length.
fn trace_of(key: &PrivateKey, call: impl FnOnce(&Vc4Rsa)) -> (Trace, Vec<u64>) {
    let (board, _, key) = on_board(key, strict);
    board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
    call(&key);
    let slots = board.take_jobs().iter().map(|job| job.slots).collect();
    (board.with_gpu(|gpu| gpu.take_trace()), slots)
}

/// The same primes with a private exponent that has 17 bits, nearly all zero.
fn with_short_exponent(key: &PrivateKey) -> PrivateKey {
    use rsa::traits::PrivateKeyParts;
    let primes = key.primes().iter().map(|prime| prime.clone().get());
    let (n, e, d) = (key.n().clone().get(), key.d().clone(), key.e().clone());
    PrivateKey::from_components_with_large_exponent(n, e, d, primes.collect()).unwrap()
}

#[test]
fn private_traces_do_not_depend_on_keys_or_inputs() {
    let keys = [
        key("1024"),
        key("1024-other"),
        with_short_exponent(&key("1024")),
    ];
    // One number to a QPU, then four.
    for count in [1, 20] {
        let trace = |key, inputs: Vec<Vec<u8>>| {
            trace_of(key, |key| drop(all(key.raw_private_batch(&inputs))))
        };
        let first = trace(&keys[0], vec![vec![0; 128]; count]);
        assert!(first.0.events > 0);
        for (seed, key) in (0..).zip(&keys) {
            assert_eq!(trace(key, inputs(key, count, seed)), first);
        }
        assert_ne!(trace(&keys[0], inputs(&keys[0], count + 4, 0)).0, first.0);
    }
}

/// Two signatures take the wide shape, and twenty the narrow one.
#[test]
fn signing_traces_do_not_depend_on_keys_or_messages() {
    let keys = [key("2048"), with_short_exponent(&key("2048-other"))];
    let mut launches = Vec::new();
    for count in [2, 20] {
        let [first, second] = [0, 1].map(|index| {
            let messages = inputs(&keys[index], count, index as u64);
            trace_of(&keys[index], |key| {
                all(key.sign_batch(&Pkcs1v15::new::<Sha256>(), &messages));
            })
        });
        assert!(first.0.events > 0);
        assert_eq!(first, second);
        launches.push(first.1.iter().sum::<u64>());
    }
    // Forty halves in the wide shape would take 40 / 12 times as long as four.
    assert!(launches[1] * 12 < launches[0] * 39, "{launches:?}");
}

#[test]
fn public_traces_do_not_depend_on_inputs() {
    let key = key("2048");
    let trace = |inputs: Vec<Vec<u8>>| {
        trace_of(&key, |key| {
            drop(all(key.public_key().raw_public_batch(&inputs)))
        })
    };
    assert_eq!(trace(inputs(&key, 2, 1)), trace(vec![vec![0; 256]; 2]));
}

/// Without blinding, the same call would leave the same words in the GPU's memory when it hangs.
#[test]
fn the_gpu_never_sees_the_same_input_twice() {
    let cpu = key("1024");
    let inputs = inputs(&cpu, 1, 1);
    let memory_during = |call: &dyn Fn(&Vc4Rsa)| {
        let (board, _, key) = on_board(&cpu, strict);
        board.inject(Fault::Kill);
        call(&key);
        board.with_gpu(|gpu| {
            let mut pages: Vec<_> = gpu
                .memory()
                .pages()
                .map(|(at, words)| (at, words.to_vec()))
                .collect();
            pages.sort();
            pages
        })
    };
    let public = || memory_during(&|key| drop(key.public_key().raw_public_batch(&inputs)));
    let private = || memory_during(&|key| drop(key.raw_private_batch(&inputs)));
    assert!(public() == public());
    assert!(private() != private());
}

/// A flip somewhere in the registers of one of a private operation's two QPUs.
fn random_flip(rng: &mut impl Rng, slots: u64) -> BitFlip {
    let mut below = |limit: u64| (rng.next_u64() % limit) as usize;
    let (program, element) = (below(2), below(16));
    let target = match below(3) {
        0 => FlipTarget::Accumulator {
            program,
            index: below(6),
            element,
        },
        1 => FlipTarget::RegfileA {
            program,
            index: below(8),
            element,
        },
        _ => FlipTarget::RegfileB {
            program,
            index: below(4),
            element,
        },
    };
    let (slot, bit) = (below(slots) as u64, below(32) as u32);
    BitFlip { slot, target, bit }
}

#[test]
fn no_wrong_result_comes_out_when_bits_flip() {
    let cpu = key("1024");
    let inputs = inputs(&cpu, 1, 1);
    let expected = private_reference(&cpu, &inputs).remove(0);
    let (_, launches) = trace_of(&cpu, |key| drop(key.raw_private_batch(&inputs)));

    let (mut rng, mut withheld) = (rng(1), 0);
    for (launch, &slots) in launches.iter().enumerate().cycle().take(90) {
        let (board, _, key) = on_board(&cpu, strict);
        board.inject_after(launch, Fault::BitFlip(random_flip(&mut rng, slots)));
        match key.raw_private_batch(&inputs).remove(0) {
            Ok(output) => assert_eq!(output, expected),
            Err(Error::Rsa(RsaError::Fault)) => withheld += 1,
            Err(error) => assert!(matches!(error, Error::Gpu(_)), "{error}"),
        }
    }
    assert!(withheld > 20, "only {withheld} flips changed a result");
}

/// Strikes the first QPU's inverse of its modulus, in the launch that does the raising.
fn corrupt_one_half(board: &Board) {
    let target = FlipTarget::RegfileA {
        program: 0,
        index: 31,
        element: 0,
    };
    board.inject_after(
        2,
        Fault::BitFlip(BitFlip {
            slot: 10_000,
            target,
            bit: 3,
        }),
    );
}

#[test]
fn a_corrupted_item_fails_alone() {
    let cpu = key("1024");
    let (board, _, key) = on_board(&cpu, strict);
    let inputs = inputs(&cpu, 3, 1);
    corrupt_one_half(&board);
    let mut results = key.raw_private_batch(&inputs);
    assert_eq!(results.remove(0), refusal(RsaError::Fault));
    assert_eq!(all(results), private_reference(&cpu, &inputs[1..]));
}

#[test]
fn a_hang_fails_what_is_not_finished() {
    let cpu = key("2048");
    let (board, _, key) = on_board(&cpu, strict);
    let mut inputs = inputs(&cpu, 200, 1);
    inputs[199].clear();
    board.inject_after(3, Fault::Hang);
    let results = key.public_key().raw_public_batch(&inputs);
    let done = results.iter().take_while(|result| result.is_ok()).count();
    assert!((1..199).contains(&done));
    assert_eq!(
        all(results[..done].to_vec()),
        public_reference(&cpu, &inputs[..done])
    );
    assert!(
        results[done..199]
            .iter()
            .all(|result| matches!(result, Err(Error::Gpu(_))))
    );
    assert!(matches!(
        results[199],
        Err(Error::Rsa(RsaError::InputLength { .. }))
    ));
}

#[cfg(feature = "cpu-fallback")]
#[test]
fn the_cpu_takes_over_after_a_fault() {
    let cpu = key("1024");
    let inputs = inputs(&cpu, 50, 1);
    let hang: fn(&Board) = |board| board.inject_after(6, Fault::Hang);
    // One wrong result costs only its item.
    for (strike, ends_gpu) in [(corrupt_one_half as fn(&Board), false), (hang, true)] {
        let (board, device, key) = on_board(&cpu, |device| device.with_cpu_fallback());
        strike(&board);
        assert_eq!(
            all(key.raw_private_batch(&inputs)),
            private_reference(&cpu, &inputs)
        );
        let stats = device.stats();
        assert!(stats.gpu_bytes > 0 && stats.cpu_bytes > 0, "{stats:?}");
        assert_eq!(device.cpu_reason().is_some(), ends_gpu);
        assert_eq!(stats.gpu_bytes + stats.cpu_bytes, 50 * 128);
    }
}

#[test]
fn nothing_is_left_in_the_gpu() {
    let cpu = key("1024");
    let (board, _, key) = on_board(&cpu, strict);
    all(key.raw_private_batch(&inputs(&cpu, 2, 1)));
    assert_eq!(board.residue(), [""; 0]);
}

#[test]
fn long_exponentiations_are_cut_into_short_launches() {
    let cpu = key("4096");
    let (board, device, key) = on_board(&cpu, strict);
    all(key.raw_private_batch(&inputs(&cpu, 1, 1)));
    let limit = Duration::from_micros(5100);
    assert!(device.stats().gpu_time > 20 * limit);
    assert!(board.take_jobs().iter().all(|job| job.time() < limit));
}
