//! The boards and systems that can be emulated.

/// A kind of computer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// Pi 1 B+, with a BCM2835.
    Pi1,
    /// Zero W, with a BCM2835.
    Zero,
    /// Pi 2 B version 1.1, with a BCM2836.
    Pi2,
    /// Pi 3 B, with a BCM2837.
    Pi3,
    /// Zero 2 W, with a BCM2837.
    Zero2,
    /// Pi 4 B, which has another GPU.
    Pi4,
    /// Pi 5, which has another GPU.
    Pi5,
    /// A computer without a device tree.
    Pc,
}

/// How the system is configured, and who the user is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setup {
    /// Raspberry Pi OS as it comes, where the vc4 driver owns the GPU; as root.
    Stock,
    /// Without the KMS overlay, so that the firmware owns the GPU; as root.
    FirmwareOwned,
    /// The same, as a member of the group `video`, which has `/dev/vcio` as it does on Bookworm.
    RootFree,
    /// The stock system, as a member of that group and of `render`, like the first user.
    StockUser,
    /// Without the KMS overlay, as a user in no group.
    Unprivileged,
    /// With the KMS overlay but without the vc4 driver; as root.
    DriverMissing,
    /// A mainline kernel, which has no `/dev/vcio`; as root.
    Mainline,
    /// As `StockUser`, on a current Trixie, which gives `/dev/vcio` to root alone.
    TrixieUser,
    /// The same, without the KMS overlay.
    TrixieUserWithoutKms,
    /// The vc4 driver is loaded but did not start, so its runtime status is `unsupported`; as root.
    DriverUnbound,
    /// Switching the GPU's power has failed before, so its runtime status is `error`; as root.
    PowerError,
    /// The stock system, as a user in no group.
    StockGuest,
}

/// What the firmware's enable tag does, which no source settles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EnableTag {
    /// It switches the power, and answers 0.
    #[default]
    Switches,
    /// It counts its callers, and answers `0x80000000` to all but the first on and the last off.
    Counts,
    /// It answers `0x80000000` and does nothing, and so does the execute tag.
    Refuses,
}

/// What sets one board apart.
pub(super) struct Facts {
    pub(super) name: &'static str,
    pub(super) compatible: &'static str,
    pub(super) chip: u32,
    pub(super) revision: u32,
    pub(super) memory: u32,
}

impl Model {
    pub(super) fn facts(self) -> Facts {
        let (name, compatible, chip, revision, mebibytes) = match self {
            Self::Pi1 => ("Model B Plus Rev 1.2", "model-b-plus", 2835, 0x10, 512),
            Self::Zero => ("Zero W Rev 1.1", "model-zero-w", 2835, 0x90_00c1, 512),
            Self::Pi2 => ("2 Model B Rev 1.1", "2-model-b", 2836, 0xa0_1041, 1024),
            Self::Pi3 => ("3 Model B Rev 1.2", "3-model-b", 2837, 0xa0_2082, 1024),
            Self::Zero2 => ("Zero 2 W Rev 1.0", "model-zero-2-w", 2837, 0x90_2120, 512),
            Self::Pi4 => ("4 Model B Rev 1.1", "4-model-b", 2711, 0xa0_3111, 1024),
            Self::Pi5 => ("5 Model B Rev 1.0", "5-model-b", 2712, 0xc0_4170, 1024),
            Self::Pc => ("", "", 0, 0, 1024),
        };
        Facts {
            name,
            compatible,
            chip,
            revision,
            memory: mebibytes << 20,
        }
    }

    pub(super) fn has_videocore_iv(self) -> bool {
        (2835..=2837).contains(&self.facts().chip)
    }

    /// Only there does the ARM see memory through the GPU's L2 cache.
    pub(super) fn is_bcm2835(self) -> bool {
        self.facts().chip == 2835
    }

    pub(super) fn pointer_bits(self) -> u32 {
        if matches!(self.facts().chip, 2835 | 2836) {
            32
        } else {
            64
        }
    }

    pub(super) fn v3d_base(self) -> u32 {
        self.peripheral_base() + 0xC0_0000
    }

    pub(super) fn peripheral_base(self) -> u32 {
        if self.is_bcm2835() {
            0x2000_0000
        } else {
            0x3F00_0000
        }
    }
}

impl Setup {
    pub(super) fn is_root(self) -> bool {
        self.may_open_mailbox() && !matches!(self, Self::RootFree | Self::StockUser)
    }

    pub(super) fn may_open_mailbox(self) -> bool {
        !matches!(
            self,
            Self::Unprivileged | Self::StockGuest | Self::TrixieUser | Self::TrixieUserWithoutKms
        )
    }

    /// Whether the device tree takes the GPU away from the firmware.
    pub(super) fn has_v3d_node(self) -> bool {
        !matches!(
            self,
            Self::FirmwareOwned | Self::RootFree | Self::Unprivileged | Self::TrixieUserWithoutKms
        )
    }

    pub(super) fn has_vc4_driver(self) -> bool {
        self.has_v3d_node() && self != Self::DriverMissing
    }

    pub(super) fn has_render_node(self) -> bool {
        self.has_vc4_driver() && self != Self::DriverUnbound
    }
}
