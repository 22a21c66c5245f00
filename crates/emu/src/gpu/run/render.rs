//! A run of fragment shaders: tile after tile, each one's invocations on whichever QPU is free.
//!
//! No source says that a tile's shaders can start before the last tile is stored, so they do not.

use super::thread::{State, Thread};
use super::{Shared, end_of, next_turn, run_on};
use crate::gpu::frame::Frame;
use crate::gpu::isa::{CodeStore, RegisterSet, reg};
use crate::gpu::memory::LINE_BYTES;
use crate::gpu::shuffle::Shuffler;
use crate::gpu::stop::Checked;
use crate::gpu::tile::{Quad, TileBuffer};
use crate::gpu::timing::{ticks, whole_slots};
use crate::gpu::{Gpu, QPUS, Report, Stop, StopKind};

const QUADS_PER_INVOCATION: usize = 4;
/// Linux takes 100 ms without progress in the control list for a hang.
const TILE_SLOT_LIMIT: u64 = 6_250_000;

struct Invocation {
    draw: usize,
    quads: Vec<Quad>,
    /// The slot from which the rasteriser has it ready.
    ready: u64,
}

struct Renderer<'a> {
    frame: &'a Frame,
    shuffler: Shuffler,
    unwiped: RegisterSet,
}

pub(in crate::gpu) fn render(gpu: &mut Gpu, frame: &Frame) -> Checked<Report> {
    let mut renderer = Renderer {
        frame,
        shuffler: Shuffler::new(gpu.config.shuffle),
        unwiped: 0,
    };
    let mut seats = Vec::from_iter(0..QPUS);
    renderer.shuffler.shuffle(&mut seats);
    let mut report = run_on(gpu, &seats, |shared, code, threads| {
        let last_slot = shared.deadline;
        let binning = frame.draws.len() as u64 * shared.bus.costs.bin_draw;
        idle_for(threads, binning);
        for &tile in &frame.tiles {
            shared.deadline = last_slot.min(end_of(threads) + TILE_SLOT_LIMIT);
            let buffer = renderer.shade(shared, code, threads, tile)?;
            store(shared, frame.place_of(tile).start, &buffer)?;
            idle_for(threads, shared.bus.costs.tile_store);
        }
        Ok(())
    })?;
    let unwiped = (reg::A..=reg::CARRY).filter(|&index| renderer.unwiped & reg::bit(index) != 0);
    report.unwiped = unwiped.map(reg::name).collect();
    Ok(report)
}

/// Keeps every QPU waiting for so many ticks after the last has ended.
fn idle_for(threads: &mut [Thread], cost: u64) {
    let until = end_of(threads) + whole_slots(cost);
    threads.iter_mut().for_each(|thread| thread.time = until);
}

fn store(shared: &mut Shared, address: u32, buffer: &TileBuffer) -> Checked {
    let words = buffer.words();
    shared.bus.memory.store(address, words).map_err(|error| {
        let message = format_args!("a tile cannot be stored: {error}");
        Stop::new(StopKind::OutOfBounds, message, None)
    })?;
    let lines = address & !(LINE_BYTES - 1)..address + size_of_val(words) as u32;
    for line in lines.step_by(LINE_BYTES as usize) {
        shared.bus.history.note_store(line);
    }
    if shared.config.trace {
        shared.observer.trace.absorb(&[address.into()]);
    }
    Ok(())
}

impl Renderer<'_> {
    fn shade(
        &mut self,
        shared: &mut Shared,
        code: &mut CodeStore,
        threads: &mut Vec<Thread>,
        tile: [u8; 2],
    ) -> Checked<TileBuffer> {
        let mut buffer = TileBuffer::new(self.frame.clear_colour, self.frame.surprise);
        let mut waiting = self.rasterise(shared, tile, end_of(threads)).into_iter();
        for (request, invocation) in (0..QPUS).zip(&mut waiting) {
            self.begin(shared, threads, request, invocation, &buffer);
        }
        while let Some(request) = next_turn(shared, code, threads)? {
            let thread = &threads[request];
            if thread.state == State::Ended {
                let pixels = &thread.pixels;
                buffer.write(pixels.draw, &pixels.quads, &pixels.writes);
                self.unwiped |= thread.file.unwiped();
                if let Some(invocation) = waiting.next() {
                    self.begin(shared, threads, request, invocation, &buffer);
                }
            }
        }
        Ok(buffer)
    }

    /// Deals out each draw's quads in a tile, which begins at slot `now`.
    fn rasterise(&mut self, shared: &Shared, tile: [u8; 2], now: u64) -> Vec<Invocation> {
        let (mut invocations, mut ready) = (Vec::new(), ticks(now));
        for (position, draw) in self.frame.draws.iter().enumerate() {
            let mut quads = draw.quads_in(tile);
            self.shuffler.shuffle(&mut quads);
            if !quads.is_empty() {
                ready += shared.bus.costs.draw_setup;
            }
            while !quads.is_empty() {
                let count = match shared.config.ragged {
                    true => 1 + self.shuffler.below(QUADS_PER_INVOCATION),
                    false => QUADS_PER_INVOCATION,
                };
                invocations.push(Invocation {
                    draw: position,
                    quads: quads.split_off(quads.len().saturating_sub(count)),
                    ready: whole_slots(ready),
                });
            }
        }
        invocations
    }

    /// Starts an invocation in the place of a thread that has ended.
    fn begin(
        &mut self,
        shared: &mut Shared,
        threads: &mut Vec<Thread>,
        request: usize,
        Invocation { draw, quads, ready }: Invocation,
        buffer: &TileBuffer,
    ) {
        let ended = threads.remove(request);
        shared.account_for(&ended);
        let slot = ended.time.max(ready) + whole_slots(shared.bus.costs.invocation_start);
        let mut thread = Thread::idle(shared, ended.file, ended.qpu, request);
        let pixels = &mut thread.pixels;
        for element in 0..16 {
            let [x, y] = buffer.pixel_of(element);
            let pixel = match quads.get(element / 4) {
                Some(quad) => [quad.x + x, quad.y + y],
                // An element without a pixel runs all the same.
                None => [self.shuffler.word(), self.shuffler.word()],
            };
            [
                pixels.coordinates[0][element],
                pixels.coordinates[1][element],
            ] = pixel;
        }
        (pixels.draw, pixels.quads) = (draw, quads);
        thread.begin(shared, self.frame.draws[draw].program, slot);
        threads.insert(request, thread);
    }
}
