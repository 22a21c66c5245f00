//! The block ciphers of ISO/IEC 18033-3 and 29192-2 beside AES.
//!
//! Each has a folder that implements [`cipher::Cipher`], and an entry in list.rs.

mod cipher;
mod key_plane;
mod lanes;
mod schedule;
mod script;
mod steps;
pub(crate) mod types;

// The ciphers.
mod cast5;
mod hight;
mod present;
