//! What the host executes in a call, from the counts of shorter ones.

use anyhow::Result;
use workloads::{Point, Row};

use super::boards::{Board, Code, SYSTEM_CALL_CYCLES};
use super::data::{Data, HostRecord, Processor, counted_amounts, set_up_point};

/// The fields of a [`HostRecord`] that count instructions.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    Before,
    Fill,
    Launch,
    Drain,
    After,
}

impl Phase {
    pub(super) const ALL: [Self; 5] = [
        Self::Before,
        Self::Fill,
        Self::Launch,
        Self::Drain,
        Self::After,
    ];
}

#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    by_phase: [f64; Phase::ALL.len()],
    system_calls: f64,
    batches: f64,
}

impl Work {
    /// For a call with a key that has been used, on the line through the nearest two counts.
    pub(super) fn of(data: &Data, point: Point, code: Code, by: Processor) -> Result<Self> {
        let amounts = counted_amounts(point.row, point.route, by);
        let above = amounts.partition_point(|&amount| amount < point.amount);
        let above = above.clamp(1, amounts.len() - 1);
        let (low, high) = (amounts[above - 1], amounts[above]);
        let counted = |amount| {
            let point = Point::later(point.row, amount).by(point.route);
            data.host(point, code, by).map(Self::from)
        };
        let along = (point.amount as f64 - low as f64) / (high - low) as f64;
        // A count that falls by chance must not be carried on to a much longer call.
        let step = counted(high)?.plus(counted(low)?, -1.0);
        let step = if along > 1.0 {
            step.at_least_zero()
        } else {
            step
        };
        Ok(counted(low)?.plus(step, along).at_least_zero())
    }

    /// For a call on the GPU. Each batch that the line leaves out costs as much as an empty call.
    pub(super) fn of_call(data: &Data, point: Point, code: Code, batches: usize) -> Result<Self> {
        let of = |amount| Self::of(data, Point { amount, ..point }, code, Processor::Gpu);
        if point.row.is_rsa() {
            // Each batch is a call of its own to the dispatch.
            return Ok(Self::default().plus(of(point.amount.div_ceil(batches))?, batches as f64));
        }
        let work = of(point.amount)?;
        let work = work.plus(of(0)?, (batches as f64 - work.batches).max(0.0));
        Ok(match point.new_key {
            true => work.plus(Self::of_new_key(data, point.row, code)?, 1.0),
            false => work,
        })
    }

    /// What a key costs to set up, use for the first time, and drop.
    pub(super) fn of_new_key(data: &Data, row: Row, code: Code) -> Result<Self> {
        let Some(point) = set_up_point(row) else {
            return Ok(Self::default());
        };
        let first = Self::from(data.host(point, code, Processor::Gpu)?);
        let later = Self::of(data, point, code, Processor::Gpu)?;
        Ok(first.plus(later, -1.0).at_least_zero())
    }

    pub(super) fn instructions(self) -> f64 {
        self.by_phase.iter().sum()
    }

    /// The system calls are shared out like the instructions.
    pub(super) fn seconds(self, phase: Phase, board: &Board) -> f64 {
        let calling = self.system_calls * SYSTEM_CALL_CYCLES / self.instructions();
        board.seconds(self.by_phase[phase as usize] * (board.cycles_per_instruction + calling))
    }

    fn plus(self, other: Self, times: f64) -> Self {
        self.zip(other, |ours, theirs| ours + times * theirs)
    }

    fn at_least_zero(self) -> Self {
        self.zip(Self::default(), f64::max)
    }

    fn zip(self, other: Self, each: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            by_phase: std::array::from_fn(|i| each(self.by_phase[i], other.by_phase[i])),
            system_calls: each(self.system_calls, other.system_calls),
            batches: each(self.batches, other.batches),
        }
    }
}

impl From<&HostRecord> for Work {
    fn from(record: &HostRecord) -> Self {
        let counts = [
            record.before,
            record.fill,
            record.launch,
            record.drain,
            record.after,
        ];
        Self {
            by_phase: counts.map(|count| count as f64),
            system_calls: record.system_calls as f64,
            batches: record.batches as f64,
        }
    }
}
