//! The cells and tables that both the summaries and the full report have.

use anyhow::{Context, Result};
use vc4_emu::Launch;
use workloads::Operation::*;
use workloads::{Point, Route, Row, STREAM};

use crate::speed::boards::BOARDS;
use crate::speed::data::{Data, has_pessimistic, routes};
use crate::speed::end_to_end::System;
use crate::speed::table::{Table, figure, size};

/// A table with the columns `first`, and then one for each board.
pub(super) fn with_boards(first: &[&str]) -> Table {
    Table::new(first.iter().copied().chain(BOARDS.map(|board| board.name)))
}

pub(super) fn quoted(row: &str) -> Result<Point> {
    Ok(Point::quoted(Row::named(row).context("no such row")?))
}

/// That of a whole call.
pub(super) fn speed(system: System<'_>, point: Point) -> Result<f64> {
    Ok(point.speed(system.on_gpu(point)?.wall))
}

pub(super) fn gpu_alone(data: &Data, point: Point) -> Result<String> {
    both(point, |pessimistic| {
        Ok(point.speed(data.gpu(point, pessimistic)?.gpu_seconds()))
    })
}

/// A figure, and in brackets the same under the pessimistic setting, where that is measured.
pub(super) fn both(point: Point, value: impl Fn(bool) -> Result<f64>) -> Result<String> {
    let nominal = figure(value(false)?);
    Ok(match has_pessimistic(point) {
        true => format!("{nominal} ({})", figure(value(true)?)),
        false => nominal,
    })
}

pub(super) fn whole_call(system: System<'_>, point: Point) -> Result<String> {
    both(point, |pessimistic| {
        speed(
            System {
                pessimistic,
                ..system
            },
            point,
        )
    })
}

pub(super) fn cpu_time(data: &Data, rows: &[Row]) -> Result<Table> {
    let mut table = with_boards(&["ms of CPU time a MB"]);
    for &row in rows {
        for route in routes(row) {
            let point = Point::quoted(row).by(route);
            let mut cells = Vec::new();
            for board in BOARDS {
                cells.push(figure(
                    1e3 / point.speed(System::new(data, board).on_gpu(point)?.cpu),
                ));
            }
            table.row(title(point), cells);
        }
    }
    Ok(table)
}

pub(crate) fn title(point: Point) -> String {
    let route = match point.route {
        Route::Registers => "",
        Route::RootFree => ", root-free",
        Route::ZeroCopy => ", zero-copy",
        Route::Drm => ", DRM",
    };
    format!("{}{route}", point.row)
}

pub(super) fn break_even_size(
    system: System<'_>,
    row: Row,
    route: Route,
    launch: Launch,
) -> Result<String> {
    let describe = |amount: f64| match row.operation {
        RsaPrivate | RsaPublic => amount.ceil().to_string(),
        CbcEncryptManyKeys => (amount / STREAM as f64).ceil().to_string(),
        _ => size(amount),
    };
    let launch = Some(launch);
    let amount = System { launch, ..system }.break_even(row, route)?;
    Ok(amount.map_or("none".into(), describe))
}
