//! MISTY1 (RFC 2994), with eight rounds.

#[path = "generated/layout.rs"]
mod generated;
mod schedule;
mod steps;
#[cfg(test)]
mod tables;
#[cfg(test)]
mod tests;

use self::steps::Step;
use super::cipher::{Cipher, KnownAnswer};
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

pub(super) enum Misty1 {}

impl Cipher for Misty1 {
    type Step = Step;

    const LAYOUT: &Layout = &generated::LAYOUT;
    /// From appendix A of the RFC.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0x0011_2233_4455_6677_8899_aabb_ccdd_eeff_u128.to_be_bytes(),
        plaintext: &0x0123_4567_89ab_cdef_u64.to_be_bytes(),
        ciphertext: &0x8b1d_a5f5_6ab3_d07c_u64.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Step> {
        schedule::script(key, direction)
    }
}
