//! The firmware's heap, Linux's contiguous pool, and mappings of both.
//!
//! Fresh memory is garbage, whatever the firmware or vcsm-cma promises.

use std::io::{self, ErrorKind};
use std::ops::Range;

use super::machine::{Machine, Object, this_thread};
use super::traffic::Kind;

pub(super) const PAGE: u32 = 4096;
pub(super) const ALIAS_BITS: u32 = 0xC000_0000;
/// What the firmware keeps for its code and frame buffer, at each end of its memory.
const FIRMWARE_OWN: u32 = 6 << 20;
const CONTIGUOUS_POOL: Range<u32> = 0x1000_0000..0x1400_0000;

#[derive(Clone)]
pub(super) struct Block {
    /// The firmware's handle; `None` for a dma-buf or a buffer of the render node.
    pub(super) handle: Option<u32>,
    pub(super) locks: u32,
    /// Bus addresses.
    pub(super) range: Range<u32>,
}

impl Block {
    fn physical(&self) -> Range<u32> {
        let start = self.range.start & !ALIAS_BITS;
        start..start + self.range.len() as u32
    }
}

impl Machine {
    pub(super) fn firmware_range(&self) -> Range<u32> {
        let top = self.model.facts().memory;
        top - self.firmware_memory..top
    }

    /// The allocate tag.
    pub(super) fn allocate_block(&mut self, len: u32, alignment: u32, flags: u32) -> Option<u32> {
        const DISCARDABLE: u32 = 1;
        let (coherent, alias) = if self.model.is_bcm2835() {
            (0xC, 0x4000_0000)
        } else {
            (0x4, ALIAS_BITS)
        };
        if flags & 0xC != coherent || flags & DISCARDABLE != 0 {
            self.violate(format!(
                "this board's ARM cannot share memory with flags {flags:#x}"
            ));
        }
        if alignment != PAGE || !len.is_multiple_of(PAGE) {
            self.violate("an allocation that is not whole pages");
        }
        let all = self.firmware_range();
        let heap =
            all.start + FIRMWARE_OWN..(all.end - FIRMWARE_OWN).min(self.model.peripheral_base());
        let handle = self.new_id();
        self.place(heap, alias, len, Some(handle)).map(|_| handle)
    }

    /// The allocation ioctl of vcsm-cma, on its 64-byte structure.
    pub(super) fn allocate_dma_buf(&mut self, request: &mut [u32]) -> io::Result<()> {
        let [size, 1, .., descriptor, handle, low, high] = request else {
            return Err(self.violate("vcsm-cma was not asked for exactly one buffer"));
        };
        let address = self.place_in_linux(*size)?.start;
        (*descriptor, *handle) = (self.open_object(Object::DmaBuf(address)), self.new_id());
        (*low, *high) = (address, 0);
        Ok(())
    }

    /// The top bits of the bus addresses that Linux gives out.
    pub(super) fn linux_alias(&self) -> u32 {
        if self.model.is_bcm2835() {
            0x8000_0000
        } else {
            ALIAS_BITS
        }
    }

    /// Fails unless so much more contiguous memory is within the limit.
    pub(super) fn require_cma(&self, bytes: u32) -> io::Result<()> {
        let blocks = self.blocks.iter().filter(|block| block.handle.is_none());
        let in_blocks: u32 = blocks.map(|block| block.range.len() as u32).sum();
        let free = (self.cma_limit).saturating_sub(in_blocks + self.drm.binner_bytes());
        (bytes <= free)
            .then_some(())
            .ok_or(ErrorKind::OutOfMemory.into())
    }

    /// Takes whole pages from the contiguous pool, and returns their bus addresses.
    pub(super) fn place_in_linux(&mut self, size: u32) -> io::Result<Range<u32>> {
        let len = size
            .checked_next_multiple_of(PAGE)
            .ok_or(ErrorKind::OutOfMemory)?;
        self.require_cma(len)?;
        let address = self
            .place(CONTIGUOUS_POOL, self.linux_alias(), len, None)
            .ok_or(ErrorKind::OutOfMemory)?;
        Ok(address..address + len)
    }

    /// First fit, with a free page after each block so that overruns show.
    fn place(
        &mut self,
        pool: Range<u32>,
        alias: u32,
        len: u32,
        handle: Option<u32>,
    ) -> Option<u32> {
        let taken: Vec<_> = self.blocks.iter().map(Block::physical).collect();
        let fits = |&start: &u32| {
            let end = start.saturating_add(len);
            let is_clear = |other: &Range<u32>| end < other.start || other.end < start;
            pool.contains(&start) && end <= pool.end && taken.iter().all(is_clear)
        };
        let start = taken
            .iter()
            .map(|other| other.end + PAGE)
            .chain([pool.start])
            .filter(fits)
            .min()?;
        let address = start | alias;
        self.gpu.memory_mut().allocate_at(address, len).ok()?;
        self.blocks.push(Block {
            handle,
            locks: 0,
            range: address..address + len,
        });
        Some(address)
    }

    /// The lock tag.
    pub(super) fn lock_block(&mut self, handle: u32) -> Option<u32> {
        let index = self.find_block(handle)?;
        self.blocks[index].locks += 1;
        Some(self.blocks[index].range.start)
    }

