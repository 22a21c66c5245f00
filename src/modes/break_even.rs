//! The least work that goes to the GPU when a device may use the CPU instead.
//!
//! docs/performance.md has the modelled break-even sizes that these follow. The software ciphers
//! need less than half the instructions with 64-bit words, so each width has its own figures.

const KIB: usize = 1024;

pub(crate) struct Thresholds {
    /// Bytes of independent blocks.
    pub(crate) blocks: usize,
    /// Bytes of CTR keystream, over all streams of a batch.
    pub(crate) ctr: usize,
    /// Bytes more for each further CTR stream, whose key takes a script and a pass of its own.
    pub(crate) ctr_stream: usize,
    /// Bytes of XTS sectors.
    pub(crate) xts: usize,
    /// Bytes of GCM payload and associated data, over all messages of a batch.
    pub(crate) gcm: usize,
    /// Bytes of CBC or CFB ciphertext.
    pub(crate) chained_decryption: usize,
    /// Unfinished streams of CBC encryption. A pass advances every stream by one block, and takes
    /// as long for one stream as for 1,536.
    pub(crate) cbc_streams: usize,
    /// RSA public operations. One alone keeps only one QPU busy.
    pub(crate) rsa_public: usize,
}

pub(crate) const FOR_32_BITS: Thresholds = Thresholds {
    blocks: KIB,
    ctr: KIB,
    ctr_stream: 128,
    xts: 2 * KIB,
    gcm: 2 * KIB,
    chained_decryption: KIB,
    cbc_streams: 24,
    rsa_public: 1,
};

pub(crate) const FOR_64_BITS: Thresholds = Thresholds {
    blocks: 4 * KIB,
    ctr: 3 * KIB,
    ctr_stream: 384,
    xts: 8 * KIB,
    gcm: 6 * KIB,
    chained_decryption: 3 * KIB,
    cbc_streams: 40,
    rsa_public: 2,
};

pub(crate) const THRESHOLDS: Thresholds = if usize::BITS < 64 {
    FOR_32_BITS
} else {
    FOR_64_BITS
};
