//! `cargo xtask gains`: where the GPU overtakes OpenSSL on one core, which `Gains` follows.

use anyhow::Result;
use workloads::Operation::*;
use workloads::{Point, Route, Row};

use super::boards::{BOARDS, Board, PI_3};
use super::data::{Data, aes128, compared_amounts};
use super::end_to_end::{System, last_crossing};
use super::published::OPENSSL;
use super::table::{Table, figure, size};

const MODES: [Row; 5] = [
    aes128(EcbEncrypt),
    aes128(CbcDecrypt),
    aes128(Ctr),
    aes128(XtsEncrypt),
    aes128(GcmEncrypt),
];

pub(super) fn run() -> Result<()> {
    let data = Data::read()?;
    for route in [Route::Registers, Route::Drm] {
        let names = BOARDS.iter().map(|board| board.name.to_owned());
        let mut table = Table::new([format!("{route:?}")].into_iter().chain(names));
        for row in MODES {
            let cells = BOARDS.map(|board| break_even(System::new(&data, board), row, route));
            table.row(row, cells.into_iter().collect::<Result<Vec<_>>>()?);
        }
        for row in [1024, 2048, 4096].map(|bits| Row::new(RsaPrivate, bits)) {
            let cells = BOARDS.map(|board| alone(System::new(&data, board), row, route));
            let name = format!("one {row}, ms (OpenSSL)");
            table.row(name, cells.into_iter().collect::<Result<Vec<_>>>()?);
        }
        println!("{table}");
    }
    Ok(())
}

fn published(board: &Board, row: Row) -> Option<f64> {
    let mut figures = OPENSSL.iter();
    let found =
        figures.find(|figure| figure.board.name == board.name && figure.row == row.to_string());
    found.map(|figure| figure.speed)
}

/// Only a Pi 3 has a figure for each mode, so the other boards are assumed to have its ratios.
fn megabytes_a_second(board: &Board, row: Row) -> Option<f64> {
    let blocks = MODES[0];
    Some(published(board, blocks)? * published(&PI_3, row)? / published(&PI_3, blocks)?)
}

fn break_even(system: System<'_>, row: Row, route: Route) -> Result<String> {
    let speed = megabytes_a_second(system.board, row).unwrap_or(f64::NAN) * 1e6;
    let short = compared_amounts(row, route).into_iter();
    let points = short.map(|amount| Point::later(row, amount));
    let gain = |point: Point| {
        let amount = point.amount as f64;
        Ok((
            amount,
            amount / speed - system.on_gpu(point.by(route))?.wall,
        ))
    };
    let gains = points.chain([Point::quoted(row)]).map(gain);
    let crossing = last_crossing(&gains.collect::<Result<Vec<_>>>()?);
    Ok(crossing.map_or("never".into(), size))
}

fn alone(system: System<'_>, row: Row, route: Route) -> Result<String> {
    let ours = system.on_gpu(Point::later(row, 1).by(route))?.wall;
    let theirs = published(system.board, row).map_or("?".into(), |speed| figure(1e3 / speed));
    Ok(format!("{} ({theirs})", figure(1e3 * ours)))
}
