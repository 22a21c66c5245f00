//! The test of the GPU itself, which runs when a device is opened.

use std::array;

use super::{Address, Engine, Kernel, QPUS, Region, Stage, uniforms};
use crate::error::Result;

pub(crate) static PROBE: Kernel = Kernel {
    name: "probe",
    code: shader!("probe"),
    self_test,
};

pub(super) const SLOTS: u64 = 700;

/// What one QPU reads or writes.
pub(super) type Vector = [u32; 16];

uniforms! {
    struct ProbeUniforms {
        input: Address,
        output: Address,
        vpm_row: u32,
        key: u32,
    }
}

/// Queues one QPU for each vector, and returns the region that will hold their results.
pub(super) fn queue(stage: &mut Stage, input: &[Vector], key: u32) -> Result<Region> {
    let from = stage.alloc_input(size_of_val(input), size_of::<Vector>())?;
    stage.write_words(from, input.as_flattened());
    let to = stage.alloc_output(from.len())?;
    let uniforms = (0..input.len()).map(|qpu| ProbeUniforms {
        input: from.address_at(qpu * size_of::<Vector>()),
        output: to.address_at(qpu * size_of::<Vector>()),
        // Counting down from the last row shows that all 64 are reserved for us.
        vpm_row: 63 - 5 * qpu as u32,
        key,
    });
    stage.launch(&PROBE, uniforms, SLOTS)?;
    Ok(to)
}

/// Whether `output` holds the results for `input`.
pub(super) fn is_right(stage: &Stage, output: Region, input: &[Vector], key: u32) -> bool {
    const FACTOR: u32 = 0xFF_FFFF;
    let mut found = vec![Vector::default(); input.len()];
    stage.read_words(output, found.as_flattened_mut());
    input.iter().zip(found).all(|(x, found)| {
        found == array::from_fn(|i| (x[i] & FACTOR).wrapping_mul(key & FACTOR) ^ x[(i + 15) % 16])
    })
}

pub(super) fn pattern(key: u32) -> [Vector; QPUS] {
    array::from_fn(|qpu| array::from_fn(|i| key.wrapping_mul((16 * qpu + i + 1) as u32)))
}

/// The second round reuses the first one's addresses, so caches that are not cleared fail it.
fn self_test(engine: &Engine) -> Result<bool> {
    for key in [0x9E37_79B9, 0x7F4A_7C15] {
        let input = pattern(key);
        let check = |stage: &Stage, output| Ok(is_right(stage, output, &input, key));
        if !engine.run_once(|stage| queue(stage, &input, key), check)? {
            return Ok(false);
        }
    }
    Ok(true)
}
