//! The orders in which words can run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Hints;
use super::effects::{Effects, after_slots, displaced};
use crate::isa::{self, BRANCH_DELAY_SLOTS, Space, condition};

const THREAD_END_DELAY_SLOTS: usize = 2;
/// Each round resolves one more level of nested calls.
const MAX_ROUNDS: usize = 8;
/// Bounds the work on a program that is a thicket of register branches. Past it, they are not
/// followed, and the emulator is left to check what comes after them.
const MAX_REGISTER_TARGETS: usize = 1 << 14;
const MAX_SEARCH_STEPS: usize = 1 << 22;

/// A word, with what is under way when it runs. A word in a delay slot has several nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub(super) index: usize,
    /// The taken branch whose delay slot this is, and how many slots come after this one.
    jump: Option<(usize, usize)>,
    /// In a delay slot of thrend, how many slots come after this one.
    ending: Option<usize>,
}

impl Node {
    pub(super) fn is_last(&self) -> bool {
        self.ending == Some(0)
    }
}

/// The possible targets of each register branch, by word index.
type Targets = BTreeMap<usize, BTreeSet<usize>>;

#[derive(Default)]
pub(super) struct Flow {
    pub(super) nodes: Vec<Node>,
    pub(super) successors: Vec<Vec<usize>>,
    /// The start of the program, and of each stretch of code that nothing is known to reach.
    pub(super) roots: Vec<usize>,
    ids: HashMap<Node, usize>,
}

impl Flow {
    pub(super) fn trace(code: &[Effects], hints: &Hints) -> Self {
        let mut targets = Targets::new();
        let mut flow = Self::build(code, hints, &targets);
        for _ in 0..MAX_ROUNDS {
            match flow.register_targets(code, hints) {
                Some(found) if found == targets => break,
                Some(found) => targets = found,
                None => return Self::build(code, hints, &Targets::new()),
            }
            flow = Self::build(code, hints, &targets);
        }
        flow
    }

    fn build(code: &[Effects], hints: &Hints, targets: &Targets) -> Self {
        let mut flow = Self::default();
        let mut reached = vec![false; code.len()];
        for index in 0..code.len() {
            if reached[index] || index > 0 && hints.data.contains(&index) {
                continue;
            }
            let (jump, ending) = (None, None);
            let root = flow.id_of(Node {
                index,
                jump,
                ending,
            });
            flow.roots.push(root);
            while let Some(&node) = flow.nodes.get(flow.successors.len()) {
                reached[node.index] = true;
                let next = next_nodes(node, code, targets).into_iter();
                let ids = next
                    .filter(|next| next.index < code.len())
                    .map(|next| flow.id_of(next));
                let ids = ids.collect();
                flow.successors.push(ids);
            }
        }
        flow
    }

    fn id_of(&mut self, node: Node) -> usize {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// The distance and index of each word that can run up to `reach` words after node `id`.
    pub(super) fn following(&self, id: usize, reach: usize) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        let mut frontier = vec![id];
        for distance in 1..=reach {
            frontier = frontier
                .iter()
                .flat_map(|&id| &self.successors[id])
                .copied()
                .collect();
            frontier.sort_unstable();
            frontier.dedup();
            found.extend(frontier.iter().map(|&id| (distance, self.nodes[id].index)));
        }
        found
    }

