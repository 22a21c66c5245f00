//! The command line.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Parser, Subcommand, ValueEnum};
use vc4_crypto::DeviceKind;
use vc4_crypto::v3d::PathChoice;

use crate::failure::{Failure, Result};
use crate::{doctor, program_name};

fn epilogue() -> String {
    let program = program_name();
    format!(
        "\
Examples:
  {program} keygen -o my.key
  {program} encrypt notes.txt -o notes.enc --key-file my.key
  {program} decrypt notes.enc -o copy.txt --key-file my.key
  tar c photos | {program} encrypt -o photos.enc    # asks for a passphrase
  tar c /etc | {program} encrypt --recipient public.pem -o etc.enc
  {program} decrypt etc.enc --identity private.pem | tar x

Exit codes:
  0  success
  1  a file, the device or verification failed
  2  misuse: bad arguments, a malformed key or passphrase, a refused output
  3  failed authentication: the secret is wrong or the file is damaged"
    )
}

/// Encrypts and decrypts files with AES-GCM on the GPU of a Raspberry Pi 0 to 3
#[derive(Parser)]
#[command(name = program_name(), version, after_help = epilogue())]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,

    /// Where to run: auto, gpu, cpu, emulator or emulator-auto [default: $VC4_CRYPTO_DEVICE, or auto]
    #[arg(long, global = true, display_order = 10)]
    device: Option<DeviceKind>,

    /// Replace the output file if it exists
    #[arg(short, long, global = true, display_order = 11)]
    pub(crate) force: bool,

    /// Show no progress bar and no closing line
    #[arg(short, long, global = true, display_order = 12)]
    pub(crate) quiet: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a random key
    Keygen {
        /// The key file to create [default: standard output]
        #[arg(short, long, alias = "key-file")]
        output: Option<PathBuf>,

        /// The size of the key
        #[arg(long, default_value = "128")]
        bits: KeyBits,
    },
    /// Encrypt with a key file or a passphrase, or to public keys
    #[command(after_help = epilogue())]
    Encrypt(Encryption),
    /// Verify and decrypt
    #[command(after_help = epilogue())]
    Decrypt(Decryption),
    /// Check that the GPU works on this board, and measure it
    #[command(args = ["force", "quiet"].map(not_inherited))]
    Doctor(doctor::Arguments),
}

/// Keeps a global flag out of a subcommand's help, by taking its place.
fn not_inherited(name: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .action(ArgAction::SetTrue)
        .hide(true)
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum KeyBits {
    #[value(name = "128")]
    Aes128 = 128,
    #[value(name = "256")]
    Aes256 = 256,
}

#[derive(clap::Args)]
pub(crate) struct Files {
    /// The file to read [default: standard input]
    pub(crate) input: Option<PathBuf>,

    /// The file to write [default: standard output]
    #[arg(short, long)]
    pub(crate) output: Option<PathBuf>,

    /// Use the key in this file: 32 or 64 hex digits
    #[arg(short, long, value_name = "FILE")]
    pub(crate) key_file: Option<PathBuf>,

    /// Ask for a passphrase, as is the default
    #[arg(short = 'p', long = "passphrase", conflicts_with_all = ["key_file", "passphrase_file"])]
    _ask: bool,

    /// Use the passphrase in this file instead of asking for one
    #[arg(long, value_name = "FILE", conflicts_with = "key_file")]
    pub(crate) passphrase_file: Option<PathBuf>,
}

const SECRETS: [&str; 3] = ["key_file", "_ask", "passphrase_file"];

#[derive(clap::Args)]
pub(crate) struct Encryption {
    #[command(flatten)]
    pub(crate) files: Files,

    /// Encrypt to the RSA public key or certificate in this file; may be repeated
    ///
    /// Anyone can do that, so the result does not tell who wrote it.
    #[arg(short, long, value_name = "FILE", conflicts_with_all = SECRETS)]
    pub(crate) recipient: Vec<PathBuf>,

    /// Check every byte with the CPU's own AES-GCM before it is written
    ///
    /// This catches a bit that flips on the GPU, and is no faster than the CPU alone.
    #[arg(long)]
    pub(crate) verify: bool,
}

#[derive(clap::Args)]
pub(crate) struct Decryption {
    #[command(flatten)]
    pub(crate) files: Files,

    /// Use the RSA private key in this file
    #[arg(short, long, value_name = "FILE", conflicts_with_all = SECRETS)]
    pub(crate) identity: Option<PathBuf>,

    /// Start at this byte of the contents, and check only the chunks that are needed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) offset: u64,

    /// Write at most this many bytes [default: all to the end]
    #[arg(long, value_name = "N")]
    pub(crate) length: Option<u64>,

    /// Write zeros for damaged chunks, list them, and keep the output; the exit code is still 3
    #[arg(long)]
    pub(crate) salvage: bool,
}

/// A kind of device, and the option or variable that selects it.
#[derive(Clone, Copy)]
pub(crate) struct DeviceChoice {
    pub(crate) kind: DeviceKind,
    pub(crate) origin: &'static str,
}

impl Args {
    pub(crate) fn device(&self) -> Result<DeviceChoice> {
        let (kind, origin) = match self.device {
            Some(kind) => (Ok(kind), "--device"),
            None => (DeviceKind::from_env(), "VC4_CRYPTO_DEVICE"),
        };
        let kind = kind.map_err(|error| Failure::misuse(format!("{origin}: {error}")))?;
        PathChoice::from_env()
            .map_err(|error| Failure::misuse(format!("VC4_CRYPTO_PATH: {error}")))?;
        Ok(DeviceChoice { kind, origin })
    }
}
