//! The `vc4-qasm` command.

mod text;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use vc4_qasm::drm::Stage;

const USAGE: &str = "\
Usage: vc4-qasm [--no-check | --shader STAGE | --disassemble] FILE

Assembles a VideoCore IV QPU program and prints one word a line, in hexadecimal.
FILE and the files that it includes are UTF-8 text of at most 16 MiB in all.

Options:
  --no-check      Do not check the hardware restrictions
  --shader STAGE  Also check those on a fragment, vertex or coordinate shader for Linux's driver
  --disassemble   Read such lines from FILE and print their source
  -h, --help      Print this help
  -V, --version   Print the version

Exit status: 0 on success, 1 for a faulty input, 2 for wrong arguments.";

type Lines = Result<Vec<String>, Box<dyn Error>>;

enum Command {
    Print(&'static str),
    Assemble { file: PathBuf, check: Check },
    Disassemble(PathBuf),
}

enum Check {
    Nothing,
    Program,
    Shader(Stage),
}

fn main() -> ExitCode {
    let lines = match parse(std::env::args_os().skip(1)) {
        Ok(Command::Print(text)) => Ok(vec![text.to_owned()]),
        Ok(Command::Assemble { file, check }) => assemble(&file, check),
        Ok(Command::Disassemble(file)) => disassemble(&file),
        Err(misuse) => {
            eprintln!("error: {misuse}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    match lines.and_then(|lines| Ok(print(&lines)?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Command, String> {
    let (mut check, mut reverse, mut files) = (Check::Program, false, Vec::new());
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("-h" | "--help") => return Ok(Command::Print(USAGE)),
            Some("-V" | "--version") => {
                return Ok(Command::Print(concat!(
                    "vc4-qasm ",
                    env!("CARGO_PKG_VERSION")
                )));
            }
            Some("--no-check") => check = Check::Nothing,
            Some("--shader") => {
                let stage = arguments
                    .next()
                    .and_then(|name| Stage::named(name.to_str()?));
                check =
                    Check::Shader(stage.ok_or("--shader takes fragment, vertex or coordinate")?);
            }
            Some("--disassemble") => reverse = true,
            Some(option) if option.starts_with('-') => {
                return Err(format!("unknown option {option}"));
            }
            _ => files.push(PathBuf::from(argument)),
        }
    }
    match <[PathBuf; 1]>::try_from(files) {
        Ok([file]) if reverse => Ok(Command::Disassemble(file)),
        Ok([file]) => Ok(Command::Assemble { file, check }),
        Err(files) => Err(format!("expected one file, found {}", files.len())),
    }
}

fn assemble(file: &Path, check: Check) -> Lines {
    let program = vc4_qasm::assemble_file(file)?;
    let violations = match check {
        Check::Nothing => Vec::new(),
        Check::Program => program.check(),
        Check::Shader(stage) => program.check_shader(stage),
    };
    if !violations.is_empty() {
        let reports: Vec<_> = violations.iter().map(|v| program.explain(v)).collect();
        return Err(reports.join("\nerror: ").into());
    }
    Ok(program
        .words()
        .iter()
        .map(|word| format!("{word:016x}"))
        .collect())
}

fn disassemble(file: &Path) -> Lines {
    let name = file.display();
    let bytes = text::read(file, text::MAX_BYTES)
        .map_err(|cause| format!("cannot read {name}: {cause}"))?;
    let listing = str::from_utf8(&bytes).map_err(|_| format!("{name} is not UTF-8 text"))?;
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text::lines(listing)) {
        let digits = line.trim().trim_start_matches("0x");
        match u64::from_str_radix(digits, 16) {
            Ok(word) if digits.len() == 16 => lines.push(vc4_qasm::disassemble(word)),
            _ if line.trim().is_empty() => {}
            _ => return Err(format!("{name}:{number}: expected 16 hexadecimal digits").into()),
        }
    }
    Ok(lines)
}

fn print(lines: &[String]) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = lines.iter().try_for_each(|line| writeln!(out, "{line}"));
    match written.and_then(|()| out.flush()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
