//! Launchers of the kernels that build.rs makes from shaders/iso and a cipher's steps.

mod keys;
mod launchers;
pub(crate) mod self_tests;
mod xts;

pub(crate) use self::keys::{AnyCipher, Keys, Shapes};
use super::engine::Kernel;

/// A published vector.
pub(crate) struct KnownAnswer {
    pub(crate) key: &'static [u8],
    pub(crate) plaintext: &'static [u8],
    pub(crate) ciphertext: &'static [u8],
}

/// The kernels of one cipher, for all of its key sizes and both directions. It must be a `static`.
pub(crate) struct Kernels {
    pub(crate) ecb: Kernel,
    pub(crate) cbc: Kernel,
    pub(crate) ctr: Kernel,
    /// For 128-bit blocks.
    pub(crate) xts: Option<Kernel>,
    pub(crate) known_answer: KnownAnswer,
    pub(crate) expand: fn(&[u8]) -> Box<dyn AnyCipher>,
    pub(crate) shapes: Shapes,
}

/// The kernels of these ciphers, and the one that they share.
pub(crate) fn all(ciphers: &[&'static Kernels]) -> impl Iterator<Item = &'static Kernel> {
    let own = |&kernels: &&'static Kernels| {
        let of_all = [&kernels.ecb, &kernels.cbc, &kernels.ctr];
        of_all.into_iter().chain(&kernels.xts)
    };
    ciphers.iter().flat_map(own).chain([&xts::SEQUENCES])
}

/// The value of the static `$own`, which holds the kernels that build.rs made for a folder.
macro_rules! kernels {
    ($folder:ident in Columns, $own:ident, $($rest:tt)*) => {
        kernels!(@all $folder, $own, 16, Some(kernels!(@one $folder, $own, 16, xts)), $($rest)*)
    };
    ($folder:ident in $slicing:ident, $own:ident, $($rest:tt)*) => {
        kernels!(@all $folder, $own, 8, None, $($rest)*)
    };
    (@all $folder:ident, $own:ident, $block:literal, $xts:expr, $answer:expr, $expand:expr) => {
        crate::kernels::iso::Kernels {
            ecb: kernels!(@one $folder, $own, $block, ecb),
            cbc: kernels!(@one $folder, $own, $block, cbc),
            ctr: kernels!(@one $folder, $own, $block, ctr),
            xts: $xts,
            known_answer: $answer,
            expand: $expand,
            shapes: crate::kernels::iso::Shapes::new(),
        }
    };
    (@one $folder:ident, $own:ident, $block:literal, $mode:ident) => {
        crate::kernels::engine::Kernel {
            name: concat!(stringify!($folder), "-", stringify!($mode)),
            code: &include!(concat!(
                env!("OUT_DIR"), "/iso_", stringify!($folder), "_", stringify!($mode), ".rs"
            )),
            self_test: |engine| {
                crate::kernels::iso::self_tests::SelfTest::<$block>::new(engine, &$own).$mode()
            },
        }
    };
}
pub(crate) use kernels;
