//! The module, its configuration, and test data.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use tempfile::TempDir;

/// As in docs/openssl.md.
const CONFIGURATION: &str = "
openssl_conf = openssl_init
config_diagnostics = 1

[openssl_init]
providers = provider_sect
alg_section = algorithm_sect

[provider_sect]
default = default_sect
vc4 = vc4_sect

[default_sect]
activate = 1

[vc4_sect]
activate = 1

[algorithm_sect]
default_properties = ?provider=vc4
";

/// Holds the module, two configurations, and a test's files.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let module = env::current_exe().unwrap().with_file_name("libvc4.so");
        assert!(module.exists(), "{} is missing", module.display());
        std::os::unix::fs::symlink(module, folder.path("vc4.so")).unwrap();
        folder.write("vc4.cnf", CONFIGURATION);
        folder.write("plain.cnf", "");
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, data: impl AsRef<[u8]>) {
        fs::write(self.path(name), data).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs `program` here, with the provider preferred if there is a `device`.
    pub(crate) fn command(&self, program: impl Into<PathBuf>, device: Option<&str>) -> Command {
        let mut command = Command::new(program.into());
        command
            .current_dir(self.0.path())
            .env("OPENSSL_MODULES", self.0.path())
            .env("OPENSSL_CONF", device.map_or("plain.cnf", |_| "vc4.cnf"))
            .env("VC4_CRYPTO_DEVICE", device.unwrap_or("emulator"))
            .env("VC4_CRYPTO_STATS", "1");
        command
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stats {
    pub(crate) launches: u64,
    pub(crate) gpu_bytes: u64,
    pub(crate) cpu_bytes: u64,
}

impl Stats {
    /// From the one line that the provider prints at teardown.
    pub(crate) fn printed(output: &Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(stderr.matches("launches=").count(), 1, "{stderr}");
        let field = |name| {
            let mut values = stderr
                .split_whitespace()
                .filter_map(|word| word.strip_prefix(name));
            values.next().unwrap().parse().unwrap()
        };
        Self {
            launches: field("launches="),
            gpu_bytes: field("gpu_bytes="),
            cpu_bytes: field("cpu_bytes="),
        }
    }

    #[track_caller]
    pub(crate) fn assert_gpu_only(self) {
        assert!(
            self.launches > 0 && self.gpu_bytes > 0 && self.cpu_bytes == 0,
            "{self:?}"
        );
    }

    #[track_caller]
    pub(crate) fn assert_cpu_only(self) {
        assert!(
            self.launches == 0 && self.gpu_bytes == 0 && self.cpu_bytes > 0,
            "{self:?}"
        );
    }
}

#[track_caller]
pub(crate) fn assert_success(output: &Output) {
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(
        output.status.success(),
        "{}\n{stdout:.3000}\n{stderr}",
        output.status
    );
}

/// Bytes that depend on `len` alone.
pub(crate) fn data(len: usize) -> Vec<u8> {
    let mut data = vec![0; len];
    ChaCha8Rng::seed_from_u64(len as u64).fill_bytes(&mut data);
    data
}
