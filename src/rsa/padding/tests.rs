//! Seeded property tests of the encodings, with no exponentiation in the way.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use rand_chacha::ChaCha8Rng;
use rand_core::SeedableRng;
use sha1::Sha1;
use sha2::{Sha256, Sha512};

use super::hasher::Hasher;
use super::*;

fn rng() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

fn flipped(bytes: &[u8], bit: Index) -> Bytes {
    let (mut bytes, bit) = (bytes.to_vec(), bit.index(8 * bytes.len()));
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes.into()
}

/// The encoding is accepted, and is not with a bit flipped or for another message.
fn check_signature(
    scheme: &impl SignaturePadding,
    bits: usize,
    flip: Index,
) -> Result<(), RsaError> {
    let prehash = scheme.prehash(&[b"message"]);
    let encoded = scheme.encode(&mut rng(), &prehash, bits)?;
    assert_eq!(encoded.len(), bits.div_ceil(8));
    assert_eq!(encoded[0] >> ((bits - 1) % 8), 0, "not below the modulus");
    assert_eq!(scheme.verify(&prehash, &encoded, bits), Ok(()));
    let refused = Err(RsaError::Verification);
    assert_eq!(
        scheme.verify(&prehash, &flipped(&encoded, flip), bits),
        refused
    );
    assert_eq!(
        scheme.verify(&flipped(&prehash, flip), &encoded, bits),
        refused
    );
    Ok(())
}

/// An OAEP encoding with SHA-1 of a data block that may be malformed.
fn masked(lead: u8, label: &[u8], padded: &[u8]) -> Bytes {
    let hasher = Hasher::new::<Sha1>();
    let (mut seed, mut block) = ([7; 20], [&hasher.hash(&[label]), padded].concat());
    hasher.mask(&seed, &mut block);
    hasher.mask(&block, &mut seed);
    [&[lead], &seed[..], &block].concat().into()
}

proptest! {
    #![proptest_config(Config {
        cases: 1000,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    })]

    #[test]
    fn pkcs1v15_fits_or_is_refused(bits in 1..1100usize, flip: Index) {
        let result = check_signature(&Pkcs1v15::new::<Sha256>(), bits, flip);
        let fits = bits.div_ceil(8) >= 11 + 19 + 32;
        prop_assert_eq!(result.err(), (!fits).then_some(RsaError::KeyTooSmall));
    }

    #[test]
    fn pss_fits_or_is_refused(bits in 1..1100usize, salt_len in 0..80usize, flip: Index) {
        let scheme = Pss::new::<Sha256>().with_mgf::<Sha1>().with_salt_len(salt_len);
        let fits = (bits - 1).div_ceil(8) >= 32 + salt_len + 2;
        for scheme in [scheme.clone(), scheme.with_auto_salt_len()] {
            let result = check_signature(&scheme, bits, flip);
            prop_assert_eq!(result.err(), (!fits).then_some(RsaError::KeyTooSmall));
        }
    }

    #[test]
    fn pss_checks_the_salt_length_unless_told_not_to(used in 0..4usize, expected in 0..4usize) {
        let scheme = |salt_len| Pss::new::<Sha1>().with_salt_len(salt_len);
        let encoded = scheme(used).encode(&mut rng(), &[0; 20], 1024).unwrap();
        let accepts = |scheme: Pss| scheme.verify(&[0; 20], &encoded, 1024).is_ok();
        prop_assert_eq!(accepts(scheme(expected)), used == expected);
        prop_assert!(accepts(scheme(expected).with_auto_salt_len()));
    }

    #[test]
    fn oaep_fits_or_is_refused(size in 1..300usize, message in vec(0..3u8, 0..150), flip: Index) {
        let scheme = Oaep::new::<Sha512>().with_mgf::<Sha1>().with_label("label");
        let encoded = scheme.encode(&mut rng(), &message, size);
        prop_assert_eq!(encoded.is_ok(), size >= 2 * 64 + 2 + message.len());
        if let Ok(encoded) = encoded {
            prop_assert_eq!(scheme.decode(flipped(&encoded, flip)), Err(RsaError::Decryption));
            prop_assert_eq!(scheme.decode(encoded), Ok(message));
        }
    }

    #[test]
    fn oaep_agrees_with_a_plain_parser(
        lead in prop_oneof![4 => Just(0), 1 => any::<u8>()],
        label in vec(any::<u8>(), 0..2),
        padded in vec(0..3u8, 0..6),
    ) {
        let zeros = padded.iter().take_while(|&&byte| byte == 0).count();
        let expected = match (lead, &label[..], &padded[zeros..]) {
            (0, [], [1, message @ ..]) => Ok(message.to_vec()),
            _ => Err(RsaError::Decryption),
        };
        prop_assert_eq!(Oaep::new::<Sha1>().decode(masked(lead, &label, &padded)), expected);
    }

    #[test]
    fn noise_is_refused(noise in vec(any::<u8>(), 1..200), spare_bits in 0..8usize, salt_len: usize) {
        let bits = 8 * noise.len() - spare_bits;
        let pss = Pss::new::<Sha1>().with_salt_len(salt_len);
        prop_assert!(pss.verify(&[0; 20], &noise, bits).is_err());
        prop_assert!(Pkcs1v15::new::<Sha1>().verify(&[0; 20], &noise, bits).is_err());
        prop_assert_eq!(Oaep::new::<Sha1>().decode(noise.into()), Err(RsaError::Decryption));
    }
}
