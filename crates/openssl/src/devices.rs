//! Which work is ours, the device that does it in each process, and the totals.

use std::env;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use vc4_crypto::v3d::{Options, PathChoice};
use vc4_crypto::{Device, DeviceKind, Gains};

use crate::error::Result;
use crate::ffi::{fork, job};
use crate::process::{PerProcess, lock};

/// What the provider takes from OpenSSL's own code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Share {
    Nothing,
    /// What is quicker on the GPU. No device on this board gains more than this.
    Gains(Gains),
    Everything,
}

/// Opens a device. Tests put a board of their own here.
type Opener = Box<dyn Fn(DeviceKind, Options) -> vc4_crypto::Result<Device> + Send + Sync>;

pub(crate) struct Devices {
    /// Read at once, since servers clear the environment of their workers. A bad name is reported
    /// at first use: if loading failed instead, OpenSSL would go on without us and say nothing.
    choice: vc4_crypto::Result<(DeviceKind, PathChoice)>,
    pub(crate) aes: Share,
    pub(crate) rsa: Share,
    opener: Opener,
    process: PerProcess<Process>,
}

#[derive(Default)]
struct Process {
    slot: Mutex<Slot>,
    /// Payload that OpenSSL's own code processed for us.
    builtin_bytes: AtomicU64,
    private_operations: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    /// Opened by the first work for it, since most programs that load OpenSSL have none.
    device: Option<Arc<Device>>,
    /// What makes the device's totals those of the process. It wraps.
    offset: Totals,
    has_forked: bool,
}

/// Launches, bytes on the GPU, bytes on the CPU, and the GPU's microseconds.
pub(crate) type Totals = [u64; 4];

fn totals_of(device: &Device) -> Totals {
    let stats = device.stats();
    let time = stats.gpu_time.as_micros() as u64;
    [stats.launches, stats.gpu_bytes, stats.cpu_bytes, time]
}

impl Slot {
    fn totals(&self) -> Totals {
        let added = self.device.as_deref().map(totals_of).unwrap_or_default();
        std::array::from_fn(|index| self.offset[index].wrapping_add(added[index]))
    }

    fn replace(&mut self, device: Option<Arc<Device>>) {
        let before = self.totals();
        let brought = device.as_deref().map(totals_of).unwrap_or_default();
        self.offset = std::array::from_fn(|index| before[index].wrapping_sub(brought[index]));
        self.device = device;
    }
}

fn is_auto(kind: DeviceKind) -> bool {
    matches!(kind, DeviceKind::Auto | DeviceKind::EmulatorAuto)
}

impl Devices {
    pub(crate) fn from_env() -> Self {
        let choice = DeviceKind::from_env().and_then(|kind| Ok((kind, PathChoice::from_env()?)));
        // A misspelt wish for safety counts as one.
        let is_constant_time = env::var_os("VC4_CRYPTO_CONSTANT_TIME")
            .is_some_and(|value| !value.is_empty() && value != "0");
        Self::new(choice, is_constant_time, Box::new(Device::new_with))
    }

    fn new(
        choice: vc4_crypto::Result<(DeviceKind, PathChoice)>,
        is_constant_time: bool,
        opener: Opener,
    ) -> Self {
        let gaining = |kind: DeviceKind| kind.gains().map_or(Share::Nothing, Share::Gains);
        // OpenSSL's RSA is constant-time too, and the quickest on a CPU.
        let (aes, rsa) = match choice {
            Ok((kind, _)) if is_auto(kind) && is_constant_time => {
                (Share::Everything, gaining(kind))
            }
            Ok((kind, _)) if is_auto(kind) => [gaining(kind); 2].into(),
            Ok((DeviceKind::Cpu, _)) => (Share::Everything, Share::Nothing),
            _ => (Share::Everything, Share::Everything),
        };
        Self {
            choice,
            aes,
            rsa,
            opener,
            process: PerProcess::default(),
        }
    }

    /// The device for work of which `gains` tells whether it is quicker there, if it is ours.
    #[inline]
    pub(crate) fn take(
        &self,
        share: &Share,
        gains: impl Fn(&Gains) -> bool,
    ) -> Result<Option<Arc<Device>>> {
        Ok(match share {
            Share::Everything => Some(self.device()?),
            Share::Gains(best) if gains(best) => {
                let device = self.device()?;
                // Asking can open a GPU that is no longer taken.
                let actual = job::aside_if(device.kind() == DeviceKind::Cpu, || device.gains())?;
                actual
                    .is_some_and(|actual| gains(&actual))
                    .then_some(device)
            }
            _ => None,
        })
    }

    #[inline(never)]
    fn device(&self) -> Result<Arc<Device>> {
        let mut slot = lock(&self.process.get().slot);
        if let Some(device) = &slot.device {
            return Ok(Arc::clone(device));
        }
        let has_relatives = slot.has_forked || fork::depth() > 0;
        let device = Arc::new(job::aside(|| self.open(has_relatives))??);
        slot.replace(Some(Arc::clone(&device)));
        Ok(device)
    }

