//! A file that appears whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

use crate::program_name;
use crate::signals::Guarded;

pub(crate) struct Staged {
    file: File,
    /// `None` for a file without a name, which not even a kill can leave behind.
    temporary: Guarded<Option<TempPath>>,
    target: PathBuf,
    replace: bool,
}

impl Staged {
    pub(crate) fn create(target: PathBuf, mode: u32, replace: bool) -> io::Result<Self> {
        let directory = directory_of(&target);
        let mut options = File::options();
        options.write(true).mode(mode);

        let mut file = nameless::create(directory, options.clone());
        let temporary = Guarded::new(|| match file {
            Some(_) => io::Result::Ok(None),
            None => {
                let open = |path: &Path| options.create_new(true).open(path);
                let (named, path) = with_temporary_name(directory, open)?;
                file = Some(named);
                Ok(Some(path))
            }
        })?;
        Ok(Self {
            file: file.expect("one of the two ways has made it"),
            temporary,
            target,
            replace,
        })
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Syncs the file and renames it. Fails with `AlreadyExists` if the name was taken meanwhile.
    pub(crate) fn commit(self) -> io::Result<()> {
        let directory = directory_of(&self.target);
        self.file.sync_all()?;
        self.temporary.with(|temporary| {
            let path = match temporary.take() {
                Some(path) => path,
                None => with_temporary_name(directory, |path| nameless::link(&self.file, path))?.1,
            };
            let renamed = if self.replace {
                path.persist(&self.target)
            } else {
                path.persist_noclobber(&self.target)
            };
            renamed.map_err(|failure| failure.error)
        })?;
        sync_directory(directory)
    }
}

pub(crate) fn directory_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

fn with_temporary_name<T>(
    directory: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let made = Builder::new()
        .prefix(&format!(".{}-", program_name()))
        .make_in(directory, create);
    made.map(NamedTempFile::into_parts)
}

/// Not every directory can be read, and not every file system can sync one.
fn sync_directory(directory: &Path) -> io::Result<()> {
    let synced = File::open(directory).and_then(|directory| directory.sync_all());
    synced.or_else(|error| match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;
    use std::path::{Path, PathBuf};

    use nix::fcntl::{AT_FDCWD, AtFlags, OFlag};
    use nix::unistd::linkat;

    /// `None` where the file system cannot do it, as FAT and NFS cannot, or `/proc` is missing.
    pub(super) fn create(directory: &Path, mut options: OpenOptions) -> Option<File> {
        let file = options
            .custom_flags(OFlag::O_TMPFILE.bits())
            .open(directory);
        file.ok().filter(|file| proc_path(file).exists())
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        let flags = AtFlags::AT_SYMLINK_FOLLOW;
        Ok(linkat(AT_FDCWD, &proc_path(file), AT_FDCWD, path, flags)?)
    }

    fn proc_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::path::Path;

    pub(super) fn create(_: &Path, _: OpenOptions) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
