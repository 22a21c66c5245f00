//! The kernel's structures and request numbers, for processes of both word sizes.
//!
//! `cargo xtask bindings` makes them from ioctls.h. They are committed, so users need no libclang.

use bytemuck::{Pod, Zeroable};

#[allow(dead_code, unreachable_pub)]
#[rustfmt::skip]
mod arm32;
#[allow(dead_code, unreachable_pub)]
#[rustfmt::skip]
mod arm64;

// The generated files assert each size and offset. These are the same for both word sizes.
#[cfg_attr(not(target_os = "linux"), allow(unused_imports))]
pub(in crate::v3d) use arm64::{
    BUFFER_SYNC, BufferSync, DrmClosing, DrmImport, HEAP_ALLOCATE, HeapAllocation,
    READ_WRITE_CLOSE_ON_EXEC, SYNC_END, SYNC_READ, SYNC_WRITE, VCSM_ALLOCATE, VCSM_IMPORT,
    Vc4Creation, Vc4MapOffset, Vc4Parameter, Vc4ShaderCreation, Vc4Submission, Vc4Surface, Vc4Wait,
    VcsmAllocation, VcsmImport,
};
// Each number holds the size of its structure.
const _: () = assert!(arm32::VCSM_ALLOCATE == VCSM_ALLOCATE && arm32::VCSM_IMPORT == VCSM_IMPORT);
const _: () = assert!(arm32::HEAP_ALLOCATE == HEAP_ALLOCATE && arm32::BUFFER_SYNC == BUFFER_SYNC);

/// The number follows the process: a 64-bit kernel wants the 32-bit one from a 32-bit program.
pub(super) const fn vcio_property(pointer_bits: u32) -> u32 {
    match pointer_bits {
        32 => arm32::VCIO_PROPERTY,
        _ => arm64::VCIO_PROPERTY,
    }
}

/// The argument of one of the render node's ioctls.
pub(in crate::v3d) trait DrmRequest: Pod {
    const NUMBER: u32;
}

macro_rules! drm_requests {
    ($($structure:ident: $number:ident),*) => {$(
        const _: () = assert!(arm32::$number == arm64::$number);
        // SAFETY: it holds only integers.
        unsafe impl Zeroable for $structure {}
        // SAFETY: it holds only integers, and ioctls.h names each byte between and after them.
        unsafe impl Pod for $structure {}
        impl DrmRequest for $structure {
            const NUMBER: u32 = arm64::$number;
        }
    )*};
}

drm_requests!(
    DrmClosing: DRM_CLOSE,
    DrmImport: DRM_IMPORT,
    Vc4Submission: VC4_SUBMIT,
    Vc4Wait: VC4_WAIT,
    Vc4Creation: VC4_CREATE,
    Vc4MapOffset: VC4_MAP_OFFSET,
    Vc4ShaderCreation: VC4_CREATE_SHADER,
    Vc4Parameter: VC4_PARAMETER
);
