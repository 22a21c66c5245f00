//! Keys bound to a scheme, which implement the one-operation traits of `signature` and `rsa`.

mod encoding;
mod encryption;
mod signing;
mod verifying;

pub use encryption::{Vc4DecryptingKey, Vc4EncryptingKey};
pub use signing::Vc4SigningKey;
pub use verifying::Vc4VerifyingKey;

/// The result of a batch of one.
fn only<T>(mut results: Vec<crate::Result<T>>) -> crate::Result<T> {
    results.swap_remove(0)
}

/// The digest of what `update` feeds to a new `D`.
fn digest_of<D: digest::Digest>(
    update: impl Fn(&mut D) -> signature::Result<()>,
) -> signature::Result<digest::Output<D>> {
    let mut state = D::new();
    update(&mut state)?;
    Ok(state.finalize())
}
