//! The blocks that take data from memory order to bit planes and back.
//!
//! Both transposes swap masked parts of two words in four operations. That needs no shifts because
//! word n of a group stays rotated left by n places, and the masks are rotated to match.

use super::registers::{
    BIT_MASKS, BYTE_MASKS, FEEDBACK, Named, OPERAND, RETURN, SOURCE, STRIDES, TWEAK, VPM_SETUP,
    scratch,
};
use super::rounds::{output_row, row_inputs};
use crate::schedule::{Block, Id, Op};

/// Words from a TMU request to its load: enough for data from the L2 cache.
const TMU_LATENCY: usize = 13;
/// A QPU may have this many requests waiting on each TMU (H20).
const TMU_DEPTH: usize = 4;

/// What is XORed into each word on its way in or out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Whitening {
    None,
    /// On the way in, the last output, from the VPM. On the way out, a second stream from memory.
    Data,
    Tweak,
}

pub(super) fn load() -> Block {
    let purpose =
        "Loads a column of eight blocks, and queues it as eight words of one bit position each.";
    load_with("load", purpose, Whitening::None)
}

pub(super) fn load_chained() -> Block {
    let purpose = "Like `load`, but XORs each word with the next one from the VPM.";
    load_with("load_chained", purpose, Whitening::Data)
}

pub(super) fn load_tweaked() -> Block {
    let purpose = "Like `load`, but XORs each word with its part of the XTS tweak.";
    load_with("load_tweaked", purpose, Whitening::Tweak)
}

pub(super) fn store() -> Block {
    let purpose =
        "Undoes `load` for row 0, adds the last round key (a uniform) and writes to the VPM.";
    store_with("store", purpose, Whitening::None)
}

pub(super) fn store_xored() -> Block {
    let purpose = "Like `store`, but XORs each word with one loaded from ra_operand.";
    store_with("store_xored", purpose, Whitening::Data)
}

