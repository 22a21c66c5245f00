//! Failures, and the codes under which they enter OpenSSL's error queue.

use std::ffi::{CStr, c_int};
use std::io;
use std::sync::Arc;

use crate::ffi::sys;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// What a call into OpenSSL returned. That has queued its own reason, if it gives one.
    #[error("OpenSSL returned {0}")]
    Status(c_int),
    #[error(transparent)]
    Crypto(#[from] vc4_crypto::Error),
    #[error("the operating system's random number generator failed: {0}")]
    Random(#[from] getrandom::Error),
    #[error("an ASYNC job needs a thread or a socket: {0}")]
    System(Arc<io::Error>),
    #[error("{0}")]
    Internal(String),
    #[error("the parameter {0:?} has the wrong type or size")]
    BadParameter(&'static CStr),
    #[error("the answer does not fit the parameter {0:?}")]
    BadRequest(&'static CStr),
    #[error("no key has been set")]
    NoKey,
    #[error("the output needs {needed} bytes, and the buffer has {capacity}")]
    OutputTooSmall { needed: usize, capacity: usize },
    #[error("the padding is not valid")]
    Padding,
    /// A call out of order, or data of the wrong shape.
    #[error("{0}")]
    Usage(&'static str),
}

impl Error {
    /// Programs test it, so it is the default provider's wherever that can fail in the same way.
    pub(crate) fn reason(&self) -> Option<c_int> {
        Some(match self {
            Self::Status(_) => return None,
            Self::Padding => sys::PROV_R_BAD_DECRYPT,
            Self::Crypto(vc4_crypto::Error::Mode(_)) | Self::Usage(_) => {
                sys::PROV_R_CIPHER_OPERATION_FAILED
            }
            Self::Crypto(_) | Self::Random(_) | Self::System(_) => sys::ERR_R_OPERATION_FAIL,
            Self::Internal(_) => sys::ERR_R_INTERNAL_ERROR,
            Self::BadParameter(_) => sys::PROV_R_FAILED_TO_GET_PARAMETER,
            Self::BadRequest(_) => sys::PROV_R_FAILED_TO_SET_PARAMETER,
            Self::NoKey => sys::PROV_R_NO_KEY_SET,
            Self::OutputTooSmall { .. } => sys::PROV_R_OUTPUT_BUFFER_TOO_SMALL,
        })
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::System(Arc::new(error))
    }
}
