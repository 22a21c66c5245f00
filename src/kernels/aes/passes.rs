//! The host's side of shaders/aes/passes.qinc: buffers of whole passes, shared out among the QPUs.

use std::ops::Range;

use super::{BLOCK_BYTES, Io};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, QPUS, Region, Stage, Uniform, uniforms};

pub(super) const LANES: usize = 16;
pub(super) const LANE_BLOCKS: usize = 8;
pub(super) const LANE_BYTES: usize = LANE_BLOCKS * BLOCK_BYTES;
pub(super) const PASS_BYTES: usize = LANES * LANE_BYTES;

const VPM_HALF_ROWS: u32 = 32;

/// Roughly what a pass takes, to size the host's sleep.
pub(super) fn pass_slots(rounds: usize) -> u64 {
    529 * rounds as u64 + 700
}

/// Room for `passes` of input, and for the `stride` beyond them that a kernel asks for and drops.
pub(super) fn alloc_input(stage: &mut Stage, passes: usize, stride: usize) -> Result<Region> {
    stage.alloc_aligned((passes + stride) * PASS_BYTES, LANE_BYTES)
}

/// The address of `row` in a region of rows of `row_bytes` each.
pub(super) fn address(region: Region, row: usize, row_bytes: usize) -> Address {
    region.address_at(row * row_bytes)
}

/// The passes of one QPU.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub(super) first: usize,
    pub(super) count: usize,
    pub(super) stride: usize,
}

impl Share {
    pub(super) fn passes(self) -> impl Iterator<Item = usize> {
        (self.first..).step_by(self.stride).take(self.count)
    }
}

/// Where a QPU's rows start in a table that has a row for each pass, in the order of `shares`.
pub(super) fn first_row(shares: &[Share], qpu: usize) -> usize {
    shares[..qpu].iter().map(|share| share.count).sum()
}

/// Consecutive passes for each QPU.
pub(super) fn consecutive(passes: usize) -> Vec<Share> {
    let share = |qpu: usize| Share {
        first: qpu * (passes / QPUS) + qpu.min(passes % QPUS),
        count: (passes - qpu).div_ceil(QPUS),
        stride: 1,
    };
    (0..passes.min(QPUS)).map(share).collect()
}

/// Passes dealt out in turn, which suits the caches at any length. The passes in flight spread over
/// all sets of the L2 cache. And QPUs whose passes fall in the same half of a TMU's cache also share
/// a half of the VPM, whose lock keeps them from evicting each other's lines.
pub(super) fn interleaved(passes: usize) -> Vec<Share> {
    let mut shares = consecutive(passes);
    for (qpu, share) in shares.iter_mut().enumerate() {
        (share.first, share.stride) = (qpu, interleaved_stride(passes));
    }
    shares
}

pub(super) fn interleaved_stride(passes: usize) -> usize {
    if passes > QPUS { QPUS } else { 1 }
}

uniforms! {
    struct PassUniforms {
        qpus_for_leader: u32,
        vpm_half: u32,
        first_output: Address,
        last_output: Address,
        stride: u32,
    }
}

/// Queues `kernel` to fill `output`, each QPU taking one of `shares`.
///
/// `own_uniforms` gives the kernel's own uniforms from the QPU's index and its share.
pub(super) fn launch<U: Uniform>(
    stage: &mut Stage,
    kernel: &'static Kernel,
    output: Region,
    shares: &[Share],
    pass_slots: u64,
    own_uniforms: impl Fn(usize, Share) -> U,
) -> Result<()> {
    let qpus = shares.len() as u32;
    let mut most_passes = 0;
    let mut uniforms = Vec::with_capacity(QPUS);
    for (qpu, share) in shares.iter().enumerate() {
        most_passes = most_passes.max(share.count);
        let common = PassUniforms {
            qpus_for_leader: if qpu == 0 { qpus } else { 0 },
            vpm_half: qpu as u32 % 2 * VPM_HALF_ROWS,
            first_output: address(output, share.first, PASS_BYTES),
            last_output: address(
                output,
                share.first + (share.count - 1) * share.stride,
                PASS_BYTES,
            ),
            stride: (share.stride * PASS_BYTES) as u32,
        };
        uniforms.push((common, own_uniforms(qpu, *share)));
    }
    stage.launch(kernel, uniforms, most_passes as u64 * pass_slots)
}

/// Runs of blocks, each in lanes of its own, where block n of a run's sequence takes place n % 8.
#[derive(Default)]
pub(super) struct Lanes {
    /// The bytes of each run.
    runs: Vec<Range<usize>>,
    used: usize,
}

impl Lanes {
    /// How many lanes `len` bytes take if they start at block `first_block`.
    pub(super) fn needed(first_block: usize, len: usize) -> usize {
        (first_block % LANE_BLOCKS * BLOCK_BYTES + len).div_ceil(LANE_BYTES)
    }

    /// Places a run, and returns its lanes.
    pub(super) fn push(&mut self, first_block: usize, len: usize) -> Range<usize> {
        let first_lane = self.used;
        let start = first_lane * LANE_BYTES + first_block % LANE_BLOCKS * BLOCK_BYTES;
        self.runs.push(start..start + len);
        self.used += Self::needed(first_block, len);
        first_lane..self.used
    }

    pub(super) fn end_pass(&mut self) {
        self.used = self.used.next_multiple_of(LANES);
    }

    pub(super) fn passes(&self) -> usize {
        self.used.div_ceil(LANES)
    }

    /// Allocates all passes, and zeroes the input between the runs. Returns the whole and each run.
    pub(super) fn alloc(&self, stage: &mut Stage) -> Result<(Io, Vec<Io>)> {
        let end = self.passes() * PASS_BYTES;
        let input = alloc_input(stage, self.passes(), interleaved_stride(self.passes()))?;
        let output = stage.alloc(end)?;
        let mut gap_start = 0;
        for run in self.runs.iter().chain([&(end..end)]) {
            stage.zero(input.slice(gap_start..run.start));
            gap_start = run.end;
        }
        let each = self.runs.iter().map(|run| Io {
            input: input.slice(run.clone()),
            output: output.slice(run.clone()),
        });
        Ok((Io { input, output }, each.collect()))
    }
}