    /// The unlock tag.
    pub(super) fn unlock_block(&mut self, handle: u32) -> Option<()> {
        let index = self.find_block(handle)?;
        self.blocks[index].locks = self.blocks[index].locks.checked_sub(1)?;
        self.check_unused(index);
        Some(())
    }

    /// The release tag.
    pub(super) fn release_block(&mut self, handle: u32) -> Option<()> {
        let index = self.find_block(handle)?;
        self.check_unused(index);
        let block = self.blocks.remove(index);
        self.free(&block);
        Some(())
    }

    fn find_block(&mut self, handle: u32) -> Option<usize> {
        let index = self
            .blocks
            .iter()
            .position(|block| block.handle == Some(handle));
        if index.is_none() {
            self.violate(format!("the handle {handle} names no block of ours"));
        }
        index
    }

    /// A block may move or be handed out once it is unlocked.
    fn check_unused(&mut self, index: usize) {
        let range = self.blocks[index].range.clone();
        if self.is_referenced(&range) {
            self.violate("memory was given back while it was mapped");
        }
        if self.job_uses(&range) {
            self.violate("memory was given back while a job was using it");
        }
    }

    fn is_referenced(&self, range: &Range<u32>) -> bool {
        let refers = |object: &Object| match object {
            Object::DmaBuf(at)
            | Object::Import(at)
            | Object::DrmBuffer(at)
            | Object::MappedMemory(at) => range.contains(at),
            _ => false,
        };
        self.objects.values().any(refers) || self.drm.queue.last_holder(range.start).is_some()
    }

    /// Linux frees a dma-buf with its last descriptor or mapping, whatever a direct job is doing.
    pub(super) fn free_unused_dma_bufs(&mut self) {
        let is_unused = |this: &Self, block: &Block| {
            block.handle.is_none() && !this.is_referenced(&block.range)
        };
        while let Some(index) = self.blocks.iter().position(|block| is_unused(self, block)) {
            self.check_unused(index);
            let block = self.blocks.remove(index);
            self.free(&block);
        }
    }

    pub(super) fn free(&mut self, block: &Block) {
        let residue = self.residue_in(block);
        self.freed_residue
            .extend(residue.map(|place| format!("freed {place}")));
        self.heap_buffers.remove(&block.range.start);
        self.jobs
            .code
            .retain(|address| !block.range.contains(address));
        (self.drm.public).retain(|range| !block.range.contains(&range.start));
        self.gpu
            .memory_mut()
            .free(block.range.start)
            .expect("every block is allocated");
    }

    /// What a mapping of a descriptor would show.
    pub(super) fn map(&mut self, file: Object, offset: u64, len: usize) -> io::Result<Object> {
        if let Object::RenderNode(client) = file {
            return self.map_buffer(client, offset, len);
        }
        let start = u32::try_from(offset)
            .ok()
            .filter(|start| start.is_multiple_of(PAGE));
        let range = start.and_then(|start| Some(start..start.checked_add(len.try_into().ok()?)?));
        let range = range
            .filter(|range| !range.is_empty())
            .ok_or(ErrorKind::InvalidInput)?;
        let v3d = self.model.v3d_base();
        if file == Object::PhysicalMemory && range == (v3d..v3d + PAGE) {
            return Ok(Object::MappedRegisters);
        }
        let window = |block: &Block| match file {
            Object::PhysicalMemory if block.locks > 0 => block.physical(),
            Object::DmaBuf(address) if self.heap_buffers.contains_key(&address) => 0..0,
            Object::DmaBuf(address) if address == block.range.start => 0..block.range.len() as u32,
            _ => 0..0,
        };
        let address = self.blocks.iter().find_map(|block| {
            let window = window(block);
            let is_inside = window.start <= range.start && range.end <= window.end;
            is_inside.then(|| block.range.start + (range.start - window.start))
        });
        address.map(Object::MappedMemory).ok_or_else(|| {
            self.violate(format!(
                "a mapping of {range:#x?}, which is neither the GPU nor locked memory"
            ))
        })
    }

    fn check_not_rendered(&mut self, address: u32, words: &[u32]) {
        let range = address..address + size_of_val(words) as u32;
        if self.drm.queue.writes(&range) {
            self.violate("the ARM used memory that an unfinished job renders into");
        }
    }

    pub(super) fn load(&mut self, address: u32, words: &mut [u32]) {
        if let Some(traffic) = &mut self.traffic {
            traffic.count_uncached(Kind::Load, size_of_val(words));
        }
        self.check_not_rendered(address, words);
        if self.witness == Some(this_thread()) {
            self.violate("memory was read without a barrier after the end of a job");
        }
        if let Err(error) = self.gpu.memory().read(address, words) {
            self.violate(format!("the ARM read unallocated memory: {error}"));
        }
    }

    pub(super) fn store(&mut self, address: u32, words: &[u32]) {
        if let Some(traffic) = &mut self.traffic {
            let is_wipe = words.iter().all(|&word| word == 0);
            let kind = if is_wipe { Kind::Wipe } else { Kind::Store };
            traffic.count_uncached(kind, size_of_val(words));
        }
        self.check_not_rendered(address, words);
        self.writers.insert(this_thread());
        if let Err(error) = self.gpu.memory_mut().write(address, words) {
            self.violate(format!("the ARM wrote unallocated memory: {error}"));
        }
    }
}
