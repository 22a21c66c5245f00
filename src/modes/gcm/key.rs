//! A key with what is derived from it, and the choice between GPU and CPU.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use zeroize::Zeroizing;

use super::gpu;
use super::task::Task;
use crate::aes::{AesKey, BLOCK};
use crate::kernels::aes::{self, Direction};
use crate::kernels::engine::Engine;
use crate::kernels::ghash::{Block, Powers};
use crate::modes::break_even::THRESHOLDS;
use crate::{Device, Result};

/// A key of any size. The hash key and its powers are computed when first needed, and then kept.
pub(super) struct GcmKey {
    aes: Arc<AesKey>,
    hash_key: OnceLock<Zeroizing<Block>>,
    powers: Mutex<Option<Arc<Powers>>>,
}

impl GcmKey {
    pub(super) fn new(aes: Arc<AesKey>) -> Self {
        let key = Self {
            aes,
            hash_key: OnceLock::new(),
            powers: Mutex::new(None),
        };
        if !key.device().is_strict() {
            let mut hash_key = Zeroizing::new([0; BLOCK]);
            key.aes.cpu().apply(Direction::Encrypt, &mut *hash_key);
            key.hash_key.get_or_init(|| hash_key);
        }
        key
    }

    pub(super) fn device(&self) -> &Device {
        self.aes.device()
    }

    /// Finishes all the tasks, or fails and leaves each to say how far it got.
    pub(super) fn run(&self, tasks: &mut [Task<'_>]) -> Result<()> {
        if tasks.is_empty() {
            return Ok(());
        }
        let lens = tasks
            .iter()
            .flat_map(|task| [task.header.len(), task.payload.len()]);
        let bytes = lens.fold(0, usize::saturating_add);
        if let Some(engine) = self.device().engine(bytes >= THRESHOLDS.gcm) {
            match self.run_on_gpu(engine, tasks) {
                Ok(()) => return Ok(()),
                Err(fault) => self.device().recover(fault)?,
            }
        }
        self.finish_on_cpu(tasks);
        Ok(())
    }

    /// Adds a task's payload to the device's statistics.
    pub(super) fn count(&self, task: &Task<'_>) {
        let progress = &task.progress;
        self.device()
            .count_gpu_bytes(progress.done.payload - progress.cpu_bytes);
        self.device().count_cpu_bytes(progress.cpu_bytes);
    }

    fn run_on_gpu(&self, engine: &Engine, tasks: &mut [Task<'_>]) -> Result<()> {
        let longest = tasks.iter().map(Task::hashed_blocks).max().unwrap_or(0);
        let powers = self.powers(engine, longest)?;
        gpu::run(engine, self.aes.round_keys(), &powers, tasks)
    }

    #[cfg(feature = "cpu-fallback")]
    fn finish_on_cpu(&self, tasks: &mut [Task<'_>]) {
        let hash_key = self
            .hash_key
            .get()
            .expect("set by `new` unless the device is strict");
        super::cpu::finish(self.aes.cpu(), hash_key, tasks);
    }

    #[cfg(not(feature = "cpu-fallback"))]
    fn finish_on_cpu(&self, _tasks: &mut [Task<'_>]) {
        unreachable!("without the feature `cpu-fallback` every device is strict")
    }

    /// Powers that cover a message of this many blocks. No lock is held while the GPU works, so
    /// threads that race may compute the same ones.
    fn powers(&self, engine: &Engine, blocks: u64) -> Result<Arc<Powers>> {
        let kept = self.kept_powers().clone();
        let powers = match kept {
            Some(powers) if powers.covers(blocks) => return Ok(powers),
            Some(powers) => powers.extended(engine, blocks)?,
            None => Powers::new(self.hash_key(engine)?).extended(engine, blocks)?,
        };
        Ok(self.kept_powers().insert(Arc::new(powers)).clone())
    }

    fn kept_powers(&self) -> MutexGuard<'_, Option<Arc<Powers>>> {
        self.powers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// H, the encrypted zero block.
    fn hash_key(&self, engine: &Engine) -> Result<&Block> {
        if let Some(hash_key) = self.hash_key.get() {
            return Ok(hash_key);
        }
        let mut hash_key = Zeroizing::new([0; BLOCK]);
        engine.run_once(
            |stage| {
                let io = aes::ecb(stage, self.aes.round_keys(), Direction::Encrypt, BLOCK)?;
                stage.zero(io.input);
                Ok(io.output)
            },
            |stage, output| {
                stage.read_bytes(output, &mut *hash_key);
                Ok(())
            },
        )?;
        Ok(self.hash_key.get_or_init(|| hash_key))
    }
}
