//! Modelled speeds: of the GPU alone, and end to end on each board.

mod boards;
mod ciphers;
mod count;
mod data;
mod end_to_end;
mod measure;
mod model;
mod performance;
mod plot;
mod profile;
mod provider;
mod published;
mod report;
mod sensitivity;
mod steps;
mod table;
mod threads;
mod timeline;
mod work;

use anyhow::Result;

use crate::generated;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Prints the modelled speed of the GPU, launches included, or of whole calls on a board.
    Model(model::Options),
    /// Shows where the slots of a row or a kernel go.
    Profile(profile::Options),
    /// Measures everything in docs/performance.md, and writes its tables and its plot.
    Performance(performance::Options),
    /// Compares OpenSSL with the provider and without.
    Provider(provider::Options),
    /// Measures the further ciphers, and writes the table in docs/ciphers.md.
    Ciphers(generated::Options),
}

pub(crate) fn run(command: &Command) -> Result<()> {
    match command {
        Command::Model(options) => model::run(options),
        Command::Profile(options) => profile::run(options),
        Command::Performance(options) => performance::run(options),
        Command::Provider(options) => provider::run(options),
        Command::Ciphers(options) => options.apply(vec![ciphers::page()?]),
    }
}
