//! The launchers of the DRM path, whose kernels are fragment shaders.

use super::engine::{DRM_PROBE, Kernel};

static KERNELS: &[&[&Kernel]] = &[
    // The engine's own.
    &[&DRM_PROBE.kernel],
];

pub(crate) fn kernels() -> impl Iterator<Item = &'static Kernel> {
    KERNELS.iter().copied().flatten().copied()
}
