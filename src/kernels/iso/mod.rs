//! Launchers of the kernels that build.rs makes from shaders/iso and a cipher's steps.

mod keys;
mod launchers;

pub(crate) use self::keys::{AnyCipher, Keys};

/// A published vector.
pub(crate) struct KnownAnswer {
    pub(crate) key: &'static [u8],
    pub(crate) plaintext: &'static [u8],
    pub(crate) ciphertext: &'static [u8],
}

/// The kernels of one cipher. It must be a `static`.
pub(crate) struct Kernels {
    pub(crate) known_answer: KnownAnswer,
    pub(crate) expand: fn(&[u8]) -> Box<dyn AnyCipher>,
}

macro_rules! kernels {
    ($folder:ident in $slicing:ident, $own:ident, $known_answer:expr, $expand:expr) => {
        Kernels {
            known_answer: $known_answer,
            expand: $expand,
        }
    };
}
pub(crate) use kernels;
