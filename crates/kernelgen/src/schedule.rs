//! Plans a block of any length in seconds.
//!
//! It orders the operations, packs them into a draft, and anneals that. Where a conflict stays,
//! it adds a word. Then it takes words out again, one by one, wherever a local search can do
//! without.

use anyhow::{Result, bail, ensure};

use crate::assign::{Shortage, assign};
use crate::block::Block;
use crate::conflicts::Ledger;
use crate::draft::draft;
use crate::knob;
use crate::order::Order;
use crate::plan::Plan;
use crate::random::SplitMix;
use crate::search::Search;

/// Fresh starts, in case the registers do not work out.
const ATTEMPTS: usize = 6;

/// Finds a short plan. The time that it takes grows with `effort` and with the block's length.
pub fn schedule(block: &Block, effort: u64, seed: u64) -> Result<Plan> {
    let mut scheduler = Scheduler {
        block,
        random: SplitMix(seed),
        steps: 0,
    };
    let budget = effort * block.load().total() as u64;
    let mut peak = 0;
    for _ in 0..ATTEMPTS {
        let order = Order::search(block, 1, &mut scheduler.random);
        peak = order.peak();
        if peak > block.registers() {
            continue;
        }
        let draft = draft(block, &order);
        ensure!(draft.words <= Plan::MAX_WORDS, "{} is too long", block.name);
        let t0 = std::time::Instant::now();
        let mut search = Search::new(block, draft, scheduler.random.next());
        let p0 = search.ledger.penalty;
        search.anneal(
            knob("T0", 2.6)..knob("T1", 1.2),
            budget * knob("G", 1500.0) as u64,
            0,
        );
        let (w, p1, t1) = (search.plan.words, search.ledger.penalty, t0.elapsed());
        let most_words = (2 * w + 16).min(Plan::MAX_WORDS);
        let grown = scheduler.repair(search.plan, most_words, knob("PG", 50000.0) as u64);
        if knob("V", 0.0) > 0.0 {
            eprintln!(
                "  peak {peak}/{} draft {w} penalty {p0} -> {p1} {t1:.1?}, grown {:?} {:.1?}",
                block.registers(),
                grown.as_ref().map(|p| p.words),
                t0.elapsed()
            );
        }
        if let Some(plan) = grown {
            return Ok(scheduler.shrink(plan, budget * knob("S", 3000.0) as u64));
        }
    }
    let (name, registers) = (&block.name, block.registers());
    bail!(
        "found no plan for {name}, which keeps {peak} values alive in {registers} registers; \
         make it hold fewer at once"
    )
}

struct Scheduler<'a> {
    block: &'a Block,
    random: SplitMix,
    /// Of local annealing, so far.
    steps: u64,
}

impl Scheduler<'_> {
    /// Clears all conflicts, with more words where need be.
    fn repair(&mut self, mut plan: Plan, most_words: usize, patience: u64) -> Option<Plan> {
        let mut block = self.block.clone();
        let (tries, temperature) = (knob("K", 30.0) as u64, knob("LT", 1.0));
        let period = knob("P", 200.0) as u64;
        for _ in 0..400 {
            let mut search = Search::new(&block, plan, self.random.next());
            let mut attacks = 0;
            let (mut fewest, mut since) = (usize::MAX, 0);
            let mut worst = (0, 0);
            let stuck = 'search: loop {
                let mut conflicts = search.ledger.conflicts(search.plan.words);
                if conflicts.is_empty() {
                    break None;
                }
                if conflicts.len() < fewest {
                    (fewest, since, worst) = (conflicts.len(), search.steps, (0, 0));
                }
                while !conflicts.is_empty() {
                    let conflict = conflicts.swap_remove(self.random.below(conflicts.len()));
                    if !search.ledger.has(conflict) {
                        continue;
                    }
                    let (word, raised) = search.attack(conflict, tries, temperature);
                    worst = worst.max((raised, word));
                    attacks += 1;
                    if attacks % (period + 4 * fewest as u64) == 0 {
                        search.ledger.relax(search.plan.words);
                    }
                    if search.steps - since > patience {
                        break 'search Some(worst.1);
                    }
                }
            };
            self.steps += search.steps + 300;
            plan = search.plan;
            match stuck {
                Some(_) if plan.words >= most_words => return None,
                Some(word) => plan.insert_word(word + self.random.below(2)),
                None => match assign(&block, &plan) {
                    Ok(_) => return Some(plan),
                    Err(Shortage { value, output }) => block.values[value].lenders.push(output?),
                },
            }
        }
        None
    }

    fn shrink(&mut self, mut plan: Plan, steps: u64) -> Plan {
        let end = self.steps + steps;
        let least = self.block.least_words().max(Plan::MIN_WORDS);
        while plan.words > least && self.steps < end {
            let mut shorter = plan.clone();
            shorter.remove_word(self.emptiest_word(&plan));
            let words = shorter.words;
            self.steps += 300;
            plan = self
                .repair(shorter, words, knob("PS", 50000.0) as u64)
                .unwrap_or(plan);
        }
        let mut search = Search::new(self.block, plan.clone(), 0);
        search.drop_idle_copies();
        match assign(self.block, &search.plan) {
            Ok(_) => search.plan,
            Err(_) => plan,
        }
    }

    /// Of a few random words with an idle pipe, the one with the most room around it.
    fn emptiest_word(&mut self, plan: &Plan) -> usize {
        let ledger = Ledger::new(self.block, plan);
        let load = self.block.load();
        let needs_add_pipe = 20 * load.add > 11 * load.total();
        let has_room = |&word: &usize| match ledger.idle_pipes(word) {
            [add, mul] => add || (mul && !needs_add_pipe),
        };
        let candidates: Vec<_> = (0..plan.words).filter(has_room).collect();
        if candidates.is_empty() {
            return self.random.below(plan.words);
        }
        let room = |&word: &usize| -> usize {
            let near = word.saturating_sub(4)..(word + 5).min(plan.words);
            let worth = |near: usize| {
                let [add, mul] = ledger.idle_pipes(near).map(usize::from);
                (3 * add + mul) * (5 - near.abs_diff(word))
            };
            near.map(worth).sum()
        };
        let drawn = [(); 2].map(|()| self.random.pick(&candidates));
        drawn.into_iter().max_by_key(room).unwrap_or(0)
    }
}
