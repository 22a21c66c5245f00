//! CAST5's key schedule: RFC 2144, section 2.4.
//!
//! The tables here name the RFC's bytes x0 to xF as 0x00 to 0x0f, and z0 to zF as 0x10 to 0x1f.

use zeroize::Zeroizing;

use super::steps::look_up;
use super::tables::KEY_POLYNOMIALS;

/// The bytes that go through S5, S6, S7 and S8, and one more that goes through one of them.
type Indices = [usize; 5];

/// The words of z from x, and those of x from z. Each is a sum of table entries and of the word
/// that starts at the byte named first.
const UPDATES: [[(usize, Indices); 4]; 2] = [
    [
        (0x00, [0x0d, 0x0f, 0x0c, 0x0e, 0x08]),
        (0x08, [0x10, 0x12, 0x11, 0x13, 0x0a]),
        (0x0c, [0x17, 0x16, 0x15, 0x14, 0x09]),
        (0x04, [0x1a, 0x19, 0x1b, 0x18, 0x0b]),
    ],
    [
        (0x18, [0x15, 0x17, 0x14, 0x16, 0x10]),
        (0x10, [0x00, 0x02, 0x01, 0x03, 0x12]),
        (0x14, [0x07, 0x06, 0x05, 0x04, 0x11]),
        (0x1c, [0x0a, 0x09, 0x0b, 0x08, 0x13]),
    ],
];

/// K1 to K16, and then again K17 to K32. An update comes before each four.
const SUBKEYS: [Indices; 16] = [
    [0x18, 0x19, 0x17, 0x16, 0x12],
    [0x1a, 0x1b, 0x15, 0x14, 0x16],
    [0x1c, 0x1d, 0x13, 0x12, 0x19],
    [0x1e, 0x1f, 0x11, 0x10, 0x1c],
    [0x03, 0x02, 0x0c, 0x0d, 0x08],
    [0x01, 0x00, 0x0e, 0x0f, 0x0d],
    [0x07, 0x06, 0x08, 0x09, 0x03],
    [0x05, 0x04, 0x0a, 0x0b, 0x07],
    [0x13, 0x12, 0x1c, 0x1d, 0x19],
    [0x11, 0x10, 0x1e, 0x1f, 0x1c],
    [0x17, 0x16, 0x18, 0x19, 0x12],
    [0x15, 0x14, 0x1a, 0x1b, 0x16],
    [0x08, 0x09, 0x07, 0x06, 0x03],
    [0x0a, 0x0b, 0x05, 0x04, 0x07],
    [0x0c, 0x0d, 0x03, 0x02, 0x08],
    [0x0e, 0x0f, 0x01, 0x00, 0x0d],
];

/// The 16 masking keys, and then the 16 rotation keys.
pub(super) fn subkeys(key: &[u8]) -> Zeroizing<[u32; 32]> {
    let mut bytes = Zeroizing::new([0; 32]);
    bytes[..key.len()].copy_from_slice(key);
    let mut subkeys = Zeroizing::new([0; 32]);
    for (group, subkeys) in subkeys.chunks_mut(4).enumerate() {
        let updated = [0x10, 0x00][group % 2];
        for (n, (source, indices)) in UPDATES[group % 2].into_iter().enumerate() {
            let sum = sum_of_entries(&bytes, indices, (n + 2) % 4);
            let words = bytes.as_chunks_mut().0;
            words[updated / 4 + n] = (u32::from_be_bytes(words[source / 4]) ^ sum).to_be_bytes();
        }
        for (n, subkey) in subkeys.iter_mut().enumerate() {
            *subkey = sum_of_entries(&bytes, SUBKEYS[4 * (group % 4) + n], n);
        }
    }
    subkeys
}

/// The tables are counted from S5.
fn sum_of_entries(bytes: &[u8; 32], indices: Indices, fifth_table: usize) -> u32 {
    let tables = [0, 1, 2, 3, fifth_table].map(|table| &KEY_POLYNOMIALS[table]);
    (tables.into_iter().zip(indices)).fold(0, |sum, (polynomial, index)| {
        let [entry] = look_up(polynomial, [u32::from(bytes[index]) << 24]);
        sum ^ entry
    })
}
