//! The driver: GPU memory and QPU launches on a Raspberry Pi 0 to 3.
//!
//! The ciphers use this module through [`Device`](crate::Device). It is public for programs that
//! bring QPU code of their own. A QPU can read and write all of the board's memory, so
//! [`Gpu::run`] is `unsafe`; everything else is safe. A [`Gpu`] takes the direct path, on which one
//! process at a time can hold a board. The DRM path is a `Device`'s alone; see [`PathChoice`].
//!
//! ```
//! use vc4_crypto::v3d::{Gpu, Job, Options, Program};
//!
//! // mov irq, 1;  thrend;  nop;  nop
//! const CODE: [u32; 8] = [
//!     0x0000_0001, 0xe002_09a7, 0x009e_7000, 0x3000_09e7,
//!     0x009e_7000, 0x1000_09e7, 0x009e_7000, 0x1000_09e7,
//! ];
//!
//! # #[cfg(feature = "emulator")]
//! # let gpu = Gpu::emulated_on(&vc4_emu::Board::default(), 4096, Options::default())?;
//! # #[cfg(not(feature = "emulator"))]
//! let gpu = Gpu::open(4096, Options::default())?;
//! let mut buffer = gpu.allocate(4096)?;
//! buffer.write(0, &CODE)?;
//! let program = Program { code: buffer.address(), uniforms: buffer.address() };
//! // SAFETY: the code touches no memory, raises the interrupt and ends.
//! unsafe { gpu.run(&Job::new(&[program]), &mut [&mut buffer]) }?;
//! # Ok::<(), vc4_crypto::v3d::Error>(())
//! ```

#![allow(unsafe_code)]

mod address;
mod arena;
mod board;
mod buffer;
mod description;
pub(crate) mod drm;
mod flight;
mod gpu;
mod heap;
mod host;
mod job;
mod mailbox;
mod path;
mod power;
mod record;
mod registers;
mod survey;
mod sys;
mod uncached;

pub use crate::error::gpu::Error;
pub use address::BusAddress;
pub use board::Soc;
pub use buffer::Buffer;
pub use description::{AccessPath, Counter, Description};
pub use gpu::{Gpu, Options};
pub use heap::CachedMemory;
pub(crate) use heap::{CachedBuffer, Heap, Loan};
pub use job::{Job, Program};
pub use path::PathChoice;
pub(crate) use path::{Opened, Path};
pub use survey::{RegisterDump, Survey};
pub(crate) use sys::{Activity, at_exit};
pub(crate) use uncached::Uncached;

/// How many QPUs there are, and so how many programs a job can have.
pub const QPUS: usize = 12;

const PAGE: usize = 4096;
/// No board has more memory than this.
const MAX_MEMORY: usize = 1 << 30;

type Result<T> = std::result::Result<T, Error>;
