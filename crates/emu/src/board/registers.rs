//! The V3D registers that matter to user programs. Any other access is a violation.

use super::machine::Machine;
use crate::{Counters, Program};

const IDENT0: usize = 0x000;
const IDENT1: usize = 0x004;
const L2CACTL: usize = 0x020;
const SLCACTL: usize = 0x024;
const CT0CS: usize = 0x100;
const CT1CS: usize = 0x104;
const SQRSV0: usize = 0x410;
const SQRSV1: usize = 0x414;
const SRQPC: usize = 0x430;
const SRQUA: usize = 0x434;
const SRQCS: usize = 0x43C;
const VPMBASE: usize = 0x504;
const PCTRC: usize = 0x670;
const PCTRE: usize = 0x674;
const PCTR0: usize = 0x680;
const PCTRS15: usize = 0x6FC;
const DBCFG: usize = 0xE00;
const DBQITE: usize = 0xE2C;
const DBQITC: usize = 0xE30;
const ERRSTAT: usize = 0xF20;

/// IDENT0, and IDENT1: 12 KiB of VPM, 16 semaphores, and 3 slices of 4 QPUs and 2 TMUs.
pub(super) const IDENTITY: [u32; 2] = [0x0244_3356, 0xC110_2431];

pub(super) struct Registers {
    pub(super) requested: u8,
    pub(super) completed: u8,
    uniforms: Option<u32>,
    interrupts_enabled: bool,
    counters_enabled: u32,
    /// Each counter's value and source.
    counters: [[u32; 2]; 16],
}

impl Default for Registers {
    fn default() -> Self {
        Self {
            requested: 0,
            completed: 0,
            uniforms: None,
            // Nothing says otherwise.
            interrupts_enabled: true,
            counters_enabled: 0,
            counters: [[0; 2]; 16],
        }
    }
}

impl Registers {
    pub(super) fn count(&mut self, events: &Counters) {
        for (index, [value, source]) in self.counters.iter_mut().enumerate() {
            let enabled = 1 << 31 | 1 << index;
            if self.counters_enabled & enabled == enabled {
                *value = value.wrapping_add(events.event(*source).unwrap_or(0) as u32);
            }
        }
    }

    fn counter_register(&mut self, offset: usize) -> &mut u32 {
        &mut self.counters.as_flattened_mut()[(offset - PCTR0) / 4]
    }
}

impl Machine {
    pub(super) fn read_register(&mut self, offset: usize) -> u32 {
        if !self.power.on {
            return 0xDEAD_BEEF;
        }
        match offset {
            IDENT0 | IDENT1 => IDENTITY[offset / 4],
            CT0CS => 0,
            CT1CS => u32::from(self.desktop || self.drm.queue.is_busy()) << 5,
            SQRSV0 | SQRSV1 => 0,
            SRQCS => {
                self.note_witness();
                u32::from(self.registers.requested) << 8 | u32::from(self.registers.completed) << 16
            }
            // Only the idle bit. What would set another stops the emulator.
            ERRSTAT => 1 << 12,
            VPMBASE => self.gpu.vpm_reservation(),
            PCTR0..=PCTRS15 => *self.registers.counter_register(offset),
            _ => {
                self.violate(format!("a read of the register at {offset:#x}"));
                0
            }
        }
    }

    pub(super) fn write_register(&mut self, offset: usize, value: u32) {
        if !self.power.on {
            return;
        }
        let registers = &mut self.registers;
        match offset {
            L2CACTL if value == 4 => self.jobs.l2_cleared = true,
            SLCACTL => self.jobs.slices_cleared |= value,
            SRQUA => registers.uniforms = Some(value),
            SRQPC => self.request_program(value),
            SRQCS => {
                if value & 1 << 8 != 0 {
                    registers.requested = 0;
                }
                if value & 1 << 16 != 0 {
                    registers.completed = 0;
                }
            }
            VPMBASE => self.gpu.reserve_vpm(value & 31),
            PCTRC => {
                let cleared = (0..16).filter(|index| value >> index & 1 != 0);
                cleared.for_each(|index| registers.counters[index][0] = 0);
            }
            PCTRE => registers.counters_enabled = value,
            PCTR0..=PCTRS15 => *registers.counter_register(offset) = value,
            DBQITE => registers.interrupts_enabled = value != 0,
            DBCFG | DBQITC => {}
            _ => drop(self.violate(format!(
                "a write of {value:#x} to the register at {offset:#x}"
            ))),
        }
    }

    fn request_program(&mut self, code: u32) {
        if self.registers.interrupts_enabled {
            self.violate("a launch with QPU interrupts enabled, which nobody would acknowledge");
        }
        if self.setup.has_vc4_driver() && !self.power.wanted {
            self.violate("a launch while Linux may power the GPU down");
        }
        let Some(uniforms) = self.registers.uniforms.take() else {
            self.violate("SRQPC was written before SRQUA");
            return;
        };
        self.registers.requested = self.registers.requested.wrapping_add(1);
        self.queue_program(Program { code, uniforms });
    }
}
