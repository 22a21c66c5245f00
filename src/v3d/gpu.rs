//! Opens a GPU by the best access path there is, and closes it.
//!
//! The chip and the GPU's owner are identified before any device node is opened. The first of these
//! paths that fits is taken:
//!
//! | Path | When | Memory | Power | Launch |
//! | --- | --- | --- | --- | --- |
//! | `Kms` | Root; Linux's vc4 driver owns the GPU, and no process has `/dev/dri` open | The firmware's, through `/dev/mem` | `power/control` pinned to `on`, and restored | Registers |
//! | `Firmware` | Root; the firmware owns the GPU | The same | The enable tag | Registers |
//! | `RootFree` | No `/dev/mem`; the firmware owns the GPU | Linux's, through `/dev/vcsm-cma` | The enable tag | The execute tag |
//!
//! An `flock` on `/dev/vcio` keeps this crate's users apart, but binds no other QPU library. A
//! `pthread_atfork` handler closes the descriptors in a forked child, so the lock ends with the
//! parent and a daemon can open the GPU anew.
//!
//! Who may open the nodes is set by `10-vc.rules` and `60-dma-heap.rules` of
//! RPi-Distro/raspberrypi-sys-mods.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io, mem};

use super::arena::{Arena, Block, CONTIGUOUS_ALLOCATOR, too_little_memory};
use super::board::{Owner, refuse_graphics_clients};
use super::drm::Exclusion;
use super::heap::{CachedMemory, Heap};
use super::host::Host;
use super::job::TIMEOUT;
use super::path::PathChoice;
use super::power::Power;
use super::registers::Registers;
use super::sys::{self, Node, System};
use super::{AccessPath, Buffer, Counter, Description, Error, MAX_MEMORY, PAGE, Result, Soc};
use crate::logging::note;
use crate::process::Origin;

pub(super) const PHYSICAL_MEMORY: &str = "/dev/mem";
/// With no more `gpu_mem` than this, a board boots a firmware that lacks 3D.
const CUT_DOWN_FIRMWARE: u64 = 16 << 20;

/// Choices for opening a GPU.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Opens the GPU although a graphics program has the display open. That is harmless only if
    /// the program never draws with OpenGL: nothing keeps its jobs apart from ours.
    pub beside_graphics: bool,
    /// When a `Device` keeps bulk data in cached memory. Read the hazard before changing it.
    pub cached_memory: CachedMemory,
    /// Which path a `Device` takes to the GPU. A [`Gpu`] always takes the direct one.
    pub path: PathChoice,
}

/// The GPU of a Raspberry Pi, held exclusively, with one arena of memory.
///
/// It is closed when it and all of its buffers have been dropped.
pub struct Gpu(pub(super) Arc<Shared>);

/// An open GPU, tied to the process that opened it.
pub(super) struct Shared {
    origin: Origin,
    /// `None` only during the drop.
    session: Option<Session>,
}

/// The fields are dropped in this order, which gives things back in the right one.
pub(super) struct Session {
    /// Its first page is the driver's own.
    pub(super) arena: Arena,
    /// `None` on the root-free path.
    pub(super) registers: Option<Registers>,
    pub(super) power: Power,
    /// `None` unless there is a render node.
    exclusion: Option<Exclusion>,
    pub(super) host: Arc<Host>,
    pub(super) options: Options,
    pub(super) heap: Option<Arc<Heap>>,
    pub(super) soc: Soc,
    access_path: AccessPath,
    state: Mutex<State>,
}

/// Holding this gives the right to launch.
pub(super) struct State {
    /// The part of the arena that no buffer has had yet.
    unused: std::ops::Range<usize>,
    pub(super) counters: Option<Vec<Counter>>,
    pub(super) measured_clock_hz: Option<u32>,
}

impl Gpu {
    /// Opens this board's GPU, with room for buffers of `memory` bytes in all.
    ///
    /// In a container, the lock against other processes, the clean-up after a killed one and the
    /// search for a desktop see only that container. `docs/setup.md` says what to share.
    pub fn open(memory: usize, options: Options) -> Result<Self> {
        Self::open_on(sys::native()?, memory, options)
    }

