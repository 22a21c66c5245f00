//! A key with what the GPU has derived from it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::BLOCK;
use crate::error::Result;
use crate::kernels::aes::{self, CounterRun, RoundKeys};
use crate::kernels::engine::Stage;
use crate::kernels::ghash::{Powers, Tables};

/// An AES key and the powers of its hash key, as far as they have been needed. Wiped on drop.
pub(crate) struct GcmKeys {
    round_keys: RoundKeys,
    cache: Arc<Cache>,
}

/// Only `queue` and `read` take the lock, and a forked child reaches neither.
#[derive(Default)]
struct Cache(Mutex<Option<Powers>>);

impl Cache {
    fn lock(&self) -> MutexGuard<'_, Option<Powers>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl GcmKeys {
    pub(crate) fn new(round_keys: RoundKeys) -> Self {
        let cache = Arc::default();
        Self { round_keys, cache }
    }

    pub(crate) fn round_keys(&self) -> &RoundKeys {
        &self.round_keys
    }

    /// Tables for a message of this many blocks, from the cache or from launches queued here.
    pub(super) fn tables(
        &self,
        stage: &mut Stage,
        blocks: u64,
        new_powers: &mut Vec<NewPowers>,
    ) -> Result<Tables> {
        if let Some(powers) = self.cache.lock().as_ref().filter(|all| all.covers(blocks)) {
            return powers.push(stage);
        }
        let run = CounterRun {
            keys: &self.round_keys,
            counter: [0; BLOCK],
            len: BLOCK,
        };
        let io = aes::ctr(stage, &[run])?[0];
        stage.zero(io.input);
        let tables = Tables::derive(stage, io.output, blocks)?;
        new_powers.push(NewPowers {
            cache: Arc::clone(&self.cache),
            tables: tables.clone(),
            blocks,
        });
        Ok(tables)
    }
}

/// Powers that a stage computes for a key.
pub(super) struct NewPowers {
    cache: Arc<Cache>,
    tables: Tables,
    blocks: u64,
}

impl NewPowers {
    pub(super) fn keep(self, stage: &Stage) {
        let mut kept = self.cache.lock();
        if !kept.as_ref().is_some_and(|kept| kept.covers(self.blocks)) {
            *kept = Some(self.tables.read(stage));
        }
    }
}
