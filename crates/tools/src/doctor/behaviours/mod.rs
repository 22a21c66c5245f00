//! Micro-tests, each for one behaviour that the kernels or the driver assume.
//!
//! docs/hardware.md names one for every behaviour that has no witness. The others tell a failure of
//! those from a failure of what they build on.

use std::array;

use vc4_crypto::cipher::{Array, BlockCipherEncrypt, KeyInit};
use vc4_crypto::v3d::QPUS;
use vc4_crypto::{Device, Vc4Aes128};

use crate::doctor::Result;
use crate::doctor::calibration::Bench;
use crate::doctor::rig::Rig;

const PRELUDE: &str = concat!(include_str!("vpm.qinc"), include_str!("common.qinc"));
/// More than the 12 bits of `V3D_SRQUL` can count.
const LONG_STREAM: u32 = 4200;

type Vector = [u32; 16];

#[derive(Clone, Copy)]
pub(crate) struct MicroTest {
    pub(crate) name: &'static str,
    source: &'static str,
    /// Uniforms after those of `common.qinc`.
    uniforms: fn() -> Vec<u32>,
    /// One QPU's output for its input.
    expected: fn(Vector) -> Vec<Vector>,
}

const fn test(
    name: &'static str,
    source: &'static str,
    expected: fn(Vector) -> Vec<Vector>,
) -> MicroTest {
    MicroTest {
        name,
        source,
        uniforms: Vec::new,
        expected,
    }
}

/// Those that could hang a board come last.
pub(crate) const MICRO_TESTS: [MicroTest; 12] = [
    test("twelve_qpus_end", "", |_| Vec::new()),
    test(
        "memory_round_trip",
        include_str!("memory_round_trip.qasm"),
        |input| vec![input],
    ),
    test(
        "r5quad_sets_flags",
        include_str!("r5quad_sets_flags.qasm"),
        |_| {
            [5, -8 | 2, 8 | 4, 64]
                .map(|word: i32| [word as u32; 16])
                .into()
        },
    ),
    test(
        "vertical_store",
        include_str!("vertical_store.qasm"),
        |input| counting_from(input, 0).into(),
    ),
    test(
        "mul_pipe_moves_bytes",
        include_str!("mul_pipe_moves_bytes.qasm"),
        |input| vec![input.map(u32::swap_bytes)],
    ),
    test(
        "tmu_ignores_low_bits",
        include_str!("tmu_ignores_low_bits.qasm"),
        |input| vec![input],
    ),
    test(
        "tmu_reads_running_code",
        include_str!("tmu_reads_running_code.qasm"),
        |input| vec![plus(input, 2 * 0x123_4567)],
    ),
    test(
        "strided_vpm_columns",
        concat!(
            ".const READ_MEANWHILE, 0\n",
            include_str!("strided_columns.qinc")
        ),
        rows_and_digest,
    ),
    MicroTest {
        uniforms: || [LONG_STREAM].into_iter().chain(1..=LONG_STREAM).collect(),
        ..test(
            "long_uniform_stream",
            include_str!("long_uniform_stream.qasm"),
            |input| vec![plus(input, (1..=LONG_STREAM).sum())],
        )
    },
    test(
        "vpm_read_during_store",
        concat!(
            ".const READ_MEANWHILE, 1\n",
            include_str!("strided_columns.qinc")
        ),
        rows_and_digest,
    ),
    test(
        "mutex_read_by_mul_pipe",
        include_str!("mutex_read_by_mul_pipe.qasm"),
        |input| vec![input.map(|word| word.wrapping_mul(32))],
    ),
    test(
        "mutex_after_vpm_write",
        include_str!("mutex_after_vpm_write.qasm"),
        |input| (0..8).map(|gap| plus(input, gap)).collect(),
    ),
];

fn plus(vector: Vector, term: u32) -> Vector {
    vector.map(|word| word.wrapping_add(term))
}

