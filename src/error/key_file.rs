//! What can be wrong with a file that should hold an RSA key.

use std::io;

/// Why a file gave no RSA key. No message repeats any secret part of the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyFileError {
    /// Reading failed.
    #[error("cannot read the key: {message}")]
    #[non_exhaustive]
    Unreadable {
        /// The class of the operating system's error.
        kind: io::ErrorKind,
        /// Its text.
        message: String,
    },
    /// The file is longer than any key file.
    #[error("the key file has more than {max} bytes; is it the right file?")]
    #[non_exhaustive]
    TooLong {
        /// The limit in bytes.
        max: usize,
    },
    /// Nothing in the file looks like a key.
    #[error("the file holds no key in PEM or DER; PEM starts at a line with -----BEGIN")]
    NoKey,
    /// The private key is protected by a passphrase.
    #[error("the key is encrypted; `openssl pkey -in FILE` decrypts it")]
    Encrypted,
    /// The file holds something else, such as a public key where a private one is needed.
    #[error("the file holds {found}; {remedy}")]
    #[non_exhaustive]
    WrongKind {
        /// What it holds.
        found: &'static str,
        /// What would help.
        remedy: &'static str,
    },
    /// The key is cut short or altered.
    #[error("the key is damaged: {0}")]
    Damaged(&'static str),
    /// The modulus is outside the limits.
    #[error("the key has {bits} bits, but must have {min} to {max}")]
    #[non_exhaustive]
    ModulusSize {
        /// The size of the modulus.
        bits: usize,
        /// The smallest size that is read.
        min: usize,
        /// The largest size that is read.
        max: usize,
    },
    /// The public exponent is too long.
    #[error("the key's public exponent has {bits} bits, but may have at most {max}")]
    #[non_exhaustive]
    ExponentSize {
        /// The size of the exponent.
        bits: usize,
        /// The largest size that is read.
        max: usize,
    },
    /// The key has too many primes.
    #[error("the key has {count} primes, but may have at most {max}")]
    #[non_exhaustive]
    TooManyPrimes {
        /// How many it has.
        count: usize,
        /// The most that are read.
        max: usize,
    },
}
