//! CTR as a mode for the pipeline.

use super::position::Position;
use crate::Result;
use crate::aes::{AesKey, BLOCK};
use crate::kernels::aes::{self, BATCH_BYTES, CounterRun};
use crate::kernels::engine::{Region, Stage};
use crate::modes::break_even::THRESHOLDS;
use crate::modes::buffer::Buffer;
use crate::modes::keystream::xor_on_cpu;
use crate::modes::pipeline::{Batch, Mode, Stream};

pub(super) struct Ctr<'a> {
    key: &'a AesKey,
    position: &'a mut Position,
}

/// A stream that XORs `data` with the keystream from `position` on, of which enough remains.
pub(super) fn stream<'a>(
    key: &'a AesKey,
    position: &'a mut Position,
    data: Buffer<'a>,
) -> Stream<'a, Ctr<'a>> {
    Stream::new(key.device(), Ctr { key, position }, data)
}

impl Mode for Ctr<'_> {
    type Results = Vec<Region>;

    fn worth_a_launch(streams: usize, bytes: usize) -> bool {
        let further_keys = THRESHOLDS
            .ctr_stream
            .saturating_mul(streams.saturating_sub(1));
        bytes.saturating_sub(further_keys) >= THRESHOLDS.ctr
    }

    fn launch(stage: &mut Stage, streams: &[&mut Stream<'_, Self>]) -> Result<Batch<Vec<Region>>> {
        let mut plan = Plan::default();
        let mut lens = Vec::new();
        for stream in streams {
            let mut position = *stream.mode.position;
            position.advance(stream.in_flight().len());
            let waiting = stream.waiting(usize::MAX);
            let taken = plan.take(stream.mode.key, position, waiting);
            lens.push(taken);
            if taken < waiting.len() {
                break;
            }
        }
        let results = plan.launch(stage)?;
        Ok(Batch { lens, results })
    }

    fn consumed(&mut self, input: &[u8]) {
        self.position.advance(input.len());
    }

    fn on_cpu(&mut self, data: &mut [u8]) {
        let (counter, skip) = (self.position.counter(), self.position.byte());
        xor_on_cpu(self.key.cpu(), counter, skip, data);
        self.position.advance(data.len());
    }
}

/// The runs of one batch.
#[derive(Default)]
struct Plan<'a> {
    runs: Vec<CounterRun<'a>>,
    /// The end of each run. A run starts on a block, which its input may not.
    inputs: Vec<&'a [u8]>,
    footprint: usize,
}

impl<'a> Plan<'a> {
    /// Adds as much of `input` as fits, and returns how much that is.
    fn take(&mut self, key: &'a AesKey, mut position: Position, input: &'a [u8]) -> usize {
        let mut rest = input;
        while !rest.is_empty() {
            let (counter, skip) = (position.counter(), position.byte());
            // The kernel counts in 32 bits, so a carry beyond them starts a new run.
            let before_wrap = counter.blocks_before_wrap() * BLOCK as u64;
            let mut run = CounterRun {
                keys: key.round_keys(),
                counter: counter.block(),
                len: (skip + rest.len()).min(before_wrap.min(BATCH_BYTES as u64) as usize),
            };
            let Some(footprint) = self.shorten_to_fit(&mut run) else {
                break;
            };
            let (taken, later) = rest.split_at(run.len - skip);
            self.runs.push(run);
            self.inputs.push(taken);
            self.footprint += footprint;
            position.advance(taken.len());
            rest = later;
        }
        input.len() - rest.len()
    }

    /// Cuts `run` at a block until it fits, and returns its footprint if anything is left.
    fn shorten_to_fit(&self, run: &mut CounterRun<'_>) -> Option<usize> {
        let room = BATCH_BYTES - self.footprint;
        while run.len > 0 {
            let footprint = run.footprint(self.runs.last().map(|run| run.keys));
            if footprint <= room {
                return Some(footprint);
            }
            run.len = run.len.saturating_sub(footprint - room) / BLOCK * BLOCK;
        }
        None
    }

    fn launch(self, stage: &mut Stage) -> Result<Vec<Region>> {
        let ios = aes::ctr(stage, &self.runs)?;
        let outputs = ios.into_iter().zip(self.inputs).map(|(io, input)| {
            let payload = io.input.len() - input.len()..io.input.len();
            stage.zero(io.input.slice(0..payload.start));
            stage.write_bytes(io.input.slice(payload.clone()), input);
            io.output.slice(payload)
        });
        Ok(outputs.collect())
    }
}
