//! The circuits of a round that only the kernels need. The S-box is in the library.

mod inverse_mix_columns;
mod inverse_sbox;
mod mix_columns;

pub(super) use self::inverse_mix_columns::inverse_mix_columns;
pub(super) use self::inverse_sbox::inverse_sbox;
pub(super) use self::mix_columns::mix_columns;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::circuit::aes_sbox::aes_sbox;

    fn evaluate<const N: usize>(circuit: fn([u32; N]) -> [u32; N], input: u32) -> u32 {
        let bits = circuit(std::array::from_fn(|n| input >> n & 1));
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
            assert_eq!(evaluate(aes_sbox, x), y);
            assert_eq!(evaluate(inverse_sbox, y), x);
        }
    }

    #[test]
    fn both_column_mixes_are_right_for_every_unit_vector() {
        for (row, bit) in (0..4).flat_map(|row| (0..8).map(move |bit| (row, bit))) {
            let input = 1 << (8 * row + bit);
            let column = [2, 1, 1, 3].map(|factor| multiply(1 << bit, factor));
            let output = u32::from_le_bytes(column).rotate_left(8 * row);
            assert_eq!(evaluate(mix_columns, input), output);
            assert_eq!(evaluate(inverse_mix_columns, output), input);
        }
    }
}
