//! Where the result goes, and the rules that keep it from destroying anything.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result, cannot, with_context};
use crate::input::{Input, is_same_inode, named, quoted, unbuffered};
use crate::report::counted;
use crate::staged::{Staged, directory_of};
use crate::terminal::TextFilter;

/// As in Linux.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Key,
    Plaintext,
    Ciphertext,
}

pub(crate) struct Output {
    sink: Sink,
    name: String,
    content: Content,
    written: u64,
}

enum Sink {
    /// A regular file, which appears whole or not at all.
    File(Staged),
    /// A pipe, a device or a descriptor that the caller opened.
    Stream(File),
    Terminal(File, TextFilter),
}

/// What is asked of an output, before anything has been opened.
struct Request<'a> {
    name: &'a str,
    content: Content,
    force: bool,
    sources: &'a [&'a Input],
}

impl Output {
    /// Opens a path, or standard output. It may be none of the `sources`, even by force.
    pub(crate) fn create(
        path: Option<&Path>,
        content: Content,
        force: bool,
        sources: &[&Input],
    ) -> Result<Self> {
        let name = named(path).map_or("standard output".to_owned(), quoted);
        let request = Request {
            name: &name,
            content,
            force,
            sources,
        };
        let sink = match named(path) {
            Some(path) => request.open(path)?,
            None => request.stream(unbuffered(io::stdout()))?,
        };
        Ok(Self {
            sink,
            name,
            content,
            written: 0,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Plaintext in a pipe often does, as with `| less`.
    pub(crate) fn may_reach_the_screen(&self) -> bool {
        let is_pipe = self
            .file()
            .metadata()
            .is_ok_and(|metadata| metadata.file_type().is_fifo());
        matches!(self.sink, Sink::Terminal(..)) || is_pipe && self.content == Content::Plaintext
    }

    /// A shell's `>` makes such files, and so do file systems without permissions.
    pub(crate) fn others_can_read(&self) -> bool {
        let metadata = self.file().metadata();
        metadata.is_ok_and(|metadata| metadata.is_file() && metadata.mode() & 0o044 != 0)
    }

    /// Makes the output durable, and gives a file its name. Without this, a file vanishes.
    pub(crate) fn commit(self) -> Result<()> {
        let outcome = match self.sink {
            Sink::File(staged) => staged.commit(),
            Sink::Stream(file) => sync_if_stored(&file),
            Sink::Terminal(_, filter) => return filter.finish(),
        };
        outcome.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => exists(&self.name),
            _ => cannot("write to", &self.name, error),
        })
    }

    /// Adds to a failure what cannot be taken back.
    pub(crate) fn explain_leftovers(&self, failure: Failure) -> Failure {
        if self.written == 0 || matches!(self.sink, Sink::File(_)) {
            return failure;
        }
        failure.with_note(format_args!(
            "{} is incomplete: it got {}",
            self.name,
            counted(self.written, "byte", "bytes")
        ))
    }

    fn file(&self) -> &File {
        match &self.sink {
            Sink::File(staged) => staged.file(),
            Sink::Stream(file) | Sink::Terminal(file, _) => file,
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = match &mut self.sink {
            Sink::Terminal(file, filter) => {
                file.write_all(&filter.pass(bytes)?).map(|()| bytes.len())
            }
            _ => self.file().write(bytes),
        };
        let len = outcome.map_err(|error| with_context("write to", &self.name, error))?;
        self.written += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Request<'_> {
    fn open(&self, path: &Path) -> Result<Sink> {
        let existing = match fs::metadata(path) {
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(self.failed(error)),
        };
        if let Some(metadata) = &existing {
            self.spare_sources(metadata)?;
            if metadata.file_type().is_block_device() && !self.force {
                return Err(exists(self.name));
            }
        }

        match (
            existing,
            follow_links(path).map_err(|error| self.failed(error))?,
        ) {
            (Some(metadata), _) if metadata.is_dir() => Err(self.not_a_file()),
            (Some(metadata), Target::Descriptor) => self.stream(reopen(path, &metadata)),
            (None, Target::Descriptor) => Err(self.failed(ErrorKind::NotFound.into())),
            (Some(metadata), _) if !metadata.is_file() => {
                self.stream(File::options().write(true).open(path))
            }
            _ if !self.force && path.symlink_metadata().is_ok() => Err(exists(self.name)),
            (existing, Target::Path(target)) => self.stage(target, existing.as_ref()),
        }
    }

    fn stage(&self, target: PathBuf, existing: Option<&Metadata>) -> Result<Sink> {
        if matches!(target.as_os_str().as_bytes(), [.., b'/'] | [.., b'/', b'.']) {
            return Err(self.not_a_file());
        }
        let mode = match self.content {
            Content::Key | Content::Plaintext => 0o600,
            Content::Ciphertext => existing.map_or(0o666, |old| old.mode() & 0o666),
        };
        let staged = Staged::create(target, mode, self.force);
        staged.map(Sink::File).map_err(|error| self.failed(error))
    }

    fn stream(&self, file: io::Result<File>) -> Result<Sink> {
        let file = file.map_err(|error| self.failed(error))?;
        self.spare_sources(&file.metadata().map_err(|error| self.failed(error))?)?;
        match self.content {
            _ if !file.is_terminal() => Ok(Sink::Stream(file)),
            Content::Ciphertext => Err(Failure::misuse(
                "encrypted data is binary, and is not written to a terminal; use -o FILE or a pipe",
            )),
            Content::Key | Content::Plaintext => Ok(Sink::Terminal(file, TextFilter::default())),
        }
    }

    fn spare_sources(&self, output: &Metadata) -> Result<()> {
        match self
            .sources
            .iter()
            .find(|source| source.is_same_file(output))
        {
            Some(source) => Err(Failure::misuse(format!(
                "{} is the same file as {source}; choose another output",
                self.name
            ))),
            None => Ok(()),
        }
    }

    fn not_a_file(&self) -> Failure {
        Failure::misuse(format!("{} is a directory; name a file in it", self.name))
    }

    fn failed(&self, error: io::Error) -> Failure {
        cannot("create", self.name, error)
    }
}

enum Target {
    Path(PathBuf),
    /// A name for a file that is already open, such as `/dev/stdout` or `/dev/fd/3`.
    Descriptor,
}

/// Where a path leads, even if nothing is there yet. Renaming onto a link would destroy the link.
fn follow_links(path: &Path) -> io::Result<Target> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let directory = directory_of(&path).canonicalize()?;
        let in_proc = directory.starts_with("/proc") && directory.ends_with("fd");
        if in_proc || directory == Path::new("/dev/fd") {
            return Ok(Target::Descriptor);
        } else if !path.is_symlink() {
            return Ok(Target::Path(path));
        }
        path = directory.join(path.read_link()?);
    }
    Err(nix::errno::Errno::ELOOP.into())
}

/// Continues where the descriptor's owner has got to, so that `>>` loses nothing.
fn reopen(descriptor: &Path, metadata: &Metadata) -> io::Result<File> {
    let stdout = unbuffered(io::stdout())?;
    if is_same_inode(&stdout.metadata()?, metadata) {
        return Ok(stdout);
    }
    File::options()
        .write(true)
        .append(metadata.is_file())
        .open(descriptor)
}

fn sync_if_stored(file: &File) -> io::Result<()> {
    let kind = file.metadata()?.file_type();
    if kind.is_file() || kind.is_block_device() {
        file.sync_all()?;
    }
    Ok(())
}

fn exists(name: &str) -> Failure {
    Failure::misuse(format!("{name} exists; use --force to overwrite it"))
}
