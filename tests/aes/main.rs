//! AES and its unauthenticated modes, run on the emulated GPU.

mod batches;
mod bulk;
mod ctr_mode;
#[cfg(feature = "cpu-fallback")]
mod fallback;
mod faults;
#[path = "../common/freed.rs"]
mod freed;
mod known_answers;
mod operation;
mod published;
mod secrecy;
mod stock_modes;
#[path = "../common/ciphers.rs"]
mod support;
mod traits;
#[path = "../common/vectors.rs"]
mod vectors;
mod wiping;
mod xts_sectors;
