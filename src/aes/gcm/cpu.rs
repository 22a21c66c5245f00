//! GCM on the CPU, by the `aes` and `ghash` crates.

use ghash::universal_hash::UniversalHash;

use super::task::{Step, Task};
use crate::dispatch::Data;
use crate::kernels::gcm::Action;
use crate::modes::cipher::xor;
use crate::modes::keystream::xor_on_cpu;

/// Does all that is left of the task's step.
pub(super) fn finish_pass(task: &mut Task, data: &mut dyn Data) {
    let pass = task.pass();
    let (action, rest) = (pass.action, task.done..pass.end);
    let (payload, masks) = (rest.start.payload..rest.end.payload, pass.masks_in(&rest));
    let counter = task.counter_at(payload.start);
    if action == Action::Encrypt {
        xor_on_cpu(
            &*task.key.aes,
            counter,
            0,
            &mut data.output()[payload.clone()],
        );
    }
    if action.hashes() {
        // The GPU's shares already have their whole exponents, so this hash starts from zero.
        let mut ghash = task.key.ghash();
        if let Some(lead) = pass.lead_in(&rest) {
            ghash.update_padded(lead);
        }
        ghash.update_padded(&task.header(data)[rest.start.header..]);
        ghash.update_padded(&data.input()[payload.clone()]);
        if let Some(trailer) = &pass.trailer {
            ghash.update_padded(trailer);
        }
        xor(&mut *task.sum, &ghash.finalize());
    }
    if masks {
        xor_on_cpu(&*task.key.aes, task.pre_counter.plus(0), 0, &mut *task.sum);
    }
    task.end_pass();
    if matches!(action, Action::Cipher | Action::Decrypt) && task.step != Step::Forged {
        xor_on_cpu(&*task.key.aes, counter, 0, &mut data.output()[payload]);
    }
}
