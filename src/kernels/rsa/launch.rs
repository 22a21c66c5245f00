//! Chooses shapes for a batch, and spreads its jobs over QPUs and launches.

use std::ptr;

use crypto_bigint::BoxedUint;

use super::job::{Job, LAUNCH_SLOTS, Staged, job_slots};
use super::layout::Image;
use super::program::Program;
use super::shape::Shape;
use super::{Exponentiation, MAX_BITS, Number, Power};
use crate::error::Result;
use crate::kernels::engine::{QPUS, Region, Stage};

/// About 4 ms. Batches are as short as launch costs allow, so that the host's work on one overlaps
/// the GPU's work on the next even in a small call.
const BATCH_SLOTS: u64 = 240_000;
/// Bounds a batch's memory when jobs are very short.
const MAX_ROUNDS: u64 = 4;
/// Bounds it when they are long: each bit of a public exponent can take 32 bytes of uniforms.
const MAX_PUBLIC_EXPONENT_BITS: u32 = QPUS as u32 * MAX_BITS;

/// Whether these tasks make a batch: a whole number of jobs for every QPU, going by the last.
pub(crate) fn is_full(tasks: &[Exponentiation]) -> bool {
    let Some((power, _)) = tasks.last() else {
        return false;
    };
    let shape = Shape::narrow(power.bits()).unwrap_or_else(|| Shape::wide(power.bits()));
    let rounds = BATCH_SLOTS.div_ceil(job_slots(shape, power).max(1));
    let public = tasks.iter().filter(|(power, _)| !power.is_secret());
    let exponent_bits: u32 = public.map(|(power, _)| power.exponent_bits()).sum();
    tasks.len() >= rounds.min(MAX_ROUNDS) as usize * QPUS * shape.numbers()
        || exponent_bits >= MAX_PUBLIC_EXPONENT_BITS
}

/// Queues the launches for a batch.
pub(crate) fn submit(stage: &mut Stage, tasks: &[Exponentiation]) -> Result<Outputs> {
    let mut outputs = Outputs::default();
    let by_size = |&a: &usize, &b: &usize| {
        let shapes = |index: usize| {
            let bits = tasks[index].0.bits();
            let narrow = Shape::narrow(bits).map(ptr::from_ref);
            (ptr::from_ref(Shape::wide(bits)), narrow)
        };
        shapes(a) == shapes(b)
    };
    for class in partition(0..tasks.len(), by_size) {
        let groups = partition(class, |&a, &b| tasks[a].0.is(&tasks[b].0));
        outputs.add(stage, quickest_shape(tasks, &groups), tasks, &groups)?;
    }
    Ok(outputs)
}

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

/// Each group holds the indices of tasks with one power, which can share a QPU.
fn quickest_shape(tasks: &[Exponentiation], groups: &[Vec<usize>]) -> &'static Shape {
    let power = &tasks[groups[0][0]].0;
    let slots = |shape: &Shape| {
        let jobs = groups
            .iter()
            .map(|group| group.len().div_ceil(shape.numbers()));
        jobs.sum::<usize>().div_ceil(QPUS) as u64 * job_slots(shape, power)
    };
    let wide = Shape::wide(power.bits());
    let narrow = Shape::narrow(power.bits());
    narrow
        .filter(|narrow| slots(narrow) < slots(wide))
        .unwrap_or(wide)
}

/// Where the results of a batch will be.
#[derive(Default)]
pub(crate) struct Outputs(Vec<Output>);

struct Output {
    shape: &'static Shape,
    power: Power,
    region: Region,
    /// The task in each place.
    tasks: Vec<usize>,
}

impl Outputs {
    /// Queues the launches for groups of tasks, each with one power, in one shape.
    pub(super) fn add(
        &mut self,
        stage: &mut Stage,
        shape: &'static Shape,
        tasks: &[Exponentiation],
        groups: &[Vec<usize>],
    ) -> Result<()> {
        let unit = stage.push_words(&Image::splat(shape, &BoxedUint::one()).words)?;
        let mut jobs = Vec::new();
        for group in groups {
            let power = &tasks[group[0]].0;
            let staged = Staged::new(stage, shape, power, unit)?;
            for indices in group.chunks(shape.numbers()) {
                let bases: Vec<_> = indices.iter().map(|&index| &*tasks[index].1).collect();
                let job = staged.job(stage, &bases)?;
                self.0.push(Output {
                    shape,
                    power: power.clone(),
                    region: job.result,
                    tasks: indices.to_vec(),
                });
                jobs.push(job);
            }
        }
        launch_jobs(stage, shape, &jobs)
    }

    /// One number for each task, in order. `None` stands for one that cannot be right.
    pub(crate) fn read(self, stage: &Stage) -> Vec<Option<Number>> {
        let mut numbers = vec![None; self.0.iter().map(|output| output.tasks.len()).sum()];
        for output in self.0 {
            let mut image = Image::zero(output.shape);
            stage.read_words(output.region, &mut image.words);
            for (place, &task) in output.tasks.iter().enumerate() {
                numbers[task] = output.power.result(&image, place);
            }
        }
        numbers
    }
}

fn launch_jobs(stage: &mut Stage, shape: &'static Shape, jobs: &[Job]) -> Result<()> {
    let mask = stage.push_words(&[shape.limb_mask()])?;
    let phases = jobs.iter().map(|job| job.phases.len()).max().unwrap_or(0);
    for phase in 0..phases {
        let mut qpus: Vec<Program> = Vec::new();
        for program in jobs.iter().filter_map(|job| job.phases.get(phase)) {
            let has_room = |qpu: &Program| qpu.slots() + program.slots() <= LAUNCH_SLOTS;
            if qpus.len() == QPUS && !qpus.iter().any(has_room) {
                launch(stage, shape, &mut qpus)?;
            }
            if qpus.len() < QPUS {
                qpus.push(Program::header(mask));
            }
            if let Some(idlest) = qpus.iter_mut().min_by_key(|qpu| qpu.slots()) {
                idlest.append(program);
            }
        }
        launch(stage, shape, &mut qpus)?;
    }
    Ok(())
}

/// Leaves `qpus` empty.
fn launch(stage: &mut Stage, shape: &'static Shape, qpus: &mut Vec<Program>) -> Result<()> {
    let slots = qpus.iter().map(Program::slots).max().unwrap_or(0);
    let uniforms: Vec<_> = qpus.drain(..).map(Program::end).collect();
    stage.launch(shape.kernel, uniforms, slots)
}
