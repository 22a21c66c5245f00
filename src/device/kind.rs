//! Choosing a device by name.

use std::str::FromStr;
use std::{env, fmt};

use crate::dispatch::Gains;
use crate::error::{Error, Result};
use crate::kernels::engine::Path;
use crate::v3d::Soc;

const VARIABLE: &str = "VC4_CRYPTO_DEVICE";

/// A kind of [`Device`](crate::Device). It parses from and prints as `auto`, `gpu`, `cpu`,
/// `emulator` or `emulator-auto`.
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
    /// As `Auto`, on an emulated Zero, which is the kind of board that gains most. Needs the
    /// `emulator` feature.
    EmulatorAuto,
}

impl DeviceKind {
    /// The kind that `VC4_CRYPTO_DEVICE` names, or `Auto` if that variable is unset.
    pub fn from_env() -> Result<Self> {
        env::var_os(VARIABLE).map_or(Ok(Self::Auto), |name| name.to_string_lossy().parse())
    }

    /// The most that a device of this kind could [gain](crate::Device::gains) on this machine, or
    /// `None` if it would have no GPU. This opens nothing.
    pub fn gains(self) -> Option<Gains> {
        let soc = match self {
            Self::Auto | Self::Gpu => Soc::of_this_board()?,
            Self::Cpu => return None,
            Self::Emulator => Soc::Bcm2837,
            Self::EmulatorAuto => Soc::Bcm2835,
        };
        Some(Gains::on(soc, Path::Direct))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Emulator => "emulator",
            Self::EmulatorAuto => "emulator-auto",
        }
    }
}

impl FromStr for DeviceKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [
            Self::Auto,
            Self::Gpu,
            Self::Cpu,
            Self::Emulator,
            Self::EmulatorAuto,
        ]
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
