//! Files that are read: the input, and the key or passphrase file.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::failure::{Failure, Result, cannot, with_context};
use crate::feed::Source;
use crate::{report, signals};

pub(crate) struct Input {
    file: File,
    metadata: Metadata,
    role: &'static str,
    name: String,
}

impl Input {
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        Self::open_as("the input", path)
    }

    /// Opens a file, or standard input. Messages call it by its `role` and name.
    pub(crate) fn open_as(role: &'static str, path: Option<&Path>) -> Result<Self> {
        let (name, file) = match named(path) {
            Some(path) => (quoted(path), File::open(path)),
            None => ("(standard input)".to_owned(), unbuffered(io::stdin())),
        };
        let failed = |error| cannot("open", &format!("{role} {name}"), error);
        let file = file.map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        if metadata.is_dir() {
            return Err(Failure::misuse(format!("{role} {name} is a directory")));
        }
        Ok(Self {
            file,
            metadata,
            role,
            name,
        })
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Tells the true end of a file from one that was cut while it was read.
    fn check_end(&self) -> io::Result<()> {
        let (then, now) = (&self.metadata, self.file.metadata()?);
        let stamp = |file: &Metadata| (file.len(), file.mtime(), file.mtime_nsec());
        // The lengths in /proc and /sys say nothing about the contents, but do not change either.
        if !then.is_file() || stamp(then) == stamp(&now) {
            return Ok(());
        }
        let position = (&self.file).stream_position()?;
        if position < then.len() || now.len() < then.len().max(position) {
            return Err(io::Error::other("it shrank while it was read"));
        }
        report::say(format_args!("warning: {self} changed while it was read"));
        Ok(())
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// Whether `other` holds the very data that this reads, under whatever name.
    pub(crate) fn is_same_file(&self, other: &Metadata) -> bool {
        let kind = other.file_type();
        if kind.is_block_device() && self.metadata.file_type().is_block_device() {
            return self.metadata.rdev() == other.rdev();
        }
        // Terminals and sockets keep their two directions apart.
        !kind.is_char_device() && !kind.is_socket() && is_same_inode(&self.metadata, other)
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.role, self.name)
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outcome = self.file.read(buffer);
        if matches!(outcome, Ok(0)) {
            // Ctrl-C also ends the program that feeds us. That must not pass for a whole input.
            signals::obey_pending();
            outcome = self.check_end().and(outcome);
        }
        outcome.map_err(|error| with_context("read", &self.to_string(), error))
    }
}

impl Source for Input {
    fn is_ready_within(&self, wait: Duration) -> io::Result<bool> {
        Ok(self.metadata.is_file() || is_ready(&self.file, PollFlags::POLLIN, wait)?)
    }

    fn remaining(&self) -> Option<u64> {
        let mut file = &self.file;
        let position = file.stream_position().ok()?;
        let len = if self.metadata.file_type().is_block_device() {
            let len = file.seek(SeekFrom::End(0));
            file.seek(SeekFrom::Start(position)).and(len).ok()?
        } else {
            self.metadata.is_file().then_some(self.metadata.len())?
        };
        len.checked_sub(position)
    }

    fn skip(&mut self, len: u64) -> io::Result<()> {
        let outcome = self
            .file
            .seek_relative(len.try_into().map_err(io::Error::other)?);
        outcome.map_err(|error| with_context("seek in", &self.to_string(), error))
    }
}

/// Waits for one of these events, or for the stream's end.
pub(crate) fn is_ready(stream: impl AsFd, events: PollFlags, wait: Duration) -> io::Result<bool> {
    let wait = PollTimeout::try_from(wait).unwrap_or(PollTimeout::MAX);
    Ok(poll(&mut [PollFd::new(stream.as_fd(), events)], wait)? > 0)
}

/// Fills the buffer unless the input ends first, and returns how much it holds.
pub(crate) fn read_fully(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(len) => filled += len,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// The path, unless it stands for a standard stream.
pub(crate) fn named(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| path.as_os_str() != "-")
}

pub(crate) fn quoted(path: &Path) -> String {
    format!("{path:?}")
}

/// A standard stream without its buffer, which would keep a copy of the plaintext.
pub(crate) fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

pub(crate) fn is_same_inode(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}
