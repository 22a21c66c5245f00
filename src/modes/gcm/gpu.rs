//! Tasks on the GPU, cut into the parts that a stage holds.

use std::ops::Range;

use super::task::{Position, Task};
use crate::aes::BLOCK;
use crate::kernels::aes::BATCH_BYTES;
use crate::kernels::engine::{Engine, Stage, Workload};
use crate::kernels::gcm::{self, GcmKeys, MOST_OVERHEAD, Part, Queued};
use crate::{Error, Result};

/// Runs unfinished tasks that have not been started. After a failure each says how far it got.
pub(super) fn run(engine: &Engine, keys: &GcmKeys, tasks: &mut [Task<'_>]) -> Result<()> {
    engine.run(&mut Work {
        keys,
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
    let room = room.saturating_sub(MOST_OVERHEAD);
    let header = advance(start.header, task.header.len(), room);
    if header < task.header.len() {
        return Position { header, ..start };
    }
    let room = (room - (header - start.header)) / payload_weight(task);
    let payload = advance(start.payload, task.payload.len(), room);
    Position { header, payload }
}

fn part_of<'a>(keys: &'a GcmKeys, task: &'a Task<'_>, range: &Range<Position>) -> Part<'a> {
    let Range { start, end } = *range;
    let masks = task.masks_in(range);
    let counter = match masks {
        true => task.pre_counter.plus(0),
        false => task.counter_at(start.payload),
    };
    let is_last = end == task.end();
    Part {
        keys,
        action: task.action,
        counter: counter.block().into(),
        counter_is_secret: task.pre_counter.is_secret,
        masks,
        lead: task.lead_in(range),
        header: &task.header[start.header..end.header],
        payload: &task.payload[start.payload..end.payload],
        trailer: task.trailer.filter(|_| is_last),
        following: if is_last { 0 } else { task.blocks_from(end) },
    }
}

struct Work<'w, 'a> {
    keys: &'w GcmKeys,
    tasks: &'w mut [Task<'a>],
    // Where the next stage starts.
    next_task: usize,
    next_position: Position,
}

impl Workload for Work<'_, '_> {
    /// Each part's task, and where in it the part ends.
    type Batch = (Vec<(usize, Range<Position>)>, Queued);

    fn fill(&mut self, stage: &mut Stage) -> Result<Option<Self::Batch>> {
        let (mut parts, mut places) = (Vec::new(), Vec::new());
        let mut room = BATCH_BYTES;
        while self.next_task < self.tasks.len() && room >= 2 * MOST_OVERHEAD {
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
            let part = part_of(self.keys, task, &(start..end));
            room -= part.footprint((!parts.is_empty()).then_some(self.keys));
            parts.push(part);
            places.push((self.next_task, start..end));
            self.next_task += usize::from(is_last);
            self.next_position = if is_last { Position::default() } else { end };
        }
        if parts.is_empty() {
            return Ok(None);
        }
        Ok(Some((places, gcm::queue(stage, &parts)?)))
    }

    fn has_more(&self) -> bool {
        self.next_task < self.tasks.len()
    }

    fn drain(&mut self, stage: &Stage, (places, queued): Self::Batch) -> Result<()> {
        for ((task, range), outcome) in places.into_iter().zip(queued.read(stage)) {
            let task = &mut self.tasks[task];
            let sum = outcome.sum.ok_or(Error::SelfTest { kernel: "ghash" })?;
            task.add(&sum);
            if range.end == task.end() {
                task.finish_sum();
            }
            if let Some(output) = outcome.output.filter(|_| !task.progress.is_forged) {
                let payload = range.start.payload..range.end.payload;
                stage.read_bytes(output, &mut task.payload[payload]);
            }
            task.progress.done = range.end;
        }
        Ok(())
    }
}
