//! The GPU's power, which either the firmware or Linux's runtime power management switches.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::machine::Machine;
use super::registers::Registers;

const RESUME_DELAY: Duration = Duration::from_millis(1);
const AUTOSUSPEND_DELAY: Duration = Duration::from_millis(40);
/// What the firmware's launcher reserves: all 64 rows.
const FIRMWARE_VPM: u32 = 16;

pub(super) struct Power {
    pub(super) on: bool,
    /// Whether somebody has asked for power: by the enable tag, or `on` in `power/control`.
    pub(super) wanted: bool,
    /// When Linux will make `on` follow `wanted`.
    pub(super) due: Option<Duration>,
    pub(super) can_switch_off: bool,
}

impl Default for Power {
    fn default() -> Self {
        Self {
            on: false,
            wanted: false,
            due: None,
            can_switch_off: true,
        }
    }
}

impl Machine {
    /// The enable tag.
    pub(super) fn enable_qpus(&mut self, on: bool) {
        self.power.wanted = on;
        self.follow_wish();
        if on {
            self.gpu.reserve_vpm(FIRMWARE_VPM);
        }
    }

    /// A write to `power/control`.
    pub(super) fn set_power_control(&mut self, setting: &[u8]) -> io::Result<()> {
        let (wanted, delay) = match setting.trim_ascii_end() {
            b"on" => (true, RESUME_DELAY),
            b"auto" => (false, AUTOSUSPEND_DELAY),
            _ => return Err(ErrorKind::InvalidInput.into()),
        };
        self.power.wanted = wanted;
        self.power.due = Some(self.clock + delay);
        Ok(())
    }

    pub(super) fn runtime_status(&self) -> &'static str {
        match (self.power.on, self.power.wanted) {
            (true, _) => "active",
            (false, true) => "resuming",
            (false, false) => "suspended",
        }
    }

    pub(super) fn advance_power(&mut self) {
        if self.power.due.take_if(|due| *due <= self.clock).is_some() {
            self.follow_wish();
        }
    }

    fn follow_wish(&mut self) {
        if self.power.wanted {
            self.power.on = true;
        } else if self.power.can_switch_off {
            self.lose_power();
        }
    }

    /// Stops any job and resets the registers.
    pub(super) fn lose_power(&mut self) {
        self.power.on = false;
        self.power.wanted = false;
        self.registers = Registers::default();
        self.jobs.abort();
        self.gpu.power_cycle();
    }
}
