//! One message, fed in pieces.

use std::fmt;
use std::sync::Arc;

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::BLOCK_BYTES;
use super::key::GcmKey;
use super::task::{PreCounter, Step, Task, check_lengths, length_block, matches};
use crate::device::Device;
use crate::dispatch::{Processor, Request, WithHeader, Work};
use crate::error::{Error, ModeError, Result};
use crate::kernels::gcm::Action;
use crate::kernels::runs::Block128;
use crate::modes::calls;
use crate::modes::cipher::xor;

/// One GCM message in any number of pieces: first the associated data, then the payload.
///
/// [`Vc4AesGcm::stream`](super::Vc4AesGcm::stream) makes one. Each call that completes a block is
/// a job of its own, so large pieces are much faster than small ones.
///
/// # Hazards
///
/// [`decrypt`](Self::decrypt) releases plaintext that an attacker may have changed: trust none of
/// it before [`verify`](Self::verify) succeeds. A clone has the same keystream as the original, so
/// only one of them may go on to encrypt. Likewise, publish only one tag.
///
/// # Errors
///
/// After a failure the first [`processed`](Error::processed) bytes of the buffer have changed. If
/// that is none, the call can be repeated. Otherwise every later call fails with the same cause.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128Gcm};
///
/// let gcm = Vc4Aes128Gcm::with_device(&Device::shared()?, &[0x2b; 16].into())?;
/// let nonce = [1; 12];
/// let mut data = *b"in two pieces";
///
/// let mut stream = gcm.stream(&nonce)?;
/// stream.update_associated_data(b"header")?;
/// stream.encrypt(&mut data[..6])?;
/// stream.encrypt(&mut data[6..])?;
///
/// gcm.try_decrypt(&nonce, b"header", &mut data, &stream.tag()?)?;
/// assert_eq!(&data, b"in two pieces");
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct GcmStream {
    device: Device,
    key: Arc<GcmKey>,
    pre_counter: PreCounter,
    associated_len: u64,
    payload_len: u64,
    /// The last block so far, whole or not, plus the hash of those before it. Hashing this one
    /// block gives the hash of all.
    open_block: Zeroizing<Block128>,
    /// For the last block of the payload so far.
    keystream: Zeroizing<Block128>,
    keystream_maker: Processor,
    failure: Option<Error>,
}

impl GcmStream {
    pub(super) fn new(device: &Device, key: &Arc<GcmKey>, nonce: &[u8]) -> Result<Self> {
        let mut task = Task::with_nonce(key, Action::Hash, nonce)?;
        if task.step == Step::HashNonce {
            task = hash(device, task, &[])?;
        }
        Ok(Self {
            device: device.clone(),
            key: Arc::clone(key),
            pre_counter: task.pre_counter.clone(),
            associated_len: 0,
            payload_len: 0,
            open_block: Zeroizing::default(),
            keystream: Zeroizing::default(),
            keystream_maker: Processor::default(),
            failure: None,
        })
    }

    /// Adds associated data. All of it must come before the payload.
    pub fn update_associated_data(&mut self, data: &[u8]) -> Result<()> {
        self.check_usable()?;
        if self.payload_len > 0 {
            return Err(ModeError::AssociatedDataAfterPayload.into());
        }
        let total = self.associated_len + data.len() as u64;
        check_lengths(total, 0)?;

        let (start, head_len, body_len) = split(self.associated_len, data.len());
        let (head, rest) = data.split_at(head_len);
        let (body, tail) = rest.split_at(body_len);
        let mut open_block = self.open_block.clone();
        xor(&mut open_block[start..][..head_len], head);
        if !tail.is_empty() {
            let mut task = self.task(Action::Hash);
            task.lead = (self.associated_len > 0).then(|| open_block.clone());
            if task.lead.is_some() || !body.is_empty() {
                task = hash(&self.device, task, body)?;
            }
            open_block.clone_from(&task.sum);
            xor(&mut open_block[..tail.len()], tail);
        }
        (self.open_block, self.associated_len) = (open_block, total);
        Ok(())
    }

    /// Encrypts the next piece of the payload in place.
    pub fn encrypt(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.update(Action::Encrypt, buffer)
    }

    /// Decrypts the next piece of the payload in place, **before it is authenticated**.
    pub fn decrypt(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.update(Action::Decrypt, buffer)
    }

    /// The whole tag for everything so far. A shorter tag is the start of it.
    pub fn tag(&self) -> Result<[u8; 16]> {
        self.check_usable()?;
        let mut task = self.task(Action::Hash);
        task.lead = Some(self.open_block.clone());
        task.trailer = Some(length_block(self.associated_len, self.payload_len));
        task.is_tag = true;
        Ok(*hash(&self.device, task, &[])?.sum)
    }

