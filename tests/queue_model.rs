//! The dispatch's queue under the schedules that shuttle explores, with a mock for the GPU.
//!
//! Shuttle reports a deadlock when all threads sleep, and its timeouts never fire. So a lost
//! wake-up fails here even where a real clock would hide it.
#![cfg(target_arch = "x86_64")]

#[path = "../src/dispatch/queue/mod.rs"]
mod queue;

use std::future::poll_fn;
use std::sync::{Arc, Mutex as PlainMutex};
use std::task::{Poll, Wake, Waker};
use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::atomic::{AtomicBool, Ordering::SeqCst};
use shuttle::{Config, Runner, future, sync, thread};

use self::queue::{Leader, Next, Queue, Returned, Ticket};

const SCHEDULES: usize = 2000;
const STAGES: usize = 3;
/// The pieces that a batch holds.
const ROOM: usize = 2;
/// The turns that a slow batch or a borrowed stage takes.
const LONG_TURNS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Quick(u8),
    Slow,
    Borrowed,
}

struct Call {
    kind: Kind,
    left: usize,
    _alive: Arc<()>,
}

#[derive(Default)]
struct Stage {
    /// What it holds, and the launches left.
    content: Option<(Kind, usize)>,
}

#[derive(Default)]
struct Mock {
    is_leading: AtomicBool,
    turns: PlainMutex<Vec<Kind>>,
}

impl Mock {
    /// The atomics let shuttle switch threads in between.
    fn exclusively(&self) {
        assert!(!self.is_leading.swap(true, SeqCst), "two leaders");
        self.is_leading.store(false, SeqCst);
    }
}

impl Leader for Mock {
    type Stage = Stage;
    type Call = Call;
    /// The pieces of each call.
    type Batch = Vec<usize>;
    type Fault = ();

    fn is_same_kind(a: &Call, b: &Call) -> bool {
        a.kind == b.kind
    }

    fn is_slow(call: &Call) -> bool {
        call.kind == Kind::Slow
    }

    fn fill(&self, stage: &mut Stage, calls: &mut [Call]) -> Vec<usize> {
        self.exclusively();
        let (kind, mut room) = (calls[0].kind, ROOM);
        assert!(calls.iter().all(|call| call.kind == kind && call.left > 0));
        assert_eq!(stage.content.replace((kind, LONG_TURNS)), None);
        let share = |call: &Call| {
            let pieces = call.left.min(room);
            room -= pieces;
            pieces
        };
        calls.iter().map(share).collect()
    }

    fn launch(
        &self,
        stage: &mut Stage,
        to_the_end: bool,
        on_start: &dyn Fn(),
    ) -> Option<Result<(), ()>> {
        let (kind, left) = stage.content.as_mut().unwrap();
        self.turns.lock().unwrap().push(*kind);
        // Some launches fail before they start.
        if *kind != Kind::Quick(1) {
            on_start();
        }
        self.exclusively();
        *left = if to_the_end { 0 } else { *left - 1 };
        (*left == 0).then_some(Ok(()))
    }

    fn drain(
        &self,
        stage: &mut Stage,
        calls: &mut [Call],
        batch: Vec<usize>,
        _: Result<(), ()>,
    ) -> Vec<Next> {
        self.exclusively();
        assert_eq!(stage.content.take(), Some((calls[0].kind, 0)));
        let next = |(call, pieces): (&mut Call, usize)| {
            call.left -= pieces;
            match (pieces, call.left) {
                (0, _) => Next::Front,
                (_, 0) => Next::Return,
                _ => Next::Back,
            }
        };
        calls.iter_mut().zip(batch).map(next).collect()
    }

    fn run_on_cpu(&self, call: &mut Call) {
        assert_ne!(std::mem::take(&mut call.left), 0, "a call was done twice");
    }
}

/// A queue, used as the dispatch uses it.
struct Rig {
    queue: Queue<Mock>,
    mock: Mock,
    alive: Arc<()>,
}

impl Rig {
    fn new() -> Arc<Self> {
        let queue = Queue::new();
        let pool = (1..STAGES).map(|_| Stage::default()).collect();
        queue.supply(Stage::default(), pool);
        Arc::new(Self {
            queue,
            mock: Mock::default(),
            alive: Arc::new(()),
        })
    }

    fn call(&self, kind: Kind, left: usize) -> Call {
        let _alive = Arc::clone(&self.alive);
        Call { kind, left, _alive }
    }

