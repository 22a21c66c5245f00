//! Carries out each command.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use vc4_crypto::Device;

use crate::args::{Args, Command, Files, KeyBits};
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::{Content, Output};
use crate::report::Summary;
use crate::secret::Key;
use crate::signals::Guarded;
use crate::unlock::Secret;
use crate::{chunked, doctor, report, signals};

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Encrypt,
    Decrypt,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    match &args.command {
        Command::Keygen { bits, output } => keygen(args, *bits, output.as_deref())?,
        Command::Encrypt(files) => transform(args, files, Direction::Encrypt)?,
        Command::Decrypt(files) => transform(args, files, Direction::Decrypt)?,
        Command::Doctor(arguments) => return Ok(doctor::run(arguments)),
    }
    Ok(ExitCode::SUCCESS)
}

fn keygen(args: &Args, bits: KeyBits, path: Option<&Path>) -> Result<()> {
    signals::watch()?;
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
fn transform(args: &Args, files: &Files, direction: Direction) -> Result<()> {
    signals::watch()?;
    let choice = args.device()?;
    let mut input = Input::open(files.input.as_deref())?;
    if input.is_terminal() && direction == Direction::Decrypt {
        return Err(Failure::misuse(
            "there is nothing to decrypt; name a file, or pipe one in",
        ));
    }

    let (secret, secret_file) = Secret::load(files, &input)?;
    let content = match direction {
        Direction::Encrypt => Content::Ciphertext,
        Direction::Decrypt => Content::Plaintext,
    };
    let sources: Vec<_> = secret_file.iter().chain([&input]).collect();
    let mut output = Output::create(files.output.as_deref(), content, args.force, &sources)?;
    let device = Guarded::new(|| Device::new(choice.kind))?;

    let (cipher, preamble) = match direction {
        Direction::Encrypt => secret.begin_file(&device)?,
        Direction::Decrypt => (secret.open_file(&device, &mut input)?, Vec::new()),
    };

    let progress = report::progress(&input, &output, args.quiet);
    let mut reader = progress.wrap_read(input);
    let start = Instant::now();
    let outcome = output.write_all(&preamble).map_err(Failure::from);
    let outcome = outcome.and_then(|()| match direction {
        Direction::Encrypt => chunked::encrypt(&cipher, &mut reader, &mut output),
        Direction::Decrypt => chunked::decrypt(&cipher, &mut reader, &mut output),
    });
    let bytes = outcome.map_err(|failure| output.explain_leftovers(failure))?;
    progress.set_message("syncing");
    output.commit()?;
    progress.finish_and_clear();

    if !args.quiet {
        let verb = match direction {
            Direction::Encrypt => "encrypted",
            Direction::Decrypt => "decrypted",
        };
        let summary = device.with(|device| Summary::new(device, choice, bytes, start.elapsed()));
        report::say(format_args!("{verb} {summary}"));
    }
    Ok(())
}
