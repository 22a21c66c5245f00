//! The host side that all modes share.
//!
//! It feeds streams to the engine in batches, writes output once its launch is confirmed, counts
//! the bytes, and after a fault goes on with the CPU or reports how far each stream got. A [`Mode`]
//! supplies the launches and the CPU's version of the same work. Nothing here depends on the cipher.

use super::buffer::Buffer;
use crate::kernels::engine::{Engine, Region, Stage, Workload};
use crate::{Device, Result};

/// The key and running state of one stream. The state always stands at the end of the output.
pub(crate) trait Mode: Sized {
    type Results: Results;

    /// Whether the GPU beats the CPU on this much work.
    fn worth_a_launch(streams: usize, bytes: usize) -> bool;

    /// Starts a round, in which batches overlap and so cannot use each other's results.
    ///
    /// A mode with such a dependency ends the round early through [`Stream::limit_round`]. It may
    /// also reorder the streams, none of which is finished.
    fn begin_round(_engine: &Engine, _streams: &mut [&mut Stream<'_, Self>]) -> Result<()> {
        Ok(())
    }

    /// Queues waiting input of the first stream, and of later ones once it has taken all of that.
    fn launch(stage: &mut Stage, streams: &[&mut Stream<'_, Self>])
    -> Result<Batch<Self::Results>>;

    /// Sees input that the GPU has processed, before output overwrites it.
    fn consumed(&mut self, _input: &[u8]) {}

    /// Sees the GPU's output.
    fn produced(&mut self, _output: &[u8]) {}

    /// Processes all the rest of the stream, and advances the state.
    fn on_cpu(&mut self, data: &mut [u8]);
}

/// Where in a stage a batch leaves its output.
pub(crate) trait Results {
    /// Fills one output for each stream of the batch.
    fn read(self, stage: &Stage, outputs: &mut [&mut [u8]]);
}

/// Regions that make up the outputs when laid end to end. None spans two streams.
impl Results for Vec<Region> {
    fn read(self, stage: &Stage, outputs: &mut [&mut [u8]]) {
        let mut regions = self.into_iter();
        for output in outputs {
            let mut offset = 0;
            while offset < output.len() {
                let region = regions.next().expect("a batch has a result for each byte");
                stage.read_bytes(region, &mut output[offset..][..region.len()]);
                offset += region.len();
            }
        }
    }
}

/// The work that one stage holds.
pub(crate) struct Batch<R> {
    /// Bytes taken from each of the leading streams.
    pub(crate) lens: Vec<usize>,
    pub(crate) results: R,
}

impl Batch<Vec<Region>> {
    pub(crate) fn of_one_stream(results: Vec<Region>) -> Self {
        let lens = vec![results.iter().map(|region| region.len()).sum()];
        Self { lens, results }
    }
}

/// One buffer on its way through a mode.
pub(crate) struct Stream<'a, M> {
    pub(crate) mode: M,
    device: &'a Device,
    buffer: Buffer<'a>,
    // Offsets in the buffer: done <= queued <= round_end.
    done: usize,
    queued: usize,
    round_end: usize,
    /// How many of the `done` bytes are the CPU's work.
    cpu_bytes: usize,
}

impl<'a, M: Mode> Stream<'a, M> {
    pub(crate) fn new(device: &'a Device, mode: M, buffer: Buffer<'a>) -> Self {
        Self {
            mode,
            device,
            buffer,
            done: 0,
            queued: 0,
            round_end: 0,
            cpu_bytes: 0,
        }
    }

    /// Processes the whole buffer, or says in the error how much of it.
    pub(crate) fn run(mut self) -> Result<()> {
        let outcome = process(std::slice::from_mut(&mut self));
        self.count();
        outcome.map_err(|fault| fault.after(self.done))
    }

    /// Processes a buffer that is not the caller's payload, and tells whether the GPU did it all.
    pub(crate) fn run_uncounted(mut self) -> Result<bool> {
        process(std::slice::from_mut(&mut self))?;
        Ok(self.cpu_bytes == 0)
    }

    /// Input that is on the GPU, so that the mode's state does not reflect it yet.
    pub(crate) fn in_flight(&self) -> &[u8] {
        &self.buffer.input()[self.done..self.queued]
    }

    /// Up to `most` bytes of the input that this round has yet to queue.
    pub(crate) fn waiting(&self, most: usize) -> &[u8] {
        let waiting = &self.buffer.input()[self.queued..self.round_end];
        &waiting[..most.min(waiting.len())]
    }

    /// Lets this round take no more than `len` bytes.
    pub(crate) fn limit_round(&mut self, len: usize) {
        self.round_end = self.queued + self.waiting(len).len();
    }

    /// Bytes that have no output yet.
    pub(crate) fn remaining(&self) -> usize {
        self.buffer.len() - self.done
    }

    fn finish_on_cpu(&mut self) {
        self.cpu_bytes = self.remaining();
        if self.cpu_bytes > 0 {
            self.mode.on_cpu(self.buffer.in_place_from(self.done));
            self.done += self.cpu_bytes;
        }
    }

    fn count(&self) {
        self.device.count_gpu_bytes(self.done - self.cpu_bytes);
        self.device.count_cpu_bytes(self.cpu_bytes);
    }
}

/// Processes many streams, with one result for each. Neighbours on one device share launches.
pub(crate) fn run_all<'a, M: Mode>(
    streams: impl Iterator<Item = Result<Stream<'a, M>>>,
) -> Vec<Result<()>> {
    let mut accepted = Vec::new();
    let mut results: Vec<_> = streams
        .map(|stream| stream.map(|stream| accepted.push(stream)))
        .collect();
    let mut open_results = results.iter_mut().filter(|result| result.is_ok());
    for group in accepted.chunk_by_mut(|a, b| a.device.is_same(b.device)) {
        let outcome = process(group);
        for (stream, result) in group.iter().zip(&mut open_results) {
            stream.count();
            if stream.remaining() > 0 {
                *result = outcome.clone().map_err(|fault| fault.after(stream.done));
            }
        }
    }
    results
}

/// Processes one or more streams that have the same device.
fn process<M: Mode>(streams: &mut [Stream<'_, M>]) -> Result<()> {
    let device = streams[0].device;
    if let Err(fault) = process_on_gpu(device, streams) {
        device.recover(fault)?;
    }
    streams.iter_mut().for_each(Stream::finish_on_cpu);
    Ok(())
}

/// Runs rounds for as long as the device wants the remaining work on the GPU.
fn process_on_gpu<M: Mode>(device: &Device, streams: &mut [Stream<'_, M>]) -> Result<()> {
    let remaining = streams.iter().map(Stream::remaining);
    // Stock modes pass on single blocks, which must reach the CPU without an allocation.
    if engine_for::<M>(device, remaining).is_none() {
        return Ok(());
    }
    // Finished streams leave this list, so that the rounds of a long one do not visit them.
    let mut unfinished: Vec<_> = streams.iter_mut().collect();
    loop {
        unfinished.retain(|stream| stream.remaining() > 0);
        let remaining = unfinished.iter().map(|stream| stream.remaining());
        let Some(engine) = engine_for::<M>(device, remaining) else {
            return Ok(());
        };
        for stream in &mut unfinished {
            stream.round_end = stream.buffer.len();
        }
        M::begin_round(engine, &mut unfinished)?;
        engine.run(&mut Round {
            streams: &mut unfinished,
            next: 0,
        })?;
    }
}

/// The engine for streams with so many bytes left, unless there are none or the CPU should do them.
fn engine_for<M: Mode>(device: &Device, lens: impl Iterator<Item = usize>) -> Option<&Engine> {
    let (count, bytes) = lens.fold((0, 0), |(count, bytes), len| {
        (count + usize::from(len > 0), bytes + len)
    });
    let engine = device.engine(M::worth_a_launch(count, bytes));
    engine.filter(|_| count > 0)
}

struct Round<'r, 's, 'a, M> {
    streams: &'r mut [&'s mut Stream<'a, M>],
    /// The first stream with waiting input.
    next: usize,
}

impl<M: Mode> Workload for Round<'_, '_, '_, M> {
    /// The batch and the index of its first stream.
    type Batch = (usize, Batch<M::Results>);

    fn fill(&mut self, stage: &mut Stage) -> Result<Option<Self::Batch>> {
        if !self.has_more() {
            return Ok(None);
        }
        let first = self.next;
        let batch = M::launch(stage, &self.streams[first..])?;
        for (stream, len) in self.streams[first..].iter_mut().zip(&batch.lens) {
            stream.queued += len;
            self.next += usize::from(stream.queued == stream.round_end);
        }
        Ok(Some((first, batch)))
    }

    fn has_more(&self) -> bool {
        self.next < self.streams.len()
    }

    fn drain(&mut self, stage: &Stage, (first, batch): Self::Batch) -> Result<()> {
        let streams = &mut self.streams[first..];
        let mut outputs = Vec::with_capacity(batch.lens.len());
        for (stream, &len) in streams.iter_mut().zip(&batch.lens) {
            let range = stream.done..stream.done + len;
            stream.mode.consumed(&stream.buffer.input()[range.clone()]);
            outputs.push(&mut stream.buffer.output()[range]);
        }
        batch.results.read(stage, &mut outputs);
        for (stream, &len) in streams.iter_mut().zip(&batch.lens) {
            let output = &stream.buffer.output()[stream.done..][..len];
            stream.mode.produced(output);
            stream.done += len;
        }
        Ok(())
    }
}
