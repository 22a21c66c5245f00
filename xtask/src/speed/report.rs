//! The tables of modelled speeds. docs/performance.md and the README store summaries, each between
//! `<!-- name -->` and `<!-- end -->`. The full tables are only printed.

use std::fs;

use anyhow::{Context, Result};
use vc4_emu::Launch;
use workloads::Operation::*;
use workloads::{Point, Route, Row, STREAM};

use self::break_even::{BreakEven, BreakEvens, Least};
use super::boards::{BOARDS, Board, CODES, PI_1, PI_2, PI_3, SYSTEM_CALL_CYCLES, ZERO, ZERO_2};
use super::data::{
    Data, Processor, ROOT_FREE, SWEPT, aes128, end_to_end_rows, has_pessimistic, measured_amounts,
    routes, set_up_point, timed_calls,
};
use super::end_to_end::System;
use super::measure::unit;
use super::published::{OPENSSL, Published};
use super::sensitivity;
use super::table::{Table, figure, grouped, size};
use super::work::Work;
use crate::generated::{File, workspace_root};

#[expect(dead_code, reason = "the table shows both widths, not this program's")]
#[path = "../../../src/dispatch/break_even.rs"]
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

pub(super) fn files(data: &Data) -> Result<Vec<File>> {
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

/// Every table in full, each under a heading.
pub(super) fn all_tables(data: &Data) -> Result<String> {
    use Route::{Drm, Registers, RootFree, ZeroCopy};

    let whole_calls = |route| on_route(data, rows_on(route), route);
    let tables = [
        ("The GPU alone", gpu(data, Row::all(), Registers)?),
        ("The GPU alone, by DRM", gpu(data, rows_on(Drm), Drm)?),
        ("End to end, as root", whole_calls(Registers)?),
        ("End to end, direct without root", whole_calls(RootFree)?),
        ("End to end, zero-copy", whole_calls(ZeroCopy)?),
        ("End to end, by DRM", whole_calls(Drm)?),
        ("Short calls, in µs", short_calls(data)?),
        ("CTR by size, with a used key", by_size(data, SWEPT[0])?),
        ("GCM by size, with a used key", by_size(data, SWEPT[1])?),
        ("Where a call's time goes", what_is_left(data)?),
        ("CPU time, over all threads", cpu_time(data, &ROOT_FREE)?),
        ("The share of one core left free", cpu_left_free(data)?),
        ("Beside OpenSSL", beside_openssl(data)?),
        ("The CPU fallback, on one core", fallback(data)?),
        (
            "Break-even sizes, through the registers / the mailbox",
            break_even(data, Registers)?,
        ),
        ("Break-even sizes, by DRM", break_even(data, Drm)?),
        (
            "Instructions for a byte or an RSA operation, without copies",
            instructions(data)?,
        ),
        ("What a new key adds to a call of 16 KiB", new_key(data)?),
        ("The boards", boards()),
        ("One GPU cost at its worst", sensitivity::of_the_gpu()?),
        ("One host cost changed", sensitivity::of_the_host(data)?),
    ];
    let sections = tables.map(|(heading, table)| format!("\n## {heading}\n\n{table}"));
    Ok(format!("{LEGEND}{}", sections.concat()))
}

const LEGEND: &str = "\
All figures are modelled at 250 MHz; docs/performance.md has the method. Speeds are in MB/s, or in
operations a second for RSA, and those in brackets are pessimistic. A break-even size counts
streams of 2 KiB for CBC encryption, and operations for RSA.
";

pub(super) fn filled(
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
        let point = Point::quoted(Row::named(name).context("no such row")?);
        let mut speeds = vec![point.speed(data.gpu(point, false)?.gpu_seconds())];
        for board in [&PI_1, &PI_3] {
            speeds.push(point.speed(System::new(data, board).on_gpu(point)?.wall));
        }
        let on_drm = System::new(data, &PI_3).on_gpu(point.by(Route::Drm))?;
        speeds.push(point.speed(on_drm.wall));
        speeds.push(published(&PI_3, name)?.speed);
        table.row(title, speeds.into_iter().map(figure));
    }
    Ok(table)
}

