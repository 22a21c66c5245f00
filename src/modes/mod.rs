//! The modes of operation, each written once for any block cipher.

pub(crate) mod backend;
pub(crate) mod block_cipher;
pub(crate) mod blocks;
pub(crate) mod calls;
pub(crate) mod chained;
pub(crate) mod cipher;
pub(crate) mod ctr;
mod cursor;
pub(crate) mod keystream;
#[cfg(all(test, feature = "cpu-fallback"))]
mod tests;
pub(crate) mod xts;
