//! Plans a block of any length in seconds.
//!
//! It orders the operations, packs them into a draft, and repairs the draft's conflicts, with more
//! words where need be. Then it takes words out again, wherever a repair can do without.

use anyhow::{Context, Result, ensure};

use crate::assign::assign;
use crate::block::Block;
use crate::conflicts::Ledger;
use crate::draft::draft;
use crate::housing::house;
use crate::order::Order;
use crate::plan::Plan;
use crate::random::SplitMix;
use crate::repair::Repairer;
use crate::search::Search;

/// Each trial drafts from an order for each of these prices of an uneven load on the pipes.
const EVENNESS: [f64; 4] = [0.0, 0.05, 0.2, 1.0];
/// Trials beyond the effort, in case the registers do not work out.
const SPARE_TRIALS: u64 = 4;

/// Steps of search for each operation of the block.
const WARMING_STEPS: u64 = 1500;
const SHRINKING_STEPS: u64 = 4000;
const POLISHING_STEPS: u64 = 50;
const POLISHING_ROUNDS: u32 = 20;

/// Finds a short plan, in a time that grows with `effort` and with the block's length.
pub fn schedule(block: &Block, effort: u64, seed: u64) -> Result<Plan> {
    let name = &block.name;
    ensure!(block.least_words() <= Plan::MAX_WORDS, "{name} is too long");
    let mut random = SplitMix(seed);
    let mut plans = Vec::new();
    for trial in 0..effort + SPARE_TRIALS {
        if trial < effort || plans.is_empty() {
            plans.extend(first_plan(block, &mut random));
        }
    }
    let slots = |plan: &Plan| plan.slots(block);
    let best = plans
        .into_iter()
        .min_by(|a, b| slots(a).total_cmp(&slots(b)));
    let best = best.with_context(|| {
        let (pressure, registers) = (block.pressure(), block.registers());
        format!(
            "found no plan for {name}, which keeps {pressure} values alive in {registers} \
             registers; make it hold fewer at once"
        )
    })?;
    let shorter = shrink(block, best.clone(), effort, &mut random);
    let shorter = polish(block, shorter, &mut random);
    Ok(if slots(&shorter) < slots(&best) {
        shorter
    } else {
        best
    })
}

fn operations(block: &Block) -> u64 {
    block.load().total() as u64
}

fn first_plan(block: &Block, random: &mut SplitMix) -> Option<Plan> {
    let mut orders = Vec::from(EVENNESS.map(|price| Order::search(block, price, random)));
    orders.retain(|order| order.peak() <= block.registers());
    let mut plan = draft(block, &orders).filter(|plan| plan.words <= Plan::MAX_WORDS)?;
    house(block, &mut plan);
    // Annealing would only scatter the readers of each uniform, which the draft has put together.
    if !block.is_dense_with_uniforms() {
        let mut search = Search::new(block, plan, random.next());
        search.anneal(2.6..1.2, WARMING_STEPS * operations(block));
        plan = search.plan;
    }
    let most_words = (plan.words + plan.words / 8 + 32).min(Plan::MAX_WORDS);
    let plan = Repairer::new(block, random.next()).repair(plan, most_words)?;
    Some(polish(block, plan, random))
}

fn shrink(block: &Block, mut plan: Plan, effort: u64, random: &mut SplitMix) -> Plan {
    let least = block.least_words().max(Plan::MIN_WORDS);
    let mut repairer = Repairer::new(block, random.next());
    while plan.words > least && repairer.steps < effort * SHRINKING_STEPS * operations(block) {
        let mut shorter = plan.clone();
        shorter.remove_word(roomy_word(block, &plan, random));
        plan = repairer.repair(shorter, plan.words - 1).unwrap_or(plan);
    }
    plan
}

/// A random word with an idle pipe, more likely one with room around it.
fn roomy_word(block: &Block, plan: &Plan, random: &mut SplitMix) -> usize {
    let (ledger, load) = (Ledger::new(block, plan), block.load());
    let needs_add_pipe = 20 * load.add > 11 * load.total();
    let has_room = |&word: &usize| {
        let [add, mul] = ledger.idle_pipes(word);
        add || (mul && !needs_add_pipe)
    };
    let candidates: Vec<_> = (0..plan.words).filter(has_room).collect();
    if candidates.is_empty() {
        return random.below(plan.words);
    }
    let room = |word: usize| -> usize {
        let worth = |near: usize| {
            let [add, mul] = ledger.idle_pipes(near).map(usize::from);
            (3 * add + mul) * (5 - near.abs_diff(word))
        };
        (word.saturating_sub(4)..plan.words.min(word + 5))
            .map(worth)
            .sum()
    };
    let [one, other] = [(); 2].map(|()| random.pick(&candidates));
    if room(one) > room(other) { one } else { other }
}

/// Goes in rounds, since a change that has no conflict may yet leave no way to assign registers.
fn polish(block: &Block, mut plan: Plan, random: &mut SplitMix) -> Plan {
    for round in (1..=POLISHING_ROUNDS).rev() {
        let mut search = Search::new(block, plan.clone(), random.next());
        let temperature = 0.7 * f64::from(round) / f64::from(POLISHING_ROUNDS);
        search.polish(POLISHING_STEPS * operations(block), temperature);
        if assign(block, &search.plan).is_ok() {
            plan = search.plan;
        }
    }
    plan
}
