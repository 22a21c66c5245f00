//! Launches shaders/aes_cbc_streams.qasm.

use std::array;

use zeroize::Zeroizing;

use super::field;
use super::keys::MAX_ROUNDS;
use super::layout::{LANE_BLOCKS, LANE_BYTES, LANES, Layout, PASS_BYTES};
use super::script::{self, FIRST_KEY_WORDS, INNER_TURN, outer_turn};
use super::{BLOCK_BYTES, Block, RoundKeys, known_answers};
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, QPUS, Region, Stage, uniforms};
use crate::kernels::frames::passes::{Launch, NOTHING, Pass, RECORD_BYTES};
use crate::kernels::runs::{CbcLaunchers, CbcRun};

pub(super) static CBC_STREAMS: Kernel = Kernel {
    name: "aes-cbc-streams",
    code: shader!("aes_cbc_streams"),
    self_test: |engine| known_answers::CBC_ENCRYPT.holds(engine),
};

const QPU_STREAMS: usize = LANES * LANE_BLOCKS;
pub(crate) const MAX_CBC_STREAMS: usize = QPUS * QPU_STREAMS;

/// Keeps a launch with 256-bit keys under 48 ms.
const MAX_BLOCKS: usize = 256;

/// One round key of a QPU's streams: a word for each lane of each bit of each row.
type KeyPlanes = [[[u32; LANES]; 8]; 4];

uniforms! {
    struct StreamUniforms {
        keys: Address,
    }
}

pub(super) type CbcStream<'a> = CbcRun<'a, RoundKeys>;

impl CbcLaunchers for RoundKeys {
    type Ciphertext = CbcCiphertext;

    const MOST_RUNS: usize = MAX_CBC_STREAMS;

    fn longest_run() -> usize {
        cbc_stream_bytes(MAX_CBC_STREAMS)
    }

