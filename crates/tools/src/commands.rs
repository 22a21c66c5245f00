//! Carries out each command.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use vc4_crypto::Device;

use crate::access::Sources;
use crate::args::{Args, Command, Decryption, Encryption, KeyBits};
use crate::failure::{Failure, Result};
use crate::output::{Content, Output};
use crate::report::Summary;
use crate::secret::Key;
use crate::signals::Guarded;
use crate::{chunked, doctor, report, signals, unlock};

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    if !matches!(args.command, Command::Doctor(_)) {
        signals::watch()?;
    }
    match &args.command {
        Command::Keygen { bits, output } => keygen(args, *bits, output.as_deref())?,
        Command::Encrypt(options) => encrypt(args, options)?,
        Command::Decrypt(options) => decrypt(args, options)?,
        Command::Doctor(arguments) => return Ok(doctor::run(arguments)),
    }
    Ok(ExitCode::SUCCESS)
}

fn keygen(args: &Args, bits: KeyBits, path: Option<&Path>) -> Result<()> {
    let mut output = Output::create(path, Content::Key, args.force, &[])?;
    let name = output.name().to_owned();
    let is_exposed = output.others_can_read();
    output.write_all(&Key::generate(bits as usize / 8)?.to_line())?;
    output.commit()?;

    if is_exposed {
        report::say(format_args!(
            "warning: other users can read this key; use -o, or `chmod 600` the file"
        ));
    }
    if !args.quiet {
        report::say(format_args!(
            "wrote a {}-bit key to {name}; keep a copy, for nothing else decrypts its files",
            bits as usize
        ));
    }
    Ok(())
}

/// Whatever can be refused is refused before a passphrase is asked for.
fn encrypt(args: &Args, options: &Encryption) -> Result<()> {
    let choice = args.device()?;
    let mut sources = Sources::open(&options.files)?;
    let access = sources.for_encryption(options)?;
    let path = options.files.output.as_deref();
    let output = Output::create(path, Content::Ciphertext, args.force, &sources.all())?;
    let device = Guarded::new(|| Device::new(choice.kind))?;

    let (keys, start) = unlock::begin_file(access)?;
    let cipher = device.derive(move |device| keys.cipher(device))?;
    let progress = report::progress(&sources.input, &output, args.quiet);
    let mut input = progress.wrap_read(sources.input);
    let work = |output: &mut Output| {
        output.write_all(&start)?;
        chunked::encrypt(&cipher, &mut input, output)
    };
    let (bytes, elapsed) = fill_and_commit(output, &progress, work)?;
    if !args.quiet {
        let summary = device.with(|device| Summary::new(device, choice, bytes, elapsed));
        report::say(format_args!("encrypted {summary}"));
    }
    Ok(())
}

fn decrypt(args: &Args, options: &Decryption) -> Result<()> {
    let choice = args.device()?;
    let mut sources = Sources::open(&options.files)?;
    if sources.input.is_terminal() {
        return Err(Failure::misuse(
            "there is nothing to decrypt; name a file, or pipe one in",
        ));
    }
    let access = sources.for_decryption(options)?;
    let path = options.files.output.as_deref();
    let output = Output::create(path, Content::Plaintext, args.force, &sources.all())?;
    let device = Guarded::new(|| Device::new(choice.kind))?;

    let keys = unlock::open_file(access, &mut sources.input)?;
    let cipher = device.derive(move |device| keys.cipher(device))?;
    let progress = report::progress(&sources.input, &output, args.quiet);
    let mut input = progress.wrap_read(sources.input);
    let work = |output: &mut Output| chunked::decrypt(&cipher, &mut input, output);
    let (bytes, elapsed) = fill_and_commit(output, &progress, work)?;
    if !args.quiet {
        let summary = device.with(|device| Summary::new(device, choice, bytes, elapsed));
        report::say(format_args!("decrypted {summary}"));
    }
    Ok(())
}

/// Keeps the output if `work` succeeds, and returns its result and the time that all took.
fn fill_and_commit<T>(
    mut output: Output,
    progress: &ProgressBar,
    work: impl FnOnce(&mut Output) -> Result<T>,
) -> Result<(T, Duration)> {
    let start = Instant::now();
    let outcome = work(&mut output).map_err(|failure| output.explain_leftovers(failure))?;
    progress.set_message("syncing");
    output.commit()?;
    progress.finish_and_clear();
    Ok((outcome, start.elapsed()))
}
