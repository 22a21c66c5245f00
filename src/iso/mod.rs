//! The block ciphers of ISO/IEC 18033-3 and 29192-2 beside AES.
//!
//! Each has a folder that implements [`cipher::Cipher`], and an entry in list.rs.

mod cipher;
mod key_plane;
mod key_words;
mod lanes;
mod schedule;
mod script;
mod steps;
pub(crate) mod types;

// The ciphers.
mod camellia;
mod cast5;
mod clefia;
mod des;
mod hight;
mod misty1;
mod present;
mod seed;
