//! The source of each listed cipher's kernels. This is a module of build.rs and of xtask, not of
//! the library.

use std::path::Path;

macro_rules! ciphers {
    ($($folder:ident::$cipher:ident in $slicing:ident $types:tt)*) => {
        const CIPHERS: &[(&str, &str)] = &[$((stringify!($folder), stringify!($slicing))),*];
    };
}
include!("list.rs");

/// Each kernel's name and source. `iso_FOLDER_MODE` joins a cipher's steps to
/// `shaders/iso/MODE.qinc`. `root` is the crate's folder.
pub(crate) fn all(root: &Path) -> Vec<(String, String)> {
    let include = |file: String| format!(".include \"{}\"\n", root.join(file).display());
    let shared = include("shaders/iso/sequences.qinc".into());
    let mut sources = vec![("iso_sequences".into(), shared)];
    for &(folder, slicing) in CIPHERS {
        let flag = |name: &str| {
            let (flag, value) = (name.to_uppercase(), u8::from(name == slicing));
            format!(".const {flag}, {value}\n")
        };
        let cipher = ["Columns", "Halves", "Words"].map(flag).concat()
            + &include(format!("src/iso/{folder}/generated/steps.qinc"));
        let modes = ["ecb", "cbc", "ctr"].into_iter();
        for mode in modes.chain((slicing == "Columns").then_some("xts")) {
            let source = cipher.clone() + &include(format!("shaders/iso/{mode}.qinc"));
            sources.push((format!("iso_{folder}_{mode}"), source));
        }
    }
    sources
}
