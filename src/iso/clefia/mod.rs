//! CLEFIA (RFC 6114).

#[path = "generated/layout.rs"]
mod generated;
mod schedule;
mod steps;

use super::cipher::{Cipher, KnownAnswer};
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

pub(super) enum Clefia {}

impl Cipher for Clefia {
    type Step = steps::Step;

    const LAYOUT: &Layout = &generated::LAYOUT;

    /// RFC 6114, appendix A.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0xffeeddcc_bbaa9988_77665544_33221100_u128.to_be_bytes(),
        plaintext: &0x00010203_04050607_08090a0b_0c0d0e0f_u128.to_be_bytes(),
        ciphertext: &0xde2bf2fd_9b74aacd_f1298555_459494fd_u128.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Self::Step> {
        schedule::script(key, direction)
    }
}
