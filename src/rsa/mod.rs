//! RSA: keys, padding, blinding and checking, over the exponentiation kernels.

mod batch;
mod key_file;
mod montgomery;
mod padding;
mod private_key;
mod private_operation;
mod public_key;
mod public_operation;
mod traits;
mod work;

use crate::error::RsaError;
pub use key_file::{read_rsa_private_key, read_rsa_public_key};
pub use padding::{Oaep, Pkcs1v15, Pss, SignatureScheme};
pub use private_key::Vc4Rsa;
pub use public_key::Vc4RsaPublic;
pub use traits::{Vc4DecryptingKey, Vc4EncryptingKey, Vc4SigningKey, Vc4VerifyingKey};

/// Bytes that may be secret.
type Bytes = zeroize::Zeroizing<Vec<u8>>;
