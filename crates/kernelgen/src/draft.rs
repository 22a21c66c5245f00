//! List scheduling: a first plan that keeps to the pipes and the number of registers, but not yet
//! to the ports.

use std::cmp::Reverse;

use crate::assign::ACCUMULATORS;
use crate::block::{Block, Id, Sink, Source, Value};
use crate::op::{Op, Pipe};
use crate::order::{Order, TAKEN, WAITING};
use crate::plan::{Choice, Place, Plan};

/// How far a draft may look down the row for work. A short reach keeps lives short.
const REACHES: [usize; 8] = [4, 8, 16, 32, 64, 128, 256, 1024];
/// Registers that looking ahead leaves free, for copies and for the balance of the regfiles.
const SPARE_REGISTERS: i32 = 5;

/// The best draft of several reaches.
pub(crate) fn draft(block: &Block, order: &Order<'_>) -> Plan {
    let styles = REACHES
        .iter()
        .flat_map(|&reach| [0, 3, 6].map(|urgency| (reach, urgency)));
    let drafts = styles.map(|(reach, urgency)| pack(block, order.clone(), reach, urgency));
    let worth = crate::knob("LIFE", 100.0) as usize;
    let cost = |plan: &Plan| {
        let life = |id| {
            plan.reads(block, id, false)
                .max()
                .map_or(0, |end: usize| end - plan.choices[id].word)
        };
        let made = (0..block.values.len())
            .filter(|&id| block.values[id].op().is_some() && block.values[id].sink == Sink::None);
        plan.words * worth + made.map(life).sum::<usize>()
    };
    let mut plan = drafts.min_by_key(cost).expect("there is a style");
    house(block, &mut plan);
    plan
}

fn pack(block: &Block, mut order: Order<'_>, reach: usize, urgency: usize) -> Plan {
    let limit = block.registers() as i32 - crate::knob("SPARE", SPARE_REGISTERS.into()) as i32;
    let unplaced = |value| Choice {
        word: 0,
        pipe: Pipe::Add,
        home: Place::homes(value)[0],
        copy_word: 0,
        copy_place: Place::Accumulator,
        copy_readers: 0,
    };
    let mut choices: Vec<_> = block.values.iter().map(unplaced).collect();
    let mut ready_from = vec![usize::MAX; block.values.len()];
    let mut is_fetched = vec![false; block.values.len()];
    let (mut word, mut placed, mut next_uniform) = (0, 0, 0);
    let mut last_uniform = 0;
    let least_words = block.least_words();
    let mut heights = vec![1; block.values.len()];
    for &id in order.ops.iter().rev() {
        for &leader in &order.leaders[id] {
            heights[leader] = heights[leader].max(heights[id] + 1);
        }
    }
    while placed < order.ops.len() {
        // The add pipe first gets what only it can do, and later what the mul pipe has left.
        let mut taken = [false; 3];
        for (pipe, is_choosy) in [
            (Pipe::Signal, false),
            (Pipe::Add, true),
            (Pipe::Mul, false),
            (Pipe::Add, false),
        ] {
            let fetches = |&id: &Id| block.values[id].source == Source::Uniform && !is_fetched[id];
            let fits = |&position: &usize| {
                let id = order.ops[position];
                let value = &block.values[id];
                let keeps_limit = || {
                    let effect = order.effect(id);
                    let waiting = |others| effect.growth(others)[WAITING];
                    let is_early =
                        value.op() == Some(Op::Move) && waiting(placed) > waiting(position).max(0);
                    let has_room = |gap| {
                        order.passed(&effect, position, gap)[TAKEN]
                            <= limit.max(order.crowds[gap + 1][TAKEN])
                    };
                    !is_early && (placed..position).all(has_room)
                };
                value.can_run(pipe)
                    && !(is_choosy && value.can_run(Pipe::Mul))
                    && order.leaders[id]
                        .iter()
                        .all(|&leader| ready_from[leader] <= word)
                    && (next_uniform <= word || !value.operands().iter().any(fetches))
                    && keeps_limit()
            };
            // Near the end, a long chain must start before its turn.
            let left = (order.ops.len() - placed) * least_words / order.ops.len();
            let near = placed..order.ops.len().min(placed + reach);
            let is_urgent = |&position: &usize| heights[order.ops[position]] * urgency > 2 * left;
            let mut urgent: Vec<_> = near.clone().filter(is_urgent).collect();
            urgent.sort_by_key(|&position| Reverse(heights[order.ops[position]]));
            let mut candidates = urgent.into_iter().chain(near);
            if let (false, Some(position)) = (taken[pipe as usize], candidates.find(fits)) {
                let id = order.ops[position];
                if block.values[id].operands().iter().any(fetches) {
                    next_uniform = (word + block.uniform_spacing).max(last_uniform + 3);
                    last_uniform = word;
                }
                for &operand in block.values[id].operands() {
                    is_fetched[operand] = true;
                }
                (choices[id].word, choices[id].pipe) = (word, pipe);
                (ready_from[id], taken[pipe as usize]) = (word + 1, true);
                order.move_to(id, placed);
                placed += 1;
            }
        }
        word += 1;
    }
    let mut plan = Plan {
        words: word.max(Plan::MIN_WORDS - 1),
        choices,
    };
    plan.insert_word(plan.words + 1 - Plan::MIN_WORDS);
    plan
}

/// A first guess at where each value waits: the shortest lives get the accumulators.
fn house(block: &Block, plan: &mut Plan) {
    let last_read = |plan: &Plan, id| plan.reads(block, id, false).max().unwrap_or(0);
    for (id, value) in block.values.iter().enumerate() {
        if let Some(output) = value.overwritten_by {
            let free_from = last_read(plan, id);
            let choice = &mut plan.choices[output];
            if choice.word < free_from {
                (choice.home, choice.copy_place) = (Place::Accumulator, Place::Own);
                choice.copy_word = free_from;
            }
        }
        if value.source == Source::Uniform && value.readers.len() > 1 {
            let first_read = plan.reads(block, id, false).min().unwrap_or(0);
            let choice = &mut plan.choices[id];
            choice.copy_word = first_read.saturating_sub(1);
            choice.copy_readers = u64::MAX >> (u64::BITS as usize - value.readers.len());
        }
    }

    let mut lives = Vec::new();
    for (id, (value, choice)) in block.values.iter().zip(&plan.choices).enumerate() {
        if is_temporary(value, choice) {
            lives.push((id, false, choice.word..last_read(plan, id)));
        } else if let Some(end) = plan.reads(block, id, true).max() {
            lives.push((id, true, choice.copy_word..end));
        }
    }
    lives.sort_by_key(|(.., life)| life.len());
    let mut taken = [(); 3].map(|()| vec![0; plan.words]);
    for (id, is_copy, life) in lives {
        let peaks = taken
            .each_ref()
            .map(|t| t[life.clone()].iter().copied().max());
        let (kind, place) = match peaks {
            [accumulators, ..] if accumulators < Some(ACCUMULATORS - 1) => (0, Place::Accumulator),
            [_, a, b] if a <= b => (1, Place::A),
            _ => (2, Place::B),
        };
        taken[kind][life].iter_mut().for_each(|count| *count += 1);
        let choice = &mut plan.choices[id];
        *if is_copy {
            &mut choice.copy_place
        } else {
            &mut choice.home
        } = place;
    }
}

fn is_temporary(value: &Value, choice: &Choice) -> bool {
    value.op().is_some()
        && choice.home != Place::Own
        && matches!(value.sink, Sink::None | Sink::Register(_))
}
