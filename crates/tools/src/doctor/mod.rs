//! Checks that the GPU works on this board, and measures it. Paste the output into bug reports.

mod behaviours;
mod calibration;
mod ciphers;
mod copy_speeds;
mod drawing;
mod examination;
mod facts;
#[cfg(feature = "iso-ciphers")]
mod iso;
mod logger;
mod report;
mod rig;
mod subject;
#[cfg(test)]
mod tests;
mod timings;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use vc4_crypto::DeviceKind;
use vc4_crypto::v3d::{self, CachedMemory, Options, PathChoice};
use vc4_emu::{Board, Model, Setup};

use crate::doctor::calibration::Result;
use crate::doctor::examination::{Examination, Step};
use crate::doctor::report::Report;
use crate::doctor::subject::Subject;

/// Checks that the GPU works on this board, and measures it.
#[derive(Parser)]
#[command(name = "doctor")]
pub(crate) struct Arguments {
    /// gpu, emulator, cpu, or auto (which fails if it has to fall back to the CPU).
    #[arg(long, default_value_t = DeviceKind::Gpu)]
    device: DeviceKind,
    /// direct, drm, or auto: the path that a program of this user would take.
    #[arg(long, env = "VC4_CRYPTO_PATH", default_value_t)]
    path: PathChoice,
    /// Prints one JSON object instead of text.
    #[arg(long)]
    json: bool,
    /// Also keeps the JSON in this file, which is brought up to date before each test.
    #[arg(long, value_name = "FILE")]
    json_file: Option<PathBuf>,
    /// Takes only these steps, as after a reboot when an earlier one has hung the GPU.
    #[arg(long, value_name = "STEP", value_delimiter = ',')]
    only: Vec<Step>,
    /// Tests and uses cached memory as root too. Ctrl-C can then corrupt other programs' memory.
    #[arg(long)]
    cached_memory: bool,
}

pub(crate) fn run(arguments: &Arguments) -> ExitCode {
    logger::install();
    let text: Box<dyn Write> = match arguments.json {
        false => Box::new(io::stdout()),
        // If the board freezes, the JSON never comes.
        true if io::stderr().is_terminal() => Box::new(io::stderr()),
        true => Box::new(io::sink()),
    };
    let mut report = Report::new(text, arguments.json_file.clone());
    examine(arguments, &mut report);
    let findings = report.finish();
    let is_told = !arguments.json || writeln!(io::stdout(), "{findings:#}").is_ok();
    if is_told && findings["ok"] == true {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn examine(arguments: &Arguments, report: &mut Report) {
    let kind = match arguments.device {
        DeviceKind::EmulatorAuto => DeviceKind::Emulator,
        kind => kind,
    };
    facts::describe_host(kind, report);
    if kind == DeviceKind::Cpu {
        return ciphers::measure_cpu(report);
    }
    let mut subject = Subject {
        emulated: (kind == DeviceKind::Emulator).then(|| emulated_board(arguments.path)),
        options: Options::default(),
    };
    subject.options.path = match arguments.path {
        PathChoice::Auto if is_beside_graphics(&subject) => PathChoice::Drm,
        chosen => chosen,
    };
    if arguments.cached_memory {
        subject.options.cached_memory = CachedMemory::Always;
    }
    let steps = match &arguments.only[..] {
        [] => Step::value_variants(),
        chosen => chosen,
    };
    let has_opened = Examination::new(subject, report).take(steps);
    if kind == DeviceKind::Auto && !has_opened {
        ciphers::measure_cpu(report);
    }
}

fn emulated_board(path: PathChoice) -> Board {
    if path != PathChoice::Drm {
        return Board::default();
    }
    let board = Board::new(Model::Pi3, Setup::StockUser);
    board.set_desktop(true);
    board
}

/// A survey does not look for a desktop, which keeps root too from the direct path.
fn is_beside_graphics(subject: &Subject) -> bool {
    matches!(
        subject.open_gpu(4096),
        Err(v3d::Error::GraphicsInUse { .. })
    )
}
