//! The full tables, which are only printed.

use anyhow::{Context, Result};
use vc4_emu::Launch;
use workloads::Operation::*;
use workloads::{Point, Route, Row};

use super::shared::{
    both, break_even_size, cpu_time, gpu_alone, quoted, speed, title, whole_call, with_boards,
};
use crate::speed::boards::{BOARDS, Board, CODES, PI_3, SYSTEM_CALL_CYCLES, ZERO};
use crate::speed::data::{
    Data, Processor, ROOT_FREE, SWEPT, aes128, end_to_end_rows, measured_amounts, routes,
    set_up_point, timed_calls,
};
use crate::speed::end_to_end::System;
use crate::speed::measure::unit;
use crate::speed::published::OPENSSL;
use crate::speed::sensitivity;
use crate::speed::table::{Table, figure, grouped, size};
use crate::speed::work::Work;

/// Every table in full, each under a heading.
pub(crate) fn all_tables(data: &Data) -> Result<String> {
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

/// A line for each of `rows`, and a column for each board.
fn by_board(
    data: &Data,
    rows: Vec<Row>,
    cell: impl Fn(System<'_>, Point) -> Result<String>,
) -> Result<Table> {
    let mut table = with_boards(&["Row"]);
    for row in rows {
        let cells = BOARDS.map(|board| cell(System::new(data, board), Point::quoted(row)));
        table.row(row, cells.into_iter().collect::<Result<Vec<_>>>()?);
    }
    Ok(table)
}

fn gpu(data: &Data, rows: Vec<Row>, route: Route) -> Result<Table> {
    let mut table = Table::new(["Row", "Modelled", "Unit", "Launches", "Slots"]);
    for row in rows {
        let point = Point::quoted(row).by(route);
        let record = data.gpu(point, false)?;
        let (launches, slots) = (record.launches.to_string(), grouped(record.slots));
        table.row(
            row,
            [gpu_alone(data, point)?, unit(row).into(), launches, slots],
        );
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
    let mut table = with_boards(&["Row", "GPU alone"]);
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
    let mut table = with_boards(&[&row.to_string(), "GPU alone"]);
    let amounts = measured_amounts(row).into_iter();
    for amount in amounts.filter(|&amount| amount.ilog2() % 2 == 0) {
        let point = Point::later(row, amount);
        let mut cells = vec![figure(point.speed(data.gpu(point, false)?.gpu_seconds()))];
        for board in BOARDS {
            cells.push(figure(speed(System::new(data, board), point)?));
        }
        table.row(size(amount as f64), cells);
    }
    Ok(table)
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
        let point = quoted(published.row)?;
        let ours = speed(System::new(data, board), point)?;
        let all_cores = one_core * f64::from(board.cores);
        let verdict = |ours| match ours {
            _ if one_core > ours => "**with one core**",
            _ if all_cores > ours => "**with all cores**",
            _ => "no",
        };
        let mut on_drm = [""; 2].map(String::from);
        if point.row.has_shaders() {
            let ours = speed(System::new(data, board), point.by(Route::Drm))?;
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
    let mut table = with_boards(&[""]);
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
