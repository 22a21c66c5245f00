//! The V3D block: twelve QPUs, their caches, the VPM and the memory they reach.

mod cache;
mod config;
mod dma;
mod fetch;
mod frame;
mod history;
mod inspect;
mod isa;
mod locks;
mod memory;
mod observe;
mod report;
mod run;
mod shuffle;
mod stop;
mod tile;
mod timing;
mod vpm;

use std::fmt;

pub use config::{Config, Launch};
pub use frame::Draw;
pub use inspect::{BitFlip, FlipTarget, Registers};
pub use memory::{Memory, MemoryError};
pub use observe::{Trace, WordProfile};
pub use report::{Counters, Report, Stalls};
pub use stop::{Location, Stop, StopKind};
pub use tile::Surprise;
pub use timing::{Constant, timing_constants};

pub(crate) use frame::Frame;
pub(crate) use tile::{TILE_BYTES, TILE_SIDE};

use fetch::Caches;
use history::MemoryHistory;
use isa::{CodeStore, RegisterFile};
use locks::Locks;
use observe::Observer;
use stop::Checked;
use vpm::Vpm;

const QPUS: usize = 12;
const QPUS_PER_SLICE: usize = 4;
const SLICES: usize = QPUS / QPUS_PER_SLICE;

/// One value for each of a QPU's 16 elements.
pub(crate) type Vector = [u32; 16];

/// One request to the QPU scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Program {
    /// Bus address of the first instruction word.
    pub code: u32,
    /// Bus address of the first uniform.
    pub uniforms: u32,
}

/// The emulated GPU and its memory.
///
/// ```
/// use vc4_emu::{Config, Gpu, Program};
///
/// const NOP: u64 = 0x1000_09e7_009e_7000;
/// const THREAD_END: u64 = 0x3000_09e7_009e_7000;
///
/// let mut gpu = Gpu::new(Config::default());
/// let code = gpu.memory_mut().load_code(&[THREAD_END, NOP, NOP])?;
/// let report = gpu.run(&[Program { code, uniforms: 0 }])?;
/// assert_eq!(report.instructions, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Gpu {
    config: Config,
    memory: Memory,
    caches: Caches,
    code: CodeStore,
    files: Vec<RegisterFile>,
    vpm: Box<Vpm>,
    locks: Locks,
    observer: Observer,
    /// Of the last run.
    history: MemoryHistory,
    flips: Vec<BitFlip>,
    /// The slot at which the next run starts. Cache ages count on it across runs.
    now: u64,
    /// Selects which QPUs the scheduler hands out.
    placement: usize,
    stopped: bool,
}

