//! The restrictions on one word, and on words that run close together.

use super::effects::{Effects, Write};
use super::{Rule, broken};
use crate::isa::{self, Pipe, Space, address, condition};
use crate::register::Packing;

const AT_THREAD_END: &str =
    "thrend and the two words after it must not use uniforms, varyings, the VPM or DMA";
const ADDRESS_14: &str = "thrend and the two words after it must not use ra14 or rb14";

#[rustfmt::skip]
pub(super) fn within(word: &Effects, index: usize) -> impl Iterator<Item = Rule> {
    let unit_writes = word.writes_in(address::TMU) + word.writes_in(address::SFU) + word.writes_in(address::TILE_BUFFER);
    let units = unit_writes + usize::from(word.loads_tmu() || word.loads_tile()) + usize::from(word.reads(address::MUTEX));
    let ends = word.ends_thread();
    broken([
        (rotates_unsuitable_input(word), 4, "only r0 to r3 rotate across all 16 elements; r4 and regfile A rotate by up to 3 within quads"),
        (word.writes(address::TMU_NOSWAP) && word.writes_in(address::TMU) > 0, 8, "a TMU is written by the word that writes tmu_noswap"),
        (units > 1, 10, "more than one TMU write, TMU load, SFU write, mutex read or tile-buffer access"),
        (writes_collide(word), 11, "both pipes write the same register"),
        (word.writes.iter().any(is_conditional_io), 12, "a write to an I/O register is conditional"),
        (word.writes.iter().any(|write| packs_into_io(word, write)), 13, "a packed result goes to an I/O register"),
        (word.branch_register().is_some_and(|register| register % 2 == 1), 15, "a branch through an odd register overwrites the flags"),
        (ends && uses_streams(word), 16, AT_THREAD_END),
        (ends && word.writes_in(0..=address::REGFILE_SIZE - 1) > 0, 17, "the thrend word writes a regfile"),
        (ends && uses_address_14(word), 18, ADDRESS_14),
        (word.vpm_accesses() + usize::from(word.loads_tmu()) > 1, 19, "a VPM or DMA register is used beside another, or beside a TMU load"),
        (word.is_semaphore() && unit_writes > 0, 27, "a semaphore word writes a TMU, SFU or tile-buffer register"),
        (word.signal == "sbwait" && index < 2, 29, "the scoreboard is awaited in the first two words"),
    ])
}

/// How many of the words that run after `word` can conflict with it.
pub(super) fn reach(word: &Effects) -> usize {
    if word.writes(address::TMU_NOSWAP) || word.vpm_read_setup().is_some() {
        3
    } else if word.is_branch() || word.ends_thread() || word.writes.iter().any(Write::is_io) {
        2
    } else {
        1
    }
}

/// The rules that `later` breaks by running `distance` words after `first`.
#[rustfmt::skip]
pub(super) fn between(first: &Effects, later: &Effects, distance: usize) -> impl Iterator<Item = Rule> {
    let (next, near) = (distance == 1, distance <= 2);
    let rotation = later.rotation().filter(|_| next);
    let sfu_busy = near && first.writes_in(address::SFU) > 0;
    let ending = near && first.ends_thread();
    let reads_r4 = || Pipe::BOTH.into_iter().filter_map(|pipe| later.inputs(pipe)).any(|inputs| inputs.contains(&4));
    let is_fresh = |&(space, address): &(Space, u8)| address < address::REGFILE_SIZE && first.write_to(space, address).is_some();
    broken([
        (next && later.reads.iter().any(is_fresh), 1, "a regfile location is read right after it is written"),
        (rotation.is_some_and(|(_, inputs)| inputs.iter().any(|&input| first.changes_accumulator(input))), 2, "an accumulator is rotated right after it is written"),
        (rotation.is_some_and(|(code, _)| code == 0) && first.writes(address::R5), 3, "a rotation by r5 comes right after r5 is written"),
        (sfu_busy && reads_r4(), 5, "r4 is read within two words of an SFU write"),
        (sfu_busy && (later.changes_accumulator(4) || later.writes_in(address::SFU) > 0), 6, "another result is sent to r4 within two words of an SFU write"),
        (near && first.writes(address::UNIFORM_ADDRESS) && later.reads(address::UNIFORM), 7, "a uniform is read within two words of a write to unif_addr"),
        (first.writes(address::TMU_NOSWAP) && later.writes_in(address::TMU) > 0, 8, "a TMU is written within three words of a write to tmu_noswap"),
        (near && first.is_branch() && later.is_branch(), 14, "fewer than two words separate two branches"),
        (ending && uses_streams(later), 16, AT_THREAD_END),
        (ending && uses_address_14(later), 18, ADDRESS_14),
        (first.vpm_read_setup().is_some() && later.reads(address::VPM), 22, "the VPM is read within three words of its read set-up"),
        (ending && !next && later.writes(address::TILE_Z), 30, "the last word writes tlbz"),
        (near && first.writes(address::TILE_Z) && later.reads.contains(&(Space::A, address::MS_MASK)), 31, "ms_mask is read within two words of a write to tlbz"),
    ])
}

fn rotates_unsuitable_input(word: &Effects) -> bool {
    let Some((distance, inputs)) = word.rotation() else {
        return false;
    };
    let within_quads = inputs
        .iter()
        .all(|&input| input == 4 || input == isa::input::PORT_A);
    inputs.iter().any(|&input| input > 3) && (!within_quads || (4..=12).contains(&distance))
}

fn writes_collide(word: &Effects) -> bool {
    let [a, b] = word.writes[..] else {
        return false;
    };
    // These addresses name different registers in the two spaces.
    let distinct = matches!(
        a.address,
        ..address::REGFILE_SIZE | address::VPM_SETUP | address::DMA
    );
    let opposite = a.condition ^ b.condition == 1 && !a.is_io();
    a.address == b.address && !distinct && !opposite
}

fn is_conditional_io(write: &Write) -> bool {
    let allowed = matches!(write.address, address::R5 | address::INTERRUPT);
    write.is_io() && !allowed && write.condition != condition::ALWAYS
}

fn packs_into_io(word: &Effects, write: &Write) -> bool {
    let mode = word.word.get(isa::PACK);
    let packed = if word.word.has(isa::PACK_MUL) {
        write.pipe == Pipe::Mul && mode > Packing::ALL_BYTES
    } else {
        write.space == Space::A && mode != 0
    };
    packed && write.is_io() && !word.is_branch()
}

fn uses_streams(word: &Effects) -> bool {
    word.reads(address::UNIFORM) || word.reads(address::VARYING) || word.vpm_accesses() > 0
}

fn uses_address_14(word: &Effects) -> bool {
    word.reads(14) || word.writes(14)
}
