//! Schedules random blocks, and runs what comes out on the emulator.

use std::iter;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_emu::{Gpu, Program};

use crate::op::Pipe;
use crate::plan::Place;
use crate::{Block, File, Op, Plan, Register, Wire, emit, schedule, search};

const INPUTS: usize = 8;
const GATES: usize = 40;

fn register(n: usize) -> Register {
    let (prefix, file) = [("ra", File::A), ("rb", File::B)][n % 2];
    Register {
        name: format!("{prefix}{}", n / 2),
        file,
        late: true,
    }
}

fn subtract_bytes(x: u32, y: u32) -> u32 {
    let (x, y) = (x.to_le_bytes(), y.to_le_bytes());
    u32::from_le_bytes([0, 1, 2, 3].map(|n| x[n].saturating_sub(y[n])))
}

/// A random circuit that works in place with `spare` further registers, and what it makes of `inputs`.
fn random_block(random: &mut ChaCha8Rng, inputs: &[u32], spare: usize) -> (Block, Vec<u32>) {
    let mut block = Block::new("random", "", (0..INPUTS + spare).map(register).collect());
    let mut wires: Vec<_> = (0..INPUTS)
        .map(|n| (block.input(&register(n)), inputs[n]))
        .collect();
    for gate in 0..GATES {
        // One operand in turn, so that no gate is left unread.
        let other = gate + 1 + random.next_u32() as usize % (INPUTS - 1);
        let ((a, x), (b, y)) = (wires[gate], wires[other]);
        let (op, value) = match random.next_u32() % 3 {
            0 => (Op::Xor, x ^ y),
            1 => (Op::Sub, x.wrapping_sub(y)),
            _ => (Op::SaturatingSubBytes, subtract_bytes(x, y)),
        };
        wires.push((block.op(format!("g{gate}"), op, &[a, b]), value));
    }
    for (n, &(id, _)) in wires[GATES..].iter().enumerate() {
        block.output(id, &register(n));
    }
    (block, wires[GATES..].iter().map(|wire| wire.1).collect())
}

fn run(macros: &str, inputs: &[u32]) -> Vec<u32> {
    let loads: String = (0..INPUTS)
        .map(|n| format!("mov {}, unif\n", register(n).name))
        .collect();
    let source = format!("{macros}{loads}block_head\nnop\nblock_tail\nthrend\nnop\nnop\n");
    let mut gpu = Gpu::default();
    let words = vc4_qasm::assemble(&source).unwrap();
    let code = gpu.memory_mut().load_code(words.words()).unwrap();
    let uniforms = gpu.memory_mut().load(inputs).unwrap();
    let report = gpu.run(&[Program { code, uniforms }]).unwrap();
    let registers = gpu.registers(report.qpus[0]);
    (0..INPUTS)
        .map(|n| [&registers.a, &registers.b][n % 2][n / 2][0])
        .collect()
}

#[test]
fn scheduled_blocks_compute_what_they_describe() {
    for seed in 0..4 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let inputs: Vec<_> = (0..INPUTS).map(|_| random.next_u32()).collect();
        let (block, expected) = random_block(&mut random, &inputs, 16);
        let plan = search(&block, GATES, 1, seed).unwrap();
        let stored: Plan = plan.to_string().parse().unwrap();
        assert_eq!(
            run(&emit(&block, &stored, "block").unwrap(), &inputs),
            expected
        );
    }
}

#[test]
fn a_plan_with_a_conflict_is_refused() {
    let (block, _) = random_block(&mut ChaCha8Rng::seed_from_u64(0), &[0; INPUTS], 16);
    let mut plan = search(&block, GATES, 1, 0).unwrap();
    plan.choices.last_mut().unwrap().word = 0;
    let error = emit(&block, &plan, "block").unwrap_err();
    assert!(
        error
            .to_string()
            .contains("the plan of random does not fit")
    );
}

#[test]
fn a_plan_that_makes_no_sense_is_refused() {
    let (block, _) = random_block(&mut ChaCha8Rng::seed_from_u64(0), &[0; INPUTS], 16);
    let plan = schedule(&block, 1, 0).unwrap();
    let damages: [fn(&mut Plan); 5] = [
        |plan| plan.choices.truncate(1),
        |plan| plan.words = 0,
        |plan| plan.choices[INPUTS].word = 5000,
        |plan| plan.choices[INPUTS].home = Place::Own,
        |plan| plan.choices[INPUTS].pipe = Pipe::Signal,
    ];
    for damage in damages {
        let mut damaged = plan.clone();
        damage(&mut damaged);
        assert!(emit(&block, &damaged, "block").is_err());
    }
}

#[test]
fn a_block_can_work_in_the_registers_of_its_inputs() {
    for seed in 0..4 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let inputs: Vec<_> = (0..INPUTS).map(|_| random.next_u32()).collect();
        let (block, expected) = random_block(&mut random, &inputs, 0);
        let plan = schedule(&block, 1, seed).unwrap();
        assert!(plan.words <= GATES + 4, "{} words", plan.words);
        assert_eq!(
            run(&emit(&block, &plan, "block").unwrap(), &inputs),
            expected
        );
    }
}

#[test]
fn a_block_that_needs_too_many_registers_is_refused() {
    let mut block = Block::new("greedy", "", Vec::new());
    let input = block.input(&register(0));
    // A chain, whose links are all needed again after its last.
    let results = block.circuit(&[input], |wires| {
        let chain: Vec<_> = iter::successors(Some(wires[0]), |&link| Some(link << 1))
            .take(8)
            .collect();
        chain.into_iter().rev().reduce(|sum, link| sum ^ link)
    });
    block.output(results[0], &register(0));
    let error = schedule(&block, 1, 0).unwrap_err().to_string();
    assert!(
        error.contains("keeps 7 values alive in 4 registers"),
        "{error}"
    );
}

#[test]
fn a_circuit_keeps_only_the_operations_that_it_needs() {
    let mut block = Block::new("thrifty", "", Vec::new());
    let inputs = [0, 1].map(|n| block.input(&register(n)));
    let results = block.circuit(&inputs, |wires| {
        let (a, b) = (wires[0], wires[1]);
        let (zero, _unused) = (Wire::constant(6) & Wire::constant(9), a | b);
        [a & b, b & a, !!a ^ zero, (a ^ a) | b]
    });
    assert_eq!(results[1..], [results[0], inputs[0], inputs[1]]);
    assert_eq!(block.load().total(), 1);
}
