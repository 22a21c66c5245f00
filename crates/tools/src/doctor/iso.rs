//! The ciphers of the feature `iso-ciphers`. Self-tests have tried their other modes.

use vc4_crypto::cipher::{Array, Key};

use crate::doctor::ciphers::{Work, bulk, timed};

/// Two passes for each QPU, since a Pi takes long to emulate the slowest cipher.
const BYTES: usize = 48 << 10;

macro_rules! ciphers {
    ($($folder:ident::$cipher:ident in $slicing:ident {
        $($(#[$docs:meta])* $name:ident {
            block: $block:ident, key: $key:ident, lengths: $lengths:expr, row: $row:literal
        })*
    })*) => {
        pub(crate) const CIPHERS: &[Work] = &[$($(bulk(
            concat!($row, "_ecb_encrypt"),
            |device, data| {
                let key = Key::<vc4_crypto::$name>::from_fn(|n| 7 * n as u8);
                let cipher = vc4_crypto::$name::with_device(device, &key)?;
                timed(|| cipher.try_encrypt_blocks(Array::slice_as_chunks_mut(data).0))
            },
            BYTES,
        ).direct_only(),)*)*];
    };
}
include!("iso_list.rs");
