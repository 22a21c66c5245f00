//! GHASH as a sum of blocks times powers of the hash key, on a kernel that adds up products.
//!
//! The block that `n` others follow is multiplied by H^(n+1). Exponents are cut into pages. The
//! first launch multiplies each block by the power for its place in its page, and adds up the
//! page. Those sums are the blocks of the next launch, whose key is H to the length of a page, and
//! so on until every sum has its whole exponent.

mod powers;
mod products;
#[cfg(all(test, feature = "emulator"))]
mod tests;

use zeroize::Zeroizing;

use self::powers::page_blocks;
pub(crate) use self::powers::{Powers, Tables};
use self::products::Product;
use super::engine::{Engine, Kernel, Region, Stage};
use crate::error::Result;

const BLOCK: usize = 16;

/// An element of GHASH's field, in the standard's byte order.
pub(crate) type Block = [u8; BLOCK];

static GHASH: Kernel = Kernel {
    name: "ghash",
    code: shader!("ghash"),
    self_test,
};

pub(crate) static KERNELS: &[&Kernel] = &[&GHASH];

/// Consecutive blocks of a message.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    /// The caller's number for the message.
    pub(crate) message: usize,
    /// Starts on a word. A partial last block counts as padded with zeros, but the memory under
    /// the padding must have been written.
    pub(crate) bytes: Region,
    /// How many blocks of the message come after these, in this stage or not.
    pub(crate) following: u64,
}

/// Where a stage leaves blocks whose XOR, for each message, is the hash of its terms.
pub(crate) struct Shares(Vec<(usize, Region)>);

impl Shares {
    /// Calls `each` with a message's number and one of its shares.
    pub(crate) fn read(&self, stage: &Stage, mut each: impl FnMut(usize, &Block)) {
        let mut share = Zeroizing::new([0; BLOCK]);
        for &(message, region) in &self.0 {
            stage.read_bytes(region, &mut *share);
            each(message, &share);
        }
    }
}

/// Copies bytes into the stage, fit for a [`Term`].
pub(crate) fn push_padded(stage: &mut Stage, bytes: &[u8]) -> Result<Region> {
    let padded = stage.alloc(bytes.len().next_multiple_of(BLOCK))?;
    stage.zero(padded.slice(bytes.len() - bytes.len() % BLOCK..padded.len()));
    stage.write_bytes(padded, bytes);
    Ok(padded.slice(0..bytes.len()))
}

/// Queues the launches that hash `terms`. `tables` must cover the longest of their messages.
pub(crate) fn hash(stage: &mut Stage, tables: &Tables, mut terms: Vec<Term>) -> Result<Shares> {
    terms.retain(|term| term.bytes.len() > 0);
    let mut shares = Shares(Vec::with_capacity(terms.len()));
    let mut level = 0;
    while !terms.is_empty() {
        let table = Table {
            powers: tables.0[level],
            page: page_blocks(level) as u64,
        };
        terms = table.add_up_pages(stage, &terms, &mut shares)?;
        level += 1;
    }
    Ok(shares)
}

/// One level's powers in a stage, from the highest down to the first.
struct Table {
    powers: Region,
    page: u64,
}

impl Table {
    /// Queues one launch. The sum for a message's last page is a share, and the sums for its other
    /// pages are returned as terms for the next level.
    fn add_up_pages(
        &self,
        stage: &mut Stage,
        terms: &[Term],
        shares: &mut Shares,
    ) -> Result<Vec<Term>> {
        let pages = terms.iter().map(|term| self.pages(term)).sum();
        let all_sums = stage.alloc(pages * BLOCK)?;
        let mut products = Vec::with_capacity(pages);
        let mut next_terms = Vec::new();
        for term in terms {
            let mut sums = blocks_of(all_sums, products.len(), self.pages(term));
            self.cut_into_pages(term, sums, &mut products);
            let later_pages = term.following / self.page;
            if later_pages == 0 {
                let last = sums.len() - BLOCK;
                shares.0.push((term.message, sums.slice(last..sums.len())));
                sums = sums.slice(0..last);
            }
            if sums.len() > 0 {
                next_terms.push(Term {
                    message: term.message,
                    bytes: sums,
                    following: later_pages.saturating_sub(1),
                });
            }
        }
        products::launch(stage, products)?;
        Ok(next_terms)
    }

    /// Pages are counted from the end of the message.
    fn pages(&self, term: &Term) -> usize {
        let blocks = term.bytes.len().div_ceil(BLOCK) as u64;
        (term.following % self.page + blocks).div_ceil(self.page) as usize
    }

    fn cut_into_pages(&self, term: &Term, sums: Region, products: &mut Vec<Product>) {
        let mut rest = term.bytes;
        for page in 0..sums.len() / BLOCK {
            let blocks_left = rest.len().div_ceil(BLOCK);
            let highest = ((term.following + blocks_left as u64 - 1) % self.page) as usize + 1;
            let blocks = highest.min(blocks_left);
            let len = rest.len().min(blocks * BLOCK);
            products.push(Product {
                string: rest.slice(0..len),
                factors: blocks_of(self.powers, self.powers.len() / BLOCK - highest, blocks),
                sum: blocks_of(sums, page, 1),
            });
            rest = rest.slice(len..rest.len());
        }
    }
}

fn blocks_of(region: Region, first: usize, count: usize) -> Region {
    region.slice(first * BLOCK..(first + count) * BLOCK)
}

/// Test case 4 of McGrew and Viega, "The Galois/Counter Mode of Operation (GCM)".
fn self_test(engine: &Engine) -> Result<bool> {
    const HASH_KEY: u128 = 0xb83b533708bf535d0aa6e52980d53b78;
    const HASH: u128 = 0x698e57f70e6ecc7fd9463b7260a9ae5f;
    const BLOCKS: [u128; 7] = [
        0xfeedfacedeadbeeffeedfacedeadbeef,
        0xabaddad2ffffffffffffffffffffffff,
        0x42831ec2217774244b7221b784d0d49c,
        0xe3aa212f2c02a4e035c17e2329aca12e,
        0x21d514b25466931c7d8f6a5aac84aa05,
        0x1ba30b396a0aac973d58e091ffffffff,
        0x00000000000000a000000000000001e0,
    ];
    // The kernel must take the 0xff bytes for zeros, since they lie past the ends of these.
    let parts = [(0..20, 5), (32..92, 1), (96..112, 0)];

    engine.run_once(
        |stage| {
            let message = stage.push_bytes(BLOCKS.map(u128::to_be_bytes).as_flattened())?;
            let terms = parts.map(|(range, following)| Term {
                message: 0,
                bytes: message.slice(range),
                following,
            });
            let key = stage.push_bytes(&HASH_KEY.to_be_bytes())?;
            let tables = Tables::derive(stage, key, BLOCKS.len() as u64)?;
            hash(stage, &tables, terms.to_vec())
        },
        |stage, shares| {
            let mut sum = 0;
            shares.read(stage, |_, share| sum ^= u128::from_be_bytes(*share));
            Ok(sum == HASH)
        },
    )
}
