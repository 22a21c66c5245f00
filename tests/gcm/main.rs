//! AES-GCM, run on the emulated GPU.

mod batches;
mod case;
#[cfg(feature = "cpu-fallback")]
mod fallback;
mod faults;
mod flips;
mod known_answers;
mod messages;
mod published;
mod secrecy;
mod streams;
#[allow(dead_code)]
#[path = "../common/ciphers.rs"]
mod support;
#[path = "../common/vectors.rs"]
mod vectors;
