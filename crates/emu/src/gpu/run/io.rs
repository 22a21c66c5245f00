//! Reads and writes of the I/O registers.

use super::Shared;
use super::thread::{Event, Thread};
use crate::gpu::dma::{Direction, Ends, Setup};
use crate::gpu::isa::{self, Input, Output, Word, reg};
use crate::gpu::report::Cause;
use crate::gpu::stop::Checked;
use crate::gpu::stop::StopKind::{Restriction, Undefined, Unwritten};
use crate::gpu::timing::ticks;
use crate::gpu::vpm::Cursor;
use crate::gpu::{Vector, count_field};

const ALL: u16 = u16::MAX;

/// A QPU's own side of the VPM. Times are ticks.
#[derive(Default)]
pub(super) struct VpmPort {
    reader: Option<Cursor>,
    pub(super) reads_left: u32,
    read_ready: u64,
    writer: Option<Cursor>,
    /// When the last two writes leave the write buffer, the older first.
    writes_done: [u64; 2],
}

impl Thread<'_> {
    /// Stalls until the word's reads have their data and its VPM write has room.
    pub(super) fn await_io(&mut self, shared: &mut Shared, word: &Word) {
        for &input in word.inputs.iter().flatten() {
            match input {
                Input::Uniform => self.await_uniform(shared),
                Input::Vpm => self.wait(shared, Cause::Vpm, self.vpm.read_ready),
                Input::Wait(direction) => {
                    let cause = if direction == Direction::Load {
                        Cause::Load
                    } else {
                        Cause::Store
                    };
                    self.wait(
                        shared,
                        cause,
                        shared.dma.done(direction, self.clock.program),
                    );
                }
                Input::Busy(_) | Input::Mutex | Input::Coordinate(_) => {}
            }
        }
        if word.is_shared && word.outputs().any(|output| output == Output::Vpm) {
            self.wait(shared, Cause::Vpm, self.vpm.writes_done[0]);
        }
        if word.needs_pixels && word.outputs().any(|output| output == Output::Sample) {
            self.wait(shared, Cause::TileBuffer, self.pixels.write_done);
        }
    }

    pub(super) fn read_inputs(&mut self, shared: &mut Shared, word: &Word) -> Checked {
        for (&input, port) in word.inputs.iter().zip(reg::PORT_A..) {
            let Some(input) = input else { continue };
            let (values, written) = match input {
                Input::Uniform => {
                    let (value, written) = self.read_uniform(shared)?;
                    ([value; 16], if written { ALL } else { 0 })
                }
                Input::Vpm => self.read_vpm(shared)?,
                Input::Busy(direction) | Input::Wait(direction) => {
                    ([self.poll_dma(shared, direction)?.into(); 16], ALL)
                }
                Input::Mutex => (self.file[reg::ELEMENT_NUMBER + port - reg::PORT_A], ALL),
                Input::Coordinate(axis) => (self.pixels.coordinates[usize::from(axis)], ALL),
            };
            self.file[port] = values;
            self.file.set_written(port, written);
            if input != Input::Mutex {
                self.last_work = Some(self.clock.now());
            }
        }
        Ok(())
    }

    /// Writes register `source` to an I/O register, in the elements of `passing`.
    pub(super) fn write_output(
        &mut self,
        shared: &mut Shared,
        output: Output,
        source: u8,
        passing: u16,
    ) -> Checked {
        let values = self.file[source];
        let visible = match output {
            Output::Vpm | Output::Sfu(_) | Output::Mutex | Output::Sample => &[],
            Output::Tmu(_) => &values[..],
            _ => &values[..1],
        };
        self.note(Event::Output, visible);
        if output.is_vpm() {
            self.last_work = Some(self.clock.now());
        }
        match output {
            Output::TmuNoSwap => self.set_no_swap(shared, passing & 1 == 1 && values[0] != 0),
            Output::Interrupt => self.interrupt(shared, &values, passing),
            Output::UniformAddress => {
                self.windows.uniform_address = self.window(2);
                self.restart_uniforms(shared, values[0] & !3);
                shared.judge.require(
                    values[0].is_multiple_of(4),
                    Undefined,
                    "the uniform address is misaligned",
                )
            }
            Output::Vpm => self.write_vpm(shared, &values),
            Output::Setup(direction) => self.set_up(shared, direction, values[0]),
            Output::DmaAddress(direction) => self.start_dma(shared, direction, values[0]),
            Output::Mutex => {
                let is_holder = shared.locks.mutex_holder == Some(self.clock.program);
                shared.locks.release_mutex(&mut self.clock);
                shared.judge.require(
                    is_holder,
                    Undefined,
                    "the mutex is released by a program that does not hold it",
                )
            }
            Output::Sfu(function) => {
                self.file[reg::R4] = values.map(|value| isa::special_function(function, value));
                self.file.set_written(reg::R4, ALL);
                self.windows.sfu = self.window(2);
                self.windows.watch_until = self.windows.watch_until.max(self.windows.sfu);
                Ok(())
            }
            Output::Tmu(unit) => self.request_tmu(shared, unit, &values),
            Output::Sample => self.write_sample(shared, &values),
        }
    }

    fn interrupt(&mut self, shared: &mut Shared, values: &Vector, passing: u16) -> Checked {
        let raises = |element: usize| passing >> element & 1 == 1 && values[element] != 0;
        let message = "the elements disagree on an interrupt, and no source says which counts";
        shared.judge.require(
            (1..16).all(|element| raises(element) == raises(0)),
            Undefined,
            message,
        )?;
        if raises(0) {
            shared.interrupts = shared.interrupts.saturating_add(1);
            shared
                .first_interrupt
                .get_or_insert((self.time - shared.start, self.clock.publish()));
        }
        Ok(())
    }

    fn set_up(&mut self, shared: &mut Shared, direction: Direction, value: u32) -> Checked {
        let which = match (direction, value >> 28) {
            (_, 0..4) => return self.set_up_vpm(shared, direction, value),
            (Direction::Load, 9) | (Direction::Store, 12..) => Setup::Spacing,
            (_, 8..) => Setup::Basic,
            _ => {
                return Err(shared
                    .judge
                    .fatal(Undefined, "the kind of set-up word is reserved"));
            }
        };
        shared
            .dma
            .set_up(direction, which, value, &self.clock, &mut shared.judge)
    }

    fn set_up_vpm(&mut self, shared: &mut Shared, direction: Direction, value: u32) -> Checked {
        let cursor = Cursor::new(value).ok_or_else(|| {
            shared
                .judge
                .fatal(Undefined, "the VPM item size is reserved")
        })?;
        if direction == Direction::Store {
            self.vpm.writer = Some(cursor);
            return Ok(());
        }
        shared.judge.require(
            self.vpm.reads_left == 0,
            Restriction(24),
            "a read set-up is written while vectors are unread",
        )?;
        (self.vpm.reader, self.vpm.reads_left) = (Some(cursor), count_field(value, 20, 4));
        self.windows.vpm_read = self.window(3);
        let costs = &shared.bus.costs;
        self.vpm.read_ready =
            shared.vpm_port.book(ticks(self.time), costs.vpm_vector) + costs.vpm_read_setup;
        Ok(())
    }

    fn read_vpm(&mut self, shared: &mut Shared) -> Checked<(Vector, u16)> {
        let message = "the VPM is read within 3 words of its set-up";
        shared.judge.require(
            self.issued >= self.windows.vpm_read,
            Restriction(22),
            message,
        )?;
        self.note(Event::Input, &[]);
        let Some(cursor) = self.vpm.reader.as_mut().filter(|_| self.vpm.reads_left > 0) else {
            return Err(shared.judge.fatal(
                Restriction(23),
                "the VPM is read more often than was set up",
            ));
        };
        self.vpm.reads_left -= 1;
        if self.vpm.reads_left > 0 {
            let cost = shared.bus.costs.vpm_vector;
            self.vpm.read_ready = shared.vpm_port.book(ticks(self.time), cost) + cost;
        }
        shared.vpm.read(cursor, &self.clock, &mut shared.judge)
    }

    fn write_vpm(&mut self, shared: &mut Shared, values: &Vector) -> Checked {
        let Some(cursor) = &mut self.vpm.writer else {
            return Err(shared
                .judge
                .fatal(Unwritten, "the VPM is written with no write set-up"));
        };
        let cost = shared.bus.costs.vpm_vector;
        self.vpm.writes_done = [
            self.vpm.writes_done[1],
            shared.vpm_port.book(ticks(self.time), cost) + cost,
        ];
        shared
            .vpm
            .write(cursor, values, &self.clock, &mut shared.judge)
    }

    fn start_dma(&mut self, shared: &mut Shared, direction: Direction, address: u32) -> Checked {
        let now = ticks(self.time).max(self.vpm.writes_done[1]);
        let ends = Ends {
            bus: &mut shared.bus,
            vpm: shared.vpm,
        };
        shared.dma.start(
            direction,
            address,
            now,
            ends,
            &self.clock,
            &mut shared.judge,
        )?;
        let overtakes = direction == Direction::Store
            && self
                .tmus
                .outstanding()
                .any(|address| shared.dma.is_storing(address));
        shared.judge.require(
            !overtakes,
            Restriction(26),
            "the store writes memory that an outstanding TMU request reads",
        )
    }

    /// Whether this program's transfer is still under way. Seeing that it is not counts as a wait.
    fn poll_dma(&mut self, shared: &mut Shared, direction: Direction) -> Checked<bool> {
        self.note(Event::Input, &[]);
        let is_busy = shared.dma.done(direction, self.clock.program) > ticks(self.time);
        if !is_busy {
            let ends = Ends {
                bus: &mut shared.bus,
                vpm: shared.vpm,
            };
            shared
                .dma
                .awaited(direction, ends, &self.clock, &mut shared.judge)?;
        }
        Ok(is_busy)
    }
}
