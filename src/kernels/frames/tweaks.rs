//! Launches shaders/frames/sequences.qinc, which prepares the tweaks of an XTS launch.
//!
//! A data unit is cut into *stretches* of 128 blocks. For each one that a run touches, the GPU
//! encrypts the unit's tweak and multiplies it by the power of x that leads there. That power is
//! public, so the host works it out, and no stretch takes longer than 128 steps to reach.

use std::ops::Range;
use std::ptr;

use super::layout::{LANE_BYTES, Layout, SHORT_PASS_BYTES};
use super::passes::{Launch, NOTHING};
use super::placement::{Extent, Placement, Spacing};
use crate::error::Result;
use crate::kernels::engine::{Address, Region, Stage, uniforms};
use crate::kernels::runs::{Block128, XtsRun};

const BLOCK_BYTES: usize = size_of::<Block128>();
const LANE_BLOCKS: usize = LANE_BYTES / BLOCK_BYTES;
pub(crate) const STRETCH_BLOCKS: usize = 128;
/// x^128, in the field of IEEE 1619.
const STRETCH_FACTOR: u128 = 0x87;
/// What the kernel stores for a stretch: a sequence, as shaders/frames/tweaks.qinc describes.
const SEQUENCE_BYTES: usize = 2 * BLOCK_BYTES;
const PASS_STRETCHES: usize = SHORT_PASS_BYTES / BLOCK_BYTES;

uniforms! {
    struct TweakRecord {
        factors: Address,
    }
}

/// The sequences of one run's stretches.
#[derive(Clone, Copy)]
pub(crate) struct Tweaks {
    pub(crate) sequences: Region,
    first_stretch: usize,
}

impl Tweaks {
    /// Where a kernel finds the tweak of the data unit's lane number `lane`.
    fn window(self, lane: usize) -> Address {
        let block = lane * LANE_BLOCKS;
        let (stretch, distance) = (block / STRETCH_BLOCKS, block % STRETCH_BLOCKS);
        let word = 3 - distance / 32;
        let sequence = (stretch - self.first_stretch) * SEQUENCE_BYTES;
        (self.sequences).address_at(sequence + 4 * word + distance % 32 / 8)
    }
}

impl<'a, K> XtsRun<'a, K> {
    /// A data key always comes with the same tweak key, so only it counts here.
    pub(crate) fn extent(&self) -> Extent<'a, K> {
        Extent {
            keys: self.data_keys,
            first_byte: self.first_block * BLOCK_BYTES,
            len: self.len,
        }
    }
}

pub(crate) fn stretches<K>(run: &XtsRun<'_, K>) -> Range<usize> {
    let last_block = run.first_block + (run.len / BLOCK_BYTES).saturating_sub(1);
    run.first_block / STRETCH_BLOCKS..last_block / STRETCH_BLOCKS + 1
}

