//! What every mode has: the default provider's context, the key, and the choice of who works.

use std::sync::Arc;

use vc4_crypto::cipher::array::ArraySize;
use vc4_crypto::cipher::{Array, InOutBuf};
use vc4_crypto::{Device, Gains, Pending};
use zeroize::Zeroizing;

use super::{BLOCK, Mode};
use crate::devices::Share;
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::builtin::{BuiltinCipher, Call, Direction};
use crate::ffi::job::{self, Job};
use crate::provider::Provider;

const LONGEST_KEY: usize = 64;
/// Its halves differ, as XTS demands.
const DECOY: [u8; LONGEST_KEY] =
    *b"The key of a context whose output never gets out of this module.";
/// Bytes that a context lets gather before it adds them to totals which all threads share.
const COUNTED_AT: u64 = 1 << 20;

pub(crate) struct Core<M: Mode> {
    pub(crate) builtin: BuiltinCipher,
    /// Payload that `builtin` has processed, and that is not yet in the totals.
    pub(crate) uncounted: u64,
    counted_at: u64,
    pub(super) provider: Arc<Provider>,
    pub(super) direction: Direction,
    /// Where all work is ours, OpenSSL's tables see neither the key nor the data. `builtin` then
    /// has a decoy for a key, and nothing that it computes may get out.
    pub(super) has_decoy: bool,
    /// `None` unless `vc4-crypto` can use it.
    key: Option<Key>,
    prepared: Option<Box<(Arc<Device>, M::Cipher)>>,
}

#[derive(Clone)]
struct Key {
    bytes: Zeroizing<[u8; LONGEST_KEY]>,
    len: usize,
    direction: Direction,
}

impl<M: Mode> Core<M> {
    pub(super) fn new(provider: Arc<Provider>) -> Result<Self> {
        Ok(Self {
            builtin: BuiltinCipher::new(&provider.library, M::NAME)?,
            uncounted: 0,
            counted_at: if provider.prints_stats() {
                1
            } else {
                COUNTED_AT
            },
            provider,
            direction: Direction::Decrypt,
            has_decoy: false,
            key: None,
            prepared: None,
        })
    }

