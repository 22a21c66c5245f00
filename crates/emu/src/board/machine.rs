//! The state of a board, its clock, and its processes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::time::Duration;
use std::{mem, ptr};

use super::drm::Drm;
use super::fault::{Fault, Faults, Occasion};
use super::heap::Lines;
use super::jobs::Jobs;
use super::memory::Block;
use super::power::Power;
use super::registers::Registers;
use super::throttling::Throttling;
use super::{Model, Setup, Traffic};
use crate::Gpu;

/// What a descriptor or a mapping refers to. Memory goes by its bus address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Object {
    Mailbox,
    PhysicalMemory,
    Allocator,
    Heap,
    DmaBuf(u32),
    /// vcsm-cma's descriptor, or the render node's handle, for a heap's buffer.
    Import(u32),
    /// With the number of its client.
    RenderNode(u32),
    /// The handle of a buffer that the render node has made.
    DrmBuffer(u32),
    MappedRegisters,
    MappedMemory(u32),
}

pub(super) struct Machine {
    pub(super) model: Model,
    pub(super) setup: Setup,
    pub(super) pointer_bits: u32,
    pub(super) firmware_memory: u32,
    pub(super) desktop: bool,
    pub(super) desktop_has_run: bool,
    pub(super) throttling: Throttling,
    pub(super) boots: u32,
    pub(super) clock: Duration,
    pub(super) asleep: Duration,

    pub(super) gpu: Box<Gpu>,
    pub(super) power: Power,
    pub(super) registers: Registers,
    pub(super) jobs: Jobs,
    pub(super) drm: Drm,
    pub(super) cma_limit: u32,
    pub(super) blocks: Vec<Block>,
    /// Those blocks that came from the CMA heap, by bus address.
    pub(super) heap_buffers: BTreeMap<u32, Lines>,
    pub(super) heap_path: Option<String>,
    /// What was found in memory when it was freed.
    pub(super) freed_residue: Vec<String>,
    /// The files under `/run`.
    pub(super) files: BTreeMap<String, Vec<u8>>,

    /// The last number given to a process, a descriptor, a mapping or a block.
    last_id: u32,
    pub(super) processes: BTreeSet<u32>,
    /// Those that are not root's, whatever the setup says.
    pub(super) users: BTreeSet<u32>,
    /// The process whose call is being served.
    pub(super) caller: u32,
    pub(super) objects: BTreeMap<u32, Object>,
    /// The process that has each of them.
    pub(super) owners: BTreeMap<u32, u32>,
    /// The descriptor that has the mailbox locked.
    pub(super) lock: Option<u32>,
    /// Threads that have written memory since their last barrier.
    pub(super) writers: BTreeSet<usize>,
    /// A thread that has seen a job end since its last barrier.
    pub(super) witness: Option<usize>,

    pub(super) traffic: Option<Traffic>,
    pub(super) faults: Faults,
    pub(super) violations: BTreeMap<u32, String>,
}

impl Machine {
    pub(super) fn new(model: Model, setup: Setup) -> Self {
        let mut gpu = Box::<Gpu>::default();
        gpu.power_cycle();
        Self {
            model,
            setup,
            pointer_bits: model.pointer_bits(),
            firmware_memory: if model.facts().memory > 512 << 20 {
                76 << 20
            } else {
                64 << 20
            },
            desktop: false,
            desktop_has_run: false,
            throttling: Throttling::default(),
            boots: 0,
            clock: Duration::ZERO,
            asleep: Duration::ZERO,
            gpu,
            power: Power::default(),
            registers: Registers::default(),
            jobs: Jobs::default(),
            drm: Drm::default(),
            cma_limit: u32::MAX,
            blocks: Vec::new(),
            heap_buffers: BTreeMap::new(),
            heap_path: Some("/dev/dma_heap/linux,cma".into()),
            freed_residue: Vec::new(),
            files: BTreeMap::new(),
            last_id: 0,
            processes: BTreeSet::new(),
            users: BTreeSet::new(),
            caller: 0,
            objects: BTreeMap::new(),
            owners: BTreeMap::new(),
            lock: None,
            writers: BTreeSet::new(),
            witness: None,
            traffic: None,
            faults: Faults::default(),
            violations: BTreeMap::new(),
        }
    }

    pub(super) fn new_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    /// Lets time pass, in which a job may run and the power may change.
    pub(super) fn pass(&mut self, time: Duration) {
        self.start_queued_job();
        self.clock += time;
        self.advance_job();
        self.advance_drm();
        self.advance_power();
    }

    /// Records that the caller broke a rule, and gives an error for calls that can return one.
    pub(super) fn violate(&mut self, rule: impl Into<String>) -> io::Error {
        let rule = rule.into();
        self.violations
            .entry(self.caller)
            .or_insert_with(|| rule.clone());
        io::Error::new(ErrorKind::InvalidInput, rule)
    }

    /// Lets a fault strike a system call.
    pub(super) fn begin_call(&mut self) -> io::Result<()> {
        match self.faults.strike(Occasion::Call) {
            Some(Fault::CallFails(kind)) => Err(kind.into()),
            Some(Fault::KillAtCall) => {
                self.kill(self.caller);
                Err(killed())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn open_object(&mut self, object: Object) -> u32 {
        let id = self.new_id();
        self.objects.insert(id, object);
        self.owners.insert(id, self.caller);
        id
    }

    pub(super) fn close_object(&mut self, id: u32) {
        self.forget_object(id);
        self.free_unused_dma_bufs();
    }

    fn forget_object(&mut self, id: u32) {
        self.owners.remove(&id);
        self.lock.take_if(|holder| *holder == id);
        if let Some(Object::RenderNode(client)) = self.objects.remove(&id) {
            for handle in self.drm.close(client) {
                self.forget_object(handle);
            }
        }
    }

    /// Kills the process that this thread belongs to.
    pub(super) fn kill(&mut self, process: u32) {
        self.processes.remove(&process);
        for (id, owner) in self.owners.clone() {
            if owner == process {
                self.forget_object(id);
            }
        }
        self.writers.remove(&this_thread());
        self.witness.take_if(|thread| *thread == this_thread());
        self.free_unused_dma_bufs();
    }

    pub(super) fn kill_processes(&mut self) {
        self.processes.clear();
        for id in mem::take(&mut self.owners).into_keys() {
            self.forget_object(id);
        }
        self.writers.clear();
        self.witness = None;
        self.free_unused_dma_bufs();
    }

    pub(super) fn reboot(&mut self) {
        self.drm.queue.abort();
        self.drm.unwiped.clear();
        self.kill_processes();
        self.power = Power {
            can_switch_off: self.power.can_switch_off,
            enable_tag: self.power.enable_tag,
            ..Power::default()
        };
        self.lose_power();
        for block in mem::take(&mut self.blocks) {
            self.free(&block);
        }
        self.freed_residue.clear();
        self.boots += 1;
    }
}

/// What every call of a killed process fails with.
pub(super) fn killed() -> io::Error {
    io::Error::other("the process was killed")
}

/// Tells live threads apart. Unlike `thread::current`, this also works while the process exits.
pub(super) fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| ptr::from_ref(place).addr())
}
