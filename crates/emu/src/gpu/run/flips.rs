//! Injected faults.

use std::cmp::Reverse;

use super::Shared;
use super::thread::Thread;
use crate::gpu::isa::reg;
use crate::gpu::stop::Checked;
use crate::gpu::vpm::ROWS;
use crate::gpu::{BitFlip, FlipTarget, Memory, Stop, StopKind};

/// Checks that each flip's bit exists, and puts the earliest last.
pub(super) fn prepare(flips: &mut [BitFlip], programs: usize, memory: &Memory) -> Checked {
    let exists = |flip: &BitFlip| match flip.target {
        FlipTarget::Accumulator {
            program,
            index,
            element,
        } => program < programs && index < 6 && element < 16,
        FlipTarget::RegfileA {
            program,
            index,
            element,
        }
        | FlipTarget::RegfileB {
            program,
            index,
            element,
        } => program < programs && index < 32 && element < 16,
        FlipTarget::Vpm { row, column } => row < ROWS && column < 16,
        FlipTarget::Memory { address } => memory.check(address, 1).is_ok(),
    };
    if let Some(flip) = flips.iter().find(|flip| flip.bit >= 32 || !exists(flip)) {
        return Err(Box::new(Stop::new(
            StopKind::BadLaunch,
            format_args!("no such bit: {flip:?}"),
            None,
        )));
    }
    flips.sort_by_key(|flip| Reverse(flip.slot));
    Ok(())
}

pub(super) fn apply(flip: BitFlip, shared: &mut Shared, threads: &mut [Thread]) {
    let mask = 1 << flip.bit;
    let mut in_register = |program: usize, first: u8, index: usize, element: usize| {
        threads[program].file[first + index as u8][element] ^= mask;
    };
    match flip.target {
        FlipTarget::Accumulator {
            program,
            index,
            element,
        } => in_register(program, reg::R0, index, element),
        FlipTarget::RegfileA {
            program,
            index,
            element,
        } => in_register(program, reg::A, index, element),
        FlipTarget::RegfileB {
            program,
            index,
            element,
        } => in_register(program, reg::B, index, element),
        FlipTarget::Vpm { row, column } => shared.vpm.rows[row][column] ^= mask,
        FlipTarget::Memory { address } => shared.bus.memory.flip(address, mask),
    }
}
