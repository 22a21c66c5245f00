//! From a key's decoded numbers to a key. Every limit is checked before any arithmetic.

use crypto_bigint::BoxedUint;
use rsa::pkcs1::{RsaPrivateKeyRef, RsaPublicKeyRef, UintRef};
use rsa::{PrivateKey, PublicKey};

use crate::error::KeyFileError;

/// OpenSSL's limit too.
const MAX_BITS: usize = 16_384;
/// OpenSSL makes at most 5.
const MAX_PRIMES: usize = 16;
const MAX_EXPONENT_BITS: usize = PublicKey::MAX_PUB_EXPONENT.ilog2() as usize + 1;
/// The product of the two smallest odd primes, 15, has this many.
const MIN_PRIVATE_BITS: usize = 4;

const MISFIT: KeyFileError = KeyFileError::Damaged("its numbers do not fit together");

/// Also takes unbalanced primes, or more than two, which `rsa` can hold but will not read.
pub(crate) fn private_key(parts: &RsaPrivateKeyRef<'_>) -> Result<PrivateKey, KeyFileError> {
    let others = parts.other_prime_infos.iter().flatten();
    let mut primes = vec![parts.prime1, parts.prime2];
    primes.extend(others.map(|other| other.prime));
    let (count, max) = (primes.len(), MAX_PRIMES);
    if count > max {
        return Err(KeyFileError::TooManyPrimes { count, max });
    }
    let (n, e) = public_numbers(&parts.public_key(), MIN_PRIVATE_BITS)?;
    let d = number(parts.private_exponent, bits(parts.modulus))?;

    // Wide primes are held at the modulus's width, so that their lengths decide no time.
    let half = bits(parts.modulus).div_ceil(2);
    let is_balanced = primes.iter().all(|&prime| bits(prime) <= half);
    let primes = primes
        .iter()
        .map(|&prime| number(prime, bits(parts.modulus)));
    let primes = primes.collect::<Result<_, _>>()?;
    if is_balanced {
        PrivateKey::from_components(n, e, d, primes)
    } else {
        PrivateKey::from_components_with_wide_primes(n, e, d, primes)
    }
    .map_err(|_| MISFIT)
}

pub(crate) fn public_key(parts: &RsaPublicKeyRef<'_>) -> Result<PublicKey, KeyFileError> {
    let (n, e) = public_numbers(parts, PublicKey::MIN_SIZE)?;
    PublicKey::new_with_size_limits(n, e, PublicKey::MIN_SIZE..=MAX_BITS).map_err(|_| MISFIT)
}

/// The modulus and the public exponent.
fn public_numbers(
    parts: &RsaPublicKeyRef<'_>,
    min: usize,
) -> Result<(BoxedUint, BoxedUint), KeyFileError> {
    let (n, e) = (parts.modulus, parts.public_exponent);
    if !(min..=MAX_BITS).contains(&bits(n)) {
        let (bits, max) = (bits(n), MAX_BITS);
        return Err(KeyFileError::ModulusSize { bits, min, max });
    }
    if bits(e) > MAX_EXPONENT_BITS {
        let (bits, max) = (bits(e), MAX_EXPONENT_BITS);
        return Err(KeyFileError::ExponentSize { bits, max });
    }
    Ok((number(n, bits(n))?, number(e, bits(e))?))
}

fn bits(part: UintRef<'_>) -> usize {
    let bytes = part.as_bytes();
    let unused = bytes.first().map_or(0, |top| top.leading_zeros());
    8 * bytes.len() - unused as usize
}

/// The number, held in `width` bits. A longer one is refused unread.
fn number(part: UintRef<'_>, width: usize) -> Result<BoxedUint, KeyFileError> {
    let width = width.max(1).next_multiple_of(8) as u32;
    BoxedUint::from_be_slice(part.as_bytes(), width).map_err(|_| MISFIT)
}