    /// Like [`Gpu::open`], as a new process on an emulated board.
    #[cfg(feature = "emulator")]
    pub fn emulated_on(board: &vc4_emu::Board, memory: usize, options: Options) -> Result<Self> {
        Self::open_on(Box::new(board.start_process()), memory, options)
    }

    pub(super) fn open_on(
        system: Box<dyn System>,
        memory: usize,
        options: Options,
    ) -> Result<Self> {
        if memory > MAX_MEMORY {
            return Err(Error::InvalidUse("no board has that much memory"));
        }
        let session = Session::open(system, PAGE + memory.next_multiple_of(PAGE), options)?;
        Ok(Self(Arc::new(Shared {
            origin: Origin::here(),
            session: Some(session),
        })))
    }

    /// Takes `len` bytes from the arena, rounded up to pages of 4096.
    ///
    /// No address is given out twice, even after its buffer was dropped, because the firmware is
    /// not known to clear the instruction caches.
    pub fn allocate(&self, len: usize) -> Result<Buffer> {
        let unused = &mut self.0.session()?.state().unused;
        if len > unused.len() {
            return Err(Error::InvalidUse(
                "the memory asked for at opening is used up",
            ));
        }
        let start = unused.start;
        unused.start += len.next_multiple_of(PAGE);
        Ok(Buffer::new(Arc::clone(&self.0), start..unused.start))
    }

    /// Where cached buffers come from, if the options and the system allow any.
    pub(crate) fn heap(&self) -> Option<Arc<Heap>> {
        self.0.unchecked().heap.clone()
    }

    /// Fails as opening would, if a graphics program has the GPU open now.
    pub(crate) fn check_free(&self) -> Result<()> {
        let session = self.0.session()?;
        if session.access_path == AccessPath::Kms && !session.options.beside_graphics {
            let own = session.exclusion.as_ref().map(Exclusion::descriptor);
            refuse_graphics_clients(&*session.host.system, own)?;
        }
        Ok(())
    }

    /// Describes the board as it is now.
    pub fn describe(&self) -> Result<Description> {
        let session = self.0.session()?;
        let Host {
            system, mailbox, ..
        } = &*session.host;
        let (heap, soc, path) = (session.heap.as_deref(), session.soc, session.access_path);
        let measured_clock_hz = session.state().measured_clock_hz;
        Ok(Description {
            measured_clock_hz,
            ..Description::of(&**system, Some(mailbox), heap, soc, path)
        })
    }

    /// Adds up the hardware's performance counters over the jobs from now on, and measures
    /// the clock during long ones.
    pub fn start_counters(&self) -> Result<()> {
        self.0.session()?.state().counters = Some(Vec::new());
        Ok(())
    }

    /// Stops counting and returns the totals. There are none on the root-free path.
    pub fn stop_counters(&self) -> Result<Vec<Counter>> {
        Ok(self
            .0
            .session()?
            .state()
            .counters
            .take()
            .unwrap_or_default())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Session {
            soc, access_path, ..
        } = self.0.unchecked();
        f.debug_struct("Gpu")
            .field("soc", soc)
            .field("access_path", access_path)
            .finish()
    }
}

impl Shared {
    /// A forked child has neither the mappings nor the right to use the mailbox.
    pub(super) fn session(&self) -> Result<&Session> {
        if !self.origin.is_forked() {
            Ok(self.unchecked())
        } else {
            Err(Error::Forked)
        }
    }

    pub(super) fn unchecked(&self) -> &Session {
        self.session
            .as_ref()
            .expect("a session lasts until the drop")
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.session().is_err() {
            mem::forget(self.session.take());
        }
    }
}

