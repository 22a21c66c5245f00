//! A strict emulator of a Raspberry Pi's VideoCore IV GPU, with a timing model.

mod board;
mod gpu;

pub use board::{Activity, Board, EnableTag, Fault, Model, Setup, Step, Traffic, os};
pub use gpu::{
    BitFlip, Config, Constant, Counters, Draw, FlipTarget, Gpu, Launch, Location, Memory,
    MemoryError, Program, Registers, Report, Stalls, Stop, StopKind, Surprise, Trace, WordProfile,
    timing_constants,
};
