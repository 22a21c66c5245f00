//! A strict emulator of a Raspberry Pi's VideoCore IV GPU, with a timing model.
//!
//! [`Gpu`] runs QPU machine code, and [`Board`] plays the Raspberry Pi around it, so that a driver
//! runs unchanged. Both have been compared with what others ran on real boards, never with a board.
//!
//! The GPU has 12 QPUs with both ALUs, flags, packing, rotation and the SFU; uniforms, TMU gathers,
//! the VPM, DMA, the mutex and the semaphores; and all caches. Integer results are exact. Floats
//! are cut toward zero and have no denormals or NaN, and the last bits of `fmul` and the SFU may
//! differ from a board's. Fragment shaders can write four samples a pixel. Textures, varyings and
//! the rest of the tile buffer are missing, and their use stops a run.
//!
//! # What stops a run
//!
//! Whatever the sources forbid, dispute or do not know ends a run with a [`Stop`], which names the
//! QPU and the instruction. The lenient setting of [`Config`] is for outside programs: it goes on
//! where a board plausibly would.
//!
//! - **A broken restriction** of [`vc4_qasm::check()`], on the path actually taken.
//! - **Undefined behaviour.** That is a reserved encoding, graphics outside a fragment shader,
//!   flags from a packed result, packing a sum that overflowed, a branch register whose elements
//!   differ, or a mutex read with no destination. So is DMA of bytes or halves, past the VPM's
//!   edge, of more than 16 words of a column, with a load's pitch of 16 KiB or more, or in block
//!   mode but for horizontal stores of one word a row.
//! - **An unwritten value.** Registers, flags and the VPM keep their contents between runs, but
//!   each element counts as unwritten when a thread starts. `x ^ x` and `x - x` use nothing, and
//!   packing needs an earlier write of the whole word. Unwritten memory may be fetched, but not
//!   used. The C flag is unwritten after `mul24` and `itof`, since sources differ on it.
//! - **An access out of bounds,** which includes another cache alias and a VPM row that is not
//!   reserved.
//! - **A race.** Only the mutex and the semaphores order programs, so a race shows however far
//!   apart in time the accesses were. A QPU owns a DMA engine from its own set-up to its wait. VPM
//!   writes are buffered: before another QPU reads or stores them, the writer must read the VPM
//!   once or start a store, as GPU_FFT does. Uniform reads are not checked for races.
//! - **A deadlock,** or a run that outlasts its budget.
//!
//! Caches hold copies, and only the host clears them, so a run after a missed clear gets old code
//! and data. Request *i* does not always run on QPU *i*, so code that relies on `qpu_num` fails.
//!
//! # The render node
//!
//! [`Board`] plays Linux's vc4 driver too: its ioctls, its validator, and a desktop whose jobs come
//! in between. A refusal says whether Linux would refuse too, or only the emulator. Quads are
//! shuffled among invocations and QPUs, lanes without a pixel get any coordinates, and every
//! invocation starts with unwritten registers.
//!
//! Its verdicts were compared with those of Linux 6.12.122's validator, built in user space, on all
//! shaders of `vc4-crypto` and 5,109 of its jobs, and on 80,000 mutated shaders and 100,000 mutated
//! jobs. It accepted nothing that Linux refuses. About one in eight of those jobs it refuses although
//! Linux takes them, mostly for what it does not model.
//!
//! # The timing model
//!
//! A *slot* is one instruction of one QPU: 4 clocks, or 16 ns at 250 MHz. Every word takes one
//! slot, plus its stalls. [`timing_constants`] lists the costs with their sources.
//!
//! | Unit | Model |
//! | --- | --- |
//! | Instruction cache | 512 words for each slice, 4-way, least recently used, no prefetch. Requests 0 to 3, 4 to 7 and 8 to 11 share a slice (assumed) |
//! | Uniforms | Fetched 2 words ahead through a cache of 1 KiB for each slice (size assumed) |
//! | TMUs | 2 for each slice, each with 4 KiB direct-mapped; QPUs 2 and 3 have them exchanged |
//! | L2 | 32 KiB, 4-way, behind all three. Lines are 64 bytes everywhere |
//! | VPM | One vector at a time for all QPUs; 2 writes are buffered |
//! | DMA | Bypasses the caches. A burst is a memory row, cut at 64-byte lines. Loads and stores take turns, and a store's fixed cost is part of its turn |
//! | Locks | The longest waiter goes first (assumed) |
//! | Tiles | A tile's invocations go to whichever QPU is free. The next tile starts only once this one is stored (assumed) |
//!
//! The model leaves out DRAM banks and refresh, traffic from the CPU and the display, contention
//! between DMA and L2 fills, and contention for the SFU and the uniform cache. All programs start
//! in the same slot. For speed, a QPU may run up to 1,024 slots ahead of the others while it
//! touches nothing shared and its slice evicts no code.

mod board;
mod gpu;

pub use board::{Activity, Board, EnableTag, Fault, Model, Setup, Step, Traffic, os};
pub use gpu::{
    BitFlip, Config, Constant, Counters, Draw, FlipTarget, Gpu, Launch, Location, Memory,
    MemoryError, Program, Registers, Report, Stalls, Stop, StopKind, Surprise, Trace, WordProfile,
    timing_constants,
};
