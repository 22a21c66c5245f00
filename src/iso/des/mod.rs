//! DES (FIPS 46-3) and Triple DES (SP 800-67), which is the same rounds under a longer script.

#[path = "generated/layout.rs"]
mod generated;
mod schedule;
mod steps;
#[cfg(test)]
mod tests;

use self::schedule::push_des;
use self::steps::Step;
use super::cipher::{Cipher, KnownAnswer};
use super::script::{Layout, Script};
use crate::kernels::runs::Direction::{self, Decrypt, Encrypt};

pub(super) enum Des {}

impl Cipher for Des {
    type Step = Step;

    const LAYOUT: &Layout = &generated::LAYOUT;
    /// The first case of NIST's TECBsubtab.rsp.
    const KNOWN_ANSWER: KnownAnswer = KnownAnswer {
        key: &0x7ca1_1045_4a1a_6e57_u64.to_be_bytes(),
        plaintext: &0x01a1_d6d0_3977_6742_u64.to_be_bytes(),
        ciphertext: &0x690f_5b0d_9a26_939b_u64.to_be_bytes(),
    };

    fn script(key: &[u8], direction: Direction) -> Script<Step> {
        let (keys, _) = key.as_chunks();
        // With two keys, the first is the third as well.
        let operations: &[_] = match (keys.len(), direction) {
            (1, _) => &[(0, direction)],
            (_, Encrypt) => &[(0, Encrypt), (1, Decrypt), (2, Encrypt)],
            (_, Decrypt) => &[(2, Decrypt), (1, Encrypt), (0, Decrypt)],
        };
        let mut script = Script::new();
        for &(n, direction) in operations {
            push_des(&mut script, &keys[n % keys.len()], direction);
        }
        script
    }
}
