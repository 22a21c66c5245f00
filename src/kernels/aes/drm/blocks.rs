//! Launches shaders/drm/aes/blocks.qinc: ECB, and the modes that XOR its output with a second stream.

use std::{iter, ptr};

use super::sheet::{Mode, Sheet, groups, lay_out, place, quads};
use super::{DECRYPT, DECRYPT_XOR, ENCRYPT, ENCRYPT_XOR};
use crate::error::Result;
use crate::kernels::aes::{BLOCK_BYTES, BlockRun, ChainRun, Direction, Io};
use crate::kernels::engine::{QUAD, Region, Stage};

/// The first input goes through the cipher, and any second is XORed into the result.
pub(super) fn mode(direction: Direction, inputs: &[Region]) -> Mode<'_> {
    let shader = match (direction, inputs) {
        (Direction::Encrypt, [_]) => &ENCRYPT,
        (Direction::Decrypt, [_]) => &DECRYPT,
        (Direction::Encrypt, _) => &ENCRYPT_XOR,
        (Direction::Decrypt, _) => &DECRYPT_XOR,
    };
    Mode {
        shader,
        inputs,
        value: 0,
        rounds_done: 0,
        slots: 260,
    }
}

pub(in crate::kernels::aes) fn ecb(
    stage: &mut Stage,
    direction: Direction,
    runs: &[BlockRun<'_>],
) -> Result<Vec<Io>> {
    let places = place(runs.iter().map(|run| (0, run.len)), 0);
    let len = quads(&places).end;
    let (input, output) = (stage.alloc_input(len, QUAD)?, stage.alloc_target(len)?);
    let mut sheet = Sheet::new(output, direction);
    for (group, places) in groups(runs, &places, |a, b| ptr::eq(a.keys, b.keys)) {
        let inputs = [input.slice(quads(places))];
        sheet.draw(
            stage,
            quads(places),
            group[0].keys,
            mode(direction, &inputs),
        )?;
    }
    sheet.render(stage)?;
    Ok(lay_out(Io { input, output }, &places))
}

pub(in crate::kernels::aes) fn cbc_decrypt(
    stage: &mut Stage,
    runs: &[ChainRun<'_>],
) -> Result<Vec<Io>> {
    chained(stage, Direction::Decrypt, runs)
}

pub(in crate::kernels::aes) fn cfb_decrypt(
    stage: &mut Stage,
    runs: &[ChainRun<'_>],
) -> Result<Vec<Io>> {
    chained(stage, Direction::Encrypt, runs)
}

/// Each run's IV and ciphertext lie in a row, which is both of the shader's streams.
fn chained(stage: &mut Stage, direction: Direction, runs: &[ChainRun<'_>]) -> Result<Vec<Io>> {
    let places = place(runs.iter().map(|run| (0, run.len)), BLOCK_BYTES);
    let len = quads(&places).end;
    let before = stage.alloc_input(BLOCK_BYTES + len, QUAD)?;
    let (input, output) = (
        before.slice(BLOCK_BYTES..before.len()),
        stage.alloc_target(len)?,
    );
    for (run, place) in iter::zip(runs, &places) {
        stage.write_bytes(before.slice(place.start..before.len()), &run.iv);
    }
    let streams = match direction {
        Direction::Decrypt => [input, before],
        Direction::Encrypt => [before, input],
    };
    let mut sheet = Sheet::new(output, direction);
    for (group, places) in groups(runs, &places, |a, b| ptr::eq(a.keys, b.keys)) {
        let inputs = streams.map(|stream| stream.slice(quads(places)));
        sheet.draw(
            stage,
            quads(places),
            group[0].keys,
            mode(direction, &inputs),
        )?;
    }
    sheet.render(stage)?;
    Ok(lay_out(Io { input, output }, &places))
}
