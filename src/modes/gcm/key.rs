//! A key with what is derived from it, and the choice between GPU and CPU.

use std::sync::{Arc, OnceLock};

use zeroize::Zeroizing;

use super::gpu;
use super::task::Task;
use crate::aes::{AesKey, BLOCK};
use crate::kernels::aes::Direction;
use crate::kernels::engine::Engine;
use crate::kernels::gcm::GcmKeys;
use crate::kernels::ghash::Block;
use crate::modes::break_even::THRESHOLDS;
use crate::{Device, Result};

/// A key of any size. The hash key and its powers are computed when first needed, and then kept.
pub(super) struct GcmKey {
    aes: Arc<AesKey>,
    hash_key: OnceLock<Zeroizing<Block>>,
    keys: GcmKeys,
}

impl GcmKey {
    pub(super) fn new(aes: Arc<AesKey>) -> Self {
        let key = Self {
            keys: GcmKeys::new(aes.round_keys().clone()),
            aes,
            hash_key: OnceLock::new(),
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
        gpu::run(engine, &self.keys, tasks)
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
}
