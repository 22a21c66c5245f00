//! The time of a whole call on a board.
//!
//! The emulated board records each step of the real call in order: filling a batch, its launches,
//! draining it, and the wipes and syncs between, each with its bytes. The model plays them on two
//! clocks, the host's and the GPU's, so steps overlap only where the code lets them. One thing is
//! taken from the source and not seen: an RSA call blinds the next batch and checks the one before
//! once a batch has started.
//!
//! Where the worker launches, starting an idle GPU costs two wake-ups, and each batch's return one.
//! The driver's sleeping and polling are timed on the emulated board's clock, and each sleep costs
//! a wake-up. On one core, that time is taken from the host's other work.
//!
//! Left out are the CPU's cache misses and page faults, sleeps that end late, a launch that waits
//! for its turn on a lone core, the CPU and the GPU competing for memory, loading an RSA key, and
//! what a device does once: its self-tests, starting its worker and allocating cached memory.

use anyhow::Result;
use vc4_emu::{Activity, Config, Launch};
use workloads::{Point, Route, Row};

use super::boards::{Board, SYSTEM_CALL_CYCLES};
use super::data::{Data, GpuRecord, Processor, compared_amounts};
use super::steps::{Count, Step};
use super::timeline::{self, Event, Time};
use super::work::{Phase, Work};

/// A board and how the GPU is driven on it.
#[derive(Clone, Copy)]
pub(super) struct System<'a> {
    pub(super) data: &'a Data,
    pub(super) board: &'a Board,
    /// Replaces the launches of the measured route.
    pub(super) launch: Option<Launch>,
    pub(super) pessimistic: bool,
}

impl<'a> System<'a> {
    pub(super) fn new(data: &'a Data, board: &'a Board) -> Self {
        Self {
            data,
            board,
            launch: None,
            pessimistic: false,
        }
    }

    pub(super) fn on_cpu(self, point: Point) -> Result<f64> {
        let work = Work::of(self.data, point, self.board.code, Processor::Cpu)?;
        Ok(Phase::ALL
            .map(|phase| work.seconds(phase, self.board))
            .iter()
            .sum())
    }

    pub(super) fn on_gpu(self, point: Point) -> Result<Time> {
        self.with_record(point, self.data.gpu(point, self.pessimistic)?)
    }

    /// The same, with the GPU's side from `record` instead of the committed files.
    pub(super) fn with_record(self, point: Point, record: &GpuRecord) -> Result<Time> {
        let (board, steps) = (self.board, record.steps()?);
        let of = |activity| steps.iter().filter(move |step| step.activity == activity);
        // A batch's share of the instructions is its share of the bytes.
        let bytes = |step: &Step| 1.0 + step.get(Count::Copied) + step.get(Count::Read);
        let batches = of(Activity::Fill).zip(of(Activity::Drain));
        let sizes = Vec::from_iter(batches.map(|(fill, drain)| bytes(fill) + bytes(drain)));
        let work = Work::of_call(self.data, point, board.code, sizes.len())?;
        let whole = |phase| work.seconds(phase, board);
        let size: f64 = sizes.iter().sum();
        let share = |phase, batch| {
            sizes
                .get(batch)
                .map_or(0.0, |own| whole(phase) * own / size)
        };

        // RSA blinds the next batch and checks the one before while the GPU runs. The modes do all
        // such work before their first batch and after their last.
        let interleaves = point.row.is_rsa();
        let (before, after) = match interleaves {
            true => (
                share(Phase::Before, 0),
                share(Phase::After, sizes.len() - 1),
            ),
            false => (whole(Phase::Before), whole(Phase::After)),
        };
        let (mut events, mut filled, mut drained) = (vec![Event::Work(before)], 0, 0);
        let mut has_worker = interleaves && sizes.len() > 1;
        for step in &steps {
            let moving = self.moving(step);
            match step.activity {
                Activity::Fill => events.push(Event::Work(moving + share(Phase::Fill, filled))),
                Activity::Launch => {
                    let starting = moving
                        + whole(Phase::Launch) * step.get(Count::Jobs) / f64::from(record.launches);
                    events.push(self.launches(step, point.route, record, starting));
                    if interleaves {
                        let checked = filled.checked_sub(1);
                        let checking = checked.map_or(0.0, |batch| share(Phase::After, batch));
                        events.push(Event::Work(checking + share(Phase::Before, filled + 1)));
                    }
                    has_worker |= filled > drained;
                    filled += 1;
                }
                Activity::Drain => {
                    events.extend([
                        Event::Await,
                        Event::Work(moving + share(Phase::Drain, drained)),
                    ]);
                    drained += 1;
                }
                _ => events.push(Event::Work(moving)),
            }
        }
        events.push(Event::Work(after));
        let hand_over = has_worker.then(|| board.seconds(board.wake_cycles));
        Ok(timeline::play(&events, board.cores, hand_over))
    }

