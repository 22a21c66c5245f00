//! The uniform stream, which each QPU fetches two words ahead.

use super::Shared;
use super::thread::{Event, Thread};
use crate::gpu::memory::word_in_line;
use crate::gpu::report::Cause;
use crate::gpu::stop::{Checked, StopKind};
use crate::gpu::timing::ticks;

const PREFETCH: usize = 2;

#[derive(Clone, Copy, Default)]
struct Fetched {
    value: u32,
    written: bool,
    /// The tick from which it can be read.
    ready: u64,
}

#[derive(Default)]
pub(super) struct Uniforms {
    /// The address of the next word to be read, which is `queue[0]`.
    address: u32,
    queue: [Fetched; PREFETCH],
}

impl Uniforms {
    fn next_fetch(&self) -> u32 {
        self.address.wrapping_add(4 * PREFETCH as u32)
    }
}

impl Thread<'_> {
    pub(super) fn restart_uniforms(&mut self, shared: &mut Shared, address: u32) {
        self.uniforms.address = address.wrapping_sub(4 * PREFETCH as u32);
        let costs = &shared.bus.costs;
        self.uniforms.queue[PREFETCH - 1].ready =
            ticks(self.time) + costs.uniform_restart - costs.uniform_word;
        for _ in 0..PREFETCH {
            self.advance_uniforms(shared);
        }
    }

    /// Fetching beyond an allocation is harmless; only reading there stops a run.
    #[inline]
    fn advance_uniforms(&mut self, shared: &mut Shared) {
        let (address, now) = (self.uniforms.next_fetch(), ticks(self.time));
        let [_, last] = self.uniforms.queue;
        let paced = last.ready.max(now) + shared.bus.costs.uniform_word;
        let line = shared
            .caches
            .uniform_line(&mut shared.bus, self.slice(), address, now);
        let word = word_in_line(address);
        let fetched = Fetched {
            value: line.content.words[word],
            written: line.content.written >> word & 1 == 1,
            ready: paced.max(line.ready),
        };
        self.uniforms.queue = [last, fetched];
        self.uniforms.address = self.uniforms.address.wrapping_add(4);
    }

    pub(super) fn await_uniform(&mut self, shared: &mut Shared) {
        self.wait(shared, Cause::Uniforms, self.uniforms.queue[0].ready);
    }

    /// Whether a read now would go on to L2, which all QPUs share.
    pub(super) fn next_uniform_misses(&self, shared: &Shared) -> bool {
        shared.caches.slices[self.slice()]
            .uniforms
            .find(self.uniforms.next_fetch())
            .is_none()
    }

    /// The next uniform, and whether it was written.
    pub(super) fn read_uniform(&mut self, shared: &mut Shared) -> Checked<(u32, bool)> {
        let message = "a uniform is read within 2 words of a unif_addr write";
        shared.judge.require(
            self.issued >= self.windows.uniform_address,
            StopKind::Restriction(7),
            message,
        )?;
        let (address, [fetched, _]) = (self.uniforms.address, self.uniforms.queue);
        shared.check_cached_read("the uniform", address)?;
        self.note(Event::Input, &[address]);
        self.advance_uniforms(shared);
        Ok((fetched.value, fetched.written))
    }
}

impl Shared<'_> {
    /// Checks one word that a program reads through the caches.
    #[inline]
    pub(super) fn check_cached_read(&mut self, what: &str, address: u32) -> Checked {
        if self.bus.memory.check(address, 1).is_err() {
            // Outside programs read ahead past their buffers, which harms nothing.
            let message = format_args!("{what} at {address:#010x} is outside every allocation");
            self.judge.object(StopKind::OutOfBounds, message)?;
        }
        if self.bus.memory.stored(address) >> word_in_line(address) & 1 == 1 {
            let message = format_args!(
                "{what} at {address:#010x} was stored by DMA in this run, so a cache may hold the old value"
            );
            self.judge.object(StopKind::Restriction(26), message)?;
        }
        Ok(())
    }
}
