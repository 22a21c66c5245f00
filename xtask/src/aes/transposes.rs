//! The blocks that take data from memory order to bit planes and back.
//!
//! Both transposes swap masked parts of two words in four operations. That needs no shifts because
//! word n of a group stays rotated left by n places, and the masks are rotated to match.

use super::registers::{
    BIT_MASKS, BYTE_MASKS, EDGE, FEEDBACK, Named, OPERAND, PITCH, RETURN, SOURCE, scratch,
};
use super::rounds::{output_row, row_inputs};
use vc4_kernelgen::{Block, Id, Op};

/// A QPU may have this many requests waiting on each TMU (H20).
const TMU_DEPTH: usize = 4;

/// Which block of a second stream goes with each block of the first.
#[derive(Clone, Copy)]
enum Neighbour {
    Previous,
    Same,
    Next,
}

pub(super) fn load() -> Block {
    let purpose = "\
Loads a column of eight blocks, and queues it as eight words of one bit position each, rotated right by r5.
Collects four requests from each TMU, and makes those of the next column.";
    load_with("load", purpose, false)
}

pub(super) fn load_chained() -> Block {
    let purpose = "Like `load`, but XORs each word with the one that leaves the queue.";
    load_with("load_chained", purpose, true)
}

pub(super) fn transpose_column() -> Block {
    let purpose = "\
Transposes the bits of row 0, rotates the words right by r5, and queues them. That undoes `load`.";
    column_with("transpose_column", purpose, None)
}

pub(super) fn transpose_xored() -> Block {
    let purpose = "\
Like `transpose_column`, but XORs each word with one from ra_operand, which it fetches as `load` does.";
    column_with("transpose_xored", purpose, Some(Neighbour::Same))
}

pub(super) fn transpose_xored_previous() -> Block {
    let purpose = "\
Like `transpose_xored`, with the block before. It fetches the one at rb_edge in place of a lane's last.";
    column_with(
        "transpose_xored_previous",
        purpose,
        Some(Neighbour::Previous),
    )
}

pub(super) fn transpose_xored_next() -> Block {
    let purpose = "\
Like `transpose_xored`, with the block after. It fetches the one at rb_edge in place of a lane's first.";
    column_with("transpose_xored_next", purpose, Some(Neighbour::Next))
}

pub(super) fn transpose_bytes() -> Block {
    let purpose =
        "Exchanges rows and columns, in place. It is its own inverse. r5 holds 0x00ff00ff.";
    let mut block = Block::new(
        "transpose_bytes",
        purpose,
        scratch(&[&BYTE_MASKS, &[RETURN]]),
    );
    let [outer, low] = BYTE_MASKS.map(|mask| block.input(&mask.register()));
    let masks = [block.r5(), outer, low];
    let mut rows = [0, 1, 2, 3].map(|row| row_inputs(&mut block, row));
    for bit in 0..8 {
        let mut words = rows.each_ref().map(|row| row[bit]);
        for (low, high, mask) in [(0, 1, 0), (2, 3, 0), (0, 2, 1), (1, 3, 2)] {
            // A quarter of the swaps of this kind keeps both pipes equally busy.
            if (low, high) == (2, 3) {
                swap_by_picking(&mut block, &mut words, [low, high], masks[mask]);
            } else {
                swap(
                    &mut block,
                    &mut words,
                    [low, high],
                    Op::AndBytes,
                    masks[mask],
                );
            }
        }
        for (row, word) in rows.iter_mut().zip(words) {
            row[bit] = word;
        }
    }
    for (row, planes) in rows.iter().enumerate() {
        output_row(&mut block, row, planes);
    }
    block
}

fn load_with(name: &'static str, purpose: &'static str, chained: bool) -> Block {
    let mut block = Block::new(name, purpose, scratch(&[&BIT_MASKS.concat()]));
    let mut words = fetch(&mut block, SOURCE, None);
    if chained {
        let leaving = row_inputs(&mut block, 0);
        words = xor_words(&mut block, &words, &leaving);
    }
    let planes = transpose_bits(&mut block, words, true);
    queue(&mut block, &planes);
    block
}

fn column_with(name: &'static str, purpose: &'static str, operand: Option<Neighbour>) -> Block {
    let kept: &[Named] = if operand.is_some() { &[] } else { &[FEEDBACK] };
    let mut block = Block::new(name, purpose, scratch(&[&BIT_MASKS.concat(), kept]));
    let planes = row_inputs(&mut block, 0);
    let mut words = transpose_bits(&mut block, planes, true);
    if let Some(neighbour) = operand {
        let (edge, turn) = match neighbour {
            Neighbour::Previous => (Some(7), 7),
            Neighbour::Same => (None, 0),
            Neighbour::Next => (Some(0), 1),
        };
        let mut operands = fetch(&mut block, OPERAND, edge);
        operands.rotate_left(turn);
        words = xor_words(&mut block, &words, &operands);
    }
    queue(&mut block, &words);
    block
}

