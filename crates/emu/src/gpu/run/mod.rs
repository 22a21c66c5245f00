//! One run: the scheduler, and what the programs share.
//!
//! Each program keeps its own time. The one furthest behind runs, and may run ahead of the others
//! over words that touch nothing shared, so that shared units still see their requests in order.

mod control;
mod flips;
mod fragment;
mod hazards;
mod io;
mod render;
mod step;
mod thread;
mod tmu;
mod uniforms;
mod written;

use super::dma::Dma;
use super::fetch::{Bus, Caches};
use super::history::MemoryHistory;
use super::isa::{CodeStore, RegisterFile};
use super::locks::{Clock, Locks};
use super::observe::Observer;
use super::stop::{Checked, Judge, StopKind};
use super::timing::{CLOCKS_PER_SLOT, Costs, Queue};
use super::vpm::Vpm;
use super::{
    BitFlip, Config, Counters, Gpu, Program, QPUS, QPUS_PER_SLICE, Report, SLICES, Stalls,
};
use thread::{State, Thread};

pub(super) use render::render;

/// Slots between two runs: enough for every shared unit to fall idle.
const PAUSE: u64 = 1 << 16;

/// What the programs of a run share.
struct Shared<'a> {
    config: Config,
    bus: Bus<'a>,
    caches: &'a mut Caches,
    vpm: &'a mut Vpm,
    vpm_port: Queue,
    tile_port: Queue,
    dma: Box<Dma>,
    locks: &'a mut Locks,
    judge: Judge,
    observer: &'a mut Observer,
    /// The slot at which the run started.
    start: u64,
    /// The slot from which it counts as hung.
    deadline: u64,
    /// Those still to come, the earliest last.
    flips: Vec<BitFlip>,
    /// Of the programs that have been accounted for.
    instructions: u64,
    stalls: Stalls,
    interrupts: u32,
    /// The slot of the first interrupt, and what its program knew then.
    first_interrupt: Option<(u64, Clock)>,
}

/// How far the running program may go.
#[derive(Clone, Copy)]
struct Turn {
    /// From this slot on, another program comes first at shared units.
    shared_until: u64,
    /// No word issues from this slot on.
    until: u64,
}

pub(super) fn run(gpu: &mut Gpu, programs: &[Program]) -> Checked<Report> {
    let seats = Vec::from_iter(0..programs.len());
    run_on(gpu, &seats, |shared, code, threads| {
        for (thread, &program) in threads.iter_mut().zip(programs) {
            thread.file.used = true;
            thread.begin(shared, program, shared.start);
        }
        while next_turn(shared, code, threads)?.is_some() {}
        check_end(shared, code, threads)
    })
}

/// Lets `work` use one idle QPU for each seat, and reports on it.
fn run_on(
    gpu: &mut Gpu,
    seats: &[usize],
    work: impl FnOnce(&mut Shared, &mut CodeStore, &mut Vec<Thread>) -> Checked,
) -> Checked<Report> {
    let mut flips = std::mem::take(&mut gpu.flips);
    flips::prepare(&mut flips, seats.len(), &gpu.memory)?;
    // Warm caches would make the choice of QPUs show in the timing.
    if gpu.caches.begin_run() {
        gpu.placement += 1;
        if !gpu.observer.is_profiling() {
            gpu.code.trim();
        }
    }
    gpu.memory.begin_run();
    gpu.vpm.begin_run();
    gpu.locks.begin_run();
    let mut shared = Shared {
        config: gpu.config,
        bus: Bus {
            memory: &mut gpu.memory,
            history: MemoryHistory::default(),
            costs: Costs::new(&gpu.config),
            counters: Counters::default(),
        },
        caches: &mut gpu.caches,
        vpm: &mut gpu.vpm,
        vpm_port: Queue::default(),
        tile_port: Queue::default(),
        dma: Box::default(),
        locks: &mut gpu.locks,
        judge: Judge::new(gpu.config.lenient),
        observer: &mut gpu.observer,
        start: gpu.now,
        deadline: gpu.now.saturating_add(gpu.config.slot_budget),
        flips,
        instructions: 0,
        stalls: Stalls::default(),
        interrupts: 0,
        first_interrupt: None,
    };
    let mut threads = idle_threads(&shared, &mut gpu.files, seats, gpu.placement);
    let outcome = work(&mut shared, &mut gpu.code, &mut threads);
    gpu.now = end_of(&threads) + PAUSE;
    gpu.history = std::mem::take(&mut shared.bus.history);
    outcome?;
    Ok(report(shared, &threads))
}

/// The QPU for a seat. Slices and the two QPUs of a pair are alike in the timing model, so
/// exchanging them exposes a program that relies on `qpu_num` and changes nothing else.
fn place(seat: usize, placement: usize) -> usize {
    let slice = (seat / QPUS_PER_SLICE + placement) % SLICES;
    slice * QPUS_PER_SLICE + ((seat % QPUS_PER_SLICE) ^ (placement % 2))
}

