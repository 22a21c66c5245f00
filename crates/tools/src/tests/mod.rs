//! Tests that reach inside the program. Those in `tests/` use it from a shell.

#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../../../../tests/common/ciphers.rs"]
mod common;

mod bad_sectors;
#[cfg(feature = "cpu-fallback")]
mod flips;
mod parsers;
