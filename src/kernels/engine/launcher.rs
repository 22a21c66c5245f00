//! Loads kernels, numbers launches and keeps their totals.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use once_cell::race::OnceBox;

use super::counting::Counting;
use super::exit::{self, Exit};
use super::stage::Launch;
use super::{Guest, Kernel, Stage, empty, lock};
use crate::error::{Error, Result};
use crate::logging::Deferral;
use crate::process::Origin;
use crate::v3d::{self, Buffer, BusAddress, Counter, Gpu, Job, Program};

/// Starting every kernel here in the instruction cache makes its timing the same wherever it is.
const CODE_ALIGNMENT: usize = 1024;
const CLOCKS_PER_SLOT: f64 = 4.0;
const DEFAULT_CLOCK_HZ: u32 = 250_000_000;
/// Launch numbers stay below this, so that no completion word comes out as zero.
const LAUNCH_NUMBERS: u32 = 4096;

/// The GPU itself, without the stages.
pub(crate) struct Launcher {
    origin: Origin,
    /// `None` once closed.
    state: Mutex<Option<State>>,
    is_closed: AtomicBool,
    poison: OnceBox<Error>,
    launches: AtomicU64,
    nanoseconds: AtomicU64,
}

struct State {
    gpu: Gpu,
    /// At the highest clock, so that the host never sleeps too long.
    seconds_per_slot: f64,
    code: Buffer,
    code_used: usize,
    loaded: Vec<(&'static Kernel, BusAddress)>,
    counting: Counting,
    exit_buffer: Buffer,
    number: u32,
}

impl Launcher {
    /// Holds all kernels of AES and RSA at once.
    pub(crate) const CODE_MEMORY: usize = 188 << 10;
    pub(super) const MEMORY: usize = Self::CODE_MEMORY + exit::MEMORY;

    pub(super) fn new(gpu: Gpu) -> Result<Self> {
        let clock_hz = gpu.describe()?.max_clock_hz.unwrap_or(DEFAULT_CLOCK_HZ);
        let state = State {
            seconds_per_slot: CLOCKS_PER_SLOT / f64::from(clock_hz.max(DEFAULT_CLOCK_HZ)),
            code: gpu.allocate(Self::CODE_MEMORY)?,
            code_used: 0,
            loaded: Vec::new(),
            counting: Counting::default(),
            exit_buffer: gpu.allocate(exit::MEMORY)?,
            number: 0,
            gpu,
        };
        Ok(Self {
            origin: Origin::here(),
            is_closed: AtomicBool::new(false),
            poison: OnceBox::new(),
            state: Mutex::new(Some(state)),
            launches: AtomicU64::new(0),
            nanoseconds: AtomicU64::new(0),
        })
    }

    /// Fails in a forked child, which must not touch any of the locks.
    pub(super) fn check_origin(&self) -> Result<()> {
        match self.origin.is_forked() {
            true => Err(v3d::Error::Forked.into()),
            false => Ok(()),
        }
    }

    /// The failure of a job that may have been left running.
    pub(crate) fn poison(&self) -> Option<&Error> {
        self.poison.get()
    }

