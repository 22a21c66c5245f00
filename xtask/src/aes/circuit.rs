//! The Boolean circuits of a round, one gate a line: `name = a ^ b`, `a & b` or `a + b`.

use std::collections::HashMap;

pub(super) const SBOX: Circuit = Circuit(include_str!("circuits/sbox.txt"));
pub(super) const INVERSE_SBOX: Circuit = Circuit(include_str!("circuits/inverse_sbox.txt"));
pub(super) const MIX_COLUMNS: Circuit = Circuit(include_str!("circuits/mix_columns.txt"));
pub(super) const INVERSE_MIX_COLUMNS: Circuit =
    Circuit(include_str!("circuits/inverse_mix_columns.txt"));

/// Reads wires `in0`, `in1`, ... and drives as many wires `out0`, `out1`, ...
pub(super) struct Circuit(&'static str);

#[derive(Clone, Copy)]
pub(super) enum Gate {
    And,
    Xor,
    /// An XOR of wires that are never both set, which the mul pipe can do as a sum.
    Sum,
}

impl Circuit {
    /// Runs the circuit on wires of any kind. `gate` gets the name of the wire that it drives.
    pub(super) fn run<T: Clone>(
        &self,
        inputs: &[T],
        mut gate: impl FnMut(&str, Gate, T, T) -> T,
    ) -> Vec<T> {
        let named = inputs.iter().enumerate();
        let mut wires: HashMap<_, _> = named.map(|(n, v)| (format!("in{n}"), v.clone())).collect();
        for line in self.0.lines().filter(|line| !line.starts_with('#')) {
            let (name, a, kind, b) = match line.split(' ').collect::<Vec<_>>()[..] {
                [name, "=", a, "&", b] => (name, a, Gate::And, b),
                [name, "=", a, "^", b] => (name, a, Gate::Xor, b),
                [name, "=", a, "+", b] => (name, a, Gate::Sum, b),
                _ => panic!("`{line}` is no gate"),
            };
            let wire = gate(name, kind, wires[a].clone(), wires[b].clone());
            wires.insert(name.to_owned(), wire);
        }
        (0..inputs.len())
            .map(|n| wires[&format!("out{n}")].clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(circuit: &Circuit, width: usize, input: u32) -> u32 {
        let bits: Vec<_> = (0..width).map(|n| input >> n & 1).collect();
        let bits = circuit.run(&bits, |_, gate, a, b| match gate {
            Gate::And => a & b,
            Gate::Xor => a ^ b,
            Gate::Sum => {
                assert_eq!(a & b, 0, "a sum would carry");
                a + b
            }
        });
        bits.iter().rev().fold(0, |word, bit| word << 1 | bit)
    }

    fn multiply(a: u8, b: u8) -> u8 {
        let double = |x: u8| x << 1 ^ ((x >> 7) * 0x1b);
        (0..8)
            .rev()
            .fold(0, |sum, n| double(sum) ^ (a * (b >> n & 1)))
    }

    /// FIPS 197, section 5.1.1, without the final XOR with 0x63.
    fn sbox_by_definition(x: u8) -> u8 {
        let inverse = (1..=255).find(|&y| multiply(x, y) == 1).unwrap_or(0);
        (0..5).fold(0, |sum, n| sum ^ inverse.rotate_left(n))
    }

    #[test]
    fn both_sboxes_are_right_for_every_byte() {
        for x in 0..=255 {
            let (x, y) = (u32::from(x), u32::from(sbox_by_definition(x)));
            assert_eq!(evaluate(&SBOX, 8, x), y);
            assert_eq!(evaluate(&INVERSE_SBOX, 8, y), x);
        }
    }

    #[test]
    fn both_column_mixes_are_right_for_every_unit_vector() {
        for (row, bit) in (0..4).flat_map(|row| (0..8).map(move |bit| (row, bit))) {
            let input = 1 << (8 * row + bit);
            let column = [2, 1, 1, 3].map(|factor| multiply(1 << bit, factor));
            let output = u32::from_le_bytes(column).rotate_left(8 * row);
            assert_eq!(evaluate(&MIX_COLUMNS, 32, input), output);
            assert_eq!(evaluate(&INVERSE_MIX_COLUMNS, 32, output), input);
        }
    }
}
