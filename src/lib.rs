//! Constant-time AES and RSA on the VideoCore IV GPU of the Raspberry Pi 0 to 3.

mod aes;
mod device;
mod error;
// The name `rsa` is taken by the re-exported crate.
#[path = "rsa/mod.rs"]
mod gpu_rsa;
mod kernels;
mod modes;
pub mod v3d;

pub use self::aes::*;
pub use device::*;
pub use error::*;
pub use gpu_rsa::*;
pub use modes::*;
pub use {aead, cipher, rsa};
