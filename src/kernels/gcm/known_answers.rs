//! The self-test of each kernel. The tests derive the answers from the reference crates.

use super::Payload;
use super::{Action, GcmKeys, Part, powers, queue};
use crate::error::Result;
use crate::kernels::aes::RoundKeys;
use crate::kernels::engine::{Engine, Stage};
use crate::kernels::ghash::{Reach, Tables, test_bytes};
use crate::kernels::runs::Block128;

pub(super) const KEY: Block128 = *b"self-test record";
pub(super) const HASH_KEY: u128 = 0x85f9f935d56458287b310ccb95f72bb3;

/// It carries out of its last byte, between the blocks of a lane.
pub(super) const COUNTER: Block128 = *b"self-test iv\x00\x00\x00\x01";
pub(super) const HEADER: &[u8] = b"self-test header bytes";
/// Some QPUs get three passes and one gets fewer. The last word is partial.
pub(super) const PAYLOAD_BYTES: usize = 12_603;
pub(super) const TAG: u128 = 0x2910da1df0045ec02ece6c4c5e0913a0;

/// The check of the tables shows that all are powers of the first.
pub(super) fn powers(engine: &Engine) -> Result<bool> {
    let fill = |stage: &mut Stage| {
        let (pairs, levels) = (48, 2);
        let tables = Tables::alloc(stage, Reach { pairs, levels })?;
        powers::queue(stage, &[(&GcmKeys::new(RoundKeys::new(&KEY)), tables)])?;
        Ok(tables)
    };
    engine.run_once(fill, |stage, tables| {
        Ok(tables
            .read(stage)
            .is_some_and(|all| all.hash_key() == HASH_KEY))
    })
}

/// Encrypts and then decrypts. The second tag shows that the stored ciphertext was right.
pub(super) fn record(engine: &Engine) -> Result<bool> {
    let keys = &GcmKeys::new(RoundKeys::new(&KEY));
    let mut payload = test_bytes(PAYLOAD_BYTES);
    let lengths = ((HEADER.len() as u128) << 64 | PAYLOAD_BYTES as u128) * 8;
    let mut is_right = true;
    for action in [Action::Encrypt, Action::Decrypt] {
        let input = payload.clone();
        let part = Part {
            keys,
            action,
            counter: COUNTER.into(),
            counter_is_secret: false,
            masks: true,
            lead: None,
            header: HEADER,
            payload: Payload::Bytes(&input),
            trailer: Some(lengths.to_be_bytes()),
            following: 0,
        };
        is_right &= engine.run_once(
            |stage| queue(stage, &[part]),
            |stage, queued| {
                let outcome = queued.read(stage).remove(0);
                if let Some(output) = outcome.output {
                    stage.read_bytes(output, &mut payload);
                }
                Ok(outcome.sum.is_some_and(|tag| *tag == TAG.to_be_bytes()))
            },
        )?;
    }
    Ok(is_right && payload == test_bytes(PAYLOAD_BYTES))
}
