//! GHASH as a sum of blocks times powers of the hash key.
//!
//! The block that `n` others follow is multiplied by H^(n+1). A QPU hashes a range of a message as
//! if that were all, and multiplies the result by the power for the blocks that follow the range.
//! The host adds up those shares.
//!
//! So one long message and many short ones spread equally well over the QPUs, a stage needs no
//! result of the one before, and the CPU can take over in the middle of a message. Shifting the
//! sums, undoing Karatsuba's method, adding the lanes and reducing are all linear, so they happen
//! in one *fold* for a *page* of up to 528 blocks.
//!
//! Secrets reach only ALU inputs and the flags of conditional writes. Addresses, branches and DMA
//! shapes follow from the lengths of the messages, from which of them share a key, and from how far
//! the keys' tables have grown.

mod field;
mod folds;
mod launch;
mod powers;
#[cfg(all(test, feature = "emulator"))]
pub(super) mod tests;

pub(crate) use self::folds::{FOLD_SLOTS, Fold, Shares};
pub(crate) use self::launch::{BLOCK_SLOTS, Term, hash};
pub(crate) use self::powers::{Demand, Powers, RADIX, Reach, Tables};
use super::engine::{Engine, Kernel};
use super::runs::Block128;
use crate::error::Result;

pub(crate) const BLOCK: usize = size_of::<Block128>();

/// An element of GHASH's field, in the standard's byte order.
pub(crate) type Block = Block128;

static GHASH: Kernel = Kernel {
    name: "ghash",
    code: shader!("ghash"),
    self_test,
};

pub(crate) static KERNELS: &[&Kernel] = &[&GHASH];

/// The self-test's message, which gives every QPU a job and some of them two pages. Both strings
/// end inside a word, and the bytes after them are not zero.
const TEST_STRINGS: [usize; 2] = [21, 7003];
const TEST_FOLLOWING: u64 = 6;
const TEST_TRAILER: Block = *b"self-test length";
const TEST_KEY: u128 = u128::from_be_bytes(*b"self-test hashes");
/// The tests derive this from a plain model.
const TEST_HASH: u128 = 0x0d20146a480c27ca6ce39b0706bddc7e;

/// Bytes in which no two words are alike.
pub(crate) fn test_bytes(len: usize) -> Vec<u8> {
    let words = (1..).map(|n: u32| n.wrapping_mul(0x9e37_79b1));
    words.flat_map(u32::to_le_bytes).take(len).collect()
}

fn self_test(engine: &Engine) -> Result<bool> {
    let reach = Reach {
        pairs: RADIX / 2,
        levels: 1,
    };
    engine.run_once(
        |stage| {
            let bytes = stage.push_bytes(&test_bytes(TEST_STRINGS[1] + 1))?;
            let term = Term {
                message: 0,
                tables: Powers::of(TEST_KEY, reach).push(stage, reach)?,
                strings: TEST_STRINGS.map(|len| Some(bytes.slice(0..len))),
                trailer: Some(TEST_TRAILER),
                following: TEST_FOLLOWING,
            };
            hash(stage, &[term])
        },
        |stage, shares| {
            let mut sum = 0;
            shares.read(stage, |_, share| sum ^= share);
            Ok(sum == TEST_HASH)
        },
    )
}
