//! The keys in the form of `vc4-crypto`, each made at its first use in a process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::gpu_key::GpuKey;
use crate::error::Result;
use crate::process::{PerProcess, lock};

/// `None` for a key that is too small, too large or too unusual for the GPU.
type Form = Option<Arc<GpuKey>>;

/// By a key's address, and whether the form is private.
#[derive(Default)]
pub(crate) struct Forms(PerProcess<Mutex<BTreeMap<(usize, bool), Form>>>);

impl Forms {
    pub(super) fn get_or_make(
        &self,
        key: usize,
        is_private: bool,
        make: impl FnOnce() -> Result<Option<GpuKey>>,
    ) -> Result<Form> {
        let forms = self.0.get();
        if let Some(form) = lock(forms).get(&(key, is_private)) {
            return Ok(form.clone());
        }
        let form = make()?.map(Arc::new);
        lock(forms).insert((key, is_private), form.clone());
        Ok(form)
    }

    pub(super) fn forget(&self, key: usize) {
        let mut forms = lock(self.0.get());
        forms.remove(&(key, false));
        forms.remove(&(key, true));
    }

    /// They hold the device open, and a child that frees a key could not wipe its copies of them.
    pub(crate) fn before_fork(&self) {
        if let Ok(mut forms) = self.0.get().try_lock() {
            forms.clear();
        }
    }
}
