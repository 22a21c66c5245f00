//! GCM in one stage, so that data crosses over once.
//!
//! A few short parts take one launch, which ciphers and hashes. Others take a launch of the cipher,
//! and one of the hash that reads its buffers. If keys lack tables, one more launch makes them all.
//! The DRM path has the same two steps, and needs no tables.
//!
//! With a nonce that is not 12 bytes the counter depends on the key. Such parts avoid the CTR
//! kernels, which lay data out by the counter's value, and take an AES launch of their own.

mod bulk;
mod drm;
mod keys;
mod known_answers;
mod part;
mod powers;
mod record;
#[cfg(all(test, feature = "emulator"))]
mod tests;

use zeroize::Zeroizing;

pub(crate) use self::drm::SHADERS;
pub(crate) use self::keys::GcmKeys;
use self::keys::StagedKeys;
pub(crate) use self::part::{Action, MOST_OVERHEAD, Part, Payload};
use super::engine::{Kernel, Path, Region, Stage};
use super::ghash::{BLOCK, Shares};
use super::runs::Block128;
use crate::error::Result;

pub(crate) static KERNELS: &[&Kernel] = &[&powers::POWERS, &record::RECORD];

/// What became of a [`Part`].
pub(crate) struct Outcome {
    /// The part's share of the hash or tag, with its whole exponent. `None` if a check showed that
    /// the GPU erred.
    pub(crate) sum: Option<Zeroizing<Block128>>,
    /// The ciphered payload, if there is one and it is not in its place already.
    pub(crate) output: Option<Region>,
}

/// Where a part's results will lie, its shares aside.
#[derive(Clone, Copy, Default)]
struct Placed {
    /// Blocks that add up to the encrypted J0.
    mask: [Option<Region>; 2],
    output: Option<Region>,
}

/// Where a stage will leave the results of some parts.
pub(crate) struct Queued {
    parts: Vec<Placed>,
    shares: Option<Shares>,
    lanes: drm::LaneShares,
    keys: StagedKeys,
}

/// Writes the parts' inputs and queues all their launches. Their keys have one size, and their
/// footprints add up to at most [`BATCH_BYTES`](super::runs::BATCH_BYTES).
pub(crate) fn queue(stage: &mut Stage, parts: &[Part<'_>]) -> Result<Queued> {
    if stage.path() == Path::Drm {
        return drm::queue(stage, parts);
    }
    let is_copied = parts[0].payload.is_copied();
    match is_copied.then(|| record::Plan::new(parts)).flatten() {
        Some(plan) => plan.queue(stage, parts),
        None => bulk::queue(stage, parts),
    }
}

impl Queued {
    /// One outcome for each part, in order. New tables go into their keys' caches if they are right.
    pub(crate) fn read(self, stage: &Stage) -> Vec<Outcome> {
        let add = |sum: &mut Block128, addend: u128| {
            *sum = (u128::from_be_bytes(*sum) ^ addend).to_be_bytes();
        };
        let mut block = Zeroizing::new([0; BLOCK]);
        let outcome = |(part, is_sound): (&Placed, bool)| {
            let mut sum = Zeroizing::new([0; BLOCK]);
            for &region in part.mask.iter().flatten() {
                stage.read_bytes(region, &mut *block);
                add(&mut sum, u128::from_be_bytes(*block));
            }
            Outcome {
                sum: is_sound.then_some(sum),
                output: part.output,
            }
        };
        let verdicts = self.keys.keep_new_tables(stage);
        let mut outcomes: Vec<_> = self.parts.iter().zip(verdicts).map(outcome).collect();
        let mut add_share = |part: usize, share| {
            if let Some(sum) = &mut outcomes[part].sum {
                add(sum, share);
            }
        };
        (self.shares.iter()).for_each(|shares| shares.read(stage, &mut add_share));
        self.lanes.read(stage, add_share);
        outcomes
    }
}
