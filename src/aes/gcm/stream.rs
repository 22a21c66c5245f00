//! One message, fed in pieces.

use std::sync::Arc;
use std::{fmt, mem};

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::BLOCK_BYTES;
use super::key::GcmKey;
use super::task::{PreCounter, Step, Task, check_lengths, length_block, matches};
use crate::device::Device;
use crate::dispatch::{Convert, Data, Owned, Pending, Processor, Request, WithHeader, Work};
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
        self.open_block = self.open_block_with(self.associated_len, data)?;
        self.associated_len = total;
        Ok(())
    }

    /// Takes the next piece of the payload as ciphertext that other code has made or deciphered.
    /// It is only hashed, and counts in no statistics.
    pub fn skip(&mut self, ciphertext: &[u8]) -> Result<()> {
        self.check_usable()?;
        let total = self.payload_len + ciphertext.len() as u64;
        check_lengths(0, total)?;
        let open_block = self.open_block_with(self.payload_len, ciphertext)?;
        if !total.is_multiple_of(BLOCK_BYTES as u64) {
            let mut keystream = Zeroizing::new([0; BLOCK_BYTES]);
            let mut request = self
                .request(Action::Cipher, total, &mut keystream[..])
                .uncounted();
            calls::run_request(&self.device, &mut request)?;
            self.keystream_maker = request.finisher();
            drop(request);
            self.keystream = keystream;
        }
        (self.open_block, self.payload_len) = (open_block, total);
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

    /// [`encrypt`](Self::encrypt) without blocking. The stream comes back with the data.
    pub fn start_encrypt(self, data: Vec<u8>) -> Pending<Result<(Self, Vec<u8>)>> {
        self.start_update(Action::Encrypt, data)
    }

    /// [`decrypt`](Self::decrypt) without blocking. The stream comes back with the data.
    pub fn start_decrypt(self, data: Vec<u8>) -> Pending<Result<(Self, Vec<u8>)>> {
        self.start_update(Action::Decrypt, data)
    }

    /// The whole tag for everything so far. A shorter tag is the start of it.
    pub fn tag(&self) -> Result<[u8; 16]> {
        Ok(*hash(&self.device, self.tag_task()?, &[])?.sum)
    }

    /// [`tag`](Self::tag) without blocking.
    pub fn start_tag(&self) -> Pending<Result<[u8; 16]>> {
        match self.tag_task() {
            Ok(task) => {
                let request = Request::new(task, Owned::default());
                Pending::new(self.device.dispatcher().start(vec![request]), |requests| {
                    let request = &requests?[0];
                    request.outcome().map(|()| *request.work.sum)
                })
            }
            Err(error) => Pending::known(|| Err(error)),
        }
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

    fn tag_task(&self) -> Result<Task> {
        self.check_usable()?;
        let mut task = self.task(Action::Hash);
        task.lead = Some(self.open_block.clone());
        task.trailer = Some(length_block(self.associated_len, self.payload_len));
        task.is_tag = true;
        Ok(task)
    }

    /// The open block once `data` is hashed, which follows so many bytes of its own kind.
    fn open_block_with(&self, before: u64, data: &[u8]) -> Result<Zeroizing<Block128>> {
        let (start, head_len, body_len) = split(before, data.len());
        let (head, rest) = data.split_at(head_len);
        let (body, tail) = rest.split_at(body_len);
        let mut open_block = self.open_block.clone();
        xor(&mut open_block[start..][..head_len], head);
        if !tail.is_empty() {
            let mut task = self.task(Action::Hash);
            task.lead = (self.associated_len + before > 0).then(|| open_block.clone());
            if task.lead.is_some() || !body.is_empty() {
                task = hash(&self.device, task, body)?;
            }
            open_block.clone_from(&task.sum);
            xor(&mut open_block[..tail.len()], tail);
        }
        Ok(open_block)
    }

    fn start_update(mut self, action: Action, data: Vec<u8>) -> Pending<Result<(Self, Vec<u8>)>> {
        let mut data = Zeroizing::new(data);
        let is_allowed = (self.check_usable())
            .and_then(|()| check_lengths(0, self.payload_len + data.len() as u64));
        if let Err(error) = is_allowed {
            return Pending::known(|| Err(error));
        }
        let (_, head_len, body_len) = split(self.payload_len, data.len());
        let tail_start = head_len + body_len;
        self.fill_open_block(action, &mut data[..head_len]);
        self.count(head_len);
        if tail_start == data.len() {
            return Pending::known(move || Ok((self, mem::take(&mut *data))));
        }
        let owned = |bytes: &[u8]| Owned::new(&[], bytes.to_vec().into_buffer());
        let (body, keystream) = (&data[head_len..tail_start], &[0; BLOCK_BYTES]);
        let requests = self.requests(action, owned(body), owned(keystream));
        let submission = self.device.dispatcher().start(requests.into());
        Pending::new(submission, move |requests| {
            let requests = requests?;
            self.open_next_block(&requests[0], &requests[1])?;
            data[head_len..tail_start].copy_from_slice(requests[0].data.input());
            self.fill_open_block(action, &mut data[tail_start..]);
            self.count(data.len() - tail_start);
            Ok((self, mem::take(&mut *data)))
        })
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
        let mut keystream = Zeroizing::new([0; BLOCK_BYTES]);
        let mut requests = self.requests(action, body, &mut keystream[..]);
        self.device.dispatcher().run(&mut requests);
        let [body, keystream] = &requests;
        (body.work.processed(), self.open_next_block(body, keystream))
    }

    /// For the next whole blocks, and for the keystream of the block after them.
    fn requests<D: Data>(&self, action: Action, body: D, keystream: D) -> [Request<Task, D>; 2] {
        let end = self.payload_len + body.input().len() as u64;
        [
            self.request(action, self.payload_len, body),
            self.request(Action::Cipher, end, keystream).uncounted(),
        ]
    }

    /// For data that starts with the block in which the payload's byte `offset` lies.
    fn request<D: Data>(&self, action: Action, offset: u64, data: D) -> Request<Task, D> {
        let mut task = self.task(action);
        task.lead = action.hashes().then(|| self.open_block.clone());
        task.end.payload = data.input().len();
        task.first_block = offset / BLOCK_BYTES as u64;
        Request::new(task, data)
    }

    /// Takes what has become of [`requests`](Self::requests).
    fn open_next_block<D: Data>(
        &mut self,
        body: &Request<Task, D>,
        keystream: &Request<Task, D>,
    ) -> Result<()> {
        self.open_block.clone_from(&body.work.sum);
        self.keystream.copy_from_slice(keystream.data.input());
        self.keystream_maker = keystream.finisher();
        self.payload_len += body.data.input().len() as u64;
        let outcome = body.outcome().and(keystream.outcome());
        outcome.map_err(|error| error.cause().clone())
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