    fn cbc_encrypt(stage: &mut Stage, runs: &[CbcStream<'_>]) -> Result<CbcCiphertext> {
        cbc_encrypt(stage, runs)
    }

    fn read_ciphertext(
        ciphertext: &CbcCiphertext,
        stage: &Stage,
        mut each: impl FnMut(usize, &Self::Block),
    ) {
        ciphertext.read(stage, |stream, _, block| each(stream, block));
    }
}

/// The most plaintext for each of so many streams that one stage can take.
pub(crate) fn cbc_stream_bytes(streams: usize) -> usize {
    let qpus = streams.div_ceil(QPU_STREAMS).max(1);
    let share = (Stage::CAPACITY - 4 * script::words(MAX_ROUNDS)) / qpus;
    let for_passes = share - (MAX_ROUNDS + 1) * size_of::<KeyPlanes>();
    // One pass less allows for alignment.
    (for_passes / (2 * PASS_BYTES + RECORD_BYTES) - 1).min(MAX_BLOCKS) * BLOCK_BYTES
}

/// Where a launch leaves its blocks: for each QPU, a pass for each block of its longest stream.
pub(crate) struct CbcCiphertext {
    outputs: Vec<Region>,
    lengths: Vec<usize>,
}

impl CbcCiphertext {
    /// Hands over each block with its stream and its offset there, each stream's in order.
    pub(crate) fn read(&self, stage: &Stage, mut each: impl FnMut(usize, usize, &Block)) {
        // A stream that has ended goes on with zeros, and that ciphertext is not the caller's.
        let mut pass = Zeroizing::new([0; PASS_BYTES]);
        let groups = self.outputs.iter().zip(self.lengths.chunks(QPU_STREAMS));
        for (qpu, (output, lengths)) in groups.enumerate() {
            let pass = &mut pass[..lengths.len() * BLOCK_BYTES];
            for step in 0..output.len() / PASS_BYTES {
                stage.read_bytes(output.slice(step * PASS_BYTES..output.len()), pass);
                for (n, (block, &len)) in pass.as_chunks().0.iter().zip(lengths).enumerate() {
                    if step * BLOCK_BYTES < len {
                        each(qpu * QPU_STREAMS + n, step * BLOCK_BYTES, block);
                    }
                }
            }
        }
    }
}

/// Encrypts from 1 to [`MAX_CBC_STREAMS`] streams. Neighbours of like length waste the least.
pub(crate) fn cbc_encrypt(stage: &mut Stage, streams: &[CbcStream<'_>]) -> Result<CbcCiphertext> {
    let rounds = streams[0].keys.rounds();
    let script = stage.push_words(&script::without_keys(rounds)[FIRST_KEY_WORDS..])?;

    let (mut passes, mut shares) = (Vec::new(), Vec::new());
    let (mut keys, mut outputs) = (Vec::new(), Vec::new());
    for group in streams.chunks(QPU_STREAMS) {
        let longest = group.iter().map(|stream| stream.plaintext.len()).max();
        let steps = longest.unwrap_or(0) / BLOCK_BYTES;
        let input = push_plaintexts(stage, group, steps)?;
        let output = stage.alloc_output(steps * PASS_BYTES)?;
        outputs.push(output);
        if steps == 0 {
            continue;
        }
        keys.push(push_keys(stage, group, rounds)?.address());
        shares.push((passes.len()..passes.len() + steps).step_by(1));
        passes.extend((0..steps).map(|step| Pass {
            source: input.address_at(step * PASS_BYTES),
            target: output.address_at(step * PASS_BYTES),
            script: script.address(),
        }));
    }

    let launch = Launch {
        kernel: &CBC_STREAMS,
        layout: Layout::Wide,
        passes,
        shares,
        pass_slots: Layout::Wide.pass_slots(rounds + 1),
    };
    launch.queue(stage, |_| NOTHING, |qpu| StreamUniforms { keys: keys[qpu] })?;
    Ok(CbcCiphertext {
        outputs,
        lengths: streams
            .iter()
            .map(|stream| stream.plaintext.len())
            .collect(),
    })
}

/// Pass n gets block n of each stream, or zeros once the stream has ended.
fn push_plaintexts(stage: &mut Stage, group: &[CbcStream<'_>], steps: usize) -> Result<Region> {
    let input = stage.alloc_input(steps * PASS_BYTES, LANE_BYTES)?;
    let mut pass = Zeroizing::new([[0; BLOCK_BYTES]; QPU_STREAMS]);
    for step in 0..steps {
        for (block, stream) in pass.iter_mut().zip(group) {
            *block = stream
                .plaintext
                .as_chunks()
                .0
                .get(step)
                .copied()
                .unwrap_or_default();
            if step == 0 {
                *block = array::from_fn(|n| block[n] ^ stream.iv[n]);
            }
        }
        stage.write_bytes(
            input.slice(step * PASS_BYTES..input.len()),
            pass.as_flattened(),
        );
    }
    Ok(input)
}

/// The round keys in the layout that the state has when the kernel adds them.
fn push_keys(stage: &mut Stage, group: &[CbcStream<'_>], rounds: usize) -> Result<Region> {
    let region = stage.alloc((rounds + 1) * size_of::<KeyPlanes>())?;
    let mut planes = Zeroizing::new(KeyPlanes::default());
    let mut keys = Zeroizing::new([[0; 4]; LANE_BLOCKS]);
    for round in 0..=rounds {
        let is_outer = round == 0 || round == rounds;
        for (lane, streams) in group.chunks(LANE_BLOCKS).enumerate() {
            for (key, stream) in keys.iter_mut().zip(streams) {
                *key = stream.keys.for_encryption(round);
            }
            for (row, planes) in planes.iter_mut().enumerate() {
                let turn = if is_outer {
                    outer_turn(row)
                } else {
                    INNER_TURN
                };
                let bits = transpose_bits(keys.map(|key| field::turn(key[row], turn)));
                for (plane, word) in planes.iter_mut().zip(bits) {
                    plane[lane] = word;
                }
            }
        }
        let rest = region.slice(round * size_of::<KeyPlanes>()..region.len());
        stage.write_words(rest, planes.as_flattened().as_flattened());
    }
    Ok(region)
}

/// In each byte position, bit i of word n becomes bit n of word i.
fn transpose_bits(mut words: [u32; 8]) -> [u32; 8] {
    for (distance, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)] {
        for low in (0..8).filter(|low| low & distance == 0) {
            let difference = (words[low] >> distance ^ words[low + distance]) & mask;
            words[low] ^= difference << distance;
            words[low + distance] ^= difference;
        }
    }
    words
}
