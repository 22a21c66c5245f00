//! Compiles random circuits, runs them on the emulator, and compares that with their CPU twins.

use std::array;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_emu::{Gpu, Program};
use vc4_kernelgen::schedule;

use super::Cipher;
use super::link::{Linked, link};
use super::script::{Layout, Script, StepLayout};
use super::steps::{Held, State, Steps};
use crate::aes::registers::plane_address;
use crate::circuit::plane::Plane;

const KEYS: usize = 6;
const MASK_KEYS: usize = 3;
const OPERATIONS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Random {
    /// Every operation in turn, on random planes. It reads and leaves so many held planes.
    Gates {
        seed: u64,
        held: [usize; 2],
    },
    /// Moves each plane, with hardly a register to spare.
    Shuffle,
    /// Reads a plane, a key and some constants more often than a plan has bits for.
    Popular,
    Table,
    Idle,
}

const FILL: Random = Random::Gates {
    seed: 1,
    held: [0, 28],
};
const CROWDED: Random = Random::Gates {
    seed: 2,
    held: [28, 28],
};
const DRAIN: Random = Random::Gates {
    seed: 3,
    held: [28, 0],
};

impl Steps for Random {
    const ALL: &[Self] = &[
        FILL,
        CROWDED,
        Self::Shuffle,
        DRAIN,
        Self::Popular,
        Self::Table,
        Self::Idle,
    ];

    fn keys(self) -> usize {
        KEYS
    }

    fn held(self) -> usize {
        match self {
            Self::Gates { held, .. } => held[1],
            Self::Shuffle => 28,
            _ => 0,
        }
    }

    fn reads_table(self) -> bool {
        self == Self::Table
    }

    fn run<P: Plane>(self, state: &mut State<P>, held: &mut Held<P>, keys: &[P]) {
        let mut planes = [&state[..], &held[..]].concat();
        match self {
            Self::Gates { seed, held } => gates(seed, &mut planes, held.map(|n| 32 + n), keys),
            Self::Shuffle => planes = Vec::from_iter((0..60).map(|n| planes[(7 * n + 1) % 60])),
            Self::Popular => {
                for n in 0..66 {
                    let sum = planes[n % 4].wrapping_add(planes[31]).rotate_right(5);
                    planes[n % 4] = sum ^ keys[4] ^ P::constant(0x1234_5678);
                }
            }
            Self::Table => (0..KEYS).for_each(|n| planes[n] = planes[n].wrapping_sub(keys[n])),
            Self::Idle => {}
        }
        state.copy_from_slice(&planes[..32]);
        held.copy_from_slice(&planes[32..]);
    }
}

/// Each result is XORed into a plane, so that none is lost and the planes stay random.
fn gates<P: Plane>(seed: u64, planes: &mut [P], [before, after]: [usize; 2], keys: &[P]) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut below = |bound| random.next_u32() as usize % bound;
    for operation in 0..OPERATIONS {
        let (a, b) = (planes[below(before)], planes[below(before)]);
        let constant = P::constant([0, 7, !0, !15, 0xff00_00ff, 0x1234_5678][below(6)]);
        let mask = [keys[below(MASK_KEYS)], P::constant(0xff_ff00)][below(2)];
        let distance = below(32) as u32;
        let result = match operation {
            0 => a & b,
            1 => a | b,
            2 => !a,
            3 => a.and_not(b),
            4 => a << distance,
            5 => a >> distance,
            6 => a.shift_right_signed(distance),
            7 => a.rotate_left(distance),
            8 => a.rotate_right_by(b),
            9 => a.wrapping_add(keys[below(KEYS)]),
            10 => constant.wrapping_sub(a),
            11 => a.multiply_24(b),
            12 => a.saturating_add_bytes(b),
            13 => a.saturating_sub_bytes(b),
            14 => P::select_bytes(mask, a, b),
            15 => a.fill_bytes(mask),
            16 => a.invert_and_keep_bytes(mask),
            17 | 18 => a.xor_bytes(mask),
            19 => a & constant,
            20 => a | constant,
            21 => a ^ constant,
            #[expect(clippy::eq_op, reason = "the compiler has to fold it")]
            22 => !!a ^ (a ^ a),
            _ => constant.rotate_right(distance) ^ keys[below(KEYS)],
        };
        planes[below(before)] ^= result;
    }
    for n in before..after {
        planes[n] = [
            planes[below(before)],
            keys[0],
            P::constant(!(n as u32 - 32)),
        ][n % 3];
    }
    for n in after..before {
        planes[n - after] ^= planes[n];
    }
}

fn run_on_emulator(linked: &Linked, script: &Script<Random>, state: &State<u32>) -> State<u32> {
    let steps = linked.steps.iter().map(|(start, uniforms)| StepLayout {
        start: *start,
        uniforms: uniforms.clone().leak(),
    });
    let layout = Layout {
        steps: Vec::from_iter(steps).leak(),
        end: linked.end,
    };
    let loads = String::from_iter((0..32).map(|n| format!("mov state{n}, unif\n")));
    let start = "mov r0, unif\nmov unif_addr, r0;  mov rb2, r0\nnop\nnop";
    let source = format!(
        "{}{loads}{start}\nsteps\nthrend\nnop\nnop\n",
        linked.assembly
    );
    let program = vc4_qasm::assemble(&source).unwrap();
    assert!(program.check().is_empty());

    let mut gpu = Gpu::default();
    let memory = gpu.memory_mut();
    let code = memory.load_code(program.words()).unwrap();
    let script = memory.load(&script.uniforms(&layout)).unwrap();
    let uniforms = memory.load(&[&state[..], &[script]].concat()).unwrap();
    let report = gpu.run(&[Program { code, uniforms }]).unwrap();
    let registers = gpu.registers(report.qpus[0]);
    array::from_fn(|n| {
        let (file, index) = plane_address(n);
        [&registers.a, &registers.b][file as usize][usize::from(index)][0]
    })
}

#[test]
fn compiled_steps_agree_with_their_twin() {
    static TABLES: [[u32; KEYS]; 2] = [[1, 2, 3, 4, 5, 6], [70, 80, 90, 100, 110, 120]];
    let cipher = Cipher::new::<Random>("random");
    let plans = (cipher.steps.iter()).map(|step| schedule(&step.block, 1, 0).unwrap());
    let linked = link(&Vec::from_iter(cipher.steps.iter().zip(plans))).unwrap();

    for seed in 0..8 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut script = Script::new();
        for (n, &step) in Random::ALL
            .iter()
            .cycle()
            .take(3 * Random::ALL.len())
            .enumerate()
        {
            let keys: [u32; KEYS] = array::from_fn(|key| match random.next_u32() {
                word if key < MASK_KEYS => (word & 0x0101_0101) * 0xff,
                word => word,
            });
            match step {
                Random::Table => script.push_table(step, &TABLES[n % 2]),
                _ => script.push(step, &keys),
            }
        }
        let mut state = array::from_fn(|_| random.next_u32());
        let on_emulator = run_on_emulator(&linked, &script, &state);
        script.run(&mut state);
        assert_eq!(on_emulator, state);
    }
}
