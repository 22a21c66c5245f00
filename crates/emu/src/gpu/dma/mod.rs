//! The two DMA engines between the VPM and memory, which all QPUs share.
//!
//! Sources differ on whether a set-up belongs to the engine or to the QPU. A strict run must work
//! either way; a lenient run uses each QPU's own.

mod copy;
mod shape;

use super::fetch::Bus;
use super::history::Access;
use super::locks::{Clock, Moment};
use super::stop::{Checked, Judge, StopKind};
use super::timing::{Costs, Queue};
use super::vpm::Vpm;
use super::{QPUS, field};
use shape::Shape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Load,
    Store,
}

impl Direction {
    fn name(self) -> &'static str {
        match self {
            Self::Load => "load",
            Self::Store => "store",
        }
    }

    fn memory_access(self) -> Access {
        match self {
            Self::Load => Access::Read,
            Self::Store => Access::Write,
        }
    }

    fn vpm_access(self) -> Access {
        match self {
            Self::Load => Access::Write,
            Self::Store => Access::Read,
        }
    }
}

/// An engine's two set-up words.
#[derive(Clone, Copy)]
pub(super) enum Setup {
    Basic,
    /// A load's pitch or a store's gap.
    Spacing,
}

/// What a transfer acts on.
pub(super) struct Ends<'a, 'b> {
    pub(super) bus: &'a mut Bus<'b>,
    pub(super) vpm: &'a mut Vpm,
}

#[derive(Default)]
struct Engine {
    setups: [Option<u32>; 2],
    own_setups: [[Option<u32>; 2]; QPUS],
    last_use: Option<Moment>,
    /// The transfer that has not been awaited, and the program that started it.
    pending: Option<(usize, Shape)>,
    /// The tick at which each program's last transfer ends.
    done: [u64; QPUS],
}

#[derive(Default)]
pub(super) struct Dma {
    engines: [Engine; 2],
    /// Loads and stores take turns on the way to memory, as Rixen's table 7.1 implies.
    path: Queue,
}

impl Engine {
    fn claim(&mut self, direction: Direction, clock: &Clock, judge: &mut Judge) -> Checked {
        let busy = self
            .pending
            .map(|(program, _)| program)
            .filter(|&program| program != clock.program);
        let unordered = self.last_use.filter(|&moment| !clock.is_after(moment));
        self.last_use = Some(clock.now());
        let Some(other) = busy.or(unordered.map(|moment| moment.program)) else {
            return Ok(());
        };
        let name = direction.name();
        let message = format_args!(
            "no lock orders program {other}'s DMA {name}, from set-up to wait, before this one"
        );
        judge.object(StopKind::Race, message)
    }

    fn setup(&self, which: Setup, program: usize, judge: &mut Judge) -> Checked<u32> {
        let (own, shared) = (
            self.own_setups[program][which as usize],
            self.setups[which as usize],
        );
        let name = ["set-up", "gap or pitch"][which as usize];
        if own.is_none() {
            judge.object(
                StopKind::Unwritten,
                format_args!("this program has not written its DMA {name}"),
            )?;
        } else if own != shared {
            judge.object(
                StopKind::Race,
                format_args!("another program has replaced the DMA {name}"),
            )?;
        }
        Ok(own.or(shared).unwrap_or(0))
    }

    fn shape(
        &self,
        direction: Direction,
        address: u32,
        program: usize,
        judge: &mut Judge,
    ) -> Checked<Shape> {
        let basic = self.setup(Setup::Basic, program, judge)?;
        let is_spaced = match direction {
            Direction::Load => field(basic, 24, 4) == 0 && field(basic, 16, 4) != 1,
            Direction::Store => field(basic, 23, 7) != 1,
        };
        let spacing = if is_spaced {
            self.setup(Setup::Spacing, program, judge)?
        } else {
            0
        };
        let shape = match direction {
            Direction::Load => Shape::load(address, basic, spacing),
            Direction::Store => Shape::store(address, basic, spacing),
        };
        let shape = shape.ok_or_else(|| {
            judge.fatal(StopKind::Undefined, "the DMA set-up has a reserved value")
        })?;
        if !shape.is_aligned() {
            return Err(judge.fatal(
                StopKind::Undefined,
                "the DMA address or pitch is misaligned",
            ));
        }
        if let Some(doubt) = shape.doubt() {
            judge.object(StopKind::Undefined, doubt)?;
        }
        Ok(shape)
    }
}

