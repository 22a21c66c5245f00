//! `cargo xtask model`.

use anyhow::Result;
use serde_json::{Map, Value};
use vc4_emu::Config;

use super::measure::{Point, Run, in_parallel, select, unit};
use super::table::{Table, figure, grouped};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the rows whose names contain one of these, such as `aes128` or `rsa2048-public`.
    rows: Vec<String>,
    /// Print one flat object of MB/s and operations a second.
    #[arg(long)]
    json: bool,
    /// Double every assumed cost of the timing model.
    #[arg(long)]
    pessimistic: bool,
}

pub(super) fn run(options: &Options) -> Result<()> {
    let rows = select(&options.rows)?;
    let config = Config::default().pessimistic(options.pessimistic);
    let runs = in_parallel(&rows, |&row| {
        let run = Run::new(Point::quoted(row), config)?;
        Ok((run.gpu_time.as_secs_f64(), run.jobs.len(), run.slots()))
    })?;

    let mut object = Map::new();
    let mut table = Table::new(["Row", "Modelled", "Unit", "ms a call", "Launches", "Slots"]);
    for (&row, (seconds, launches, slots)) in rows.iter().zip(runs) {
        let speed = Point::quoted(row).speed(seconds);
        object.insert(row.to_string(), ((speed * 100.0).round() / 100.0).into());
        let (unit, time) = (unit(row).into(), figure(seconds * 1e3));
        let (launches, slots) = (launches.to_string(), grouped(slots));
        table.row(row, [figure(speed), unit, time, launches, slots]);
    }
    if options.json {
        println!("{:#}", Value::Object(object));
    } else {
        print!("{table}");
    }
    Ok(())
}
