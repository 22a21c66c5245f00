//! GCM on the CPU, by the `aes` and `ghash` crates.

use std::slice;

use ghash::universal_hash::UniversalHash;

use super::task::Task;
use crate::dispatch::Data;
use crate::kernels::gcm::Action;
use crate::modes::cipher::xor;
use crate::modes::keystream::{Head, xor_on_cpu, xor_run_on_cpu};

/// Does all that is left of the task's step.
pub(super) fn finish_pass(task: &mut Task, data: &mut dyn Data) {
    match task.pass().action {
        Action::Encrypt => {
            cipher(task, data);
            hash(task, data);
        }
        Action::Cipher => cipher(task, data),
        Action::Decrypt | Action::Hash => {
            hash(task, data);
            cipher(task, data);
        }
    }
    task.end_pass();
}

/// Masks the sum and ciphers the payload, as far as the pass does either. A forgery is not decrypted.
fn cipher(task: &mut Task, data: &mut dyn Data) {
    let pass = task.pass();
    let (action, masks) = (pass.action, pass.masks_in(&(task.done..pass.end)));
    let payload = match action {
        Action::Hash => &mut [],
        _ => &mut data.output()[task.done.payload..pass.end.payload],
    };
    let accepts = task.acceptance();
    let may_go_on = |sum: &[u8]| action != Action::Decrypt || accepts(sum);
    if masks {
        // The payload starts at the counter after the mask's, so one run does both.
        let mask = Head {
            bytes: &mut *task.sum,
            skip: 0,
            gate: Some(&may_go_on),
        };
        xor_run_on_cpu(&*task.key.aes, task.pre_counter.plus(0), mask, payload);
    } else if may_go_on(&*task.sum) {
        xor_on_cpu(
            &*task.key.aes,
            task.counter_at(task.done.payload),
            0,
            payload,
        );
    }
}

fn hash(task: &mut Task, data: &dyn Data) {
    let pass = task.pass();
    let rest = task.done..pass.end;
    // The GPU's shares already have their whole exponents, so this hash starts from zero.
    let mut ghash = task.key.ghash();
    if let Some(lead) = pass.lead_in(&rest) {
        ghash.update(slice::from_ref(lead.into()));
    }
    ghash.update_padded(&task.header(data.header())[rest.start.header..]);
    ghash.update_padded(&data.input()[rest.start.payload..rest.end.payload]);
    if let Some(trailer) = &pass.trailer {
        ghash.update(slice::from_ref(trailer.into()));
    }
    xor(&mut *task.sum, &ghash.finalize());
}