/// A line for each of `rows`, and a column for each board.
fn by_board(
    data: &Data,
    rows: Vec<Row>,
    cell: impl Fn(System<'_>, Point) -> Result<String>,
) -> Result<Table> {
    let mut table = Table::new(["Row"].into_iter().chain(BOARDS.map(|board| board.name)));
    for row in rows {
        let cells = BOARDS.map(|board| cell(System::new(data, board), Point::quoted(row)));
        table.row(row, cells.into_iter().collect::<Result<Vec<_>>>()?);
    }
    Ok(table)
}

/// A figure, and in brackets the same under the pessimistic setting, where that is measured.
fn both(point: Point, value: impl Fn(bool) -> Result<f64>) -> Result<String> {
    let nominal = figure(value(false)?);
    Ok(match has_pessimistic(point) {
        true => format!("{nominal} ({})", figure(value(true)?)),
        false => nominal,
    })
}

fn whole_call(system: System<'_>, point: Point) -> Result<String> {
    both(point, |pessimistic| {
        Ok(point.speed(
            System {
                pessimistic,
                ..system
            }
            .on_gpu(point)?
            .wall,
        ))
    })
}

fn gpu(data: &Data, rows: Vec<Row>, route: Route) -> Result<Table> {
    let mut table = Table::new(["Row", "Modelled", "Unit", "Launches", "Slots"]);
    for row in rows {
        let point = Point::quoted(row).by(route);
        let speed = |pessimistic| Ok(point.speed(data.gpu(point, pessimistic)?.gpu_seconds()));
        let record = data.gpu(point, false)?;
        let (launches, slots) = (record.launches.to_string(), grouped(record.slots));
        table.row(
            row,
            [both(point, speed)?, unit(row).into(), launches, slots],
        );
    }
    Ok(table)
}

fn summary(data: &Data, route: Route) -> Result<Table> {
    let header = ["Row", "GPU alone"].into_iter();
    let mut table = Table::new(header.chain(BOARDS.map(|board| board.name)));
    for row in SHOWN.into_iter().filter(|&r| routes(r).contains(&route)) {
        let point = Point::quoted(row).by(route);
        let alone = |pessimistic| Ok(point.speed(data.gpu(point, pessimistic)?.gpu_seconds()));
        let mut cells = vec![both(point, alone)?];
        for board in BOARDS {
            cells.push(whole_call(System::new(data, board), point)?);
        }
        table.row(row, cells);
    }
    Ok(table)
}

fn rows_on(route: Route) -> Vec<Row> {
    let mut rows = end_to_end_rows();
    rows.retain(|&row| routes(row).contains(&route));
    rows
}

fn on_route(data: &Data, rows: Vec<Row>, route: Route) -> Result<Table> {
    by_board(data, rows, |system, point| {
        whole_call(system, point.by(route))
    })
}

fn short_calls(data: &Data) -> Result<Table> {
    let header = ["Row", "GPU alone"].into_iter();
    let mut table = Table::new(header.chain(BOARDS.map(|board| board.name)));
    for (name, point) in timed_calls() {
        let alone = |pessimistic| Ok(data.gpu(point, pessimistic)?.gpu_seconds() * 1e6);
        let mut cells = vec![both(point, alone)?];
        for board in BOARDS {
            cells.push(figure(System::new(data, board).on_gpu(point)?.wall * 1e6));
        }
        table.row(name, cells);
    }
    Ok(table)
}

fn cpu_time(data: &Data, rows: &[Row]) -> Result<Table> {
    let mut table = Table::new(
        ["ms of CPU time a MB"]
            .into_iter()
            .chain(BOARDS.map(|board| board.name)),
    );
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

pub(super) fn title(point: Point) -> String {
    let route = match point.route {
        Route::Registers => "",
        Route::RootFree => ", root-free",
        Route::ZeroCopy => ", zero-copy",
        Route::Drm => ", DRM",
    };
    format!("{}{route}", point.row)
}

/// With copies, the first batch's write, the last one's read and the wipes overlap nothing. More
/// batches would shrink those, but each costs a launch. A Zero's one core is slower than the GPU,
/// which then waits between launches too. Without copies, the syncs come first and last. RSA blinds
/// its first batch and checks its last with the GPU idle.
fn what_is_left(data: &Data) -> Result<Table> {
    let mut table = Table::new([
        "ms",
        "Whole call",
        "GPU alone",
        "Before the first launch",
        "Between launches",
        "After the last",
    ]);
    let rsa = Row::new(RsaPrivate, 2048);
    for board in [&ZERO, &PI_3] {
        for row in [aes128(Ctr), aes128(GcmEncrypt), aes128(CtrManyKeys), rsa] {
            for route in routes(row).into_iter().filter(|&by| by != Route::RootFree) {
                let point = Point::quoted(row).by(route);
                let time = System::new(data, board).on_gpu(point)?;
                let alone = data.gpu(point, false)?.gpu_seconds();
                let between = time.wall - alone - time.head - time.tail;
                let parts = [time.wall, alone, time.head, between, time.tail];
                let cells = parts.map(|seconds| format!("{:.1}", seconds * 1e3));
                table.row(format!("{}, {}", board.name, title(point)), cells);
            }
        }
    }
    Ok(table)
}

fn cpu_left_free(data: &Data) -> Result<Table> {
    by_board(data, end_to_end_rows(), |system, point| {
        let time = system.on_gpu(point)?;
        Ok(format!(
            "{:.0}%",
            (1.0 - time.cpu / time.wall).max(0.0) * 100.0
        ))
    })
}

fn fallback(data: &Data) -> Result<Table> {
    by_board(data, end_to_end_rows(), |system, point| {
        Ok(figure(point.speed(system.on_cpu(point)?)))
    })
}

fn by_size(data: &Data, row: Row) -> Result<Table> {
    let header = [row.to_string(), "GPU alone".into()].into_iter();
    let mut table = Table::new(header.chain(BOARDS.map(|board| board.name.into())));
    let amounts = measured_amounts(row).into_iter();
    for amount in amounts.filter(|&amount| amount.ilog2() % 2 == 0) {
        let point = Point::later(row, amount);
        let mut cells = vec![figure(point.speed(data.gpu(point, false)?.gpu_seconds()))];
        for board in BOARDS {
            cells.push(figure(
                point.speed(System::new(data, board).on_gpu(point)?.wall),
            ));
        }
        table.row(size(amount as f64), cells);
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
        let point = Point::quoted(Row::named(name).context("no such row")?);
        let ours = |route| -> Result<String> {
            let time = System::new(data, board).on_gpu(point.by(route))?;
            Ok(figure(point.speed(time.wall)))
        };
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

fn beside_openssl(data: &Data) -> Result<Table> {
    let mut table = Table::new([
        "Board and row",
        "Ours, modelled",
        "OpenSSL, one core",
        "All cores, extrapolated",
        "The CPU wins",
        "Ours, by DRM",
        "The CPU wins there",
        "Source",
    ]);
    for published in OPENSSL {
        let (board, one_core) = (published.board, published.speed);
        let point = Point::quoted(Row::named(published.row).context("no such row")?);
        let ours = point.speed(System::new(data, board).on_gpu(point)?.wall);
        let all_cores = one_core * f64::from(board.cores);
        let verdict = |ours| match ours {
            _ if one_core > ours => "**with one core**",
            _ if all_cores > ours => "**with all cores**",
            _ => "no",
        };
        let mut on_drm = [""; 2].map(String::from);
        if point.row.has_shaders() {
            let ours = point.speed(System::new(data, board).on_gpu(point.by(Route::Drm))?.wall);
            on_drm = [figure(ours), verdict(ours).into()];
        }
        let verdict = verdict(ours);
        let all_cores = if board.cores > 1 {
            figure(all_cores)
        } else {
            String::new()
        };
        let cells = [figure(ours), figure(one_core), all_cores, verdict.into()];
        table.row(
            format!("{}, {}", board.name, point.row),
            cells
                .into_iter()
                .chain(on_drm)
                .chain([published.source.into()]),
        );
    }
    Ok(table)
}

fn break_even(data: &Data, route: Route) -> Result<Table> {
    let mut rows = rows_on(route);
    // Its streams are longer than some of the answers.
    rows.retain(|row| row.operation != CtrManyKeys);
    by_board(data, rows, |system, Point { row, .. }| {
        let by_path = |launch| break_even_size(system, row, route, launch);
        if route == Route::Drm {
            return by_path(Launch::Drm);
        }
        let (registers, mailbox) = (by_path(Launch::Registers)?, by_path(Launch::Mailbox)?);
        Ok(format!("{registers} / {mailbox}"))
    })
}

fn break_even_summary(data: &Data) -> Result<Table> {
    let mut table = Table::new(["Row"].into_iter().chain(BOARDS.map(|board| board.name)));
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

fn break_even_size(system: System<'_>, row: Row, route: Route, launch: Launch) -> Result<String> {
    let describe = |amount: f64| match row.operation {
        RsaPrivate | RsaPublic => amount.ceil().to_string(),
        CbcEncryptManyKeys => (amount / STREAM as f64).ceil().to_string(),
        _ => size(amount),
    };
    let launch = Some(launch);
    let amount = System { launch, ..system }.break_even(row, route)?;
    Ok(amount.map_or("none".into(), describe))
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

fn instructions(data: &Data) -> Result<Table> {
    let columns = |code| ["beside the GPU", "fallback"].map(|what| format!("{code:?}, {what}"));
    let mut table = Table::new(
        ["Row".into()]
            .into_iter()
            .chain(CODES.into_iter().flat_map(columns)),
    );
    for row in end_to_end_rows() {
        let mut cells = Vec::new();
        for code in CODES {
            for processor in [Processor::Gpu, Processor::Cpu] {
                let point = Point::quoted(row);
                let work = match processor {
                    Processor::Gpu => {
                        Work::of_call(data, point, code, data.gpu(point, false)?.batches()?)?
                    }
                    Processor::Cpu => Work::of(data, point, code, processor)?,
                };
                cells.push(figure(work.instructions() / row.amount() as f64));
            }
        }
        table.row(row, cells);
    }
    Ok(table)
}

fn new_key(data: &Data) -> Result<Table> {
    let header = [
        "Row",
        "ARMv6 instructions",
        "AArch64 instructions",
        "GPU, µs",
    ];
    let mut table = Table::new(header);
    for row in [Ctr, XtsEncrypt, GcmEncrypt].map(aes128) {
        let first = set_up_point(row).context("AES keys are set up")?;
        let later = Point::later(row, first.amount);
        let mut cells = Vec::new();
        for code in CODES {
            cells.push(figure(Work::of_new_key(data, row, code)?.instructions()));
        }
        let extra = data.gpu(first, false)?.gpu_seconds() - data.gpu(later, false)?.gpu_seconds();
        cells.push(grouped((extra * 1e6).round() as u64));
        table.row(row, cells);
    }
    Ok(table)
}

fn boards() -> Table {
    let mut table = Table::new([""].into_iter().chain(BOARDS.map(|board| board.name)));
    let mut line = |name, cell: fn(&Board) -> String| table.row(name, BOARDS.map(cell));
    line("Code", |board| format!("{:?}", board.code));
    line("Cores", |board| board.cores.to_string());
    line("MHz", |board| figure(board.megahertz));
    line("Copy in, MB/s", |board| figure(board.copies.into_gpu));
    line("Copy out, MB/s", |board| figure(board.copies.out_of_gpu));
    line("Copy out, pessimistic", |board| {
        figure(board.copy_out(true))
    });
    line("Wipe, MB/s", |board| figure(board.wipe));
    line("sbc-bench result", |board| board.source.into());
    line("Sync, MB/s", |board| {
        figure(board.megahertz / board.sync_cycles)
    });
    line("Cycles an instruction, assumed", |board| {
        format!("{:.1}", board.cycles_per_instruction)
    });
    line("Cycles a system call, assumed", |_| {
        figure(SYSTEM_CALL_CYCLES)
    });
    line("Cycles a wake-up, assumed", |board| {
        figure(board.wake_cycles)
    });
    table
}

#[cfg(test)]
mod tests {
    use super::{Data, all_tables};

    #[test]
    fn the_committed_figures_fill_every_table() {
        all_tables(&Data::read().unwrap()).unwrap();
    }
}
