//! Finds out which board this is and who owns its GPU, without opening any device.

use std::{fmt, io};

use super::address::PhysicalAddress;
use super::sys::{self, System};
use super::{Error, Result};

const COMPATIBLE: &str = "/proc/device-tree/compatible";
const RANGES: &str = "/proc/device-tree/soc/ranges";
const V3D_NODE: &str = "/proc/device-tree/soc/v3d@7ec00000";
const V3D_DRIVER: &str = "/sys/bus/platform/drivers/vc4_v3d";
const PERIPHERAL_BUS_BASE: u32 = 0x7E00_0000;

/// A chip that has a VideoCore IV.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Soc {
    /// Pi 1, Zero and Zero W.
    Bcm2835,
    /// Pi 2 up to version 1.1.
    Bcm2836,
    /// Pi 2 version 1.2, Pi 3 and Zero 2 W.
    Bcm2837,
}

impl fmt::Display for Soc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bcm2835 => "BCM2835",
            Self::Bcm2836 => "BCM2836",
            Self::Bcm2837 => "BCM2837",
        })
    }
}

impl Soc {
    pub(crate) fn of_this_board() -> Option<Self> {
        Self::identify(&*sys::native().ok()?).ok()
    }

    pub(super) fn identify(system: &dyn System) -> Result<Self> {
        let names = system
            .read_text(COMPATIBLE)
            .map_err(|error| Error::NotRaspberryPi {
                evidence: format!("{COMPATIBLE}: {error}"),
            })?;
        let soc = Self::from_compatible(&names)?;
        soc.check_ranges(system)?;
        Ok(soc)
    }

    fn from_compatible(names: &str) -> Result<Self> {
        match names
            .split('\0')
            .find_map(|name| name.strip_prefix("brcm,bcm"))
        {
            Some("2835") => Ok(Self::Bcm2835),
            Some("2836") => Ok(Self::Bcm2836),
            Some("2837") => Ok(Self::Bcm2837),
            Some(number) if names.contains("raspberrypi,") => Err(Error::UnsupportedBoard {
                soc: format!("BCM{number}"),
            }),
            _ => Err(Error::NotRaspberryPi {
                evidence: format!("the device tree says {}", names.replace('\0', " ")),
            }),
        }
    }

    /// A wrong base would send register writes into Linux's memory, so two sources must agree.
    fn check_ranges(self, system: &dyn System) -> Result<()> {
        let ranges = system
            .read(RANGES)
            .map_err(Error::during(format!("read {RANGES}")))?;
        let base = self.peripheral_base().0;
        if ranges.starts_with(
            [PERIPHERAL_BUS_BASE, base]
                .map(u32::to_be_bytes)
                .as_flattened(),
        ) {
            return Ok(());
        }
        Err(Error::Unexpected(format!(
            "{RANGES} does not put a {self}'s peripherals at {base:#x}"
        )))
    }

    pub(super) fn peripheral_base(self) -> PhysicalAddress {
        PhysicalAddress(match self {
            Self::Bcm2835 => 0x2000_0000,
            Self::Bcm2836 | Self::Bcm2837 => 0x3F00_0000,
        })
    }

    /// The allocation flags whose alias both sides see alike. Only the BCM2835's ARM sits behind
    /// the GPU's L2 cache.
    pub(super) fn coherent_memory_flags(self) -> u32 {
        const DIRECT: u32 = 0x4;
        const L1_NON_ALLOCATING: u32 = 0xC;
        match self {
            Self::Bcm2835 => L1_NON_ALLOCATING,
            Self::Bcm2836 | Self::Bcm2837 => DIRECT,
        }
    }
}

/// Who powers the GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Firmware,
    /// Linux's vc4 driver, with the device's folder in sysfs. The firmware then refuses to power
    /// the GPU or to launch on it.
    Linux {
        device: String,
    },
}

impl Owner {
    pub(super) fn find(system: &dyn System) -> Result<Self> {
        let bound = if_present(system.list(V3D_DRIVER), V3D_DRIVER)?.unwrap_or_default();
        if let Some(name) = bound.iter().find(|name| name.ends_with(".v3d")) {
            return Ok(Self::Linux {
                device: format!("{V3D_DRIVER}/{name}"),
            });
        }
        let status = format!("{V3D_NODE}/status");
        let enabled = match if_present(system.read_text(&status), &status)? {
            Some(status) => matches!(status.as_str(), "okay" | "ok"),
            None => if_present(system.list(V3D_NODE), V3D_NODE)?.is_some(),
        };
        if enabled {
            Err(Error::NoDriver)
        } else {
            Ok(Self::Firmware)
        }
    }
}

/// Tells a missing file from an unreadable one.
pub(super) fn if_present<T>(outcome: io::Result<T>, path: &str) -> Result<Option<T>> {
    match outcome {
        Ok(content) => Ok(Some(content)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::during(format!("read {path}"))(error)),
    }
}

/// Fails if a process has a DRM device open: nothing would order its jobs against ours.
/// `own` is a descriptor that this process has only for its lock.
pub(super) fn refuse_graphics_clients(system: &dyn System, own: Option<i32>) -> Result<()> {
    let own = own.and_then(|descriptor| {
        let id = system.read_link("/proc/self").ok()?;
        Some(format!("/proc/{id}/fd/{descriptor}"))
    });
    let names = system.list("/proc").map_err(Error::during("list /proc"))?;
    // A process may end during the search, so failures from here on mean nothing.
    let processes = names.iter().filter(|name| name.parse::<u32>().is_ok());
    for id in processes.filter(|id| uses_graphics(system, id, own.as_deref())) {
        let name = system
            .read_text(&format!("/proc/{id}/comm"))
            .unwrap_or_default();
        if !only_keeps_descriptors(id, &name) {
            return Err(Error::GraphicsInUse {
                client: format!("process {id} ({name})"),
            });
        }
    }
    Ok(())
}

/// logind opens the display for a desktop, and stores a copy of the descriptor in systemd. Neither
/// draws. Any other process 1 may, as in a container or an appliance.
fn only_keeps_descriptors(id: &str, name: &str) -> bool {
    matches!((id, name), ("1", "systemd") | (_, "systemd-logind"))
}

fn uses_graphics(system: &dyn System, process: &str, ignored: Option<&str>) -> bool {
    let folder = format!("/proc/{process}/fd");
    system
        .list(&folder)
        .unwrap_or_default()
        .iter()
        .map(|descriptor| format!("{folder}/{descriptor}"))
        .filter(|link| Some(link.as_str()) != ignored)
        .any(|link| {
            let target = system.read_link(&link);
            target.is_ok_and(|target| target.starts_with("/dev/dri/"))
        })
}
