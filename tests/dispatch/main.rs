//! Many callers on one device: threads, futures, forks, faults and the process's exit.

#![allow(unsafe_code)]

mod callbacks;
mod calls;
mod exit;
#[cfg(feature = "cpu-fallback")]
mod faults;
#[path = "../driver/fork.rs"]
mod fork;
#[path = "../common/freed.rs"]
mod freed;
mod interleavings;
mod non_blocking;
#[allow(dead_code)]
#[path = "../aes/operation.rs"]
mod operation;
mod rig;
mod sharing;
#[allow(dead_code)]
#[path = "../common/ciphers.rs"]
mod support;
mod types;
mod wiping;
