//! Recipes for shaders/aes_key_schedule.qasm, which describes the instructions. They are public:
//! one serves all keys of a size.

use super::keys::{self, Mixing};
use super::script::{self, FIRST_KEY_WORDS, ROW_WORDS, RowStep, outer_turn};
use super::{generated, seeds};

/// In the order of the kernel's table.
#[derive(Clone, Copy)]
enum Instruction {
    Column,
    MixedColumn,
    Take,
    Split,
    FirstKey,
    DropRow,
    LastKey,
    Seed,
    End,
    Row,
}

/// The size of an entry of that table.
const INSTRUCTION_BYTES: u32 = 32;

/// Makes what [`script::for_keys`] does for encryption, less its first `skipped` words. Those end
/// where a row of the first round begins.
pub(super) fn for_script(key_words: usize, skipped: usize) -> Vec<u32> {
    let rounds = key_words + 6;
    let mut recipe = Recipe(Vec::with_capacity(64 * rounds));
    let mut mixings = keys::mixings(key_words).take(4 * (rounds + 1) - key_words);

    recipe.push(Instruction::Take, &[]);
    if skipped == 0 {
        recipe.push(Instruction::FirstKey, &plane_rotations(outer_turn(0)));
    } else {
        recipe.push(Instruction::DropRow, &[]);
    }
    for round in 1..=rounds {
        for row in 1..4 {
            if round == 1 && FIRST_KEY_WORDS + row * ROW_WORDS <= skipped {
                recipe.push(Instruction::DropRow, &[]);
            } else {
                recipe.row(script::ENCRYPTION.shifted_row(round, rounds, row));
            }
        }
        if round == rounds {
            // It takes no key, and the rows are zero until the S-box runs.
            recipe.row(script::ENCRYPTION.last_row(true));
        }
        for _ in 0..4 {
            match mixings.next().flatten() {
                Some(Mixing { rotation, constant }) => {
                    recipe.push(Instruction::MixedColumn, &[rotation, constant]);
                }
                None => recipe.push(Instruction::Column, &[]),
            }
        }
        if round < rounds {
            recipe.push(Instruction::Take, &[]);
            recipe.push(Instruction::Split, &[]);
            recipe.row(script::ENCRYPTION.last_row(false));
        }
    }
    recipe.push(Instruction::LastKey, &[]);
    recipe.push(Instruction::End, &[]);
    recipe.0
}

/// Makes what [`seeds::on_host`] does.
pub(super) fn for_seed() -> Vec<u32> {
    let mut recipe = Recipe(Vec::new());
    recipe.push(Instruction::Take, &[]);
    recipe.push(
        Instruction::Seed,
        &seeds::ROWS.map(|(_, turn)| right(8 * turn)),
    );
    recipe.push(Instruction::End, &[]);
    recipe.0
}

struct Recipe(Vec<u32>);

impl Recipe {
    fn push(&mut self, instruction: Instruction, arguments: &[u32]) {
        self.0.push(instruction as u32 * INSTRUCTION_BYTES);
        self.0.extend_from_slice(arguments);
    }

    fn row(&mut self, step: RowStep) {
        let words = generated::ENCRYPT.words(plane_rotations(step.key_turn), step);
        self.push(Instruction::Row, &words);
    }
}

/// What brings each bit of a turned row to the top of its byte.
fn plane_rotations(turn: usize) -> [u32; 8] {
    std::array::from_fn(|bit| right(8 * turn + 7 - bit))
}

/// The kernel rotates only to the right.
fn right(left: usize) -> u32 {
    (left as u32).wrapping_neg() % 32
}