    /// Checks a tag of 4, 8 or 12 to 16 bytes, in constant time.
    ///
    /// The length must be the one agreed for the key, not one that the sender chose.
    pub fn verify(&self, tag: &[u8]) -> Result<()> {
        if !matches!(tag.len(), 4 | 8 | 12..=16) {
            return Err(ModeError::TagLength { len: tag.len() }.into());
        }
        if !matches(&Zeroizing::new(self.tag()?), tag) {
            return Err(ModeError::Authentication.into());
        }
        Ok(())
    }

    fn check_usable(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn update(&mut self, action: Action, buffer: &mut [u8]) -> Result<()> {
        self.check_usable()?;
        check_lengths(0, self.payload_len + buffer.len() as u64)?;
        let (_, head_len, body_len) = split(self.payload_len, buffer.len());
        let (head, rest) = buffer.split_at_mut(head_len);
        let (body, tail) = rest.split_at_mut(body_len);
        if tail.is_empty() {
            self.fill_open_block(action, head);
            self.count(head_len);
            return Ok(());
        }

        // Work on copies, so that a failure before the first output changes nothing.
        let mut next = self.clone();
        let mut new_head = Zeroizing::new([0; BLOCK_BYTES]);
        new_head[..head_len].copy_from_slice(head);
        next.fill_open_block(action, &mut new_head[..head_len]);
        let (processed, outcome) = next.open_block_after(action, body);
        if outcome.is_ok() || processed > 0 {
            head.copy_from_slice(&new_head[..head_len]);
            self.count(head_len);
        }
        match outcome {
            Ok(()) => {
                next.fill_open_block(action, tail);
                next.count(tail.len());
                *self = next;
                Ok(())
            }
            Err(fault) if processed == 0 => Err(fault),
            Err(fault) => Err(self
                .failure
                .insert(fault)
                .clone()
                .after(head_len + processed)),
        }
    }

    /// Processes whole blocks and opens the block after them. Tells how much of `body` changed.
    fn open_block_after(&mut self, action: Action, body: &mut [u8]) -> (usize, Result<()>) {
        let body_len = body.len() as u64;
        let mut keystream = Zeroizing::new([0; BLOCK_BYTES]);
        let request = |action, skipped: u64, payload| {
            let data = WithHeader {
                header: &[],
                payload,
            };
            let mut task = self.task(action);
            task.lead = action.hashes().then(|| self.open_block.clone());
            task.end.payload = data.payload.len();
            task.first_block = (self.payload_len + skipped) / BLOCK_BYTES as u64;
            Request::new(task, data)
        };
        let mut requests = [
            request(action, 0, body),
            request(Action::Cipher, body_len, &mut *keystream).uncounted(),
        ];
        self.device.dispatcher().run(&mut requests);
        let [body, next] = &requests;
        let outcome = body.outcome().and(next.outcome());
        let processed = body.work.processed();
        self.open_block.clone_from(&body.work.sum);
        self.keystream_maker = next.finisher();
        drop(requests);
        self.keystream = keystream;
        self.payload_len += body_len;
        (processed, outcome.map_err(|error| error.cause().clone()))
    }

    fn task(&self, action: Action) -> Task {
        Task::new(&self.key, action, self.pre_counter.clone())
    }

    /// Ciphers bytes that fit in the open block, and adds their ciphertext to it.
    fn fill_open_block(&mut self, action: Action, bytes: &mut [u8]) {
        let start = (self.payload_len % BLOCK_BYTES as u64) as usize;
        let open_bytes = &mut self.open_block[start..][..bytes.len()];
        xor(open_bytes, bytes);
        xor(bytes, &self.keystream[start..]);
        if action == Action::Encrypt {
            xor(open_bytes, &self.keystream[start..]);
        }
        self.payload_len += bytes.len() as u64;
    }

    /// Counts bytes for the processor that made the open block's keystream.
    fn count(&self, bytes: usize) {
        self.device.dispatcher().count(self.keystream_maker, bytes);
    }
}

/// Runs a task that has a header and no payload.
fn hash(device: &Device, mut task: Task, header: &[u8]) -> Result<Task> {
    task.end.header = header.len();
    let payload = &mut [];
    let (task, outcome) = calls::run(device, task, WithHeader { header, payload });
    outcome.map(|()| task)
}

/// Cuts `len` bytes that follow `before` others into a head that completes a block, a body of whole
/// blocks, and a tail of 1 to 16 bytes if any are left. Returns the head's offset in its block, its
/// length and the body's.
fn split(before: u64, len: usize) -> (usize, usize, usize) {
    let start = (before % BLOCK_BYTES as u64) as usize;
    let head = len.min((BLOCK_BYTES - start) % BLOCK_BYTES);
    (
        start,
        head,
        (len - head).saturating_sub(1) / BLOCK_BYTES * BLOCK_BYTES,
    )
}

impl fmt::Debug for GcmStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GcmStream").finish_non_exhaustive()
    }
}

impl ZeroizeOnDrop for GcmStream {}
