//! The tables of modelled speeds.

mod full;
mod pages;
mod shared;

pub(super) use self::full::all_tables;
pub(super) use self::pages::{files, filled};
pub(super) use self::shared::title;
