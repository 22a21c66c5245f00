//! Linux's CMA heap, whose buffers the ARM reaches through its caches.
//!
//! The ARM's view of a buffer lies in its mapping, apart from DRAM, and only a sync carries lines
//! between the two. Real caches also evict and prefetch at will, so whatever would then depend on
//! luck is a violation.

use std::io::{self, ErrorKind};
use std::ops::Range;

use super::fault::{Fault, Occasion};
use super::machine::{Machine, Object};
use super::memory::PAGE;

const LINE: usize = 64;
const O_RDWR_CLOEXEC: u32 = 0x8_0002;

const SYNC: u32 = 0x4008_6200;
const SYNC_READ: u32 = 1;
const SYNC_WRITE: u32 = 2;
const SYNC_END: u32 = 4;

/// How the ARM's view of a line stands to DRAM.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Clean,
    /// The ARM has written it since the last cleaning.
    Dirty,
    /// A job has written it since the last invalidation.
    Stale,
}

/// The lines of one buffer.
pub(super) struct Lines(Vec<Line>);

impl Lines {
    pub(super) fn any_dirty(&self) -> bool {
        self.0.contains(&Line::Dirty)
    }
}

impl Machine {
    /// The allocation ioctl of a heap, on its 24-byte structure.
    pub(super) fn allocate_from_heap(&mut self, request: &mut [u32]) -> io::Result<()> {
        let [size @ 1..=u32::MAX, 0, descriptor @ 0, O_RDWR_CLOEXEC, 0, 0] = request else {
            return Err(self.violate("a heap was not asked for a writable, close-on-exec buffer"));
        };
        let range = self.place_in_linux(*size)?;
        let lines = Lines(vec![Line::Clean; range.len() / LINE]);
        self.heap_buffers.insert(range.start, lines);
        *descriptor = self.open_object(Object::DmaBuf(range.start));
        Ok(())
    }

    /// The import ioctl of vcsm-cma, on its 64-byte structure.
    pub(super) fn import(&mut self, request: &mut [u32]) -> io::Result<()> {
        let [source, .., descriptor, handle, size, _, low, high] = request else {
            return Err(ErrorKind::InvalidInput.into());
        };
        let range = self.attach(*source)?;
        (*descriptor, *handle) = (self.open_object(Object::Import(range.start)), self.new_id());
        (*size, *low, *high) = (range.len() as u32, range.start, 0);
        Ok(())
    }

    /// Readies the heap's buffer behind a descriptor for a device, and returns its bus addresses.
    pub(super) fn attach(&mut self, descriptor: u32) -> io::Result<Range<u32>> {
        let address = match self.objects.get(&descriptor) {
            Some(Object::DmaBuf(address)) if self.heap_buffers.contains_key(address) => *address,
            _ => return Err(self.violate("an import of something that is not a heap's buffer")),
        };
        let range = self.heap_range(address);
        // The heap zeroed the pages through the caches, and the first import cleans those.
        if !self.gpu.memory().is_written(address, 1) {
            for page in range.clone().step_by(PAGE as usize) {
                self.write_dram(page, &[0; PAGE as usize]);
            }
        }
        Ok(range)
    }

    /// The ARM reads or writes bytes of the buffer at `address`.
    pub(super) fn touch_cached(&mut self, address: u32, bytes: Range<usize>, writes: bool) {
        if bytes.is_empty() {
            return;
        }
        let lines = &mut self.lines(address)[bytes.start / LINE..bytes.end.div_ceil(LINE)];
        let is_stale = lines.contains(&Line::Stale);
        if writes {
            lines.fill(Line::Dirty);
        }
        if is_stale {
            self.violate("a missing sync: the ARM used cached memory that a job has written");
        }
    }

    /// Takes note of the lines that the job which has just run used.
    pub(super) fn check_cached_uses(&mut self) {
        if self.heap_buffers.is_empty() {
            return;
        }
        let (mut met_dirty, mut used) = (false, std::collections::BTreeSet::new());
        for (address, is_written) in self.gpu.lines_used() {
            let Some((&start, Lines(lines))) = self.heap_buffers.range_mut(..=address).last()
            else {
                continue;
            };
            if let Some(line) = lines.get_mut((address - start) as usize / LINE) {
                used.insert(start);
                met_dirty |= *line == Line::Dirty;
                if is_written {
                    *line = Line::Stale;
                }
            }
        }
        self.jobs.heap_buffers = used;
        if met_dirty {
            self.violate("a missing sync: a job used memory that is still in the ARM's cache");
        }
    }