    /// `None` if the queue is closed.
    fn submit(&self, kind: Kind, pieces: usize) -> Option<Ticket> {
        self.queue.submit(self.call(kind, pieces)).ok()
    }

    fn submit_any(&self) -> Option<Ticket> {
        let kind = [Kind::Quick(0), Kind::Quick(1), Kind::Slow][below(3)];
        self.submit(kind, 1 + below(2 * ROOM))
    }

    /// A non-blocking call, for either processor.
    fn start(&self) -> Option<Ticket> {
        let ticket = match below(4) {
            0 => self.queue.submit_for_cpu(self.call(Kind::Quick(0), 1)).ok(),
            _ => self.submit_any(),
        };
        self.queue.call_worker();
        ticket
    }

    fn wait(&self, ticket: Ticket) {
        assert_done(self.queue.wait(ticket, &self.mock));
    }

    fn await_ticket(&self, ticket: Ticket) {
        assert_done(future::block_on(poll_fn(|context| {
            let returned = self.queue.poll(ticket, context.waker());
            returned.map_or(Poll::Pending, Poll::Ready)
        })));
    }

    /// A long blocking call, with a second stage if it gets one.
    fn borrow(&self, has_worker: bool) -> Option<()> {
        let mut tickets = vec![self.launch(self.queue.borrow_stage(&self.mock)?)];
        if has_worker {
            self.queue.hand_over();
        }
        tickets.extend(self.queue.try_borrow_stage().map(|s| self.launch(s)));
        for (index, ticket) in tickets.into_iter().enumerate() {
            let mut stage = self.reclaim(ticket);
            if index == 0 && !self.queue.is_stage_wanted() {
                stage = self.reclaim(self.launch(stage));
            }
            self.queue.give_back(stage);
        }
        Some(())
    }

    fn launch(&self, mut stage: Stage) -> Ticket {
        assert_eq!(stage.content.replace((Kind::Borrowed, LONG_TURNS)), None);
        self.queue.submit_stage(stage)
    }

    fn reclaim(&self, ticket: Ticket) -> Stage {
        let Returned::Stage(mut stage, Ok(())) = self.queue.wait(ticket, &self.mock) else {
            panic!("a stage's ticket brings a stage");
        };
        assert_eq!(stage.content.take(), Some((Kind::Borrowed, 0)));
        stage
    }

    fn act_without_worker(&self) {
        match below(3) {
            0 => self.borrow(false),
            1 => self.submit_any().map(|ticket| self.queue.abandon(ticket)),
            _ => self.submit_any().map(|ticket| self.wait(ticket)),
        };
    }

    fn act(&self) {
        match below(6) {
            0 => self.borrow(true),
            1 => self.start().map(|ticket| self.wait(ticket)),
            2 => self.start().map(|ticket| {
                if !self.queue.is_ready(ticket) {
                    assert!(self.queue.poll(ticket, Waker::noop()).is_none_or(is_done));
                }
                self.queue.abandon(ticket);
            }),
            3 => self.submit_any().map(|ticket| self.wait(ticket)),
            _ => self.start().map(|ticket| self.await_ticket(ticket)),
        };
    }

    fn spawn(self: &Arc<Self>, work: fn(&Self)) -> thread::JoinHandle<()> {
        let rig = Arc::clone(self);
        thread::spawn(move || work(&rig))
    }

    fn spawn_worker(self: &Arc<Self>) -> thread::JoinHandle<()> {
        self.spawn(|rig| while rig.queue.work(&rig.mock) {})
    }

    fn close(&self) {
        let stages = self.queue.close(&self.mock, Duration::MAX);
        assert_eq!(stages.len(), STAGES, "a stage is lost");
        assert!(stages.iter().all(|stage| stage.content.is_none()));
        assert!(self.submit(Kind::Slow, 1).is_none() && self.borrow(false).is_none());
    }

    fn assert_no_call_is_left(&self) {
        assert!(self.queue.is_idle());
        assert_eq!(Arc::strong_count(&self.alive), 1);
    }

    /// Plays the worker until the ticket is ready, and returns the turns that it took.
    fn turns_until(&self, ticket: Ticket) -> Vec<Kind> {
        self.mock.turns.lock().unwrap().clear();
        while !self.queue.is_ready(ticket) {
            self.queue.work(&self.mock);
        }
        self.mock.turns.lock().unwrap().clone()
    }
}

