//! What can go wrong with a key or with one item of a batch.

/// Why an RSA operation failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RsaError {
    /// The key is too large for the GPU, and the device has no CPU fallback.
    #[error("the key has {bits} bits, and the GPU takes at most {max}; allow the CPU fallback")]
    #[non_exhaustive]
    KeyTooLarge {
        /// The size of the modulus, or of the public exponent if that is longer.
        bits: u32,
        /// The largest size that the GPU takes.
        max: u32,
    },
    /// The key has more than two primes, and the device has no CPU fallback.
    #[error("the key has more than two primes, which the GPU cannot use; allow the CPU fallback")]
    MultiPrimeKey,
    /// The parts of the private key do not fit together.
    #[error("the parts of the private key do not fit together")]
    InvalidKey,
    /// The modulus has no room for the digest, the salt and the padding.
    #[error("the key is too small for this digest and padding")]
    KeyTooSmall,
    /// The message does not fit the key and the padding.
    #[error("the message has {len} bytes, and this key and padding take at most {max}")]
    #[non_exhaustive]
    MessageTooLong {
        /// The length of the message.
        len: usize,
        /// The longest message that fits.
        max: usize,
    },
    /// A prehashed message is not as long as the scheme's digest.
    #[error("the prehashed message has {len} bytes, but the digest has {expected}")]
    #[non_exhaustive]
    PrehashLength {
        /// The length that was given.
        len: usize,
        /// The length of the digest.
        expected: usize,
    },
    /// The input of a raw operation is not as long as the modulus.
    #[error("the input has {len} bytes, but the modulus has {expected}")]
    #[non_exhaustive]
    InputLength {
        /// The length that was given.
        len: usize,
        /// The length of the modulus.
        expected: usize,
    },
    /// The input of a raw operation is not below the modulus.
    #[error("the input is not below the modulus")]
    InputOutOfRange,
    /// The signature does not belong to this key, scheme and message.
    #[error("the signature is not valid")]
    Verification,
    /// The ciphertext is not valid. By design, this does not say why.
    #[error("decryption failed")]
    Decryption,
    /// The random number generator failed.
    #[error("the random number generator failed")]
    Rng,
    /// A result failed its check and was withheld.
    #[error("a result failed its check and was withheld: the hardware or the key is faulty")]
    Fault,
}
