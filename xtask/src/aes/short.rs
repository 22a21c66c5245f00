//! The blocks of the short layout, which shaders/aes/short.qinc describes.
//!
//! Its eight planes go back and forth between the registers of row 0 and ra_held0 to ra_held7.

use std::collections::HashMap;

use self::Term::{State, Sum, Twice, Up};
use super::circuits::inverse_sbox;
use super::registers::{BIT_MASKS, HELD, plane, scratch};
use super::rounds::{Circuit, gates, output_row, row_inputs};
use super::transposes::transpose_bits;
use crate::circuit::aes_sbox::aes_sbox;
use vc4_kernelgen::{Block, Id, Op};

/// The uniforms of a mix besides its key: those of the move by one row, then of that by two.
pub(super) const MOVES: [[&str; 3]; 2] = [
    ["wrapping1", "wrapped_turn1", "turn1"],
    ["wrapping2", "wrapped_turn2", "turn2"],
];

pub(super) fn transpose() -> Block {
    let purpose = "Turns eight words into planes, or back, from ra_held into row 0.";
    let mut block = Block::new("short_transpose", purpose, scratch(&[&BIT_MASKS.concat()]));
    let words = held_inputs(&mut block);
    let planes = transpose_bits(&mut block, words, false);
    output_row(&mut block, 0, &planes);
    block
}

pub(super) fn substitute() -> Block {
    substitute_with("short_substitute", aes_sbox)
}

pub(super) fn inverse_substitute() -> Block {
    substitute_with("short_inverse_substitute", inverse_sbox)
}

/// With R for the move by one row, and t = x + Rx, MixColumns gives 2t + Rx + R²t.
pub(super) fn mix() -> Block {
    let next = Up("next", 1, &State);
    let t = Sum("t", &State, &next);
    let (twice, opposite) = (Twice("2t", &t), Up("opposite", 2, &t));
    let near = Sum("near", &twice, &next);
    let purpose = "MixColumns and the round key, from ra_held into row 0. Fourteen uniforms.";
    mix_with("short_mix", purpose, &Sum("mixed", &near, &opposite))
}

/// With v = x + R²x, w = x + 4v and b = 2w + v, InvMixColumns gives w + b + Rb.
pub(super) fn inverse_mix() -> Block {
    let v = Sum("v", &State, &Up("opposite", 2, &State));
    let twice_v = Twice("2v", &v);
    let four_v = Twice("4v", &twice_v);
    let w = Sum("w", &State, &four_v);
    let twice_w = Twice("2w", &w);
    let b = Sum("b", &twice_w, &v);
    let (near, next) = (Sum("near", &w, &b), Up("next", 1, &b));
    let purpose = "InvMixColumns and the round key, from ra_held into row 0. Fourteen uniforms.";
    mix_with("short_inverse_mix", purpose, &Sum("mixed", &near, &next))
}

fn substitute_with(name: &'static str, sbox: Circuit<8>) -> Block {
    let purpose = "Sends row 0 through the S-box into ra_held.";
    let mut block = Block::new(name, purpose, scratch(&[]));
    let planes = row_inputs(&mut block, 0);
    for (plane, held) in gates(&mut block, sbox, &planes).into_iter().zip(HELD) {
        block.output(plane, &held.register());
    }
    block
}

fn held_inputs(block: &mut Block) -> Vec<Id> {
    HELD.map(|held| block.input(&held.register())).into()
}

fn mix_with(name: &'static str, purpose: &'static str, mixed: &Term<'_>) -> Block {
    let mut block = Block::new(name, purpose, scratch(&[]));
    // There are too many uniforms to hide every miss, so this hides only the fetch from the cache.
    block.uniform_spacing = 2;
    let mut builder = Builder {
        state: held_inputs(&mut block),
        block,
        known: HashMap::new(),
    };
    for bit in 0..8 {
        let mixed = builder.plane(mixed, bit);
        let key = builder.block.uniform(format!("key{bit}"));
        let keyed = builder
            .block
            .op(format!("keyed{bit}"), Op::Xor, &[mixed, key]);
        builder.block.output(keyed, &plane(0, bit));
    }
    builder.block
}

/// A value for each byte of the state, with a name for its planes.
enum Term<'a> {
    State,
    /// The byte that is so many rows further down the column.
    Up(&'static str, usize, &'a Term<'a>),
    /// Times 2, modulo x^8 + x^4 + x^3 + x + 1.
    Twice(&'static str, &'a Term<'a>),
    Sum(&'static str, &'a Term<'a>, &'a Term<'a>),
}

/// Makes each value when it is first needed. That keeps few alive, which the search relies on.
struct Builder {
    block: Block,
    state: Vec<Id>,
    known: HashMap<String, Id>,
}

impl Builder {
    fn plane(&mut self, term: &Term<'_>, bit: usize) -> Id {
        let (Up(name, ..) | Twice(name, _) | Sum(name, ..)) = term else {
            return self.state[bit];
        };
        self.once(format!("{name}_{bit}"), |this, name| {
            let both = match *term {
                Up(_, rows, of) => return this.moved_up(name, rows, of, bit),
                Twice(_, of) if [1, 3, 4].contains(&bit) => [(of, bit - 1), (of, 7)],
                Twice(_, of) => return this.plane(of, (bit + 7) % 8),
                Sum(_, a, b) => [(a, bit), (b, bit)],
                State => unreachable!("it has no name"),
            };
            let both = both.map(|(term, bit)| this.plane(term, bit));
            this.block.op(name, Op::Xor, &both)
        })
    }

    /// A column runs askew, so the bits rotate within their byte too. Those that wrap around there
    /// are masked out, and take another rotation than the rest.
    fn moved_up(&mut self, name: &str, rows: usize, of: &Term<'_>, bit: usize) -> Id {
        let plane = self.plane(of, bit);
        let [wrapping, wrapped_turn, turn] = MOVES[rows - 1].map(|name| {
            self.once(name.into(), |this, name| {
                let uniform = this.block.uniform(name);
                this.block.op(name, Op::Move, &[uniform])
            })
        });
        let block = &mut self.block;
        let wrapped = block.op(name, Op::And, &[plane, wrapping]);
        let rest = block.op(name, Op::SaturatingSubBytes, &[plane, wrapped]);
        let wrapped = block.op(name, Op::Ror, &[wrapped, wrapped_turn]);
        let rest = block.op(name, Op::Ror, &[rest, turn]);
        block.op(name, Op::AddBytes, &[wrapped, rest])
    }

    fn once(&mut self, name: String, make: impl FnOnce(&mut Self, &str) -> Id) -> Id {
        if let Some(&known) = self.known.get(&name) {
            return known;
        }
        let value = make(self, &name);
        self.known.insert(name, value);
        value
    }
}
