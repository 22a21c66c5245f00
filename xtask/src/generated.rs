//! Generated files are committed, so that users need none of the generators.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The content that a committed file should have.
#[derive(Clone)]
pub(crate) struct File {
    /// Relative to the workspace root.
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Write nothing, and fail if a committed file is stale.
    #[arg(long)]
    pub(crate) check: bool,
}

impl Options {
    /// Brings the files up to date, or names the stale ones under `--check`.
    pub(crate) fn apply(&self, files: Vec<File>) -> Result<()> {
        let mut stale = Vec::new();
        for File { path, text } in files {
            let target = workspace_root().join(&path);
            if fs::read_to_string(&target).is_ok_and(|current| current == text) {
                continue;
            }
            if self.check {
                stale.push(path.display().to_string());
                continue;
            }
            if let Some(folder) = target.parent() {
                fs::create_dir_all(folder)?;
            }
            fs::write(&target, text).with_context(|| format!("writing {}", path.display()))?;
            println!("wrote {}", path.display());
        }
        ensure!(
            stale.is_empty(),
            "stale: {}; run this command without --check and commit the result",
            stale.join(", ")
        );
        Ok(())
    }
}

pub(crate) fn workspace_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}
