//! Launches shaders/frames/xts.qinc and short_xts.qinc, after a launch that prepares the tweaks.

use super::layout::{LANE_BYTES, LANES, Layout, SHORT_PASS_BYTES};
use super::placement::{Placement, Spacing};
use super::{Direction, Io, XtsRun, known_answers};
use crate::error::Result;
use crate::kernels::engine::{Kernel, Region, Stage};
use crate::kernels::frames::passes::{Launch, NOTHING};
use crate::kernels::frames::tweaks;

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

pub(super) static TWEAKS: Kernel = Kernel {
    name: "aes-xts-tweaks",
    code: shader!("aes_xts_tweaks"),
    self_test: |engine| known_answers::XTS_TWEAKS.holds(engine),
};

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
    let windows = tweaks::windows(stage, runs, placement, Layout::Short, encrypt_tweaks)?;
    let layout = placement.layout;
    let kernel = match (layout, direction) {
        (Layout::Wide, Direction::Encrypt) => &XTS_ENCRYPT,
        (Layout::Wide, Direction::Decrypt) => &XTS_DECRYPT,
        (Layout::Short, Direction::Encrypt) => &SHORT_XTS_ENCRYPT,
        (Layout::Short, Direction::Decrypt) => &SHORT_XTS_DECRYPT,
    };
    let passes = placement.passes(stage, direction, whole)?;
    let launch = Launch::interleaved(
        kernel,
        layout,
        passes,
        layout.pass_slots(placement.rounds()),
    );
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

/// One kernel encrypts the tweaks and makes their sequences.
fn encrypt_tweaks(stage: &mut Stage, placement: &Placement<'_>, plain: Region) -> Result<Launch> {
    let whole = Io {
        input: plain,
        output: plain,
    };
    let passes = placement.passes(stage, Direction::Encrypt, whole)?;
    let slots = Layout::Short.pass_slots(placement.rounds() + 2);
    Ok(Launch::interleaved(&TWEAKS, Layout::Short, passes, slots))
}
