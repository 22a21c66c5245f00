//! SEED (RFC 4269).

#[path = "generated/layout.rs"]
mod generated;
mod schedule;
mod steps;

use super::cipher::{Cipher, KnownAnswer};
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

pub(super) enum Seed {}

impl Cipher for Seed {
    type Step = steps::Step;

    const LAYOUT: &Layout = &generated::LAYOUT;

    /// RFC 4269, appendix B.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0x47064808_51e61be8_5d74bfb3_fd956185_u128.to_be_bytes(),
        plaintext: &0x83a2f8a2_88641fb9_a4e9a5cc_2f131c7d_u128.to_be_bytes(),
        ciphertext: &0xee54d13e_bcae706d_226bc314_2cd40d4a_u128.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Self::Step> {
        schedule::script(key, direction)
    }
}
