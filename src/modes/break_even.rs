//! The least work that goes to the GPU when a device may use the CPU instead.

/// Bytes of independent blocks.
pub(crate) const BLOCKS: usize = 8 * 1024;

/// Bytes of CTR keystream, over all streams of a batch.
pub(crate) const CTR: usize = 8 * 1024;

/// Bytes of XTS sectors.
pub(crate) const XTS: usize = 8 * 1024;

/// Bytes of GCM payload and associated data, over all messages of a batch.
pub(crate) const GCM: usize = 16 * 1024;

/// Bytes of CBC or CFB ciphertext.
pub(crate) const CHAINED_DECRYPTION: usize = 8 * 1024;

/// Unfinished streams of CBC encryption. A pass advances every stream by one block, and takes as
/// long for one stream as for 1,536.
pub(crate) const CBC_STREAMS: usize = 128;
