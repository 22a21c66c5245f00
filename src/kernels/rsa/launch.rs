//! Decides what makes a batch, chooses its shapes, and reads its results.

use std::{iter, ptr};

use crypto_bigint::BoxedUint;

use super::chain::Chain;
use super::layout::Image;
use super::plan::{self, Plan, Variable};
use super::program::Program;
use super::shape::Shape;
use super::{Exponentiation, MAX_BITS, Number, Power, drm, schedule};
use crate::error::Result;
use crate::kernels::engine::{Path, QPUS, Region, Stage};

/// About 3 ms. Batches are as short as launch costs allow, so that the host's work on one overlaps
/// the GPU's work on the next even in a small call.
const BATCH_SLOTS: u64 = 200_000;
/// The most chains for each QPU, which bounds a batch's memory when they are very short.
const MAX_ROUNDS: u64 = 4;
/// Bounds it when they are long: each bit of a public exponent can take 32 bytes of uniforms.
const MAX_PUBLIC_EXPONENT_BITS: u32 = QPUS as u32 * MAX_BITS;
/// The shares in a full batch. Every count of exponentiations that fills one divides it.
const SHARES: u32 = 3 * MAX_PUBLIC_EXPONENT_BITS;

/// Whether exponentiations with these powers make a batch.
/// If they are alike, that is a whole number of chains for every QPU.
pub(crate) fn is_full<'a>(powers: impl IntoIterator<Item = &'a Power>) -> bool {
    let shares = powers.into_iter().map(|power| power.share(share));
    shares.fold(0, u32::saturating_add) >= SHARES
}

/// How much of a batch one exponentiation takes.
fn share(power: &Power) -> u32 {
    let shape = Shape::narrow(power.bits()).unwrap_or_else(|| Shape::wide(power.bits()));
    let rounds = BATCH_SLOTS.div_ceil(plan::estimate(shape, power).max(1));
    let of_time = SHARES / (rounds.min(MAX_ROUNDS) as usize * QPUS * shape.numbers()) as u32;
    if power.is_secret() {
        return of_time;
    }
    of_time.max(SHARES / MAX_PUBLIC_EXPONENT_BITS * power.exponent_bits())
}

/// Queues the launches for a batch.
pub(crate) fn submit(stage: &mut Stage, batch: &[&Exponentiation]) -> Result<Outputs> {
    let mut outputs = Outputs::default();
    let groups = partition(0..batch.len(), |&a, &b| batch[a].0.is_like(&batch[b].0));
    let shapes = |group: &Group| {
        let bits = batch[group[0]].0.bits();
        let narrow = Shape::narrow(bits).map(ptr::from_ref);
        (ptr::from_ref(Shape::wide(bits)), narrow)
    };
    for class in partition(groups, |a, b| shapes(a) == shapes(b)) {
        let shape = match stage.path() {
            Path::Direct => quickest_shape(batch, &class),
            Path::Drm => Shape::wide(batch[class[0][0]].0.bits()),
        };
        outputs.add(stage, shape, batch, &class)?;
    }
    Ok(outputs)
}

/// The indices of exponentiations that follow one plan, and so can share a chain.
pub(super) type Group = Vec<usize>;

/// Splits items into classes, keeping their order.
fn partition<T>(items: impl IntoIterator<Item = T>, same: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut classes: Vec<Vec<T>> = Vec::new();
    for item in items {
        match classes.iter_mut().find(|class| same(&class[0], &item)) {
            Some(class) => class.push(item),
            None => classes.push(vec![item]),
        }
    }
    classes
}

fn quickest_shape(batch: &[&Exponentiation], groups: &[Group]) -> &'static Shape {
    let duration = |shape: &Shape| {
        schedule::duration(groups.iter().flat_map(|group| {
            let length = plan::estimate(shape, &batch[group[0]].0);
            group.chunks(shape.numbers()).map(move |_| length)
        }))
    };
    let bits = batch[groups[0][0]].0.bits();
    let wide = Shape::wide(bits);
    Shape::narrow(bits)
        .filter(|narrow| duration(narrow) < duration(wide))
        .unwrap_or(wide)
}

/// Where the results of a batch will be.
#[derive(Default)]
pub(crate) struct Outputs {
    chains: Vec<Output>,
    /// What each launch was expected to take.
    #[cfg(test)]
    pub(super) expected_slots: Vec<u64>,
}

struct Output {
    shape: &'static Shape,
    region: Region,
    /// Each place's index in the batch, and its power.
    places: Vec<(usize, Power)>,
}

impl Outputs {
    /// Queues the launches for groups that have one shape.
    pub(super) fn add(
        &mut self,
        stage: &mut Stage,
        shape: &'static Shape,
        batch: &[&Exponentiation],
        groups: &[Group],
    ) -> Result<()> {
        let unit = stage.push_words(&Image::splat(shape, &BoxedUint::one(), 1).words)?;
        let path = stage.path();
        let plan = |group: &Group| match path {
            Path::Direct => Plan::new(shape, &batch[group[0]].0),
            Path::Drm => drm::plan(shape, &batch[group[0]].0),
        };
        let plans: Vec<_> = groups.iter().map(plan).collect();
        let (first, mut chains) = (self.chains.len(), Vec::new());
        for (group, plan) in groups.iter().zip(&plans) {
            for indices in group.chunks(shape.numbers()) {
                let members: Vec<_> = indices.iter().map(|&index| batch[index]).collect();
                let chain = Chain::new(stage, shape, plan, &members, unit)?;
                let place = |&index: &usize| (index, batch[index].0.clone());
                self.chains.push(Output {
                    shape,
                    region: chain.region(Variable::Value),
                    places: indices.iter().map(place).collect(),
                });
                chains.push(chain);
            }
        }
        if path == Path::Drm {
            let results = drm::queue(stage, &chains)?;
            iter::zip(&mut self.chains[first..], results).for_each(|(chain, at)| chain.region = at);
            return Ok(());
        }
        let mask = stage.push_words(&[shape.limb_mask()])?;
        for launch in schedule::launches(&chains, mask) {
            let uniforms = launch.programs.into_iter().map(Program::end);
            stage.launch(shape.kernel, uniforms, launch.slots)?;
            #[cfg(test)]
            self.expected_slots.push(launch.slots);
        }
        Ok(())
    }

    /// One number for each exponentiation, in order. `None` stands for one that cannot be right.
    pub(crate) fn read(self, stage: &Stage) -> Vec<Option<Number>> {
        let mut numbers = vec![None; self.chains.iter().map(|chain| chain.places.len()).sum()];
        for chain in self.chains {
            let mut image = Image::zero(chain.shape);
            stage.read_words(chain.region, &mut image.words);
            for (place, (index, power)) in chain.places.iter().enumerate() {
                numbers[*index] = power.result(&image, place);
            }
        }
        numbers
    }
}
