//! The time of a whole call on a board. docs/performance.md explains the method.

use anyhow::{Context, Result};
use vc4_emu::{Config, Launch};
use workloads::Row;

use super::boards::{Board, Code, SYSTEM_CALL_CYCLES, THREAD_CYCLES};
use super::data::{Data, GpuRecord, HostRecord, Processor, counted_amounts, set_up_point};
use super::measure::Point;

/// What the host executes.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub(super) instructions: f64,
    system_calls: f64,
}

impl Work {
    /// For a call with a key that has been used, on the line through the nearest two counts.
    pub(super) fn of(data: &Data, point: Point, code: Code, by: Processor) -> Result<Self> {
        let amounts = counted_amounts(point.row);
        let above = amounts.partition_point(|&amount| amount < point.amount);
        let above = above.clamp(1, amounts.len() - 1);
        let record = |index: usize| data.host(Point::later(point.row, amounts[index]), code, by);
        let (low, high) = (record(above - 1)?, record(above)?);
        let along = (point.amount - low.amount) as f64 / (high.amount - low.amount) as f64;
        let step = Self::from(high).plus(low.into(), -1.0);
        Ok(Self::from(low).plus(step, along))
    }

    /// What a key costs to set up, use for the first time, and drop.
    pub(super) fn of_new_key(data: &Data, row: Row, code: Code) -> Result<Self> {
        let Some(point) = set_up_point(row) else {
            return Ok(Self::default());
        };
        let first = Self::from(data.host(point, code, Processor::Gpu)?);
        Ok(first.plus(Self::of(data, point, code, Processor::Gpu)?, -1.0))
    }

    fn plus(self, other: Self, times: f64) -> Self {
        Self {
            instructions: self.instructions + times * other.instructions,
            system_calls: (self.system_calls + times * other.system_calls).max(0.0),
        }
    }

    pub(super) fn seconds(self, board: &Board) -> f64 {
        let cycles = self.instructions * board.cycles_per_instruction;
        board.seconds(cycles + self.system_calls * SYSTEM_CALL_CYCLES)
    }
}

impl From<&HostRecord> for Work {
    fn from(record: &HostRecord) -> Self {
        Self {
            instructions: (record.before_launch + record.after_launch) as f64,
            system_calls: record.system_calls as f64,
        }
    }
}

/// In seconds.
pub(super) struct Time {
    pub(super) wall: f64,
    /// For how long a core is busy.
    pub(super) cpu: f64,
}

/// A board and how the GPU is driven on it.
#[derive(Clone, Copy)]
pub(super) struct System<'a> {
    pub(super) data: &'a Data,
    pub(super) board: &'a Board,
    pub(super) launch: Launch,
    pub(super) pessimistic: bool,
}

impl<'a> System<'a> {
    pub(super) fn new(data: &'a Data, board: &'a Board) -> Self {
        Self {
            data,
            board,
            launch: Launch::Registers,
            pessimistic: false,
        }
    }

    pub(super) fn on_cpu(self, point: Point) -> Result<f64> {
        Ok(Work::of(self.data, point, self.board.code, Processor::Cpu)?.seconds(self.board))
    }

    pub(super) fn on_gpu(self, point: Point) -> Result<Time> {
        self.with_record(point, self.data.gpu(point, self.pessimistic)?)
    }

    /// The same, with the GPU's side from `record` instead of the committed files.
    pub(super) fn with_record(self, point: Point, record: &GpuRecord) -> Result<Time> {
        let Self { data, board, .. } = self;
        let computing = Work::of(data, point, board.code, Processor::Gpu)?.seconds(board);
        let filling = self.share_before_launch(point.row)?;
        let copy = |bytes: u64, speed: f64| bytes as f64 / (speed * 1e6);
        let (running, polling) = self.launches(record);
        let phases = Phases {
            fill: computing * filling + copy(record.bytes_in, board.copies.into_gpu),
            running,
            polling,
            drain: computing * (1.0 - filling)
                + copy(record.bytes_out, board.copy_out(self.pessimistic)),
            early_wipe: copy(record.wiped_early, board.wipe),
        };

        let batches = record.overlapped_slots();
        let mut serial = copy(record.bytes_wiped - record.wiped_early, board.wipe);
        serial += board.seconds(batches.len() as f64 * THREAD_CYCLES);
        if point.new_key {
            serial += Work::of_new_key(data, point.row, board.code)?.seconds(board);
        }
        Ok(Time {
            wall: serial + phases.wall(&batches, record.slots as f64, board.cores),
            cpu: serial + phases.fill + phases.polling + phases.drain + phases.early_wipe,
        })
    }

    /// The least amount from which the GPU is always quicker than the fallback. `None` if it is
    /// not at the largest amount that was counted.
    pub(super) fn break_even(self, row: Row) -> Result<Option<f64>> {
        let mut gains = Vec::new();
        for amount in counted_amounts(row) {
            let point = Point::later(row, amount);
            gains.push((
                amount as f64,
                self.on_cpu(point)? - self.on_gpu(point)?.wall,
            ));
        }
        Ok(last_crossing(&gains))
    }

