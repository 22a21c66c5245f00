//! The blocks of a round, and the one that turns counters into a state.

use super::circuit::{self, Circuit, Gate};
use super::registers::{COUNTS, PACKED_ROWS, STEP, TOP_BITS, plane, scratch};
use vc4_kernelgen::{Block, Id, Op};

/// The hand-written words before `substitute` in shaders/aes/rounds.qinc.
pub(super) const SHIFT_ROW_WORDS: usize = 8;

const SUBSTITUTE: &str = "\
Sends row 0 through the S-box into row 3, and moves the other rows down by one.
Ten uniforms: the key planes for the row that becomes row 0, its rotation (left in r5), and ra_step.";

pub(super) fn substitute() -> Block {
    substitute_with("substitute", &circuit::SBOX)
}

pub(super) fn inverse_substitute() -> Block {
    substitute_with("inverse_substitute", &circuit::INVERSE_SBOX)
}

pub(super) fn mix() -> Block {
    mix_with("mix", "MixColumns, in place.", &circuit::MIX_COLUMNS)
}

pub(super) fn inverse_mix() -> Block {
    mix_with(
        "inverse_mix",
        "InvMixColumns, in place.",
        &circuit::INVERSE_MIX_COLUMNS,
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

pub(super) fn gates(block: &mut Block, circuit: &Circuit, inputs: &[Id]) -> Vec<Id> {
    circuit.run(inputs, |name, gate, a, b| match gate {
        Gate::And => block.op(name, Op::And, &[a, b]),
        Gate::Xor => block.op(name, Op::Xor, &[a, b]),
        Gate::Sum => block.op(name, Op::AddBytes, &[a, b]),
    })
}

fn substitute_with(name: &'static str, sbox: &Circuit) -> Block {
    let mut block = Block::new(name, SUBSTITUTE, scratch(&[]));
    let rows = [0, 1, 2, 3].map(|row| row_inputs(&mut block, row));

    let rotation = block.uniform("rotation");
    block.broadcast(rotation);
    let step = block.uniform("step");
    block.steer(step, &STEP.register());

    // The gates fill the add pipe, so the key goes in on the mul pipe, which has no XOR. But each
    // byte of a key plane is 0 or 0xff, and for those x ^ k = max(x - k, 0) + max(k - x, 0).
    for (bit, &waiting) in rows[1].iter().enumerate() {
        let key = block.uniform(format!("key{bit}"));
        let name = format!("keyed{bit}");
        let key = block.broadcast(key);
        let kept = block.op(&name, Op::SaturatingSubBytes, &[waiting, key]);
        let inverted = block.op(&name, Op::SaturatingSubBytes, &[key, waiting]);
        let keyed = block.op(name, Op::AddBytes, &[kept, inverted]);
        block.output(keyed, &plane(0, bit));
    }
    output_row(&mut block, 1, &rows[2]);
    output_row(&mut block, 2, &rows[3]);
    let substituted = gates(&mut block, sbox, &rows[0]);
    output_row(&mut block, 3, &substituted);
    block
}

fn mix_with(name: &'static str, purpose: &'static str, circuit: &Circuit) -> Block {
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
