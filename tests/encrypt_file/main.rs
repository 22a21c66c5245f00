//! Uses the `encrypt_file` example from a shell, as its users do.

#![cfg(target_os = "linux")]

#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../common/ciphers.rs"]
mod common;
#[path = "../common/skip.rs"]
mod skip;

mod damage;
mod formats;
mod harness;
mod interruptions;
mod outputs;
mod parsers;
mod python;
mod secrets;
mod terminals;
mod usage;
