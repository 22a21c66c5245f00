//! Maintenance commands, run as `cargo xtask`.

mod aes;
#[cfg(feature = "full")]
mod bindings;
#[cfg(feature = "full")]
mod calibrate;
#[path = "../../src/circuit/mod.rs"]
#[allow(dead_code, reason = "key schedules use more")]
mod circuit;
#[cfg(feature = "full")]
mod dist;
mod generated;
mod iso;
mod plans;
#[cfg(feature = "full")]
mod speed;
mod wire;

use anyhow::Result;
use clap::Parser;

/// Maintenance commands for vc4-crypto.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Writes the generated parts of the kernels into shaders/generated and src.
    Generate(generated::Options),
    /// Counts the operations, registers and words of a cipher's blocks.
    Count(plans::Selection),
    /// Packs a cipher's blocks into words, and writes its generated files.
    Schedule(plans::ScheduleOptions),
    /// Writes the bindings to the kernel's and OpenSSL's C interfaces (needs libclang).
    #[cfg(feature = "full")]
    Bindings(generated::Options),
    /// Shows the timing model beside measurements of real boards.
    #[cfg(feature = "full")]
    Calibrate(calibrate::Options),
    /// Writes archives and Debian packages for the Raspberry Pi (needs .ci/cross-tools).
    #[cfg(feature = "full")]
    Dist(dist::Options),
    #[command(flatten)]
    #[cfg(feature = "full")]
    Speed(speed::Command),
}

fn blocks() -> Vec<plans::Planned> {
    aes::blocks().into_iter().chain(iso::blocks()).collect()
}

/// The generated files of the ciphers that are `wanted`.
fn files(wanted: impl Fn(&str) -> bool) -> Result<Vec<generated::File>> {
    let mut files = iso::files(&wanted)?;
    if wanted(aes::GROUP) {
        files.extend(aes::files()?);
    }
    Ok(files)
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Generate(options) => options.apply(files(|_| true)?),
        Command::Count(selection) => plans::count(&selection, blocks()),
        Command::Schedule(options) => {
            plans::plan(&options, blocks())?;
            let files = files(|group| group == options.selection.group)?;
            generated::Options { check: false }.apply(files)
        }
        #[cfg(feature = "full")]
        Command::Bindings(options) => options.apply(bindings::files()?),
        #[cfg(feature = "full")]
        Command::Calibrate(options) => calibrate::run(&options),
        #[cfg(feature = "full")]
        Command::Dist(options) => dist::run(&options),
        #[cfg(feature = "full")]
        Command::Speed(command) => speed::run(&command),
    }
}
