//! The user's terminal: asking it for a passphrase, and keeping binary data off it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::mem;

use ctutils::CtEq;
use nix::sys::termios::{self, LocalFlags, SetArg, Termios};
use signal_hook::consts::SIGINT;
use zeroize::Zeroizing;

use crate::failure::{Failure, Result, cannot};
use crate::secret::Passphrase;
use crate::signals::{self, Guarded};

pub(crate) fn ask_passphrase() -> Result<Passphrase> {
    let _silence = Guarded::new(Silence::begin)?;
    prompt("Passphrase: ")
}

pub(crate) fn ask_new_passphrase() -> Result<Passphrase> {
    let _silence = Guarded::new(Silence::begin)?;
    let first = prompt("New passphrase: ")?;
    let second = prompt("The same again: ")?;
    if first
        .as_str()
        .as_bytes()
        .ct_eq(second.as_str().as_bytes())
        .into()
    {
        Ok(first)
    } else {
        Err(Failure::misuse("the two passphrases differ"))
    }
}

fn prompt(question: &str) -> Result<Passphrase> {
    let answer = rpassword::prompt_password(question).or_else(|error| match error.kind() {
        ErrorKind::Interrupted => signals::end_by(SIGINT),
        ErrorKind::UnexpectedEof => Ok(String::new()),
        _ => Err(cannot("read", "the passphrase", error)),
    });
    Passphrase::new(&Zeroizing::new(answer?))
        .map_err(|why| Failure::misuse(format!("the passphrase {why}")))
}

/// Keeps the echo off until it is dropped. rpassword alone would echo what is pasted just before
/// or between its prompts, and leave the echo off after a signal.
struct Silence {
    terminal: File,
    original: Termios,
}

impl Silence {
    fn begin() -> Result<Self> {
        let silence = || -> io::Result<Self> {
            let terminal = File::open("/dev/tty")?;
            let original = termios::tcgetattr(&terminal)?;
            let mut silent = original.clone();
            silent.local_flags.remove(LocalFlags::ECHO);
            termios::tcsetattr(&terminal, SetArg::TCSANOW, &silent)?;
            Ok(Self { terminal, original })
        };
        silence().map_err(|_| {
            Failure::misuse(
                "there is no terminal to ask for a passphrase; use --key-file or --passphrase-file",
            )
        })
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        // Flushing keeps half a passphrase from reaching the shell.
        let _ = termios::tcsetattr(&self.terminal, SetArg::TCSAFLUSH, &self.original);
    }
}

/// Lets through UTF-8 that cannot send commands to a terminal.
#[derive(Default)]
pub(crate) struct TextFilter {
    /// The start of a character that the next bytes will finish.
    unfinished: Vec<u8>,
}

impl TextFilter {
    /// The whole characters that these bytes complete.
    pub(crate) fn pass(&mut self, bytes: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        let mut text = Zeroizing::new([&mem::take(&mut self.unfinished), bytes].concat());
        if let Err(error) = str::from_utf8(&text)
            && error.error_len().is_none()
        {
            self.unfinished = text.split_off(error.valid_up_to());
        }
        let is_harmless = |c: char| !c.is_control() || "\t\n\r\x0c".contains(c);
        match str::from_utf8(&text) {
            Ok(characters) if characters.chars().all(is_harmless) => Ok(text),
            _ => Err(binary()),
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        if self.unfinished.is_empty() {
            Ok(())
        } else {
            Err(binary())
        }
    }
}

fn binary() -> Failure {
    Failure::misuse(
        "the contents are binary, and are not written to a terminal; use -o FILE or a pipe",
    )
}
