//! A message that we take over, and the log that lets us.

use std::mem;

use vc4_crypto::{AesKeySize, GcmStream, Vc4AesGcm};
use zeroize::Zeroizing;

use super::Gcm;
use crate::cipher::core::Core;
use crate::cipher::{BLOCK, Ctr, Mode};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{BuiltinCipher, Call, Direction};
use crate::ffi::job::{self, Job};

/// Bounds the memory of a context. A message with more before its first long update stays with
/// OpenSSL.
const LONGEST_LOG: usize = 64 << 10;
/// With any other length, the first counter is a hash.
const PLAIN_NONCE: usize = 12;

/// What the hash of a message needs of the work that OpenSSL has done. None of it is secret.
#[derive(Clone, Default)]
pub(super) struct Log {
    nonce: Vec<u8>,
    associated_data: Vec<u8>,
    ciphertext: Vec<u8>,
}

impl Log {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.associated_data.clear();
        self.ciphertext.clear();
    }

    #[inline]
    pub(super) fn set_nonce(&mut self, nonce: &[u8]) {
        self.nonce.clear();
        self.nonce.extend_from_slice(nonce);
    }

    pub(super) fn restart(&mut self, nonce: &[u8]) {
        self.clear();
        self.set_nonce(nonce);
    }

    #[inline]
    pub(super) fn has_room(&self, len: usize) -> bool {
        len <= LONGEST_LOG.saturating_sub(self.associated_data.len() + self.ciphertext.len())
    }

    /// Calls `process`, and adds what that has hashed or leaves to be hashed.
    #[inline]
    pub(super) fn follow(
        &mut self,
        direction: Direction,
        buffers: &mut Buffers<'_>,
        process: impl FnOnce(&mut Buffers<'_>) -> Result<usize>,
    ) -> Result<usize> {
        let kept = match buffers.has_output() {
            true => &mut self.ciphertext,
            false => &mut self.associated_data,
        };
        if buffers.has_output() && direction == Direction::Encrypt {
            let len = process(buffers)?;
            kept.extend_from_slice(buffers.written(len));
            return Ok(len);
        }
        // The output may replace the input.
        let before = kept.len();
        kept.extend_from_slice(buffers.input());
        process(buffers).inspect_err(|_| kept.truncate(before))
    }
}

pub(super) struct Message {
    stream: GcmStream,
    /// Whether even a block or less takes a launch.
    may_be_strict: bool,
    /// It holds the ciphertext of the short updates since our last.
    log: Log,
    payload_len: u64,
    /// OpenSSL's CTR, which ciphers short updates, while it stands at the end of the payload.
    counter_mode: Option<BuiltinCipher>,
}

impl Clone for Message {
    fn clone(&self) -> Self {
        Self {
            stream: self.stream.clone(),
            log: self.log.clone(),
            counter_mode: None,
            ..*self
        }
    }
}

impl Message {
    pub(super) fn new<K: AesKeySize>(
        gcm: &Vc4AesGcm<K>,
        may_be_strict: bool,
        log: &mut Log,
    ) -> Result<Self> {
        let log = mem::take(log);
        let hashes = log.nonce.len() != PLAIN_NONCE || log.associated_data.len() > BLOCK;
        let stream = job::aside_if(hashes, || {
            let mut stream = gcm.stream(&log.nonce)?;
            (stream.update_associated_data(&log.associated_data)).and(Ok(stream))
        })??;
        Ok(Self {
            stream,
            may_be_strict,
            payload_len: log.ciphertext.len() as u64,
            log,
            counter_mode: None,
        })
    }

    pub(super) fn associate(&mut self, data: &[u8]) -> Result<()> {
        let (stream, is_deep) = (&mut self.stream, self.may_be_strict || data.len() > BLOCK);
        Ok(job::aside_if(is_deep, || {
            stream.update_associated_data(data)
        })??)
    }

    pub(super) fn process(&mut self, direction: Direction, buffers: Buffers<'_>) -> Result<()> {
        self.hash_log()?;
        self.counter_mode = None;
        self.payload_len += buffers.input().len() as u64;
        let Some(job) = Job::current() else {
            return buffers.in_output(0, |data| match direction {
                Direction::Encrypt => Ok(self.stream.encrypt(data)?),
                Direction::Decrypt => Ok(self.stream.decrypt(data)?),
            });
        };
        let (stream, data) = (self.stream.clone(), buffers.input().to_vec());
        let (stream, data) = job.wait(match direction {
            Direction::Encrypt => stream.start_encrypt(data),
            Direction::Decrypt => stream.start_decrypt(data),
        })??;
        self.stream = stream;
        buffers.write(&Zeroizing::new(data)).map(drop)
    }

    /// Has OpenSSL cipher an update that is too short for the GPU, and keeps it for a later hash.
    pub(super) fn process_short<K: AesKeySize>(
        &mut self,
        core: &mut Core<Gcm<K>>,
        mut buffers: Buffers<'_>,
    ) -> Result<()> {
        let len = buffers.input().len();
        let end = self.payload_len + len as u64;
        // OpenSSL's CTR would carry out of GCM's 32 bits.
        if self.log.nonce.len() != PLAIN_NONCE || counter_at(end).is_none() {
            return self.process(core.direction, buffers);
        }
        let counter_mode = match &mut self.counter_mode {
            Some(counter_mode) => counter_mode,
            none => none.insert(counter_mode_at(core, &self.log.nonce, self.payload_len)?),
        };
        let cipher = |buffers: &mut Buffers<'_>| counter_mode.process(Call::Update, buffers);
        self.log.follow(core.direction, &mut buffers, cipher)?;
        self.payload_len = end;
        core.count(len);
        if !self.log.has_room(len) {
            self.hash_log()?;
        }
        Ok(())
    }

    pub(super) fn tag(&mut self) -> Result<Zeroizing<[u8; BLOCK]>> {
        self.hash_log()?;
        let tag = match Job::current() {
            Some(job) => job.wait(self.stream.start_tag())?,
            None => self.stream.tag(),
        };
        Ok(tag?.into())
    }

    fn hash_log(&mut self) -> Result<()> {
        let (stream, ciphertext) = (&mut self.stream, &self.log.ciphertext);
        if !ciphertext.is_empty() {
            job::aside(|| stream.skip(ciphertext))??;
        }
        self.log.clear();
        Ok(())
    }
}

/// The counter of the block in which the payload's byte `offset` lies.
fn counter_at(offset: u64) -> Option<u32> {
    (offset / BLOCK as u64 + 2).try_into().ok()
}

fn counter_mode_at<K: AesKeySize>(
    core: &Core<Gcm<K>>,
    nonce: &[u8],
    offset: u64,
) -> Result<BuiltinCipher> {
    let counter = counter_at(offset).ok_or(Error::Usage("the message is too long"))?;
    let iv = [nonce, &counter.to_be_bytes()].concat();
    let mut cipher = BuiltinCipher::new(&core.provider.library, Ctr::<K>::NAME)?;
    cipher.init(Direction::Encrypt, core.key(), Some(&iv))?;
    let mut used = Zeroizing::new([0; BLOCK]);
    let used = &mut used[..(offset % BLOCK as u64) as usize];
    cipher.process(Call::Update, &mut Buffers::in_place(used))?;
    Ok(cipher)
}
