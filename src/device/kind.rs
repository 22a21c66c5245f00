//! Choosing a device by name.

use std::str::FromStr;
use std::{env, fmt};

use crate::error::{Error, Result};

const VARIABLE: &str = "VC4_CRYPTO_DEVICE";

/// A kind of [`Device`](crate::Device). It parses from and prints as `auto`, `gpu`, `cpu` or
/// `emulator`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The GPU with the CPU as its fallback, or the CPU alone while the GPU cannot be opened.
    /// Without the `cpu-fallback` feature, this is the same as `Gpu`.
    #[default]
    Auto,
    /// The board's GPU, strictly.
    Gpu,
    /// The CPU alone. Needs the `cpu-fallback` feature.
    Cpu,
    /// An emulated GPU, strictly. Needs the `emulator` feature.
    Emulator,
}

impl DeviceKind {
    /// The kind that `VC4_CRYPTO_DEVICE` names, or `Auto` if that variable is unset.
    pub fn from_env() -> Result<Self> {
        env::var_os(VARIABLE).map_or(Ok(Self::Auto), |name| name.to_string_lossy().parse())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Emulator => "emulator",
        }
    }
}

impl FromStr for DeviceKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Auto, Self::Gpu, Self::Cpu, Self::Emulator]
            .into_iter()
            .find(|kind| kind.name() == name)
            .ok_or_else(|| Error::UnknownDevice {
                name: name.to_owned(),
            })
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
