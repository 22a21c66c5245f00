//! Camellia (RFC 3713).

#[path = "generated/layout.rs"]
mod generated;
mod schedule;
mod steps;

use super::cipher::{Cipher, KnownAnswer};
use super::script::{Layout, Script};
use crate::kernels::runs::Direction;

pub(super) enum Camellia {}

impl Cipher for Camellia {
    type Step = steps::Step;

    const LAYOUT: &Layout = &generated::LAYOUT;

    /// RFC 3713, appendix A.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0x01234567_89abcdef_fedcba98_76543210_u128.to_be_bytes(),
        plaintext: &0x01234567_89abcdef_fedcba98_76543210_u128.to_be_bytes(),
        ciphertext: &0x67673138_54966973_08570656_48eabe43_u128.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Self::Step> {
        schedule::script(key, direction)
    }
}
