//! Where the runs of a launch lie among its passes, and how much of a batch they take.
//!
//! A pass has one key, so a run with another key than the one before starts a new pass. Only lengths,
//! positions and the keys' addresses count here, never their values.

use std::ops::Range;
use std::ptr;

use super::layout::{LANE_BYTES, Layout, PASS_BYTES};
use super::passes::Pass;
use crate::error::Result;
use crate::kernels::engine::{Region, Stage};
use crate::kernels::runs::{Block128, ChainRun, Io, Launchers};

/// What the placement needs to know of a run.
#[derive_where::derive_where(Clone, Copy)]
pub(crate) struct Extent<'a, K> {
    pub(crate) keys: &'a K,
    /// The run starts with this byte of a sequence whose byte 0 starts a lane.
    pub(crate) first_byte: usize,
    pub(crate) len: usize,
}

impl<'a, K> Extent<'a, K> {
    /// A run that starts a lane.
    pub(crate) fn new(keys: &'a K, len: usize) -> Self {
        Self {
            keys,
            first_byte: 0,
            len,
        }
    }

    fn offset_in_lane(self) -> usize {
        self.first_byte % LANE_BYTES
    }

    /// The bytes of the lanes that the run touches.
    pub(crate) fn lane_bytes(self) -> usize {
        (self.offset_in_lane() + self.len).next_multiple_of(LANE_BYTES)
    }

    pub(crate) fn continues(self, previous: Option<&K>) -> bool {
        previous.is_some_and(|previous| ptr::eq(previous, self.keys))
    }

    /// For a launch whose passes leave room in the stage for a script each. A key's first run pays
    /// for whole passes. Later ones may leave nearly a pass more unused, so short ones pay extra.
    pub(crate) fn footprint(self, previous: Option<&K>) -> usize {
        let bytes = self.lane_bytes();
        if self.continues(previous) {
            (bytes + LANE_BYTES).max(bytes / 2 + PASS_BYTES * 5 / 8)
        } else {
            bytes.next_multiple_of(PASS_BYTES)
        }
    }

    /// For a launch that keeps more for each pass or key. A change of key pays for the end of the
    /// last one's pass, and for the new one's scripts and tweaks.
    pub(crate) fn footprint_with_extras(self, previous: Option<&K>) -> usize {
        let changes_key = previous.is_some() && !self.continues(previous);
        self.lane_bytes() + usize::from(changes_key) * 2 * PASS_BYTES
    }
}

/// What separates runs with the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spacing {
    /// Each starts with the next lane.
    Lane,
    /// The same, but the input has a spare block before and after each run.
    Chain,
    /// Each starts with the next pass.
    Pass,
}

/// The passes of one key.
struct Group<'a, K> {
    keys: &'a K,
    passes: Range<usize>,
}

struct Placed {
    group: usize,
    /// In the output.
    bytes: Range<usize>,
}

pub(crate) struct Placement<'a, K> {
    pub(crate) layout: Layout,
    /// What the input has before and after each group, and the output has not.
    margin: usize,
    groups: Vec<Group<'a, K>>,
    runs: Vec<Placed>,
}

