//! `cargo xtask model`.

use anyhow::Result;
use serde_json::{Map, Value};
use workloads::Row;

use super::boards::Board;
use super::data::{Data, GpuRecord, counted_twin};
use super::end_to_end::System;
use super::measure::{Point, in_parallel, select_with, unit};
use super::table::{Table, figure, grouped};
use super::threads;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the rows whose names contain one of these, such as `aes128` or `rsa2048-public`.
    rows: Vec<String>,
    /// Print one flat object of MB/s, operations a second, and milliseconds of waiting.
    #[arg(long)]
    json: bool,
    /// Use the pessimistic costs of the timing model.
    #[arg(long)]
    pessimistic: bool,
    /// Model whole calls on this board, with the committed counts of the host's instructions.
    #[arg(long, value_enum)]
    board: Option<&'static Board>,
}

pub(super) fn run(options: &Options) -> Result<()> {
    // They have no model of the host.
    let thread_rows = threads::ROWS.iter().filter(|_| options.board.is_none());
    let (rows, thread_rows) = select_with(&options.rows, thread_rows, |row| row.name)?;
    let host = match options.board {
        Some(board) => Some((Data::read()?, board)),
        None => None,
    };
    let runs = in_parallel(&rows, |&row| {
        GpuRecord::measure(Point::quoted(row), options.pessimistic)
    })?;

    let mut object = Map::new();
    let mut table = Table::new(["Row", "Modelled", "Unit", "ms a call", "Launches", "Slots"]);
    for (&row, run) in rows.iter().zip(runs) {
        let seconds = match &host {
            Some((data, board)) => {
                let mut system = System::new(data, board);
                system.pessimistic = options.pessimistic;
                whole_call(system, row, &run)?
            }
            None => run.gpu_seconds(),
        };
        let speed = Point::quoted(row).speed(seconds);
        object.insert(row.to_string(), rounded(speed));
        let (unit, time) = (unit(row).into(), figure(seconds * 1e3));
        let (launches, slots) = (run.launches.to_string(), grouped(run.slots));
        table.row(row, [figure(speed), unit, time, launches, slots]);
    }
    let measure = |row: &&'static threads::ThreadRow| row.measure(options.pessimistic);
    let of_threads = thread_rows.iter().map(measure);
    let of_threads = of_threads.collect::<Result<Vec<_>>>()?;
    object.extend((of_threads.iter()).map(|done| (done.row.name.into(), rounded(done.value))));
    if options.json {
        println!("{:#}", Value::Object(object));
    } else {
        let tables = [
            (!rows.is_empty()).then(|| table.to_string()),
            (!of_threads.is_empty()).then(|| threads::table(&of_threads).to_string()),
        ];
        print!(
            "{}",
            Vec::from_iter(tables.into_iter().flatten()).join("\n")
        );
    }
    Ok(())
}

fn rounded(value: f64) -> Value {
    ((value * 100.0).round() / 100.0).into()
}

/// The seconds of the row's quoted call, whose GPU side was `run`.
fn whole_call(system: System<'_>, row: Row, run: &GpuRecord) -> Result<f64> {
    let twin = counted_twin(row);
    if twin != row {
        eprintln!("note: {row} is charged the host instructions of {twin}");
    }
    Ok(system
        .with_record(Point::first(twin, row.amount()), run)?
        .wall)
}
