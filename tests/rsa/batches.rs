//! One result for each item, in order, whatever the items are.

use rand_core::{TryCryptoRng, TryRng};
use rsa::traits::PublicKeyParts;
use sha2::{Digest, Sha256, Sha512};
use vc4_crypto::{Device, Error, Oaep, Pkcs1v15, Pss, RsaError, Vc4Rsa, Vc4RsaPublic};

use crate::common::*;

fn error_of<T: std::fmt::Debug>(result: &vc4_crypto::Result<T>) -> &RsaError {
    match result {
        Err(Error::Rsa(error)) => error,
        other => panic!("not an RSA error: {other:?}"),
    }
}

#[test]
fn nothing_to_do_needs_no_launch() {
    let (device, key) = on_gpu(key("1024"));
    assert_eq!(key.raw_private_batch(&[[0; 128]; 0]), []);
    assert!(key.raw_private_batch(&[[0; 3]])[0].is_err());
    assert_eq!(device.stats().launches, 0);
}

#[test]
fn bad_raw_inputs_fail_alone() {
    let cpu = key("1024");
    let good = inputs(&cpu, 2, 1);
    let n = cpu.n_bytes();
    let items: [&[u8]; 7] = [
        &[],
        &good[0],
        &[0; 129],
        &n,
        &good[1],
        &[0xff; 128],
        &[1; 127],
    ];
    let (device, gpu) = on_gpu(cpu.clone());
    for (results, expected) in [
        (
            gpu.raw_private_batch(&items),
            private_reference(&cpu, &good),
        ),
        (
            gpu.public_key().raw_public_batch(&items),
            public_reference(&cpu, &good),
        ),
    ] {
        assert_eq!(all(vec![results[1].clone(), results[4].clone()]), expected);
        for index in [0, 2, 6] {
            let error = error_of(&results[index]);
            assert!(matches!(error, RsaError::InputLength { expected: 128, .. }));
        }
        for index in [3, 5] {
            assert_eq!(results[index], refusal(RsaError::InputOutOfRange));
        }
    }
    assert_eq!(device.stats().gpu_bytes, 4 * 128);
}

/// Longer than a batch of the GPU, and than the life of a blinding factor.
#[test]
fn long_calls_keep_their_order() {
    let cpu = key("1024");
    let (device, gpu) = on_gpu(cpu.clone());
    let inputs = inputs(&cpu, 450, 2);
    let outputs = all(gpu.public_key().raw_public_batch(&inputs));
    assert_eq!(outputs, public_reference(&cpu, &inputs));
    assert_eq!(all(gpu.raw_private_batch(&outputs[..50])), inputs[..50]);
    assert_eq!(device.stats().gpu_bytes, 500 * 128);
}

#[test]
fn threads_share_a_key() {
    let cpu = key("1024");
    let (_, gpu) = on_gpu(cpu.clone());
    std::thread::scope(|scope| {
        for seed in 0..3 {
            let (cpu, gpu, inputs) = (&cpu, &gpu, inputs(&cpu, 2, seed));
            scope.spawn(move || {
                assert_eq!(
                    all(gpu.raw_private_batch(&inputs)),
                    private_reference(cpu, &inputs)
                );
            });
        }
    });
}

#[test]
fn bad_items_to_sign_or_encrypt_say_why() {
    let (_, key) = on_gpu(key("1024"));
    let results = key.sign_prehash_batch(&Pss::new::<Sha256>(), &[&[0; 31][..], &[0; 32]]);
    let error = error_of(&results[0]);
    assert!(matches!(
        error,
        RsaError::PrehashLength {
            len: 31,
            expected: 32,
            ..
        }
    ));
    assert!(results[1].is_ok());

    let results = key.sign_batch(&Pss::new::<Sha512>(), &[""]);
    assert_eq!(results, [refusal(RsaError::KeyTooSmall)]);

    let results = key.sign_batch(&Pkcs1v15::new_unprefixed(), &[&[0; 118][..], &[0; 117]]);
    assert!(matches!(
        error_of(&results[0]),
        RsaError::MessageTooLong { max: 117, .. }
    ));
    assert!(results[1].is_ok());

    let scheme = Oaep::new::<Sha256>();
    let results = key
        .public_key()
        .encrypt_batch(&scheme, &[&[0; 63][..], &[0; 62]]);
    assert!(matches!(
        error_of(&results[0]),
        RsaError::MessageTooLong { max: 62, .. }
    ));
    assert!(results[1].is_ok());
}

#[test]
fn a_failing_generator_is_an_error() {
    struct Broken;
    impl TryRng for Broken {
        type Error = std::fmt::Error;
        fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
            Err(std::fmt::Error)
        }
        fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
            Err(std::fmt::Error)
        }
        fn try_fill_bytes(&mut self, _: &mut [u8]) -> Result<(), Self::Error> {
            Err(std::fmt::Error)
        }
    }
    impl TryCryptoRng for Broken {}

    let (_, key) = on_gpu(key("1024"));
    let (pss, oaep) = (Pss::new::<Sha256>(), Oaep::new::<Sha256>());
    let results = key.sign_prehash_batch_with_rng(&mut Broken, &pss, &[[0; 32]]);
    assert_eq!(results, [refusal(RsaError::Rng)]);
    let results = key
        .public_key()
        .encrypt_batch_with_rng(&mut Broken, &oaep, &[""]);
    assert_eq!(results, [refusal(RsaError::Rng)]);
}