    /// How many launches have ended, and how long they took. Self-tests are left out.
    pub(crate) fn totals(&self) -> (u64, Duration) {
        let time = Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed));
        (self.launches.load(Ordering::Relaxed), time)
    }

    /// Lends the GPU, between two launches.
    pub(crate) fn with_gpu<T>(
        &self,
        action: impl FnOnce(&Gpu) -> Result<T, v3d::Error>,
    ) -> Result<T> {
        self.with_state(|state| Ok(action(&state.gpu)?))
    }

    /// Starts the hardware's counters, and returns what `stop_counting` needs.
    pub(crate) fn start_counting(&self) -> Result<Vec<Counter>> {
        self.with_state(|state| Ok(state.counting.begin(&state.gpu)?))
    }

    pub(crate) fn stop_counting(&self, start: &[Counter]) -> Result<Vec<Counter>> {
        self.with_state(|state| Ok(state.counting.end(&state.gpu, start)?))
    }

    fn with_state<T>(&self, action: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        self.check_origin()?;
        if self.is_closed.load(Ordering::SeqCst) {
            return Err(v3d::Error::Closed.into());
        }
        let _deferral = Deferral::new();
        action(lock(&self.state).as_mut().ok_or(v3d::Error::Closed)?)
    }

    pub(super) fn close(&self, patience: Duration) {
        self.is_closed.store(true, Ordering::SeqCst);
        empty(&self.state, patience);
    }

    pub(super) fn launch(
        &self,
        launch: &Launch,
        stage: &mut Stage,
        is_self_test: bool,
        on_start: &dyn Fn(),
    ) -> Result<()> {
        let time = self.with_state(|state| {
            let time = state.launch(launch, stage, is_self_test, on_start);
            if let (Err(fault), true) = (&time, state.code.is_lost()) {
                self.poison.get_or_init(|| Box::new(fault.clone()));
            }
            time
        })?;
        if !is_self_test {
            self.launches.fetch_add(1, Ordering::Relaxed);
            self.nanoseconds
                .fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl State {
    fn launch(
        &mut self,
        launch: &Launch,
        stage: &mut Stage,
        is_self_test: bool,
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        if self.code.is_lost() {
            return Err(v3d::Error::Poisoned.into());
        }
        let guest = stage.guest.clone();
        let mut pair = guest.as_ref().map(Guest::pair);
        let (stage, mut loans) = stage.lend()?;
        loans.extend(pair.iter_mut().flat_map(|pair| pair.lend()));
        let code = self.load(launch.kernel)?;
        self.number = self.number % (LAUNCH_NUMBERS - 1) + 1;
        let qpus = 1 + launch.other_uniforms.len();
        let exit = Exit::write(
            &mut self.exit_buffer,
            self.number,
            qpus,
            launch.first_uniforms.words(),
        );
        let mut programs = vec![Program {
            code,
            uniforms: exit.first_uniforms(),
        }];
        for (qpu, &offset) in (1..).zip(&launch.other_uniforms) {
            stage.store(offset, &[exit.job_word(qpu)]);
            programs.push(Program {
                code,
                uniforms: stage.address().offset(offset),
            });
        }

        let completion = exit.completion_words();
        let expected =
            Duration::from_secs_f64(launch.expected_slots as f64 * self.seconds_per_slot);
        let mut job = Job::new(&programs)
            .expecting(expected)
            .confirmed_by(exit.completion_address(), &completion);
        job.is_self_test = is_self_test;
        let buffers = &mut [&mut self.code, &mut *exit.buffer, stage];
        Ok(self.gpu.run_kernel(&job, buffers, &mut loans, on_start)?)
    }

    /// Where a kernel's code is. It is written on first use. If there is no room, those that
    /// came last make way, and are written again when they are next used. That is safe because no
    /// launch is running, and each starts with cleared caches.
    fn load(&mut self, kernel: &'static Kernel) -> Result<BusAddress> {
        if let Some(&(_, address)) = self
            .loaded
            .iter()
            .find(|(other, _)| ptr::eq(*other, kernel))
        {
            return Ok(address);
        }
        while self.code_used + size_of_val(kernel.code) > Launcher::CODE_MEMORY
            && let Some((last, _)) = self.loaded.pop()
        {
            self.code_used -= room_for(last);
        }
        let halves = |&word: &u64| [word as u32, (word >> 32) as u32];
        let words: Vec<u32> = kernel.code.iter().flat_map(halves).collect();
        self.code.write(self.code_used, &words)?;
        let address = self.code.address().offset(self.code_used);
        self.code_used += room_for(kernel);
        self.loaded.push((kernel, address));
        Ok(address)
    }
}

fn room_for(kernel: &Kernel) -> usize {
    size_of_val(kernel.code).next_multiple_of(CODE_ALIGNMENT)
}
