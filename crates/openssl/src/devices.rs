//! Which device does the work, and the totals.

use std::sync::atomic::{AtomicU64, Ordering};

use once_cell::race::OnceBox;
use vc4_crypto::{Device, DeviceKind, Error, Result};

pub(crate) struct Devices {
    /// A bad name is reported at first use. If loading failed instead, OpenSSL would go on without
    /// us and say nothing.
    kind: Result<DeviceKind>,
    /// Opened by the first key, since many programs load OpenSSL and never encrypt. It has no lock,
    /// which a fork could copy while it is held.
    chosen: OnceBox<Device>,
    /// Payload that OpenSSL's own code processed for us.
    builtin_bytes: AtomicU64,
}

impl Devices {
    pub(crate) fn new(kind: Result<DeviceKind>) -> Self {
        Self {
            kind,
            chosen: OnceBox::new(),
            builtin_bytes: AtomicU64::new(0),
        }
    }

    pub(crate) fn for_aes(&self) -> Result<&Device> {
        let kind = self.kind.clone()?;
        (self.chosen).get_or_try_init(|| Device::new(kind).map(Box::new))
    }

    /// `None` if OpenSSL's own code, which is the fastest on a CPU, should do the operation.
    pub(crate) fn for_rsa(&self, is_private: bool) -> Result<Option<&Device>> {
        // A lone public operation does not pay for a launch.
        if self.kind == Ok(DeviceKind::Auto) && !is_private {
            return Ok(None);
        }
        let device = self.for_aes()?;
        // Asked first, since it opens a GPU that is no longer taken.
        let is_out_of_use = device
            .cpu_reason()
            .is_some_and(|why| !costs_one_kernel(&why));
        let has_gpu = !is_out_of_use && device.kind() != DeviceKind::Cpu;
        Ok(has_gpu.then_some(device))
    }

    pub(crate) fn count_builtin_bytes(&self, bytes: usize) {
        self.builtin_bytes
            .fetch_add(bytes as u64, Ordering::Relaxed);
    }

    /// Launches, bytes on the GPU, and bytes on the CPU.
    pub(crate) fn totals(&self) -> [u64; 3] {
        let stats = self.chosen.get().map(Device::stats).unwrap_or_default();
        let builtin = self.builtin_bytes.load(Ordering::Relaxed);
        [stats.launches, stats.gpu_bytes, stats.cpu_bytes + builtin]
    }
}

/// The other kernels go on, and the library does this one's work on the CPU.
fn costs_one_kernel(reason: &Error) -> bool {
    matches!(reason, Error::SelfTest { .. } | Error::WrongResults { .. })
}

#[cfg(test)]
mod tests {
    use std::panic::{self, AssertUnwindSafe};
    use std::thread;
    use std::time::Duration;

    use nix::sys::wait::{WaitStatus, waitpid};
    use nix::unistd::{ForkResult, fork};
    use vc4_crypto::Vc4Aes128Gcm;
    use vc4_emu::{BitFlip, Board, Fault, FlipTarget};

    use super::*;

    /// As `auto` is on a board.
    fn auto_on(board: &Board) -> Devices {
        let device = Device::emulated_on(board).unwrap().with_cpu_fallback();
        Devices {
            chosen: OnceBox::with_value(Box::new(device)),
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
    #[expect(unsafe_code, reason = "the test forks")]
    fn auto_leaves_the_gpu_to_the_process_that_opened_it() {
        let devices = auto_on(&Board::default());
        // SAFETY: The child waits for no other thread, and never returns into the harness.
        match unsafe { fork() }.unwrap() {
            ForkResult::Child => {
                let work = AssertUnwindSafe(|| {
                    encrypt_record(&devices);
                    devices.totals() == [0, 0, 16384] && devices.for_rsa(true).unwrap().is_none()
                });
                let is_right = panic::catch_unwind(work).unwrap_or(false);
                // SAFETY: It ends the child without running the parent's exit hooks.
                unsafe { nix::libc::_exit((!is_right).into()) }
            }
            ForkResult::Parent { child } => {
                assert_eq!(waitpid(child, None), Ok(WaitStatus::Exited(child, 0)));
            }
        }
        assert!(encrypt_record(&devices) > 0);
    }

    #[test]
    fn auto_keeps_rsa_on_the_gpu_when_another_kernel_is_bad() {
        // Not every flip reaches the answer.
        let spoiled = (1000..1100).find_map(|slot| {
            let board = Board::default();
            let devices = auto_on(&board);
            let target = FlipTarget::Accumulator {
                program: 0,
                index: 0,
                element: 0,
            };
            board.inject_in_self_test(Fault::BitFlip(BitFlip {
                slot,
                target,
                bit: 7,
            }));
            encrypt_record(&devices);
            let reason = devices.for_aes().unwrap().cpu_reason();
            matches!(reason, Some(Error::SelfTest { .. })).then_some(devices)
        });
        let devices = spoiled.expect("a flip fails a self-test");
        assert!(devices.for_rsa(true).unwrap().is_some());
    }

    #[test]
    fn auto_brings_rsa_back_to_the_gpu_after_a_desktop() {
        let board = Board::default();
        let devices = auto_on(&board);
        board.set_desktop(true);
        assert_eq!(encrypt_record(&devices), 0);
        assert!(devices.for_rsa(true).unwrap().is_none());
        board.set_desktop(false);
        assert!((0..1500).any(|_| {
            thread::sleep(Duration::from_millis(10));
            devices.for_rsa(true).unwrap().is_some()
        }));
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