impl Dma {
    pub(super) fn set_up(
        &mut self,
        direction: Direction,
        which: Setup,
        value: u32,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        let engine = &mut self.engines[direction as usize];
        engine.claim(direction, clock, judge)?;
        engine.setups[which as usize] = Some(value);
        engine.own_setups[clock.program][which as usize] = Some(value);
        Ok(())
    }

    /// Starts a transfer at tick `now`.
    pub(super) fn start(
        &mut self,
        direction: Direction,
        address: u32,
        now: u64,
        ends: Ends,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        let engine = &mut self.engines[direction as usize];
        engine.claim(direction, clock, judge)?;
        let message = "a transfer starts before the last one in its direction was awaited";
        judge.require(engine.pending.is_none(), StopKind::Restriction(25), message)?;
        let shape = engine.shape(direction, address, clock.program, judge)?;
        if let Some((_, other)) = &self.engines[1 - direction as usize].pending {
            let clashes = (0..shape.rows)
                .any(|row| other.overlaps(shape.row_address(row), shape.row_bytes()));
            judge.require(
                !clashes,
                StopKind::Restriction(25),
                "a load and a store of the same memory overlap in time",
            )?;
        }
        ends.vpm
            .begin_transfer(shape.region(), direction.vpm_access(), clock, judge)?;
        claim_memory(direction, &shape, ends.bus, clock, judge)?;
        let costs = ends.bus.costs;
        move_data(direction, &shape, ends, judge)?;

        let (busy, latency) = cost(direction, &shape, &costs);
        let engine = &mut self.engines[direction as usize];
        engine.done[clock.program] = self.path.book(now, busy) + busy + latency;
        engine.pending = Some((clock.program, shape));
        Ok(())
    }

    /// The tick at which the program's last transfer ends.
    pub(super) fn done(&self, direction: Direction, program: usize) -> u64 {
        self.engines[direction as usize].done[program]
    }

    /// Notes that the program has seen its transfer end.
    pub(super) fn awaited(
        &mut self,
        direction: Direction,
        ends: Ends,
        clock: &Clock,
        judge: &mut Judge,
    ) -> Checked {
        let engine = &mut self.engines[direction as usize];
        let Some((_, shape)) = engine
            .pending
            .take_if(|(program, _)| *program == clock.program)
        else {
            return Ok(());
        };
        ends.vpm.end_transfer(direction.vpm_access(), clock);
        // The transfer lasted until now, which matters if the program signalled meanwhile.
        engine.last_use = Some(clock.now());
        claim_memory(direction, &shape, ends.bus, clock, judge)
    }

    pub(super) fn has_pending(&self, program: usize) -> bool {
        self.engines
            .iter()
            .any(|engine| engine.pending.is_some_and(|(owner, _)| owner == program))
    }

    /// Whether the store under way writes the word at `address`.
    pub(super) fn is_storing(&self, address: u32) -> bool {
        self.engines[Direction::Store as usize]
            .pending
            .is_some_and(|(_, shape)| shape.overlaps(address, 4))
    }
}

/// For how many ticks a transfer holds the path to memory, and how many more it takes to end.
fn cost(direction: Direction, shape: &Shape, costs: &Costs) -> (u64, u64) {
    // Stores from many QPUs run no faster than those from one, so their fixed cost holds the path.
    let [start, burst, mut word, latency] = match direction {
        Direction::Load => [0, costs.load_burst, costs.load_word, costs.load_latency],
        Direction::Store => [costs.store_start, costs.store_burst, costs.store_word, 0],
    };
    if shape.is_vertical() {
        word += costs.vertical_word;
    }
    let bursts = shape.bursts().count() as u64;
    (start + bursts * burst + shape.words() * word, latency)
}

fn claim_memory(
    direction: Direction,
    shape: &Shape,
    bus: &mut Bus,
    clock: &Clock,
    judge: &mut Judge,
) -> Checked {
    shape.bursts().try_for_each(|(address, bytes)| {
        bus.history
            .claim(address, bytes, direction.memory_access(), clock, judge)
    })
}

fn move_data(direction: Direction, shape: &Shape, ends: Ends, judge: &mut Judge) -> Checked {
    let moved = match direction {
        Direction::Load => copy::load(shape, ends.bus.memory, ends.vpm).map(|()| None),
        Direction::Store => copy::store(shape, ends.bus.memory, ends.vpm),
    };
    match moved {
        Ok(None) => Ok(()),
        Ok(Some(row)) => judge.object(
            StopKind::Unwritten,
            format_args!("the store takes unwritten words from VPM row {row}"),
        ),
        Err(error) => Err(judge.fatal(
            StopKind::OutOfBounds,
            format_args!("DMA {}: {error}", direction.name()),
        )),
    }
}
