//! One program on one QPU: its state, its instruction fetch and its fast path.

use super::control::Flow;
use super::fragment::Pixels;
use super::hazards::Windows;
use super::io::VpmPort;
use super::tmu::TmuQueues;
use super::uniforms::Uniforms;
use super::{Shared, Turn};
use crate::gpu::isa::{
    self, CodeId, CodeLine, CodeStore, RegisterFile, RegisterSet, WORDS_PER_LINE,
};
use crate::gpu::locks::{Clock, Moment};
use crate::gpu::memory::LINE_BYTES;
use crate::gpu::report::Cause;
use crate::gpu::stop::Checked;
use crate::gpu::timing::{CLOCKS_PER_SLOT, ticks, whole_slots};
use crate::gpu::{Location, Program, QPUS_PER_SLICE, Stalls, StopKind, Trace, WordProfile};

/// How many slots a program may run ahead of the others on cache hits. It may then hit a line
/// that one of them was about to evict, so it stays in step while its slice is evicting code.
const RUN_AHEAD: u64 = 1024;
/// No line starts at this address.
const NO_LINE: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Running,
    Blocked,
    Ended,
}

/// Tags that keep the events of a trace apart.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Start,
    Stall,
    Branch,
    Lock,
    Input,
    Output,
    End,
}

pub(super) struct Thread<'a> {
    pub(super) file: &'a mut RegisterFile,
    pub(super) qpu: usize,
    pub(super) state: State,
    /// The slot in which the next word can issue.
    pub(super) time: u64,
    /// Words executed so far.
    pub(super) issued: u64,
    pub(super) pc: u32,
    entry: u32,
    start: u64,
    line_address: u32,
    line: CodeId,
    /// What the last word wrote.
    pub(super) fresh: RegisterSet,
    pub(super) flow: Flow,
    pub(super) windows: Windows,
    pub(super) uniforms: Uniforms,
    pub(super) tmus: TmuQueues,
    pub(super) vpm: VpmPort,
    pub(super) pixels: Pixels,
    pub(super) clock: Clock,
    /// The next word has its mutex or semaphore already.
    pub(super) lock_passed: bool,
    /// The last use of memory or the VPM.
    pub(super) last_work: Option<Moment>,
    pub(super) stalls: Stalls,
    pub(super) trace: Option<Trace>,
}

impl<'a> Thread<'a> {
    /// A QPU that has no program yet.
    pub(super) fn idle(
        shared: &Shared,
        file: &'a mut RegisterFile,
        qpu: usize,
        request: usize,
    ) -> Self {
        Self {
            file,
            qpu,
            state: State::Ended,
            time: shared.start,
            issued: 0,
            pc: 0,
            entry: 0,
            start: shared.start,
            line_address: NO_LINE,
            line: CodeId::default(),
            fresh: 0,
            flow: Flow::new(),
            windows: Windows::default(),
            uniforms: Uniforms::default(),
            tmus: TmuQueues::default(),
            vpm: VpmPort::default(),
            pixels: Pixels::default(),
            clock: Clock::new(request),
            lock_passed: false,
            last_work: None,
            stalls: Stalls::default(),
            trace: None,
        }
    }

    pub(super) fn begin(&mut self, shared: &mut Shared, program: Program, slot: u64) {
        self.file.begin_thread();
        (self.state, self.time) = (State::Running, slot);
        (self.pc, self.entry) = (program.code, program.code);
        self.trace = shared.config.trace.then(Trace::default);
        self.note(Event::Start, &[program.uniforms]);
        self.restart_uniforms(shared, program.uniforms);
    }

    /// Runs until the turn is over, a lock blocks or frees somebody, or the program ends.
    pub(super) fn take_turn(
        &mut self,
        shared: &mut Shared,
        code: &mut CodeStore,
        turn: Turn,
    ) -> Checked {
        loop {
            if self.pc & !(LINE_BYTES - 1) != self.line_address
                && !self.fetch(shared, code, turn)?
            {
                return Ok(());
            }
            if self.time >= turn.until {
                return Ok(());
            }
            let line = code.line(self.line);
            if !self.run_span(shared, line, turn) && !self.step(shared, line, turn)? {
                return Ok(());
            }
        }
    }

    /// Moves to the line of the program counter. False if others must catch up first.
    #[inline]
    fn fetch(&mut self, shared: &mut Shared, code: &mut CodeStore, turn: Turn) -> Checked<bool> {
        let (slice, now) = (&shared.caches.slices[self.slice()], ticks(self.time));
        let found = slice.instructions.find(self.pc);
        if self.time >= turn.shared_until {
            let is_evicting = slice
                .last_eviction
                .is_some_and(|then| now < then + ticks(2 * RUN_AHEAD));
            if found.is_none() || is_evicting || self.time >= turn.shared_until + RUN_AHEAD {
                return Ok(false);
            }
        }
        if found.is_none() || self.issued == 0 {
            self.check_code_address(shared, 0)?;
        }
        let place = found.unwrap_or_else(|| {
            shared
                .caches
                .fill_code(&mut shared.bus, code, self.slice(), self.pc, now)
        });
        let entry = *shared.caches.slices[self.slice()]
            .instructions
            .touch(place, now);
        (self.line_address, self.line) = (self.pc & !(LINE_BYTES - 1), entry.content);
        self.wait(shared, Cause::InstructionCache, entry.ready);
        Ok(true)
    }

