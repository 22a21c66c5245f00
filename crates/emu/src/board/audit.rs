//! Looks for what processes have left behind.

use std::ops::Range;

use super::Setup;
use super::heap::Lines;
use super::machine::Machine;
use super::memory::{ALIAS_BITS, Block};

impl Machine {
    pub(super) fn resources(&self) -> Vec<String> {
        let blocks = self
            .blocks
            .iter()
            .map(|block| format!("memory at {:#x}", block.range.start));
        let objects = self
            .objects
            .values()
            .map(|object| format!("open {object:x?}"));
        let files = self.files.keys().map(|path| format!("file {path}"));
        let takes_vpm = self.setup.has_vc4_driver() && self.gpu.vpm_reservation() != 0;
        let states = [
            (self.lock.is_some(), "the lock"),
            (self.power.wanted, "power"),
            (
                self.jobs.is_running() || self.drm.queue.is_busy(),
                "a running job",
            ),
            (takes_vpm, "VPM that graphics need"),
        ];
        let states = states
            .into_iter()
            .filter(|(held, _)| *held)
            .map(|(_, name)| name.to_owned());
        blocks.chain(objects).chain(files).chain(states).collect()
    }

    pub(super) fn residue(&mut self) -> Vec<String> {
        let mut places = self.freed_residue.clone();
        places.extend(
            self.blocks
                .iter()
                .filter_map(|block| self.residue_in(block)),
        );
        if self.heap_buffers.values().any(Lines::any_dirty) {
            places.push("the ARM's cache".into());
        }
        let unwiped = self.drm.unwiped.iter();
        places.extend(unwiped.map(|register| format!("{register}, left by a fragment shader")));
        let mut has_run = false;
        for qpu in 0..12 {
            let registers = self.gpu.registers(qpu);
            has_run |= registers.used;
            let flags = registers.zero | registers.negative | registers.carry;
            if registers.used && (flags != 0 || registers.words().any(|word| word != 0)) {
                places.push(format!("the registers of QPU {qpu}"));
            }
        }
        if has_run && self.gpu.vpm().as_flattened().iter().any(|&word| word != 0) {
            places.push("the VPM".into());
        }
        self.apply_cache_clears();
        if self.setup != Setup::RootFree && !self.gpu.cached_words().is_empty() {
            places.push("the caches".into());
        }
        places
    }

    /// Names the first word of a block that was written, is not zero, and is not code or a vertex.
    pub(super) fn residue_in(&self, block: &Block) -> Option<String> {
        let memory = self.gpu.memory();
        let code: Vec<_> = self
            .jobs
            .code
            .iter()
            .map(|&start| self.code_at(start))
            .chain(self.drm.public.iter().cloned())
            .collect();
        let alias = block.range.start & ALIAS_BITS;
        let is_residue = |&address: &u32| {
            memory.is_written(address, 1) && !code.iter().any(|code| code.contains(&address))
        };
        memory
            .pages()
            .map(|(physical, words)| (physical | alias, words))
            .filter(|(page, _)| block.range.contains(page))
            .flat_map(|(page, words)| {
                let nonzero = words.iter().enumerate().filter(|(_, word)| **word != 0);
                nonzero.map(move |(index, _)| page + 4 * index as u32)
            })
            .find(is_residue)
            .map(|address| format!("memory at {address:#x}"))
    }

    /// A program reaches as far as instructions were written after its start. None is all zeros.
    fn code_at(&self, start: u32) -> Range<u32> {
        let memory = self.gpu.memory();
        let is_instruction = |address| {
            let mut halves = [0; 2];
            memory.is_written(address, 2)
                && memory.read(address, &mut halves).is_ok()
                && halves != [0; 2]
        };
        let mut end = start;
        while is_instruction(end) {
            end += 8;
        }
        start..end
    }
}
