use std::array;

use super::steps::sboxes::{S7_INPUT, S7_OUTPUT, S9_INPUT, S9_OUTPUT, s7, s9};
use super::tables::{S7, S9};

#[test]
fn circuits_match_the_tables_on_every_input() {
    for (input, entry) in (0..).zip(S7) {
        let output = s7(planes(input ^ S7_INPUT));
        assert_eq!(output, planes(entry ^ S7_OUTPUT), "S7 of {input}");
    }
    for (input, entry) in (0..).zip(S9) {
        let output = s9(planes(input ^ S9_INPUT));
        assert_eq!(output, planes(entry ^ S9_OUTPUT), "S9 of {input}");
    }
}

fn planes<const BITS: usize>(value: u16) -> [u32; BITS] {
    array::from_fn(|n| u32::from(value >> n & 1).wrapping_neg())
}
