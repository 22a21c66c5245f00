//! Tracks which elements of which registers a thread has written.

use super::Shared;
use super::thread::Thread;
use crate::gpu::isa::{Condition, Output, Pipe, Target, Word, reg};
use crate::gpu::stop::{Checked, StopKind};

const ALL: u16 = u16::MAX;
const FIRST_OF_QUADS: u16 = 0x1111;

impl Thread<'_> {
    #[inline]
    pub(super) fn require_written(
        &self,
        shared: &mut Shared,
        register: u8,
        elements: u16,
    ) -> Checked {
        match elements & !self.file.written(register) {
            0 => Ok(()),
            missing => {
                let (name, element) = (reg::name(register), missing.trailing_zeros());
                shared.judge.object(
                    StopKind::Unwritten,
                    format_args!("element {element} of {name} holds no written value"),
                )
            }
        }
    }

    /// Checks the elements that a word uses, and marks those it writes.
    pub(super) fn track_written(&mut self, shared: &mut Shared, word: &Word) -> Checked {
        let passing = word
            .pipes
            .each_ref()
            .map(|pipe| self.file.passing(pipe.condition));
        let live = || {
            word.pipes
                .iter()
                .zip(passing)
                .filter(|(pipe, _)| pipe.is_live())
        };
        for (pipe, passing) in live() {
            self.check_operands(shared, pipe, passing)?;
        }
        for (pipe, passing) in live() {
            match pipe.target {
                Target::Register(index) => self.mark(index, passing),
                Target::Replicate { .. } if passing & 1 == 1 => self.mark(reg::R5, ALL),
                _ => {}
            }
            if pipe.sets_flags {
                (reg::ZERO..=reg::CARRY).for_each(|flag| self.mark(flag, passing));
                if !pipe.op.defines_carry() {
                    self.file
                        .set_written(reg::CARRY, self.file.written(reg::CARRY) & !passing);
                }
            }
        }
        Ok(())
    }

    fn mark(&mut self, register: u8, elements: u16) {
        self.file
            .set_written(register, self.file.written(register) | elements);
    }

    fn check_operands(&self, shared: &mut Shared, pipe: &Pipe, passing: u16) -> Checked {
        let relevant = if pipe.sets_flags {
            ALL
        } else {
            elements_taken(pipe.target)
        };
        if let Condition::Flag { flag, .. } = pipe.condition {
            self.require_written(shared, flag, relevant)?;
        }
        let mut used = relevant & passing;
        if let Some(register) = pipe
            .register()
            .filter(|_| pipe.pack.is_some_and(|pack| pack.is_partial()))
        {
            self.require_written(shared, register, used)?;
        }
        if let Some(rotation) = pipe.rotation {
            if rotation.distance.is_none() {
                self.require_written(shared, reg::R5, 1)?;
            }
            let distance = rotation.distance.map_or(self.file[reg::R5][0], u32::from);
            let group = if rotation.within_quads { 4 } else { 16 };
            let moves_to =
                |element: u32| element / group * group + (element + distance % 16) % group;
            used = (0..16).fold(0, |sources, element| {
                sources | (used >> moves_to(element) & 1) << element
            });
        }
        pipe.operands()
            .iter()
            .try_for_each(|&source| self.require_written(shared, source, used))
    }
}

/// The elements of a result that its destination looks at.
fn elements_taken(target: Target) -> u16 {
    match target {
        Target::Replicate { group: 4 } => FIRST_OF_QUADS,
        Target::Replicate { .. }
        | Target::Io(
            Output::TmuNoSwap | Output::UniformAddress | Output::Setup(_) | Output::DmaAddress(_),
        ) => 1,
        Target::Io(Output::Mutex) => 0,
        _ => ALL,
    }
}
