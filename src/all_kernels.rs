//! What needs the kernels of every cipher.

#[cfg(test)]
mod tests;

use crate::device::Device;
use crate::error::Result;
use crate::kernels::engine::{DRM_PROBE, Kernel, PROBE, Path};
use crate::kernels::{aes, gcm, ghash, rsa};

fn kernels(path: Path) -> Vec<&'static Kernel> {
    match path {
        Path::Direct => direct_kernels().collect(),
        Path::Drm => {
            let lists = [&[&DRM_PROBE], aes::SHADERS, gcm::SHADERS, rsa::SHADERS];
            let shaders = lists.into_iter().flatten();
            shaders.map(|shader| &shader.kernel).collect()
        }
    }
}

fn direct_kernels() -> impl Iterator<Item = &'static Kernel> {
    static OWN: &[&Kernel] = &[&PROBE];
    let lists = [
        OWN,
        aes::KERNELS,
        gcm::KERNELS,
        ghash::KERNELS,
        rsa::KERNELS,
    ];
    let kernels = lists.into_iter().flatten().copied();
    #[cfg(feature = "iso-ciphers")]
    let kernels = kernels.chain(crate::kernels::iso::all(crate::iso::types::KERNELS));
    kernels
}

impl Device {
    /// Runs the known-answer test of every kernel of this device's path, and returns each one's
    /// name and outcome.
    pub fn test_kernels(&self) -> Vec<(&'static str, Result<()>)> {
        let Some(engine) = self.dispatcher().engine() else {
            return Vec::new();
        };
        let outcome = |kernel: &'static Kernel| (kernel.name, engine.test(kernel));
        kernels(engine.path()).into_iter().map(outcome).collect()
    }
}
