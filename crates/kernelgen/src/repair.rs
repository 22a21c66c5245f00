//! Clears the conflicts of a plan one at a time.
//!
//! A conflict that resists gets dearer, until it pays to trade it for another nearby. So conflicts
//! wander until they meet an idle pipe or port (the *breakout* method: Morris, AAAI 1993).

use crate::assign::{Shortage, assign};
use crate::block::Block;
use crate::plan::Plan;
use crate::random::SplitMix;
use crate::search::Search;

/// After so many steps with no fewer conflicts, the plan needs another word.
const PATIENCE: u64 = 150_000;
/// Prices sink after so many attacks, and a few more for each conflict.
const RELAXING_PERIOD: usize = 200;
/// How often it may add a word, or lend a register.
const MAX_CONCESSIONS: usize = 400;

pub(crate) struct Repairer<'a> {
    block: &'a Block,
    random: SplitMix,
    /// The steps of search so far.
    pub(crate) steps: u64,
}

impl<'a> Repairer<'a> {
    pub(crate) fn new(block: &'a Block, seed: u64) -> Self {
        Self {
            block,
            random: SplitMix(seed),
            steps: 0,
        }
    }

    /// A plan that can be emitted, if one of at most `most_words` turns up.
    pub(crate) fn repair(&mut self, mut plan: Plan, most_words: usize) -> Option<Plan> {
        let mut block = self.block.clone();
        for _ in 0..MAX_CONCESSIONS {
            let mut search = Search::new(&block, plan, self.random.next());
            let stuck = self.clear(&mut search);
            plan = search.plan;
            match stuck {
                Some(_) if plan.words >= most_words => return None,
                Some(word) => plan.insert_word(word + self.random.below(2)),
                None => match assign(&block, &plan) {
                    Ok(_) => return Some(plan),
                    // The ledger only counts registers. Now it also makes this output wait.
                    Err(Shortage { value, output }) => block.values[value].lenders.push(output?),
                },
            }
        }
        None
    }

    /// If it gives up, it returns the word of the most stubborn conflict.
    fn clear(&mut self, search: &mut Search<'_>) -> Option<usize> {
        let (mut fewest, mut since, mut worst) = (usize::MAX, self.steps, (0, 0));
        let mut attacks = 0;
        loop {
            let mut conflicts = search.ledger.conflicts(search.plan.words);
            if conflicts.is_empty() {
                return None;
            }
            if conflicts.len() < fewest {
                (fewest, since, worst) = (conflicts.len(), self.steps, (0, 0));
            }
            while !conflicts.is_empty() {
                let conflict = conflicts.swap_remove(self.random.below(conflicts.len()));
                if !search.ledger.has(conflict) {
                    continue;
                }
                let (word, steps) = search.attack(conflict);
                self.steps += steps;
                if search.ledger.has(conflict) {
                    worst = worst.max((search.ledger.raise(conflict), word));
                }
                attacks += 1;
                if attacks % (RELAXING_PERIOD + 4 * fewest) == 0 {
                    search.ledger.relax(search.plan.words);
                }
                if self.steps - since > PATIENCE {
                    return Some(worst.1);
                }
            }
        }
    }
}
