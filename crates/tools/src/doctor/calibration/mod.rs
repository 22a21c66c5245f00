//! Small programs that others timed on real boards, for any GPU that can run them.
//!
//! The doctor runs them on a board. `cargo xtask calibrate` includes this module by its path, and
//! runs them on the bare emulator.

mod points;
mod programs;

use std::error::Error;
use std::fmt;

use vc4_emu::Launch;

pub(crate) use self::points::{POINTS, Point};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A program without its ending, and its uniforms.
pub(crate) type Thread<'a> = (&'a str, Vec<u32>);

/// A GPU and its memory. Addresses are those of the QPUs.
pub(crate) trait Bench {
    /// The longest programs do their work divided by this.
    fn reduction(&self) -> u32;
    /// Frees all memory. `is_unruly` says that the next run breaks a rule, as its original did.
    fn reset(&mut self, is_unruly: bool);
    fn allocate(&mut self, bytes: u32) -> Result<u32>;
    fn write(&mut self, address: u32, words: &[u32]) -> Result<()>;
    fn read(&self, address: u32, words: &mut [u32]) -> Result<()>;
    /// Runs the threads side by side from cold caches, perhaps several times. The bench may add
    /// words around them that use ra31 and semaphore 15.
    fn time(&mut self, threads: &[Thread<'_>]) -> Result<Timing>;
    /// The cost of a launch without its job, if this bench can launch that way.
    fn launch_microseconds(&self, launch: Launch) -> Option<f64>;

    fn load(&mut self, words: &[u32]) -> Result<u32> {
        let address = self.allocate(size_of_val(words).try_into()?)?;
        self.write(address, words)?;
        Ok(address)
    }
}

/// One run, without its launch. A count that cannot be had is NaN.
pub(crate) struct Timing {
    pub(crate) slots: f64,
    pub(crate) instructions: f64,
    pub(crate) instruction_misses: f64,
    pub(crate) tmu_misses: f64,
}

impl Timing {
    /// At the 250 MHz of the published figures.
    fn microseconds(&self) -> f64 {
        self.slots * 0.016
    }
}

/// What others measured on a board.
#[derive(Clone, Copy)]
pub(crate) enum Published {
    About(f64),
    Between(f64, f64),
    AtLeast(f64),
    /// Nobody has timed it.
    Nothing,
}

impl fmt::Display for Published {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::About(value) => write!(f, "{value}"),
            Self::Between(low, high) => write!(f, "{low} to {high}"),
            Self::AtLeast(floor) => write!(f, "{floor} or more"),
            Self::Nothing => f.write_str("never"),
        }
    }
}

pub(crate) struct Row {
    pub(crate) what: String,
    pub(crate) published: Published,
    /// What the bench gave.
    pub(crate) figure: f64,
}
