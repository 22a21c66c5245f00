//! Makes the public types and the kernels of the ciphers in list.rs.

use std::fmt;
use std::sync::Arc;

use cipher::typenum::Unsigned;
use cipher::{AlgorithmName, BlockSizeUser, InvalidLength, Key, KeyInit, KeySizeUser, consts};

use crate::device::Device;
use crate::error::{ModeError, Result};
use crate::kernels::iso::{Kernels, Keys};
use crate::modes::block_cipher::block_cipher;
use crate::modes::calls::or_panic;
use crate::modes::xts::XtsCipher;

macro_rules! ciphers {
    ($($folder:ident::$cipher:ident in $slicing:ident {
        $($(#[$docs:meta])* $name:ident $properties:tt)*
    })*) => {
        mod kernels {
            $(pub(super) mod $folder {
                use crate::iso::cipher::{Cipher, Expanded};
                use crate::iso::lanes::Slicing;
                use crate::iso::$folder::$cipher;
                use crate::kernels::iso::{Kernels, kernels};

                pub(in crate::iso) const SLICING: Slicing = Slicing::$slicing;

                pub(in crate::iso) static KERNELS: Kernels = kernels!(
                    $folder in $slicing,
                    KERNELS,
                    $cipher::KNOWN_ANSWER,
                    |key| Box::new(Expanded::<$cipher>::new(SLICING, key))
                );
            })*
        }

        /// Those of each folder.
        pub(crate) static KERNELS: &[&Kernels] = &[$(&kernels::$folder::KERNELS),*];

        $($(public_type! { $(#[$docs])* $name, $folder, $properties })*)*
    };
}

macro_rules! public_type {
    ($(#[$docs:meta])* $name:ident, $folder:ident, {
        block: $block:ident, key: $key:ident, lengths: $shortest:literal..=$longest:literal,
        row: $row:literal
    }) => {
        $(#[$docs])*
        ///
        #[doc = about_block!($block)]
        ///
        /// It has the methods and traits of [`Vc4Aes`](crate::Vc4Aes), whose warnings and panics
        /// hold here too. Clones share one key schedule, which is wiped with the last of them.
        #[derive(Clone)]
        pub struct $name {
            device: Device,
            key: Arc<Keys<{ consts::$block::USIZE }>>,
        }

        const _: () = assert!(kernels::$folder::SLICING.block_bytes() == consts::$block::USIZE);

        impl $name {
            /// A cipher that runs on `device`.
            pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
                Self::with_device_from_slice(device, key)
            }

            /// The same for a key of any length that the cipher's specification allows. Another
            /// gives [`ModeError::KeyLength`].
            pub fn with_device_from_slice(device: &Device, key: &[u8]) -> Result<Self> {
                check_length(key, $shortest, $longest)?;
                Ok(Self {
                    device: device.clone(),
                    key: Arc::new(Keys::new(&kernels::$folder::KERNELS, key)),
                })
            }
        }

        block_cipher!([] $name, Keys<{ consts::$block::USIZE }>);
        xts_cipher!($name, $block, $key);

        impl AlgorithmName for $name {
            fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }

        impl KeySizeUser for $name {
            type KeySize = consts::$key;
        }

        impl BlockSizeUser for $name {
            type BlockSize = consts::$block;
        }

        impl KeyInit for $name {
            fn new(key: &Key<Self>) -> Self {
                or_panic(Self::with_device(&or_panic(Device::shared()), key))
            }

            fn new_from_slice(key: &[u8]) -> Result<Self, InvalidLength> {
                check_length(key, $shortest, $longest).or(Err(InvalidLength))?;
                Ok(or_panic(Self::with_device_from_slice(&or_panic(Device::shared()), key)))
            }
        }
    };
}

macro_rules! about_block {
    (U8) => {
        "It fits [`Vc4Ctr`](crate::modes::ctr::Vc4Ctr) and \
         [`Vc4CbcDec`](crate::modes::chained::Vc4CbcDec). **Its block has only 64 bits**, so \
         blocks collide after about 2^32 of them (the birthday bound), and those modes leak \
         plaintext well before. Change keys after a few megabytes."
    };
    (U16) => {
        "It fits [`Vc4Ctr`](crate::modes::ctr::Vc4Ctr), [`Vc4Xts`](crate::modes::xts::Vc4Xts) and \
         [`Vc4CbcDec`](crate::modes::chained::Vc4CbcDec)."
    };
}

macro_rules! xts_cipher {
    ($name:ident, U8, $key:ident) => {};
    ($name:ident, U16, $key:ident) => {
        impl XtsCipher for $name {
            type PairSize = cipher::typenum::Double<consts::$key>;
        }
    };
}

fn check_length(key: &[u8], shortest: usize, longest: usize) -> Result<(), ModeError> {
    match key.len() {
        len if (shortest..=longest).contains(&len) => Ok(()),
        len => Err(ModeError::KeyLength {
            len,
            shortest,
            longest,
        }),
    }
}

include!("list.rs");