    /// The direct path serves one process, so a family of them tries the DRM path first.
    fn open(&self, has_relatives: bool) -> vc4_crypto::Result<Device> {
        let (kind, path) = self.choice.clone()?;
        let open_by = |path| {
            let mut options = Options::default();
            options.path = path;
            (self.opener)(kind, options)
        };
        if has_relatives && self.lets_relatives_in() {
            let device = open_by(PathChoice::Drm)?;
            if device.kind() != DeviceKind::Cpu {
                return Ok(device);
            }
        }
        open_by(path)
    }

    fn lets_relatives_in(&self) -> bool {
        matches!(self.choice, Ok((kind, PathChoice::Auto)) if is_auto(kind))
    }

    /// Gives up a device that may have the direct path, which would lock the child out.
    pub(crate) fn before_fork(&self) {
        if let Ok(mut slot) = self.process.get().slot.try_lock()
            && self.lets_relatives_in()
            && !slot.has_forked
        {
            slot.has_forked = true;
            slot.replace(None);
        }
    }

    /// Calls `work` with the number of private RSA operations under way, its own included.
    pub(crate) fn during_private_operation<T>(&self, work: impl FnOnce(usize) -> T) -> T {
        let count = &self.process.get().private_operations;
        let outcome = work(count.fetch_add(1, Ordering::Relaxed) + 1);
        count.fetch_sub(1, Ordering::Relaxed);
        outcome
    }

    pub(crate) fn count_builtin_bytes(&self, bytes: u64) {
        (self.process.get().builtin_bytes).fetch_add(bytes, Ordering::Relaxed);
    }

    /// Of this process alone.
    pub(crate) fn totals(&self) -> Totals {
        let process = self.process.get();
        let [launches, gpu_bytes, cpu_bytes, time] = lock(&process.slot).totals();
        let builtin = process.builtin_bytes.load(Ordering::Relaxed);
        [launches, gpu_bytes, cpu_bytes + builtin, time]
    }
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use vc4_crypto::Vc4Aes128Gcm;
    use vc4_crypto::v3d::AccessPath;
    use vc4_emu::{Board, Fault, Model, Setup};

    use super::*;

    const LONG: usize = 256 << 10;

    /// As `auto` is for one process on `board`.
    fn auto_on(board: &Board) -> Devices {
        let board = board.clone();
        let open = move |_, options| {
            let device = Device::emulated_with(&board, options);
            Ok(device.map_or_else(|_| Device::cpu(), |device| device.with_cpu_fallback()))
        };
        let choice = Ok((DeviceKind::EmulatorAuto, PathChoice::Auto));
        Devices::new(choice, false, Box::new(open))
    }

    fn zero() -> Board {
        Board::new(Model::Zero, Setup::Stock)
    }

    /// Encrypts so many bytes if that gains, and tells by which path.
    fn encrypt(devices: &Devices, len: usize) -> Option<AccessPath> {
        let device = devices.take(&devices.aes, |gains| len >= gains.gcm);
        let device = device.unwrap()?;
        let gcm = Vc4Aes128Gcm::with_device(&device, &[1; 16].into()).unwrap();
        gcm.try_encrypt(&[2; 12], b"", &mut vec![3; len]).unwrap();
        Some(device.describe().ok()??.access_path)
    }

    #[test]
    fn short_work_opens_nothing() {
        let board = zero();
        let devices = auto_on(&board);
        assert_eq!(encrypt(&devices, 1500), None);
        assert_eq!(board.resources(), [""; 0]);
        assert!(encrypt(&devices, 16384).is_some());
        assert!(devices.totals()[0] > 0);
    }

    #[test]
    fn a_master_makes_way_for_its_workers_and_keeps_its_totals() {
        let board = zero();
        let (master, worker) = (auto_on(&board), auto_on(&board));
        assert_ne!(encrypt(&master, LONG).unwrap(), AccessPath::Drm);
        master.before_fork();
        worker.before_fork();
        for devices in [&worker, &master] {
            assert_eq!(encrypt(devices, LONG), Some(AccessPath::Drm));
        }
        let gpu_bytes = [&worker, &master].map(|devices| devices.totals()[1] as usize);
        assert_eq!(gpu_bytes, [LONG, 2 * LONG]);
    }

    #[test]
    fn a_worker_takes_the_direct_path_where_there_is_no_other() {
        let worker = auto_on(&Board::new(Model::Zero, Setup::FirmwareOwned));
        worker.before_fork();
        assert_ne!(encrypt(&worker, LONG).unwrap(), AccessPath::Drm);
    }

    #[test]
    fn work_leaves_the_gpu_for_a_desktop_and_comes_back() {
        let board = zero();
        let devices = auto_on(&board);
        encrypt(&devices, LONG).unwrap();
        board.set_desktop(true);
        encrypt(&devices, LONG);
        assert_eq!(encrypt(&devices, LONG), None);
        board.set_desktop(false);
        assert!((0..1500).any(|_| {
            thread::sleep(Duration::from_millis(10));
            encrypt(&devices, LONG).is_some()
        }));
    }

    #[test]
    fn work_leaves_a_gpu_that_has_failed() {
        let board = zero();
        let devices = auto_on(&board);
        encrypt(&devices, LONG).unwrap();
        board.inject(Fault::Hang);
        encrypt(&devices, LONG);
        assert!(devices.take(&devices.aes, |_| true).unwrap().is_none());
    }
}