impl Session {
    fn open(system: Box<dyn System>, len: usize, options: Options) -> Result<Self> {
        let soc = Soc::identify(&*system)?;
        let owner = Owner::find(&*system)?;
        let host = Arc::new(Host::claim(system)?);
        let (access_path, node) = choose_path(&*host.system, &owner)?;
        if owner == Owner::Firmware {
            let memory = host.mailbox.memory()?;
            if memory.end - memory.start <= CUT_DOWN_FIRMWARE {
                return Err(too_little_memory(&memory, len as u32));
            }
        } else if !options.beside_graphics {
            refuse_graphics_clients(&*host.system, None)?;
        }
        let exclusion = Exclusion::take(&*host.system, &owner)?;

        let (power, registers, arena);
        if access_path == AccessPath::RootFree {
            power = Power::hold(&host, &owner)?;
            registers = None;
            arena = Arena::from_linux(&host, &*node, len as u32)?;
        } else {
            let mapped;
            (power, mapped) = take_over(&host, &owner, &*node, soc)?;
            registers = Some(mapped);
            arena = Arena::from_firmware(&host, &*node, soc, len as u32)?;
        }
        let heap = Heap::if_chosen(options.cached_memory, access_path, &*host.system, None);
        let state = Mutex::new(State {
            unused: PAGE..len,
            counters: None,
            measured_clock_hz: None,
        });
        Ok(Self {
            arena,
            registers,
            power,
            exclusion,
            host,
            options,
            heap,
            soc,
            access_path,
            state,
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        // A job that a panic cannot wait out stays outstanding, which is all the poison we need.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A device that fails its probe is closed before its caller can look.
        if let (Some(registers), true) = (&self.registers, log::Level::Debug <= log::max_level()) {
            note!(Debug, "closing the GPU with {}", registers.dump());
        }
        if self.host.job_outstanding() {
            note!(
                Warn,
                "leaving the GPU's memory allocated, since a job may still write to it"
            );
        } else if let (Some(registers), AccessPath::Kms) = (&self.registers, self.access_path) {
            if registers.check_identity().is_ok() {
                registers.release_vpm();
            }
            self.host.system.barrier();
        }
    }
}

/// The access path, and the device node that its memory comes through.
pub(super) fn choose_path(
    system: &dyn System,
    owner: &Owner,
) -> Result<(AccessPath, Box<dyn Node>)> {
    let (candidates, remedy): (&[_], _) = match owner {
        Owner::Linux { .. } => (
            &[(AccessPath::Kms, PHYSICAL_MEMORY)],
            "run as root, or remove the vc4-kms-v3d overlay from config.txt in /boot/firmware \
             (/boot up to Bullseye) and reboot",
        ),
        Owner::Firmware => (
            &[
                (AccessPath::Firmware, PHYSICAL_MEMORY),
                (AccessPath::RootFree, CONTIGUOUS_ALLOCATOR),
            ],
            "run as root, or give this user /dev/vcsm-cma, which belongs to the group `video`",
        ),
    };
    let mut tried = Vec::new();
    for &(access_path, path) in candidates {
        match system.open(path) {
            Ok(node) => return Ok((access_path, node)),
            Err(error) if is_refusal(&error) => tried.push(format!("{path}: {error}")),
            Err(error) => return Err(Error::during(format!("open {path}"))(error)),
        }
    }
    Err(Error::PermissionDenied {
        tried: tried.join(", "),
        remedy,
    })
}

pub(super) fn is_refusal(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound
    )
}

/// Powers the GPU, waits until it is idle, and clears up after an earlier process.
fn take_over(
    host: &Arc<Host>,
    owner: &Owner,
    memory: &dyn Node,
    soc: Soc,
) -> Result<(Power, Registers)> {
    let abandoned = Block::abandoned(host)?;
    let registers = Registers::map(memory, soc)?;
    let power = Power::hold(host, owner)?;
    registers
        .check_identity()
        .map_err(|error| power.explain(error))?;
    registers.check_qpus()?;

    if !registers.queue()?.is_idle() {
        host.set_job_outstanding(true);
        if !host.wait_for(TIMEOUT, || Ok(registers.queue()?.is_idle()))? {
            // Without a record, the job is another program's and not ours to stop.
            abandoned.ok_or(Error::Stuck)?;
            power.cycle()?;
            registers
                .queue()?
                .is_reset()
                .then_some(())
                .ok_or(Error::Stuck)?;
        }
        host.set_job_outstanding(false);
    }
    if let Some(block) = abandoned {
        registers.clear_caches();
        block.reclaim(host, memory, soc)?;
    }
    Ok((power, registers))
}
