//! Maintenance commands, run as `cargo xtask`.

mod aes;
mod bindings;
mod calibrate;
mod generated;
mod speed;

use anyhow::Result;
use clap::Parser;

/// Maintenance commands for vc4-crypto.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Writes the generated parts of the kernels into shaders/generated and src/kernels.
    Generate(generated::Options),
    /// Searches for a way to pack one block of the AES kernels into words.
    Schedule(aes::ScheduleOptions),
    /// Writes the bindings to the kernel's and OpenSSL's C interfaces (needs libclang).
    Bindings(generated::Options),
    /// Shows the timing model beside measurements of real boards.
    Calibrate(calibrate::Options),
    #[command(flatten)]
    Speed(speed::Command),
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Generate(options) => options.apply(aes::files()?),
        Command::Schedule(options) => aes::schedule(&options),
        Command::Bindings(options) => options.apply(bindings::files()?),
        Command::Calibrate(options) => calibrate::run(&options),
        Command::Speed(command) => speed::run(&command),
    }
}
