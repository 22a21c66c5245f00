//! Input that a mode refuses.

/// Why a mode refused its input. The call that returns one has changed no data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModeError {
    /// CBC and the block ciphers take whole blocks only.
    #[error("{len} bytes are not a whole number of blocks")]
    PartialBlock {
        /// The length of the data.
        len: usize,
    },
    /// A block cipher has no key of that length.
    #[error("the key has {len} bytes, but the cipher takes {}", lengths(*shortest, *longest))]
    #[non_exhaustive]
    KeyLength {
        /// The length of the key.
        len: usize,
        /// The least that the cipher takes.
        shortest: usize,
        /// The most that it takes.
        longest: usize,
    },
    /// CTR has too few counter values left for the data.
    #[error("the data runs past the end of the keystream")]
    EndOfKeystream,
    /// The data key and the tweak key of XTS are the same.
    #[error("the two halves of the XTS key are equal")]
    EqualKeyHalves,
    /// An XTS sector, perhaps only the last, is too short or too long.
    #[error("an XTS sector must have 16 bytes to 16 MiB, but has {len} bytes")]
    SectorSize {
        /// The length of the sector.
        len: usize,
    },
    /// Two XTS sectors would get the same number.
    #[error("XTS sector numbers must increase and stay below 2^64")]
    SectorNumbers,
    /// The GCM tag does not match: the key, nonce, associated data, ciphertext or tag is wrong.
    #[error("authentication failed: the key is wrong or the message was altered")]
    Authentication,
    /// GCM needs a nonce of at least one byte.
    #[error("the GCM nonce is empty")]
    EmptyNonce,
    /// A GCM tag has a length that this cipher does not accept.
    #[error("a GCM tag of {len} bytes is not accepted")]
    TagLength {
        /// The length of the tag.
        len: usize,
    },
    /// A GCM message is longer than its counter allows.
    #[error("a GCM message may have at most 2^36 - 32 bytes")]
    MessageTooLong,
    /// GCM takes all associated data before the first byte of the message.
    #[error("GCM associated data must come before the message")]
    AssociatedDataAfterPayload,
    /// The lengths of a batch's GCM records add up to more than their buffer has.
    #[error("a GCM record ends beyond its buffer")]
    RecordBeyondBuffer,
}

fn lengths(shortest: usize, longest: usize) -> String {
    match shortest == longest {
        true => shortest.to_string(),
        false => format!("{shortest} to {longest}"),
    }
}
