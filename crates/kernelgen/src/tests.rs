//! Schedules random blocks, and runs what comes out on the emulator.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_emu::{Gpu, Program};

use crate::{Block, File, Op, Plan, Register, emit, search};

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

/// A random circuit that works in place, with what it makes of `inputs`.
fn random_block(random: &mut ChaCha8Rng, inputs: &[u32]) -> (Block, Vec<u32>) {
    let mut block = Block::new("random", "", (INPUTS..INPUTS + 16).map(register).collect());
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
        let (block, expected) = random_block(&mut random, &inputs);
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
    let (block, _) = random_block(&mut ChaCha8Rng::seed_from_u64(0), &[0; INPUTS]);
    let mut plan = search(&block, GATES, 1, 0).unwrap();
    plan.choices.last_mut().unwrap().word = 0;
    let error = emit(&block, &plan, "block").unwrap_err();
    assert!(
        error
            .to_string()
            .contains("the plan of random does not fit")
    );
}
