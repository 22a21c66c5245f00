//! A first guess at where each value of a draft waits for its readers.

use crate::assign::ACCUMULATORS;
use crate::block::{Block, Source};
use crate::plan::{Place, Plan};

/// The shortest lives get r5 and the accumulators, and the others share the regfiles evenly.
pub(crate) fn house(block: &Block, plan: &mut Plan) {
    add_copies(block, plan);
    let mut lives = Vec::new();
    for (id, (value, choice)) in block.values.iter().zip(&plan.choices).enumerate() {
        let is_copy = value.op().is_none();
        let start = if is_copy {
            choice.copy_word
        } else {
            choice.word
        };
        if let Some(end) = plan.reads(block, id, is_copy).max()
            && (is_copy || choice.home != Place::Own)
        {
            lives.push((id, is_copy, start..end));
        }
    }
    lives.sort_by_key(|(.., life)| life.len());

    let places = [Place::R5, Place::Accumulator, Place::A, Place::B];
    let mut taken = places.map(|_| vec![0; plan.words]);
    for (id, is_copy, life) in lives {
        let peak = |taken: &Vec<usize>| taken[life.clone()].iter().copied().max().unwrap_or(0);
        let kind = match taken.each_ref().map(peak) {
            [0, ..] if is_copy && block.may_use_r5 => 0,
            // One stays free for the copies that get round busy ports.
            [_, accumulators, ..] if accumulators + 1 < ACCUMULATORS => 1,
            [.., a, b] if a <= b => 2,
            _ => 3,
        };
        taken[kind][life].iter_mut().for_each(|count| *count += 1);
        let choice = &mut plan.choices[id];
        match is_copy {
            true => choice.copy_place = places[kind],
            false => choice.home = places[kind],
        }
    }
}

/// Copies each output that is made before its register is free, and each uniform that is shared.
fn add_copies(block: &Block, plan: &mut Plan) {
    for (id, value) in block.values.iter().enumerate() {
        if let Some(output) = value.overwritten_by {
            let free_from = plan.reads(block, id, false).max().unwrap_or(0);
            let choice = &mut plan.choices[output];
            if choice.word < free_from {
                (choice.home, choice.copy_place) = (Place::Accumulator, Place::Own);
                choice.copy_word = free_from;
            }
        }
        if value.source == Source::Uniform && value.readers.len() > 1 {
            for (n, &reader) in value.readers.iter().enumerate() {
                let is_later = plan.choices[reader].word > plan.choices[id].copy_word;
                plan.choices[id].copy_readers |= u64::from(is_later) << n;
            }
        }
    }
}
