//! The code of `vc4crypt`, which the examples of `vc4-crypto` share. It has no stable interface.
//!
//! To learn how `vc4-crypto` is used, read `cipher.rs`. Most other modules keep the
//! user's secrets and files safe.

mod access;
mod args;
mod certificate;
mod chunked;
mod cipher;
mod commands;
mod damage;
mod doctor;
mod envelope;
mod failure;
mod feed;
mod header;
mod input;
mod losses;
mod output;
mod recipients;
mod report;
mod restore;
mod secret;
mod signals;
mod staged;
mod terminal;
#[cfg(test)]
mod tests;
mod unlock;
mod verify;

use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, Parser};

use crate::args::Args;

static NAME: OnceLock<&str> = OnceLock::new();

/// Runs the program on this process's arguments. Its help and messages call it `name`.
pub fn main(name: &'static str) -> ExitCode {
    NAME.get_or_init(|| name);
    commands::run(&Args::parse()).unwrap_or_else(|failure| {
        report::say(format_args!("error: {failure}"));
        failure.exit_code()
    })
}

/// Runs the doctor alone on this process's arguments.
pub fn doctor_main() -> ExitCode {
    doctor::run(&doctor::Arguments::parse())
}

/// The definition of the command line, for manual pages and shell completions.
pub fn command_line() -> clap::Command {
    Args::command()
}

fn program_name() -> &'static str {
    NAME.get().unwrap_or(&"vc4crypt")
}
