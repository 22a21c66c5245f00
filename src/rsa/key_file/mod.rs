//! Reads RSA keys from files as people have them.

mod container;
pub(super) mod numbers;

use std::io::Read;

use rsa::pkcs1::{self, RsaPrivateKeyRef, RsaPublicKeyRef};
use rsa::pkcs8::PrivateKeyInfoRef;
use rsa::pkcs8::der::{self, Decode};
use rsa::pkcs8::spki::{AlgorithmIdentifierRef, ObjectIdentifier, SubjectPublicKeyInfoRef};
use rsa::{PrivateKey, PublicKey};
use zeroize::Zeroizing;

use self::container::{Kind, Object};
use crate::error::{KeyFileError, Result};

/// Room for a key behind a system's whole bundle of certificates.
const MAX_FILE_BYTES: usize = 1 << 20;
const RSASSA_PSS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.10");

/// Reads the first private key of a file: PKCS#8 or PKCS#1, in PEM or DER, and not encrypted.
///
/// Certificates and text around a PEM key are ignored, and so is its layout. The key may have
/// unbalanced primes, or more than two.
///
/// ```
/// use vc4_crypto::{Device, Vc4Rsa, read_rsa_private_key};
///
/// let path = "key.pem";
/// # let path = "tests/rsa/keys/1024.pem";
/// let device = Device::shared()?;
/// let key = read_rsa_private_key(std::fs::File::open(path)?)?;
/// let key = Vc4Rsa::with_device(&device, key)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// A [`KeyFileError`] names the cause. The limits are 1 MiB of file, 16,384 bits of modulus,
/// 33 bits of public exponent and 16 primes, and they are checked before any arithmetic. The `pkcs1`
/// and `pkcs8` decoding traits of our key types have the same limits on keys, but take only strict
/// PEM, and can give the cause only to the log.
pub fn read_rsa_private_key(file: impl Read) -> Result<PrivateKey> {
    let Object { kind, der } = choose(file, |kind| !is_public(kind))?;
    let key = match kind {
        Kind::Pkcs1Private => numbers::private_key(&decode(&der?)?),
        Kind::Pkcs8Private => {
            let der = der?;
            let info: PrivateKeyInfoRef<'_> = decode(&der)?;
            check_algorithm(&info.algorithm)?;
            let parts: RsaPrivateKeyRef<'_> = decode(info.private_key.as_bytes())?;
            numbers::private_key(&parts)
        }
        Kind::EncryptedPrivate => Err(KeyFileError::Encrypted),
        Kind::OpenSshPrivate => Err(wrong_kind(
            "an OpenSSH key",
            "`ssh-keygen -p -m PKCS8 -f COPY` converts a copy of it",
        )),
        Kind::Pkcs12 => Err(wrong_kind(
            "a PKCS#12 bundle",
            "`openssl pkcs12 -nodes -in FILE` extracts its key",
        )),
        Kind::OtherPrivate => Err(NOT_RSA),
        Kind::Pkcs1Public | Kind::SubjectPublicKeyInfo => {
            Err(wrong_kind("a public key", "the private key is needed"))
        }
        Kind::Certificate => Err(wrong_kind("a certificate", "its private key is needed")),
    };
    Ok(key?)
}

/// Reads the first public key of a file, as [`read_rsa_private_key`] reads a private one.
///
/// # Errors
/// As for a private key. A public key must also have at least 1,024 bits.
pub fn read_rsa_public_key(file: impl Read) -> Result<PublicKey> {
    let Object { kind, der } = choose(file, |kind| is_public(kind) && kind != Kind::Certificate)?;
    let key = match kind {
        Kind::Pkcs1Public => numbers::public_key(&decode(&der?)?),
        Kind::SubjectPublicKeyInfo => {
            let der = der?;
            let info: SubjectPublicKeyInfoRef<'_> = decode(&der)?;
            check_algorithm(&info.algorithm)?;
            let bytes = info.subject_public_key.as_bytes().ok_or(MALFORMED)?;
            let parts: RsaPublicKeyRef<'_> = decode(bytes)?;
            numbers::public_key(&parts)
        }
        Kind::Certificate => Err(wrong_kind(
            "a certificate",
            "`openssl x509 -pubkey -noout -in FILE` extracts its public key",
        )),
        _ => Err(wrong_kind(
            "a private key",
            "`openssl pkey -pubout -in FILE` gives its public key",
        )),
    };
    Ok(key?)
}

const MALFORMED: KeyFileError = KeyFileError::Damaged("its contents are not what its label says");
pub(super) const NOT_RSA: KeyFileError =
    wrong_kind("a key of another algorithm", "an RSA key is needed");

const fn wrong_kind(found: &'static str, remedy: &'static str) -> KeyFileError {
    KeyFileError::WrongKind { found, remedy }
}

fn is_public(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Pkcs1Public | Kind::SubjectPublicKeyInfo | Kind::Certificate
    )
}

/// The first object that is wanted, or else the first of all, which explains the refusal.
fn choose(file: impl Read, is_wanted: fn(Kind) -> bool) -> Result<Object, KeyFileError> {
    // With all of its room from the start, the buffer leaves no copy behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_FILE_BYTES + 64));
    let read = file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    let len = read.map_err(|error| KeyFileError::Unreadable {
        kind: error.kind(),
        message: error.to_string(),
    })?;
    if len > MAX_FILE_BYTES {
        let max = MAX_FILE_BYTES;
        return Err(KeyFileError::TooLong { max });
    }
    let objects = container::objects(&bytes).into_iter();
    let best = objects.min_by_key(|object| !is_wanted(object.kind));
    best.ok_or(KeyFileError::NoKey)
}

fn decode<'a, T: Decode<'a>>(der: &'a [u8]) -> Result<T, KeyFileError> {
    T::from_der(der).map_err(|_| MALFORMED)
}

/// Parameters on an RSA-PSS key restrict its use, which our key types cannot enforce.
pub(super) fn check_algorithm(algorithm: &AlgorithmIdentifierRef<'_>) -> Result<(), KeyFileError> {
    let parameters = algorithm.parameters;
    match algorithm.oid {
        pkcs1::ALGORITHM_OID if parameters.is_none_or(der::AnyRef::is_null) => Ok(()),
        pkcs1::ALGORITHM_OID => Err(MALFORMED),
        RSASSA_PSS if parameters.is_none() => Ok(()),
        RSASSA_PSS => Err(wrong_kind(
            "an RSA-PSS key that is restricted to certain parameters",
            "an unrestricted key is needed",
        )),
        _ => Err(NOT_RSA),
    }
}
