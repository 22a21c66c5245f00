//! Tasks on the GPU. In each stage the hash follows the cipher and reads its buffers, so that data
//! crosses over once.

use std::ops::Range;

use zeroize::Zeroizing;

use super::task::{Action, Position, Task};
use crate::Result;
use crate::aes::BLOCK;
use crate::kernels::aes::{self, BATCH_BYTES, CounterRun, Io, RoundKeys};
use crate::kernels::engine::{Engine, Region, Stage, Workload};
use crate::kernels::ghash::{self, Powers, Shares, Term};

/// The most that padding and the encrypted J0 add to a part's cost.
const PADDING: usize = 512;

/// Bounds what a stage spends on length blocks, sums and uniforms.
const MAX_PARTS: usize = 2048;

/// Runs unfinished tasks that have not been started. After a failure each says how far it got.
pub(super) fn run(
    engine: &Engine,
    keys: &RoundKeys,
    powers: &Powers,
    tasks: &mut [Task<'_>],
) -> Result<()> {
    engine.run(&mut Work {
        keys,
        powers,
        tasks,
        next_task: 0,
        next_position: Position::default(),
    })
}

/// Whether a stage can hold the whole task.
pub(super) fn fits_one_stage(task: &Task<'_>) -> bool {
    end_of_part(task, Position::default(), BATCH_BYTES) == task.end()
}

/// Secret counters are made by the host, and take as much room as the payload.
fn payload_weight(task: &Task<'_>) -> usize {
    1 + usize::from(task.pre_counter.is_secret)
}

/// How far from `start` a task fits into `room` bytes.
fn end_of_part(task: &Task<'_>, start: Position, room: usize) -> Position {
    let advance = |from: usize, len: usize, room: usize| match len - from {
        rest if rest <= room => len,
        _ => from + room - room % BLOCK,
    };
    let room = room.saturating_sub(PADDING);
    let header = advance(start.header, task.header.len(), room);
    if header < task.header.len() {
        return Position { header, ..start };
    }
    let room = (room - (header - start.header)) / payload_weight(task);
    let payload = advance(start.payload, task.payload.len(), room);
    Position { header, payload }
}

/// The share of a task that one stage holds.
struct Part {
    task: usize,
    range: Range<Position>,
    /// 16 if the keystream starts with the encrypted J0, else 0.
    mask_len: usize,
    /// That, and the payload if it is ciphered.
    keystream_len: usize,
    io: Option<Io>,
}

impl Part {
    fn new(index: usize, task: &Task<'_>, range: Range<Position>) -> Self {
        let mask_len = if task.masks_in(&range) { BLOCK } else { 0 };
        let payload_len = range.end.payload - range.start.payload;
        Self {
            task: index,
            mask_len,
            keystream_len: mask_len
                + if task.action.ciphers() {
                    payload_len
                } else {
                    0
                },
            range,
            io: None,
        }
    }

    fn header(&self) -> Range<usize> {
        self.range.start.header..self.range.end.header
    }

    fn payload(&self) -> Range<usize> {
        self.range.start.payload..self.range.end.payload
    }

    /// The payload's place in the cipher's input or output.
    fn payload_in(&self, region: Region) -> Region {
        region.slice(self.mask_len..self.keystream_len)
    }

    /// Block `index` of this part's counters.
    fn counter(&self, task: &Task<'_>, index: usize) -> [u8; BLOCK] {
        let first = match self.mask_len {
            0 => task.counter_at(self.range.start.payload),
            _ => task.pre_counter.plus(0),
        };
        first.plus(index as u128).block()
    }

    /// The run for counters that are public. They start at 1, so the length limit stops a wrap.
    fn counter_run<'k>(&self, task: &Task<'_>, keys: &'k RoundKeys) -> Option<CounterRun<'k>> {
        (self.keystream_len > 0 && !task.pre_counter.is_secret).then(|| CounterRun {
            keys,
            counter: self.counter(task, 0),
            len: self.keystream_len,
        })
    }

    /// What this takes from the [`BATCH_BYTES`] of a stage.
    fn cost(&self, task: &Task<'_>, keys: &RoundKeys) -> usize {
        let keystream = match self.counter_run(task, keys) {
            Some(run) => run.footprint(Some(keys)),
            None => 2 * self.keystream_len.next_multiple_of(BLOCK),
        };
        let only_hashed = if task.action.ciphers() {
            0
        } else {
            self.payload().len()
        };
        self.header().len() + keystream + only_hashed
    }
}

struct Work<'w, 'a> {
    keys: &'w RoundKeys,
    powers: &'w Powers,
    tasks: &'w mut [Task<'a>],
    // Where the next stage starts.
    next_task: usize,
    next_position: Position,
}

