//! The error types: plain data that every layer may name.

pub(crate) mod gpu;
mod key_file;
mod mode;
mod rsa;

pub use self::key_file::KeyFileError;
pub use self::mode::ModeError;
pub use self::rsa::RsaError;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU could not be opened, or a job on it failed.
    #[error(transparent)]
    Gpu(#[from] gpu::Error),
    /// A mode refused its input.
    #[error(transparent)]
    Mode(#[from] ModeError),
    /// An RSA operation failed.
    #[error(transparent)]
    Rsa(#[from] RsaError),
    /// A file gave no RSA key.
    #[error(transparent)]
    KeyFile(#[from] KeyFileError),
    /// A kernel gave a wrong answer to its known-answer test, and will not be used.
    #[error(
        "the GPU kernel `{kernel}` failed its self-test; check the power supply and any \
         overclocking, and please report this with the output of `vc4crypt doctor`"
    )]
    #[non_exhaustive]
    SelfTest {
        /// The kernel's name.
        kernel: &'static str,
    },
    /// A check showed that a result of the GPU was wrong, so it was withheld. The call can be
    /// repeated.
    #[error("a result of the GPU failed its check; check the power supply and any overclocking")]
    WrongResult,
    /// A kernel gave wrong results again and again, and will not be used.
    #[error(
        "the GPU kernel `{kernel}` keeps giving wrong results; check the power supply and any \
         overclocking, and please report this with the output of `vc4crypt doctor`"
    )]
    #[non_exhaustive]
    WrongResults {
        /// The kernel's name.
        kernel: &'static str,
    },
    /// A name that is no [`DeviceKind`](crate::DeviceKind).
    #[error("unknown device `{name}`; choose auto, gpu, cpu or emulator (or emulator-auto)")]
    #[non_exhaustive]
    UnknownDevice {
        /// The name that was given.
        name: String,
    },
    /// A name that is no [`PathChoice`](crate::v3d::PathChoice).
    #[error("unknown path `{name}`; choose auto, direct or drm")]
    #[non_exhaustive]
    UnknownPath {
        /// The name that was given.
        name: String,
    },
    /// The device that was asked for is not part of this build.
    #[error("this device needs vc4-crypto's `{feature}` feature, which this build lacks")]
    #[non_exhaustive]
    MissingFeature {
        /// The Cargo feature that provides it.
        feature: &'static str,
    },
    /// A call failed part of the way through. The output before `processed` is complete, and the
    /// data from there on is untouched.
    ///
    /// In a batch, each message has its own count. To go on, on this device or another:
    ///
    /// | Mode | Next step |
    /// | --- | --- |
    /// | Block cipher | Pass the rest |
    /// | CTR | Pass the rest; a new cipher first seeks to the old one's `current_pos()` |
    /// | CBC, CFB | Pass the rest; a new cipher takes the old one's `iv_state()` as its IV. If CFB stopped within a block, the new one needs that block's ciphertext from its start. |
    /// | XTS | Pass the rest, numbered from the first sector that is not done |
    /// | GCM | Start the message again. In either direction, encrypting the finished part under the same nonce restores it; discard that tag. |
    ///
    /// Only an XTS sector longer than 512 KiB can be left partly done. To restore it, run its
    /// finished part through the opposite direction, as a sector of its own with the same tweak.
    #[error("{cause} (after {processed} bytes)")]
    #[non_exhaustive]
    Interrupted {
        /// How many bytes were processed.
        processed: usize,
        /// What stopped the rest.
        cause: Box<Error>,
    },
}

impl Error {
    /// How many bytes the failed call had processed.
    pub fn processed(&self) -> usize {
        match self {
            Self::Interrupted { processed, .. } => *processed,
            _ => 0,
        }
    }

    /// The cause of an interruption; any other error is its own cause.
    pub fn cause(&self) -> &Self {
        match self {
            Self::Interrupted { cause, .. } => cause,
            _ => self,
        }
    }

    /// This error, as seen by a call that had processed `earlier` bytes before the failing step.
    pub(crate) fn after(self, earlier: usize) -> Self {
        match self {
            _ if earlier == 0 => self,
            Self::Interrupted { processed, cause } => Self::Interrupted {
                processed: earlier + processed,
                cause,
            },
            cause => Self::Interrupted {
                processed: earlier,
                cause: Box::new(cause),
            },
        }
    }
}