    pub(super) fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            builtin: self.builtin.try_clone()?,
            uncounted: 0,
            provider: Arc::clone(&self.provider),
            key: self.key.clone(),
            prepared: self.prepared.clone(),
            ..*self
        })
    }

    #[inline]
    pub(super) fn init(
        &mut self,
        direction: Direction,
        key: Option<&[u8]>,
        iv: Option<&[u8]>,
    ) -> Result<()> {
        self.direction = direction;
        match key {
            Some(key) => self.init_with_key(key, iv),
            None => self.builtin.init(direction, None, iv),
        }
    }

    fn init_with_key(&mut self, key: &[u8], iv: Option<&[u8]>) -> Result<()> {
        let is_usable = key.len() <= LONGEST_KEY && M::accepts(key);
        let has_decoy = is_usable && self.provider.devices.aes == Share::Everything;
        let given = if has_decoy { &DECOY[..key.len()] } else { key };
        self.builtin.init(self.direction, Some(given), iv)?;
        (self.has_decoy, self.key, self.prepared) = (has_decoy, None, None);
        if is_usable {
            let kept = self.key.insert(Key {
                bytes: [0; LONGEST_KEY].into(),
                len: key.len(),
                direction: self.direction,
            });
            kept.bytes[..key.len()].copy_from_slice(key);
        }
        // A device that cannot be used is reported at once.
        self.take(|_| false).map(drop)
    }

    pub(super) fn key(&self) -> Option<&[u8]> {
        self.key.as_ref().map(|key| &key.bytes[..key.len])
    }

    /// That of the cipher which [`take`](Self::take) gave last.
    pub(super) fn device(&self) -> Option<&Arc<Device>> {
        self.prepared.as_deref().map(|(device, _)| device)
    }

    /// Whether OpenSSL's key schedule is for the other direction. What it then computes depends on
    /// the processor, so only it can give the same.
    pub(super) fn has_turned(&self) -> bool {
        !self.has_decoy && (self.key.as_ref()).is_some_and(|key| key.direction != self.direction)
    }

    /// The cipher for work of which `gains` tells whether it is quicker on the GPU, if it is ours.
    #[inline]
    pub(super) fn take(&mut self, gains: impl Fn(&Gains) -> bool) -> Result<Option<M::Cipher>> {
        let devices = &self.provider.devices;
        match self.key {
            Some(_) => match devices.take(&devices.aes, gains)? {
                Some(device) => self.cipher_on(device).map(Some),
                None => Ok(None),
            },
            None => Ok(None),
        }
    }

    #[inline(never)]
    fn cipher_on(&mut self, device: Arc<Device>) -> Result<M::Cipher> {
        // A fork changes the device.
        if let Some((known, cipher)) = self.prepared.as_deref()
            && Arc::ptr_eq(known, &device)
        {
            return Ok(cipher.clone());
        }
        let cipher = M::cipher(&device, self.key().ok_or(Error::NoKey)?)?;
        self.prepared = Some(Box::new((device, cipher.clone())));
        Ok(cipher)
    }

    /// Leaves a call to the default provider.
    #[inline]
    pub(super) fn forward(&mut self, call: Call, buffers: &mut Buffers<'_>) -> Result<usize> {
        if self.has_decoy {
            return self.forward_blank(call, buffers);
        }
        let written = self.builtin.process(call, buffers)?;
        if buffers.has_output() {
            self.count(written);
        }
        Ok(written)
    }

    /// With a decoy, only calls that are refused or that give nothing are left.
    #[cold]
    fn forward_blank(&mut self, call: Call, buffers: &Buffers<'_>) -> Result<usize> {
        match buffers.with_blank(|blank| self.builtin.process(call, blank))? {
            0 => Ok(0),
            _ => Err(Error::Usage("the call has no defined result")),
        }
    }

    /// Has the default provider process a few bytes, for the change of state alone.
    pub(super) fn feed(&mut self, call: Call, input: &[u8]) -> Result<()> {
        let mut output = Zeroizing::new([0; 2 * BLOCK]);
        let mut buffers = Buffers::apart(input, &mut *output);
        self.builtin.process(call, &mut buffers).map(drop)
    }

    #[inline]
    pub(super) fn count(&mut self, bytes: usize) {
        self.uncounted += bytes as u64;
        if self.uncounted >= self.counted_at {
            self.flush_count();
        }
    }

    #[cold]
    fn flush_count(&mut self) {
        let bytes = std::mem::take(&mut self.uncounted);
        self.provider.devices.count_builtin_bytes(bytes);
    }

    /// The running IV of a mode in which that is one block.
    pub(super) fn iv_block(&mut self) -> Result<&mut [u8; BLOCK]> {
        (self.builtin.iv()?.try_into()).or(Err(Error::Usage("the IV is not one block")))
    }
}

impl<M: Mode> Drop for Core<M> {
    fn drop(&mut self) {
        self.flush_count();
    }
}

pub(super) fn sized_key<N: ArraySize>(key: &[u8]) -> Result<&Array<u8, N>> {
    (key.try_into()).or(Err(Error::Usage("the key has the wrong length")))
}

/// Processes `data` by a call that blocks, or in an ASYNC job by its twin that does not.
pub(super) fn run<S, T>(
    state: S,
    data: InOutBuf<'_, '_, u8>,
    block: impl FnOnce(S, InOutBuf<'_, '_, u8>) -> vc4_crypto::Result<T>,
    start: impl FnOnce(S, Vec<u8>) -> Pending<(Vec<u8>, vc4_crypto::Result<T>)>,
) -> Result<T> {
    let Some(job) = Job::current() else {
        return Ok(block(state, data)?);
    };
    let (output, outcome) = job.wait(start(state, data.get_in().to_vec()))?;
    let (output, value) = (Zeroizing::new(output), outcome?);
    data.into_out().copy_from_slice(&output);
    Ok(value)
}

/// For work that has no twin that does not block.
pub(super) fn run_aside(
    data: InOutBuf<'_, '_, u8>,
    block: impl FnOnce(&mut [u8]) -> vc4_crypto::Result<()> + Send,
) -> Result<()> {
    let data = data.into_out_with_copied_in();
    Ok(job::aside(|| block(data))??)
}
