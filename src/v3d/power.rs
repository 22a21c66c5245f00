//! Keeps the GPU powered while it is open.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::board::Owner;
use super::host::{Host, report};
use super::mailbox::{Switching, power_refused};
use super::{Error, Result, record};

const PINNED: &str = "on";
const AUTOMATIC: &str = "auto";
/// The vc4 driver powers down 40 ms after its last user has gone.
const SWITCH_TIMEOUT: Duration = Duration::from_millis(500);

pub(super) struct Power {
    host: Arc<Host>,
    switch: Switch,
    /// The firmware may have refused power, and no job has ended since.
    is_doubtful: AtomicBool,
}

enum Switch {
    Firmware,
    /// Linux's runtime power management: the device's folder, and the setting to put back.
    Sysfs {
        device: String,
        original: String,
    },
}

impl Power {
    pub(super) fn hold(host: &Arc<Host>, owner: &Owner) -> Result<Self> {
        let system = &*host.system;
        let switch = match owner.clone() {
            Owner::Firmware => Switch::Firmware,
            Owner::Linux { device } => {
                // After a kill the file shows our own pin, and the record what came before it.
                let original = match record::POWER.load(system)? {
                    Some(original) => original,
                    None => read(host, &device, "control")?,
                };
                record::POWER.save(system, &original)?;
                Switch::Sysfs { device, original }
            }
        };
        let power = Self {
            host: Arc::clone(host),
            switch,
            is_doubtful: AtomicBool::new(false),
        };
        power.switch_on()?;
        Ok(power)
    }

    pub(super) fn switch_on(&self) -> Result<()> {
        match &self.switch {
            Switch::Firmware => {
                let is_doubtful = self.host.mailbox.set_power(true)? == Switching::Doubtful;
                self.is_doubtful.store(is_doubtful, Ordering::Relaxed);
                Ok(())
            }
            Switch::Sysfs { device, .. } => {
                self.set_control(device, PINNED)?;
                self.reaches(device, "active")?
                    .then_some(())
                    .ok_or(Error::Unpowered)
            }
        }
    }

    pub(super) fn is_doubtful(&self) -> bool {
        self.is_doubtful.load(Ordering::Relaxed)
    }

    pub(super) fn note_job_ended(&self) {
        self.is_doubtful.store(false, Ordering::Relaxed);
    }

    /// Blames the firmware for a GPU that it did not switch on.
    pub(super) fn explain(&self, error: Error) -> Error {
        match error {
            Error::Unpowered if self.is_doubtful() => power_refused(),
            other => other,
        }
    }

    /// Tries to switch off and on again, which is the only way to stop a QPU. Linux before
    /// 6.12.83 and 6.1.175 ignores it, and the firmware may, so the caller must look at the
    /// registers afterwards.
    pub(super) fn cycle(&self) -> Result<()> {
        match &self.switch {
            Switch::Firmware => _ = self.host.mailbox.set_power(false)?,
            Switch::Sysfs { device, .. } => {
                self.set_control(device, AUTOMATIC)?;
                self.reaches(device, "suspended")?;
            }
        }
        self.switch_on()
    }

    fn set_control(&self, device: &str, setting: &str) -> Result<()> {
        let path = format!("{device}/power/control");
        let outcome = self.host.system.write(&path, setting.as_bytes());
        outcome.map_err(Error::during(format!("write {path}")))
    }

    fn reaches(&self, device: &str, wanted: &str) -> Result<bool> {
        self.host.wait_for(SWITCH_TIMEOUT, || {
            let status = read(&self.host, device, "runtime_status")?;
            let remedy = match status.as_str() {
                // The driver turns power management on only once all of its parts have bound.
                "unsupported" => {
                    "the vc4 driver is loaded but has not started (`dmesg | grep vc4` says why); \
                     mend that, or remove the vc4-kms-v3d overlay and reboot"
                }
                // Linux then makes no further attempt.
                "error" => "switching it has failed before (`dmesg` says why); reboot",
                _ => return Ok(status == wanted),
            };
            Err(Error::PowerManagement { status, remedy })
        })
    }

    fn restore(&self) -> Result<()> {
        match &self.switch {
            Switch::Firmware => self.host.mailbox.set_power(false).map(drop),
            Switch::Sysfs { device, original } => {
                self.set_control(device, original)?;
                record::POWER.erase(&*self.host.system)
            }
        }
    }
}

impl Drop for Power {
    fn drop(&mut self) {
        if !self.host.job_outstanding() {
            report("restore the GPU's power setting", self.restore());
        }
    }
}

fn read(host: &Host, device: &str, attribute: &str) -> Result<String> {
    let path = format!("{device}/power/{attribute}");
    host.system
        .read_text(&path)
        .map_err(Error::during(format!("read {path}")))
}
