//! The self-test of each kernel.
//!
//! A published vector would reach one bit of one lane of one QPU. These run enough data for every
//! QPU to do a pass and some to do two, and compare a checksum of the output. The tests below derive
//! each checksum from the reference crates.

use super::layout::{PASS_BYTES, SHORT_PASS_BYTES};
use super::{
    BLOCK_BYTES, Block, BlockRun, CbcStream, ChainRun, CounterRun, Direction, Io, RoundKeys,
    XtsRun, cbc_encrypt,
};
use crate::error::Result;
use crate::kernels::engine::{Engine, QPUS, Stage};
use crate::kernels::frames::self_test::{input, run};
use crate::kernels::runs::{FeedbackLaunchers, Launchers, XtsLaunchers};

/// One pass more than the short layout would take.
const LEN: usize = 5 * QPUS * SHORT_PASS_BYTES + PASS_BYTES;
const SHORT_LEN: usize = (2 * QPUS - 1) * SHORT_PASS_BYTES;
const KEY: Block = *b"self-test cipher";
const TWEAK_KEY: Block = *b"self-test tweaks";
/// As a counter, it carries out of its last two bytes on the way.
const IV: Block = *b"self-test iv\x00\x00\xfe\x00";
/// As a counter, it flips all of the last two bytes in the middle of a lane.
const ODD_IV: Block = *b"self-test iv\x00\x00\x7e\x05";
/// As a counter, it carries through all of its last four bytes, between the blocks of a lane.
const CARRYING_IV: Block = *b"self-test iv\x12\xff\xfe\x85";
const SECTOR_BYTES: usize = 2 * PASS_BYTES;
/// Single blocks of as many sectors, so that every QPU has a pass of tweaks and one has two.
const SCATTERED_LEN: usize = (QPUS + 1) * SHORT_PASS_BYTES;
const STREAM_BYTES: usize = 2 * BLOCK_BYTES;

#[derive(Clone, Copy, Debug)]
enum Mode {
    Ecb(Direction),
    CbcDecrypt,
    CfbDecrypt,
    Ctr(Block),
    Xts(Direction),
    /// Encrypts one block of each sector: number [`scattered_block`].
    ScatteredXts,
    CbcStreams,
}

pub(super) struct KnownAnswer(Mode, usize, u64);

pub(super) const ECB_ENCRYPT: KnownAnswer =
    KnownAnswer(Mode::Ecb(Direction::Encrypt), LEN, 0xf965_8695_b0de_6f33);
pub(super) const ECB_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::Ecb(Direction::Decrypt), LEN, 0xa4a2_1e48_fd11_add7);
pub(super) const CBC_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::CbcDecrypt, LEN, 0xdb19_933c_475a_549b);
pub(super) const CFB_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::CfbDecrypt, LEN, 0xe0ce_51d1_cb2a_40db);
pub(super) const CTR: KnownAnswer = KnownAnswer(Mode::Ctr(IV), LEN, 0xb313_7b2a_28f8_dafc);
pub(super) const CTR_PACKED: KnownAnswer =
    KnownAnswer(Mode::Ctr(ODD_IV), LEN, 0x5d2d_4b91_0bf6_49bf);
pub(super) const XTS_ENCRYPT: KnownAnswer =
    KnownAnswer(Mode::Xts(Direction::Encrypt), LEN, 0x49ff_9b31_3ef9_6915);
pub(super) const XTS_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::Xts(Direction::Decrypt), LEN, 0x9a0d_dc98_dc89_a78c);
pub(super) const CBC_ENCRYPT: KnownAnswer =
    KnownAnswer(Mode::CbcStreams, LEN, 0x4845_aeaf_254f_f888);
pub(super) const SHORT_ECB_ENCRYPT: KnownAnswer = KnownAnswer(
    Mode::Ecb(Direction::Encrypt),
    SHORT_LEN,
    0x7516_1199_cf94_c5bb,
);
pub(super) const SHORT_ECB_DECRYPT: KnownAnswer = KnownAnswer(
    Mode::Ecb(Direction::Decrypt),
    SHORT_LEN,
    0xa242_7afb_4277_4127,
);
pub(super) const SHORT_CBC_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::CbcDecrypt, SHORT_LEN, 0xdae1_112d_ad99_3eaa);
pub(super) const SHORT_CFB_DECRYPT: KnownAnswer =
    KnownAnswer(Mode::CfbDecrypt, SHORT_LEN, 0x2ec3_1aba_c7ce_ca7a);
pub(super) const SHORT_CTR: KnownAnswer =
    KnownAnswer(Mode::Ctr(CARRYING_IV), SHORT_LEN, 0x1935_464e_4053_28d5);
