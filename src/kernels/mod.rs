//! A typed launcher for each kernel, over one engine that stages data and launches.
//!
//! The kernels keep to Broadcom's reference guide and to the restrictions of `vc4-qasm`. What they
//! rely on beyond that needs a *witness*, which is a test, a report or a shipped program that does
//! the same on a board. Whatever has none belongs in docs/hardware.md, with a test in the doctor.
//! No kernel uses vertical DMA stores, because nobody has timed them.
//!
//! | Behaviour | Used by | Witness |
//! | --- | --- | --- |
//! | Stores from any of the 64 VPM rows | All | Idein/py-videocore `tests/test_dma.py`; sgemm |
//! | A store of a few words of a row | GHASH, `job_exit` | OpenVG; HEVC |
//! | Vertical VPM writes, then a store of 16 rows, under the mutex | AES | JimmyKenMerchant/RaspberryPi `v3d_test/v3d.qasm` |
//! | The gap is one register for all QPUs, so it is set under the mutex | AES, GCM, RSA | PIton |
//! | Starting a store waits for the QPU's queued VPM writes | All | maazl/vc4asm issue 9; HEVC |
//! | Reading a VPM row waits for them too | `job_exit` | OpenVG (`empty_vpm_fifo` in `vg_util_4.qinc`); GPU_FFT `qasm/gpu_fft.qinc` |
//! | Each QPU has its own VPM set-ups, and may write rows while another's store runs | AES, `job_exit` | GPU_FFT `qasm/gpu_fft.qinc` |
//! | Twelve QPUs run at once and meet by semaphore; one raises the interrupt | All | sgemm; maazl/vc4asm `test/rpi_shader.qasm` |
//! | A branch adds a register to a relative target; its target is another branch | AES, GCM, RSA | GPU_FFT `qasm/gpu_fft.qinc`; Addendum; maazl/vc4asm `sample/hello_fft/qasm/gpu_fft_64k.qasm` |
//! | Semaphore operations in delay slots | All | GPU_FFT `qasm/gpu_fft.qinc`; sgemm |
//! | `vw_wait`, DMA set-ups and `vw_addr` in delay slots and on the mul pipe | AES | HEVC |
//! | `r5rep` of a rotated value, read by the next word | GHASH, AES | PIton; sgemm |
//! | A word reads r5 and writes it | All but the probe | HEVC; OpenVG |
//! | A write to `r5rep` sets the flags | AES, RSA | OpenVG |
//! | `r5quad` spreads elements 0, 4, 8 and 12 | RSA, AES | Addendum; PIton |
//! | `unif_addr` written beside a TMU load | AES | sgemm |
//! | At most four requests on each TMU, on both at once | All | Addendum; PIton |
//! | Halves and bytes of regfile A as `mul24` factors and shift operands | RSA, AES | HEVC; Idein/py-videocore `tests/test_packunpack.py` |
//! | Writing one half of a register keeps the other | RSA | HEVC |
//! | Shift counts use five bits | AES, GCM | doe300/VC4C `src/asm/OpCodes.h` |
//! | `shl` sets C to the last bit shifted out | GHASH | Addendum; doe300/VC4C `src/asm/OpCodes.cpp` |
//!
//! | Name | Source |
//! | --- | --- |
//! | Addendum | maazl/vc4asm, `doc/VideoCoreIV-addendum.html` |
//! | GPU_FFT | raspberrypi/userland, `host_applications/linux/apps/hello_pi/hello_fft` |
//! | HEVC | jc-kynesim/rpi-ffmpeg, `libavcodec/rpi_hevc_shader.qasm` |
//! | OpenVG | Broadcom's `vg_tess_fill_4.qasm` and `vg_tess_stroke_4.qasm` in bieltv3/brcm_android_ICS_graphics_stack, written for the same core in another chip |
//! | PIton | foxboxxx/PIton, `README.md` and `tools/probes.py`, run on a Pi Zero W |
//! | sgemm | Idein/py-videocore, `examples/sgemm.py` |

/// The words that build.rs assembled from `shaders/NAME.qasm`, as a `&[u64]`.
macro_rules! shader {
    ($name:literal) => {
        &include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
    };
}

/// The `Shader` of `shaders/drm/NAME.qasm`, given its known-answer test.
macro_rules! fragment_shader {
    ($name:literal, $self_test:expr) => {
        $crate::kernels::engine::Shader {
            kernel: $crate::kernels::engine::Kernel {
                name: concat!("drm/", $name),
                code: &include!(concat!(env!("OUT_DIR"), "/drm/", $name, ".rs")),
                self_test: $self_test,
            },
            uniforms: {
                use $crate::kernels::engine::Declared as Uniform;
                &include!(concat!(env!("OUT_DIR"), "/drm/", $name, ".uniforms.rs"))
            },
        }
    };
}

pub(crate) mod aes;
pub(crate) mod engine;
mod frames;
pub(crate) mod gcm;
pub(crate) mod ghash;
#[cfg(feature = "iso-ciphers")]
pub(crate) mod iso;
pub(crate) mod rsa;
pub(crate) mod runs;
