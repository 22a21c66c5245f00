//! Messages with the answers of the `aes-gcm` crate.

use aes_gcm::AesGcm;
use vc4_crypto::aead::{AeadInOut, KeyInit};
use vc4_crypto::cipher::consts::{U1, U12, U16, U17, U4096};
use vc4_crypto::{AesKeySize, Device, Error, GcmMessage, ModeError, Vc4Aes128Gcm, Vc4AesGcm};

use crate::support::*;

pub(crate) const NONCE_LENS: [usize; 5] = [12, 1, 16, 17, 4096];

/// More than two stages hold.
pub(crate) const LONG: usize = 1_500_005;

pub(crate) const FORGED: Error = Error::Mode(ModeError::Authentication);

/// The key of [`Case::new`].
pub(crate) const KEY: [u8; 16] = *b"sixteen byte key";

pub(crate) fn cipher(device: &Device) -> Vc4Aes128Gcm {
    Vc4Aes128Gcm::with_device(device, &KEY.into()).unwrap()
}

pub(crate) fn cipher_with<K: AesKeySize>(device: &Device, key: &[u8]) -> Vc4AesGcm<K> {
    Vc4AesGcm::with_device(device, key.try_into().unwrap()).unwrap()
}

/// The lengths of a nonce, the associated data and the payload.
pub(crate) type Shape = (usize, usize, usize);

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) nonce: Vec<u8>,
    pub(crate) associated_data: Vec<u8>,
    pub(crate) plaintext: Vec<u8>,
    pub(crate) ciphertext: Vec<u8>,
    pub(crate) tag: Vec<u8>,
}

impl Case {
    pub(crate) fn new(shape: Shape, seed: u64) -> Self {
        Self::with_key(&KEY, shape, seed)
    }

    pub(crate) fn many(shapes: impl IntoIterator<Item = Shape>) -> Vec<Self> {
        (0..)
            .zip(shapes)
            .map(|(seed, shape)| Self::new(shape, seed))
            .collect()
    }

    pub(crate) fn with_key(key: &[u8], (nonce, associated, payload): Shape, seed: u64) -> Self {
        let mut bytes = random_bytes(seed, nonce + associated + payload);
        let plaintext = bytes.split_off(nonce + associated);
        let associated_data = bytes.split_off(nonce);
        Self::of(key, bytes, associated_data, plaintext)
    }

    pub(crate) fn of(
        key: &[u8],
        nonce: Vec<u8>,
        associated_data: Vec<u8>,
        plaintext: Vec<u8>,
    ) -> Self {
        let mut case = Self {
            nonce,
            associated_data,
            ciphertext: plaintext.clone(),
            plaintext,
            tag: Vec::new(),
        };
        with_key_size!(key.len(), |K, Aes| match case.nonce.len() {
            1 => case.solve::<AesGcm<Aes, U1>>(key),
            12 => case.solve::<AesGcm<Aes, U12>>(key),
            16 => case.solve::<AesGcm<Aes, U16>>(key),
            17 => case.solve::<AesGcm<Aes, U17>>(key),
            _ => case.solve::<AesGcm<Aes, U4096>>(key),
        });
        case
    }

    fn solve<C: KeyInit + AeadInOut>(&mut self, key: &[u8]) {
        let nonce = self.nonce[..].try_into().unwrap();
        let buffer = self.ciphertext.as_mut_slice().into();
        let reference = C::new_from_slice(key).unwrap();
        let tag = reference.encrypt_inout_detached(nonce, &self.associated_data, buffer);
        self.tag = tag.unwrap().to_vec();
    }

    pub(crate) fn shape(&self) -> Shape {
        (
            self.nonce.len(),
            self.associated_data.len(),
            self.plaintext.len(),
        )
    }

    pub(crate) fn message<'a>(&'a self, buffer: &'a mut [u8]) -> GcmMessage<'a> {
        GcmMessage {
            nonce: &self.nonce,
            associated_data: &self.associated_data,
            buffer,
        }
    }

    /// Encrypts and decrypts in a buffer that starts `offset` bytes off its alignment.
    #[track_caller]
    pub(crate) fn check<K: AesKeySize>(&self, gcm: &Vc4AesGcm<K>, offset: usize) {
        let mut storage = [&vec![0; offset][..], &self.plaintext].concat();
        let buffer = &mut storage[offset..];
        let tag = gcm
            .try_encrypt(&self.nonce, &self.associated_data, buffer)
            .unwrap();
        assert_same(buffer, &self.ciphertext, self.shape());
        assert_eq!(tag[..], self.tag, "{:?}", self.shape());
        gcm.try_decrypt(&self.nonce, &self.associated_data, buffer, &tag)
            .unwrap();
        assert_same(buffer, &self.plaintext, self.shape());
    }
}

/// What a batch call made of each message.
pub(crate) type Outcomes<T> = Vec<(Result<T, Error>, Vec<u8>)>;

pub(crate) fn encrypt_all<K: AesKeySize>(gcm: &Vc4AesGcm<K>, cases: &[Case]) -> Outcomes<Vec<u8>> {
    let mut buffers: Vec<_> = cases.iter().map(|case| case.plaintext.clone()).collect();
    let messages = cases.iter().zip(&mut buffers);
    let tags = gcm.encrypt_batch(messages.map(|(case, buffer)| case.message(buffer)));
    assert_eq!(tags.len(), cases.len());
    let tags = tags.into_iter().map(|tag| tag.map(|tag| tag.to_vec()));
    tags.zip(buffers).collect()
}

pub(crate) fn decrypt_all<K: AesKeySize>(gcm: &Vc4AesGcm<K>, cases: &[Case]) -> Outcomes<()> {
    let mut buffers: Vec<_> = cases.iter().map(|case| case.ciphertext.clone()).collect();
    let messages = cases.iter().zip(&mut buffers);
    let results =
        gcm.decrypt_batch(messages.map(|(case, buffer)| (case.message(buffer), &case.tag[..])));
    assert_eq!(results.len(), cases.len());
    results.into_iter().zip(buffers).collect()
}

#[track_caller]
pub(crate) fn check_encryption<K: AesKeySize>(gcm: &Vc4AesGcm<K>, cases: &[Case]) {
    for (case, (tag, buffer)) in cases.iter().zip(encrypt_all(gcm, cases)) {
        assert_same(&buffer, &case.ciphertext, case.shape());
        assert_eq!(tag.as_ref(), Ok(&case.tag), "{:?}", case.shape());
    }
}

#[track_caller]
pub(crate) fn check_decryption<K: AesKeySize>(gcm: &Vc4AesGcm<K>, cases: &[Case]) {
    for (case, (result, buffer)) in cases.iter().zip(decrypt_all(gcm, cases)) {
        assert_eq!(result, Ok(()), "{:?}", case.shape());
        assert_same(&buffer, &case.plaintext, case.shape());
    }
}

#[track_caller]
pub(crate) fn check_batch<K: AesKeySize>(gcm: &Vc4AesGcm<K>, cases: &[Case]) {
    check_encryption(gcm, cases);
    check_decryption(gcm, cases);
}

pub(crate) fn payload_bytes(cases: &[Case]) -> usize {
    cases.iter().map(|case| case.plaintext.len()).sum()
}
