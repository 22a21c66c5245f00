//! Loads the built module into OpenSSL, and compares it with the default provider.
//!
//! OpenSSL falls back silently, so each comparison also checks the provider's statistics.

mod command;
#[expect(
    unsafe_code,
    reason = "the `openssl` crate lacks much of the EVP interface"
)]
mod evp;
mod setup;
