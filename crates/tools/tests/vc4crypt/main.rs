//! Uses `vc4crypt` from a shell, as its users do.

#![cfg(target_os = "linux")]

#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../../../../tests/common/ciphers.rs"]
mod common;
#[path = "../../../../tests/common/skip.rs"]
mod skip;

mod damage;
mod formats;
mod harness;
mod interruptions;
mod outputs;
mod python;
mod ranges;
mod reader;
mod recipients;
mod salvage;
mod secrets;
mod streams;
mod terminals;
mod usage;
