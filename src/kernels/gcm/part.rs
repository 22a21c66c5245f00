//! The share of a message that one stage holds.

use std::ptr;

use zeroize::Zeroizing;

use super::{BLOCK, GcmKeys};
use crate::kernels::aes::CounterRun;
use crate::kernels::runs::Block128;

/// What happens to a payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    /// It is hashed and stays as it is.
    #[default]
    Hash,
    /// The keystream is added to it.
    Cipher,
    /// `Cipher`, then `Hash`.
    Encrypt,
    /// `Hash`, then `Cipher`.
    Decrypt,
}

impl Action {
    pub(crate) fn hashes(self) -> bool {
        self != Self::Cipher
    }

    pub(crate) fn ciphers(self) -> bool {
        self != Self::Hash
    }
}

/// Hashes `lead`, `header`, `payload` and `trailer`, each padded to whole blocks, and ciphers the
/// payload.
pub(crate) struct Part<'a> {
    pub(crate) keys: &'a GcmKeys,
    pub(crate) action: Action,
    /// The first counter block used: J0 if `masks`, else the payload's first.
    pub(crate) counter: Zeroizing<Block128>,
    /// Whether the counter comes from a hashed nonce. A public one must not wrap within the part.
    pub(crate) counter_is_secret: bool,
    /// Whether to add the encrypted J0 to the sum.
    pub(crate) masks: bool,
    pub(crate) lead: Option<&'a Block128>,
    pub(crate) header: &'a [u8],
    pub(crate) payload: &'a [u8],
    pub(crate) trailer: Option<Block128>,
    /// How many blocks later parts hash. 0 if this one has the trailer.
    pub(crate) following: u64,
}

/// The least footprint, which pays for a part's uniforms, its sum and its padding.
const LEAST_FOOTPRINT: usize = 320;

/// What a change of key adds for its scripts and tables. A stage has five times the room of a batch.
const KEY_FOOTPRINT: usize = 4096;

/// The most by which a footprint exceeds the header and the payload, which counts twice if the
/// counter is secret. A new key also starts a new pass of the cipher.
pub(crate) const MOST_OVERHEAD: usize = KEY_FOOTPRINT + 2048 + LEAST_FOOTPRINT;

impl Part<'_> {
    /// How much of a batch the part takes, after a part with the `previous` key.
    pub(crate) fn footprint(&self, previous: Option<&GcmKeys>) -> usize {
        let cipher = match self.public_run() {
            Some(run) => run.footprint(previous.map(GcmKeys::round_keys)),
            // The host writes secret counters out.
            None => 2 * self.keystream_len().next_multiple_of(BLOCK),
        };
        let only_hashed = self.header.len() + self.payload.len() - self.ciphered().len();
        let has_new_key = !previous.is_some_and(|previous| ptr::eq(previous, self.keys));
        (cipher + only_hashed).max(LEAST_FOOTPRINT) + usize::from(has_new_key) * KEY_FOOTPRINT
    }

    pub(super) fn ciphered(&self) -> &[u8] {
        if self.action.ciphers() {
            self.payload
        } else {
            &[]
        }
    }

    pub(super) fn mask_len(&self) -> usize {
        usize::from(self.masks) * BLOCK
    }

    pub(super) fn keystream_len(&self) -> usize {
        self.mask_len() + self.ciphered().len()
    }

    /// The keystream, if there is any and its counters may decide a layout.
    pub(super) fn public_run(&self) -> Option<CounterRun<'_>> {
        let len = self.keystream_len();
        (len > 0 && !self.counter_is_secret).then(|| CounterRun {
            keys: self.keys.round_keys(),
            counter: *self.counter,
            len,
        })
    }

    /// The counter `blocks` after the first. Its last four bytes count, and wrap.
    pub(super) fn counter_plus(&self, blocks: u32) -> Block128 {
        let mut counter = *self.counter;
        let count = &mut counter.as_chunks_mut().0[3];
        *count = u32::from_be_bytes(*count)
            .wrapping_add(blocks)
            .to_be_bytes();
        counter
    }
}