    /// The least amount from which the GPU is always quicker than the fallback. `None` if it is
    /// not at the largest amount that was compared.
    pub(super) fn break_even(self, row: Row, route: Route) -> Result<Option<f64>> {
        let mut gains = Vec::new();
        for amount in compared_amounts(row, route) {
            let point = Point::later(row, amount);
            gains.push((
                amount as f64,
                self.on_cpu(point)? - self.on_gpu(point.by(route))?.wall,
            ));
        }
        Ok(last_crossing(&gains))
    }

    /// The time of a step's copies, wipes and syncs.
    fn moving(self, step: &Step) -> f64 {
        let board = self.board;
        let microseconds = step.get(Count::Copied) / board.copies.into_gpu
            + step.get(Count::Read) / board.copy_out(self.pessimistic)
            + step.get(Count::Wiped) / board.wipe;
        let cycles = step.get(Count::Synced) * board.sync_cycles
            + step.get(Count::Syncs) * SYSTEM_CALL_CYCLES;
        microseconds / 1e6 + board.seconds(cycles)
    }

    /// A batch's launches, for which the host works for `starting` with the GPU idle.
    fn launches(self, step: &Step, route: Route, record: &GpuRecord, starting: f64) -> Event {
        let measured = match route {
            Route::RootFree | Route::ZeroCopy => Launch::Mailbox,
            Route::Registers => Launch::Registers,
            Route::Drm => Launch::Drm,
        };
        let launch = self.launch.unwrap_or(measured);
        let config = Config::default().pessimistic(self.pessimistic);
        let fixed = |launch| config.launch_time(launch).as_secs_f64();
        let (jobs, share) = (
            step.get(Count::Jobs),
            step.get(Count::Slots) / record.slots as f64,
        );
        let starting = starting + jobs * fixed(launch);
        let wake = self.board.seconds(self.board.wake_cycles);
        let (waited, busy) = if launch != Launch::Registers {
            // The thread sleeps in the kernel, and the launch's own cost includes waking it.
            let fixed = f64::from(record.launches) * fixed(measured);
            (share * (record.gpu_seconds() - fixed), 0.0)
        } else {
            let [waited, asleep] = [record.waited_ns, record.asleep_ns].map(|ns| ns as f64 / 1e9);
            let awake = share * (waited - asleep) + step.get(Count::Sleeps) * wake;
            (share * waited, awake.min(share * waited))
        };
        Event::Submit {
            running: starting + waited,
            busy: starting + busy,
        }
    }
}

/// Where the line through these points last rises above zero, or its start if it is never below.
pub(super) fn last_crossing(points: &[(f64, f64)]) -> Option<f64> {
    let Some(index) = points.iter().rposition(|&(_, y)| y <= 0.0) else {
        return points.first().map(|&(x, _)| x);
    };
    let ((x0, y0), (x1, y1)) = (points[index], *points.get(index + 1)?);
    Some(x0 + (x1 - x0) * y0 / (y0 - y1))
}

#[cfg(test)]
mod tests {
    use super::last_crossing;

    #[test]
    fn break_even_is_the_last_crossing() {
        let dip = [(1.0, 1.0), (2.0, -1.0), (6.0, 3.0)];
        assert_eq!(last_crossing(&dip), Some(3.0));
        assert_eq!(last_crossing(&dip[..2]), None);
        assert_eq!(last_crossing(&dip[..1]), Some(1.0));
    }
}
