//! A key with what the GPU has derived from it, and the keys of one stage.

use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use zeroize::Zeroizing;

use super::{Part, powers};
use crate::error::Result;
use crate::kernels::aes::{self, RoundKeys};
use crate::kernels::engine::{Region, Stage};
use crate::kernels::ghash::{Demand, Powers, Tables};

/// An AES key and the powers of its hash key, as far as they have been needed. Wiped on drop.
///
/// Only `queue` and `read` wait for its locks, and a forked child reaches neither.
pub(crate) struct GcmKeys {
    round_keys: RoundKeys,
    script: OnceLock<Zeroizing<Vec<u32>>>,
    cache: Arc<Cache>,
}

#[derive(Default)]
struct Cache(Mutex<Option<Powers>>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Option<Powers>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stages overlap, so another may have brought longer tables meanwhile.
    fn keep(&self, new: Powers) {
        let mut kept = self.lock();
        if !kept
            .as_ref()
            .is_some_and(|kept| kept.reach().covers(new.reach()))
        {
            *kept = Some(new);
        }
    }
}

impl GcmKeys {
    pub(crate) fn new(round_keys: RoundKeys) -> Self {
        Self {
            round_keys,
            script: OnceLock::new(),
            cache: Arc::default(),
        }
    }

    pub(crate) fn round_keys(&self) -> &RoundKeys {
        &self.round_keys
    }

    /// Copies the script of the short AES layout into a stage.
    pub(super) fn push_script(&self, stage: &mut Stage) -> Result<Region> {
        let write = || aes::short_encryption_script(&self.round_keys);
        stage.push_words(self.script.get_or_init(write))
    }
}

/// The tables of the keys under which a stage hashes.
pub(super) struct StagedKeys {
    /// With the cache that they are for, if the stage computes them.
    tables: Vec<(Tables, Option<Arc<Cache>>)>,
    /// Which of those each part uses.
    of_parts: Vec<Option<usize>>,
}

impl StagedKeys {
    /// For so many parts that are hashed without tables.
    pub(super) fn none(parts: usize) -> Self {
        Self {
            tables: Vec::new(),
            of_parts: vec![None; parts],
        }
    }

    /// Copies tables into the stage, and queues the launch that makes the missing ones. `blocks`
    /// says how many of a part the kernel will hash.
    pub(super) fn queue(
        stage: &mut Stage,
        parts: &[Part<'_>],
        blocks: impl Fn(&Part<'_>) -> usize,
    ) -> Result<Self> {
        let mut demands: Vec<(&GcmKeys, Demand)> = Vec::new();
        let mut of_parts = Vec::with_capacity(parts.len());
        for part in parts {
            of_parts.push((blocks(part) > 0).then(|| {
                let known = demands
                    .iter()
                    .rposition(|(keys, _)| ptr::eq(*keys, part.keys));
                let index = known.unwrap_or_else(|| {
                    demands.push((part.keys, Demand::default()));
                    demands.len() - 1
                });
                demands[index].1.add(blocks(part), part.following);
                index
            }));
        }

        let (mut tables, mut missing) = (Vec::with_capacity(demands.len()), Vec::new());
        for (keys, demand) in demands {
            let reach = demand.reach();
            tables.push(match &*keys.cache.lock() {
                Some(kept) if kept.reach().covers(reach) => (kept.push(stage, reach)?, None),
                kept => {
                    let reach = kept
                        .as_ref()
                        .map_or(reach, |kept| kept.reach().union(reach));
                    let new = Tables::alloc(stage, reach)?;
                    missing.push((keys, new));
                    (new, Some(Arc::clone(&keys.cache)))
                }
            });
        }
        if !missing.is_empty() {
            powers::queue(stage, &missing)?;
        }
        Ok(Self { tables, of_parts })
    }

    /// `None` for a part that hashes nothing.
    pub(super) fn tables_of(&self, part: usize) -> Option<Tables> {
        self.of_parts[part].map(|index| self.tables[index].0)
    }

    /// Checks the tables that the stage computed, and keeps those that are right. Tells for each
    /// part whether its were.
    pub(super) fn keep_new_tables(self, stage: &Stage) -> impl Iterator<Item = bool> + use<> {
        let keep = |(tables, cache): (Tables, Option<Arc<Cache>>)| {
            cache.is_none_or(|cache| tables.read(stage).map(|new| cache.keep(new)).is_some())
        };
        let verdicts: Vec<_> = self.tables.into_iter().map(keep).collect();
        let verdict = move |index: Option<usize>| index.is_none_or(|index| verdicts[index]);
        self.of_parts.into_iter().map(verdict)
    }
}
