//! The host's side of shaders/ghash/folds.qinc, and the shares that folds store.

use std::iter;

use zeroize::Zeroizing;

use super::field::{self, Words};
use super::{BLOCK, Tables};
use crate::error::Result;
use crate::kernels::engine::{Address, Region, Stage, uniforms};

/// Roughly what a fold takes.
pub(crate) const FOLD_SLOTS: usize = 190;

uniforms! {
    /// Turns the sums for first blocks into an element, and lets those for second blocks take
    /// their place.
    pub(crate) struct Fold {
        addend: Address,
        factor: Address,
        /// With one, the element is stored. Without, its product joins the sums.
        target: Option<Address>,
    }
}

impl Fold {
    /// Follows a page's products. The first block of a pair has one factor H more than the second.
    /// The `trailer` is a last block, which stands where the last pair's second would.
    pub(crate) fn joining_pairs(tables: Tables, trailer: Option<Address>) -> Self {
        Self {
            addend: trailer.unwrap_or(tables.zero()),
            ..Self::times(tables, tables.odd_power(1))
        }
    }

    /// Carries the hash so far into the first block of a whole page.
    pub(super) fn into_next_page(tables: Tables) -> Self {
        Self::times(tables, tables.odd_power(2 * tables.reach().pairs))
    }

    fn times(tables: Tables, factor: Address) -> Self {
        Self {
            addend: tables.zero(),
            factor,
            target: None,
        }
    }
}

/// Where a launch leaves elements whose sum, for each message, is its hash.
pub(crate) struct Shares {
    region: Region,
    /// The message of each, if it counts.
    messages: Vec<Option<usize>>,
}

impl Shares {
    pub(crate) fn alloc(stage: &mut Stage, most: usize) -> Result<Self> {
        Ok(Self {
            region: stage.alloc(most * BLOCK)?,
            messages: Vec::with_capacity(most),
        })
    }

    /// The folds that make a share of `message` from the hash of blocks that so many others follow.
    pub(crate) fn add(
        &mut self,
        message: Option<usize>,
        tables: Tables,
        following: u64,
    ) -> impl Iterator<Item = Fold> + use<> {
        let start = self.messages.len() * BLOCK;
        self.messages.push(message);
        let store = Fold {
            target: Some(self.region.slice(start..start + BLOCK).address()),
            ..Fold::times(tables, tables.zero())
        };
        let factors = tables.factors_of(following);
        let products = factors.map(move |factor| Fold::times(tables, factor));
        products.chain(iter::once(store))
    }

    /// Calls `each` with a message's number and one of its shares, as a big-endian number.
    pub(crate) fn read(&self, stage: &Stage, mut each: impl FnMut(usize, u128)) {
        let mut shares = Zeroizing::new(vec![Words::default(); self.messages.len()]);
        stage.read_words(self.region, shares.as_flattened_mut());
        for (message, share) in self.messages.iter().zip(shares.iter()) {
            message.inspect(|&message| each(message, field::from_words(share)));
        }
    }
}
