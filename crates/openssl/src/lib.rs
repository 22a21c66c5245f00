#![doc = include_str!("../README.md")]

mod cipher;
mod devices;
mod error;
#[expect(unsafe_code, reason = "this is the C boundary")]
mod ffi;
mod process;
mod provider;
mod rsa;
