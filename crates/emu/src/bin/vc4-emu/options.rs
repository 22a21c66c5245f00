//! The command line. It is read by hand so that the library's users need no parser crate.

use std::ffi::OsString;
use std::path::PathBuf;

use vc4_emu::Config;

pub(crate) const USAGE: &str = "\
Runs a raw QPU program on an emulated VideoCore IV and prints its counts.

Usage: vc4-emu [OPTIONS] PROGRAM

PROGRAM holds little-endian 64-bit words, or is text: hex words of 64 bits, or
of 32 bits with the low half first, as vc4asm writes them. It may have 16 MiB.

Options:
  --memory FILE     The memory image, of whole 32-bit words, up to 256 MiB
  --size BYTES      Extend the image to this size with unwritten memory
  --base ADDRESS    The image's bus address [default: 0xc0100000]
  --uniforms LIST   The uniforms, separated by commas: numbers, `memory`,
                    `memory+OFFSET`, or `index` for the program's position.
                    Repeat the option to start several programs
  --qpus COUNT      Start COUNT programs from the one list of uniforms
  --output FILE     Write the memory here after a run that ends well
  --max-slots COUNT Stop as a hang after this many slots
  --lenient         Warn and go on where a board plausibly would
  --pessimistic     Use the pessimistic costs of the timing model
  -h, --help        Print this text
  -V, --version     Print the version";

const MAX_PROGRAMS: usize = 12;

pub(crate) enum Request {
    Help,
    Version,
    Run(Options),
}

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) program: PathBuf,
    pub(crate) memory: Option<PathBuf>,
    pub(crate) size: Option<u32>,
    pub(crate) base: u32,
    /// One list for each program.
    pub(crate) uniforms: Vec<Vec<u32>>,
    pub(crate) output: Option<PathBuf>,
    pub(crate) config: Config,
}

pub(crate) fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Request, String> {
    let mut options = Options {
        base: 0xc010_0000,
        ..Options::default()
    };
    let (mut program, mut lists, mut qpus) = (None, Vec::new(), None);
    while let Some(argument) = arguments.next() {
        let name = argument.to_string_lossy();
        let mut value = || {
            arguments
                .next()
                .ok_or_else(|| format!("{name} needs a value"))
        };
        match &*name {
            "-h" | "--help" => return Ok(Request::Help),
            "-V" | "--version" => return Ok(Request::Version),
            "--memory" => options.memory = Some(value()?.into()),
            "--output" => options.output = Some(value()?.into()),
            "--size" => options.size = Some(number(&value()?.to_string_lossy())?),
            "--base" => options.base = number(&value()?.to_string_lossy())?,
            "--qpus" => qpus = Some(number(&value()?.to_string_lossy())?),
            "--max-slots" => options.config.slot_budget = number(&value()?.to_string_lossy())?,
            "--uniforms" => lists.push(value()?.to_string_lossy().into_owned()),
            "--lenient" => options.config.lenient = true,
            "--pessimistic" => options.config.pessimistic = true,
            _ if name.starts_with('-') => return Err(format!("unknown option {name}")),
            _ if program.is_some() => return Err(format!("{name} is a second program file")),
            _ => program = Some(PathBuf::from(&argument)),
        }
    }
    options.program = program.ok_or("no program file is named")?;
    options.uniforms = uniforms(&lists, qpus, options.base)?;
    if options.output.is_some() && options.memory.is_none() && options.size.is_none() {
        return Err("--output needs --memory or --size".into());
    }
    Ok(Request::Run(options))
}

fn uniforms(lists: &[String], qpus: Option<usize>, base: u32) -> Result<Vec<Vec<u32>>, String> {
    let count = qpus.unwrap_or(lists.len().max(1));
    if !(1..=MAX_PROGRAMS).contains(&count) {
        return Err(format!(
            "a run takes 1 to {MAX_PROGRAMS} programs, not {count}"
        ));
    }
    if lists.len() > 1 && lists.len() != count {
        return Err(format!(
            "{} lists of uniforms are given for {count} programs",
            lists.len()
        ));
    }
    let list = |index: usize| {
        let items = lists
            .get(index)
            .or(lists.first())
            .into_iter()
            .flat_map(|list| list.split_terminator(','));
        items
            .map(|item| uniform(item.trim(), index as u32, base))
            .collect()
    };
    (0..count).map(list).collect()
}

fn uniform(item: &str, index: u32, base: u32) -> Result<u32, String> {
    match (item, item.strip_prefix("memory+")) {
        ("index", _) => Ok(index),
        ("memory", _) => Ok(base),
        (_, Some(offset)) => Ok(base.wrapping_add(number(offset)?)),
        _ if item.starts_with('-') => number(item).map(i32::cast_unsigned),
        _ => number(item),
    }
}

fn number<T: TryFrom<i64>>(text: &str) -> Result<T, String> {
    let value = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16));
    let value = value.map_err(|_| format!("`{text}` is not a number"))?;
    T::try_from(value).map_err(|_| format!("{text} is out of range"))
}
