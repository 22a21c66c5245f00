//! A typed launcher for each kernel, over one engine that stages data and launches.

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
