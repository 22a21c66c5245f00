//! GCM in one stage. The hash follows the cipher and reads its buffers, so that data crosses over
//! once.

mod cipher;
mod keys;
mod part;

use std::ptr;

use zeroize::Zeroizing;

pub(crate) use self::keys::GcmKeys;
use self::keys::NewPowers;
pub(crate) use self::part::{Action, MOST_OVERHEAD, Part};
use super::engine::{Region, Stage};
use super::ghash::{self, Shares, Term};
use super::runs::Block128;
use crate::error::Result;

const BLOCK: usize = size_of::<Block128>();

/// What became of a [`Part`].
pub(crate) struct Outcome {
    /// The part's share of the hash or tag, with its whole exponent. `None` if a check showed that
    /// the GPU erred.
    pub(crate) sum: Option<Zeroizing<Block128>>,
    /// The ciphered payload, if there is one.
    pub(crate) output: Option<Region>,
}

/// Where a stage will leave the results of some parts.
pub(crate) struct Queued {
    parts: Vec<cipher::Ciphered>,
    shares: Vec<Shares>,
    new_powers: Vec<NewPowers>,
}

/// Writes the parts' inputs and queues all their launches. Their keys have one size, and their
/// footprints add up to at most [`BATCH_BYTES`](super::runs::BATCH_BYTES).
pub(crate) fn queue(stage: &mut Stage, parts: &[Part<'_>]) -> Result<Queued> {
    let mut queued = Queued {
        parts: cipher::queue(stage, parts)?,
        shares: Vec::new(),
        new_powers: Vec::new(),
    };
    let mut message = 0;
    for same_key in parts.chunk_by(|a, b| ptr::eq(a.keys, b.keys)) {
        let (mut terms, mut longest) = (Vec::new(), 0);
        for part in same_key {
            let io = queued.parts[message].payload;
            let payload = match part.action {
                Action::Hash => Some(ghash::push_padded(stage, part.payload)?),
                Action::Cipher => None,
                Action::Encrypt => io.map(|io| io.output),
                Action::Decrypt => io.map(|io| io.input),
            };
            let mut push = |bytes: Option<&[u8]>| {
                let region = bytes.map(|bytes| ghash::push_padded(stage, bytes));
                region.transpose()
            };
            let strings = [
                push(part.trailer.as_ref().map(|block| &block[..]))?,
                payload,
                push(Some(part.header))?,
                push(part.lead.map(|block| &block[..]))?,
            ];
            let mut following = part.following;
            for bytes in strings.into_iter().flatten() {
                if bytes.len() > 0 {
                    terms.push(Term {
                        message,
                        bytes,
                        following,
                    });
                    following += bytes.len().div_ceil(BLOCK) as u64;
                    longest = longest.max(following);
                }
            }
            message += 1;
        }
        if !terms.is_empty() {
            let tables = same_key[0]
                .keys
                .tables(stage, longest, &mut queued.new_powers)?;
            queued.shares.push(ghash::hash(stage, &tables, terms)?);
        }
    }
    Ok(queued)
}

impl Queued {
    /// One outcome for each part, in order. New powers of hash keys go into their keys' caches.
    pub(crate) fn read(self, stage: &Stage) -> Vec<Outcome> {
        self.new_powers.into_iter().for_each(|new| new.keep(stage));
        let outcome = |part: &cipher::Ciphered| {
            let mut sum = Zeroizing::new([0; BLOCK]);
            if let Some(mask) = part.mask {
                stage.read_bytes(mask, &mut *sum);
            }
            Outcome {
                sum: Some(sum),
                output: part.payload.map(|io| io.output),
            }
        };
        let mut outcomes: Vec<_> = self.parts.iter().map(outcome).collect();
        for shares in &self.shares {
            shares.read(stage, |part, share| {
                if let Some(sum) = &mut outcomes[part].sum {
                    sum.iter_mut().zip(share).for_each(|(a, b)| *a ^= b);
                }
            });
        }
        outcomes
    }
}
