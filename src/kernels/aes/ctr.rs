//! Launches shaders/aes/ctr.qinc.

use std::ptr;

use zeroize::Zeroizing;

use super::field::{self, Matrix};
use super::passes::{self, LANE_BLOCKS, LANE_BYTES, LANES, Lanes, PASS_BYTES, address};
use super::script::{self, FIRST_KEY_WORDS, INNER_TURN, ROW_WORDS, outer_turn};
use super::{BLOCK_BYTES, CounterRun, Direction, Io, RoundKeys, known_answers, short};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, Stage, uniforms};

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

/// Up to this length, the lane that alignment adds to a run may well cost more than the slower kernel.
const LONGEST_PACKED: usize = 16 * PASS_BYTES;

uniforms! {
    /// What the lane table says of one pass.
    #[derive(Clone, Copy, Default)]
    struct TableRow {
        lanes: [u32; LANES],
        script: Option<Address>,
    }
}

const TABLE_ROW_BYTES: usize = 4 * (LANES + 1);

/// The kernel reads one row ahead, and each lane reads that row's last word at its own offset.
const SPARE_TABLE_ROWS: usize = 2;

/// The part of a script that the seeds have behind them.
const WORDS_DONE: usize = FIRST_KEY_WORDS + 2 * ROW_WORDS;

impl CounterRun<'_> {
    /// How much of a batch the run takes. A pass has one key, so a new key starts a new pass.
    ///
    /// The unused end of a key's last pass is left out if it has several runs. That can double a
    /// batch, for which a stage has room.
    pub(crate) fn footprint(&self, previous: Option<&RoundKeys>) -> usize {
        let bytes = Lanes::needed(self.first_block(), self.len) * LANE_BYTES;
        if previous.is_some_and(|previous| ptr::eq(previous, self.keys)) {
            bytes
        } else {
            bytes.next_multiple_of(PASS_BYTES)
        }
    }

    /// Whether the run starts with a lane, and not where its counter would align the lanes.
    /// A lane has one seed, so a run that needs a second is always aligned.
    fn is_packed(&self) -> bool {
        let low = self.low_counter();
        self.len <= LONGEST_PACKED
            && low + self.len.div_ceil(BLOCK_BYTES) <= 1 << 16
            && Lanes::needed(0, self.len) < Lanes::needed(low, self.len)
    }

    /// The place of the run's first block in its lane.
    fn first_block(&self) -> usize {
        if self.is_packed() {
            0
        } else {
            self.low_counter() % LANE_BLOCKS
        }
    }

    fn low_counter(&self) -> usize {
        usize::from(u16::from_be_bytes([self.counter[14], self.counter[15]]))
    }
}

/// XORs the input of each run with its keystream.
pub(crate) fn ctr(stage: &mut Stage, runs: &[CounterRun<'_>]) -> Result<Vec<Io>> {
    if let Some(plan) = short::Plan::new(runs.iter().map(|run| run.len)) {
        return plan.ctr(stage, runs);
    }
    let mut lanes = Lanes::default();
    let mut table: Vec<TableRow> = Vec::new();
    // Keys go into the seeds, so the vector must not grow. A seed lasts for 1 MiB.
    let most_seeds = runs.iter().map(|run| 2 + (run.len >> 20)).sum();
    let mut seeds = Zeroizing::new(Vec::<Matrix>::with_capacity(most_seeds));

    for same_key in runs.chunk_by(|a, b| ptr::eq(a.keys, b.keys)) {
        let keys = same_key[0].keys;
        let script = stage.push_words(&script::for_keys(keys, Direction::Encrypt)[WORDS_DONE..])?;
        let idle_row = TableRow {
            lanes: [0; LANES],
            script: Some(script.address()),
        };
        for run in same_key {
            let own_lanes = lanes.push(run.first_block(), run.len);
            table.resize(lanes.passes(), idle_row);
            let first = u128::from_be_bytes(run.counter) - run.first_block() as u128;
            for (n, lane) in own_lanes.enumerate() {
                let offset = n * LANE_BLOCKS;
                let low = (first as u16).wrapping_add(offset as u16);
                if n == 0 || low == 0 {
                    seeds.push(seed(keys, (first + offset as u128) & !0xffff));
                }
                table[lane / LANES].lanes[lane % LANES] =
                    (seeds.len() as u32 - 1) << 16 | u32::from(low);
            }
        }
        lanes.end_pass();
    }

    let shares = passes::interleaved(lanes.passes());
    let rows = shares
        .iter()
        .flat_map(|share| share.passes())
        .map(|pass| table[pass]);
    let rows: Vec<_> = rows
        .chain([TableRow::default(); SPARE_TABLE_ROWS])
        .collect();
    let table = stage.push_uniforms(&rows[..])?;
    let seeds = stage.push_words(seeds.as_flattened())?;
    let (whole, each) = lanes.alloc(stage)?;
    let rounds = runs.iter().map(|run| run.keys.rounds()).min().unwrap_or(1);
    let slots = passes::pass_slots(rounds - 1);
    let kernel = if runs.iter().any(CounterRun::is_packed) {
        &CTR_PACKED
    } else {
        &CTR
    };
    passes::launch(stage, kernel, whole.output, &shares, slots, |qpu, share| {
        [
            address(whole.input, share.first, PASS_BYTES),
            seeds.address(),
            address(table, passes::first_row(&shares, qpu), TABLE_ROW_BYTES),
        ]
    })?;
    Ok(each)
}

/// The state of a counter when the first round has done rows 0 and 1, and row 2 is next.
fn seed(keys: &RoundKeys, counter: u128) -> Matrix {
    let columns = [96, 64, 32, 0].map(|shift| ((counter >> shift) as u32).swap_bytes());
    let rows = field::transpose(columns);
    let key = Zeroizing::new(keys.for_encryption(0));
    let shifted = |row: usize| field::turn(rows[row] ^ key[row], INNER_TURN + 4 - row);
    [
        shifted(2),
        field::turn(rows[3], outer_turn(3)),
        field::substitute(shifted(0)),
        field::substitute(shifted(1)),
    ]
}