fn is_done(returned: Returned<Mock>) -> bool {
    matches!(returned, Returned::Call(Call { left: 0, .. }))
}

fn assert_done(returned: Returned<Mock>) {
    assert!(is_done(returned));
}

fn below(limit: usize) -> usize {
    thread_rng().gen_range(0..limit)
}

fn join(threads: impl IntoIterator<Item = thread::JoinHandle<()>>) {
    (threads.into_iter()).for_each(|thread| thread.join().unwrap());
}

/// Uniformly random schedules, and those that starve some thread for long.
fn explore(scenario: fn()) {
    Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), Config::new()).run(scenario);
    Runner::new(PctScheduler::new_from_seed(2, 4, SCHEDULES), Config::new()).run(scenario);
}

fn once(scenario: fn()) {
    Runner::new(RandomScheduler::new_from_seed(1, 1), Config::new()).run(scenario);
}

#[test]
fn blocking_calls_need_no_worker() {
    explore(|| {
        let rig = Rig::new();
        join([(); 4].map(|()| rig.spawn(|rig| (0..2).for_each(|_| rig.act_without_worker()))));
        rig.close();
        rig.assert_no_call_is_left();
    });
}

#[test]
fn every_call_returns_beside_the_worker() {
    explore(|| {
        let rig = Rig::new();
        let worker = rig.spawn_worker();
        join([(); 3].map(|()| rig.spawn(|rig| (0..2).for_each(|_| rig.act()))));
        rig.close();
        join([worker]);
        rig.assert_no_call_is_left();
    });
}

#[test]
fn closing_strands_nobody() {
    explore(|| {
        let rig = Rig::new();
        let worker = rig.spawn_worker();
        let callers = [(); 3].map(|()| rig.spawn(|rig| (0..2).for_each(|_| rig.act())));
        let closer = rig.spawn(|rig| {
            rig.act();
            rig.close();
        });
        join(callers.into_iter().chain([closer, worker]));
        rig.assert_no_call_is_left();
    });
}

#[test]
fn a_waker_may_make_a_long_call_beside_others() {
    struct Borrower(Arc<Rig>);

    impl Wake for Borrower {
        fn wake(self: Arc<Self>) {
            self.0.borrow(false);
        }
    }

    explore(|| {
        let rig = Rig::new();
        let (worker, other) = (rig.spawn_worker(), rig.spawn(|rig| _ = rig.borrow(true)));
        let (ticket, waker) = (rig.start().unwrap(), Arc::new(Borrower(Arc::clone(&rig))));
        match rig.queue.poll(ticket, &waker.into()) {
            Some(returned) => assert_done(returned),
            None => rig.wait(ticket),
        }
        join([other]);
        rig.close();
        join([worker]);
    });
}

#[test]
fn long_calls_of_one_kind_do_not_hold_up_another() {
    once(|| {
        let rig = Rig::new();
        (0..3).for_each(|_| _ = rig.submit(Kind::Quick(0), 100));
        let short = rig.submit(Kind::Quick(1), 1).unwrap();
        assert_eq!(rig.turns_until(short), [Kind::Quick(0), Kind::Quick(1)]);
    });
}

#[test]
fn quick_calls_and_long_work_alternate() {
    once(|| {
        let rig = Rig::new();
        let borrowed = rig.launch(rig.queue.try_borrow_stage().unwrap());
        let slow = rig.submit(Kind::Slow, 2 * ROOM).unwrap();
        let quick = rig.submit(Kind::Quick(0), 100).unwrap();
        let turns = rig.turns_until(slow);
        assert_eq!(turns.len(), 2 * 3 * LONG_TURNS);
        for pair in turns.chunks(2) {
            assert!(pair[0] == Kind::Quick(0) && pair[1] != pair[0], "{turns:?}");
        }
        assert!(rig.queue.is_ready(borrowed) && !rig.queue.is_ready(quick));
    });
}

#[test]
fn the_gpus_work_does_not_hold_up_the_cpus() {
    once(|| {
        let rig = Rig::new();
        rig.submit(Kind::Quick(0), 100);
        let for_cpu = [(); 2].map(|()| rig.queue.submit_for_cpu(rig.call(Kind::Slow, 1)).ok());
        assert_eq!(rig.turns_until(for_cpu[1].unwrap()), [Kind::Quick(0)]);
    });
}
