//! Loads kernels, numbers launches and keeps their totals.

use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use once_cell::race::OnceBox;

use super::counting::Counting;
use super::drm::Renderer;
use super::exit::{self, Exit};
use super::stage::{Launch, Load, Programs};
use super::{Guest, Kernel, Stage, empty, lock};
use crate::error::{Error, Result};
use crate::logging::Deferral;
use crate::process::Origin;
use crate::v3d::{
    self, Buffer, BusAddress, Counter, Description, Gpu, Job, Opened, Program, Uncached,
};

/// Starting every kernel here in the instruction cache makes its timing the same wherever it is.
const CODE_ALIGNMENT: usize = 1024;
const CLOCKS_PER_SLOT: f64 = 4.0;
const DEFAULT_CLOCK_HZ: u32 = 250_000_000;
/// Launch numbers stay below this, so that no completion word comes out as zero.
const LAUNCH_NUMBERS: u32 = 4096;
pub(super) const OTHER_PATH: v3d::Error =
    v3d::Error::InvalidUse("a kernel belongs to the other path");

/// The GPU itself, without the stages.
pub(crate) struct Launcher {
    origin: Origin,
    /// `None` once closed.
    driver: Mutex<Option<Driver>>,
    is_closed: AtomicBool,
    poison: OnceBox<Error>,
    launches: AtomicU64,
    nanoseconds: AtomicU64,
}

enum Driver {
    Direct(Box<State>),
    Drm(Box<Renderer>),
}

/// The direct path's.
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

    pub(super) fn new(gpu: Opened) -> Result<Self> {
        let driver = match gpu {
            Opened::Direct(gpu) => Driver::Direct(Box::new(State::new(gpu)?)),
            Opened::Drm(client) => Driver::Drm(Box::new(Renderer::new(client)?)),
        };
        Ok(Self {
            origin: Origin::here(),
            is_closed: AtomicBool::new(false),
            poison: OnceBox::new(),
            driver: Mutex::new(Some(driver)),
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

    pub(crate) fn describe(&self) -> Result<Description> {
        self.with_driver(|driver| match driver {
            Driver::Direct(state) => Ok(state.gpu.describe()?),
            Driver::Drm(renderer) => Ok(renderer.client.describe()),
        })
    }

    /// Fails if a graphics program keeps us from the GPU.
    pub(super) fn check_free(&self) -> Result<()> {
        self.if_direct(|state| state.gpu.check_free())
    }

    /// Starts the hardware's counters, and returns what `stop_counting` needs.
    pub(crate) fn start_counting(&self) -> Result<Vec<Counter>> {
        self.if_direct(|state| state.counting.begin(&state.gpu))
    }

    pub(crate) fn stop_counting(&self, start: &[Counter]) -> Result<Vec<Counter>> {
        self.if_direct(|state| state.counting.end(&state.gpu, start))
    }

    fn if_direct<T: Default>(
        &self,
        action: impl FnOnce(&mut State) -> Result<T, v3d::Error>,
    ) -> Result<T> {
        self.with_driver(|driver| match driver {
            Driver::Direct(state) => Ok(action(state)?),
            Driver::Drm(_) => Ok(T::default()),
        })
    }

    fn with_driver<T>(&self, action: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
        self.check_origin()?;
        if self.is_closed.load(Ordering::SeqCst) {
            return Err(v3d::Error::Closed.into());
        }
        let _deferral = Deferral::new();
        action(lock(&self.driver).as_mut().ok_or(v3d::Error::Closed)?)
    }

    pub(super) fn close(&self, patience: Duration) {
        self.is_closed.store(true, Ordering::SeqCst);
        empty(&self.driver, patience);
    }

    pub(super) fn launch(
        &self,
        launch: &Launch,
        stage: &mut Stage,
        is_self_test: bool,
        on_start: &dyn Fn(),
    ) -> Result<()> {
        let time = self.with_driver(|driver| {
            let (time, is_poisoned) = match (driver, &launch.load) {
                (Driver::Direct(state), Load::Programs(programs)) => {
                    let slots = launch.expected_slots;
                    let time = state.launch(programs, slots, stage, is_self_test, on_start);
                    (time, state.code.is_lost())
                }
                (Driver::Drm(renderer), Load::Drawing(drawing)) => {
                    let time = renderer.launch(drawing, stage, is_self_test, on_start);
                    (time, renderer.client.is_poisoned())
                }
                _ => return Err(OTHER_PATH.into()),
            };
            if let (Err(fault), true) = (&time, is_poisoned) {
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
    fn new(gpu: Gpu) -> Result<Self> {
        let clock_hz = gpu.describe()?.max_clock_hz.unwrap_or(DEFAULT_CLOCK_HZ);
        Ok(Self {
            seconds_per_slot: CLOCKS_PER_SLOT / f64::from(clock_hz.max(DEFAULT_CLOCK_HZ)),
            code: gpu.allocate(Launcher::CODE_MEMORY)?,
            code_used: 0,
            loaded: Vec::new(),
            counting: Counting::default(),
            exit_buffer: gpu.allocate(exit::MEMORY)?,
            number: 0,
            gpu,
        })
    }

    fn launch(
        &mut self,
        launch: &Programs,
        expected_slots: u64,
        stage: &mut Stage,
        is_self_test: bool,
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        if self.code.is_lost() {
            return Err(v3d::Error::Poisoned.into());
        }
        let guest = stage.guest.clone();
        let mut pair = guest.as_ref().map(Guest::pair);
        let (Uncached::Direct(stage), mut loans) = stage.lend()? else {
            return Err(OTHER_PATH.into());
        };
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
        let expected = Duration::from_secs_f64(expected_slots as f64 * self.seconds_per_slot);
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
