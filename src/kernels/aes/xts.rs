//! Launches shaders/aes/xts.qinc, after an ECB launch that encrypts the tweaks.

use super::passes::{self, LANE_BLOCKS, LANE_BYTES, LANES, Lanes, PASS_BYTES, address};
use super::{BLOCK_BYTES, Block, Direction, Io, RoundKeys, ecb, known_answers, script};
use crate::Result;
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

/// Consecutive whole blocks of one data unit, which has at most 2^20 of them.
pub(crate) struct XtsRun {
    /// Not yet encrypted.
    pub(crate) tweak: Block,
    pub(crate) first_block: usize,
    pub(crate) len: usize,
}

impl XtsRun {
    /// How much of a batch the run takes.
    pub(crate) fn footprint(&self) -> usize {
        Lanes::needed(self.first_block, self.len) * LANE_BYTES
    }
}

pub(crate) fn xts(
    stage: &mut Stage,
    data_keys: &RoundKeys,
    tweak_keys: &RoundKeys,
    direction: Direction,
    runs: &[XtsRun],
) -> Result<Vec<Io>> {
    // Index KEEP names no run, but the kernel loads it all the same.
    let mut plain_tweaks = vec![[0; BLOCK_BYTES]];
    plain_tweaks.extend(runs.iter().map(|run| run.tweak));
    let plain_tweaks = plain_tweaks.as_flattened();
    let tweaks = ecb(stage, tweak_keys, Direction::Encrypt, plain_tweaks.len())?;
    stage.write_bytes(tweaks.input, plain_tweaks);

    let (lanes, table) = lay_out(runs);
    let table = stage.push_words(&table)?;
    let script = stage.push_words(&script::for_keys(data_keys, direction))?;
    let (whole, each) = lanes.alloc(stage)?;
    let kernel = match direction {
        Direction::Encrypt => &XTS_ENCRYPT,
        Direction::Decrypt => &XTS_DECRYPT,
    };
    let (shares, slots) = (
        passes::shares(lanes.passes()),
        passes::pass_slots(data_keys.rounds() + 1),
    );
    passes::launch(stage, kernel, whole.output, shares, slots, |_, pass| {
        [
            script.address(),
            address(whole.input, pass, PASS_BYTES),
            tweaks.output.address(),
            address(table, pass, 4 * LANES),
        ]
    })?;
    Ok(each)
}

/// Places the runs, and writes the table that tells each lane how to come by its tweak.
fn lay_out(runs: &[XtsRun]) -> (Lanes, Vec<u32>) {
    let entry = |tweak: usize, lanes_on: usize| (lanes_on << TWEAK_INDEX_BITS | tweak) as u32;
    let mut lanes = Lanes::default();
    let placed: Vec<_> = runs
        .iter()
        .map(|run| lanes.push(run.first_block, run.len))
        .collect();

    let mut starts_share = vec![false; lanes.passes()];
    for share in passes::shares(lanes.passes()) {
        starts_share[share.start] = true;
    }
    // Idle lanes restart from the first run, since they may have no tweak to keep.
    let mut table = vec![entry(1, 0); (lanes.passes() + 1) * LANES];
    for (index, (run, own_lanes)) in runs.iter().zip(placed).enumerate() {
        for (n, lane) in own_lanes.enumerate() {
            table[lane] = if n >= LANES && !starts_share[lane / LANES] {
                entry(KEEP, LANES)
            } else {
                entry(index + 1, run.first_block / LANE_BLOCKS + n)
            };
        }
    }
    (lanes, table)
}
