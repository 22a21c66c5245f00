//! `cargo xtask model`.

use anyhow::Result;
use serde_json::{Map, Value};
use workloads::Row;

use super::boards::Board;
use super::data::{Data, GpuRecord, counted_twin};
use super::end_to_end::System;
use super::measure::{Point, in_parallel, select, unit};
use super::table::{Table, figure, grouped};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the rows whose names contain one of these, such as `aes128` or `rsa2048-public`.
    rows: Vec<String>,
    /// Print one flat object of MB/s and operations a second.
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
    let rows = select(&options.rows)?;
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
        object.insert(row.to_string(), ((speed * 100.0).round() / 100.0).into());
        let (unit, time) = (unit(row).into(), figure(seconds * 1e3));
        let (launches, slots) = (run.launches.to_string(), grouped(run.slots));
        table.row(row, [figure(speed), unit, time, launches, slots]);
    }
    if options.json {
        println!("{:#}", Value::Object(object));
    } else {
        print!("{table}");
    }
    Ok(())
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
