//! The GPU's power, which either the firmware or Linux's runtime power management switches.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::machine::Machine;
use super::registers::Registers;
use super::{EnableTag, Setup};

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
    pub(super) enable_tag: EnableTag,
    /// How many more times the enable tag was asked for on than for off.
    pub(super) callers: u32,
}

impl Default for Power {
    fn default() -> Self {
        Self {
            on: false,
            wanted: false,
            due: None,
            can_switch_off: true,
            enable_tag: EnableTag::default(),
            callers: 0,
        }
    }
}

impl Machine {
    /// The enable tag. Returns whether it acted.
    pub(super) fn enable_qpus(&mut self, on: bool) -> bool {
        let power = &mut self.power;
        power.callers = power.callers.saturating_add_signed(if on { 1 } else { -1 });
        let acts = match power.enable_tag {
            EnableTag::Switches => true,
            EnableTag::Counts => power.callers == u32::from(on),
            EnableTag::Refuses => false,
        };
        if acts {
            power.wanted = on;
            self.follow_wish();
            if on {
                self.gpu.reserve_vpm(FIRMWARE_VPM);
            }
        }
        acts
    }

    /// A write to `power/control`.
    pub(super) fn set_power_control(&mut self, setting: &[u8]) -> io::Result<()> {
        let (wanted, delay) = match setting.trim_ascii_end() {
            b"on" => (true, RESUME_DELAY),
            b"auto" => (false, AUTOSUSPEND_DELAY),
            _ => return Err(ErrorKind::InvalidInput.into()),
        };
        self.power.wanted = wanted;
        self.power.due = self.stuck_status().is_none().then_some(self.clock + delay);
        Ok(())
    }

    /// The vc4 driver needs the GPU.
    pub(super) fn resume_for_linux(&mut self) -> io::Result<()> {
        if self.stuck_status().is_some() {
            return Err(io::Error::other("the GPU's power cannot be switched"));
        }
        (self.power.on, self.power.due) = (true, None);
        Ok(())
    }

    /// The vc4 driver has not needed the GPU since a time, unless it has another job.
    pub(super) fn suspend_for_linux(&mut self, since: Duration) {
        if !self.power.wanted {
            self.power.due = Some(since + AUTOSUSPEND_DELAY);
        }
    }

    /// The status under which Linux switches nothing.
    fn stuck_status(&self) -> Option<&'static str> {
        match self.setup {
            Setup::DriverUnbound => Some("unsupported"),
            Setup::PowerError => Some("error"),
            _ => None,
        }
    }

    pub(super) fn runtime_status(&self) -> &'static str {
        self.stuck_status()
            .unwrap_or(match (self.power.on, self.power.wanted) {
                (true, _) => "active",
                (false, true) => "resuming",
                (false, false) => "suspended",
            })
    }

    pub(super) fn advance_power(&mut self) {
        if self.power.due.take_if(|due| *due <= self.clock).is_some() {
            self.follow_wish();
        }
    }

    fn follow_wish(&mut self) {
        if self.power.wanted {
            self.power.on = true;
        } else if self.power.can_switch_off && !self.drm.queue.is_busy() {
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
