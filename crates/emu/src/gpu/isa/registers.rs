//! A QPU's registers, in one array with the flags, constants and scratch values of its data path.

use std::ops::{Index, IndexMut};

use super::word::Condition;
use crate::gpu::{Vector, garbage};

const SIZE: usize = 128;

/// One bit for each index in [`reg`].
pub(crate) type RegisterSet = u128;

/// Indices into a [`RegisterFile`].
pub(crate) mod reg {
    use super::RegisterSet;

    pub(crate) const A: u8 = 0;
    pub(crate) const B: u8 = 32;
    pub(crate) const R0: u8 = 64;
    pub(crate) const R4: u8 = 68;
    pub(crate) const R5: u8 = 69;
    /// A flag is all ones or all zeros in each element.
    pub(crate) const ZERO: u8 = 70;
    pub(crate) const NEGATIVE: u8 = 71;
    pub(crate) const CARRY: u8 = 72;
    /// What a read of an I/O register brought.
    pub(crate) const PORT_A: u8 = 73;
    pub(crate) const PORT_B: u8 = 74;
    /// Read address 39, which never counts as written.
    pub(crate) const NOTHING: u8 = 75;
    /// From here on, all counts as written.
    pub(crate) const ELEMENT_NUMBER: u8 = 76;
    pub(crate) const QPU_NUMBER: u8 = 77;
    pub(crate) const IMMEDIATE: u8 = 78;
    pub(crate) const UNPACKED: u8 = 79;
    pub(crate) const ADD_RESULT: u8 = 80;
    pub(crate) const MUL_RESULT: u8 = 81;
    pub(crate) const NEW_CARRY: u8 = 82;
    /// 0 to 15, then -16 to -1.
    pub(crate) const SMALL_INTEGERS: u8 = 96;

    /// Both register files.
    pub(crate) const FILES: RegisterSet = (1 << R0) - 1;

    pub(crate) const fn bit(index: u8) -> RegisterSet {
        1 << index
    }

    pub(crate) fn name(index: u8) -> String {
        match index {
            A..B => format!("ra{index}"),
            B..R0 => format!("rb{}", index - B),
            R0..=R5 => format!("r{}", index - R0),
            ZERO => "the Z flag".into(),
            NEGATIVE => "the N flag".into(),
            CARRY => "the C flag".into(),
            PORT_A | PORT_B => "the uniform or VPM word".into(),
            _ => "read address 39".into(),
        }
    }
}

#[repr(C, align(64))]
pub(crate) struct RegisterFile {
    values: [Vector; SIZE],
    /// For the registers in `incomplete`, the elements that were written.
    written: [u16; SIZE],
    /// The registers with an element that this thread has not written.
    pub(crate) incomplete: RegisterSet,
    pub(crate) used: bool,
}

impl RegisterFile {
    /// One for each QPU. They are filled on the heap, since the caller may have little stack.
    pub(crate) fn for_qpus(count: usize) -> Vec<Self> {
        const BLANK: RegisterFile = RegisterFile {
            values: [[0; 16]; SIZE],
            written: [0; SIZE],
            incomplete: 0,
            used: false,
        };
        let mut files: Vec<_> = (0..count).map(|_| BLANK).collect();
        for (qpu, file) in files.iter_mut().enumerate() {
            file.power_up(qpu);
        }
        files
    }

    fn power_up(&mut self, qpu: usize) {
        let seeds = (qpu as u32 + 1) << 28..;
        for (value, seed) in self.values[..usize::from(reg::ZERO)]
            .as_flattened_mut()
            .iter_mut()
            .zip(seeds)
        {
            *value = garbage(seed);
        }
        self[reg::ELEMENT_NUMBER] = std::array::from_fn(|element| element as u32);
        self[reg::QPU_NUMBER] = [qpu as u32; 16];
        for number in -16..16 {
            self[reg::SMALL_INTEGERS + (number as u8 & 31)] = [i32::cast_unsigned(number); 16];
        }
    }

    /// Contents stay, but count as unwritten.
    pub(crate) fn begin_thread(&mut self) {
        self.written = [0; SIZE];
        self.incomplete = reg::bit(reg::ELEMENT_NUMBER) - 1;
    }

    /// The registers and flags in which this thread has left anything but zeros.
    pub(crate) fn unwiped(&self) -> RegisterSet {
        let holds_data = |&index: &u8| {
            let written = self.written(index);
            let mut elements = self[index].iter().enumerate();
            self[index] != [0; 16]
                && elements.any(|(element, &value)| value != 0 && written >> element & 1 == 1)
        };
        (reg::A..=reg::CARRY)
            .filter(holds_data)
            .fold(0, |set, index| set | reg::bit(index))
    }

    /// The elements of a register that were written.
    pub(crate) fn written(&self, index: u8) -> u16 {
        if self.incomplete & reg::bit(index) == 0 {
            u16::MAX
        } else {
            self.written[usize::from(index)]
        }
    }

    #[inline]
    pub(crate) fn set_written(&mut self, index: u8, elements: u16) {
        self.written[usize::from(index)] = elements;
        if elements == u16::MAX {
            self.incomplete &= !reg::bit(index);
        } else {
            self.incomplete |= reg::bit(index);
        }
    }

    /// One flag of every element.
    pub(crate) fn flags(&self, flag: u8) -> u16 {
        let bits = self[flag]
            .iter()
            .enumerate()
            .map(|(element, set)| set & 1 << element);
        bits.fold(0, |all, bit| all | bit) as u16
    }

    /// The elements in which a condition holds.
    pub(crate) fn passing(&self, condition: Condition) -> u16 {
        match condition {
            Condition::Never => 0,
            Condition::Always => u16::MAX,
            Condition::Flag { flag, set: true } => self.flags(flag),
            Condition::Flag { flag, set: false } => !self.flags(flag),
        }
    }
}

impl Index<u8> for RegisterFile {
    type Output = Vector;

    #[inline(always)]
    fn index(&self, index: u8) -> &Vector {
        &self.values[usize::from(index) % SIZE]
    }
}

impl IndexMut<u8> for RegisterFile {
    #[inline(always)]
    fn index_mut(&mut self, index: u8) -> &mut Vector {
        &mut self.values[usize::from(index) % SIZE]
    }
}
