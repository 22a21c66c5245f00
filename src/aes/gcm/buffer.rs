//! The calls on messages that follow one another in one buffer.

use aead::Tag;
use cipher::array::ArraySize;

use super::records::{GcmRecord, Records};
use super::task::Task;
use super::{GcmTagSize, Vc4AesGcm};
use crate::aes::AesKeySize;
use crate::dispatch::{Convert, OwnedBytes, Pending, Vc4Buffer};
use crate::error::Result;
use crate::modes::calls;

/// The accepted records, with each one's index among them or why it was refused.
type Accepted = (Records, Vec<Result<usize>>);

impl<K: AesKeySize, N: ArraySize, T: GcmTagSize> Vc4AesGcm<K, N, T> {
    /// [`encrypt_batch`](Self::encrypt_batch) for messages that follow one another from the start
    /// of `buffer`.
    ///
    /// # Examples
    ///
    /// ```
    /// use vc4_crypto::{Device, GcmRecord, Vc4Aes128Gcm, Vc4Buffer};
    ///
    /// let device = Device::shared()?;
    /// let gcm = Vc4Aes128Gcm::with_device(&device, &[0x2b; 16].into())?;
    /// let nonces = [[0; 12], [1; 12]];
    /// let records = nonces.iter().map(|nonce| GcmRecord {
    ///     nonce,
    ///     associated_data: b"",
    ///     len: 4096,
    /// });
    ///
    /// let mut buffer = Vc4Buffer::new(&device, 2 * 4096);
    /// let tags = gcm.encrypt_records(&mut buffer, records);
    /// gcm.try_decrypt(&nonces[1], b"", &mut buffer[4096..], &tags[1].clone()?)?;
    /// # Ok::<(), vc4_crypto::Error>(())
    /// ```
    #[must_use = "each message may have failed"]
    pub fn encrypt_records<'a>(
        &self,
        buffer: &mut Vc4Buffer,
        records: impl IntoIterator<Item = GcmRecord<'a>>,
    ) -> Vec<Result<Tag<Self>>> {
        let accepted = self.to_seal(buffer.data_len(), records);
        self.run_records(buffer, accepted, Self::tag)
    }

    /// [`encrypt_records`](Self::encrypt_records) without blocking.
    pub fn start_encrypt_records<'a, B: OwnedBytes>(
        &self,
        buffer: B,
        records: impl IntoIterator<Item = GcmRecord<'a>>,
    ) -> Pending<(B, Vec<Result<Tag<Self>>>)> {
        let accepted = self.to_seal(buffer.data_len(), records);
        self.start_records(buffer, accepted, Self::tag)
    }

    /// [`decrypt_batch`](Self::decrypt_batch) for messages that follow one another from the start
    /// of `buffer`. Each comes with its tag.
    #[must_use = "a message that failed is still ciphertext"]
    pub fn decrypt_records<'a>(
        &self,
        buffer: &mut Vc4Buffer,
        records: impl IntoIterator<Item = (GcmRecord<'a>, &'a [u8])>,
    ) -> Vec<Result<()>> {
        let accepted = self.to_open(buffer.data_len(), records);
        self.run_records(buffer, accepted, Task::check_authentic)
    }

    /// [`decrypt_records`](Self::decrypt_records) without blocking.
    pub fn start_decrypt_records<'a, B: OwnedBytes>(
        &self,
        buffer: B,
        records: impl IntoIterator<Item = (GcmRecord<'a>, &'a [u8])>,
    ) -> Pending<(B, Vec<Result<()>>)> {
        let accepted = self.to_open(buffer.data_len(), records);
        self.start_records(buffer, accepted, Task::check_authentic)
    }

    fn to_seal<'a>(
        &self,
        len: usize,
        records: impl IntoIterator<Item = GcmRecord<'a>>,
    ) -> Accepted {
        let records = records.into_iter().map(|record| (record, ()));
        let task = |nonce: &[u8], lens, ()| self.sealing(nonce, lens);
        Records::new(&self.key, len, records, task)
    }

    fn to_open<'a>(
        &self,
        len: usize,
        records: impl IntoIterator<Item = (GcmRecord<'a>, &'a [u8])>,
    ) -> Accepted {
        let task = |nonce: &[u8], lens, tag| self.opening(nonce, lens, tag);
        Records::new(&self.key, len, records.into_iter(), task)
    }

    fn run_records<R>(
        &self,
        buffer: &mut Vc4Buffer,
        (work, indices): Accepted,
        finish: fn(&Task) -> Result<R>,
    ) -> Vec<Result<R>> {
        let request = calls::run_on_buffer(&self.device, work, buffer);
        Records::results(Ok(&request), indices, finish)
    }

    fn start_records<B: OwnedBytes, R: 'static>(
        &self,
        buffer: B,
        (work, indices): Accepted,
        finish: fn(&Task) -> Result<R>,
    ) -> Pending<(B, Vec<Result<R>>)> {
        calls::start_request(&self.device, work, (&[], buffer), move |request| {
            Records::results(request, indices, finish)
        })
    }
}
