//! A typed launcher for each kernel, over one engine that stages data and launches.

/// The words that build.rs assembled from `shaders/NAME.qasm`, as a `&[u64]`.
macro_rules! shader {
    ($name:literal) => {
        &include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"))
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