impl<'a, K> Placement<'a, K> {
    pub(crate) fn new(
        layout: Layout,
        spacing: Spacing,
        extents: impl Iterator<Item = Extent<'a, K>>,
    ) -> Self {
        // ARMv6 has no instruction that divides.
        let shift = layout.pass_bytes().ilog2();
        let passes_to = |end: usize| (end + layout.pass_bytes() - 1) >> shift;
        let mut groups = Vec::<Group<'_, K>>::with_capacity(extents.size_hint().0);
        let mut end = 0_usize;
        let place = |extent: Extent<'a, K>| {
            let continues = extent.continues(groups.last().map(|group| group.keys));
            let lane = match spacing {
                Spacing::Lane if continues => end.next_multiple_of(LANE_BYTES),
                Spacing::Chain if continues => {
                    (end + size_of::<Block128>()).next_multiple_of(LANE_BYTES)
                }
                _ => passes_to(end) << shift,
            };
            let start = lane + extent.offset_in_lane();
            end = start + extent.len;
            let passes = lane >> shift..passes_to(end);
            match groups.last_mut() {
                Some(group) if continues => group.passes.end = passes.end,
                _ => groups.push(Group {
                    keys: extent.keys,
                    passes,
                }),
            }
            Placed {
                group: groups.len() - 1,
                bytes: start..end,
            }
        };
        let runs = extents.map(place).collect();
        Self {
            layout,
            margin: usize::from(spacing == Spacing::Chain) * LANE_BYTES,
            groups,
            runs,
        }
    }

    pub(crate) fn pass_count(&self) -> usize {
        self.groups.last().map_or(0, |group| group.passes.end)
    }

    /// Where each run's bytes lie in the output.
    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs.iter().map(|run| run.bytes.clone())
    }

    /// Where they lie in the input.
    pub(crate) fn input_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs.iter().map(|run| {
            let margins = (run.group + 1) * self.margin;
            margins + run.bytes.start..margins + run.bytes.end
        })
    }

    pub(crate) fn output_bytes(&self) -> usize {
        self.pass_count() * self.layout.pass_bytes()
    }

    pub(crate) fn input_bytes(&self) -> usize {
        self.output_bytes() + (self.groups.len() + 1) * self.margin
    }

    /// Room for all passes.
    pub(crate) fn alloc(&self, stage: &mut Stage) -> Result<Io> {
        let input = stage.alloc_input(self.input_bytes(), LANE_BYTES)?;
        let output = stage.alloc_output(self.output_bytes())?;
        Ok(Io { input, output })
    }

    /// Each run's part of the regions for all passes, with its input `shift` bytes further on.
    /// Zeroes the rest of the input.
    pub(crate) fn lay_out(&self, stage: &mut Stage, whole: Io, shift: usize) -> Vec<Io> {
        let inputs = || (self.input_ranges()).map(|run| run.start + shift..run.end + shift);
        zero_around(stage, whole.input, inputs());
        let part = |(input, output)| Io {
            input: whole.input.slice(input),
            output: whole.output.slice(output),
        };
        inputs().zip(self.ranges()).map(part).collect()
    }

    /// The same for runs that each follow their IV.
    pub(crate) fn lay_out_chains(
        &self,
        stage: &mut Stage,
        whole: Io,
        shift: usize,
        runs: &[ChainRun<'_, K>],
    ) -> Vec<Io>
    where
        K: Launchers,
    {
        let each = self.lay_out(stage, whole, shift);
        for (run, range) in runs.iter().zip(self.input_ranges()) {
            let (iv, start) = (run.iv.as_ref(), range.start + shift);
            stage.write_bytes(whole.input.slice(start - iv.len()..start), iv);
        }
        each
    }

    /// The key of each group of passes.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a K> {
        self.groups.iter().map(|group| group.keys)
    }

    /// Lists the passes from the input to the output, with a script for each of
    /// [`keys`](Self::keys).
    pub(crate) fn passes_with(&self, scripts: &[Region], whole: Io) -> Vec<Pass> {
        let mut passes = Vec::with_capacity(self.pass_count());
        let pass_bytes = self.layout.pass_bytes();
        for ((group, script), margins) in self.groups.iter().zip(scripts).zip(1..) {
            passes.extend(group.passes.clone().map(|pass| {
                let at = |region: Region, start| region.slice(start..start + pass_bytes).address();
                Pass {
                    source: at(whole.input, pass * pass_bytes + margins * self.margin),
                    target: at(whole.output, pass * pass_bytes),
                    script: script.address(),
                }
            }));
        }
        passes
    }
}

/// Zeroes all of a region but these ranges, which are in order.
pub(crate) fn zero_around(
    stage: &mut Stage,
    region: Region,
    ranges: impl Iterator<Item = Range<usize>>,
) {
    let mut gap_start = 0;
    for range in ranges {
        if gap_start != range.start {
            stage.zero(region.slice(gap_start..range.start));
        }
        gap_start = range.end;
    }
    stage.zero(region.slice(gap_start..region.len()));
}
