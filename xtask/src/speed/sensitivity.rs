//! How much the headline speeds depend on each assumption, when it alone is changed.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use vc4_emu::{Config, Constant, timing_constants};
use workloads::Operation::*;
use workloads::{Point, Row};

use super::boards::{Board, PI_3, ZERO};
use super::data::{self, Data, aes128};
use super::end_to_end::System;
use super::measure::{Run, in_parallel};
use super::table::Table;
use crate::generated::File;

const FILE: &str = "docs/performance/sensitivity.csv";

const ROWS: [Row; 5] = [
    aes128(Ctr),
    aes128(XtsEncrypt),
    aes128(CbcDecrypt),
    aes128(GcmEncrypt),
    Row::new(RsaPrivate, 2048),
];
/// RSA is slow to emulate, and all of the GPU's costs together move it by less than 1%.
const GPU_ROWS: &[Row] = ROWS.split_at(4).0;

const NOMINAL: &str = "none";
const PESSIMISTIC: &str = "all";

/// A line of sensitivity.csv.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The name of the cost that was pessimistic, or `NOMINAL` or `PESSIMISTIC`.
    pessimistic: String,
    row: String,
    gpu_ns: u64,
}

fn uncertain_costs() -> impl Iterator<Item = &'static Constant> {
    let costs = timing_constants().iter();
    costs.filter(|cost| cost.pessimistic_slots != cost.slots)
}

/// Runs those of the table's rows that are among `selected`, and keeps the others' records.
pub(super) fn measure(selected: &[Row]) -> Result<File> {
    let nominal = Config::default();
    let mut settings = vec![(NOMINAL, nominal), (PESSIMISTIC, nominal.pessimistic(true))];
    settings.extend(uncertain_costs().map(|cost| (cost.name, nominal.pessimistic_about(cost))));
    let rows = GPU_ROWS
        .iter()
        .copied()
        .filter(|row| selected.contains(row));
    let runs = rows.flat_map(|row| settings.iter().map(move |&setting| (row, setting)));
    let mut records = in_parallel(&Vec::from_iter(runs), |&(row, (name, config))| {
        Ok(Record {
            pessimistic: name.into(),
            row: row.to_string(),
            gpu_ns: Run::new(Point::quoted(row), config)?.gpu_time.as_nanos() as u64,
        })
    })?;
    let mut kept: Vec<Record> = data::read(FILE)?;
    kept.retain(|old| records.iter().all(|new| new.row != old.row));
    records.extend(kept);
    records.sort_by(|a, b| (&a.row, &a.pessimistic).cmp(&(&b.row, &b.pessimistic)));
    data::file(FILE, &records)
}

/// The effect of each of the GPU's uncertain costs, and of all together.
pub(super) fn of_the_gpu() -> Result<Table> {
    let records: Vec<Record> = data::read(FILE)?;
    let time = |name: &str, row: Row| {
        let is_wanted = |r: &&Record| r.pessimistic == name && r.row == row.to_string();
        let missing = || format!("{FILE} lacks {name}; run `cargo xtask performance {row}`");
        let record = records.iter().find(is_wanted).with_context(missing)?;
        anyhow::Ok(record.gpu_ns as f64)
    };
    let line = |name, title| {
        Line::new(title, GPU_ROWS, |row| {
            Ok((time(NOMINAL, row)?, time(name, row)?))
        })
    };
    let lines = uncertain_costs().map(|cost| {
        let (meaning, from, to) = (cost.meaning, cost.slots, cost.pessimistic_slots);
        line(cost.name, format!("{meaning}: {from} to {to}"))
    });
    let mut lines = lines.collect::<Result<Vec<_>>>()?;
    lines.push(line(PESSIMISTIC, "**all together**".into())?);
    Ok(ranked("GPU alone; cost in slots", GPU_ROWS, lines))
}

/// The effect of the host's assumptions on whole calls.
pub(super) fn of_the_host(data: &Data) -> Result<Table> {
    let line = |board: &Board, changed: Board, change: String| {
        Line::new(format!("{}: {change}", board.name), &ROWS, |row| {
            let wall = |board| System::new(data, board).on_gpu(Point::quoted(row));
            Ok((wall(board)?.wall, wall(&changed)?.wall))
        })
    };
    let copy_out = PI_3.copy_out(true);
    let change = format!("uncached reads at {copy_out} MB/s");
    let mut slower = PI_3;
    slower.copies.out_of_gpu = copy_out;
    let mut lines = vec![line(&PI_3, slower, change)?];
    for board in [&ZERO, &PI_3] {
        let slower = Board {
            cycles_per_instruction: 2.0 * board.cycles_per_instruction,
            ..*board
        };
        lines.push(line(
            board,
            slower,
            "twice the cycles an instruction".into(),
        )?);
        let slower = Board {
            wake_cycles: 5.0 * board.wake_cycles,
            ..*board
        };
        lines.push(line(
            board,
            slower,
            "five times the cycles a wake-up".into(),
        )?);
    }
    Ok(ranked("End to end", &ROWS, lines))
}

struct Line {
    title: String,
    /// The change in the speed of each row.
    percents: Vec<f64>,
}

impl Line {
    /// `times` gives a row's time without the change and with it.
    fn new(title: String, rows: &[Row], times: impl Fn(Row) -> Result<(f64, f64)>) -> Result<Self> {
        let percent = |row| times(row).map(|(before, after)| (before / after - 1.0) * 100.0);
        let percents = rows.iter().copied().map(percent).collect::<Result<_>>()?;
        Ok(Self { title, percents })
    }

    fn worst(&self) -> f64 {
        self.percents.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

/// The largest loss comes first.
fn ranked(title: &str, rows: &[Row], mut lines: Vec<Line>) -> Table {
    lines.sort_by(|a, b| a.worst().total_cmp(&b.worst()));
    let mut table = Table::new(
        [title.into()]
            .into_iter()
            .chain(rows.iter().map(Row::to_string)),
    );
    for line in lines {
        let cell = |percent: &f64| match percent.round() as i64 {
            0 => "0%".into(),
            whole => format!("{whole:+}%"),
        };
        table.row(line.title, line.percents.iter().map(cell));
    }
    table
}

#[cfg(test)]
mod tests {
    use super::{Line, ROWS, ranked};

    #[test]
    fn the_largest_loss_of_speed_comes_first() {
        let line = |title: &str, aes, rsa| {
            let times = |row: workloads::Row| Ok((1.0, if row.is_rsa() { rsa } else { aes }));
            Line::new(title.into(), &ROWS, times).unwrap()
        };
        let table = ranked("", &ROWS, vec![line("a", 1.25, 1.001), line("b", 1.0, 2.0)]);
        let text = table.to_string().replace(' ', "");
        assert_eq!(
            Vec::from_iter(text.lines().skip(2)),
            ["|b|0%|0%|0%|0%|-50%|", "|a|-20%|-20%|-20%|-20%|0%|"]
        );
    }
}
