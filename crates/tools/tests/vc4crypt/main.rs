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
mod reader;
mod recipients;
mod secrets;
mod terminals;
mod usage;
