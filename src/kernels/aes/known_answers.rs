//! The self-test of each kernel.
//!
//! A published vector would reach one bit of one lane of one QPU. These run enough data for every
//! QPU to do a pass and one to do two, and compare a checksum of the output. The tests below derive
//! each checksum from the reference crates.

use super::passes::PASS_BYTES;
use super::{
    BLOCK_BYTES, Block, CbcStream, CounterRun, Direction, Io, RoundKeys, XtsRun, cbc_decrypt,
    cbc_encrypt, cfb_decrypt, ctr, ecb, xts,
};
use crate::Result;
use crate::kernels::engine::{Engine, QPUS, Stage};

const LEN: usize = (QPUS + 1) * PASS_BYTES;
const KEY: Block = *b"self-test cipher";
const TWEAK_KEY: Block = *b"self-test tweaks";
/// As a counter, it carries out of its last two bytes on the way.
const IV: Block = *b"self-test iv\x00\x00\xfe\x00";
/// As a counter, it flips all of the last two bytes in the middle of a lane.
const ODD_IV: Block = *b"self-test iv\x00\x00\x7e\x05";
const SECTOR_BYTES: usize = 2 * PASS_BYTES;
const STREAM_BYTES: usize = 2 * BLOCK_BYTES;

#[derive(Clone, Copy, Debug)]
enum Mode {
    Ecb(Direction),
    CbcDecrypt,
    CfbDecrypt,
    Ctr(Block),
    Xts(Direction),
    CbcStreams,
}

pub(super) struct KnownAnswer(Mode, u64);

pub(super) const ECB_ENCRYPT: KnownAnswer =
    KnownAnswer(Mode::Ecb(Direction::Encrypt), 0x0cf9_8744_df22_c60a);
pub(super) const ECB_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::Ecb(Direction::Decrypt), 0x4649_46e2_2717_f09b);
pub(super) const CBC_DECRYPT: KnownAnswer = KnownAnswer(Mode::CbcDecrypt, 0x56f2_9482_3a91_3506);
pub(super) const CFB_DECRYPT: KnownAnswer = KnownAnswer(Mode::CfbDecrypt, 0x0b22_24aa_8b34_ec98);
pub(super) const CTR: KnownAnswer = KnownAnswer(Mode::Ctr(IV), 0xf4b0_48dc_65a7_fa62);
pub(super) const CTR_PACKED: KnownAnswer = KnownAnswer(Mode::Ctr(ODD_IV), 0x290f_5c3c_a7c4_8e07);
pub(super) const XTS_ENCRYPT: KnownAnswer =
    KnownAnswer(Mode::Xts(Direction::Encrypt), 0x0279_c308_0b7f_bd88);
pub(super) const XTS_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::Xts(Direction::Decrypt), 0x9e1a_b340_e5be_12a1);
pub(super) const CBC_ENCRYPT: KnownAnswer = KnownAnswer(Mode::CbcStreams, 0xfa0b_3cd3_b308_367a);

impl KnownAnswer {
    pub(super) fn holds(&self, engine: &Engine) -> Result<bool> {
        let Self(mode, expected) = *self;
        let (keys, input) = (RoundKeys::new(&KEY), input());
        let mut output = vec![0; LEN];
        if let Mode::CbcStreams = mode {
            encrypt_streams(engine, &keys, &input, &mut output)?;
        } else {
            let fill = |stage: &mut Stage| {
                let runs = mode.launch(stage, &keys)?;
                for (io, bytes) in runs.iter().zip(input.chunks(runs[0].input.len())) {
                    stage.write_bytes(io.input, bytes);
                }
                Ok(runs)
            };
            engine.run_once(fill, |stage, runs| {
                for (io, bytes) in runs.iter().zip(output.chunks_mut(runs[0].output.len())) {
                    stage.read_bytes(io.output, bytes);
                }
                Ok(())
            })?;
        }
        Ok(checksum(&output) == expected)
    }
}

impl Mode {
    fn launch(self, stage: &mut Stage, keys: &RoundKeys) -> Result<Vec<Io>> {
        let one = |io| vec![io];
        match self {
            Self::Ecb(direction) => ecb(stage, keys, direction, LEN).map(one),
            Self::CbcDecrypt => cbc_decrypt(stage, keys, &IV, LEN).map(one),
            Self::CfbDecrypt => cfb_decrypt(stage, keys, &IV, LEN).map(one),
            Self::Ctr(counter) => ctr(
                stage,
                &[CounterRun {
                    keys,
                    counter,
                    len: LEN,
                }],
            ),
            Self::Xts(direction) => {
                let sectors = (0..LEN.div_ceil(SECTOR_BYTES)).map(|sector| XtsRun {
                    tweak: (sector as u128).to_le_bytes(),
                    first_block: 0,
                    len: SECTOR_BYTES.min(LEN - sector * SECTOR_BYTES),
                });
                let runs: Vec<_> = sectors.collect();
                xts(stage, keys, &RoundKeys::new(&TWEAK_KEY), direction, &runs)
            }
            Self::CbcStreams => unreachable!("streams have no regions of their own"),
        }
    }
}