#[test]
fn every_bad_ciphertext_gives_the_same_error() {
    let (_, key) = on_gpu(key("1024"));
    let scheme = Oaep::new::<Sha256>();
    let encrypt = |scheme: &Oaep| all(key.public_key().encrypt_batch(scheme, &["text"])).remove(0);
    let good = encrypt(&scheme);
    let mut encoded = all(key.raw_private_batch(&[&good]));
    encoded[0][0] = 1;
    let items = [
        good.clone(),
        good[1..].to_vec(),
        [&[0], &good[..]].concat(),
        vec![0xff; 128],
        vec![0; 128],
        encrypt(&scheme.clone().with_label("other")),
        encrypt(&scheme.clone().with_mgf::<Sha512>()),
        all(key.public_key().raw_public_batch(&encoded)).remove(0),
    ];
    let results = key.decrypt_batch(&scheme, &items);
    assert_eq!(results[0], Ok(b"text".to_vec()));
    assert_eq!(results[1..], vec![refusal(RsaError::Decryption); 7]);
}

#[test]
fn verifications_may_mix_keys() {
    let names = [
        "1024",
        "1024-other",
        "1024-e3",
        "1025",
        "1339",
        "2048",
        "3072",
        "4096",
    ];
    let keys = names.map(key);
    let signatures = keys
        .each_ref()
        .map(|key| key.pkcs1v15_sign::<Sha256>(b"text").unwrap());
    let pairs = (0..keys.len()).flat_map(|i| (0..keys.len()).map(move |j| (j, i)));
    let (mut items, mut expected): (Vec<_>, Vec<_>) = pairs
        .map(|(key, signer)| {
            let item = (keys[key].as_public_key(), b"text", &signatures[signer]);
            (
                item,
                if key == signer {
                    Ok(())
                } else {
                    refusal(RsaError::Verification)
                },
            )
        })
        .unzip();
    items.push((keys[0].as_public_key(), b"else", &signatures[0]));
    expected.push(refusal(RsaError::Verification));

    let (device, scheme) = (Device::emulated().unwrap(), Pkcs1v15::new::<Sha256>());
    assert_eq!(
        Vc4RsaPublic::verify_mixed_batch(&device, &scheme, &items),
        expected
    );
    let prehashed: Vec<_> = items
        .iter()
        .map(|&(k, m, s)| (k, Sha256::digest(m), s))
        .collect();
    let results = Vc4RsaPublic::verify_mixed_prehash_batch(&device, &scheme, &prehashed);
    assert_eq!(results, expected);
    assert_gpu_did_the_work(&device);
}

/// Each key takes a job of its own, whose program is as long as any can be.
#[test]
fn the_longest_exponents_fit_the_memory() {
    let keys: Vec<_> = (0..40u8)
        .map(|index| boxed(&(ones(30) - 2 * index)))
        .map(|n| rsa::PublicKey::new_unchecked(n, boxed(&ones(4096))))
        .collect();
    let items: Vec<_> = keys.iter().map(|key| (key, "", [0, 0, 0, 2])).collect();
    let device = Device::emulated().unwrap();
    let results = Vc4RsaPublic::verify_mixed_batch(&device, &Pss::new::<Sha256>(), &items);
    assert_eq!(results, vec![refusal(RsaError::KeyTooSmall); keys.len()]);
    assert_gpu_did_the_work(&device);
}

#[test]
fn a_strict_device_refuses_keys_that_the_gpu_cannot_use() {
    let device = Device::emulated().unwrap();
    let (large, three_primes) = (key("4104"), three_prime_key());
    let is_too_large = |error: &RsaError| matches!(error, RsaError::KeyTooLarge { bits: 4104, .. });
    assert!(is_too_large(error_of(&Vc4Rsa::with_device(
        &device,
        large.clone()
    ))));
    let items = [(large.as_public_key(), "", [0; 513])];
    let results = Vc4RsaPublic::verify_mixed_batch(&device, &Pss::new::<Sha256>(), &items);
    assert!(is_too_large(error_of(&results[0])));
    let long_exponent = rsa::PublicKey::new_unchecked(boxed(&ones(1024)), boxed(&ones(4104)));
    let result = Vc4RsaPublic::with_device(&device, long_exponent);
    assert!(is_too_large(error_of(&result)));
    let result = Vc4Rsa::with_device(&device, three_primes);
    assert_eq!(error_of(&result), &RsaError::MultiPrimeKey);
}

#[test]
fn a_key_without_crt_values_gets_them() {
    let mut cpu = key("1024");
    cpu.clear_precomputed();
    let (device, gpu) = on_gpu(cpu.clone());
    let inputs = inputs(&cpu, 1, 3);
    assert_eq!(
        all(gpu.raw_private_batch(&inputs)),
        private_reference(&cpu, &inputs)
    );
    assert_gpu_did_the_work(&device);
}
