//! Launches shaders/aes/ctr.qinc and shaders/aes_short_ctr.qasm.

use zeroize::Zeroizing;

use super::field::Matrix;
use super::layout::{LANE_BLOCKS, LANE_BYTES, LANES, Layout, PASS_BYTES, SHORT_PASS_BYTES};
use super::placement::{Extent, Placement, Spacing};
use super::{BLOCK_BYTES, CounterRun, Direction, Io, RoundKeys, known_answers, scripts, seeds};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, Stage, uniforms};
use crate::kernels::frames::passes::{Launch, NOTHING};
use crate::v3d;

pub(super) static CTR: Kernel = Kernel {
    name: "aes-ctr",
    code: shader!("aes_ctr"),
    self_test: |engine| known_answers::CTR.holds(engine),
};
pub(super) static CTR_PACKED: Kernel = Kernel {
    name: "aes-ctr-packed",
    code: shader!("aes_ctr_packed"),
    self_test: |engine| known_answers::CTR_PACKED.holds(engine),
};
pub(super) static SHORT_CTR: Kernel = Kernel {
    name: "aes-short-ctr",
    code: shader!("aes_short_ctr"),
    self_test: |engine| known_answers::SHORT_CTR.holds(engine),
};

/// Up to this length, the lane that alignment adds to a run may well cost more than the slower kernel.
const LONGEST_PACKED: usize = 16 * PASS_BYTES;

/// Roughly what that kernel adds to a pass, to size the host's sleep.
const PACKED_SLOTS: u64 = 650;

/// A lane names its seed's offset in a signed half word. Footprints allow far fewer.
const MOST_SEEDS: usize = (1 << 15) / size_of::<Matrix>();

uniforms! {
    struct CtrUniforms {
        seeds: Address,
    }
}

uniforms! {
    /// The first counter block of a short pass.
    #[derive(Clone, Copy)]
    struct ShortCounter {
        fixed: [u32; 3],
        count: u32,
    }
}

impl<'a> CounterRun<'a> {
    /// How much of a batch the run takes.
    #[inline]
    pub(crate) fn footprint(&self, previous: Option<&RoundKeys>) -> usize {
        self.extent(Layout::Wide).footprint(previous)
    }

    fn extent(&self, layout: Layout) -> Extent<'a> {
        if layout == Layout::Short || self.is_packed() {
            self.starting_at(0)
        } else {
            self.starting_at(self.low_counter())
        }
    }

    pub(super) fn starting_at(&self, first_block: usize) -> Extent<'a> {
        Extent {
            keys: self.keys,
            first_byte: first_block * BLOCK_BYTES,
            len: self.len,
        }
    }

    /// Whether the run starts with a lane, and not where its counter would align the lanes.
    /// A lane has one seed, so a run that needs a second is always aligned.
    fn is_packed(&self) -> bool {
        let low = self.low_counter();
        self.len <= LONGEST_PACKED
            && low + self.len.div_ceil(BLOCK_BYTES) <= 1 << 16
            && self.starting_at(0).lane_bytes() < self.starting_at(low).lane_bytes()
    }

    pub(super) fn low_counter(&self) -> usize {
        usize::from(u16::from_be_bytes([self.counter[14], self.counter[15]]))
    }
}

/// XORs the input of each run with its keystream.
pub(crate) fn ctr(stage: &mut Stage, runs: &[CounterRun<'_>]) -> Result<Vec<Io>> {
    let placement = Placement::quickest(|layout| place(layout, runs));
    let whole = placement.alloc(stage)?;
    launch(stage, runs, &placement, whole)?;
    Ok(placement.lay_out(stage, whole, 0))
}

pub(super) fn place<'a>(layout: Layout, runs: &[CounterRun<'a>]) -> Placement<'a> {
    let spacing = match layout {
        Layout::Wide => Spacing::Lane,
        // Its counters run on through a pass.
        Layout::Short => Spacing::Pass,
    };
    Placement::new(layout, spacing, runs.iter().map(|run| run.extent(layout)))
}