/// Every third stream takes the other key.
fn encrypt_streams(
    engine: &Engine,
    keys: &RoundKeys,
    input: &[u8],
    output: &mut [u8],
) -> Result<()> {
    let other_keys = RoundKeys::new(&TWEAK_KEY);
    let streams = input
        .chunks(STREAM_BYTES)
        .enumerate()
        .map(|(n, plaintext)| CbcStream {
            keys: if n % 3 == 0 { &other_keys } else { keys },
            iv: IV,
            plaintext,
        });
    let streams: Vec<_> = streams.collect();
    let fill = |stage: &mut Stage| cbc_encrypt(stage, &streams);
    engine.run_once(fill, |stage, ciphertext| {
        ciphertext.read(stage, |stream, offset, block| {
            output[stream * STREAM_BYTES + offset..][..BLOCK_BYTES].copy_from_slice(block);
        });
        Ok(())
    })
}

/// No two blocks are alike, since equal blocks would hide a wrong transpose.
fn input() -> Vec<u8> {
    let words = (0..LEN as u32 / 4).map(|n| n.wrapping_mul(0x9e37_79b1));
    words.flat_map(u32::to_le_bytes).collect()
}

/// FNV-1a on words, with a rotation so that high bits count too.
fn checksum(bytes: &[u8]) -> u64 {
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word));
    words.fold(0xcbf2_9ce4_8422_2325, |sum, word| {
        (sum ^ word).wrapping_mul(0x0100_0000_01b3).rotate_left(29)
    })
}

#[cfg(test)]
mod tests {
    use ::aes::Aes128;
    use cipher::{
        Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit,
        KeyIvInit, StreamCipher,
    };

    use super::*;

    fn reference(mode: Mode) -> Vec<u8> {
        let (key, iv) = (&KEY.into(), &IV.into());
        let aes = Aes128::new(key);
        let xts = xts_mode::Xts128::new(aes.clone(), Aes128::new(&TWEAK_KEY.into()));
        let mut data = input();
        let blocks = Array::slice_as_chunks_mut(&mut data).0;
        match mode {
            Mode::Ecb(Direction::Encrypt) => aes.encrypt_blocks(blocks),
            Mode::Ecb(Direction::Decrypt) => aes.decrypt_blocks(blocks),
            Mode::CbcDecrypt => cbc::Decryptor::<Aes128>::new(key, iv).decrypt_blocks(blocks),
            Mode::CfbDecrypt => cfb_mode::Decryptor::<Aes128>::new(key, iv).decrypt_blocks(blocks),
            Mode::Ctr(iv) => {
                ::ctr::Ctr32BE::<Aes128>::new(key, &iv.into()).apply_keystream(&mut data)
            }
            Mode::Xts(Direction::Encrypt) => {
                xts.encrypt_area(&mut data, SECTOR_BYTES, 0, xts_mode::get_tweak_default);
            }
            Mode::Xts(Direction::Decrypt) => {
                xts.decrypt_area(&mut data, SECTOR_BYTES, 0, xts_mode::get_tweak_default);
            }
            Mode::CbcStreams => {
                for (n, stream) in blocks.chunks_mut(STREAM_BYTES / BLOCK_BYTES).enumerate() {
                    let key = if n % 3 == 0 { TWEAK_KEY } else { KEY };
                    cbc::Encryptor::<Aes128>::new(&key.into(), iv).encrypt_blocks(stream);
                }
            }
        }
        data
    }

    #[test]
    fn checksums_are_those_of_the_reference_crates() {
        for KnownAnswer(mode, expected) in [
            ECB_ENCRYPT,
            ECB_DECRYPT,
            CBC_DECRYPT,
            CFB_DECRYPT,
            CTR,
            CTR_PACKED,
            XTS_ENCRYPT,
            XTS_DECRYPT,
            CBC_ENCRYPT,
        ] {
            assert_eq!(checksum(&reference(mode)), expected, "{mode:?}");
        }
    }

    #[test]
    fn every_kernel_gives_its_known_answer() {
        let results = crate::Device::emulated().unwrap().test_kernels();
        for kernel in super::super::KERNELS {
            let result = results.iter().find(|(name, _)| *name == kernel.name);
            assert_eq!(result, Some(&(kernel.name, Ok(()))));
        }
    }
}
