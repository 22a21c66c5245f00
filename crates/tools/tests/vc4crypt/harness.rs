//! Runs shell commands with the program in a scratch folder.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::common::random_bytes;

pub(crate) const CHUNK: usize = 16 * 1024;
pub(crate) const SEALED: usize = CHUNK + 16;
pub(crate) const PREAMBLE: usize = 56;
/// The plaintext that the program takes at a time.
pub(crate) const BATCH: usize = 256 * CHUNK;

pub(crate) const SYSTEM: i32 = 1;
pub(crate) const MISUSE: i32 = 2;
pub(crate) const REJECTED: i32 = 3;

const HAS_CPU: bool = cfg!(feature = "cpu-fallback");

/// `VC4_CRYPTO_ENCRYPT_FILE` names another build to test, such as a script that runs one in qemu.
fn program() -> PathBuf {
    let other = env::var_os("VC4_CRYPTO_ENCRYPT_FILE");
    other.map_or_else(|| env!("CARGO_BIN_EXE_vc4crypt").into(), PathBuf::from)
}

/// Where a chunk lies in a file under a key.
pub(crate) fn start_of(chunk: usize) -> usize {
    PREAMBLE + chunk * SEALED
}

/// A folder that starts with copies of the fixtures.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        let scratch = Self(TempDir::new().unwrap());
        let fixtures =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/encrypt_file/fixtures");
        for entry in fs::read_dir(fixtures).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), scratch.path(entry.file_name())).unwrap();
        }
        fs::create_dir(scratch.path("bin")).unwrap();
        symlink(program(), scratch.path("bin/vc4crypt")).unwrap();
        scratch
    }

    /// With `len` random bytes in `plain`, and their encryption under `128.key` in `sealed`.
    pub(crate) fn with_file(len: usize) -> Self {
        let scratch = Self::new();
        scratch.write("plain", random_bytes(len as u64, len));
        scratch.succeeds("vc4crypt encrypt plain -o sealed -k 128.key");
        scratch
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Writes `sealed` to `bad`, with a bit flipped in each of these chunks.
    pub(crate) fn spoil(&self, chunks: impl IntoIterator<Item = usize>) {
        let mut file = self.read("sealed");
        for chunk in chunks {
            file[start_of(chunk) + 9] ^= 1;
        }
        self.write("bad", file);
    }

    pub(crate) fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    /// Every name in the folder, with the contents of the regular files.
    pub(crate) fn snapshot(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(self.0.path())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths
            .map(|path| {
                (
                    path.clone(),
                    path.is_file().then(|| fs::read(path).unwrap()),
                )
            })
            .collect();
        files.sort();
        files
    }

    /// A shell in a session of its own, so that it cannot reach the developer's terminal.
    pub(crate) fn command(&self, setsid_options: &[&str], script: &str) -> Command {
        let mut path = self.path("bin").into_os_string();
        path.extend([":".into(), env::var_os("PATH").unwrap()]);
        let mut command = Command::new("env");
        command
            .args(["--default-signal", "setsid"])
            .args(setsid_options);
        command.args(["sh", "-c", &format!("umask 022; {script}")]);
        command
            .current_dir(self.0.path())
            .env("PATH", path)
            .env("TERM", "xterm");
        command.env(
            "VC4_CRYPTO_DEVICE",
            if HAS_CPU { "cpu" } else { "emulator" },
        );
        command.stdin(Stdio::null());
        command
    }

    /// Runs a script that must exit with `code`, and returns its standard error.
    #[track_caller]
    pub(crate) fn exits(&self, code: i32, script: &str) -> String {
        let output = self.command(&[], script).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{script}\n{said}");
        said
    }

    #[track_caller]
    pub(crate) fn succeeds(&self, script: &str) -> String {
        self.exits(0, script)
    }

    /// Runs a script that must fail for this reason, and leave every file as it was.
    #[track_caller]
    pub(crate) fn fails(&self, code: i32, script: &str, reason: &str) -> String {
        let before = self.snapshot();
        let said = self.exits(code, script);
        assert_says(&said, reason);
        assert!(self.snapshot() == before, "{script} changed the folder");
        said
    }
}

#[track_caller]
pub(crate) fn assert_says(said: &str, expected: &str) {
    assert!(said.contains(expected), "expected {expected:?} in {said:?}");
}

/// Checks that a closing line has all `len` bytes on the emulated GPU, and returns its launches.
#[track_caller]
pub(crate) fn assert_ran_on_gpu(said: &str, len: usize) -> usize {
    let words = said.replace(',', "");
    let numbers: Vec<usize> = words
        .split(' ')
        .filter_map(|word| word.parse().ok())
        .collect();
    assert_says(said, "on the emulated GPU");
    assert!(
        matches!(numbers[..], [all, (1..), gpu, 0] if all == len && gpu == len),
        "{said}"
    );
    numbers[1]
}

pub(crate) fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().try_into().unwrap()), signal).unwrap();
}

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out");
        thread::sleep(Duration::from_millis(5));
    }
}
