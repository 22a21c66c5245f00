//! CAST5 (RFC 2144; ISO/IEC 18033-3): its scripts.

#[path = "generated/layout.rs"]
mod generated;
mod steps;
mod subkeys;
mod tables;

use self::steps::Operator::{self, Add, Subtract, Xor};
use self::steps::{PAIRS, Step};
use self::subkeys::subkeys;
use self::tables::ROUND_POLYNOMIALS;
use super::cipher::{Cipher, KnownAnswer};
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

/// Round n, counted from 0, masks with operator n and joins its four values with the next three.
const OPERATORS: [Operator; 3] = [Add, Xor, Subtract];

pub(super) enum Cast5 {}

impl Cipher for Cast5 {
    type Step = Step;

    const LAYOUT: &Layout = &generated::LAYOUT;
    /// RFC 2144, B.1.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0x0123_4567_1234_5678_2345_6789_3456_789a_u128.to_be_bytes(),
        plaintext: &0x0123_4567_89ab_cdef_u64.to_be_bytes(),
        ciphertext: &0x238b_4fe5_847e_44b2_u64.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Step> {
        let subkeys = subkeys(key);
        let (masks, rotations) = subkeys.split_at(16);
        let mut rounds = Vec::from_iter(0..if key.len() <= 10 { 12 } else { 16 });
        if direction == Direction::Decrypt {
            rounds.reverse();
        }

        let mut script = Script::new();
        for _ in 0..PAIRS {
            script.push(Step::ReverseBytes, &[]);
            for &round in &rounds {
                let operator = |n: usize| OPERATORS[(round + n) % OPERATORS.len()];
                let keys = [masks[round], rotations[round].wrapping_neg() % 32];
                script.push(Step::Begin(operator(0)), &keys);
                for (n, polynomial) in ROUND_POLYNOMIALS.iter().enumerate() {
                    script.push_table(Step::LookUp, polynomial);
                    if n > 0 {
                        script.push(Step::Combine(operator(n)), &[]);
                    }
                }
                script.push(Step::End, &[]);
            }
            script.push(Step::ReverseBytes, &[]);
            script.push(Step::NextPair, &[]);
        }
        script
    }
}
