//! Launches shaders/iso/xts.qinc, after two launches that prepare the tweaks.

use super::launchers::{footprint, queue};
use super::{Keys, self_tests};
use crate::error::Result;
use crate::kernels::engine::{Kernel, Region, Stage};
use crate::kernels::frames::layout::{LANES, Layout, SHORT_PASS_BYTES};
use crate::kernels::frames::passes::{Launch, NOTHING, Pass};
use crate::kernels::frames::placement::{Placement, Spacing};
use crate::kernels::frames::tweaks;
use crate::kernels::runs::{Direction, Io, XtsLaunchers, XtsRun};

pub(super) static SEQUENCES: Kernel = Kernel {
    name: "xts-sequences",
    code: shader!("iso_sequences"),
    self_test: self_tests::sequences,
};

/// The least that a pass of that kernel takes.
const SEQUENCES_SLOTS: u64 = 300;

impl XtsLaunchers for Keys<16> {
    fn xts_footprint(run: &XtsRun<'_, Self>, previous: Option<&Self>) -> usize {
        footprint(run.extent(), previous)
    }

    fn xts(stage: &mut Stage, direction: Direction, runs: &[XtsRun<'_, Self>]) -> Result<Vec<Io>> {
        let extents = runs.iter().map(XtsRun::extent);
        let placement = Placement::new(Layout::Wide, Spacing::Lane, extents);
        let whole = placement.alloc(stage)?;
        let windows = tweaks::windows(stage, runs, &placement, Layout::Wide, encrypt_tweaks)?;
        let of_passes = windows.as_chunks::<LANES>().0;
        queue(
            stage,
            (&placement, whole),
            |kernels| kernels.xts.as_ref().expect("128-bit blocks have XTS"),
            direction,
            |pass| of_passes[pass],
            || NOTHING,
        )?;
        Ok(placement.lay_out(stage, whole, 0))
    }
}

fn encrypt_tweaks(
    stage: &mut Stage,
    placement: &Placement<'_, Keys<16>>,
    input: Region,
) -> Result<Launch> {
    let output = stage.alloc(input.len())?;
    let all = (placement, Io { input, output });
    queue(
        stage,
        all,
        |kernels| &kernels.ecb,
        Direction::Encrypt,
        |_| NOTHING,
        || NOTHING,
    )?;
    let used = placement.ranges().last().map_or(0, |range| range.end);
    Ok(make_sequences(output.slice(0..used)))
}

/// The kernel reads whole short passes.
pub(super) fn make_sequences(encrypted: Region) -> Launch {
    let passes = (0..encrypted.len()).step_by(SHORT_PASS_BYTES).map(|start| {
        let source = encrypted.address_at(start);
        Pass {
            source,
            target: source,
            script: source,
        }
    });
    Launch::interleaved(&SEQUENCES, Layout::Short, passes.collect(), SEQUENCES_SLOTS)
}
