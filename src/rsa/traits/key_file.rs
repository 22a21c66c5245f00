//! Decodes private keys, with those that `rsa` can hold but will not read.

use crypto_bigint::BoxedUint;
use rsa::PrivateKey;
use rsa::pkcs1::{self, DecodeRsaPrivateKey, RsaPrivateKeyRef, UintRef};
use rsa::pkcs8::der::Decode;
use rsa::pkcs8::{self, PrivateKeyInfoRef};

/// A key whose primes may be unbalanced, or more than two.
pub(super) struct AnyPrivateKey(pub(super) PrivateKey);

impl DecodeRsaPrivateKey for AnyPrivateKey {
    fn from_pkcs1_der(der: &[u8]) -> pkcs1::Result<Self> {
        PrivateKey::from_pkcs1_der(der)
            .or_else(|error| with_any_primes(der).ok_or(error))
            .map(Self)
    }
}

impl TryFrom<PrivateKeyInfoRef<'_>> for AnyPrivateKey {
    type Error = pkcs8::Error;

    fn try_from(info: PrivateKeyInfoRef<'_>) -> pkcs8::Result<Self> {
        let der = (info.algorithm == pkcs1::ALGORITHM_ID).then_some(info.private_key.as_bytes());
        PrivateKey::try_from(info)
            .or_else(|error| der.and_then(with_any_primes).ok_or(error))
            .map(Self)
    }
}

fn with_any_primes(der: &[u8]) -> Option<PrivateKey> {
    let key = RsaPrivateKeyRef::from_der(der).ok()?;
    let bits = u32::try_from(key.modulus.as_bytes().len())
        .ok()?
        .checked_mul(8)?;
    let number = |part: UintRef<'_>| BoxedUint::from_be_slice(part.as_bytes(), bits).ok();
    let others = key
        .other_prime_infos
        .iter()
        .flatten()
        .map(|other| other.prime);
    let primes = [key.prime1, key.prime2].into_iter().chain(others);
    PrivateKey::from_components_with_wide_primes(
        number(key.modulus)?,
        BoxedUint::from_be_slice_vartime(key.public_exponent.as_bytes()),
        number(key.private_exponent)?,
        primes.map(number).collect::<Option<_>>()?,
    )
    .ok()
}

#[cfg(test)]
mod tests {
    use rsa::pkcs8::{DecodePrivateKey, SecretDocument};
    use rsa::traits::PrivateKeyParts;

    use super::*;

    const THREE_PRIMES: &str = include_str!("../../../tests/rsa/keys/1024-three-primes.pem");

    #[test]
    fn three_primes_load() {
        let AnyPrivateKey(key) = AnyPrivateKey::from_pkcs8_pem(THREE_PRIMES).unwrap();
        assert_eq!(key.primes().len(), 3);
    }

    #[test]
    fn the_parts_must_still_fit_together() {
        let (_, document) = SecretDocument::from_pem(THREE_PRIMES).unwrap();
        let mut der = document.as_bytes().to_vec();
        let inside_modulus = 100;
        der[inside_modulus] ^= 1;
        assert!(AnyPrivateKey::from_pkcs8_der(&der).is_err());
    }
}
