//! Launches shaders/frames/blocks.qinc and short_blocks.qinc: ECB, and the modes that XOR its output
//! with a second stream.

use super::layout::{LANE_BYTES, Layout};
use super::placement::{Extent, Placement, Spacing};
use super::{BLOCK_BYTES, BlockRun, ChainRun, Direction, Io, RoundKeys, known_answers};
use crate::error::Result;
use crate::kernels::engine::{Kernel, Region, Stage};
use crate::kernels::frames::passes::{Launch, NOTHING, XorUniforms};
use crate::kernels::frames::placement::zero_around;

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
pub(super) static SHORT_ENCRYPT: Kernel = Kernel {
    name: "aes-short-encrypt",
    code: shader!("aes_short_encrypt"),
    self_test: |engine| known_answers::SHORT_ECB_ENCRYPT.holds(engine),
};
pub(super) static SHORT_DECRYPT: Kernel = Kernel {
    name: "aes-short-decrypt",
    code: shader!("aes_short_decrypt"),
    self_test: |engine| known_answers::SHORT_ECB_DECRYPT.holds(engine),
};
pub(super) static SHORT_ENCRYPT_XOR: Kernel = Kernel {
    name: "aes-short-encrypt-xor",
    code: shader!("aes_short_encrypt_xor"),
    self_test: |engine| known_answers::SHORT_CFB_DECRYPT.holds(engine),
};
pub(super) static SHORT_DECRYPT_XOR: Kernel = Kernel {
    name: "aes-short-decrypt-xor",
    code: shader!("aes_short_decrypt_xor"),
    self_test: |engine| known_answers::SHORT_CBC_DECRYPT.holds(engine),
};

/// Whole blocks, each alone.
pub(crate) fn ecb(
    stage: &mut Stage,
    direction: Direction,
    runs: &[BlockRun<'_>],
) -> Result<Vec<Io>> {
    let placement = place(Spacing::Lane, runs.iter().map(|run| (run.keys, run.len)));
    let whole = placement.alloc(stage)?;
    launch(stage, &placement, direction, whole, None)?;
    Ok(placement.lay_out(stage, whole, 0))
}

/// Decrypts whole blocks, and XORs each with the one before.
pub(crate) fn cbc_decrypt(stage: &mut Stage, runs: &[ChainRun<'_>]) -> Result<Vec<Io>> {
    chained(stage, Direction::Decrypt, runs)
}

/// XORs each block with the encryption of the one before.
pub(crate) fn cfb_decrypt(stage: &mut Stage, runs: &[ChainRun<'_>]) -> Result<Vec<Io>> {
    chained(stage, Direction::Encrypt, runs)
}

/// Each run's IV and ciphertext lie in a row, which is both of the kernel's streams.
fn chained(stage: &mut Stage, direction: Direction, runs: &[ChainRun<'_>]) -> Result<Vec<Io>> {
    let placement = place(Spacing::Chain, runs.iter().map(|run| (run.keys, run.len)));
    let whole = placement.alloc(stage)?;
    // What goes through the cipher starts on a lane: the ciphertext in CBC, and the IV in CFB.
    let shift = match direction {
        Direction::Decrypt => 0,
        Direction::Encrypt => BLOCK_BYTES,
    };
    let each = placement.lay_out_chains(stage, whole, shift, runs);
    launch(stage, &placement, direction, whole, Some(0))?;
    Ok(each)
}

/// XORs each run with the encryption of the whole blocks that the caller puts in its first region.
/// Its footprint is that of XTS, and a lane more for each run but the first.
pub(crate) fn encrypt_and_xor(
    stage: &mut Stage,
    runs: &[BlockRun<'_>],
) -> Result<Vec<(Region, Io)>> {
    let placement = place(Spacing::Chain, runs.iter().map(|run| (run.keys, run.len)));
    let len = placement.input_bytes();
    let both = stage.alloc_input(2 * len, LANE_BYTES)?;
    let (blocks, input) = (both.slice(0..len), both.slice(len..2 * len));
    let of_blocks =
        || (placement.input_ranges()).map(|run| run.start..run.end.next_multiple_of(BLOCK_BYTES));
    zero_around(stage, blocks, of_blocks());
    let output = stage.alloc_output(placement.output_bytes())?;
    let each = placement.lay_out(stage, Io { input, output }, BLOCK_BYTES);
    let through_cipher = Io {
        input: blocks,
        output,
    };
    launch(
        stage,
        &placement,
        Direction::Encrypt,
        through_cipher,
        Some(len),
    )?;
    Ok(of_blocks()
        .map(|range| blocks.slice(range))
        .zip(each)
        .collect())
}

fn place<'a>(
    spacing: Spacing,
    runs: impl Iterator<Item = (&'a RoundKeys, usize)> + Clone,
) -> Placement<'a> {
    let extents = runs.map(|(keys, len)| Extent::new(keys, len));
    Placement::quickest(|layout| Placement::new(layout, spacing, extents.clone()))
}

/// With a `distance`, XORs each block's output with a neighbour of what lies that far past its input:
/// the block before it in decryption, and the block after it in encryption.
fn launch(
    stage: &mut Stage,
    placement: &Placement<'_>,
    direction: Direction,
    whole: Io,
    distance: Option<usize>,
) -> Result<()> {
    let kernel = match (placement.layout, direction, distance) {
        (Layout::Wide, Direction::Encrypt, None) => &ECB_ENCRYPT,
        (Layout::Wide, Direction::Decrypt, None) => &ECB_DECRYPT,
        (Layout::Wide, Direction::Encrypt, Some(_)) => &ENCRYPT_XOR,
        (Layout::Wide, Direction::Decrypt, Some(_)) => &DECRYPT_XOR,
        (Layout::Short, Direction::Encrypt, None) => &SHORT_ENCRYPT,
        (Layout::Short, Direction::Decrypt, None) => &SHORT_DECRYPT,
        (Layout::Short, Direction::Encrypt, Some(_)) => &SHORT_ENCRYPT_XOR,
        (Layout::Short, Direction::Decrypt, Some(_)) => &SHORT_DECRYPT_XOR,
    };
    let passes = placement.passes(stage, direction, whole)?;
    let slots = placement.layout.pass_slots(placement.rounds());
    let launch = Launch::interleaved(kernel, placement.layout, passes, slots);
    match distance {
        None => launch.queue(stage, |_| NOTHING, |_| NOTHING),
        Some(distance) => {
            let distance_to_operand = distance as u32;
            launch.queue(
                stage,
                |_| NOTHING,
                |_| XorUniforms {
                    distance_to_operand,
                },
            )
        }
    }
}
