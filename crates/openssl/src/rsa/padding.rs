//! A context's padding settings, in the terms of `vc4-crypto`.

use std::ffi::CStr;

use sha1::Sha1;
use sha2::digest::Digest;
use sha2::digest::const_oid::AssociatedOid;
use sha2::digest::typenum::Unsigned;
use sha2::{Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};
use sha3::{Sha3_224, Sha3_256, Sha3_384, Sha3_512};
use vc4_crypto::{Oaep, Pkcs1v15, Pss};

use super::Operation;
use crate::error::Result;
use crate::ffi::builtin::{BuiltinContext, Library};
use crate::ffi::params::Answers;
use crate::ffi::{evp, sys};

static HASHES: [Hash; 11] = [
    Hash::new::<Sha256>(c"SHA2-256"),
    Hash::new::<Sha384>(c"SHA2-384"),
    Hash::new::<Sha512>(c"SHA2-512"),
    Hash::new::<Sha1>(c"SHA1"),
    Hash::new::<Sha224>(c"SHA2-224"),
    Hash::new::<Sha512_224>(c"SHA2-512/224"),
    Hash::new::<Sha512_256>(c"SHA2-512/256"),
    Hash::new::<Sha3_224>(c"SHA3-224"),
    Hash::new::<Sha3_256>(c"SHA3-256"),
    Hash::new::<Sha3_384>(c"SHA3-384"),
    Hash::new::<Sha3_512>(c"SHA3-512"),
];

/// A hash function, as the ways to make each scheme use it.
pub(super) struct Hash {
    name: &'static CStr,
    len: usize,
    pkcs1v15: fn() -> Pkcs1v15,
    pss: fn() -> Pss,
    pss_mask: fn(Pss) -> Pss,
    oaep: fn() -> Oaep,
    oaep_mask: fn(Oaep) -> Oaep,
}

impl Hash {
    const fn new<D: Digest + AssociatedOid>(name: &'static CStr) -> Self {
        Self {
            name,
            len: D::OutputSize::USIZE,
            pkcs1v15: Pkcs1v15::new::<D>,
            pss: Pss::new::<D>,
            pss_mask: Pss::with_mgf::<D>,
            oaep: Oaep::new::<D>,
            oaep_mask: Oaep::with_mgf::<D>,
        }
    }

    fn named(name: &CStr, library: &Library) -> Result<Option<&'static Self>> {
        if name.is_empty() {
            return Ok(None);
        }
        Ok(Self::of(&evp::Digest::fetch(library, name)?))
    }

    pub(super) fn of(digest: &evp::Digest) -> Option<&'static Self> {
        HASHES.iter().find(|hash| digest.is(hash.name))
    }
}

pub(super) enum Padding {
    None,
    Pkcs1v15(Pkcs1v15Settings),
    Pss(PssSettings),
    Oaep(OaepSettings),
}

impl Padding {
    /// `None` for settings that are left to OpenSSL.
    pub(super) fn read(
        context: &BuiltinContext,
        operation: Operation,
        library: &Library,
    ) -> Result<Option<Self>> {
        // Ciphers know these three parameters by the same names.
        let mode = context.integer(sys::OSSL_SIGNATURE_PARAM_PAD_MODE)?;
        let digest = context.text(sys::OSSL_SIGNATURE_PARAM_DIGEST)?;
        let hashes = || -> Result<_> {
            let mask = context.text(sys::OSSL_SIGNATURE_PARAM_MGF1_DIGEST)?;
            Ok(Hash::named(&digest, library)?.zip(Hash::named(&mask, library)?))
        };
        let signs = matches!(operation, Operation::Sign | Operation::Verify);
        let encrypts = matches!(operation, Operation::Encrypt | Operation::Decrypt);
        Ok(match mode {
            sys::RSA_NO_PADDING if encrypts || digest.is_empty() => Some(Self::None),
            sys::RSA_PKCS1_PADDING if signs => {
                let hash = Hash::named(&digest, library)?;
                (hash.is_some() || digest.is_empty())
                    .then_some(Self::Pkcs1v15(Pkcs1v15Settings(hash)))
            }
            sys::RSA_PKCS1_PSS_PADDING if signs => {
                let salt = Salt::parse(&context.text(sys::OSSL_SIGNATURE_PARAM_PSS_SALTLEN)?);
                let settings = hashes()?.zip(salt);
                settings.map(|((hash, mask), salt)| Self::Pss(PssSettings { hash, mask, salt }))
            }
            sys::RSA_PKCS1_OAEP_PADDING if encrypts => {
                let label = context.borrowed_octets(sys::OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL)?;
                hashes()?.map(|(hash, mask)| Self::Oaep(OaepSettings { hash, mask, label }))
            }
            _ => None,
        })
    }
}

/// Without a hash, the data is signed as it is.
pub(super) struct Pkcs1v15Settings(Option<&'static Hash>);

impl Pkcs1v15Settings {
    pub(super) fn scheme(&self) -> Pkcs1v15 {
        self.0
            .map_or_else(Pkcs1v15::new_unprefixed, |hash| (hash.pkcs1v15)())
    }
}

pub(super) struct PssSettings {
    hash: &'static Hash,
    mask: &'static Hash,
    salt: Salt,
}

impl PssSettings {
    pub(super) fn scheme(&self, modulus_bits: usize) -> Pss {
        let pss = (self.mask.pss_mask)((self.hash.pss)());
        let most = (modulus_bits - 1)
            .div_ceil(8)
            .saturating_sub(self.hash.len + 2);
        match self.salt {
            Salt::Bytes(len) => pss.with_salt_len(len),
            Salt::Digest => pss.with_salt_len(self.hash.len),
            Salt::Max => pss.with_salt_len(most),
            Salt::Auto => pss.with_salt_len(most).with_auto_salt_len(),
            Salt::AutoDigestMax => pss
                .with_salt_len(most.min(self.hash.len))
                .with_auto_salt_len(),
        }
    }
}

/// The salt lengths of EVP_SIGNATURE-RSA(7).
#[derive(Clone, Copy)]
enum Salt {
    Bytes(usize),
    Digest,
    Max,
    Auto,
    AutoDigestMax,
}

impl Salt {
    fn parse(text: &CStr) -> Option<Self> {
        let words = [
            (sys::OSSL_PKEY_RSA_PSS_SALT_LEN_DIGEST, Self::Digest),
            (sys::OSSL_PKEY_RSA_PSS_SALT_LEN_MAX, Self::Max),
            (sys::OSSL_PKEY_RSA_PSS_SALT_LEN_AUTO, Self::Auto),
            // The default since 3.1, and so not in the bindings.
            (c"auto-digestmax", Self::AutoDigestMax),
        ];
        let word = words.into_iter().find(|&(word, _)| word == text);
        word.map(|(_, salt)| salt)
            .or_else(|| text.to_str().ok()?.parse().ok().map(Self::Bytes))
    }
}

pub(super) struct OaepSettings {
    hash: &'static Hash,
    mask: &'static Hash,
    label: Vec<u8>,
}

impl OaepSettings {
    pub(super) fn scheme(&self) -> Oaep {
        (self.mask.oaep_mask)((self.hash.oaep)()).with_label(&self.label)
    }
}
