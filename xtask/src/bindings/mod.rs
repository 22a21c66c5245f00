//! Rust declarations of C interfaces, made by bindgen. Each interface has a module of its own.

mod linux;
mod openssl;

use std::path::Path;

use anyhow::{Context, Result};

use crate::generated::{File, workspace_root};

pub(crate) fn files() -> Result<Vec<File>> {
    Ok([linux::files()?, openssl::files()?].concat())
}

/// Runs `builder` over `header`, for the file `output`. Both paths start at the workspace root.
fn generate(builder: bindgen::Builder, header: &str, output: &str) -> Result<File> {
    let bindings = builder
        .header(workspace_root().join(header).to_string_lossy())
        .disable_header_comment()
        .generate_comments(false)
        .generate()
        .with_context(|| format!("running bindgen on {header}"))?;
    Ok(File {
        path: Path::new(output).into(),
        text: format!(
            "// Generated from {header} by `cargo xtask bindings`. Do not edit.\n\n{bindings}"
        ),
    })
}
