//! The board around the GPU: device tree, device nodes, firmware, registers and power.
//!
//! Whatever the hardware forbids, or is not known to allow, is recorded as a violation. Time is
//! virtual, so timeouts and sleeps cost nothing.
//!
//! It does not model the ARM's buses, so it cannot show a misaligned `memcpy`; or a job that is
//! part-way through, since each one runs at a single moment.

mod audit;
mod drm;
mod fault;
mod files;
mod firmware;
mod heap;
mod jobs;
mod machine;
mod memory;
mod model;
pub mod os;
mod power;
mod registers;
mod throttling;
mod traffic;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use self::fault::Fault;
use self::machine::Machine;
pub use self::model::{EnableTag, Model, Setup};
pub use self::traffic::{Activity, Step, Traffic};
use crate::{Gpu, Report, Surprise};

/// An emulated Raspberry Pi. Clones are handles on the same board.
///
/// The default is a Pi 3 with a stock 64-bit system, used as root.
#[derive(Clone)]
pub struct Board {
    machine: Arc<Mutex<Machine>>,
    /// The processes that this handle starts are not root's, whatever the setup says.
    drops_root: bool,
}

impl Default for Board {
    fn default() -> Self {
        Self::new(Model::Pi3, Setup::Stock)
    }
}

impl Board {
    /// A board that has just booted, with the widest processes that it can run.
    pub fn new(model: Model, setup: Setup) -> Self {
        Self {
            machine: Arc::new(Mutex::new(Machine::new(model, setup))),
            drops_root: false,
        }
    }

    /// A handle on the same board whose processes have the setup's groups but are not root's.
    #[must_use]
    pub fn as_user(&self) -> Self {
        Self {
            drops_root: true,
            ..self.clone()
        }
    }

    /// Runs 32-bit processes.
    #[must_use]
    pub fn with_32_bit_system(self) -> Self {
        self.machine().pointer_bits = 32;
        self
    }

    /// Sets `gpu_mem`, the firmware's share of the memory, in MiB.
    #[must_use]
    pub fn with_gpu_mem(self, mebibytes: u8) -> Self {
        self.machine().firmware_memory = u32::from(mebibytes) << 20;
        self
    }

    /// Ignores every request to power the GPU down, as Linux does before 6.12.83 and 6.1.175, and
    /// as the firmware may.
    #[must_use]
    pub fn without_power_down(self) -> Self {
        self.machine().power.can_switch_off = false;
        self
    }

    /// Renames the CMA heap in `/dev/dma_heap`, which is `linux,cma` at first, or takes it away.
    #[must_use]
    pub fn with_dma_heap(self, name: Option<&str>) -> Self {
        self.machine().heap_path = name.map(|name| format!("/dev/dma_heap/{name}"));
        self
    }

    /// Chooses what the firmware's enable tag does.
    #[must_use]
    pub fn with_enable_tag(self, behaviour: EnableTag) -> Self {
        self.machine().power.enable_tag = behaviour;
        self
    }

    /// Makes every job on the render node depart from what is assumed about its output.
    #[must_use]
    pub fn with_surprise(self, surprise: Surprise) -> Self {
        self.machine().drm.surprise = Some(surprise);
        self
    }

    /// Refuses any request for contiguous memory that would bring the bytes in use above a limit.
    /// The render node's binner counts with 16 MiB.
    pub fn limit_cma(&self, bytes: u32) {
        self.machine().cma_limit = bytes;
    }

    /// Sets the four low bits of `vcgencmd get_throttled`. Their latches last two seconds at most.
    pub fn set_throttling(&self, bits: u32) {
        let machine = &mut *self.machine();
        machine.throttling.set(machine.clock, bits);
    }

    /// Starts or stops a desktop that draws with the GPU. Its jobs delay those on the render node.
    pub fn set_desktop(&self, running: bool) {
        let mut machine = self.machine();
        machine.desktop = running;
        machine.desktop_has_run |= running;
    }

    /// Starts a process, through which a driver makes its system calls.
    pub fn start_process(&self) -> os::Process {
        os::Process::start(self)
    }

    /// Kills every process: files and mappings are closed, and nothing else is cleaned up.
    pub fn kill_processes(&self) {
        self.machine().kill_processes();
    }

    /// Restarts the board. Files stay, as they would if `/run` were on a disk.
    pub fn reboot(&self) {
        self.machine().reboot();
    }

    /// Makes a fault strike at its next occasion.
    pub fn inject(&self, fault: Fault) {
        self.inject_after(0, fault);
    }

    /// Makes a fault strike once `spared` of its occasions have passed.
    pub fn inject_after(&self, spared: usize, fault: Fault) {
        self.machine().faults.add(fault, spared, false);
    }

    /// Makes a fault of jobs strike the next self-test instead.
    pub fn inject_in_self_test(&self, fault: Fault) {
        self.machine().faults.add(fault, 0, true);
    }

    /// Withdraws the faults that have not struck, and returns how many there were.
    pub fn clear_faults(&self) -> usize {
        self.machine().faults.clear()
    }

    /// Lends the GPU, to configure it or to take its trace or profile. Self-tests are in neither.
    pub fn with_gpu<T>(&self, action: impl FnOnce(&mut Gpu) -> T) -> T {
        action(&mut self.machine().gpu)
    }

    /// The reports of the jobs since the last call, up to the latest 65,536, without self-tests.
    pub fn take_jobs(&self) -> Vec<Report> {
        self.machine().jobs.reports.drain(..).collect()
    }

    /// The uniforms of each job that was submitted to the render node since the last call, up to
    /// the latest 65,536, with self-tests. Linux keeps copies that nobody wipes.
    pub fn take_uniforms(&self) -> Vec<Vec<u32>> {
        self.machine().drm.uniforms.drain(..).collect()
    }

    /// Keeps no more reports or uniforms, which take megabytes in a long run.
    pub fn stop_recording_jobs(&self) {
        self.machine().jobs.is_unrecorded = true;
    }

    /// Calls `work`, and counts what the host does to the board meanwhile.
    pub fn measure_traffic<T>(&self, work: impl FnOnce() -> T) -> (T, Traffic) {
        self.machine().traffic = Some(Traffic::watched_by_this_thread());
        let outcome = work();
        (outcome, self.machine().traffic.take().unwrap_or_default())
    }

    /// Lets time pass.
    pub fn wait(&self, time: Duration) {
        self.machine().pass(time);
    }

    /// The virtual time since the board was made.
    pub fn elapsed(&self) -> Duration {
        self.machine().clock
    }

    /// How much of that time processes spent asleep.
    pub fn time_asleep(&self) -> Duration {
        self.machine().asleep
    }

    /// Where data is left: in memory, freed or not, in registers, the VPM or any cache. Code that
    /// has run does not count, nor do shaders and drawn vertices, nor the caches where only the
    /// firmware or Linux can clear them.
    pub fn residue(&self) -> Vec<String> {
        self.machine().residue()
    }

    /// What processes hold or have left behind: memory, locks, power, files and mappings.
    pub fn resources(&self) -> Vec<String> {
        self.machine().resources()
    }

    /// The first rule that each process broke, and why the GPU stopped any of its jobs.
    pub fn violations(&self) -> Vec<String> {
        self.machine().violations.values().cloned().collect()
    }

    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board").finish_non_exhaustive()
    }
}