impl Gpu {
    /// A GPU with empty caches, no memory allocated and all 64 VPM rows reserved.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            memory: Memory::new(),
            caches: Caches::new(),
            code: CodeStore::default(),
            files: RegisterFile::for_qpus(QPUS),
            vpm: Box::new(Vpm::new()),
            locks: Locks::default(),
            observer: Observer::default(),
            history: MemoryHistory::default(),
            flips: Vec::new(),
            now: 0,
            placement: 0,
            stopped: false,
        }
    }

    /// The settings in force.
    pub fn config(&self) -> Config {
        self.config
    }

    /// Changes the settings for later runs.
    pub fn set_config(&mut self, config: Config) {
        self.config = config;
    }

    /// The memory, as the host sees it.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The memory, as the host sees it. Writes do not reach the GPU's caches.
    pub fn memory_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// Empties the L2 cache, as bit 2 of `V3D_L2CACTL` does.
    pub fn clear_l2(&mut self) {
        self.caches.clear_l2();
    }

    /// Empties the caches that a write to `V3D_SLCACTL` names, one bit a slice: 3:0 instructions,
    /// 11:8 uniforms, 19:16 TMU0, 27:24 TMU1.
    pub fn clear_slice_caches(&mut self, slcactl: u32) {
        self.caches.clear_slices(slcactl);
    }

    /// Empties every cache. A run never does, so without this it may see old code and data.
    pub fn clear_caches(&mut self) {
        self.clear_l2();
        self.clear_slice_caches(u32::MAX);
    }

    /// Reserves VPM for user programs in units of 256 bytes, as `V3D_VPMBASE` does.
    pub fn reserve_vpm(&mut self, units: u32) {
        self.vpm.reservation = units & 0x1f;
    }

    /// The reserved VPM, in units of 256 bytes.
    pub fn vpm_reservation(&self) -> u32 {
        self.vpm.reservation
    }

    /// Ends a stopped run, resets the locks, empties the caches and drops the VPM reservation.
    ///
    /// Registers and VPM keep their contents, since no source says that hardware clears them.
    pub fn power_cycle(&mut self) {
        self.clear_caches();
        self.reserve_vpm(0);
        self.locks = Locks::default();
        self.stopped = false;
    }

    /// Runs 1 to 12 programs together until all have ended.
    ///
    /// # Errors
    ///
    /// The first thing a program does that a board might not do as intended. The GPU then counts
    /// as hung, and refuses further runs until [`power_cycle`](Self::power_cycle).
    pub fn run(&mut self, programs: &[Program]) -> Result<Report, Stop> {
        let is_too_many = !(1..=QPUS).contains(&programs.len());
        let problem = is_too_many.then_some("a run takes 1 to 12 programs");
        self.check_launch(programs.iter().copied(), problem)?;
        let outcome = run::run(self, programs);
        self.conclude(outcome)
    }

    /// Runs fragment shaders over `across` by `down` tiles of 32 by 32 pixels, and stores the four
    /// samples of every pixel at `output`: 16 KiB a tile, in row order.
    ///
    /// Like a job on Linux's render node, it starts with empty caches. Unlike one, it neither
    /// validates the shaders nor fills addresses into their uniforms.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run).
    pub fn render(
        &mut self,
        output: u32,
        [across, down]: [u8; 2],
        draws: &[Draw],
    ) -> Result<Report, Stop> {
        let row = |y| (0..across).map(move |x| [x, y]);
        self.render_frame(&Frame {
            output,
            across,
            tiles: (0..down).flat_map(row).collect(),
            clear_colour: None,
            draws: draws.to_vec(),
            surprise: None,
        })
    }

    pub(crate) fn render_frame(&mut self, frame: &Frame) -> Result<Report, Stop> {
        let programs = frame.draws.iter().map(|draw| draw.program);
        self.check_launch(programs, frame.problem())?;
        self.clear_caches();
        let outcome = run::render(self, frame);
        self.conclude(outcome)
    }

    /// Runs a vertex or coordinate shader, which finds its attributes in the first rows of the VPM
    /// and leaves `outputs` rows there.
    pub(crate) fn shade_vertices(
        &mut self,
        program: Program,
        attributes: &[Vector],
        outputs: usize,
    ) -> Result<&[Vector], Stop> {
        self.clear_caches();
        self.vpm.preload(attributes);
        self.run(&[program])?;
        let inputs = attributes.len();
        if !self.vpm.were_rows_used(inputs, outputs) {
            let message = format_args!("the shader must read {inputs} rows and write {outputs}");
            return Err(Stop::new(StopKind::Undefined, message, None));
        }
        Ok(&self.vpm.rows[..outputs])
    }

    fn conclude(&mut self, outcome: Checked<Report>) -> Result<Report, Stop> {
        self.stopped = outcome.is_err();
        outcome.map_err(|stop| *stop)
    }

    fn check_launch(
        &self,
        mut programs: impl Iterator<Item = Program>,
        problem: Option<&str>,
    ) -> Result<(), Stop> {
        let misaligned = |program: Program| {
            !program.code.is_multiple_of(8) || !program.uniforms.is_multiple_of(4)
        };
        let problem = if self.stopped {
            "an earlier run stopped, and the GPU has had no power cycle since"
        } else if let Some(problem) = problem {
            problem
        } else if programs.any(misaligned) {
            "code must be aligned to 8 bytes and uniforms to 4"
        } else {
            return Ok(());
        };
        Err(Stop::new(StopKind::BadLaunch, problem, None))
    }

    /// Flips one bit during the next run, if the run lasts until the flip's slot.
    pub fn inject(&mut self, flip: BitFlip) {
        self.flips.push(flip);
    }

    /// What a QPU's registers hold now.
    ///
    /// # Panics
    ///
    /// If `qpu` is 12 or more.
    pub fn registers(&self, qpu: usize) -> Registers {
        Registers::of(&self.files[qpu])
    }

    /// What the 64 rows of the VPM hold now.
    pub fn vpm(&self) -> &[[u32; 16]; 64] {
        &self.vpm.rows
    }

    /// The words that the L2, uniform and TMU caches hold now.
    pub fn cached_words(&self) -> Vec<u32> {
        self.caches.words().collect()
    }

    /// The lines that the last run used by TMU, DMA or tile store: each one's address, and whether it stored.
    pub(crate) fn lines_used(&self) -> impl Iterator<Item = (u32, bool)> {
        self.history.lines()
    }

    /// The trace of all runs since the last call. Needs [`Config::trace`].
    pub fn take_trace(&mut self) -> Trace {
        self.observer.take_trace()
    }

    /// The profile of all runs since the last call, in order of program and address.
    /// Needs [`Config::profile`].
    pub fn take_profile(&mut self) -> Vec<WordProfile> {
        self.observer.take_profile()
    }
}

impl Default for Gpu {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu")
            .field("config", &self.config)
            .field("stopped", &self.stopped)
            .finish_non_exhaustive()
    }
}

/// An array that never passes through the stack, of which a caller may have little.
fn boxed_array<T, const N: usize>(item: impl FnMut(usize) -> T) -> Box<[T; N]> {
    let items: Vec<T> = (0..N).map(item).collect();
    items.try_into().ok().expect("there are N items")
}

/// A repeatable stand-in for contents that nobody has written.
fn garbage(seed: u32) -> u32 {
    let mixed = (seed ^ 0x5bd1_e995).wrapping_mul(0x9e37_79b1);
    (mixed ^ (mixed >> 15)) | 0x0100_0001
}

/// `width` bits of `value`, from bit `low` up.
fn field(value: impl Into<u64>, low: u32, width: u32) -> u32 {
    ((value.into() >> low) & ((1 << width) - 1)) as u32
}

/// Like [`field`], for counts whose 0 stands for the largest value.
fn count_field(value: u32, low: u32, width: u32) -> u32 {
    match field(value, low, width) {
        0 => 1 << width,
        count => count,
    }
}
