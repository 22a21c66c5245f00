//! `cargo xtask model`.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};
use workloads::{Point, Route, Row};

use super::boards::Board;
use super::data::{Data, GpuRecord, counted_twin, timed_calls};
use super::end_to_end::System;
use super::measure::{in_parallel, select_with, unit};
use super::table::{Table, figure, grouped};
use super::threads;
use super::timeline::Time;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the rows whose names contain one of these, such as `aes128` or `rsa2048-public`.
    rows: Vec<String>,
    /// Print one flat object, with each row in the unit that the table gives.
    #[arg(long)]
    json: bool,
    /// Use the pessimistic costs of the timing model.
    #[arg(long)]
    pessimistic: bool,
    /// Model whole calls on this board, with the committed counts of the host's instructions.
    #[arg(long, value_enum)]
    board: Option<&'static Board>,
    /// Keep the data of CTR, XTS and GCM in a `Vc4Buffer`, on the root-free path.
    #[arg(long, requires = "board")]
    zero_copy: bool,
    /// The path to the GPU. The DRM path has no rows of CBC encryption, or of the further ciphers.
    #[arg(long, value_enum, default_value_t, conflicts_with = "zero_copy")]
    path: Path,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(super) enum Path {
    #[default]
    Direct,
    Drm,
}

impl Path {
    pub(super) fn route(self) -> Route {
        match self {
            Self::Direct => Route::Registers,
            Self::Drm => Route::Drm,
        }
    }
}

/// A line of the output.
struct Line {
    name: String,
    point: Point,
    /// Whether it gives microseconds instead of a speed.
    is_timed: bool,
}

/// `others` names the short calls to time.
fn lines(rows: &[Row], others: &[&str], options: &Options) -> Vec<Line> {
    let route = |row: Row| match options.zero_copy && row.has_zero_copy() {
        true => Route::ZeroCopy,
        false => options.path.route(),
    };
    let speeds = rows.iter().map(|&row| Line {
        name: row.to_string(),
        point: Point::quoted(row).by(route(row)),
        is_timed: false,
    });
    let timed = timed_calls()
        .into_iter()
        .filter(|(name, _)| others.contains(name));
    let times = timed.map(|(name, point)| Line {
        name: name.into(),
        point: point.by(options.path.route()),
        is_timed: true,
    });
    speeds.chain(times).collect()
}

pub(super) fn run(options: &Options) -> Result<()> {
    // They have no model of the host.
    let thread_rows = threads::ROWS.iter().filter(|_| options.board.is_none());
    let others = timed_calls().map(|(name, _)| name).into_iter();
    let others = others.chain(thread_rows.map(|row| row.name));
    let (mut rows, others) = select_with(&options.rows, others, |name| name)?;
    rows.retain(|row| options.path == Path::Direct || row.has_shaders());
    ensure!(
        !rows.is_empty() || !others.is_empty(),
        "the DRM path has none of those rows"
    );
    let lines = lines(&rows, &others, options);
    let host = match options.board {
        Some(board) => Some((Data::read()?, board)),
        None => None,
    };
    let runs = in_parallel(&lines, |line| {
        GpuRecord::measure(line.point, options.pessimistic)
    })?;

    let (mut object, has_lines) = (Map::new(), !lines.is_empty());
    let header = ["Row", "Modelled", "Unit", "ms a call", "Launches", "Slots"];
    let cpu_column = host.is_some().then_some("CPU ms a call");
    let mut table = Table::new(header.into_iter().chain(cpu_column));
    for (
        Line {
            name,
            point,
            is_timed,
        },
        run,
    ) in lines.into_iter().zip(runs)
    {
        let (seconds, cpu) = match &host {
            Some((data, board)) => {
                let mut system = System::new(data, board);
                system.pessimistic = options.pessimistic;
                let time = whole_call(system, point, &run)?;
                (time.wall, Some(figure(time.cpu * 1e3)))
            }
            None => (run.gpu_seconds(), None),
        };
        let (value, unit) = match is_timed {
            true => (seconds * 1e6, "µs"),
            false => (point.speed(seconds), unit(point.row)),
        };
        object.insert(name.clone(), rounded(value));
        let (launches, slots) = (run.launches.to_string(), grouped(run.slots));
        let cells = [
            figure(value),
            unit.into(),
            figure(seconds * 1e3),
            launches,
            slots,
        ];
        table.row(name, cells.into_iter().chain(cpu));
    }
    let thread_rows = threads::ROWS
        .iter()
        .filter(|row| others.contains(&row.name));
    let of_threads = thread_rows.map(|row| row.measure(options.path.route(), options.pessimistic));
    let of_threads = of_threads.collect::<Result<Vec<_>>>()?;
    object.extend((of_threads.iter()).map(|done| (done.row.name.into(), rounded(done.value))));
    if options.json {
        println!("{:#}", Value::Object(object));
    } else {
        let tables = [
            has_lines.then(|| table.to_string()),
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

/// The time of a call whose GPU side was `run`.
fn whole_call(system: System<'_>, point: Point, run: &GpuRecord) -> Result<Time> {
    let row = counted_twin(point.row, point.route);
    if row != point.row {
        eprintln!(
            "note: {} is charged the host instructions of {row}",
            point.row
        );
    }
    system.with_record(Point { row, ..point }, run)
}
