//! Launches shaders/gcm_powers.qasm, which makes the tables of new keys.
//!
//! A wrong power would spoil every later tag, so the host checks the tables before it keeps them.
//! At least two series share the odd powers, each with its own H from its own copy of the round
//! keys, so a wrong H fails too. After a failed check the key's parts count as not done.

use super::{BLOCK, GcmKeys, known_answers};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, QPUS, Region, Stage, Uniforms, uniforms};
use crate::kernels::ghash::{RADIX, Tables};

pub(super) static POWERS: Kernel = Kernel {
    name: "gcm-powers",
    code: shader!("gcm_powers"),
    self_test: known_answers::powers,
};

/// How many powers the kernel stores at a time.
const GROUP: usize = 4;

// Roughly what the kernel's parts take. They balance the QPUs and set the host's sleep.
const HASH_KEY_SLOTS: u32 = 2500;
const SQUARING_SLOTS: u32 = 240;
const PRODUCT_SLOTS: u32 = 80;

uniforms! {
    /// Powers of B = H^(2^`squarings`), whose exponents are `stride` apart.
    struct Series {
        script: Address,
        squarings: u32,
        stride: u32,
        stride_less_first: u32,
        target: Address,
        groups: u32,
        /// In elements, from each power to the next.
        spacing: u32,
    }
}

const NO_MORE_SERIES: Option<Address> = None;

impl Series {
    /// Every `of`th odd power, from number `index` on.
    fn odd(script: Region, tables: Tables, index: usize, of: usize) -> Self {
        Self {
            script: script.address(),
            squarings: 0,
            stride: 2 * of as u32,
            stride_less_first: (2 * (of - index) - 1) as u32,
            target: tables.odd().address_at(index * BLOCK),
            groups: (tables.reach().pairs / (GROUP * of)) as u32,
            spacing: of as u32,
        }
    }

    fn level(script: Region, tables: Tables, level: usize) -> Self {
        Self {
            script: script.address(),
            squarings: level as u32 * RADIX.ilog2(),
            stride: 1,
            stride_less_first: 0,
            target: tables.level(level).address(),
            groups: (RADIX / GROUP) as u32,
            spacing: 1,
        }
    }

    fn slots(&self) -> u32 {
        let products = self.stride + self.groups * GROUP as u32;
        HASH_KEY_SLOTS + self.squarings * SQUARING_SLOTS + products * PRODUCT_SLOTS
    }
}

/// Queues one launch that fills the tables of one or more keys.
///
/// At least two series share a key's odd powers. Each computes its own H from its own copy of the
/// script, so a wrong H does not pass [`Tables::read`].
pub(super) fn queue(stage: &mut Stage, keys: &[(&GcmKeys, Tables)]) -> Result<()> {
    let mut all = Vec::new();
    for &(key, tables) in keys {
        let scripts = [key.push_script(stage)?, key.push_script(stage)?];
        let reach = tables.reach();
        all.extend((1..=reach.levels).map(|level| Series::level(scripts[0], tables, level)));
        // A series takes two products to start for each one that shares the table.
        let useful = (reach.pairs / 2).isqrt() + 1;
        let most = useful.min((QPUS / keys.len()).saturating_sub(reach.levels));
        let divides = |count: &usize| reach.pairs.is_multiple_of(GROUP * count);
        let of = (2..=most).rfind(divides).unwrap_or(2);
        all.extend((0..of).map(|index| Series::odd(scripts[index % 2], tables, index, of)));
    }

    let mut lists: Vec<(u32, Uniforms)> = Vec::new();
    lists.resize_with(all.len().min(QPUS), Default::default);
    for series in all {
        if let Some((slots, list)) = lists.iter_mut().min_by_key(|(slots, _)| *slots) {
            *slots += series.slots();
            list.push(&series);
        }
    }
    let slots = lists.iter().map(|&(slots, _)| slots).max().unwrap_or(0);
    let push = |(_, list)| Ok(stage.push_uniforms(&(list, NO_MORE_SERIES))?.address());
    let uniforms = lists.into_iter().map(push).collect::<Result<Vec<_>>>()?;
    stage.launch(&POWERS, uniforms, slots.into())
}