impl Work<'_, '_> {
    /// Takes as much as a stage holds.
    fn take_parts(&mut self) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut room = BATCH_BYTES;
        while self.has_more() && parts.len() < MAX_PARTS && room >= 2 * PADDING {
            let (task, start) = (&self.tasks[self.next_task], self.next_position);
            let end = end_of_part(task, start, room);
            let is_last = end == task.end();
            if !is_last && task.expected_tag.is_some() && task.action.ciphers() {
                assert!(
                    !parts.is_empty(),
                    "plaintext would leave before its tag is checked"
                );
                break;
            }
            let part = Part::new(self.next_task, task, start..end);
            room -= part.cost(task, self.keys);
            parts.push(part);
            self.next_task += usize::from(is_last);
            self.next_position = if is_last { Position::default() } else { end };
        }
        parts
    }

    fn queue_public_counters(&self, stage: &mut Stage, parts: &mut [Part]) -> Result<()> {
        let (parts, runs): (Vec<_>, Vec<_>) = parts
            .iter_mut()
            .filter_map(|part| {
                let run = part.counter_run(&self.tasks[part.task], self.keys)?;
                Some((part, run))
            })
            .unzip();
        if !runs.is_empty() {
            for (part, io) in parts.into_iter().zip(aes::ctr(stage, &runs)?) {
                part.io = Some(io);
            }
        }
        Ok(())
    }

    /// The CTR kernel lays data out by the counter's value, so these go in as blocks.
    fn queue_secret_counters(&self, stage: &mut Stage, parts: &mut [Part]) -> Result<()> {
        let is_waiting = |part: &&mut Part| part.keystream_len > 0 && part.io.is_none();
        let parts: Vec<_> = parts.iter_mut().filter(is_waiting).collect();
        let padded_len = |part: &Part| part.keystream_len.next_multiple_of(BLOCK);
        let total = parts.iter().map(|part| padded_len(part)).sum();
        if total == 0 {
            return Ok(());
        }
        let (counters, io) = aes::encrypt_and_xor(stage, self.keys, total)?;
        let mut start = 0;
        for part in parts {
            let end = start + padded_len(part);
            stage.produce(counters.slice(start..end), |offset, piece| {
                for (index, block) in (offset / BLOCK..).zip(piece.as_chunks_mut().0) {
                    *block = part.counter(&self.tasks[part.task], index);
                }
            });
            stage.zero(io.input.slice(end - BLOCK..end));
            let range = start..start + part.keystream_len;
            part.io = Some(Io {
                input: io.input.slice(range.clone()),
                output: io.output.slice(range),
            });
            start = end;
        }
        Ok(())
    }

    /// Copies a part into the stage, and lists what is to be hashed.
    fn write(&self, stage: &mut Stage, part: &Part, terms: &mut Vec<Term>) -> Result<()> {
        let task = &self.tasks[part.task];
        let Range { start, end } = part.range;
        let term = |bytes, following| Term {
            message: part.task,
            bytes,
            following,
        };
        let payload = &task.payload[part.payload()];
        if let Some(io) = part.io {
            stage.zero(io.input.slice(0..part.mask_len));
            if task.action.ciphers() {
                stage.write_bytes(part.payload_in(io.input), payload);
            }
            let ciphertext = match task.action {
                Action::Encrypt => Some(io.output),
                Action::Decrypt => Some(io.input),
                Action::Hash | Action::Cipher => None,
            };
            terms.extend(ciphertext.map(|all| term(part.payload_in(all), task.blocks_from(end))));
        }

        let after_header = Position {
            header: end.header,
            ..start
        };
        let copies = [
            (
                task.lead_in(&part.range).map(|lead| &lead[..]),
                task.blocks_from(start),
            ),
            (
                Some(&task.header[part.header()]),
                task.blocks_from(after_header),
            ),
            (
                (task.action == Action::Hash).then_some(payload),
                task.blocks_from(end),
            ),
            (
                task.trailer
                    .as_ref()
                    .filter(|_| end == task.end())
                    .map(|block| &block[..]),
                0,
            ),
        ];
        for (bytes, following) in copies {
            if let Some(bytes @ [_, ..]) = bytes {
                terms.push(term(ghash::push_padded(stage, bytes)?, following));
            }
        }
        Ok(())
    }
}

impl Workload for Work<'_, '_> {
    type Batch = (Vec<Part>, Shares);

    fn fill(&mut self, stage: &mut Stage) -> Result<Option<Self::Batch>> {
        let mut parts = self.take_parts();
        if parts.is_empty() {
            return Ok(None);
        }
        self.queue_public_counters(stage, &mut parts)?;
        self.queue_secret_counters(stage, &mut parts)?;
        let mut terms = Vec::new();
        for part in &parts {
            self.write(stage, part, &mut terms)?;
        }
        let shares = ghash::hash(stage, self.powers, terms)?;
        Ok(Some((parts, shares)))
    }

    fn has_more(&self) -> bool {
        self.next_task < self.tasks.len()
    }

    fn drain(&mut self, stage: &Stage, (parts, shares): Self::Batch) -> Result<()> {
        shares.read(stage, |task, share| self.tasks[task].add(share));
        for part in parts {
            let task = &mut self.tasks[part.task];
            if let Some(io) = part.io {
                let mut mask = Zeroizing::new([0; BLOCK]);
                stage.read_bytes(io.output, &mut mask[..part.mask_len]);
                task.add(&mask);
            }
            if part.range.end == task.end() {
                task.finish_sum();
            }
            let is_released = task.action.ciphers() && !task.progress.is_forged;
            if let Some(io) = part.io.filter(|_| is_released) {
                stage.read_bytes(
                    part.payload_in(io.output),
                    &mut task.payload[part.payload()],
                );
            }
            task.progress.done = part.range.end;
        }
        Ok(())
    }
}
