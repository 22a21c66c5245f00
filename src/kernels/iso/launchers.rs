//! Launches shaders/iso/ecb.qinc, cbc.qinc and ctr.qinc.

use super::{Kernels, Keys};
use crate::error::Result;
use crate::kernels::engine::{Kernel, QPUS, Stage, Uniform};
use crate::kernels::frames::layout::{LANE_BYTES, Layout, PASS_BYTES};
use crate::kernels::frames::passes::{Launch, NOTHING, XorUniforms};
use crate::kernels::frames::placement::{Extent, Placement, Spacing};
use crate::kernels::runs::{Block128, BlockRun, ChainRun, CounterRun, Direction, Io, Launchers};

/// A slow cipher's batch takes several launches of this length, between which others get a turn.
const LONGEST_LAUNCH_SLOTS: u64 = 750_000;

/// The `pause` of shaders/iso/frame.qinc, and the fewest passes that make up for it.
const PAUSE: u32 = 100;
const PASSES_FOR_PAUSE: usize = 8 * QPUS;

impl<const BLOCK: usize> Launchers for Keys<BLOCK>
where
    [u8; BLOCK]: Default,
{
    type Block = [u8; BLOCK];

    fn blocks_footprint(&self, len: usize, previous: Option<&Self>) -> usize {
        // A chain may need a lane for its IV.
        footprint(Extent::new(self, len), previous) + previous.map_or(0, |_| LANE_BYTES)
    }

    fn ecb(
        stage: &mut Stage,
        direction: Direction,
        runs: &[BlockRun<'_, Self>],
    ) -> Result<Vec<Io>> {
        let extents = runs.iter().map(|run| Extent::new(run.keys, run.len));
        let placement = Placement::new(Layout::Wide, Spacing::Lane, extents);
        let whole = placement.alloc(stage)?;
        queue(
            stage,
            (&placement, whole),
            |kernels| &kernels.ecb,
            direction,
            |_| NOTHING,
            || NOTHING,
        )?;
        Ok(placement.lay_out(stage, whole, 0))
    }

    fn cbc_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        let extents = runs.iter().map(|run| Extent::new(run.keys, run.len));
        let placement = Placement::new(Layout::Wide, Spacing::Chain, extents);
        let whole = placement.alloc(stage)?;
        // The kernel looks back by 16 bytes from there.
        let operand = || XorUniforms {
            distance_to_operand: (size_of::<Block128>() - BLOCK) as u32,
        };
        queue(
            stage,
            (&placement, whole),
            |kernels| &kernels.cbc,
            Direction::Decrypt,
            |_| NOTHING,
            operand,
        )?;
        Ok(placement.lay_out_chains(stage, whole, 0, runs))
    }

    fn ctr_footprint(run: &CounterRun<'_, Self>, previous: Option<&Self>) -> usize {
        footprint(ctr_extent(run), previous).next_multiple_of(PASS_BYTES)
    }

    fn ctr(stage: &mut Stage, runs: &[CounterRun<'_, Self>]) -> Result<Vec<Io>> {
        let placement = Placement::new(Layout::Wide, Spacing::Pass, runs.iter().map(ctr_extent));
        let whole = placement.alloc(stage)?;
        let mut counters = Vec::with_capacity(placement.pass_count());
        for (run, bytes) in runs.iter().zip(placement.ranges()) {
            let (mut words, last) = ([0; 4], BLOCK / 4 - 1);
            for (word, bytes) in words.iter_mut().zip(run.counter.as_chunks().0) {
                *word = u32::from_le_bytes(*bytes);
            }
            words[last] = count(run) - (bytes.start % LANE_BYTES / BLOCK) as u32;
            for _ in bytes.start / PASS_BYTES..bytes.end.div_ceil(PASS_BYTES) {
                counters.push(words);
                words[last] = words[last].wrapping_add((PASS_BYTES / BLOCK) as u32);
            }
        }
        let counter = |pass: usize| counters[pass];
        queue(
            stage,
            (&placement, whole),
            |kernels| &kernels.ctr,
            Direction::Encrypt,
            counter,
            || NOTHING,
        )?;
        Ok(placement.lay_out(stage, whole, 0))
    }
}

/// The number in the last four bytes of the run's first counter block.
fn count<K: Launchers>(run: &CounterRun<'_, K>) -> u32 {
    let last = run.counter.as_ref().last_chunk();
    u32::from_be_bytes(*last.expect("a block has 8 bytes or more"))
}

fn ctr_extent<'a, K: Launchers>(run: &CounterRun<'a, K>) -> Extent<'a, K> {
    Extent {
        first_byte: usize::from(count(run) as u8) * size_of::<K::Block>(),
        ..Extent::new(run.keys, run.len)
    }
}

/// A change of key also pays for scripts, which can be far longer than a pass. A stage has room to
/// spare for those of its first key.
pub(super) fn footprint<const BLOCK: usize>(
    extent: Extent<'_, Keys<BLOCK>>,
    previous: Option<&Keys<BLOCK>>,
) -> usize {
    let scripts = match previous.is_some() && !extent.continues(previous) {
        true => PASS_BYTES + extent.keys.shape().script_bytes,
        false => 0,
    };
    extent.footprint_with_extras(previous) + scripts
}

/// Stages the scripts, and queues the passes. `of_pass` gives what the kernel adds to a record, and
/// `own` its uniforms.
pub(super) fn queue<const BLOCK: usize, P: Uniform, Q: Uniform>(
    stage: &mut Stage,
    (placement, whole): (&Placement<'_, Keys<BLOCK>>, Io),
    kernel: fn(&'static Kernels) -> &'static Kernel,
    direction: Direction,
    of_pass: impl Fn(usize) -> P,
    own: impl Fn() -> Q,
) -> Result<()> {
    let Some(quickest) = placement.keys().min_by_key(|keys| keys.shape().pass_slots) else {
        return Ok(());
    };
    let (kernel, slots) = (kernel(quickest.kernels()), quickest.shape().pass_slots);
    let scripts = placement
        .keys()
        .map(|keys| stage.push_words(keys.script(direction)));
    let passes = placement.passes_with(&scripts.collect::<Result<Vec<_>>>()?, whole);
    let most = QPUS * (LONGEST_LAUNCH_SLOTS / slots).max(1) as usize;
    for (first, passes) in (0..).step_by(most).zip(passes.chunks(most)) {
        let launch = Launch::interleaved(kernel, Layout::Wide, passes.to_vec(), slots);
        let pause = if passes.len() < PASSES_FOR_PAUSE {
            1
        } else {
            PAUSE
        };
        launch.queue(stage, |pass| of_pass(first + pass), |_| (own(), pause))?;
    }
    Ok(())
}
