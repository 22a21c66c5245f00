//! The GPU and the ARM see one memory at different addresses.

use std::fmt;

/// The top two bits of a bus address choose how the GPU caches the access.
const ALIAS_BITS: u32 = 0xC000_0000;

/// An address as the QPUs and the firmware see it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BusAddress(pub(super) u32);

impl BusAddress {
    /// Stands in on the DRM path, where only Linux knows a buffer's address.
    pub(super) const HIDDEN: Self = Self(0);

    /// The value to pass to a QPU.
    pub const fn get(self) -> u32 {
        self.0
    }

    /// The address `bytes` further on.
    ///
    /// # Panics
    /// If that lies outside the 32-bit address space.
    #[must_use]
    pub fn offset(self, bytes: usize) -> Self {
        let sum = u32::try_from(bytes)
            .ok()
            .and_then(|bytes| self.0.checked_add(bytes));
        Self(sum.expect("bus address overflow"))
    }

    pub(super) fn physical(self) -> PhysicalAddress {
        PhysicalAddress(self.0 & !ALIAS_BITS)
    }
}

impl fmt::Debug for BusAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BusAddress({:#010x})", self.0)
    }
}

/// An address as the ARM sees it, and so an offset into `/dev/mem`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PhysicalAddress(pub(super) u32);
