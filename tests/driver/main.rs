//! The driver on every emulated board and access path, and under every fault.

#![allow(unsafe_code)]

mod boards;
mod cached;
mod ciphers;
mod faults;
mod fork;
mod handles;
mod jobs;
mod process;
mod recovery;

use vc4_emu::{Board, Model, Setup};

/// The setups in which the GPU can be used, one for each access path.
const PATHS: [Setup; 3] = [Setup::Stock, Setup::FirmwareOwned, Setup::RootFree];
const ROOT_PATHS: [Setup; 2] = [Setup::Stock, Setup::FirmwareOwned];

fn pi3(setup: Setup) -> Board {
    Board::new(Model::Pi3, setup)
}

/// No allocation, lock, power pin, file or data is left, and no rule was broken.
#[track_caller]
fn assert_untouched(board: &Board) {
    assert_eq!(
        [board.resources(), board.residue(), board.violations()].concat(),
        [""; 0]
    );
}