fn xor_words(block: &mut Block, words: &[Id], others: &[Id]) -> Vec<Id> {
    let pairs = words.iter().zip(others).enumerate();
    pairs
        .map(|(n, (&word, &other))| block.op(format!("word{n}"), Op::Xor, &[word, other]))
        .collect()
}

/// One block serves all four columns in a loop, because they queue through the rows.
fn queue(block: &mut Block, words: &[Id]) {
    let rows = [1, 2, 3].map(|row| row_inputs(block, row));
    for (row, planes) in rows.iter().enumerate() {
        output_row(block, row, planes);
    }
    output_row(block, 3, words);
}

/// Keeps `operation` after the one that `last` names, and names it instead.
fn in_turn(block: &mut Block, last: &mut Option<Id>, operation: Id) {
    if let Some(earlier) = last.replace(operation) {
        block.order(earlier, operation, 1);
    }
}

fn swap(block: &mut Block, words: &mut [Id], [low, high]: [usize; 2], and: Op, mask: Id) {
    let name = format!("swap {low}-{high}");
    let difference = block.op(&name, Op::Xor, &[words[low], words[high]]);
    let difference = block.op(&name, and, &[difference, mask]);
    for n in [low, high] {
        words[n] = block.op(&name, Op::Xor, &[words[n], difference]);
    }
}

/// Swaps whole bytes in six operations, none of which needs the add pipe.
fn swap_by_picking(block: &mut Block, words: &mut [Id], [low, high]: [usize; 2], mask: Id) {
    let name = format!("swap {low}-{high}");
    let pair = [words[low], words[high]];
    let given = pair.map(|word| block.op(&name, Op::AndBytes, &[word, mask]));
    for (n, word, taken) in [(low, pair[0], given[1]), (high, pair[1], given[0])] {
        let kept = block.op(&name, Op::SaturatingSubBytes, &[word, mask]);
        words[n] = block.op(&name, Op::AddBytes, &[kept, taken]);
    }
}

/// Transposes the 8 x 8 bits in each byte position. With `by_r5`, rotates the results right by r5.
pub(super) fn transpose_bits(block: &mut Block, mut words: Vec<Id>, by_r5: bool) -> Vec<Id> {
    for (n, word) in words.iter_mut().enumerate().skip(1) {
        let left = block.immediate(-(n as i8));
        *word = block.op(format!("turned{n}"), Op::Ror, &[*word, left]);
    }
    for distance in [4_usize, 2, 1] {
        let masks = BIT_MASKS[distance.ilog2() as usize];
        for low in (0..8).filter(|low| low & distance == 0) {
            let mask = block.input(&masks[low % distance].register());
            swap(block, &mut words, [low, low + distance], Op::And, mask);
        }
    }
    for (n, word) in words.iter_mut().enumerate() {
        let right = match (by_r5, n as i8) {
            (false, 0) => continue,
            (false, back) => block.immediate(back),
            (true, 0) => block.r5(),
            (true, back) => {
                let both = [block.r5(), block.immediate(back)];
                block.op(format!("turn{n}"), Op::AddBytes, &both)
            }
        };
        *word = block.op(format!("transposed{n}"), Op::Ror, &[*word, right]);
    }
    words
}

/// A column of eight blocks, each cache line of a lane through a TMU of its own.
///
/// Its requests were made before the block, which makes those for the column at `pointer`. Lanes
/// start at multiples of 128, so only the address of block number `edge` can carry.
fn fetch(block: &mut Block, pointer: Named, edge: Option<usize>) -> Vec<Id> {
    let even_blocks = block.input(&pointer.register());
    let pitch = block.input(&PITCH.register());
    let odd_blocks = block.op("odd blocks", Op::AddBytes, &[even_blocks, pitch]);
    let two = block.op("two blocks", Op::AddBytes, &[pitch, pitch]);
    let four = block.op("four blocks", Op::AddBytes, &[two, two]);
    let strides = [
        two,
        four,
        block.op("six blocks", Op::AddBytes, &[two, four]),
    ];
    let word = block.immediate(4);
    let next_column = block.op("next column", Op::AddBytes, &[even_blocks, word]);
    block.output(next_column, &pointer.register());

    let mut words = vec![0; 8];
    let (mut last_loads, mut last_requests) = ([None; 2], [None; 2]);
    for n in [0, 4, 1, 5, 2, 6, 3, 7] {
        let tmu = n / TMU_DEPTH;
        words[n] = block.op(format!("load{n}"), Op::Collect { tmu: tmu as u8 }, &[]);
        in_turn(block, &mut last_loads[tmu], words[n]);

        let base = [even_blocks, odd_blocks][n % 2];
        let address = match n / 2 {
            _ if edge == Some(n) => {
                let distance = block.input(&EDGE.register());
                block.op("request", Op::Add, &[even_blocks, distance])
            }
            0 => block.op("request", Op::Move, &[base]),
            steps => block.op("request", Op::AddBytes, &[base, strides[steps - 1]]),
        };
        let request = block.send(address, ["t0s", "t1s"][tmu]);
        block.order(words[n], request, 1);
        in_turn(block, &mut last_requests[tmu], request);
    }
    words
}
