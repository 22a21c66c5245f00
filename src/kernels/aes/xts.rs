//! Launches shaders/aes/xts.qinc and short_xts.qinc, after a launch that prepares the tweaks.

use super::layout::{LANE_BLOCKS, LANE_BYTES, LANES, Layout, SHORT_PASS_BYTES};
use super::passes::{Launch, NOTHING};
use super::placement::{Extent, Placement, Spacing};
use super::{Direction, Io, RoundKeys, XtsRun, known_answers, tweaks};
use crate::error::Result;
use crate::kernels::engine::{Kernel, Stage};

pub(super) static XTS_ENCRYPT: Kernel = Kernel {
    name: "aes-xts-encrypt",
    code: shader!("aes_xts_encrypt"),
    self_test: |engine| known_answers::XTS_ENCRYPT.holds(engine),
};
pub(super) static XTS_DECRYPT: Kernel = Kernel {
    name: "aes-xts-decrypt",
    code: shader!("aes_xts_decrypt"),
    self_test: |engine| known_answers::XTS_DECRYPT.holds(engine),
};
pub(super) static SHORT_XTS_ENCRYPT: Kernel = Kernel {
    name: "aes-short-xts-encrypt",
    code: shader!("aes_short_xts_encrypt"),
    self_test: |engine| known_answers::SHORT_XTS_ENCRYPT.holds(engine),
};
pub(super) static SHORT_XTS_DECRYPT: Kernel = Kernel {
    name: "aes-short-xts-decrypt",
    code: shader!("aes_short_xts_decrypt"),
    self_test: |engine| known_answers::SHORT_XTS_DECRYPT.holds(engine),
};

impl<'a> XtsRun<'a> {
    /// How much of a batch the run takes. A data key always comes with the same tweak key.
    pub(crate) fn footprint(&self, previous: Option<&RoundKeys>) -> usize {
        self.extent().footprint_with_extras(previous)
    }

    fn extent(&self) -> Extent<'a> {
        Extent {
            keys: self.data_keys,
            first_block: self.first_block,
            len: self.len,
        }
    }
}

pub(crate) fn xts(stage: &mut Stage, direction: Direction, runs: &[XtsRun<'_>]) -> Result<Vec<Io>> {
    let placement = Placement::quickest(|layout| place(layout, runs));
    let whole = placement.alloc(stage)?;
    launch(stage, direction, runs, &placement, whole)?;
    Ok(placement.lay_out(stage, whole, 0))
}

pub(super) fn place<'a>(layout: Layout, runs: &[XtsRun<'a>]) -> Placement<'a> {
    Placement::new(layout, Spacing::Lane, runs.iter().map(XtsRun::extent))
}

/// `whole` has the sizes that the placement names, and its input starts at a multiple of 128.
pub(super) fn launch(
    stage: &mut Stage,
    direction: Direction,
    runs: &[XtsRun<'_>],
    placement: &Placement<'_>,
    whole: Io,
) -> Result<()> {
    let tweaks = tweaks::prepare(stage, runs)?;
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

    let layout = placement.layout;
    let kernel = match (layout, direction) {
        (Layout::Wide, Direction::Encrypt) => &XTS_ENCRYPT,
        (Layout::Wide, Direction::Decrypt) => &XTS_DECRYPT,
        (Layout::Short, Direction::Encrypt) => &SHORT_XTS_ENCRYPT,
        (Layout::Short, Direction::Decrypt) => &SHORT_XTS_DECRYPT,
    };
    let passes = placement.passes(stage, direction, whole)?;
    let launch = Launch::interleaved(kernel, layout, passes, placement.rounds());
    match layout {
        Layout::Wide => {
            let of_passes = windows.as_chunks::<LANES>().0;
            launch.queue(stage, |pass| of_passes[pass], |_| NOTHING)
        }
        Layout::Short => {
            let of_passes = windows.as_chunks::<{ SHORT_PASS_BYTES / LANE_BYTES }>().0;
            launch.queue(stage, |pass| of_passes[pass], |_| NOTHING)
        }
    }
}
