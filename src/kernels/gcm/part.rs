//! The share of a message that one stage holds.

use std::ops::Range;

use zeroize::Zeroizing;

use super::{BLOCK, GcmKeys};
use crate::kernels::engine::{Place, Region, Stage};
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

/// Where a payload lies.
#[derive(Clone, Copy)]
pub(crate) enum Payload<'a> {
    /// In ordinary memory, from where it is copied.
    Bytes(&'a [u8]),
    /// In its caller's buffer, where it is ciphered. All parts of the batch then follow one another
    /// there, under one key and public counters, and only a lone one is no whole message.
    Placed(Place),
}

impl<'a> Payload<'a> {
    pub(super) fn len(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Placed(place) => place.len(),
        }
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Bytes(bytes) => Self::Bytes(&bytes[range]),
            Self::Placed(place) => Self::Placed(place.slice(range)),
        }
    }

    pub(crate) fn is_copied(self) -> bool {
        matches!(self, Self::Bytes(_))
    }

    /// What there is to copy.
    pub(super) fn bytes(self) -> &'a [u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Placed(_) => &[],
        }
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
    pub(crate) payload: Payload<'a>,
    pub(crate) trailer: Option<Block128>,
    /// How many blocks later parts hash. 0 if this one has the trailer.
    pub(crate) following: u64,
}

// A stage has over three times the room of a batch. Keystream takes twice its length, for input and
// output, and what is left pays for the rest.

/// The cipher's runs take whole lanes of this size, and may start anywhere in the first.
pub(super) const LANE: usize = 8 * BLOCK;
/// For a part's uniforms, its shares and its padding.
const LEAST_FOOTPRINT: usize = 3 * LANE;
/// For a key's scripts and tables, and for the end of its last pass of the cipher.
const KEY_FOOTPRINT: usize = 5 << 10;

/// The most by which a footprint exceeds the header and the payload, which counts twice if the
/// counter is secret.
pub(crate) const MOST_OVERHEAD: usize = KEY_FOOTPRINT + 4 * LANE;

impl Part<'_> {
    /// How much of a batch the part takes, given whether one with another key is before it.
    pub(crate) fn footprint(&self, changes_key: bool) -> usize {
        let lanes = (self.keystream_len() + LANE - BLOCK).next_multiple_of(LANE);
        // The host writes secret counters out.
        let cipher = lanes * (1 + usize::from(self.counter_is_secret));
        let only_hashed = self.header.len() + self.payload.len() - self.ciphered_len();
        (cipher + only_hashed).max(LEAST_FOOTPRINT) + usize::from(changes_key) * KEY_FOOTPRINT
    }

    /// The length of the lead and the header.
    pub(super) fn head_len(&self) -> usize {
        self.lead.map_or(0, |lead| lead.len()) + self.header.len()
    }

    /// Writes the lead and the header, padded.
    pub(super) fn write_head(&self, stage: &mut Stage, mut to: Region) {
        if let Some(lead) = self.lead {
            stage.write_bytes(to, lead);
            to = to.slice(BLOCK..to.len());
        }
        write_padded(stage, to, self.header);
    }

    pub(super) fn hashed_blocks(&self) -> usize {
        let payload = usize::from(self.action.hashes()) * self.payload.len();
        self.head_len().div_ceil(BLOCK)
            + payload.div_ceil(BLOCK)
            + usize::from(self.trailer.is_some())
    }

    pub(super) fn ciphered_len(&self) -> usize {
        usize::from(self.action.ciphers()) * self.payload.len()
    }

    /// What there is to copy and cipher.
    pub(super) fn ciphered(&self) -> &[u8] {
        &self.payload.bytes()[..self.ciphered_len()]
    }

    pub(super) fn mask_len(&self) -> usize {
        usize::from(self.masks) * BLOCK
    }

    pub(super) fn keystream_len(&self) -> usize {
        self.mask_len() + self.ciphered_len()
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

/// Writes bytes, and zeros up to the end of their last block.
pub(super) fn write_padded(stage: &mut Stage, to: Region, bytes: &[u8]) {
    let (blocks, rest) = bytes.as_chunks::<BLOCK>();
    let whole = blocks.as_flattened();
    stage.write_bytes(to, whole);
    if !rest.is_empty() {
        let mut last = Zeroizing::new([0; BLOCK]);
        last[..rest.len()].copy_from_slice(rest);
        stage.write_bytes(to.slice(whole.len()..to.len()), &*last);
    }
}