/// The window of each lane of the runs' placement, after [`prepare`].
pub(crate) fn windows<K>(
    stage: &mut Stage,
    runs: &[XtsRun<'_, K>],
    placement: &Placement<'_, K>,
    layout: Layout,
    encrypt: impl FnOnce(&mut Stage, &Placement<'_, K>, Region) -> Result<Launch>,
) -> Result<Vec<Address>> {
    let tweaks = prepare(stage, runs, layout, encrypt)?;
    let mut windows = Vec::with_capacity(placement.output_bytes() / LANE_BYTES);
    for ((run, tweaks), bytes) in runs.iter().zip(tweaks).zip(placement.ranges()) {
        let first = run.first_block / LANE_BLOCKS;
        let own = bytes.start / LANE_BYTES..bytes.end.div_ceil(LANE_BYTES);
        // A lane that belongs to no run repeats the tweak of the one before, which has its key.
        windows.resize(own.start, *windows.last().unwrap_or(&tweaks.window(first)));
        windows.extend((first..first + own.len()).map(|lane| tweaks.window(lane)));
    }
    if let Some(&last) = windows.last() {
        windows.resize(placement.output_bytes() / LANE_BYTES, last);
    }
    Ok(windows)
}

/// Queues the launches that prepare each run's tweaks.
///
/// `encrypt` gets the plain tweaks, placed in `layout`. It returns the launch that makes their
/// sequences, with a short pass for each 32 of them. The targets of those passes are set here.
pub(crate) fn prepare<K>(
    stage: &mut Stage,
    runs: &[XtsRun<'_, K>],
    layout: Layout,
    encrypt: impl FnOnce(&mut Stage, &Placement<'_, K>, Region) -> Result<Launch>,
) -> Result<Vec<Tweaks>> {
    let groups = || runs.chunk_by(|a, b| ptr::eq(a.tweak_keys, b.tweak_keys));
    let extents = groups().map(|group| {
        let count: usize = group.iter().map(|run| stretches(run).len()).sum();
        Extent::new(group[0].tweak_keys, count * BLOCK_BYTES)
    });
    let placement = Placement::new(layout, Spacing::Lane, extents);
    let count = placement.output_bytes() / BLOCK_BYTES;
    let sequences = stage.alloc(count * SEQUENCE_BYTES)?;

    let (mut plain, mut factors) = (vec![[0; BLOCK_BYTES]; count], vec![0; count]);
    let mut each = Vec::with_capacity(runs.len());
    for (group, bytes) in groups().zip(placement.ranges()) {
        let mut start = bytes.start / BLOCK_BYTES;
        for run in group {
            let stretches = stretches(run);
            let end = start + stretches.len();
            plain[start..end].fill(run.tweak);
            factors[start] = factor_of(stretches.start);
            for n in start + 1..end {
                factors[n] = multiply(factors[n - 1], STRETCH_FACTOR);
            }
            each.push(Tweaks {
                sequences: sequences.slice(start * SEQUENCE_BYTES..end * SEQUENCE_BYTES),
                first_stretch: stretches.start,
            });
            start = end;
        }
    }

    let (mut words, mut starts) = (Vec::new(), Vec::new());
    for of_pass in factors.chunks(PASS_STRETCHES) {
        starts.push(4 * words.len());
        append_factors(&mut words, of_pass);
    }
    let factors = stage.push_words(&words)?;
    let input = stage.alloc_aligned(placement.output_bytes(), LANE_BYTES)?;
    stage.write_bytes(input, plain.as_flattened());
    let mut launch = encrypt(stage, &placement, input)?;
    // The output is twice as long as the input.
    for (n, pass) in launch.passes.iter_mut().enumerate() {
        pass.target = sequences.address_at(n * PASS_STRETCHES * SEQUENCE_BYTES);
    }
    let record = |pass: usize| TweakRecord {
        factors: factors.address_at(starts[pass]),
    };
    launch.queue(stage, record, |_| NOTHING)?;
    Ok(each)
}

/// The number of bits in a pass's longest factor, then a word for each bit from the highest down.
fn append_factors(words: &mut Vec<u32>, factors: &[u128]) {
    let bits = factors.iter().fold(1, |all, factor| all | factor).ilog2() + 1;
    words.push(bits);
    words.resize(words.len() + bits as usize, 0);
    for (n, &factor) in factors.iter().enumerate() {
        let mut left = factor;
        for word in words.iter_mut().rev() {
            if left == 0 {
                break;
            }
            *word |= (left as u32 & 1) << n;
            left >>= 1;
        }
    }
}

/// The power of x that takes a data unit's first tweak to that of its stretch number `stretch`.
pub(crate) fn factor_of(stretch: usize) -> u128 {
    let bits = (0..usize::BITS - stretch.leading_zeros()).rev();
    bits.fold(1, |power, bit| {
        let odd = stretch >> bit & 1 == 1;
        multiply(multiply(power, power), if odd { STRETCH_FACTOR } else { 1 })
    })
}

/// For public values only.
pub(crate) fn multiply(mut a: u128, mut b: u128) -> u128 {
    let mut product = 0;
    while b != 0 {
        if b & 1 == 1 {
            product ^= a;
        }
        a = a << 1 ^ if a >> 127 == 1 { STRETCH_FACTOR } else { 0 };
        b >>= 1;
    }
    product
}
