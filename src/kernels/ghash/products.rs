//! One launch of `shaders/ghash.qasm`: pairs products into jobs and deals those out to the QPUs.

use std::cmp::Reverse;

use super::GHASH;
use crate::error::Result;
use crate::kernels::engine::{Address, QPUS, Region, Stage, Uniforms};

/// Bytes of each string that the kernel's loop takes at a time.
const STEP_BYTES: usize = 64;

// Roughly what the kernel's parts take. They balance the QPUs and set the host's sleep.
const STEP_SLOTS: u64 = 204;
const JOB_SLOTS: u64 = 100;
const FINISH_SLOTS: u64 = 160;
const LAUNCH_SLOTS: u64 = 800;

/// Asks for `sum` = x times the sum of each block of `string` times its factor.
pub(super) struct Product {
    pub(super) string: Region,
    /// As many blocks as `string` has.
    pub(super) factors: Region,
    pub(super) sum: Region,
}

impl Product {
    fn end_of_factors(&self) -> Address {
        self.factors.address_at(self.factors.len())
    }
}

/// One product, or two whose factors end at the same place. The first is the longer.
struct Job<'a>(&'a [Product]);

impl Job<'_> {
    fn slots(&self) -> u64 {
        let steps = self.0[0].factors.len().div_ceil(STEP_BYTES) as u64;
        JOB_SLOTS + steps * STEP_SLOTS + self.0.len() as u64 * FINISH_SLOTS
    }

    fn append_to(&self, uniforms: &mut Uniforms) {
        let extent = |region: Region| (region.len() as u32, Some(region.address()));
        uniforms.push(&extent(self.0[0].factors));
        uniforms.push(&extent(self.0[0].string));
        uniforms.push(
            &self
                .0
                .get(1)
                .map_or((0, None), |other| extent(other.string)),
        );
        self.0
            .iter()
            .for_each(|product| uniforms.push(&product.sum.address()));
        uniforms.push(&0);
    }
}

/// Queues a launch for one or more products. None may read what another one stores.
pub(super) fn launch(stage: &mut Stage, mut products: Vec<Product>) -> Result<()> {
    products.sort_by_key(|product| (product.end_of_factors(), Reverse(product.factors.len())));
    let mut jobs: Vec<_> = products
        .chunk_by(|a, b| a.end_of_factors() == b.end_of_factors())
        .flat_map(|partners| partners.chunks(2).map(Job))
        .collect();
    jobs.sort_by_key(|job| Reverse(job.slots()));

    let zero = stage.push_words(&[0])?.address();
    let qpus = QPUS.min(jobs.len());
    let mut uniforms: Vec<_> = (0..qpus as u32)
        .map(|row| Uniforms::of(&(row, zero)))
        .collect();
    let mut slots = vec![LAUNCH_SLOTS; qpus];
    for job in &jobs {
        let idlest = (0..qpus).min_by_key(|&qpu| slots[qpu]).unwrap_or(0);
        slots[idlest] += job.slots();
        job.append_to(&mut uniforms[idlest]);
    }
    uniforms.iter_mut().for_each(|list| list.push(&0));
    stage.launch(&GHASH, uniforms, slots.into_iter().max().unwrap_or(0))
}
