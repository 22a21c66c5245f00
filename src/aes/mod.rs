//! AES as a block cipher.
