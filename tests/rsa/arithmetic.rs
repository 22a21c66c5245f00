//! The raw operations against num-bigint, for every kind of key.

use num_bigint::BigUint;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{PrivateKey, PublicKey};
use vc4_crypto::{Device, Vc4RsaPublic};

use crate::common::*;

fn check_private(key: &PrivateKey, inputs: &[Vec<u8>]) {
    let (device, gpu) = on_gpu(key.clone());
    let outputs = all(gpu.raw_private_batch(inputs));
    assert_eq!(outputs, private_reference(key, inputs));
    assert_eq!(all(gpu.public_key().raw_public_batch(&outputs)), inputs);
    assert_gpu_did_the_work(&device);
}

fn check_public(key: &PublicKey, inputs: &[Vec<u8>]) {
    let device = Device::emulated().unwrap();
    let gpu = Vc4RsaPublic::with_device(&device, key.clone()).unwrap();
    let outputs = all(gpu.raw_public_batch(inputs));
    assert_eq!(outputs, public_reference(key, inputs), "{key:?}");
    assert_gpu_did_the_work(&device);
}

fn edge_inputs(key: &PrivateKey) -> Vec<Vec<u8>> {
    let (n, p, q) = (big(key.n()), big(&key.primes()[0]), big(&key.primes()[1]));
    let (all_ones, last) = (ones(n.bits() - 1), &n - 1u8);
    let edges = [
        0u8.into(),
        1u8.into(),
        last,
        all_ones,
        &n - &p,
        &q * 2u8,
        p,
        q,
    ];
    edges.map(|number| padded(&number, key.size())).into()
}

fn prime_of(name: &str) -> BigUint {
    big(&key(name).primes()[0])
}

#[test]
fn edge_inputs_of_small_and_odd_keys() {
    for key in ["1024", "1024-e3", "1025", "1339"].map(key) {
        check_private(&key, &edge_inputs(&key));
    }
}

#[test]
fn large_keys() {
    for key in ["2048", "3072", "4096"].map(key) {
        check_private(&key, &inputs(&key, 1, 1));
        check_public(key.as_public_key(), &edge_inputs(&key));
    }
}

/// Enough for four numbers to share a QPU, with places left over in the last.
#[test]
fn crowded_batches() {
    for key in ["1024", "2048"].map(key) {
        check_private(&key, &inputs(&key, 19, 2));
    }
}

#[test]
fn unbalanced_primes() {
    let (small, large) = (prime_of("1024"), prime_of("1339"));
    for key in [
        wide_key(small.clone(), large.clone()),
        wide_key(large, small),
    ] {
        check_private(&key, &edge_inputs(&key)[2..5]);
    }
}

/// A third of all blinding factors share a factor with this modulus.
#[test]
fn a_tiny_prime() {
    let key = wide_key(3u8.into(), prime_of("1024"));
    for seed in 0..12 {
        check_private(&key, &inputs(&key, 1, seed));
    }
}

/// Mersenne primes, whose limbs are all ones.
#[test]
fn primes_of_all_ones() {
    let key = wide_key(ones(521), ones(607));
    check_private(&key, &edge_inputs(&key)[2..5]);
}

#[test]
#[ignore = "runs 250 million instructions"]
fn unbalanced_primes_in_the_largest_shape() {
    let key = wide_key(ones(3217), prime_of("1339"));
    check_private(&key, &inputs(&key, 1, 3));
}

/// `PublicKey::new_unchecked` takes even exponents, and ones above the modulus.
#[test]
fn any_public_exponent() {
    let n = big(key("1024").n());
    let small = [0u64, 1, 2, 3, 6, 65537, (1 << 33) - 1].map(BigUint::from);
    for e in small.iter().chain([&(&n - 2u8), &(ones(3000) + 2u8)]) {
        let key = PublicKey::new_unchecked(boxed(&n), boxed(e));
        check_public(&key, &inputs(&key, 2, 4));
    }
}

/// The sizes on both sides of each change of shape.
#[test]
fn moduli_that_just_fit_a_shape() {
    for bits in [1038, 1118, 1566, 2078, 3118, 4095] {
        for n in [ones(bits), ones(bits + 1)] {
            let key = PublicKey::new(boxed(&n), 65537u32.into()).unwrap();
            let count = if bits == 1038 { 48 } else { 1 };
            check_public(&key, &vec![padded(&(&n - 2u8), key.size()); count]);
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 40,
        max_shrink_iters: 0,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    })]

    #[test]
    fn moduli_of_any_size(bits in 1024..=4096u64, e in 1..1u64 << 32, seed: u64) {
        let noise = BigUint::from_bytes_be(&inputs(&key("4096"), 1, seed)[0]);
        let n = noise & ones(bits) | (ones(bits - 1) + 2u8);
        let key = PublicKey::new(boxed(&n), (2 * e + 1).into()).unwrap();
        check_public(&key, &inputs(&key, 2, seed));
    }
}
