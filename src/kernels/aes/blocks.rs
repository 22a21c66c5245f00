//! Launches shaders/aes/blocks.qinc: ECB, and the modes that XOR its output with a second stream.

use std::iter;

use super::passes::{self, LANE_BYTES, PASS_BYTES, address};
use super::{BLOCK_BYTES, Block, Direction, Io, RoundKeys, known_answers, script, short};
use crate::error::Result;
use crate::kernels::engine::{Kernel, Region, Stage};

pub(super) static ECB_ENCRYPT: Kernel = Kernel {
    name: "aes-ecb-encrypt",
    code: shader!("aes_ecb_encrypt"),
    self_test: |engine| known_answers::ECB_ENCRYPT.holds(engine),
};
pub(super) static ECB_DECRYPT: Kernel = Kernel {
    name: "aes-ecb-decrypt",
    code: shader!("aes_ecb_decrypt"),
    self_test: |engine| known_answers::ECB_DECRYPT.holds(engine),
};
pub(super) static ENCRYPT_XOR: Kernel = Kernel {
    name: "aes-encrypt-xor",
    code: shader!("aes_encrypt_xor"),
    self_test: |engine| known_answers::CFB_DECRYPT.holds(engine),
};
pub(super) static DECRYPT_XOR: Kernel = Kernel {
    name: "aes-decrypt-xor",
    code: shader!("aes_decrypt_xor"),
    self_test: |engine| known_answers::CBC_DECRYPT.holds(engine),
};

/// `len` bytes of whole blocks, each alone.
pub(crate) fn ecb(
    stage: &mut Stage,
    keys: &RoundKeys,
    direction: Direction,
    len: usize,
) -> Result<Io> {
    let layout = Layout::new(len);
    let input = layout.padded_input(stage, 0, len)?;
    let output = layout.launch(stage, keys, direction, input, None)?;
    Ok(Io { input, output })
}

/// Decrypts `len` bytes of whole blocks, and XORs each with the one before.
pub(crate) fn cbc_decrypt(
    stage: &mut Stage,
    keys: &RoundKeys,
    iv: &Block,
    len: usize,
) -> Result<Io> {
    let layout = Layout::new(len);
    let chain = layout.padded_input(stage, LANE_BYTES - BLOCK_BYTES, BLOCK_BYTES + len)?;
    let input = after_iv(stage, chain, iv);
    let output = layout.launch(stage, keys, Direction::Decrypt, input, Some(chain))?;
    Ok(Io { input, output })
}

/// XORs each block of `len` bytes with the encryption of the one before.
pub(crate) fn cfb_decrypt(
    stage: &mut Stage,
    keys: &RoundKeys,
    iv: &Block,
    len: usize,
) -> Result<Io> {
    let layout = Layout::new(len);
    let chain = layout.padded_input(stage, 0, BLOCK_BYTES + len)?;
    let input = after_iv(stage, chain, iv);
    let output = layout.launch(stage, keys, Direction::Encrypt, chain, Some(input))?;
    Ok(Io { input, output })
}

/// XORs `len` bytes with the encryption of the blocks that the caller puts in the first region.
pub(crate) fn encrypt_and_xor(
    stage: &mut Stage,
    keys: &RoundKeys,
    len: usize,
) -> Result<(Region, Io)> {
    let layout = Layout::new(len);
    let blocks = layout.padded_input(stage, 0, len.next_multiple_of(BLOCK_BYTES))?;
    let input = layout.padded_input(stage, 0, len)?;
    let output = layout.launch(stage, keys, Direction::Encrypt, blocks, Some(input))?;
    Ok((blocks, Io { input, output }))
}

fn after_iv(stage: &mut Stage, chain: Region, iv: &Block) -> Region {
    stage.write_bytes(chain, iv);
    chain.slice(BLOCK_BYTES..chain.len())
}

/// How a launch takes its payload. The padding and the kernel both follow from it.
#[derive(Clone, Copy)]
struct Layout {
    payload: usize,
    short: Option<short::Plan>,
}

impl Layout {
    fn new(payload: usize) -> Self {
        let short = short::Plan::new(iter::once(payload));
        Self { payload, short }
    }

    /// Room for `len` bytes, `offset` past a lane boundary. Zeros follow it, to the end of the last
    /// pass of a payload that starts there or one block further.
    fn padded_input(self, stage: &mut Stage, offset: usize, len: usize) -> Result<Region> {
        let (room, padded) = if self.short.is_some() {
            let padded = self.payload.next_multiple_of(short::PASS_BYTES);
            (stage.alloc(offset + padded + BLOCK_BYTES)?, padded)
        } else {
            let passes = self.payload.div_ceil(PASS_BYTES);
            let room = passes::alloc_input(stage, passes + 1, passes::interleaved_stride(passes))?;
            (room, passes * PASS_BYTES)
        };
        stage.zero(room.slice(offset + len..offset + padded + BLOCK_BYTES));
        Ok(room.slice(offset..offset + len))
    }

    fn launch(
        self,
        stage: &mut Stage,
        keys: &RoundKeys,
        direction: Direction,
        source: Region,
        operand: Option<Region>,
    ) -> Result<Region> {
        let len = self.payload;
        if let Some(plan) = self.short {
            return plan.blocks(stage, keys, direction, (source, operand), len);
        }
        let kernel = match (direction, operand) {
            (Direction::Encrypt, None) => &ECB_ENCRYPT,
            (Direction::Decrypt, None) => &ECB_DECRYPT,
            (Direction::Encrypt, Some(_)) => &ENCRYPT_XOR,
            (Direction::Decrypt, Some(_)) => &DECRYPT_XOR,
        };
        let passes = len.div_ceil(PASS_BYTES);
        let script = stage.push_words(&script::for_keys(keys, direction))?;
        let output = stage.alloc(passes * PASS_BYTES)?;
        let (shares, slots) = (
            passes::interleaved(passes),
            passes::pass_slots(keys.rounds()),
        );
        passes::launch(stage, kernel, output, &shares, slots, |_, share| {
            let operand = operand.map(|operand| address(operand, share.first, PASS_BYTES));
            (
                [script.address(), address(source, share.first, PASS_BYTES)],
                operand,
            )
        })?;
        Ok(output.slice(0..len))
    }
}
