//! Checks that the GPU works on this board, and measures it. Paste the output into bug reports.
//!
//! ```text
//! cargo build --release --example doctor
//! sudo target/release/examples/doctor
//! ```

mod ciphers;
mod driver;
mod report;

use std::error::Error;
use std::fs;
use std::process::ExitCode;

use clap::Parser;
use vc4_crypto::v3d::{AccessPath, Description};
use vc4_crypto::{Device, DeviceKind};
use vc4_emu::{Board, Model, Setup};

use crate::report::Report;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Checks that the GPU works on this board, and measures it.
#[derive(Parser)]
struct Arguments {
    /// gpu, emulator, cpu, or auto (which fails if it has to fall back to the CPU).
    #[arg(long, default_value_t = DeviceKind::Gpu)]
    device: DeviceKind,
    /// Prints one JSON object instead of text.
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut report = Report::new(arguments.json);
    if let Err(error) = examine(arguments.device, &mut report) {
        report.fail(error);
    }
    if report.finish() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn examine(kind: DeviceKind, report: &mut Report) -> Result<()> {
    describe_host(report);
    let mut device = Device::new(kind)?;
    report.add("device", device.kind().to_string());
    if let Some(reason) = device.cpu_reason() {
        report.fail(reason);
    }
    let Some(board) = device.describe()? else {
        return ciphers::measure_cpu(&device, report);
    };
    if !device.is_strict() {
        // Every figure must come from the GPU.
        device = Device::open()?;
    }
    describe_board(&board, report);

    report.section("self_tests");
    for (kernel, outcome) in device.test_kernels() {
        report.add(kernel, if outcome.is_ok() { "passed" } else { "FAILED" });
        outcome.unwrap_or_else(|error| report.fail(error));
    }
    ciphers::measure_gpu(
        &device,
        &Device::emulated_on(&twin(board.access_path))?,
        report,
    )?;

    report.section("after_the_work");
    describe_state(&device.describe()?.unwrap_or(board.clone()), report);

    // The driver's own handles can have the GPU once the device has let it go.
    let kind = device.kind();
    drop(device);
    driver::measure(kind, &twin(board.access_path), report)
}

/// An emulated board that launches in the same way.
fn twin(path: AccessPath) -> Board {
    let setup = if path == AccessPath::RootFree {
        Setup::RootFree
    } else {
        Setup::Stock
    };
    Board::new(Model::Pi3, setup)
}

/// What a bug report needs even if the GPU does not open.
fn describe_host(report: &mut Report) {
    let read = |path| {
        Some(
            fs::read_to_string(path)
                .ok()?
                .trim_end_matches(['\0', '\n'])
                .to_owned(),
        )
    };
    report.section("host");
    report.add("vc4_crypto", env!("CARGO_PKG_VERSION"));
    report.add("model", read("/proc/device-tree/model"));
    report.add("kernel", read("/proc/sys/kernel/osrelease"));
    report.add("architecture", std::env::consts::ARCH);
    report.add("optimised", !cfg!(debug_assertions));
}

fn describe_board(board: &Description, report: &mut Report) {
    report.section("board");
    report.add("model", board.model.clone());
    report.add("soc", board.soc.to_string());
    report.add("revision", board.revision.map(|code| format!("{code:x}")));
    report.add("kernel", board.kernel.clone());
    report.add("process_bits", board.pointer_bits);
    report.add("access_path", board.access_path.to_string());
    report.add(
        "gpu_mem_mib",
        board.firmware_memory.map(|bytes| bytes >> 20),
    );
    report.add("max_clock_mhz", board.max_clock_hz.map(|hz| hz / 1_000_000));
    describe_state(board, report);
}

fn describe_state(board: &Description, report: &mut Report) {
    report.add("clock_mhz", board.clock_hz.map(|hz| hz / 1_000_000));
    report.add("temperature_c", board.millidegrees.map(|heat| heat / 1000));
    report.add("throttling", board.throttling.map(throttling));
}

fn throttling(bits: u32) -> String {
    const CAUSES: [&str; 4] = [
        "under-voltage",
        "ARM clock capped",
        "throttled",
        "soft temperature limit",
    ];
    let mut found = Vec::new();
    for (shift, when) in [(0, "now"), (16, "since boot")] {
        let causes = (shift..)
            .zip(CAUSES)
            .filter(|(bit, _)| bits >> bit & 1 != 0);
        found.extend(causes.map(|(_, cause)| format!("{cause} {when}")));
    }
    if found.is_empty() {
        "none".into()
    } else {
        found.join(", ")
    }
}
