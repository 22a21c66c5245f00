//! The registers of a cipher's steps: all but rb0, which the frame around them keeps.

use std::fmt::Write;

use anyhow::Result;
use vc4_kernelgen::{File, Register};

use super::steps::Held;
use crate::aes::registers::{address, plane_address};

const STATE_PLANES: usize = 32;
const HELD_PLANES: usize = size_of::<Held<u8>>();

/// The jump to the next step. A branch can read only even registers of file A (H15).
pub(super) const NEXT: Named = Named("ra_next", File::A, 0);
/// Where the script goes on after a table.
pub(super) const RESUME: Named = Named("ra_resume", File::A, 1);
/// The frame leaves the script's address here.
pub(super) const SCRIPT: Named = Named("rb_script_start", File::B, 2);

pub(super) struct Named(pub(super) &'static str, File, u8);

impl Named {
    pub(super) fn register(&self) -> Register {
        Register {
            name: self.0.into(),
            file: self.1,
            late: true,
        }
    }
}

/// The state's planes and then the held ones, each with its index in its regfile.
fn planes_at() -> impl Iterator<Item = (Register, u8)> {
    let state = (0..STATE_PLANES).map(|n| (format!("state{n}"), plane_address(n)));
    let in_b = (1..).filter(|&index| index != SCRIPT.2);
    let free = (2..)
        .zip(in_b)
        .flat_map(|(a, b)| [(File::A, a), (File::B, b)]);
    let held = (0..HELD_PLANES).map(|n| format!("held{n}")).zip(free);
    (state.chain(held).enumerate()).map(|(n, (name, (file, index)))| {
        // Whichever planes a step works on, some may be read first and some written last.
        let late = n % 4 >= 2;
        (Register { name, file, late }, index)
    })
}

pub(super) fn planes() -> Vec<Register> {
    planes_at().map(|(register, _)| register).collect()
}

/// The assembler's definitions of all these names.
pub(super) fn definitions() -> Result<String> {
    let named = [NEXT, RESUME, SCRIPT].map(|named| (named.register(), named.2));
    let mut text = String::new();
    for (Register { name, file, .. }, index) in named.into_iter().chain(planes_at()) {
        writeln!(text, ".const {name}, {}", address(file, index))?;
    }
    Ok(text)
}
