//! Keys and conversions for the tests. The keys in `keys/` were made by `openssl genrsa`.

use std::path::{Path, PathBuf};

use num_bigint::BigUint;
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};
use rsa::pkcs8::DecodePrivateKey;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BoxedUint, PrivateKey};
use vc4_crypto::{Device, Error, Result, RsaError, Vc4Rsa};

pub(crate) fn key_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/rsa/keys/{name}.pem"))
}

pub(crate) fn key(name: &str) -> PrivateKey {
    PrivateKey::read_pkcs8_pem_file(key_path(name)).unwrap()
}

/// A key on a strict device of its own.
pub(crate) fn on_gpu(key: PrivateKey) -> (Device, Vc4Rsa) {
    let device = Device::emulated().unwrap();
    let key = Vc4Rsa::with_device(&device, key).unwrap();
    (device, key)
}

pub(crate) fn assert_gpu_did_the_work(device: &Device) {
    let stats = device.stats();
    assert!(stats.launches > 0 && stats.gpu_bytes > 0, "{stats:?}");
    assert_eq!(stats.cpu_bytes, 0);
}

pub(crate) fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub(crate) fn all<T>(results: Vec<Result<T>>) -> Vec<T> {
    results.into_iter().map(Result::unwrap).collect()
}

pub(crate) fn refusal<T>(error: RsaError) -> Result<T> {
    Err(Error::Rsa(error))
}

pub(crate) fn big(number: &BoxedUint) -> BigUint {
    BigUint::from_bytes_be(&number.to_be_bytes())
}

pub(crate) fn boxed(number: &BigUint) -> BoxedUint {
    BoxedUint::from_be_slice_vartime(&number.to_bytes_be())
}

pub(crate) fn padded(number: &BigUint, size: usize) -> Vec<u8> {
    let bytes = number.to_bytes_be();
    [vec![0; size.saturating_sub(bytes.len())], bytes].concat()
}

/// Seeded inputs below the modulus.
pub(crate) fn inputs(key: &impl PublicKeyParts, count: usize, seed: u64) -> Vec<Vec<u8>> {
    let mut rng = rng(seed);
    let input = |_| {
        let mut bytes = vec![0; key.size()];
        rng.fill_bytes(&mut bytes);
        padded(&(BigUint::from_bytes_be(&bytes) % big(key.n())), key.size())
    };
    (0..count).map(input).collect()
}

/// What num-bigint makes of the public operation.
pub(crate) fn public_reference(key: &impl PublicKeyParts, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
    powers(key, key.e(), inputs)
}

/// What num-bigint makes of the private operation.
pub(crate) fn private_reference(key: &PrivateKey, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
    powers(key, key.d(), inputs)
}

fn powers(key: &impl PublicKeyParts, exponent: &BoxedUint, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let (exponent, modulus) = (big(exponent), big(key.n()));
    let power = |input: &Vec<u8>| BigUint::from_bytes_be(input).modpow(&exponent, &modulus);
    let powers = inputs.iter().map(power);
    powers.map(|power| padded(&power, key.size())).collect()
}

pub(crate) fn three_prime_key() -> PrivateKey {
    let primes = ["1024", "1024-other", "1025"].map(|name| key(name).primes()[0].clone().get());
    PrivateKey::from_primes(primes.into(), 65537u32.into()).unwrap()
}

pub(crate) fn ones(bits: u64) -> BigUint {
    (BigUint::from(1u8) << bits) - 1u8
}

pub(crate) fn wide_key(p: BigUint, q: BigUint) -> PrivateKey {
    let e = BigUint::from(65537u32);
    let d = e.modinv(&((&p - 1u8) * (&q - 1u8))).unwrap();
    let (n, primes) = (boxed(&(&p * &q)), vec![boxed(&p), boxed(&q)]);
    PrivateKey::from_components_with_wide_primes(n, boxed(&e), boxed(&d), primes).unwrap()
}
