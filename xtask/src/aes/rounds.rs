//! The blocks of a round, and the one that turns counters into a state.

use std::array;

use super::circuits::{inverse_mix_columns, inverse_sbox, mix_columns};
use super::registers::{COUNTS, PACKED_ROWS, STEP, TOP_BITS, plane, scratch};
use crate::circuit::aes_sbox::aes_sbox;
use vc4_kernelgen::{Block, Id, Op, Wire};

pub(super) type Circuit<const N: usize> = fn([Wire; N]) -> [Wire; N];

/// The hand-written words before `substitute` in shaders/aes/rounds.qinc.
pub(super) const SHIFT_ROW_WORDS: usize = 8;

const SUBSTITUTE: &str = "\
Sends row 0 through the S-box into row 3, and moves the other rows down by one.
Ten uniforms: the key planes for the row that becomes row 0, its rotation (left in r5), and ra_step.";

pub(super) fn substitute() -> Block {
    substitute_with("substitute", aes_sbox)
}

pub(super) fn inverse_substitute() -> Block {
    substitute_with("inverse_substitute", inverse_sbox)
}

pub(super) fn mix() -> Block {
    mix_with("mix", "MixColumns, in place.", mix_columns)
}

pub(super) fn inverse_mix() -> Block {
    mix_with(
        "inverse_mix",
        "InvMixColumns, in place.",
        inverse_mix_columns,
    )
}

/// What a row of the state holds when the block starts.
pub(super) fn row_inputs(block: &mut Block, row: usize) -> Vec<Id> {
    (0..8).map(|bit| block.input(&plane(row, bit))).collect()
}

pub(super) fn output_row(block: &mut Block, row: usize, values: &[Id]) {
    for (bit, &value) in values.iter().enumerate() {
        block.output(value, &plane(row, bit));
    }
}

pub(super) fn gates<const N: usize>(
    block: &mut Block,
    circuit: Circuit<N>,
    inputs: &[Id],
) -> Vec<Id> {
    block.circuit(inputs, |wires| circuit(array::from_fn(|n| wires[n])))
}

fn substitute_with(name: &'static str, sbox: Circuit<8>) -> Block {
    let mut block = Block::new(name, SUBSTITUTE, scratch(&[]));
    let rows = [0, 1, 2, 3].map(|row| row_inputs(&mut block, row));

    let rotation = block.uniform("rotation");
    block.broadcast(rotation);
    let step = block.uniform("step");
    block.steer(step, &STEP.register());

    // The gates fill the add pipe, so the key goes in on the mul pipe.
    for (bit, &waiting) in rows[1].iter().enumerate() {
        let key = block.uniform(format!("key{bit}"));
        let key = block.broadcast(key);
        let keyed = block.xor_bytes(&format!("keyed{bit}"), waiting, key);
        block.output(keyed, &plane(0, bit));
    }
    output_row(&mut block, 1, &rows[2]);
    output_row(&mut block, 2, &rows[3]);
    let substituted = gates(&mut block, sbox, &rows[0]);
    output_row(&mut block, 3, &substituted);
    block
}

fn mix_with(name: &'static str, purpose: &'static str, circuit: Circuit<32>) -> Block {
    let mut block = Block::new(name, purpose, scratch(&[]));
    let state = [0, 1, 2, 3].map(|row| row_inputs(&mut block, row)).concat();
    let mixed = gates(&mut block, circuit, &state);
    for (row, planes) in mixed.chunks(8).enumerate() {
        output_row(&mut block, row, planes);
    }
    block
}

pub(super) fn spread_counters() -> Block {
    let purpose = "\
Makes the state of eight blocks from one, given as a word for each row: every bit fills its byte of a plane.
Then XORs rb_count0 to rb_count2 into the three lowest planes of row 1, which numbers the blocks.";
    let taken = scratch(&[&PACKED_ROWS, &COUNTS, &[TOP_BITS]]);
    let mut block = Block::new("spread_counters", purpose, taken);
    let top_bits = block.input(&TOP_BITS.register());
    for (row, packed) in PACKED_ROWS.iter().enumerate() {
        let packed = block.input(&packed.register());
        for bit in (0..8).rev() {
            let name = plane(row, bit).name;
            let mut value = packed;
            if bit < 7 {
                let distance = block.immediate(7 - bit as i8);
                value = block.op(&name, Op::Shl, &[value, distance]);
            }
            value = block.op(&name, Op::And, &[value, top_bits]);
            // 0x80 + 0x80 saturates to 0xff.
            value = block.op(&name, Op::SaturatingAddBytes, &[value, value]);
            if let (1, Some(count)) = (row, COUNTS.get(bit)) {
                let count = block.input(&count.register());
                value = block.op(&name, Op::Xor, &[value, count]);
            }
            block.output(value, &plane(row, bit));
        }
    }
    block
}