pub(super) fn store_tweaked() -> Block {
    let purpose = "Like `store`, but XORs each word with its part of the XTS tweak.";
    store_with("store_tweaked", purpose, Whitening::Tweak)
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

fn load_with(name: &'static str, purpose: &'static str, whitening: Whitening) -> Block {
    let also_taken: &[Named] = match whitening {
        Whitening::None => &[],
        Whitening::Data => &[VPM_SETUP],
        Whitening::Tweak => &[FEEDBACK],
    };
    let free = scratch(&[&BIT_MASKS.concat(), &STRIDES, also_taken]);
    let mut block = Block::new(name, purpose, free);

    let mut words = fetch(&mut block, SOURCE, 0, Op::AddBytes);
    let tweaks = (whitening == Whitening::Tweak).then(|| tweaks(&mut block));
    let mut last_vpm_read = None;
    for (n, word) in words.iter_mut().enumerate() {
        if let Some(tweaks) = &tweaks {
            *word = block.op(format!("word{n}"), Op::Xor, &[*word, tweaks[n]]);
        } else if whitening == Whitening::Data {
            let chained = block.vpm();
            *word = block.op(format!("word{n}"), Op::Xor, &[*word, chained]);
            in_turn(&mut block, &mut last_vpm_read, *word);
        }
    }
    let planes = transpose_bits(&mut block, words, true);
    move_rows_down(&mut block);
    output_row(&mut block, 3, &planes);
    block
}

fn store_with(name: &'static str, purpose: &'static str, whitening: Whitening) -> Block {
    let also_taken: &[Named] = match whitening {
        Whitening::None => &[],
        Whitening::Data => &STRIDES,
        Whitening::Tweak => &[FEEDBACK],
    };
    let free = scratch(&[&BIT_MASKS.concat(), &[VPM_SETUP], also_taken]);
    let mut block = Block::new(name, purpose, free);

    let key = block.uniform("key");
    let key = block.op("key", Op::Move, &[key]);
    let planes = row_inputs(&mut block, 0);
    let words = transpose_bits(&mut block, planes, true);
    let operands = match whitening {
        Whitening::None => None,
        // The second stream may be one block off the lanes, so its addresses can carry.
        Whitening::Data => Some(fetch(&mut block, OPERAND, 1, Op::Add)),
        Whitening::Tweak => Some(tweaks(&mut block)),
    };
    let mut last_write = None;
    for (n, word) in words.into_iter().enumerate() {
        let name = format!("word{n}");
        let operand = operands.as_ref().map(|operands| operands[n]);
        let operand = operand.map_or(key, |operand| block.op(&name, Op::Xor, &[operand, key]));
        let word = block.op(name, Op::Xor, &[word, operand]);
        let write = block.send(word, "vpm");
        in_turn(&mut block, &mut last_write, write);
    }

    let (setup, one) = (block.input(&VPM_SETUP.register()), block.immediate(1));
    let setup = block.op("next column", Op::AddBytes, &[setup, one]);
    block.output(setup, &VPM_SETUP.register());
    move_rows_down(&mut block);
    block
}

/// One block serves all four columns in a loop, because they queue through the rows.
fn move_rows_down(block: &mut Block) {
    let rows = [1, 2, 3].map(|row| row_inputs(block, row));
    for (row, planes) in rows.iter().enumerate() {
        output_row(block, row, planes);
    }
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

/// A column of eight blocks through a TMU, in block order.
///
/// The requests for the even blocks were made before the block, which makes those of the next
/// column. Asking for those first brings in both cache lines of a lane.
fn fetch(block: &mut Block, pointer: Named, tmu: u8, add: Op) -> Vec<Id> {
    let column = block.input(&pointer.register());
    let strides = STRIDES.map(|stride| block.input(&stride.register()));
    let (minus_block, word) = (block.immediate(-16), block.immediate(4));
    let odd_blocks = block.op("odd blocks", Op::Sub, &[column, minus_block]);
    let next_column = block.op("next column", add, &[column, word]);
    block.output(next_column, &pointer.register());

    let (mut words, mut requests) = (vec![0; 8], Vec::new());
    let (mut last_load, mut last_request) = (None, None);
    for turn in 0..8 {
        let n = turn % TMU_DEPTH * 2 + turn / TMU_DEPTH;
        words[n] = block.op(format!("load{n}"), Op::Collect { tmu }, &[]);
        in_turn(block, &mut last_load, words[n]);
        if let Some(&request) = turn.checked_sub(TMU_DEPTH).and_then(|t| requests.get(t)) {
            block.order(request, words[n], TMU_LATENCY);
        }

        let base = if turn < TMU_DEPTH {
            odd_blocks
        } else {
            next_column
        };
        let address = match turn % TMU_DEPTH {
            0 => block.op("request", Op::Move, &[base]),
            steps => block.op("request", add, &[base, strides[steps - 1]]),
        };
        let request = block.send(address, ["t0s", "t1s"][usize::from(tmu)]);
        block.order(words[n], request, 1);
        in_turn(block, &mut last_request, request);
        requests.push(request);
    }
    words
}

/// One column of the tweaks of eight blocks in a row. The tweak's words move down for the next.
///
/// Doubling shifts in the top bit of the word below, times ra_feedback: 0x87 for column 0, else 1.
/// Seven doublings take only bits that the word below had from the start.
fn tweaks(block: &mut Block) -> Vec<Id> {
    let tweak = TWEAK.map(|word| block.input(&word.register()));
    let feedback = block.input(&FEEDBACK.register());
    let top = block.immediate(-1);
    let (mut words, mut below) = (vec![tweak[0]], tweak[3]);
    for n in 1..8 {
        let name = format!("tweak{n}");
        if n > 1 {
            below = block.op(&name, Op::Add, &[below, below]);
        }
        let carry = block.op(&name, Op::Shr, &[below, top]);
        let carry = block.op(&name, Op::Mul24, &[carry, feedback]);
        let doubled = block.op(&name, Op::Add, &[words[n - 1], words[n - 1]]);
        words.push(block.op(name, Op::Xor, &[doubled, carry]));
    }
    let one = block.immediate(1);
    let feedback = block.op("next feedback", Op::And, &[feedback, one]);
    block.output(feedback, &FEEDBACK.register());
    for (n, register) in TWEAK.iter().enumerate() {
        block.output(tweak[(n + 1) % 4], &register.register());
    }
    words
}
