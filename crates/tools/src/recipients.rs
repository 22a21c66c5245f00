//! RSA keys, and the wrapping of a file's key with them.
//!
//! This runs on the CPU whatever the device. One operation gains nothing from the GPU, and the
//! writer could never notice a wrongly wrapped key.

use sha2::{Digest, Sha256};
use vc4_crypto::rsa::pkcs8::EncodePublicKey;
use vc4_crypto::rsa::traits::PublicKeyParts;
use vc4_crypto::rsa::{PrivateKey, PublicKey};
use vc4_crypto::{read_rsa_private_key, read_rsa_public_key};
use zeroize::Zeroizing;

use crate::certificate::{self, Damaged};
use crate::envelope::{Entry, Envelope, Fingerprint};
use crate::failure::{Failure, Result, cannot};
use crate::secret::Key;

const MIN_BITS: u32 = 2048;
const FILE_KEY_LEN: usize = 16;

/// Why a file gives no key for us.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadKey {
    #[error("the key has {0} bits, and at least {MIN_BITS} are needed")]
    Weak(u32),
    #[error("the file holds the keys of several owners; give each its own file and --recipient")]
    Several,
    #[error(transparent)]
    Damaged(#[from] Damaged),
    #[error(transparent)]
    File(#[from] vc4_crypto::Error),
}

pub(crate) struct Recipient(PublicKey);

impl Recipient {
    /// From a public key, a certificate or a chain of them.
    pub(crate) fn from_file(contents: &[u8]) -> Result<Self, BadKey> {
        let owners = certificate::owners_keys(contents)?;
        // A file without any is a key in DER, or else the library can say what it is.
        let first = read_rsa_public_key(owners.first().map_or(contents, Vec::as_slice))?;
        let is_first = |der: &Vec<u8>| read_rsa_public_key(&der[..]).is_ok_and(|key| key == first);
        // Whoever is left out would find that out only when the backup is needed.
        if !owners.iter().all(is_first) {
            return Err(BadKey::Several);
        }
        Self::new(first)
    }

    fn new(key: PublicKey) -> Result<Self, BadKey> {
        match key.n().bit_width() {
            bits @ ..MIN_BITS => Err(BadKey::Weak(bits)),
            _ => Ok(Self(key)),
        }
    }

    fn fingerprint(&self) -> Fingerprint {
        let key_info = self.0.to_public_key_der();
        Sha256::digest(key_info.expect("DER has room for any key").as_bytes()).into()
    }
}

/// A fresh file key, and the header that gives it to each recipient once.
pub(crate) fn wrap_new_key(recipients: &[Recipient]) -> Result<(Key, Envelope)> {
    let key = Key::generate(FILE_KEY_LEN)?;
    let mut entries = Vec::<Entry>::new();
    for public in recipients {
        let recipient = public.fingerprint();
        if entries.iter().all(|entry| entry.recipient != recipient) {
            let wrapped = public.0.oaep_encrypt::<Sha256>(key.bytes());
            let wrapped = wrapped.map_err(|why| cannot("wrap", "the file's key", why))?;
            entries.push(Entry { recipient, wrapped });
        }
    }
    Ok((key, Envelope { entries }))
}

pub(crate) struct Identity {
    key: PrivateKey,
    fingerprint: Fingerprint,
}

impl Identity {
    pub(crate) fn from_file(contents: &[u8]) -> Result<Self, BadKey> {
        let key = read_rsa_private_key(contents)?;
        let fingerprint = Recipient::new(key.to_public_key())?.fingerprint();
        Ok(Self { key, fingerprint })
    }

    /// The file key, or `None` if our entry is damaged. Fails if we have no entry.
    pub(crate) fn unwrap_key(&self, envelope: &Envelope) -> Result<Option<Key>> {
        let mut entries = envelope.entries.iter();
        let entry = entries.find(|entry| entry.recipient == self.fingerprint);
        let entry = entry.ok_or_else(|| self.not_among(&envelope.entries))?;
        let bytes = self.key.oaep_decrypt::<Sha256>(&entry.wrapped).ok();
        let bytes = bytes.map(Zeroizing::new);
        Ok(bytes.filter(|key| key.len() == FILE_KEY_LEN).map(Key::new))
    }

    fn not_among(&self, entries: &[Entry]) -> Failure {
        let hex = |fingerprint: &Fingerprint| base16ct::lower::encode_string(fingerprint);
        let failure = Failure::rejected(
            "wrong key: the file was not encrypted to this identity; or else its header is damaged",
        )
        .with_note(format_args!("this key is {}", hex(&self.fingerprint)));
        entries.iter().fold(failure, |failure, entry| {
            failure.with_note(format_args!("the file is for {}", hex(&entry.recipient)))
        })
    }
}