pub(super) const SHORT_XTS_ENCRYPT: KnownAnswer = KnownAnswer(
    Mode::Xts(Direction::Encrypt),
    SHORT_LEN,
    0xfcd5_ef91_2e37_984a,
);
pub(super) const SHORT_XTS_DECRYPT: KnownAnswer = KnownAnswer(
    Mode::Xts(Direction::Decrypt),
    SHORT_LEN,
    0x08d6_1515_e6d6_e34c,
);
pub(super) const XTS_TWEAKS: KnownAnswer =
    KnownAnswer(Mode::ScatteredXts, SCATTERED_LEN, 0xe85a_95a8_38ac_c220);

impl KnownAnswer {
    pub(super) fn holds(&self, engine: &Engine) -> Result<bool> {
        let Self(mode, len, expected) = *self;
        let (keys, input) = (RoundKeys::new(&KEY), input(len));
        let mut output = vec![0; len];
        if let Mode::CbcStreams = mode {
            encrypt_streams(engine, &keys, &input, &mut output)?;
        } else {
            output = run(engine, &input, |stage| mode.launch(stage, &keys, len))?;
        }
        Ok(checksum(&output) == expected)
    }
}

impl Mode {
    fn launch(self, stage: &mut Stage, keys: &RoundKeys, len: usize) -> Result<Vec<Io>> {
        let chain = [ChainRun { keys, iv: IV, len }];
        let tweak_keys = &RoundKeys::new(&TWEAK_KEY);
        let sector = |number: usize, first_block, len| XtsRun {
            data_keys: keys,
            tweak_keys,
            tweak: (number as u128).to_le_bytes(),
            first_block,
            len,
        };
        match self {
            Self::Ecb(direction) => RoundKeys::ecb(stage, direction, &[BlockRun { keys, len }]),
            Self::CbcDecrypt => RoundKeys::cbc_decrypt(stage, &chain),
            Self::CfbDecrypt => RoundKeys::cfb_decrypt(stage, &chain),
            Self::Ctr(counter) => RoundKeys::ctr(stage, &[CounterRun { keys, counter, len }]),
            Self::Xts(direction) => {
                let sectors = (0..len.div_ceil(SECTOR_BYTES))
                    .map(|n| sector(n, 0, SECTOR_BYTES.min(len - n * SECTOR_BYTES)));
                RoundKeys::xts(stage, direction, &sectors.collect::<Vec<_>>())
            }
            Self::ScatteredXts => {
                let blocks =
                    (0..len / BLOCK_BYTES).map(|n| sector(n, scattered_block(n), BLOCK_BYTES));
                RoundKeys::xts(stage, Direction::Encrypt, &blocks.collect::<Vec<_>>())
            }
            Self::CbcStreams => unreachable!("streams have no regions of their own"),
        }
    }
}

/// These reach every place in a stretch, and factors that fill all 128 bits.
fn scattered_block(sector: usize) -> usize {
    sector * 13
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

    fn reference(mode: Mode, len: usize) -> Vec<u8> {
        let (key, iv) = (&KEY.into(), &IV.into());
        let aes = Aes128::new(key);
        let xts = xts_mode::Xts128::new(aes.clone(), Aes128::new(&TWEAK_KEY.into()));
        let mut data = input(len);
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
            Mode::ScatteredXts => {
                for (n, block) in blocks.iter_mut().enumerate() {
                    let mut sector = vec![0; scattered_block(n) * BLOCK_BYTES];
                    sector.extend_from_slice(block);
                    xts.encrypt_sector(&mut sector, xts_mode::get_tweak_default(n as u128));
                    block.copy_from_slice(&sector[scattered_block(n) * BLOCK_BYTES..]);
                }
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
        for KnownAnswer(mode, len, expected) in [
            ECB_ENCRYPT,
            ECB_DECRYPT,
            CBC_DECRYPT,
            CFB_DECRYPT,
            CTR,
            CTR_PACKED,
            XTS_ENCRYPT,
            XTS_DECRYPT,
            CBC_ENCRYPT,
            SHORT_ECB_ENCRYPT,
            SHORT_ECB_DECRYPT,
            SHORT_CBC_DECRYPT,
            SHORT_CFB_DECRYPT,
            SHORT_CTR,
            SHORT_XTS_ENCRYPT,
            SHORT_XTS_DECRYPT,
            XTS_TWEAKS,
        ] {
            assert_eq!(checksum(&reference(mode, len)), expected, "{mode:?}");
        }
    }

    #[test]
    fn every_kernel_gives_its_known_answer() {
        let engine = Engine::emulated_on(&vc4_emu::Board::default());
        for kernel in super::super::KERNELS {
            assert_eq!(engine.test(kernel), Ok(()));
        }
    }
}