    /// The sync ioctl on the buffer at `address`, of which the ARM sees `view`.
    pub(super) fn sync(
        &mut self,
        address: u32,
        view: &mut [u8],
        request: u32,
        argument: &[u32],
    ) -> io::Result<()> {
        if let Some(Fault::IoctlFails(kind)) = self.faults.strike(Occasion::Ioctl) {
            return Err(kind.into());
        }
        let flags = match (request, argument) {
            (SYNC, &[flags @ 1..8, 0]) if flags != SYNC_END => flags,
            _ => {
                return Err(
                    self.violate(format!("the ioctl {request:#x} {argument:?} on a buffer"))
                );
            }
        };
        if !self
            .objects
            .values()
            .any(|object| *object == Object::Import(address))
        {
            // Linux reports success.
            self.violate("a sync without an import, which does nothing");
            return Ok(());
        }
        let cleans = flags & (SYNC_END | SYNC_WRITE) == SYNC_END | SYNC_WRITE;
        // Ending a read cleans on arm64 but invalidates on arm, which is the worse of the two.
        let invalidates = !cleans && flags & SYNC_READ != 0;
        let walks = cleans || invalidates;
        if let Some(traffic) = &mut self.traffic {
            traffic.count(|traffic| {
                traffic.syncs += 1;
                traffic.synced += if walks { view.len() as u64 } else { 0 };
            });
        }
        if !walks {
            return Ok(());
        }
        let is_lost = self.faults.strike(Occasion::Sync).is_some();
        if cleans {
            self.clean(address, view, is_lost);
        } else {
            self.invalidate(address, view, is_lost);
        }
        Ok(())
    }

    fn clean(&mut self, address: u32, view: &[u8], is_lost: bool) {
        for offset in self.take_dirty(address) {
            if !is_lost {
                self.write_dram(address + offset as u32, &view[offset..][..LINE]);
            }
        }
    }

    fn invalidate(&mut self, address: u32, view: &mut [u8], is_lost: bool) {
        if self.job_uses(&self.heap_range(address)) {
            self.violate("a sync for reading before the job has ended");
        }
        if !self.take_dirty(address).is_empty() {
            self.violate("a missing sync: one for reading discarded what the ARM had written");
        }
        self.lines(address).fill(Line::Clean);
        if !is_lost {
            for (line, at) in view.chunks_mut(LINE).zip((address..).step_by(LINE)) {
                line.copy_from_slice(&self.read_dram(at));
            }
        }
    }

    /// The mapping goes. Dirty data may yet reach DRAM, but dirty zeros need not.
    pub(super) fn unmap_cached(&mut self, address: u32, view: &[u8]) {
        for offset in self.take_dirty(address) {
            let (at, line) = (address + offset as u32, &view[offset..][..LINE]);
            if line != [0; LINE] {
                self.write_dram(at, line);
            } else if self.gpu.memory().is_written(at, 1) && self.read_dram(at) != [0; LINE] {
                self.violate("an uncleaned wipe: the zeros never left the ARM's cache");
            }
        }
    }

    /// Marks the dirty lines clean, and returns their offsets.
    fn take_dirty(&mut self, address: u32) -> Vec<usize> {
        let mut offsets = Vec::new();
        for (index, line) in self.lines(address).iter_mut().enumerate() {
            if *line == Line::Dirty {
                *line = Line::Clean;
                offsets.push(index * LINE);
            }
        }
        offsets
    }

    pub(super) fn heap_range(&self, address: u32) -> Range<u32> {
        address..address + (self.heap_buffers[&address].0.len() * LINE) as u32
    }

    fn lines(&mut self, address: u32) -> &mut [Line] {
        let lines = self.heap_buffers.get_mut(&address);
        &mut lines.expect("a mapping keeps its buffer").0
    }

    fn read_dram(&self, address: u32) -> [u8; LINE] {
        let (mut words, mut line) = ([0; LINE / 4], [0; LINE]);
        let outcome = self.gpu.memory().read(address, &mut words);
        outcome.expect("every block is allocated");
        line.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        line
    }

    fn write_dram(&mut self, address: u32, bytes: &[u8]) {
        for (line, at) in bytes.chunks(LINE).zip((address..).step_by(LINE)) {
            let words: [u32; LINE / 4] =
                std::array::from_fn(|index| u32::from_le_bytes(line.as_chunks().0[index]));
            let outcome = self.gpu.memory_mut().write(at, &words);
            outcome.expect("every block is allocated");
        }
    }
}