fn idle_threads<'a>(
    shared: &Shared,
    files: &'a mut [RegisterFile],
    seats: &[usize],
    placement: usize,
) -> Vec<Thread<'a>> {
    let mut files: Vec<_> = files.iter_mut().map(Some).collect();
    let idle = |(request, &seat)| {
        let qpu = place(seat, placement);
        let file = files[qpu].take().expect("each seat has a QPU of its own");
        Thread::idle(shared, file, qpu, request)
    };
    seats.iter().enumerate().map(idle).collect()
}

fn end_of(threads: &[Thread]) -> u64 {
    threads.iter().map(|thread| thread.time).max().unwrap_or(0)
}

/// Gives the program that is furthest behind its turn, and tells which that was.
#[inline]
fn next_turn(
    shared: &mut Shared,
    code: &mut CodeStore,
    threads: &mut [Thread],
) -> Checked<Option<usize>> {
    let Some((next, shared_until)) = pick(threads) else {
        return Ok(None);
    };
    let (now, start, deadline) = (threads[next].time, shared.start, shared.deadline);
    while let Some(flip) = shared.flips.pop_if(|flip| flip.slot <= now - start) {
        flips::apply(flip, shared, threads);
    }
    if now >= deadline {
        threads[next].locate(shared, code);
        let slots = deadline - start;
        let message = format_args!("still running after {slots} slots");
        return Err(shared.judge.fatal(StopKind::Hang, message));
    }
    let until = shared.flips.last().map_or(deadline, |flip| {
        deadline.min(start.saturating_add(flip.slot))
    });
    let turn = Turn {
        shared_until,
        until,
    };
    threads[next].take_turn(shared, code, turn)?;
    while let Some(place) = shared.locks.next_to_wake() {
        // The turn ended with the releasing word, and a hand-over takes no slot of its own.
        let now = threads[next].time - 1;
        let (program, op) = shared.locks.waiting.remove(place);
        threads[program].wake(shared, op, now);
    }
    Ok(Some(next))
}

/// The running program that is furthest behind, and the slot from which another one is.
fn pick(threads: &[Thread]) -> Option<(usize, u64)> {
    const PLACES: u64 = 16;
    let (mut first, mut second) = (u64::MAX, u64::MAX);
    for (thread, program) in threads.iter().zip(0..) {
        let key = if thread.state == State::Running {
            thread.time * PLACES + program
        } else {
            u64::MAX
        };
        second = second.min(first.max(key));
        first = first.min(key);
    }
    let wins_ties = first % PLACES < second % PLACES;
    (first != u64::MAX).then_some((
        (first % PLACES) as usize,
        second / PLACES + u64::from(wins_ties),
    ))
}

fn check_end(shared: &mut Shared, code: &CodeStore, threads: &[Thread]) -> Checked {
    if let Some(&(last, _)) = shared.locks.waiting.last() {
        threads[last].locate(shared, code);
        let waits = shared
            .locks
            .waiting
            .iter()
            .map(|(program, op)| format!("program {program} waits to {op}"));
        return Err(shared
            .judge
            .fatal(StopKind::Deadlock, waits.collect::<Vec<_>>().join("; ")));
    }
    match shared.locks.raised_semaphore() {
        Some((number, count)) => {
            let message = format_args!("the run ends with semaphore {number} at {count}");
            shared.judge.object(StopKind::Restriction(28), message)
        }
        None => Ok(()),
    }
}

impl Shared<'_> {
    /// Adds a program that has ended to the totals and the trace.
    fn account_for(&mut self, thread: &Thread) {
        self.instructions += thread.issued;
        self.stalls += thread.stalls;
        if let Some(trace) = thread.trace {
            self.observer.trace.append(trace);
        }
    }
}

fn report(mut shared: Shared, threads: &[Thread]) -> Report {
    let slots = end_of(threads) - shared.start;
    threads.iter().for_each(|thread| shared.account_for(thread));
    let (instructions, stalls) = (shared.instructions, shared.stalls);
    let mut counters = shared.bus.counters;
    counters.executing_clocks = instructions * CLOCKS_PER_SLOT;
    counters.idle_clocks = (QPUS as u64 * slots - instructions - stalls.total()) * CLOCKS_PER_SLOT;
    counters.tmu_stall_clocks = stalls.tmu * CLOCKS_PER_SLOT;
    counters.instruction_hits = instructions - counters.instruction_misses;
    let mut work = threads.iter().filter_map(|thread| thread.last_work);
    Report {
        slots,
        instructions,
        interrupts: shared.interrupts,
        first_interrupt: shared.first_interrupt.map(|(slot, _)| slot),
        early_interrupt: shared
            .first_interrupt
            .is_some_and(|(_, clock)| work.any(|moment| !clock.is_after(moment))),
        qpus: threads.iter().map(|thread| thread.qpu).collect(),
        stalls,
        counters,
        waived: shared.judge.waived,
        unwiped: Vec::new(),
    }
}
