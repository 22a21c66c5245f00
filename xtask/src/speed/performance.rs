//! `cargo xtask performance`.
//!
//! A run of all rows takes over half an hour on two cores, much of it for RSA-4096. `--check` fails
//! if the pages do not follow from the committed figures, or if a row's slots have risen by more
//! than 2%. Slots are exact, so the machine's speed plays no part.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use workloads::{Point, Route, Row};

use super::data::{
    CHECKED_ON_DRM, Data, GpuRecord, compared_amounts, end_to_end_rows, has_pessimistic,
    measured_amounts, routes, set_up_point,
};
use super::measure::{in_parallel, select};
use super::table::{Table, grouped};
use super::{count, plot, report, sensitivity, threads};
use crate::generated;

/// How far a row's slots may rise above the committed ones.
const TOLERANCE_PERCENT: u64 = 2;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Measure only the rows whose names contain one of these, and keep the others' figures.
    rows: Vec<String>,
    /// Keep the committed measurements of the GPU. With --check: skip the slots.
    #[arg(long)]
    keep_gpu: bool,
    /// Keep the committed instruction counts, which need qemu and cross compilers.
    #[arg(long)]
    keep_host: bool,
    /// Measure only how much each assumption matters.
    #[arg(long, conflicts_with_all = ["keep_gpu", "keep_host", "check"])]
    sensitivity: bool,
    /// Measure only the rows of many threads.
    #[arg(long, conflicts_with_all = ["rows", "keep_gpu", "keep_host", "check", "sensitivity"])]
    threads: bool,
    /// Measure and write nothing: print every table in full, from the committed figures.
    #[arg(long, exclusive = true)]
    tables: bool,
    /// A folder with the `cargo` and `rustc` that build for ARM, if not those on the PATH.
    #[arg(long, value_name = "FOLDER")]
    toolchain: Option<PathBuf>,
    #[command(flatten)]
    files: generated::Options,
}

pub(super) fn run(options: &Options) -> Result<()> {
    if options.tables {
        print!("{}", report::all_tables(&Data::read()?)?);
        return Ok(());
    }
    if options.threads {
        return measure_threads(options);
    }
    let rows = select(&options.rows)?;
    let mut data = Data::read()?;
    if !options.files.check {
        measure(&mut data, &rows, options)?;
    }
    let mut pages = report::files(&data)?;
    pages.push(plot::file(&data)?);
    options.files.apply(pages)?;
    if options.files.check && !options.keep_gpu {
        check_slots(&data, &rows)?;
    }
    Ok(())
}

/// Saves after each step, because the steps take minutes.
fn measure(data: &mut Data, rows: &[Row], options: &Options) -> Result<()> {
    if !options.keep_gpu {
        options.files.apply(vec![sensitivity::measure(rows)?])?;
    }
    if options.sensitivity {
        return Ok(());
    }
    if !options.keep_gpu && options.rows.is_empty() {
        measure_threads(options)?;
    }
    let mut modelled = end_to_end_rows();
    modelled.retain(|row| rows.contains(row));
    if !options.keep_gpu {
        let mut points = Vec::new();
        for &row in rows {
            if !modelled.contains(&row) {
                points.push(Point::quoted(row));
                continue;
            }
            points.extend(measured_amounts(row).iter().map(|&n| Point::later(row, n)));
            points.extend(set_up_point(row));
            if row.has_shaders() {
                let amounts = compared_amounts(row, Route::Drm).into_iter();
                points.extend(amounts.map(|n| Point::later(row, n).by(Route::Drm)));
            }
            points.extend(routes(row).iter().map(|&by| Point::quoted(row).by(by)));
        }
        let both = points.iter().flat_map(|&p| [(p, false), (p, true)]);
        let runs =
            Vec::from_iter(both.filter(|&(p, pessimistic)| !pessimistic || has_pessimistic(p)));
        let measure = |&(point, pessimistic): &_| GpuRecord::measure(point, pessimistic);
        data.update(in_parallel(&runs, measure)?, Vec::new());
        options.files.apply(data.files()?)?;
    }
    if !options.keep_host {
        data.update(
            Vec::new(),
            count::count(&modelled, options.toolchain.as_deref())?,
        );
        options.files.apply(data.files()?)?;
    }
    Ok(())
}

/// These figures vary from run to run, so only the page keeps them and nothing checks them.
fn measure_threads(options: &Options) -> Result<()> {
    let results = threads::ROWS
        .iter()
        .map(|row| row.measure(Route::Registers, false));
    let table = threads::table(&results.collect::<Result<Vec<_>>>()?);
    let page = report::filled("docs/performance.md", [("threads", table)])?;
    options.files.apply(vec![page])
}

fn check_slots(data: &Data, rows: &[Row]) -> Result<()> {
    let on_drm = CHECKED_ON_DRM.into_iter().filter(|row| rows.contains(row));
    let mut points = Vec::from_iter(on_drm.map(|row| Point::quoted(row).by(Route::Drm)));
    points.extend(rows.iter().map(|&row| Point::quoted(row)));
    let records = in_parallel(&points, |&point| GpuRecord::measure(point, false))?;
    let mut table = Table::new(["Row", "Committed slots", "Now", "Change"]);
    let mut slower = Vec::new();
    for (point, record) in points.into_iter().zip(records) {
        let (committed, now) = (data.gpu(point, false)?.slots, record.slots);
        let row = report::title(point);
        let change = format!("{:+.1}%", (now as f64 / committed as f64 - 1.0) * 100.0);
        table.row(&row, [grouped(committed), grouped(now), change]);
        if has_regressed(committed, now) {
            slower.push(row);
        }
    }
    print!("{table}");
    ensure!(
        slower.is_empty(),
        "more than {TOLERANCE_PERCENT}% above the committed slots: {}",
        slower.join(", ")
    );
    Ok(())
}

fn has_regressed(committed: u64, now: u64) -> bool {
    now * 100 > committed * (100 + TOLERANCE_PERCENT)
}

#[cfg(test)]
mod tests {
    use super::has_regressed;

    #[test]
    fn two_percent_is_the_most_that_passes() {
        assert!(!has_regressed(1000, 900));
        assert!(!has_regressed(1000, 1020));
        assert!(has_regressed(1000, 1021));
    }
}
