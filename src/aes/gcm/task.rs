//! One message, or one piece of a stream, on its way through GCM's passes.

use std::ops::Range;
use std::sync::Arc;

use ctutils::CtEq;
use zeroize::Zeroizing;

use super::BLOCK_BYTES;
use super::key::GcmKey;
use crate::error::{ModeError, Result};
use crate::kernels::gcm::Action;
use crate::kernels::runs::Block128;
use crate::modes::keystream::Counter;

/// The nonce length that needs no hashing.
const PLAIN_NONCE: usize = 12;

/// 2^39 - 256 bits.
const MAX_PAYLOAD: u64 = (1 << 36) - 32;

/// 2^64 - 1 bits.
const MAX_ASSOCIATED_DATA: u64 = (1 << 61) - 1;

/// The pre-counter block J0.
#[derive(Clone, Default)]
pub(super) struct PreCounter {
    block: Zeroizing<Block128>,
    /// Whether it is the hash of a nonce, and so depends on the key.
    pub(super) is_secret: bool,
}

impl PreCounter {
    #[inline]
    pub(super) fn plus(&self, blocks: u64) -> Counter {
        Counter::new(&*self.block, 32).plus(blocks.into())
    }
}

/// Hashes `lead`, the data's header and payload, and `trailer`, each padded to whole blocks, and
/// ciphers the payload. These are the steps of NIST SP 800-38D, section 7.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) key: Arc<GcmKey>,
    pub(super) action: Action,
    pub(super) lead: Option<Zeroizing<Block128>>,
    /// The lengths of the header and the payload.
    pub(super) end: Position,
    pub(super) trailer: Option<Block128>,
    /// Empty unless J0 is its hash.
    nonce: Vec<u8>,
    pub(super) pre_counter: PreCounter,
    /// How many blocks of the message come before the payload.
    pub(super) first_block: u64,
    /// Whether to make the hash a tag, by adding the encrypted J0. Needs `first_block` to be 0.
    pub(super) is_tag: bool,
    /// The payload stays as it is unless the tag starts with so many bytes of this.
    expected_tag: Option<(Block128, usize)>,

    pub(super) step: Step,
    // How far the step's pass has been given to the GPU, and collected.
    pub(super) taken: Option<Position>,
    pub(super) done: Position,
    /// What the blocks before `done` add to the hash or tag, wherever they were hashed.
    pub(super) sum: Zeroizing<Block128>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    HashNonce,
    /// The task's action in one pass.
    Whole,
    /// A message that no batch can hold is only hashed at first, so that no plaintext leaves before
    /// its tag is checked.
    Verify,
    Decipher,
    Finished,
    Forged,
}

/// A place in a pass. Both offsets are multiples of a block, or at the end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) header: usize,
    pub(super) payload: usize,
}

/// What one step does.
pub(super) struct Pass<'a> {
    pub(super) action: Action,
    lead: Option<&'a Block128>,
    pub(super) end: Position,
    pub(super) trailer: Option<Block128>,
    is_tag: bool,
}

impl Task {
    /// A task that does nothing yet.
    #[inline(always)]
    pub(super) fn new(key: &Arc<GcmKey>, action: Action, pre_counter: PreCounter) -> Self {
        Self {
            key: Arc::clone(key),
            action,
            lead: None,
            end: Position::default(),
            trailer: None,
            nonce: Vec::new(),
            pre_counter,
            first_block: 0,
            is_tag: false,
            expected_tag: None,
            step: Step::Whole,
            taken: Some(Position::default()),
            done: Position::default(),
            sum: Zeroizing::default(),
        }
    }

    /// A task that finds J0, and then does nothing yet.
    #[cfg(feature = "hazmat")]
    pub(super) fn with_nonce(key: &Arc<GcmKey>, action: Action, nonce: &[u8]) -> Result<Self> {
        check_nonce(nonce)?;
        Ok(Self::with_checked_nonce(key, action, nonce))
    }

    #[inline(always)]
    fn with_checked_nonce(key: &Arc<GcmKey>, action: Action, nonce: &[u8]) -> Self {
        let mut block = Block128::default();
        let (nonce, step) = if nonce.len() == PLAIN_NONCE {
            block[..PLAIN_NONCE].copy_from_slice(nonce);
            block[BLOCK_BYTES - 1] = 1;
            (Vec::new(), Step::Whole)
        } else {
            (nonce.to_vec(), Step::HashNonce)
        };
        let pre_counter = PreCounter {
            block: block.into(),
            is_secret: false,
        };
        Self {
            nonce,
            step,
            ..Self::new(key, action, pre_counter)
        }
    }

    /// A whole message, which is decrypted if there is a tag and else encrypted.
    #[inline(always)]
    pub(super) fn message(
        key: &Arc<GcmKey>,
        nonce: &[u8],
        (header, payload): (usize, usize),
        tag: Option<&[u8]>,
    ) -> Result<Self> {
        // Nothing fails once the task exists, so that it can be built where it will lie.
        check_nonce(nonce)?;
        check_lengths(header as u64, payload as u64)?;
        let action = tag.map_or(Action::Encrypt, |_| Action::Decrypt);
        let expected_tag = tag.map(|tag| {
            let mut block = Block128::default();
            block[..tag.len()].copy_from_slice(tag);
            (block, tag.len())
        });
        Ok(Self {
            end: Position { header, payload },
            trailer: Some(length_block(header as u64, payload as u64)),
            is_tag: true,
            expected_tag,
            ..Self::with_checked_nonce(key, action, nonce)
        })
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        !matches!(self.step, Step::Finished | Step::Forged)
    }

