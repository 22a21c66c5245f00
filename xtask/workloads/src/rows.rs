//! What each row of the speed tables measures.

use std::fmt;
use std::sync::LazyLock;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_crypto::rsa::PrivateKey;
use vc4_crypto::rsa::pkcs8::DecodePrivateKey;
use vc4_crypto::{Device, Result};

use self::Operation::*;

pub(super) const SECTOR: usize = 4096;
pub(super) const GCM_MESSAGE: usize = 16 << 10;
pub(super) const GCM_TAG: usize = 16;
/// The bytes of each stream where there are many keys.
pub const STREAM: usize = 2 << 10;
/// The size of a SHA-256 digest with its `DigestInfo`.
const SIGNED_BYTES: usize = 51;

/// Transforms a row's input into its output, in place.
pub type Call = Box<dyn FnMut(&mut Vec<u8>) -> Result<()>>;

/// What a row does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Independent blocks.
    EcbEncrypt,
    /// Independent blocks.
    EcbDecrypt,
    /// One stream with a 128-bit counter.
    Ctr,
    /// Sectors of 4096 bytes.
    XtsEncrypt,
    /// Sectors of 4096 bytes.
    XtsDecrypt,
    /// One stream.
    CbcDecrypt,
    /// One stream.
    CfbDecrypt,
    /// Messages of 16 KiB. Their tags follow the last one.
    GcmEncrypt,
    /// Messages of 16 KiB. Their tags follow the last one.
    GcmDecrypt,
    /// Streams of 2 KiB, each with a random IV and a key that the call sets up.
    CtrManyKeys,
    /// Streams of 2 KiB, each with a random IV and a key that the call sets up.
    CbcEncryptManyKeys,
    /// Raw private operations, blinded and checked.
    RsaPrivate,
    /// Raw public operations with the exponent 65537.
    RsaPublic,
    /// A PKCS#1 v1.5 signature that is alone in its call.
    RsaSignOne,
}

const AES_OPERATIONS: [(Operation, &str); 11] = [
    (EcbEncrypt, "ecb-encrypt"),
    (EcbDecrypt, "ecb-decrypt"),
    (Ctr, "ctr"),
    (XtsEncrypt, "xts-encrypt"),
    (XtsDecrypt, "xts-decrypt"),
    (CbcDecrypt, "cbc-decrypt"),
    (CfbDecrypt, "cfb-decrypt"),
    (GcmEncrypt, "gcm-encrypt"),
    (GcmDecrypt, "gcm-decrypt"),
    (CtrManyKeys, "ctr-many-keys"),
    (CbcEncryptManyKeys, "cbc-encrypt-many-keys"),
];

/// An operation with a key size. It prints as its name, such as `aes128-ctr`.
///
/// The *amount* of a call is its bytes of payload for a block cipher, and its operations for RSA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// What it does.
    pub operation: Operation,
    /// The size of the key or the RSA modulus.
    pub bits: usize,
    /// The cipher of src/iso/list.rs that takes the place of AES, by the start of its rows' names.
    pub iso: Option<&'static str>,
}

impl Row {
    /// Whether the DRM path has kernels for it.
    pub fn has_shaders(self) -> bool {
        self.iso.is_none() && self.operation != CbcEncryptManyKeys
    }

    /// A row of AES or RSA.
    pub const fn new(operation: Operation, bits: usize) -> Self {
        Self {
            operation,
            bits,
            iso: None,
        }
    }

    /// Every row of AES and RSA, in the order of the tables.
    pub fn all() -> Vec<Self> {
        let mut rows = Vec::new();
        for bits in [128, 192, 256] {
            rows.extend(AES_OPERATIONS.map(|(operation, _)| Self::new(operation, bits)));
        }
        rows.retain(|row| row.bits != 192 || !matches!(row.operation, XtsEncrypt | XtsDecrypt));
        for operation in [RsaPrivate, RsaPublic] {
            rows.extend([1024, 2048, 3072, 4096].map(|bits| Self::new(operation, bits)));
        }
        rows.push(Self::new(RsaSignOne, 2048));
        rows
    }

