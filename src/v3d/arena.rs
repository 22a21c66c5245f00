//! The one block of GPU memory that a device owns.
//!
//! Firmware memory is mapped as device memory, where an unaligned access raises `SIGBUS`. So no
//! reference points into it, and it is reached only by aligned words and 64-byte bursts. Its flags
//! are those of GPU_FFT's `gpu_fft_base.c`, and Linux's memory follows `vc_sm.c` of
//! raspberrypi/linux.

use std::io;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::host::{Host, report};
use super::mailbox::Handle;
use super::sys::bindings::VcsmAllocation;
use super::sys::{Mapping, Node, retrying};
use super::{BusAddress, Error, PAGE, Result, Soc, record};
use crate::logging::note;

pub(super) const CONTIGUOUS_ALLOCATOR: &str = "/dev/vcsm-cma";

/// A locked block of the firmware's memory.
#[derive(Clone, Copy)]
pub(super) struct Block {
    handle: Handle,
    address: BusAddress,
    len: u32,
}

impl Block {
    /// The block that a killed or poisoned process left behind.
    pub(super) fn abandoned(host: &Host) -> Result<Option<Self>> {
        let text = record::MEMORY.load(&*host.system)?.unwrap_or_default();
        let numbers: Option<Vec<u32>> = text.split(' ').map(|word| word.parse().ok()).collect();
        Ok(match numbers.as_deref() {
            Some(&[handle, address, len]) => Some(Self {
                handle: Handle(handle),
                address: BusAddress(address),
                len,
            }),
            _ => None,
        })
    }

    /// Wipes and frees an abandoned block. No QPU may be running.
    pub(super) fn reclaim(self, host: &Host, memory: &dyn Node, soc: Soc) -> Result<()> {
        note!(
            Info,
            "freeing {} bytes of GPU memory that an earlier process left",
            self.len
        );
        let mapping = self.map(host, memory, soc)?;
        wipe(&*mapping, 0..self.len as usize);
        host.system.barrier();
        drop(mapping);
        self.free(host)
    }

    fn allocate(host: &Host, soc: Soc, len: u32) -> Result<Self> {
        let mailbox = &host.mailbox;
        let Some(handle) = mailbox.allocate(len, soc.coherent_memory_flags())? else {
            return Err(too_little_memory(&mailbox.memory()?, len));
        };
        let address = mailbox
            .lock(handle)
            .inspect_err(|_| report("release GPU memory", mailbox.release(handle)))?;
        Ok(Self {
            handle,
            address,
            len,
        })
    }

    fn map(self, host: &Host, memory: &dyn Node, soc: Soc) -> Result<Box<dyn Mapping>> {
        // Anything outside the firmware's range belongs to Linux or to a peripheral.
        let allowed = host.mailbox.memory()?;
        let limit = allowed.end.min(soc.peripheral_base().0.into());
        let start = u64::from(self.address.physical().0);
        let whole_pages = (self.address.get() | self.len).is_multiple_of(PAGE as u32);
        if start < allowed.start || start + u64::from(self.len) > limit || !whole_pages {
            let problem = format!("{:?} is not a page of the firmware's memory", self.address);
            return Err(Error::Unexpected(problem));
        }
        memory
            .map(start, self.len as usize)
            .map_err(Error::during("map GPU memory"))
    }

    fn free(self, host: &Host) -> Result<()> {
        // The record goes first: it must never name a block that somebody else may have got.
        record::MEMORY.erase(&*host.system)?;
        report("unlock GPU memory", host.mailbox.unlock(self.handle));
        host.mailbox.release(self.handle)
    }
}

pub(super) fn too_little_memory(firmware: &Range<u64>, needed: u32) -> Error {
    Error::GpuMemory {
        needed: needed as usize,
        total: (firmware.end - firmware.start) as usize,
    }
}

/// What vcsm-cma's debugging file calls our memory.
pub(super) fn resource_name() -> [u8; 32] {
    const NAME: &[u8] = b"vc4-crypto";
    let mut name = [0; 32];
    name[..NAME.len()].copy_from_slice(NAME);
    name
}

/// For `map_err`, on a request for Linux's contiguous memory.
pub(super) fn allocation_error(needed: usize) -> impl FnOnce(io::Error) -> Error {
    move |error| match error.kind() {
        io::ErrorKind::OutOfMemory => Error::ContiguousMemory { needed },
        _ => Error::during("allocate GPU memory")(error),
    }
}

/// Checks the address that vcsm-cma gave for `len` bytes.
pub(super) fn linux_address(start: u64, len: u32) -> Result<BusAddress> {
    u32::try_from(start)
        .ok()
        .filter(|&start| {
            start != 0 && start.is_multiple_of(PAGE as u32) && start.checked_add(len).is_some()
        })
        .map(BusAddress)
        .ok_or_else(|| Error::Unexpected(format!("vcsm-cma gave the address {start:#x}")))
}

/// Mapped GPU memory. It is freed on drop, unless a job may still reach it.
pub(super) struct Arena {
    host: Arc<Host>,
    address: BusAddress,
    /// `None` only while the arena is made or dropped. A mapping keeps a dma-buf alive.
    mapping: Option<Box<dyn Mapping>>,
    /// `None` for Linux's memory.
    block: Option<Block>,
}

impl Arena {
    /// Takes the firmware's memory, and maps it through `/dev/mem`.
    pub(super) fn from_firmware(
        host: &Arc<Host>,
        memory: &dyn Node,
        soc: Soc,
        len: u32,
    ) -> Result<Self> {
        let block = Block::allocate(host, soc, len)?;
        let Block {
            handle, address, ..
        } = block;
        let mut arena = Self {
            host: Arc::clone(host),
            address,
            mapping: None,
            block: Some(block),
        };
        record::MEMORY.save(
            &*host.system,
            &format!("{} {} {len}", handle.0, address.get()),
        )?;
        arena.mapping = Some(block.map(host, memory, soc)?);
        Ok(arena)
    }

    /// Takes contiguous memory from Linux, through `/dev/vcsm-cma`.
    pub(super) fn from_linux(host: &Arc<Host>, allocator: &dyn Node, len: u32) -> Result<Self> {
        let mut request = VcsmAllocation {
            size: len,
            count: 1,
            name: resource_name(),
            ..Default::default()
        };
        let buffer = retrying(|| allocator.allocate(&mut request))
            .map_err(allocation_error(len as usize))?;
        let address = linux_address(request.bus_address, len)?;
        let mapping = buffer
            .map(0, len as usize)
            .map_err(Error::during("map GPU memory"))?;
        Ok(Self {
            host: Arc::clone(host),
            address,
            mapping: Some(mapping),
            block: None,
        })
    }

    pub(super) fn address(&self) -> BusAddress {
        self.address
    }

    pub(super) fn mapping(&self) -> &dyn Mapping {
        self.mapping
            .as_deref()
            .expect("an arena is mapped until it is dropped")
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let mapping = self.mapping.take();
        if self.host.job_outstanding() {
            // Unmapping a dma-buf would hand Linux pages that a QPU may still write.
            mem::forget(mapping.filter(|_| self.block.is_none()));
            return;
        }
        drop(mapping);
        if let Some(block) = self.block {
            report("free GPU memory", block.free(&self.host));
        }
    }
}

/// Zeroes a word-aligned range of bytes.
pub(super) fn wipe(mapping: &dyn Mapping, range: Range<usize>) {
    static ZEROS: [u32; PAGE / 4] = [0; PAGE / 4];
    for start in range.clone().step_by(PAGE) {
        mapping.store(start, &ZEROS[..PAGE.min(range.end - start) / 4]);
    }
}