    /// Where each register branch can go, or nothing if that is too much work to find.
    ///
    /// A register that holds a link leads back to that call. One that was computed may lead to any
    /// return point, and to any label whose address is taken.
    fn register_targets(&self, code: &[Effects], hints: &Hints) -> Option<Targets> {
        let is_call = |&index: &usize| code[index].is_branch() && !code[index].writes.is_empty();
        let return_points: Vec<_> = (0..code.len()).filter(is_call).map(after_slots).collect();
        let mut search = WriterSearch::new(self, code);
        let mut targets = Targets::new();
        let mut total = 0;
        for (id, node) in self.nodes.iter().enumerate() {
            let branch = &code[node.index];
            let Some(register) = branch.branch_register() else {
                continue;
            };
            let found = targets.entry(node.index).or_default();
            let writers = search.writers(id, register)?;
            if branch.word.has(isa::BRANCH_RELATIVE) {
                found.extend(displaced(after_slots(node.index), branch));
                found.extend(&hints.taken_labels);
            } else if writers.iter().all(is_call) {
                found.extend(
                    writers
                        .iter()
                        .filter_map(|&call| displaced(after_slots(call), branch)),
                );
            } else {
                found.extend(return_points.iter().chain(&hints.taken_labels));
            }
            total += found.len();
            if total > MAX_REGISTER_TARGETS {
                return None;
            }
        }
        Some(targets)
    }
}

fn next_nodes(node: Node, code: &[Effects], targets: &Targets) -> Vec<Node> {
    let word = &code[node.index];
    let ending = match node.ending {
        Some(0) => return Vec::new(),
        Some(slots) => Some(slots - 1),
        None => word.ends_thread().then_some(THREAD_END_DELAY_SLOTS - 1),
    };
    let indices = match node.jump {
        // A branch this close to another breaks H14, and is not followed.
        Some((branch, slots @ 1..)) => {
            let (index, jump) = (node.index + 1, Some((branch, slots - 1)));
            return vec![Node {
                index,
                jump,
                ending,
            }];
        }
        Some((branch, _)) if code[branch].branch_register().is_some() => targets
            .get(&branch)
            .into_iter()
            .flatten()
            .copied()
            .collect(),
        Some((branch, _)) if code[branch].word.has(isa::BRANCH_RELATIVE) => {
            Vec::from_iter(displaced(after_slots(branch), &code[branch]))
        }
        Some(_) => Vec::new(),
        None => vec![node.index + 1],
    };
    let taken = Some((node.index, BRANCH_DELAY_SLOTS - 1));
    let jumps = match (word.is_branch(), word.is_conditional_branch()) {
        (false, _) => &[None][..],
        (true, false) => &[taken],
        (true, true) => &[None, taken],
    };
    let nodes_at = |index| {
        jumps.iter().map(move |&jump| Node {
            index,
            jump,
            ending,
        })
    };
    indices.into_iter().flat_map(nodes_at).collect()
}

/// Walks the flow backwards to find which words gave a register its value.
struct WriterSearch<'a> {
    flow: &'a Flow,
    code: &'a [Effects],
    predecessors: Vec<Vec<usize>>,
    /// The node whose search last visited each node.
    visited_by: Vec<Option<usize>>,
    steps: usize,
}

impl<'a> WriterSearch<'a> {
    fn new(flow: &'a Flow, code: &'a [Effects]) -> Self {
        let mut predecessors = vec![Vec::new(); flow.nodes.len()];
        for (id, successors) in flow.successors.iter().enumerate() {
            for &next in successors {
                predecessors[next].push(id);
            }
        }
        Self {
            flow,
            code,
            predecessors,
            visited_by: vec![None; flow.nodes.len()],
            steps: 0,
        }
    }

    /// The words whose write to `register` of regfile A can last until node `start`.
    fn writers(&mut self, start: usize, register: u8) -> Option<Vec<usize>> {
        let mut writers = Vec::new();
        let mut pending = self.predecessors[start].clone();
        while let Some(id) = pending.pop() {
            self.steps += 1;
            if self.visited_by[id].replace(start) == Some(start) {
                continue;
            }
            let index = self.flow.nodes[id].index;
            let word = &self.code[index];
            if let Some(write) = word.write_to(Space::A, register) {
                writers.push(index);
                if write.condition == condition::ALWAYS && !word.is_conditional_branch() {
                    continue;
                }
            }
            pending.extend(&self.predecessors[id]);
        }
        (self.steps <= MAX_SEARCH_STEPS).then_some(writers)
    }
}
