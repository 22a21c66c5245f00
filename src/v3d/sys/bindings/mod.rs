//! The kernel's structures and request numbers, for processes of both word sizes.

#[allow(dead_code, unreachable_pub)]
#[rustfmt::skip]
mod arm32;
#[allow(dead_code, unreachable_pub)]
#[rustfmt::skip]
mod arm64;

// The generated files assert each size and offset. These are the same for both word sizes.
pub(in crate::v3d) use arm64::{VCSM_ALLOCATE, VcsmAllocation};
const _: () = assert!(size_of::<arm32::VcsmAllocation>() == size_of::<VcsmAllocation>());
const _: () = assert!(arm32::VCSM_ALLOCATE == VCSM_ALLOCATE);

/// The number follows the process: a 64-bit kernel wants the 32-bit one from a 32-bit program.
pub(super) const fn vcio_property(pointer_bits: u32) -> u32 {
    match pointer_bits {
        32 => arm32::VCIO_PROPERTY,
        _ => arm64::VCIO_PROPERTY,
    }
}
