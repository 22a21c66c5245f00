//! Tasks on the CPU, by the `aes` and `ghash` crates.

use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::task::{Action, Task};
use crate::aes::CpuAes;
use crate::kernels::ghash::Block;
use crate::modes::keystream::xor_on_cpu;

/// Does all that is left of each task.
pub(super) fn finish(aes: &CpuAes, hash_key: &Block, tasks: &mut [Task<'_>]) {
    let ghash = GHash::new(hash_key.into());
    for task in tasks.iter_mut().filter(|task| !task.progress.is_finished) {
        finish_task(aes, ghash.clone(), task);
    }
}

fn finish_task(aes: &CpuAes, mut ghash: GHash, task: &mut Task<'_>) {
    let rest = task.progress.done..task.end();
    let offset = rest.start.payload;
    let counter = task.counter_at(offset);
    if task.action == Action::Encrypt {
        xor_on_cpu(aes, counter, 0, &mut task.payload[offset..]);
    }

    // The GPU's shares already have their whole exponents, so this hash starts from zero.
    if let Some(lead) = task.lead_in(&rest) {
        ghash.update_padded(lead);
    }
    ghash.update_padded(&task.header[rest.start.header..]);
    if task.action.hashes() {
        ghash.update_padded(&task.payload[offset..]);
    }
    if let Some(trailer) = &task.trailer {
        ghash.update_padded(trailer);
    }
    task.add(&ghash.finalize().into());
    if task.masks_in(&rest) {
        xor_on_cpu(aes, task.pre_counter.plus(0), 0, &mut task.progress.sum);
    }
    task.finish_sum();

    if matches!(task.action, Action::Cipher | Action::Decrypt) && !task.progress.is_forged {
        xor_on_cpu(aes, counter, 0, &mut task.payload[offset..]);
    }
    task.progress.cpu_bytes = rest.end.payload - offset;
    task.progress.done = rest.end;
}
