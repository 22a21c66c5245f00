//! Turns one step of a cipher into a block.

use vc4_kernelgen::{Block, Id, Register, Wire};

use super::registers::{self, NEXT, RESUME, SCRIPT};
use super::steps::{Held, State, Steps};

pub(super) struct Step {
    pub(super) block: Block,
    pub(super) reads_table: bool,
    /// The uniform of each key.
    pub(super) keys: Vec<Id>,
}

impl Step {
    pub(super) fn new<S: Steps>(step: S) -> Self {
        let planes = registers::planes();
        let outputs = size_of::<State<u8>>() + step.held();
        let describe = |scratch| {
            let purpose = format!("The step {step:?}.");
            let mut block = Block::new(&name(step), &purpose, scratch);
            let inputs: Vec<_> = planes.iter().map(|plane| block.input(plane)).collect();
            let keys: Vec<_> = (0..step.keys())
                .map(|n| block.uniform(format!("key{n}")))
                .collect();
            let results = block.circuit(&[&inputs[..], &keys].concat(), |wires| {
                run(step, wires).take(outputs)
            });
            let is_kept = |n: usize| results.get(n) == Some(&inputs[n]);
            let mut free = Vec::new();
            for (n, plane) in planes.iter().enumerate().filter(|&(n, _)| !is_kept(n)) {
                free.push(plane.clone());
                if let Some(&result) = results.get(n) {
                    block.output(result, plane);
                }
            }
            (block, keys, free)
        };

        // Only a run shows which planes the step leaves alone. All other registers are scratch.
        let (.., mut scratch): (_, _, Vec<Register>) = describe(Vec::new());
        if !step.reads_table() {
            scratch.extend([NEXT.register(), RESUME.register()]);
        }
        if !S::ALL.iter().any(|step| step.reads_table()) {
            scratch.push(SCRIPT.register());
        }
        let (mut block, keys, _) = describe(scratch);
        if !step.reads_table() {
            let next = block.uniform("next");
            block.steer(next, &NEXT.register());
        }
        block.may_use_r5 = true;
        // Waiting for a uniform costs less than an empty word.
        block.uniform_spacing = 1;
        Self {
            block,
            reads_table: step.reads_table(),
            keys,
        }
    }
}

/// `wires` has the state, the held planes and the keys. The result has the first two.
fn run<S: Steps>(step: S, wires: &[Wire]) -> impl Iterator<Item = Wire> + use<S> {
    let mut wires = wires.iter().copied();
    let mut next = |_| wires.next().expect("there is a wire for each plane");
    let mut state: State<_> = std::array::from_fn(&mut next);
    let mut held: Held<_> = std::array::from_fn(&mut next);
    step.run(&mut state, &mut held, &Vec::from_iter(wires));
    state.into_iter().chain(held)
}

/// `AddKey { last: true }` becomes `add_key_last_true`.
fn name(step: impl Steps) -> String {
    let mut spaced = String::new();
    for letter in format!("{step:?}").chars() {
        if letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_ascii_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}
