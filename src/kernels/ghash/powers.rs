//! Tables of powers of a hash key, which the GPU computes and the host keeps.

use zeroize::Zeroizing;

use super::products::{self, Product};
use super::{BLOCK, Block, blocks_of};
use crate::error::Result;
use crate::kernels::engine::Engine;

/// How many blocks of a level make one block of the next. Powers of two.
///
/// Long pages spread the cost of finishing a sum. The upper levels have little to do, and short
/// pages share that out among the QPUs.
pub(super) const fn page_blocks(level: usize) -> usize {
    if level == 0 { 128 } else { 32 }
}

/// For each level, the powers of its key from the highest down to the first. Each is divided by x,
/// which the kernel's products make up for. Wiped on drop.
#[derive(Clone)]
pub(crate) struct Powers {
    tables: Vec<Zeroizing<Vec<Block>>>,
}

impl Powers {
    /// Covers messages of one block.
    pub(crate) fn new(hash_key: &Block) -> Self {
        Self {
            tables: vec![Zeroizing::new(vec![divide_by_x(hash_key)])],
        }
    }

    /// Whether the tables suffice for a message of this many blocks.
    pub(crate) fn covers(&self, blocks: u64) -> bool {
        table_lens(blocks)
            .all(|(level, len)| self.tables.get(level).is_some_and(|t| t.len() >= len))
    }

    /// A copy that covers messages of this many blocks.
    pub(crate) fn extended(&self, engine: &Engine, blocks: u64) -> Result<Self> {
        let mut tables = self.tables.clone();
        for (level, len) in table_lens(blocks) {
            if level == tables.len() {
                tables.push(Zeroizing::new(vec![tables[level - 1][0]]));
            }
            if tables[level].len() < len {
                tables[level] = grow(engine, &tables[level], len.next_power_of_two())?;
            }
        }
        Ok(Self { tables })
    }

    pub(super) fn table(&self, level: usize) -> &[Block] {
        &self.tables[level]
    }
}

/// The levels that a message reaches, and how many powers it needs on each.
fn table_lens(mut blocks: u64) -> impl Iterator<Item = (usize, usize)> {
    (0..).map_while(move |level| {
        let page = page_blocks(level) as u64;
        let len = blocks.min(page) as usize;
        blocks = blocks.checked_sub(1)? / page;
        Some((level, len))
    })
}

/// Each launch doubles the table, by multiplying all of it by its highest power.
fn grow(engine: &Engine, known: &[Block], len: usize) -> Result<Zeroizing<Vec<Block>>> {
    engine.run_once(
        |stage| {
            let table = stage.alloc(len * BLOCK)?;
            let entry = |index| blocks_of(table, index, 1);
            let mut have = known.len();
            stage.write_bytes(blocks_of(table, len - have, have), known.as_flattened());
            while have < len {
                let products = (len - have..len).map(|index| Product {
                    string: entry(index),
                    factors: entry(len - have),
                    sum: entry(index - have),
                });
                products::launch(stage, products.collect())?;
                have *= 2;
            }
            Ok(table)
        },
        |stage, table| {
            let mut powers = Zeroizing::new(vec![[0; BLOCK]; len]);
            stage.read_bytes(table, powers.as_flattened_mut());
            Ok(powers)
        },
    )
}

/// x^0 is the top bit, so this shifts left, and 1/x = 1 + x + x^6 + x^127 replaces what falls out.
fn divide_by_x(element: &Block) -> Block {
    const INVERSE_OF_X: u128 = 0xc2 << 120 | 1;
    let element = u128::from_be_bytes(*element);
    // Hidden from the optimiser, which could otherwise turn the mask into a branch.
    let mask = std::hint::black_box((element.cast_signed() >> 127).cast_unsigned());
    (element << 1 ^ mask & INVERSE_OF_X).to_be_bytes()
}