    /// The time that the launches take, and how much of it keeps a core busy.
    fn launches(self, record: &GpuRecord) -> (f64, f64) {
        let config = Config::default().pessimistic(self.pessimistic);
        let starting = |launch| (config.launch_time(launch) * record.launches).as_secs_f64();
        let (ours, measured) = (starting(self.launch), starting(Launch::Registers));
        if self.launch == Launch::Mailbox {
            return (record.gpu_seconds() - measured + ours, ours);
        }
        let awake = record.waited_ns - record.asleep_ns;
        (
            record.waited_ns as f64 / 1e9 + ours,
            awake as f64 / 1e9 + ours,
        )
    }

    /// How the host's instructions divide, going by the largest call that is one batch.
    fn share_before_launch(self, row: Row) -> Result<f64> {
        let points = counted_amounts(row)
            .into_iter()
            .map(|n| Point::later(row, n));
        let records = points.map(|point| self.data.host(point, self.board.code, Processor::Gpu));
        let records = records.collect::<Result<Vec<_>>>()?;
        let record = records.into_iter().rfind(|record| record.after_launch > 0);
        let record = record.context("the plugin saw no launch")?;
        Ok(record.before_launch as f64 / Work::from(record).instructions)
    }
}

/// The seconds of a call, summed over its batches.
struct Phases {
    fill: f64,
    running: f64,
    polling: f64,
    drain: f64,
    /// Takes the place of a fill during the last batch.
    early_wipe: f64,
}

impl Phases {
    /// While a batch runs, the host drains the one before and fills the one after. Each takes the
    /// share of the host's work that it has of the overlapped slots. Other slots run alone.
    fn wall(&self, batches: &[f64], all_slots: f64, cores: u32) -> f64 {
        let (Some(first), Some(last)) = (batches.first(), batches.last()) else {
            return self.fill + self.running + self.drain;
        };
        let overlapped: f64 = batches.iter().sum();
        let mut wall = (self.fill * first + self.drain * last) / overlapped;
        wall += self.running * (1.0 - overlapped / all_slots);
        let padded = [&[0.0], batches, &[0.0]].concat();
        for window in padded.windows(3) {
            let share = window[1] / all_slots;
            let mut host = (self.drain * window[0] + self.fill * window[2]) / overlapped;
            if window[2] == 0.0 {
                host += self.early_wipe;
            }
            if cores == 1 {
                host += self.polling * share;
            }
            wall += host.max(self.running * share);
        }
        wall
    }
}

/// Where the line through these points last rises above zero, or its start if it is never below.
fn last_crossing(points: &[(f64, f64)]) -> Option<f64> {
    let Some(index) = points.iter().rposition(|&(_, y)| y <= 0.0) else {
        return points.first().map(|&(x, _)| x);
    };
    let ((x0, y0), (x1, y1)) = (points[index], *points.get(index + 1)?);
    Some(x0 + (x1 - x0) * y0 / (y0 - y1))
}

#[cfg(test)]
mod tests {
    use super::{Phases, last_crossing};

    fn phases(fill: f64, running: f64, drain: f64) -> Phases {
        Phases {
            fill,
            running,
            polling: 4.0,
            drain,
            early_wipe: 0.0,
        }
    }

    #[test]
    fn a_lone_batch_overlaps_nothing() {
        assert_eq!(phases(1.0, 8.0, 2.0).wall(&[], 100.0, 4), 11.0);
    }

    #[test]
    fn a_quick_host_adds_only_the_first_fill_and_the_last_drain() {
        assert_eq!(phases(4.0, 40.0, 8.0).wall(&[1.0; 4], 4.0, 4), 43.0);
        assert_eq!(phases(4.0, 80.0, 8.0).wall(&[1.0; 4], 8.0, 4), 83.0);
    }

    #[test]
    fn a_slow_host_sets_the_pace_and_one_core_also_polls() {
        assert_eq!(phases(40.0, 8.0, 80.0).wall(&[1.0; 4], 4.0, 4), 120.0);
        assert_eq!(phases(40.0, 8.0, 80.0).wall(&[1.0; 4], 4.0, 1), 124.0);
    }

    #[test]
    fn an_early_wipe_is_hidden_only_as_far_as_the_last_batch_leaves_time() {
        for (early_wipe, wall) in [(8.0, 43.0), (9.0, 44.0)] {
            let phases = Phases {
                early_wipe,
                ..phases(4.0, 40.0, 8.0)
            };
            assert_eq!(phases.wall(&[1.0; 4], 4.0, 4), wall);
        }
    }

    #[test]
    fn break_even_is_the_last_crossing() {
        let dip = [(1.0, 1.0), (2.0, -1.0), (6.0, 3.0)];
        assert_eq!(last_crossing(&dip), Some(3.0));
        assert_eq!(last_crossing(&dip[..2]), None);
        assert_eq!(last_crossing(&dip[..1]), Some(1.0));
    }
}
