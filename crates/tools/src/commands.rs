//! Carries out each command.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use vc4_crypto::{Device, DeviceKind};

use crate::access::Sources;
use crate::args::{Args, Command, Decryption, Encryption, KeyBits};
use crate::failure::{Failure, Result};
use crate::feed::{Feed, Source};
use crate::losses::Losses;
use crate::output::{Content, Output};
use crate::report::Summary;
use crate::restore::{self, Selection};
use crate::secret::Key;
use crate::signals::Guarded;
use crate::{chunked, doctor, report, signals, unlock};

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    if !matches!(args.command, Command::Doctor(_)) {
        signals::watch()?;
    }
    match &args.command {
        Command::Keygen { bits, output } => keygen(args, *bits, output.as_deref())?,
        Command::Encrypt(options) => encrypt(args, options, Device::new)?,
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
pub(crate) fn encrypt(
    args: &Args,
    options: &Encryption,
    open_device: impl FnOnce(DeviceKind) -> vc4_crypto::Result<Device>,
) -> Result<()> {
    let choice = args.device()?;
    let mut sources = Sources::open(&options.files)?;
    let access = sources.for_encryption(options)?;
    let path = options.files.output.as_deref();
    let output = Output::create(path, Content::Ciphertext, args.force, &sources.all())?;
    let device = Guarded::new(|| open_device(choice.kind))?;

    let (keys, start) = unlock::begin_file(access)?;
    let cipher = device.derive(move |device| match options.verify {
        true => keys.verifying_cipher(device),
        false => keys.cipher(device),
    })?;
    let progress = report::progress(
        &sources.input,
        sources.input.remaining(),
        &output,
        args.quiet,
    );
    let mut feed = Feed::new(sources.input, progress.clone());
    let work = |output: &mut Output| {
        output.write_all(&start)?;
        chunked::encrypt(&cipher, &mut feed, output)
    };
    let (bytes, elapsed) = fill_and_commit(output, &progress, work)?;
    if !args.quiet {
        let summary = device.with(|device| Summary::new(device, choice, bytes, elapsed));
        let checked = if options.verify { " and verified" } else { "" };
        report::say(format_args!("encrypted{checked} {summary}"));
    }
    Ok(())
}

pub(crate) fn decrypt(args: &Args, options: &Decryption) -> Result<()> {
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
    let selection = Selection {
        offset: options.offset,
        length: options.length,
    };
    let len = sources.input.remaining().map(|len| selection.share_of(len));
    let progress = report::progress(&sources.input, len, &output, args.quiet);
    let feed = Feed::new(sources.input, progress.clone());
    let mut losses = options.salvage.then(|| Losses::new(progress.clone()));
    let work =
        |output: &mut Output| restore::decrypt(&cipher, feed, output, selection, losses.as_mut());
    let outcome = fill_and_commit(output, &progress, work);
    // Even after a failure, a pipe's reader must learn which of its bytes are stand-ins.
    let verdict = losses.map_or(Ok(()), Losses::verdict);
    let (bytes, elapsed) = outcome?;
    verdict?;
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
