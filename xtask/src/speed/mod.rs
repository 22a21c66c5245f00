//! Modelled speeds.

mod measure;
mod model;
mod profile;
mod table;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Prints the modelled speed of the GPU, launches included.
    Model(model::Options),
    /// Shows where the slots of a row or a kernel go.
    Profile(profile::Options),
}

pub(crate) fn run(command: &Command) -> Result<()> {
    match command {
        Command::Model(options) => model::run(options),
        Command::Profile(options) => profile::run(options),
    }
}
