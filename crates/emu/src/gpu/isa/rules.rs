//! The restrictions that one word can break on its own.

use super::registers::reg;
use super::word::{Condition, Input, Output, Pipe, Signal, Target, Word};
use crate::gpu::StopKind::{Restriction, Undefined};
use crate::gpu::locks::LockOp;

pub(super) fn check(word: &mut Word) {
    check_peripherals(word);
    check_reads(word);
    check_targets(word);
    for pipe in word.pipes {
        check_pack(word, &pipe);
        if pipe.is_live() && pipe.op.is_unary() && pipe.sources[0] != pipe.sources[1] {
            word.flag(
                Undefined,
                "sources differ on which input an operation of one operand takes",
            );
        }
        if pipe.target == (Target::Replicate { group: 4 }) && pipe.condition != Condition::Always {
            word.flag(
                Undefined,
                "no source says what a conditional write to r5quad does",
            );
        }
    }
}

fn check_peripherals(word: &mut Word) {
    let loads_tmu = usize::from(matches!(word.signal, Signal::LoadTmu(_)));
    let requests = word
        .outputs()
        .filter(|output| matches!(output, Output::Tmu(_) | Output::Sfu(_)))
        .count();
    if requests > 0 && matches!(word.lock, Some(LockOp::Increment(_) | LockOp::Decrement(_))) {
        word.flag(
            Restriction(27),
            "a semaphore word writes a TMU or SFU register",
        );
    }
    let samples = word.outputs().filter(|&output| output == Output::Sample);
    if requests + samples.count() + loads_tmu + usize::from(word.lock.is_some()) > 1 {
        word.flag(
            Restriction(10),
            "the word has more than one TMU, SFU, tile buffer, mutex or semaphore access",
        );
    }
    if word.vpm_accesses() + loads_tmu > 1 {
        word.flag(
            Restriction(19),
            "a VPM or DMA access shares its word with another, or with a TMU load",
        );
    }
}

fn check_reads(word: &mut Word) {
    if word.inputs[0].is_some() && word.inputs[0] == word.inputs[1] {
        word.reject(Undefined, "both ports read the same I/O register");
    }
    for (input, port) in word.inputs.into_iter().zip([reg::PORT_A, reg::PORT_B]) {
        let keeps = |pipe: &Pipe| pipe.target != Target::None && pipe.sources.contains(&port);
        if input == Some(Input::Mutex) && !word.pipes.iter().any(keeps) {
            word.flag(
                Undefined,
                "sources differ on whether a mutex read with no destination acquires",
            );
        }
    }
}

fn check_targets(word: &mut Word) {
    let [add, mul] = word.pipes;
    let exclusive = add.condition.flag().is_some()
        && add.condition.flag() == mul.condition.flag()
        && add.condition != mul.condition;
    let same_register = add.register().is_some() && add.register() == mul.register();
    let same_output = add.output().is_some() && add.output() == mul.output();
    if same_output || (same_register && (!exclusive || add.register() == Some(reg::R5))) {
        word.flag(Restriction(11), "both ALUs write the same register");
    }
    let writes_file = |pipe: &Pipe| pipe.register().is_some_and(|index| index < reg::R0);
    if matches!(word.signal, Signal::ThreadEnd) && word.pipes.iter().any(writes_file) {
        word.flag(
            Restriction(17),
            "the thread end word writes a register file",
        );
    }
}

fn check_pack(word: &mut Word, pipe: &Pipe) {
    let Some(pack) = pipe.pack else { return };
    if pack.colour && !(3..8).contains(&pack.mode) {
        word.reject(Undefined, "the pack mode is reserved");
    }
    let is_io = matches!(pipe.target, Target::Io(_) | Target::Replicate { .. });
    if is_io && (!pack.colour || pack.is_partial()) {
        word.reject(Restriction(13), "this pack cannot go into an I/O register");
    }
    if !pack.colour && pipe.register().is_some_and(|index| index >= reg::R0) {
        word.reject(
            Undefined,
            "the packer of register file A is applied to an accumulator",
        );
    }
    if pipe.sets_flags {
        word.flag(
            Undefined,
            "no source says whether the flags see the packed result",
        );
    }
}
