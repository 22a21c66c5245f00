//! Launches shaders/aes/xts.qinc, after an ECB launch that encrypts the tweaks.

use std::mem;

use super::passes::{self, LANE_BLOCKS, LANE_BYTES, LANES, Lanes, PASS_BYTES, Share, address};
use super::{BLOCK_BYTES, Direction, Io, XtsRun, ecb, known_answers, script};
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

const TWEAK_INDEX_BITS: u32 = 15;

/// The tweak index that keeps a lane's tweak from the pass before.
const KEEP: usize = 0;

/// Up to this length a lane reaches its tweak quickly from the start of the data unit. Beyond it,
/// a QPU takes consecutive passes so that its tweaks have only one pass to move on by.
const LONGEST_INTERLEAVED: usize = 4 * PASS_BYTES;

impl XtsRun<'_> {
    /// How much of a batch the run takes.
    pub(crate) fn footprint(&self) -> usize {
        Lanes::needed(self.first_block, self.len) * LANE_BYTES
    }
}

pub(crate) fn xts(stage: &mut Stage, direction: Direction, runs: &[XtsRun<'_>]) -> Result<Vec<Io>> {
    let (data_keys, tweak_keys) = (runs[0].data_keys, runs[0].tweak_keys);
    // Index KEEP names no run, but the kernel loads it all the same.
    let mut plain_tweaks = vec![[0; BLOCK_BYTES]];
    plain_tweaks.extend(runs.iter().map(|run| run.tweak));
    let plain_tweaks = plain_tweaks.as_flattened();
    let tweaks = ecb(stage, tweak_keys, Direction::Encrypt, plain_tweaks.len())?;
    stage.write_bytes(tweaks.input, plain_tweaks);

    let (lanes, shares, table) = lay_out(runs);
    let table = stage.push_words(&table)?;
    let script = stage.push_words(&script::for_keys(data_keys, direction))?;
    let (whole, each) = lanes.alloc(stage)?;
    let kernel = match direction {
        Direction::Encrypt => &XTS_ENCRYPT,
        Direction::Decrypt => &XTS_DECRYPT,
    };
    let slots = passes::pass_slots(data_keys.rounds() + 2);
    passes::launch(stage, kernel, whole.output, &shares, slots, |qpu, share| {
        [
            script.address(),
            address(whole.input, share.first, PASS_BYTES),
            tweaks.output.address(),
            address(table, passes::first_row(&shares, qpu), 4 * LANES),
        ]
    })?;
    Ok(each)
}

/// Places the runs, and writes the table that tells each lane how to come by its tweak.
fn lay_out(runs: &[XtsRun<'_>]) -> (Lanes, Vec<Share>, Vec<u32>) {
    // For each lane, the index of its tweak and how many lanes of its data unit come before it.
    let mut places = Vec::new();
    let mut lanes = Lanes::default();
    for (run, tweak) in runs.iter().zip(KEEP + 1..) {
        let count = lanes.push(run.first_block, run.len).len();
        let first = run.first_block / LANE_BLOCKS;
        places.extend((first..first + count).map(|place| (tweak, place)));
    }
    places.resize(lanes.passes() * LANES, (KEEP + 1, 0));

    let shares = if runs.iter().all(|run| run.len <= LONGEST_INTERLEAVED) {
        passes::interleaved(lanes.passes())
    } else {
        passes::consecutive(lanes.passes())
    };
    let mut table = Vec::with_capacity(places.len() + LANES);
    for share in &shares {
        let mut held = [(KEEP, 0); LANES];
        for pass in share.passes() {
            for (held, &(tweak, place)) in held.iter_mut().zip(&places[pass * LANES..]) {
                let (start, distance) = match mem::replace(held, (tweak, place)) {
                    (same, behind) if same == tweak && behind <= place => (KEEP, place - behind),
                    _ => (tweak, place),
                };
                table.push((distance << TWEAK_INDEX_BITS | start) as u32);
            }
        }
    }
    // The kernel asks for one row more.
    table.extend([0; LANES]);
    (lanes, shares, table)
}