    /// Whether plaintext must wait for a tag.
    pub(super) fn verifies(&self) -> bool {
        self.expected_tag.is_some()
    }

    /// Tells whether a whole sum lets the plaintext out.
    #[inline]
    pub(super) fn acceptance(&self) -> impl Fn(&[u8]) -> bool + use<> {
        let expected = self.expected_tag;
        move |sum| expected.is_none_or(|(tag, len)| matches(&tag, &sum[..len]))
    }

    #[inline]
    pub(super) fn check_authentic(&self) -> Result<()> {
        match self.step {
            Step::Forged => Err(ModeError::Authentication.into()),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn pass(&self) -> Pass<'_> {
        let bare = |action, header, payload| Pass {
            action,
            lead: None,
            end: Position { header, payload },
            trailer: None,
            is_tag: false,
        };
        let hashing = |action| Pass {
            action,
            lead: self.lead.as_deref(),
            end: self.end,
            trailer: self.trailer,
            is_tag: self.is_tag,
        };
        match self.step {
            Step::HashNonce => Pass {
                trailer: Some(length_block(0, self.nonce.len() as u64)),
                ..bare(Action::Hash, self.nonce.len(), 0)
            },
            Step::Whole => hashing(self.action),
            Step::Verify => hashing(Action::Hash),
            Step::Decipher => bare(Action::Cipher, 0, self.end.payload),
            Step::Finished | Step::Forged => bare(Action::Hash, 0, 0),
        }
    }

    /// What the step's pass hashes before the payload.
    #[inline]
    pub(super) fn header<'a>(&'a self, associated_data: &'a [u8]) -> &'a [u8] {
        match self.step {
            Step::HashNonce => &self.nonce,
            Step::Whole | Step::Verify => associated_data,
            _ => &[],
        }
    }

    /// The counter for the payload at `offset`.
    #[inline]
    pub(super) fn counter_at(&self, offset: usize) -> Counter {
        (self.pre_counter).plus(1 + self.first_block + (offset / BLOCK_BYTES) as u64)
    }

    /// Goes on to the next step. Call this once the sum is whole.
    #[inline]
    pub(super) fn end_pass(&mut self) {
        self.step = match self.step {
            Step::HashNonce => {
                self.pre_counter.is_secret = true;
                std::mem::swap(&mut *self.pre_counter.block, &mut *self.sum);
                let is_empty = self.trailer.is_none() && self.end == Position::default();
                if is_empty {
                    Step::Finished
                } else {
                    Step::Whole
                }
            }
            Step::Whole | Step::Verify if !self.acceptance()(&*self.sum) => Step::Forged,
            Step::Verify => Step::Decipher,
            _ => Step::Finished,
        };
        (self.taken, self.done) = (Some(Position::default()), Position::default());
    }
}

impl<'a> Pass<'a> {
    /// The lead, if `part` includes it.
    pub(super) fn lead_in(&self, part: &Range<Position>) -> Option<&'a Block128> {
        self.lead.filter(|_| part.start == Position::default())
    }

    /// Whether `part` adds the encrypted J0, which goes with the start of the payload.
    pub(super) fn masks_in(&self, part: &Range<Position>) -> bool {
        self.is_tag && part.start.payload == 0 && (part.end.payload > 0 || part.end == self.end)
    }

    /// How many blocks are hashed from `position` on, the lead aside.
    pub(super) fn blocks_from(&self, position: Position) -> u64 {
        let blocks = |len: usize, done: usize| (len - done).div_ceil(BLOCK_BYTES) as u64;
        let payload = blocks(self.end.payload, position.payload);
        blocks(self.end.header, position.header)
            + if self.action.hashes() { payload } else { 0 }
            + u64::from(self.trailer.is_some())
    }
}

#[inline]
fn check_nonce(nonce: &[u8]) -> Result<(), ModeError> {
    (!nonce.is_empty())
        .then_some(())
        .ok_or(ModeError::EmptyNonce)
}

#[inline]
pub(super) fn check_lengths(associated_data: u64, payload: u64) -> Result<()> {
    if associated_data > MAX_ASSOCIATED_DATA || payload > MAX_PAYLOAD {
        return Err(ModeError::MessageTooLong.into());
    }
    Ok(())
}

/// Whether `tag` starts with `given`, in constant time.
pub(super) fn matches(tag: &Block128, given: &[u8]) -> bool {
    tag[..given.len()].ct_eq(given).into()
}

/// The last block of a hash: two lengths in bits.
#[inline]
pub(super) fn length_block(first_bytes: u64, second_bytes: u64) -> Block128 {
    (u128::from(first_bytes * 8) << 64 | u128::from(second_bytes * 8)).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_limits_are_the_standards() {
        let too_long = Err(ModeError::MessageTooLong.into());
        assert_eq!(check_lengths(u64::MAX / 8, ((1 << 39) - 256) / 8), Ok(()));
        assert_eq!(check_lengths(u64::MAX / 8 + 1, 0), too_long);
        assert_eq!(check_lengths(0, ((1 << 39) - 256) / 8 + 1), too_long);
    }
}
