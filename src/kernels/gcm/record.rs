//! Launches shaders/gcm_record.qasm, which ciphers and hashes a few short parts.
//!
//! All that a part hashes lies in a row, after as many zeros as make it end with a pass. The kernel
//! adds keystream to all of it, and the counters are lined up with the payload. So the block before
//! the payload gets the encrypted J0.

use super::keys::StagedKeys;
use super::part::write_padded;
use super::{Action, BLOCK, Part, Placed, Queued, known_answers};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, QPUS, Region, Stage, Uniforms, uniforms};
use crate::kernels::ghash::{BLOCK_SLOTS, FOLD_SLOTS, Fold, Shares};

pub(super) static RECORD: Kernel = Kernel {
    name: "gcm-record",
    code: shader!("gcm_record"),
    self_test: known_answers::record,
};

const PASS_BLOCKS: usize = 32;
const PASS_BYTES: usize = PASS_BLOCKS * BLOCK;
/// As many as a QPU's registers hold beside the hash's sums.
const MOST_PASSES: usize = 3;

/// Roughly what a pass takes with the shortest keys, to size the host's sleep.
const PASS_SLOTS: usize = 2200 + PASS_BLOCKS * BLOCK_SLOTS;

uniforms! {
    /// A QPU's passes. Its folds follow.
    struct Task {
        /// As they lie in memory.
        counter_words: [u32; 3],
        count: u32,
        input: Address,
        script: Address,
        /// From `input`, modulo 2^32.
        keyed_offset: u32,
        keyed_word_bytes: u32,
        keyed_last_word_mask: u32,
        output: Address,
        last_pass_offset: u32,
        factors: Address,
    }
}

const NO_MORE_JOBS: u32 = 0;

/// How many blocks a part takes before its payload. J0 needs one, even a zero.
fn blocks_before_payload(part: &Part<'_>) -> usize {
    part.head_len().div_ceil(BLOCK).max(part.masks.into())
}

fn blocks_from_payload(part: &Part<'_>) -> usize {
    part.payload.len().div_ceil(BLOCK) + usize::from(part.trailer.is_some())
}

fn passes(part: &Part<'_>) -> usize {
    (blocks_before_payload(part) + blocks_from_payload(part)).div_ceil(PASS_BLOCKS)
}

/// The most passes that a QPU takes.
pub(super) struct Plan(usize);

impl Plan {
    /// `None` if the parts are too many or too long, or need only one of the two other kernels.
    /// Lengths and actions alone decide.
    pub(super) fn new(parts: &[Part<'_>]) -> Option<Self> {
        // The kernel hashes all of a part or none of it.
        let suits = |part: &Part<'_>| part.action.hashes() || part.hashed_blocks() == 0;
        let is_possible = parts.len() <= QPUS
            && parts.iter().all(suits)
            && parts.iter().any(|part| part.keystream_len() > 0)
            && parts.iter().any(|part| part.hashed_blocks() > 0);
        let qpus = |most| parts.iter().map(move |part| passes(part).div_ceil(most));
        (1..=MOST_PASSES)
            .find(|&most| is_possible && qpus(most).sum::<usize>() <= QPUS)
            .map(Self)
    }

    pub(super) fn queue(self, stage: &mut Stage, parts: &[Part<'_>]) -> Result<Queued> {
        let keys = StagedKeys::queue(stage, parts, |part| passes(part) * PASS_BLOCKS)?;
        let mut shares = Shares::alloc(stage, QPUS)?;
        let mut placed = vec![Placed::default(); parts.len()];
        let (mut tasks, mut starts) = (Uniforms::default(), Vec::with_capacity(QPUS));
        for (index, part) in parts.iter().enumerate() {
            let Some(tables) = keys.tables_of(index) else {
                continue;
            };
            let script = part.keys.push_script(stage)?;
            let record = Record::write(stage, part)?;
            placed[index] = record.placed();
            let len = record.input.len();
            for start in (0..len).step_by(self.0 * PASS_BYTES) {
                let end = len.min(start + self.0 * PASS_BYTES);
                starts.push(tasks.byte_len());
                tasks.push(&record.task(start, end, script, tables.odd()));
                tasks.push(&Fold::joining_pairs(tables, None));
                let following = part.following + ((len - end) / BLOCK) as u64;
                let message = part.action.hashes().then_some(index);
                let folds = shares.add(message, tables, following);
                folds.for_each(|fold| tasks.push(&fold));
                tasks.push(&NO_MORE_JOBS);
            }
        }
        let tasks = stage.push_uniforms(&tasks)?;
        let uniforms = starts.into_iter().map(|start| tasks.address_at(start));
        let slots = self.0 * PASS_SLOTS + 2 * FOLD_SLOTS;
        stage.launch(&RECORD, uniforms, slots as u64)?;
        Ok(Queued {
            parts: placed,
            shares: Some(shares),
            lanes: Default::default(),
            keys,
        })
    }
}

/// A part in the stage.
struct Record<'a> {
    part: &'a Part<'a>,
    input: Region,
    output: Region,
    /// Where in those the payload starts.
    payload: usize,
}

impl<'a> Record<'a> {
    fn write(stage: &mut Stage, part: &'a Part<'a>) -> Result<Self> {
        let len = passes(part) * PASS_BYTES;
        let (input, output) = (stage.alloc(len)?, stage.alloc(len)?);
        let payload = len - blocks_from_payload(part) * BLOCK;
        let head = payload - part.head_len().next_multiple_of(BLOCK);
        stage.zero(input.slice(0..head));
        part.write_head(stage, input.slice(head..payload));
        write_padded(stage, input.slice(payload..len), part.payload.bytes());
        if let Some(trailer) = &part.trailer {
            stage.write_bytes(input.slice(len - BLOCK..len), trailer);
        }
        Ok(Self {
            part,
            input,
            output,
            payload,
        })
    }

    fn placed(&self) -> Placed {
        let (part, payload) = (self.part, self.payload);
        let mask = |all: Region| part.masks.then(|| all.slice(payload - BLOCK..payload));
        let ciphered = part.ciphered_len();
        Placed {
            mask: [self.input, self.output].map(mask),
            output: (ciphered > 0).then(|| self.output.slice(payload..payload + ciphered)),
        }
    }

    fn task(&self, start: usize, end: usize, script: Region, factors: Region) -> Task {
        let part = self.part;
        let words = part.counter.as_chunks().0;
        let first_counted = (self.payload - part.mask_len()) / BLOCK;
        let distance = ((start / BLOCK) as u32).wrapping_sub(first_counted as u32);
        let keyed = match part.action {
            Action::Encrypt => part.payload.len() as u32,
            Action::Hash | Action::Cipher | Action::Decrypt => 0,
        };
        Task {
            counter_words: [0, 1, 2].map(|column| u32::from_le_bytes(words[column])),
            count: u32::from_be_bytes(words[3]).wrapping_add(distance),
            input: self.input.address_at(start),
            script: script.address(),
            keyed_offset: (self.payload as u32).wrapping_sub(start as u32),
            keyed_word_bytes: keyed & !3,
            keyed_last_word_mask: (1 << (keyed % 4 * 8)) - 1,
            output: self.output.address_at(start),
            last_pass_offset: (end - start - PASS_BYTES) as u32,
            factors: factors.address(),
        }
    }
}
