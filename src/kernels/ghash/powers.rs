//! Tables of powers of a hash key, which the GPU computes and the host keeps.

use zeroize::Zeroizing;

use super::products::{self, Product};
use super::{BLOCK, Block, blocks_of};
use crate::error::Result;
use crate::kernels::engine::{Region, Stage};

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
    /// Whether the tables suffice for a message of this many blocks.
    pub(crate) fn covers(&self, blocks: u64) -> bool {
        table_lens(blocks)
            .all(|(level, len)| self.tables.get(level).is_some_and(|t| t.len() >= len))
    }

    pub(crate) fn push(&self, stage: &mut Stage) -> Result<Tables> {
        let push = |table: &Zeroizing<Vec<Block>>| stage.push_bytes(table.as_flattened());
        self.tables
            .iter()
            .map(push)
            .collect::<Result<_>>()
            .map(Tables)
    }
}

/// [`Powers`] in a stage.
#[derive(Clone)]
pub(crate) struct Tables(pub(super) Vec<Region>);

impl Tables {
    /// Queues the launches that make tables for messages of this many blocks. Each one doubles a
    /// table, by multiplying all of it by its highest power.
    pub(crate) fn derive(stage: &mut Stage, hash_key: Region, blocks: u64) -> Result<Self> {
        // A product carries a factor x, so these stand for 1/x and 1.
        const INVERSE_OF_X: u128 = 0xc2 << 120 | 1;
        const INVERSE_OF_X_SQUARED: u128 = INVERSE_OF_X << 1 ^ INVERSE_OF_X;
        let (mut key, mut factor) = (hash_key, INVERSE_OF_X_SQUARED);
        let mut tables = Vec::new();
        for (_, len) in table_lens(blocks) {
            let len = len.next_power_of_two();
            let table = stage.alloc(len * BLOCK)?;
            let entry = |index| blocks_of(table, index, 1);
            let first = Product {
                string: key,
                factors: stage.push_bytes(&factor.to_be_bytes())?,
                sum: entry(len - 1),
            };
            products::launch(stage, vec![first])?;
            for have in (0..len.ilog2()).map(|doublings| 1 << doublings) {
                let products = (len - have..len).map(|index| Product {
                    string: entry(index),
                    factors: entry(len - have),
                    sum: entry(index - have),
                });
                products::launch(stage, products.collect())?;
            }
            (key, factor) = (entry(0), INVERSE_OF_X);
            tables.push(table);
        }
        Ok(Self(tables))
    }

    pub(crate) fn read(&self, stage: &Stage) -> Powers {
        let read = |&table: &Region| {
            let mut powers = Zeroizing::new(vec![[0; BLOCK]; table.len() / BLOCK]);
            stage.read_bytes(table, powers.as_flattened_mut());
            powers
        };
        let tables = self.0.iter().map(read).collect();
        Powers { tables }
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
