//! Which device does the work, and the totals.

use std::process;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use vc4_crypto::{Device, DeviceKind, Result};

pub(crate) struct Devices {
    /// A bad name is reported at first use. If loading failed instead, OpenSSL would go on without
    /// us and say nothing.
    kind: Result<DeviceKind>,
    /// Opened by the first key, since many programs load OpenSSL and never encrypt.
    chosen: OnceLock<Result<Device>>,
    process: u32,
    /// Serves a forked child under `auto`.
    cpu: Device,
    /// Payload that OpenSSL's own code processed for us.
    builtin_bytes: AtomicU64,
}

impl Devices {
    pub(crate) fn new(kind: Result<DeviceKind>) -> Self {
        Self {
            kind,
            chosen: OnceLock::new(),
            process: process::id(),
            cpu: Device::cpu(),
            builtin_bytes: AtomicU64::new(0),
        }
    }

    pub(crate) fn for_aes(&self) -> Result<&Device> {
        let kind = self.kind.clone()?;
        if kind == DeviceKind::Auto && process::id() != self.process {
            return Ok(&self.cpu);
        }
        let device = self.chosen.get_or_init(|| Device::new(kind));
        device.as_ref().map_err(Clone::clone)
    }

    /// `None` if OpenSSL's own code, which is the fastest on a CPU, should do the operation.
    pub(crate) fn for_rsa(&self, is_private: bool) -> Result<Option<&Device>> {
        // A lone public operation does not pay for a launch.
        if self.kind == Ok(DeviceKind::Auto) && !is_private {
            return Ok(None);
        }
        let device = self.for_aes()?;
        let has_gpu = device.kind() != DeviceKind::Cpu && device.cpu_reason().is_none();
        Ok(has_gpu.then_some(device))
    }

    pub(crate) fn count_builtin_bytes(&self, bytes: usize) {
        self.builtin_bytes
            .fetch_add(bytes as u64, Ordering::Relaxed);
    }

    /// Launches, bytes on the GPU, and bytes on the CPU.
    pub(crate) fn totals(&self) -> [u64; 3] {
        let opened = self.chosen.get().and_then(|device| device.as_ref().ok());
        let stats = opened.map(Device::stats).unwrap_or_default();
        let elsewhere = self.cpu.stats().cpu_bytes + self.builtin_bytes.load(Ordering::Relaxed);
        [stats.launches, stats.gpu_bytes, stats.cpu_bytes + elsewhere]
    }
}

#[cfg(test)]
mod tests {
    use vc4_crypto::Vc4Aes128Gcm;
    use vc4_emu::{Board, Fault};

    use super::*;

    /// As `auto` is on a board.
    fn auto_on(board: &Board) -> Devices {
        let device = Device::emulated_on(board).map(|device| device.with_cpu_fallback());
        Devices {
            chosen: device.into(),
            ..Devices::new(Ok(DeviceKind::Auto))
        }
    }

    /// Encrypts as much as a TLS record holds, and returns the launches so far.
    fn encrypt_record(devices: &Devices) -> u64 {
        let gcm = Vc4Aes128Gcm::with_device(devices.for_aes().unwrap(), &[1; 16].into()).unwrap();
        let mut stream = gcm.stream(&[2; 12]).unwrap();
        stream.update_associated_data(&[3; 5]).unwrap();
        stream.encrypt(&mut [4; 16384]).unwrap();
        devices.totals()[0]
    }

    #[test]
    fn auto_uses_the_gpu_for_full_records_and_private_keys() {
        let devices = auto_on(&Board::default());
        assert!(encrypt_record(&devices) > 0);
        assert!(devices.for_rsa(true).unwrap().is_some());
        assert!(devices.for_rsa(false).unwrap().is_none());
    }

    #[test]
    fn auto_leaves_the_gpu_to_the_process_that_loaded_it() {
        let mut devices = auto_on(&Board::default());
        devices.process += 1;
        encrypt_record(&devices);
        assert_eq!(devices.totals(), [0, 0, 16384]);
        assert!(devices.for_rsa(true).unwrap().is_none());
    }

    #[test]
    fn auto_leaves_a_gpu_that_has_failed() {
        let board = Board::default();
        let devices = auto_on(&board);
        board.inject(Fault::Hang);
        assert_eq!(encrypt_record(&devices), 0);
        assert!(devices.for_rsa(true).unwrap().is_none());
    }
}
