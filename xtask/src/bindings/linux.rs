//! The driver's ioctls, as 32-bit and 64-bit ARM processes see them.

use anyhow::Result;
use bindgen::callbacks::{AttributeInfo, ParseCallbacks};

use super::generate;
use crate::generated::File;

const FOLDER: &str = "src/v3d/sys/bindings";
const TARGETS: [(&str, &str); 2] = [
    ("arm32", "arm-linux-gnueabihf"),
    ("arm64", "aarch64-linux-gnu"),
];

pub(super) fn files() -> Result<Vec<File>> {
    let bind = |(name, target)| {
        let builder = bindgen::builder()
            .clang_arg(format!("--target={target}"))
            .allowlist_file(".*/ioctls.h")
            .blocklist_item("READS|WRITES")
            .derive_default(true)
            .parse_callbacks(Box::new(ArmAlignment));
        generate(
            builder,
            &format!("{FOLDER}/ioctls.h"),
            &format!("{FOLDER}/{name}.rs"),
        )
    };
    TARGETS.into_iter().map(bind).collect()
}

/// Keeps the layout assertions true on hosts that align a `u64` to 4 bytes.
#[derive(Debug)]
struct ArmAlignment;

impl ParseCallbacks for ArmAlignment {
    fn add_attributes(&self, structure: &AttributeInfo<'_>) -> Vec<String> {
        match structure.name {
            // These hold no `u64`.
            "DrmClosing" | "DrmImport" | "Vc4Creation" | "Vc4Surface" => Vec::new(),
            _ => vec!["#[repr(align(8))]".into()],
        }
    }
}