    /// Every row of the further ciphers, if they are built.
    pub fn iso() -> Vec<Self> {
        #[cfg(feature = "iso-ciphers")]
        return super::iso::rows();
        #[cfg(not(feature = "iso-ciphers"))]
        Vec::new()
    }

    /// The row with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all()
            .into_iter()
            .chain(Self::iso())
            .find(|row| row.to_string() == name)
    }

    /// Whether amounts count operations, not bytes.
    pub fn is_rsa(self) -> bool {
        matches!(self.operation, RsaPrivate | RsaPublic | RsaSignOne)
    }

    /// The amount at which the row's speed is quoted.
    pub fn amount(self) -> usize {
        match self.operation {
            RsaSignOne => 1,
            RsaPrivate | RsaPublic => 96,
            _ => 2 << 20,
        }
    }

    /// Seeded input for a call.
    pub fn input(self, amount: usize) -> Result<Vec<u8>> {
        let size = self.bits / 8;
        let len = match self.operation {
            RsaSignOne => amount * SIGNED_BYTES,
            RsaPrivate | RsaPublic => amount * size,
            _ => amount,
        };
        let mut data = random(0, len);
        match self.operation {
            RsaPrivate | RsaPublic => data.iter_mut().step_by(size).for_each(|top| *top >>= 1),
            GcmDecrypt => {
                let operation = GcmEncrypt;
                Self { operation, ..self }.call(&Device::cpu())?(&mut data)?;
            }
            _ => {}
        }
        Ok(data)
    }

    pub(super) fn rsa_key(self) -> PrivateKey {
        let pem = match self.bits {
            1024 => include_str!("../../../tests/rsa/keys/1024.pem"),
            2048 => include_str!("../../../tests/rsa/keys/2048.pem"),
            3072 => include_str!("../../../tests/rsa/keys/3072.pem"),
            _ => include_str!("../../../tests/rsa/keys/4096.pem"),
        };
        PrivateKey::from_pkcs8_pem(pem).expect("the test keys are valid")
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.bits;
        let aes = AES_OPERATIONS.iter().find(|(op, _)| *op == self.operation);
        f.pad(&match (aes, self.operation) {
            (Some((_, name)), _) => match self.iso {
                Some(cipher) => format!("{cipher}-{name}"),
                None => format!("aes{bits}-{name}"),
            },
            (_, RsaPrivate) => format!("rsa{bits}-private"),
            (_, RsaPublic) => format!("rsa{bits}-public"),
            _ => format!("rsa{bits}-sign-one"),
        })
    }
}

/// The seeded key of a stream: up to 64 bytes.
pub(super) fn key(stream: usize, len: usize) -> &'static [u8] {
    const EACH: usize = 64 + 16;
    const COUNT: usize = 1024;
    static SECRETS: LazyLock<Vec<u8>> = LazyLock::new(|| random(1, COUNT * EACH));
    &SECRETS[stream % COUNT * EACH..][..len]
}

pub(super) fn iv(stream: usize) -> &'static [u8] {
    &key(stream, 64 + 16)[64..]
}

pub(super) fn nonce(message: usize) -> &'static [u8] {
    &iv(message)[..12]
}

/// A slice as the array that it fills.
pub(super) fn array<'a, T: TryFrom<&'a [u8], Error: fmt::Debug>>(bytes: &'a [u8]) -> T {
    bytes.try_into().expect("the length is right")
}

/// The payload's length in GCM output of `len` bytes.
pub(super) fn without_tags(len: usize) -> usize {
    len - len.div_ceil(GCM_MESSAGE + GCM_TAG) * GCM_TAG
}

fn random(seed: u64, len: usize) -> Vec<u8> {
    // The spare room lets GCM append its tags without a copy.
    let mut bytes = Vec::with_capacity(len + len.div_ceil(GCM_MESSAGE) * GCM_TAG);
    bytes.resize(len, 0);
    ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}