    pub(super) fn check_code_address(&self, shared: &mut Shared, word: u64) -> Checked {
        shared.bus.memory.check(self.pc, 2).map_err(|_| {
            shared.judge.here = self.location(word);
            shared.judge.fatal(
                StopKind::OutOfBounds,
                "the program counter is outside every allocation",
            )
        })
    }

    /// The fast path: plain words whose registers are all written. False if there are none here.
    #[inline]
    fn run_span(&mut self, shared: &mut Shared, line: &CodeLine, turn: Turn) -> bool {
        let first = self.index_in_line();
        let span = &line.spans[first];
        let is_doubtful = (span.touches & self.file.incomplete) | (span.settled & self.fresh) != 0;
        if span.words == 0 || is_doubtful || self.issued < self.windows.watch_until {
            return false;
        }
        let count = (span.words as u64)
            .min(self.flow.next_change - self.issued)
            .min(turn.until - self.time) as usize;
        isa::execute(self.file, line.micros(first, count));
        self.fresh = line.spans[first + count - 1].writes;
        self.retire(shared, line, count);
        true
    }

    /// Moves past `count` executed words.
    #[inline]
    pub(super) fn retire(&mut self, shared: &mut Shared, line: &CodeLine, count: usize) {
        if shared.config.profile {
            self.profile_words(shared, line, count);
        }
        self.time += count as u64;
        self.issued += count as u64;
        self.pc = self.pc.wrapping_add(8 * count as u32);
        if self.issued == self.flow.next_change {
            self.pc = self.flow.take_jump();
        }
    }

    /// Stalls until a tick, if it is still ahead.
    #[inline]
    pub(super) fn wait(&mut self, shared: &mut Shared, cause: Cause, until: u64) {
        if until > ticks(self.time) {
            self.stall(shared, cause, whole_slots(until) - self.time);
        }
    }

    fn stall(&mut self, shared: &mut Shared, cause: Cause, slots: u64) {
        self.time += slots;
        self.stalls.charge(cause, slots);
        self.note(Event::Stall, &[cause as u32]);
        match cause {
            Cause::Load => shared.bus.counters.load_stall_clocks += slots * CLOCKS_PER_SLOT,
            Cause::Store => shared.bus.counters.store_stall_clocks += slots * CLOCKS_PER_SLOT,
            _ => {}
        }
        if shared.config.profile {
            self.profile(shared)[self.index_in_line()]
                .stalls
                .charge(cause, slots);
        }
    }

    /// Adds an event to the trace, with its slot and address.
    #[inline]
    pub(super) fn note(&mut self, event: Event, values: &[u32]) {
        if let Some(trace) = &mut self.trace {
            trace.absorb(&[
                self.time - self.start,
                (event as u64) << 32 | u64::from(self.pc),
            ]);
            values
                .iter()
                .for_each(|&value| trace.absorb(&[value.into()]));
        }
    }

    fn profile<'s>(&self, shared: &'s mut Shared) -> &'s mut [WordProfile; WORDS_PER_LINE] {
        shared
            .observer
            .line(self.entry, self.line_address, self.line)
    }

    #[inline(never)]
    fn profile_words(&self, shared: &mut Shared, line: &CodeLine, count: usize) {
        let words = self
            .profile(shared)
            .iter_mut()
            .zip(&*line.words)
            .skip(self.index_in_line());
        for ((profile, word), index) in words.take(count).zip(self.index()..) {
            (profile.program, profile.index, profile.word) = (self.entry, index, word.bits);
            profile.executions += 1;
            profile.add_ops += u64::from(word.pipes[0].is_live());
            profile.mul_ops += u64::from(word.pipes[1].is_live());
        }
    }

    /// Points the judge at the next word.
    pub(super) fn locate(&self, shared: &mut Shared, code: &CodeStore) {
        let word = if self.pc & !(LINE_BYTES - 1) == self.line_address {
            code.line(self.line).words[self.index_in_line()].bits
        } else {
            let halves = &shared.bus.memory.line(self.pc).words[2 * self.index_in_line()..];
            u64::from(halves[1]) << 32 | u64::from(halves[0])
        };
        shared.judge.here = self.location(word);
    }

    pub(super) fn location(&self, word: u64) -> Location {
        Location {
            qpu: self.qpu,
            program: self.clock.program,
            address: self.pc,
            index: self.index(),
            word,
        }
    }

    pub(super) fn slice(&self) -> usize {
        self.qpu / QPUS_PER_SLICE
    }

    pub(super) fn index_in_line(&self) -> usize {
        self.pc as usize / 8 % WORDS_PER_LINE
    }

    fn index(&self) -> i64 {
        (i64::from(self.pc) - i64::from(self.entry)) / 8
    }
}