/// For each word, 16 numbers that count up from it plus `first`.
fn counting_from(input: Vector, first: u32) -> [Vector; 16] {
    input.map(|word| array::from_fn(|n| word.wrapping_add(first + n as u32)))
}

fn rows_and_digest(input: Vector) -> Vec<Vector> {
    let digest = input.map(|word| {
        let columns = (0..4).flat_map(|first| (first..32).step_by(4));
        columns.fold(0_u32, |sum, column| {
            sum.rotate_right(1).wrapping_add(word.wrapping_add(column))
        })
    });
    let rows = [0, 16].map(|first| counting_from(input, first));
    [rows.as_flattened(), &[digest]].concat()
}

pub(crate) const CACHED_MEMORY: &str = "cached_memory_is_coherent";

/// Encrypts other data each round, in a call that is long enough to go through cached buffers.
pub(crate) fn test_cached_memory(device: &Device, rounds: u32) -> Result<()> {
    const BLOCKS: u128 = 8192;
    let key = Array::default();
    let (ours, reference) = (
        Vc4Aes128::with_device(device, &key)?,
        aes::Aes128::new(&key),
    );
    repeat(rounds, |round| {
        let numbers = (0..BLOCKS).map(|block| block << 32 | u128::from(round));
        let mut found: Vec<_> = numbers.map(|number| Array(number.to_le_bytes())).collect();
        let mut expected = found.clone();
        reference.encrypt_blocks(&mut expected);
        ours.try_encrypt_blocks(&mut found)?;
        let wrong = found.iter().zip(&expected).position(|(a, b)| a != b);
        Ok(wrong.map(|block| format!("block {block} is wrong")))
    })?;
    match device.describe()? {
        Some(board) if board.cached_memory => Ok(()),
        _ => Err("the device gave cached memory up; the log says why".into()),
    }
}

/// Runs every round, even after one that says what is wrong, since the share that fails is telling.
pub(crate) fn repeat(
    rounds: u32,
    mut test: impl FnMut(u32) -> Result<Option<String>>,
) -> Result<()> {
    let mut wrong = Vec::new();
    for round in 0..rounds {
        wrong.extend(test(round)?.map(|what| format!("first in round {round}, where {what}")));
    }
    match wrong.first() {
        None => Ok(()),
        Some(first) => Err(format!("wrong in {} of {rounds} rounds; {first}", wrong.len()).into()),
    }
}

impl MicroTest {
    pub(crate) fn run(&self, rig: &mut Rig, rounds: u32) -> Result<()> {
        let source = format!("{PRELUDE}{}", self.source);
        repeat(rounds, |round| self.first_wrong_word(rig, &source, round))
    }

    /// Each round has other inputs at the same addresses, so a stale cache shows too.
    fn first_wrong_word(&self, rig: &mut Rig, source: &str, round: u32) -> Result<Option<String>> {
        rig.reset(false);
        let (mut threads, mut outputs) = (Vec::new(), Vec::new());
        for qpu in 0..QPUS as u32 {
            let start = 1 + 16 * (QPUS as u32 * round + qpu);
            let input: Vector = array::from_fn(|n| (start + n as u32).wrapping_mul(0x9E37_79B9));
            let expected = (self.expected)(input).concat();
            let all_wrong: Vec<_> = expected.iter().map(|word| !word).collect();
            let output = rig.load(&all_wrong)?;
            // The last row shows that all 64 are reserved for us.
            let common = vec![rig.load(&input)?, output, 63 - 2 * qpu];
            threads.push((source, [common, (self.uniforms)()].concat()));
            outputs.push((output, expected));
        }
        rig.run(&threads)?;
        for (qpu, (address, expected)) in outputs.into_iter().enumerate() {
            let mut found = vec![0; expected.len()];
            rig.read(address, &mut found)?;
            if let Some(n) = (0..found.len()).find(|&n| found[n] != expected[n]) {
                return Ok(Some(format!(
                    "word {n} of program {qpu} is {:#010x}, not {:#010x}",
                    found[n], expected[n]
                )));
            }
        }
        Ok(None)
    }
}
