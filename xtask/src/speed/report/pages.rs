//! The summaries that the manual stores, each between `<!-- name -->` and `<!-- end -->`.

use std::fs;

use anyhow::{Context, Result};
use vc4_emu::Launch;
use workloads::Operation::*;
use workloads::{Point, Route, Row};

use self::break_even::{BreakEven, BreakEvens, Least};
use super::shared::{
    break_even_size, cpu_time, gpu_alone, quoted, speed, title, whole_call, with_boards,
};
use crate::generated::{File, workspace_root};
use crate::speed::boards::{BOARDS, Board, PI_1, PI_2, PI_3, ZERO, ZERO_2};
use crate::speed::data::{Data, aes128, routes};
use crate::speed::end_to_end::System;
use crate::speed::published::{OPENSSL, Published};
use crate::speed::table::{Table, figure, size};

#[expect(dead_code, reason = "the table shows both widths, not this program's")]
#[path = "../../../../src/dispatch/break_even.rs"]
mod break_even;

/// The rows that docs/performance.md shows.
const SHOWN: [Row; 6] = [
    aes128(Ctr),
    aes128(XtsEncrypt),
    aes128(GcmEncrypt),
    Row::new(GcmEncrypt, 256),
    Row::new(RsaPrivate, 2048),
    Row::new(RsaPublic, 2048),
];

pub(crate) fn files(data: &Data) -> Result<Vec<File>> {
    let tables = [
        ("end to end", summary(data, Route::Registers)?),
        ("drm end to end", summary(data, Route::Drm)?),
        ("zero-copy", summary(data, Route::ZeroCopy)?),
        ("cpu time", cpu_time(data, &[aes128(Ctr)])?),
        ("openssl", openssl_summary(data)?),
        ("break-even", break_even_summary(data)?),
        ("thresholds", thresholds()),
    ];
    Ok(vec![
        filled("docs/performance.md", tables)?,
        filled("README.md", [("headline", headline(data)?)])?,
    ])
}

pub(crate) fn filled(
    path: &str,
    tables: impl IntoIterator<Item = (&'static str, Table)>,
) -> Result<File> {
    let mut text = fs::read_to_string(workspace_root().join(path))?;
    for (name, table) in tables {
        let marker = format!("<!-- {name} -->\n");
        let missing = || format!("{path} lacks the markers of the table `{name}`");
        let start = text.find(&marker).with_context(missing)? + marker.len();
        let len = text[start..].find("<!-- end -->").with_context(missing)?;
        text.replace_range(start..start + len, &format!("\n{table}\n"));
    }
    let path = path.into();
    Ok(File { path, text })
}

fn headline(data: &Data) -> Result<Table> {
    let mut table = Table::new([
        "",
        "GPU alone",
        "Pi 1, root",
        "Pi 3, root",
        "Pi 3, user",
        "OpenSSL, one Pi 3 core",
    ]);
    for (title, name) in [
        ("AES-128-CTR, MB/s", "aes128-ctr"),
        ("AES-128-XTS, MB/s", "aes128-xts-encrypt"),
        ("AES-128-GCM, MB/s", "aes128-gcm-encrypt"),
        ("RSA-2048 private, a second", "rsa2048-private"),
        ("RSA-2048 public, a second", "rsa2048-public"),
    ] {
        let point = quoted(name)?;
        let mut speeds = vec![point.speed(data.gpu(point, false)?.gpu_seconds())];
        for board in [&PI_1, &PI_3] {
            speeds.push(speed(System::new(data, board), point)?);
        }
        speeds.push(speed(System::new(data, &PI_3), point.by(Route::Drm))?);
        speeds.push(published(&PI_3, name)?.speed);
        table.row(title, speeds.into_iter().map(figure));
    }
    Ok(table)
}

fn summary(data: &Data, route: Route) -> Result<Table> {
    let mut table = with_boards(&["Row", "GPU alone"]);
    for row in SHOWN.into_iter().filter(|&r| routes(r).contains(&route)) {
        let point = Point::quoted(row).by(route);
        let mut cells = vec![gpu_alone(data, point)?];
        for board in BOARDS {
            cells.push(whole_call(System::new(data, board), point)?);
        }
        table.row(row, cells);
    }
    Ok(table)
}

/// A few published figures, at least one for each board.
fn openssl_summary(data: &Data) -> Result<Table> {
    const ROWS: [(&Board, &str); 7] = [
        (&PI_1, "rsa2048-private"),
        (&ZERO, "aes128-ecb-encrypt"),
        (&PI_2, "aes128-ecb-encrypt"),
        (&ZERO_2, "aes128-ecb-encrypt"),
        (&PI_3, "aes128-ctr"),
        (&PI_3, "aes128-gcm-encrypt"),
        (&PI_3, "rsa2048-private"),
    ];
    let header = ["Board and row", "Direct", "DRM", "OpenSSL", "Source"];
    let mut table = Table::new(header);
    for (board, name) in ROWS {
        let point = quoted(name)?;
        let ours = |route| speed(System::new(data, board), point.by(route)).map(figure);
        let Published { speed, source, .. } = published(board, name)?;
        let (direct, drm) = (ours(Route::Registers)?, ours(Route::Drm)?);
        let cells = [direct, drm, figure(*speed), source.to_string()];
        table.row(format!("{}, {name}", board.name), cells);
    }
    Ok(table)
}

fn published(board: &Board, row: &str) -> Result<&'static Published> {
    let is_wanted = |p: &&Published| p.row == row && p.board.name == board.name;
    OPENSSL
        .iter()
        .find(is_wanted)
        .context("no published figure")
}

fn break_even_summary(data: &Data) -> Result<Table> {
    let mut table = with_boards(&["Row"]);
    for row in [Ctr, GcmEncrypt].map(aes128) {
        for (route, launch) in [
            (Route::Registers, Launch::Registers),
            (Route::Drm, Launch::Drm),
        ] {
            let cells =
                BOARDS.map(|board| break_even_size(System::new(data, board), row, route, launch));
            let cells = cells.into_iter().collect::<Result<Vec<_>>>()?;
            table.row(title(Point::quoted(row).by(route)), cells);
        }
    }
    Ok(table)
}

fn thresholds() -> Table {
    let aes = BreakEvens::AES;
    let mut table = Table::new([
        "Work",
        "32-bit program",
        "64-bit program",
        "32-bit, DRM",
        "64-bit, DRM",
    ]);
    let mut line = |name, of: BreakEven, cells: fn(Least) -> [String; 2]| {
        table.row(name, [of.direct, of.drm].into_iter().flat_map(cells));
    };
    let bytes = |least: Least| least.bytes.map(|bytes| size(bytes as f64));
    line("Blocks", aes.blocks, bytes);
    line("CTR", aes.ctr, bytes);
    line("CTR, more for each further stream", aes.ctr, |least| {
        least.bytes_for_another.map(|bytes| size(bytes as f64))
    });
    line("XTS", aes.xts, bytes);
    line("GCM", BreakEven::GCM, bytes);
    line("CBC and CFB decryption", aes.chained_decryption, bytes);
    let requests = |least: Least| {
        least.requests.map(|count| match count {
            usize::MAX => "never".into(),
            _ => count.to_string(),
        })
    };
    line(
        "CBC encryption, streams",
        BreakEven::CBC_ENCRYPTION,
        requests,
    );
    line("RSA public, operations", BreakEven::RSA_PUBLIC, requests);
    line("RSA private, operations", BreakEven::RSA_PRIVATE, requests);
    table
}
