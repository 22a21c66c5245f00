//! Archives and Debian packages of `vc4crypt` and the OpenSSL provider.

mod build;
mod contents;
mod debian;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

const PROGRAM: &str = "vc4crypt";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Where to write them.
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Only for this architecture.
    #[arg(long)]
    arch: Option<Arch>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Arch {
    /// 32-bit Raspberry Pi OS, on any board.
    Armhf,
    /// 64-bit Raspberry Pi OS.
    Arm64,
}

impl Arch {
    fn name(self) -> &'static str {
        match self {
            Self::Armhf => "armhf",
            Self::Arm64 => "arm64",
        }
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let out = &options.out;
    fs::create_dir_all(out).with_context(|| format!("cannot create {}", out.display()))?;
    let all = Arch::value_variants().iter().copied();
    for arch in all.filter(|&arch| options.arch.is_none_or(|only| only == arch)) {
        let binaries = build::binaries(arch)?;
        let stem = format!("{PROGRAM}_{}_{}", version(), arch.name());
        let scratch = tempfile::tempdir()?;
        let prefix = scratch.path().join(&stem);
        contents::lay_out(&prefix, &binaries)?;

        let [archive, package] = ["tar.gz", "deb"].map(|kind| out.join(format!("{stem}.{kind}")));
        output_of(
            Command::new("tar")
                .args([
                    "--owner=0",
                    "--group=0",
                    "--sort=name",
                    "--force-local",
                    "-czf",
                ])
                .args([&archive, Path::new("-C"), scratch.path(), Path::new(&stem)]),
        )?;
        debian::pack(&prefix, arch, &binaries, &package)?;
        println!("{}\n{}", archive.display(), package.display());
    }
    Ok(())
}

fn version() -> String {
    let command = vc4_tools::command_line();
    command.get_version().expect("it has --version").to_owned()
}

fn workspace() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is in the workspace")
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
