//! Runs a raw QPU program on a memory image.

mod options;

use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use options::{Options, Request, USAGE};
use vc4_emu::{Gpu, Memory, Program, Report};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MAX_PROGRAM_MIB: u64 = 16;
const MAX_IMAGE_MIB: u64 = 256;

fn main() -> ExitCode {
    let text = match options::parse(env::args_os().skip(1)) {
        Ok(Request::Help) => Ok(USAGE.to_owned()),
        Ok(Request::Version) => Ok(format!("vc4-emu {}", env!("CARGO_PKG_VERSION"))),
        Ok(Request::Run(options)) => run(&options).map(|report| counts(&report)),
        Err(problem) => {
            eprintln!("error: {problem}; see --help");
            return ExitCode::from(2);
        }
    };
    match text.and_then(|text| Ok(writeln!(io::stdout(), "{text}")?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<Report> {
    let mut gpu = Gpu::new(options.config);
    let memory = gpu.memory_mut();
    let image_words = load_image(memory, options)?;
    let code = memory.load(&from_file(
        &options.program,
        MAX_PROGRAM_MIB,
        program_words,
    )?)?;
    let mut programs = Vec::new();
    for list in &options.uniforms {
        let uniforms = if list.is_empty() {
            0
        } else {
            memory.load(list)?
        };
        programs.push(Program { code, uniforms });
    }
    let report = gpu.run(&programs)?;
    report
        .waived
        .iter()
        .for_each(|stop| eprintln!("warning: {stop}"));
    if let Some(path) = &options.output {
        let mut words = vec![0; image_words];
        if image_words > 0 {
            gpu.memory().read(options.base, &mut words)?;
        }
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        fs::write(path, bytes).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(report)
}

/// Returns the size of the image in words.
fn load_image(memory: &mut Memory, options: &Options) -> Result<usize> {
    let image = options
        .memory
        .as_deref()
        .map(|path| from_file(path, MAX_IMAGE_MIB, binary_words))
        .transpose()?
        .unwrap_or_default();
    let words = options
        .size
        .map_or(image.len(), |bytes| bytes.div_ceil(4) as usize);
    if words < image.len() {
        return Err("--size is less than the memory image".into());
    }
    if words > 0 {
        let bytes = u32::try_from(4 * words as u64).map_err(|_| "the memory image is too large")?;
        memory.allocate_at(options.base, bytes)?;
        memory.write(options.base, &image)?;
    }
    Ok(words)
}

fn from_file(path: &Path, max_mib: u64, parse: fn(&[u8]) -> Result<Vec<u32>>) -> Result<Vec<u32>> {
    let words = read_at_most(path, max_mib).and_then(|bytes| parse(&bytes));
    words.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn read_at_most(path: &Path, max_mib: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take((max_mib << 20) + 1);
    file.read_to_end(&mut bytes)?;
    if file.limit() == 0 {
        return Err(format!("the file exceeds {max_mib} MiB").into());
    }
    Ok(bytes)
}

fn binary_words(bytes: &[u8]) -> Result<Vec<u32>> {
    match bytes.as_chunks() {
        (words, []) => Ok(words.iter().copied().map(u32::from_le_bytes).collect()),
        _ => Err("the length is not a multiple of 4 bytes".into()),
    }
}

/// The 32-bit halves of a program's words, from text or binary.
fn program_words(bytes: &[u8]) -> Result<Vec<u32>> {
    let halves = match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => hex_words(text.trim_start_matches('\u{feff}'))?,
        _ if is_misencoded_text(bytes) => return Err("the file is not UTF-8 text".into()),
        _ => binary_words(bytes)?,
    };
    if halves.is_empty() || halves.len() % 2 == 1 {
        return Err("a program is one or more whole 64-bit words".into());
    }
    Ok(halves)
}

/// Whether this is hex in UTF-16, or with Latin-1 in a comment. It must not run as binary.
fn is_misencoded_text(bytes: &[u8]) -> bool {
    let ascii = bytes.iter().filter(|&&byte| matches!(byte, 1..0x80));
    let text: String = ascii.map(|&byte| char::from(byte)).collect();
    hex_words(&text).is_ok_and(|halves| !halves.is_empty())
}

fn hex_words(text: &str) -> Result<Vec<u32>> {
    let mut halves = Vec::new();
    for (line, number) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        // vc4asm puts `/* address */` before the words, and `// source` after them.
        let line = line.split("//").next().unwrap_or_default();
        let line = line.split_once("*/").map_or(line, |(_, words)| words);
        for token in line
            .split([',', ' ', '\t'])
            .filter(|token| !token.is_empty())
        {
            let digits = token.strip_prefix("0x").unwrap_or(token);
            match (u64::from_str_radix(digits, 16), digits.len()) {
                (Ok(half), 8) => halves.push(half as u32),
                (Ok(word), 16) => halves.extend([word as u32, (word >> 32) as u32]),
                _ => {
                    return Err(
                        format!("line {number}: `{token}` is not 8 or 16 hex digits").into(),
                    );
                }
            }
        }
    }
    Ok(halves)
}

fn counts(report: &Report) -> String {
    let (stalls, counters) = (&report.stalls, &report.counters);
    let rows = [
        ("slots", report.slots),
        ("modelled nanoseconds", report.time().as_nanos() as u64),
        ("instructions", report.instructions),
        ("interrupts", report.interrupts.into()),
        ("instruction cache stalls", stalls.instruction_cache),
        ("uniform stalls", stalls.uniforms),
        ("TMU stalls", stalls.tmu),
        ("VPM stalls", stalls.vpm),
        ("DMA stalls", stalls.dma),
        ("mutex stalls", stalls.mutex),
        ("semaphore stalls", stalls.semaphore),
        ("instruction cache misses", counters.instruction_misses),
        ("uniform cache misses", counters.uniform_misses),
        ("TMU cache misses", counters.tmu_misses),
        ("L2 misses", counters.l2_misses),
    ];
    rows.map(|(name, count)| format!("{name}: {count}"))
        .join("\n")
}
