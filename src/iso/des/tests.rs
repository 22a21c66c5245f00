use std::array;

use super::steps::sboxes::{INVERTED_INPUTS, INVERTED_OUTPUTS, substitute};

/// The four rows of each S-box in FIPS 46-3, with a digit for each column.
#[rustfmt::skip]
const SBOXES: [[u64; 4]; 8] = [
    [0xe4d1_2fb8_3a6c_5907, 0x0f74_e2d1_a6cb_9538, 0x41e8_d62b_fc97_3a50, 0xfc82_4917_5b3e_a06d],
    [0xf18e_6b34_972d_c05a, 0x3d47_f28e_c01a_69b5, 0x0e7b_a4d1_58c6_932f, 0xd8a1_3f42_b67c_05e9],
    [0xa09e_63f5_1dc7_b428, 0xd709_346a_285e_cbf1, 0xd649_8f30_b12c_5ae7, 0x1ad0_6987_4fe3_b52c],
    [0x7de3_069a_1285_bc4f, 0xd8b5_6f03_472c_1ae9, 0xa690_cb7d_f13e_5284, 0x3f06_a1d8_945b_c72e],
    [0x2c41_7ab6_853f_d0e9, 0xeb2c_47d1_50fa_3986, 0x421b_ad78_f9c5_630e, 0xb8c7_1e2d_6f09_a453],
    [0xc1af_9268_0d34_e75b, 0xaf42_7c95_61de_0b38, 0x9ef5_28c3_704a_1db6, 0x432c_95fa_be17_608d],
    [0x4b2e_f08d_3c97_5a61, 0xd0b7_491a_e35c_2f86, 0x14bd_c37e_af68_0592, 0x6bd8_14a7_950f_e23c],
    [0xd284_6fb1_a93e_50c7, 0x1fd8_a374_c56b_0e92, 0x7b41_9ce2_06ad_f358, 0x21e7_4a8d_fc90_356b],
];

#[test]
fn circuits_match_the_tables_on_every_input() {
    for (sbox, rows) in SBOXES.iter().enumerate() {
        for input in 0..64 {
            let (row, column) = (input >> 5 << 1 | input & 1, input >> 1 & 15);
            let entry = (rows[usize::from(row)] >> (60 - 4 * column) & 15) as u8;
            let output = substitute(sbox, planes(input ^ INVERTED_INPUTS[sbox]));
            let expected = planes(entry ^ INVERTED_OUTPUTS[sbox]);
            assert_eq!(output, expected, "S{} of {input}", sbox + 1);
        }
    }
}

fn planes<const BITS: usize>(value: u8) -> [u32; BITS] {
    array::from_fn(|n| u32::from(value >> (BITS - 1 - n) & 1).wrapping_neg())
}
