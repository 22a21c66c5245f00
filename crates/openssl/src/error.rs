//! Failures, and the codes under which they enter OpenSSL's error queue.

use std::ffi::{CStr, c_int};

use vc4_crypto::{ModeError, RsaError};

use crate::ffi::sys;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// A call into OpenSSL failed, and has queued its own reason.
    #[error("OpenSSL reported the cause")]
    Queued,
    #[error(transparent)]
    Crypto(#[from] vc4_crypto::Error),
    #[error("the operating system's random number generator failed: {0}")]
    Random(#[from] getrandom::Error),
    #[error("{0}")]
    Internal(String),
    #[error("the parameter {0:?} has the wrong type or size")]
    BadParameter(&'static CStr),
    #[error("the answer does not fit the parameter {0:?}")]
    BadRequest(&'static CStr),
    #[error("no key has been set")]
    NoKey,
    #[error("a key of {0} bytes does not suit this cipher")]
    KeyLength(usize),
    #[error("an IV of {0} bytes does not suit this cipher")]
    IvLength(usize),
    #[error("the output needs {needed} bytes, and the buffer has {capacity}")]
    OutputTooSmall { needed: usize, capacity: usize },
    #[error("the data ends {0} bytes into a block")]
    FinalBlock(usize),
    #[error("the padding is not valid")]
    Padding,
    #[error("{0}")]
    Tag(&'static str),
    #[error("the TLS record header is not valid")]
    RecordHeader,
    #[error("an XTS data unit has at most 2^20 blocks")]
    DataUnitTooLarge,
    #[error("the digest cannot change once the message has begun")]
    DigestChange,
    /// A call out of order, or data of the wrong shape.
    #[error("{0}")]
    Usage(&'static str),
}

impl Error {
    /// The library and the reason. Programs test these, so they follow the default provider's.
    pub(crate) fn code(&self) -> Option<(c_int, c_int)> {
        use vc4_crypto::Error::{Mode, Rsa};
        let reason = match self {
            Self::Queued => return None,
            Self::Crypto(Rsa(RsaError::Verification)) => {
                return Some((sys::ERR_LIB_RSA, sys::RSA_R_BAD_SIGNATURE));
            }
            Self::Crypto(Rsa(RsaError::Decryption)) => {
                return Some((sys::ERR_LIB_RSA, sys::RSA_R_OAEP_DECODING_ERROR));
            }
            Self::Crypto(Mode(ModeError::EqualKeyHalves)) => sys::PROV_R_XTS_DUPLICATED_KEYS,
            Self::Crypto(Mode(ModeError::Authentication)) | Self::Padding => {
                sys::PROV_R_BAD_DECRYPT
            }
            Self::Crypto(Mode(_)) | Self::Usage(_) => sys::PROV_R_CIPHER_OPERATION_FAILED,
            Self::Crypto(_) | Self::Random(_) => sys::ERR_R_OPERATION_FAIL,
            Self::Internal(_) => sys::ERR_R_INTERNAL_ERROR,
            Self::BadParameter(_) => sys::PROV_R_FAILED_TO_GET_PARAMETER,
            Self::BadRequest(_) => sys::PROV_R_FAILED_TO_SET_PARAMETER,
            Self::NoKey => sys::PROV_R_NO_KEY_SET,
            Self::KeyLength(_) => sys::PROV_R_INVALID_KEY_LENGTH,
            Self::IvLength(_) => sys::PROV_R_INVALID_IV_LENGTH,
            Self::OutputTooSmall { .. } => sys::PROV_R_OUTPUT_BUFFER_TOO_SMALL,
            Self::FinalBlock(_) => sys::PROV_R_WRONG_FINAL_BLOCK_LENGTH,
            Self::Tag(_) => sys::PROV_R_INVALID_TAG,
            Self::RecordHeader => sys::PROV_R_INVALID_AAD,
            Self::DataUnitTooLarge => sys::PROV_R_XTS_DATA_UNIT_IS_TOO_LARGE,
            Self::DigestChange => sys::PROV_R_DIGEST_NOT_ALLOWED,
        };
        Some((sys::ERR_LIB_PROV, reason))
    }
}

impl From<ModeError> for Error {
    fn from(error: ModeError) -> Self {
        Self::Crypto(error.into())
    }
}

impl From<RsaError> for Error {
    fn from(error: RsaError) -> Self {
        Self::Crypto(error.into())
    }
}
