//! Keys bound to a scheme, which implement the one-operation traits of `signature` and `rsa`.

mod encoding;
mod encryption;
mod signing;
mod verifying;

use super::batch::only;
pub use encryption::{Vc4DecryptingKey, Vc4EncryptingKey};
pub use signing::Vc4SigningKey;
pub use verifying::Vc4VerifyingKey;

/// The digest of what `update` feeds to a new `D`.
fn digest_of<D: digest::Digest>(
    update: impl Fn(&mut D) -> signature::Result<()>,
) -> signature::Result<digest::Output<D>> {
    let mut state = D::new();
    update(&mut state)?;
    Ok(state.finalize())
}
