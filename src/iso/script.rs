//! What a key schedule makes: the steps to run, each with its keys.

use std::{iter, ptr};

use zeroize::{Zeroize, Zeroizing};

use super::steps::{Held, State, Steps};

const WORD_BYTES: usize = 4;

/// Where the compiler put a cipher's steps, and what they read, in the order of `Steps::ALL`.
pub(crate) struct Layout {
    pub(crate) steps: &'static [StepLayout],
    /// The jump that leaves the steps.
    pub(crate) end: u32,
}

pub(crate) struct StepLayout {
    /// The jump that leads to the step.
    pub(crate) start: u32,
    pub(crate) uniforms: &'static [Uniform],
}

#[derive(Clone, Copy)]
pub(crate) enum Uniform {
    /// An index into the step's keys.
    Key(u16),
    Constant(u32),
    /// The jump to the next step.
    Next,
}

/// One direction of a cipher under one key. The order of its steps is public.
#[derive(Clone)]
pub(crate) struct Script<S> {
    calls: Vec<Call<S>>,
    /// Those of all calls but the ones with tables.
    keys: Zeroizing<Vec<u32>>,
}

#[derive(Clone, Copy)]
struct Call<S> {
    step: S,
    table: Option<&'static [u32]>,
}

impl<S: Steps> Script<S> {
    pub(crate) fn new() -> Self {
        Self {
            calls: Vec::new(),
            keys: Zeroizing::default(),
        }
    }

    pub(crate) fn push(&mut self, step: S, keys: &[u32]) {
        assert!(!step.reads_table() && keys.len() == step.keys());
        self.calls.push(Call { step, table: None });
        let needed = self.keys.len() + keys.len();
        if needed > self.keys.capacity() {
            // A vector that grows by itself leaves its old contents behind.
            let mut larger = Zeroizing::new(Vec::with_capacity(2 * needed));
            larger.extend_from_slice(&self.keys);
            self.keys = larger;
        }
        self.keys.extend_from_slice(keys);
    }

    /// `table` must be a `static`, since its address tells it from others.
    pub(crate) fn push_table(&mut self, step: S, table: &'static [u32]) {
        assert!(step.reads_table() && table.len() == step.keys());
        let table = Some(table);
        self.calls.push(Call { step, table });
    }

    /// Does on the CPU what each lane of a QPU does.
    pub(crate) fn run(&self, state: &mut State<u32>) {
        let mut held = Held::<u32>::default();
        for (step, keys) in self.calls() {
            step.run(state, &mut held, keys);
            // A QPU reuses the registers of the others, so the CPU must not keep them either.
            held[step.held()..].fill(0);
        }
        held.zeroize();
    }

    /// The script as the kernels read it: the jump to the first step, then each step's uniforms.
    ///
    /// The tables follow. A step that reads one has three words in its place: the jump to the next
    /// step, and the offsets of the word after the three and of the table.
    pub(crate) fn uniforms(&self, layout: &Layout) -> Zeroizing<Vec<u32>> {
        let layout_of = |step| {
            let index = S::ALL.iter().position(|&listed| listed == step);
            &layout.steps[index.expect("every step is listed")]
        };
        let own_words = |call: &Call<S>| match call.table {
            Some(_) => 3,
            None => layout_of(call.step).uniforms.len(),
        };
        let mut length = 1 + self.calls.iter().map(own_words).sum::<usize>();
        let mut tables: Vec<(S, &[u32], usize)> = Vec::new();
        let find = |tables: &[(S, &[u32], usize)], step, table| {
            let mut stored = tables.iter();
            let found = stored.find(|stored| stored.0 == step && ptr::eq(stored.1, table));
            found.map(|&(.., start)| start)
        };
        for (step, table) in self.calls().filter(|(step, _)| step.reads_table()) {
            if find(&tables, step, table).is_none() {
                tables.push((step, table, length));
                length += layout_of(step).uniforms.len();
            }
        }

        let starts = self.calls.iter().map(|call| layout_of(call.step).start);
        let mut jumps = starts.chain(iter::once(layout.end));
        let mut words = Zeroizing::new(Vec::with_capacity(length));
        words.extend(jumps.next());
        for ((step, keys), next) in self.calls().zip(jumps) {
            if let Some(table) = find(&tables, step, keys) {
                let offsets = [words.len() + 3, table].map(|at| (at * WORD_BYTES) as u32);
                words.extend([next, offsets[0], offsets[1]]);
            } else {
                words.extend(layout_of(step).fill(keys, next));
            }
        }
        for (step, table, _) in tables {
            words.extend(layout_of(step).fill(table, 0));
        }
        words
    }

    /// How many words a QPU runs for it.
    pub(crate) fn slots(&self, layout: &Layout) -> u64 {
        let starts = || layout.steps.iter().map(|step| step.start);
        let ends = starts().skip(1).chain([layout.end]);
        let of_step = |(step, (start, end)): (&S, (u32, u32))| {
            let runs = self.calls.iter().filter(|call| call.step == *step).count();
            runs as u64 * u64::from(end.wrapping_sub(start)) / size_of::<u64>() as u64
        };
        S::ALL.iter().zip(starts().zip(ends)).map(of_step).sum()
    }

    fn calls(&self) -> impl Iterator<Item = (S, &[u32])> {
        let mut rest = &self.keys[..];
        self.calls.iter().map(move |&Call { step, table }| {
            let keys = table.unwrap_or_else(|| {
                let keys;
                (keys, rest) = rest.split_at(step.keys());
                keys
            });
            (step, keys)
        })
    }
}

impl StepLayout {
    fn fill(&self, keys: &[u32], next: u32) -> impl Iterator<Item = u32> {
        self.uniforms.iter().map(move |&uniform| match uniform {
            Uniform::Key(index) => keys[usize::from(index)],
            Uniform::Constant(value) => value,
            Uniform::Next => next,
        })
    }
}
