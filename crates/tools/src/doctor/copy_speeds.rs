//! The speeds of copies that the end-to-end model takes, in MB/s. `cargo xtask` includes this file.
//!
//! They are tinymembench's, from ThomasKaiser/sbc-bench, `results/`.

#[derive(Clone, Copy)]
pub(crate) struct CopySpeeds {
    /// `memcpy`.
    pub(crate) into_gpu: f64,
    /// VFP loads from the framebuffer, which is uncached like the GPU's memory.
    pub(crate) out_of_gpu: f64,
}

pub(crate) const PI_1: CopySpeeds = speeds(355.0, 164.0);
pub(crate) const ZERO: CopySpeeds = speeds(426.0, 213.0);
pub(crate) const PI_2: CopySpeeds = speeds(1003.0, 291.0);
pub(crate) const ZERO_2: CopySpeeds = speeds(1296.0, 434.0);
pub(crate) const PI_3: CopySpeeds = speeds(1118.0, 406.0);

const fn speeds(into_gpu: f64, out_of_gpu: f64) -> CopySpeeds {
    CopySpeeds {
        into_gpu,
        out_of_gpu,
    }
}
