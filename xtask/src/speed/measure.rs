//! Runs a row on a strict emulated device, and checks its output.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vc4_emu::{Board, Config, Report};
use workloads::{Point, Row};

use super::steps::Step;

pub(super) struct Run {
    pub(super) board: Board,
    pub(super) jobs: Vec<Report>,
    pub(super) gpu_time: Duration,
    pub(super) steps: Vec<Step>,
    /// How long the driver waited for the jobs, and how much of that it slept.
    pub(super) waited: Duration,
    pub(super) asleep: Duration,
}

impl Run {
    pub(super) fn new(point: Point, config: Config) -> Result<Self> {
        Self::checked(point, config).with_context(|| format!("running {point}"))
    }

    fn checked(point: Point, config: Config) -> Result<Self> {
        let (board, device) = point.route.open_for(point.row)?;
        board.with_gpu(|gpu| gpu.set_config(config));
        let mut data = point.row.input(point.amount)?;
        let mut expected = data.clone();
        point.row.reference()(&mut expected)?;

        let totals = || (device.stats(), board.elapsed(), board.time_asleep());
        let mut seen = None;
        point.run(&device, &mut data, &mut |call| {
            board.take_jobs();
            let before = totals();
            let (outcome, traffic) = board.measure_traffic(call);
            seen = Some((before, traffic, totals()));
            outcome
        })?;
        let ((before, start, slept), traffic, (after, end, asleep)) = seen.context("no call")?;
        ensure!(data == expected, "the reference crate has another result");
        ensure!(
            after.launches > before.launches && after.cpu_bytes == 0,
            "the GPU did not do the work"
        );
        let jobs = board.take_jobs();
        Ok(Self {
            steps: Step::all_of(&traffic, &jobs)?,
            jobs,
            gpu_time: after.gpu_time - before.gpu_time,
            waited: end - start,
            asleep: asleep - slept,
            board,
        })
    }

    /// The time of all launches, without the cost of starting them.
    pub(super) fn slots(&self) -> u64 {
        self.jobs.iter().map(|job| job.slots).sum()
    }
}

pub(super) fn unit(row: Row) -> &'static str {
    if row.is_rsa() { "op/s" } else { "MB/s" }
}

/// Chooses among the rows of AES and RSA.
pub(super) fn select(patterns: &[String]) -> Result<Vec<Row>> {
    let mut rows = select_with(patterns, [], |name: &&str| name)?.0;
    rows.retain(|row| row.iso.is_none());
    Ok(rows)
}

/// The rows whose names contain one of the patterns, or all if there is none, and likewise among
/// `others`.
pub(super) fn select_with<T>(
    patterns: &[String],
    others: impl IntoIterator<Item = T>,
    name_of: fn(&T) -> &str,
) -> Result<(Vec<Row>, Vec<T>)> {
    let (mut rows, mut others) = ([Row::all(), Row::iso()].concat(), Vec::from_iter(others));
    let mut names = Vec::from_iter(rows.iter().map(Row::to_string));
    names.extend(others.iter().map(|other| name_of(other).to_owned()));
    for pattern in patterns {
        ensure!(
            names.iter().any(|name| name.contains(pattern)),
            "no row has `{pattern}` in its name; the rows are {}",
            names.join(", ")
        );
    }
    let is_chosen = |name: &str| patterns.is_empty() || patterns.iter().any(|p| name.contains(p));
    rows.retain(|row| is_chosen(&row.to_string()));
    others.retain(|other| is_chosen(name_of(other)));
    Ok((rows, others))
}

/// Maps on every core. The last items start first, because the slow RSA rows come last.
pub(super) fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    map: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let taken = AtomicUsize::new(0);
    let next = || {
        items
            .len()
            .checked_sub(taken.fetch_add(1, Ordering::Relaxed) + 1)
    };
    let work = || Vec::from_iter(std::iter::from_fn(next).map(|index| (index, map(&items[index]))));
    let mut results: Vec<_> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .flat_map(|done| done.expect("no row panics"))
            .collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