/// `whole` has the sizes that the placement names, and its input starts at a multiple of 128.
pub(super) fn launch(
    stage: &mut Stage,
    runs: &[CounterRun<'_>],
    placement: &Placement<'_>,
    whole: Io,
) -> Result<()> {
    let (layout, rounds) = (placement.layout, placement.rounds());
    if layout == Layout::Short {
        let counters: Vec<_> = runs.iter().flat_map(short_counters).collect();
        let passes = placement.passes(stage, Direction::Encrypt, whole)?;
        let launch = Launch::interleaved(&SHORT_CTR, layout, passes, layout.pass_slots(rounds));
        return launch.queue(stage, |pass| counters[pass], |_| NOTHING);
    }

    let (lanes, mut sources) = lanes_and_seeds(runs, placement);
    if sources.len() > MOST_SEEDS {
        return Err(v3d::Error::InvalidUse("a batch has too many runs").into());
    }
    let (scripts, seeds) =
        scripts::stage_scripts_and_seeds(stage, &Vec::from_iter(placement.keys()), &mut sources)?;
    let seeds = seeds.address();
    let mut placed = runs.iter().zip(placement.ranges());
    let is_aligned = placed.all(|(run, bytes)| {
        run.low_counter() * BLOCK_BYTES % LANE_BYTES == bytes.start % LANE_BYTES
    });
    let (kernel, more_slots) = if is_aligned {
        (&CTR, 0)
    } else {
        (&CTR_PACKED, PACKED_SLOTS)
    };
    let passes = placement.passes_with(&scripts, whole);
    let launch = Launch::interleaved(
        kernel,
        layout,
        passes,
        layout.pass_slots(rounds - 1) + more_slots,
    );
    launch.queue(stage, |pass| lanes[pass], |_| CtrUniforms { seeds })
}

/// One for each pass of the run.
fn short_counters(run: &CounterRun<'_>) -> impl Iterator<Item = ShortCounter> {
    let words = run.counter.as_chunks().0;
    (0..run.len)
        .step_by(SHORT_PASS_BYTES)
        .map(|offset| ShortCounter {
            fixed: [0, 1, 2].map(|column| u32::from_le_bytes(words[column])),
            count: u32::from_be_bytes(words[3]) + (offset / BLOCK_BYTES) as u32,
        })
}

/// What each wide pass's record has for its lanes, and the sources of the seeds that they name.
fn lanes_and_seeds(
    runs: &[CounterRun<'_>],
    placement: &Placement<'_>,
) -> (Vec<[u32; LANES]>, Zeroizing<Vec<Matrix>>) {
    let mut lanes = vec![[0; LANES]; placement.pass_count()];
    // Keys go into the seeds, so the vector must not grow. A seed lasts for 1 MiB.
    let most_seeds = runs.iter().map(|run| 2 + (run.len >> 20)).sum();
    let mut seeds = Zeroizing::new(Vec::with_capacity(most_seeds));
    for (run, bytes) in runs.iter().zip(placement.ranges()) {
        let behind = (bytes.start % LANE_BYTES / BLOCK_BYTES) as u128;
        let mut counter = u128::from_be_bytes(run.counter) - behind;
        let own = bytes.start / LANE_BYTES..bytes.end.div_ceil(LANE_BYTES);
        let mut rest = &mut lanes.as_flattened_mut()[own];
        while !rest.is_empty() {
            let low = usize::from(counter as u16);
            let count = ((1 << 16) - low).div_ceil(LANE_BLOCKS).min(rest.len());
            let (seeded, later) = rest.split_at_mut(count);
            let first = (size_of_val(&seeds[..]) << 16 | low) as u32;
            for (n, lane) in seeded.iter_mut().enumerate() {
                *lane = first + (n * LANE_BLOCKS) as u32;
            }
            seeds.push(seeds::source(run.keys, counter & !0xffff));
            counter = counter.wrapping_add((count * LANE_BLOCKS) as u128);
            rest = later;
        }
    }
    (lanes, seeds)
}
