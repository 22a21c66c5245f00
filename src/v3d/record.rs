//! Firmware memory and the power pin outlive a killed process. Each is noted in a file under
//! `/run` while it is held, so that the next start can give it back.
//!
//! That start waits until the GPU is idle, and then wipes and frees the block. If a job of ours
//! still hangs, it first cycles the power, and goes on only if the queue's counters prove the
//! reset. Otherwise it reports `Stuck`.

use super::board::if_present;
use super::sys::System;
use super::{Error, Result};

const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
/// Shows that a file was written to its end.
const END: &str = "end";

/// One note, of the form `BOOT-ID CONTENT end`.
pub(super) struct Record(&'static str);

/// The handle, bus address and size of the firmware block.
pub(super) const MEMORY: Record = Record("/run/vc4-crypto.memory");
/// What `power/control` said before it was pinned.
pub(super) const POWER: Record = Record("/run/vc4-crypto.power");

impl Record {
    /// `None` unless there is a whole note from this boot.
    pub(super) fn load(&self, system: &dyn System) -> Result<Option<String>> {
        let Some(text) = if_present(system.read_text(self.0), self.0)? else {
            return Ok(None);
        };
        let content = text
            .strip_prefix(&boot_id(system)?)
            .and_then(|rest| rest.strip_suffix(END));
        Ok(content.map(|content| content.trim().to_owned()))
    }

    pub(super) fn save(&self, system: &dyn System, content: &str) -> Result<()> {
        let text = format!("{} {content} {END}\n", boot_id(system)?);
        system
            .write(self.0, text.as_bytes())
            .map_err(Error::during(format!("write {}", self.0)))
    }

    pub(super) fn erase(&self, system: &dyn System) -> Result<()> {
        match system.remove(self.0) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::during(format!("remove {}", self.0))(error))
            }
            _ => Ok(()),
        }
    }
}

fn boot_id(system: &dyn System) -> Result<String> {
    system
        .read_text(BOOT_ID)
        .map_err(Error::during(format!("read {BOOT_ID}")))
}
