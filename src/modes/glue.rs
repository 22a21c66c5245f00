//! Connects the ciphers to the traits of the `cipher` crate.

use cipher::consts::{U16, U2048};
use cipher::{
    BlockCipherDecBackend, BlockCipherEncBackend, BlockModeDecBackend, BlockModeEncBackend,
    BlockSizeUser, InOut, InOutBuf, ParBlocks, ParBlocksSizeUser,
};

use super::buffer::{Block, Buffer};
use crate::aes::or_panic;
use crate::{Error, Result};

/// Ends a trait method whose error carries nothing, so that a fault's cause goes to the log.
pub(crate) fn without_cause<T, E>(result: Result<T>, opaque: E) -> Result<T, E> {
    result.map_err(|error| {
        if !matches!(error, Error::Mode(_)) {
            log::error!("an AES call failed: {error}");
        }
        opaque
    })
}

/// Makes any kind of `cipher` backend from a function that processes blocks.
pub(crate) struct Backend<F>(F);

impl<F: FnMut(Buffer<'_>) -> Result<()>> Backend<F> {
    pub(crate) fn of_mode(process: F) -> Self {
        Self(process)
    }
}

impl<F: Fn(Buffer<'_>) -> Result<()>> Backend<F> {
    pub(crate) fn new(process: F) -> Self {
        Self(process)
    }
}

impl<F> BlockSizeUser for Backend<F> {
    type BlockSize = U16;
}

impl<F> ParBlocksSizeUser for Backend<F> {
    // 32 KiB occupies every QPU. More would cost the mode crates too much stack.
    type ParBlocksSize = U2048;
}

macro_rules! backend {
    ($trait:ident, $call:ident, $this:ty, $one:ident, $many:ident, $tail:ident) => {
        impl<F: $call(Buffer<'_>) -> Result<()>> $trait for Backend<F> {
            fn $one(self: $this, block: InOut<'_, '_, Block>) {
                or_panic(self.0(Buffer::Bytes(block.into_buf())));
            }

            fn $many(self: $this, blocks: InOut<'_, '_, ParBlocks<Self>>) {
                or_panic(self.0(Buffer::Blocks(blocks.into_buf())));
            }

            fn $tail(self: $this, blocks: InOutBuf<'_, '_, Block>) {
                or_panic(self.0(Buffer::Blocks(blocks)));
            }
        }
    };
    ($encrypt:ident, $decrypt:ident, $call:ident, $this:ty) => {
        backend! { $encrypt, $call, $this, encrypt_block, encrypt_par_blocks, encrypt_tail_blocks }
        backend! { $decrypt, $call, $this, decrypt_block, decrypt_par_blocks, decrypt_tail_blocks }
    };
}

backend!(BlockCipherEncBackend, BlockCipherDecBackend, Fn, &Self);
backend!(BlockModeEncBackend, BlockModeDecBackend, FnMut, &mut Self);

/// Overrides a block trait's three slice methods, which would cut their input into 32 KiB calls,
/// with the type's own `encrypt_buffer` or `decrypt_buffer`.
macro_rules! whole_slices {
    ($this:ty, encrypt) => {
        whole_slices! { $this, encrypt_buffer, encrypt_blocks_inout, encrypt_blocks, encrypt_blocks_b2b }
    };
    ($this:ty, decrypt) => {
        whole_slices! { $this, decrypt_buffer, decrypt_blocks_inout, decrypt_blocks, decrypt_blocks_b2b }
    };
    ($this:ty, $process:ident, $inout:ident, $in_place:ident, $b2b:ident) => {
        fn $inout(self: $this, blocks: cipher::InOutBuf<'_, '_, cipher::Block<Self>>) {
            $crate::aes::or_panic(self.$process($crate::modes::buffer::Buffer::Blocks(blocks)));
        }

        fn $in_place(self: $this, blocks: &mut [cipher::Block<Self>]) {
            self.$inout(blocks.into());
        }

        fn $b2b(
            self: $this,
            input: &[cipher::Block<Self>],
            output: &mut [cipher::Block<Self>],
        ) -> std::result::Result<(), cipher::inout::NotEqualError> {
            cipher::InOutBuf::new(input, output).map(|blocks| self.$inout(blocks))
        }
    };
}
pub(crate) use whole_slices;

/// Gives a type its name, a `Debug` that shows nothing else, and the promise that its fields wipe
/// their secrets.
macro_rules! keyed_type {
    ($type:ident<K: $size:ident $(, $extra:ident: $bound:ident)*>, $mode:expr) => {
        impl<K: $size $(, $extra: $bound)*> cipher::AlgorithmName for $type<K $(, $extra)*> {
            fn write_alg_name(f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "Vc4Aes{}{}", 8 * K::USIZE, $mode)
            }
        }

        impl<K: $size $(, $extra: $bound)*> std::fmt::Debug for $type<K $(, $extra)*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                <Self as cipher::AlgorithmName>::write_alg_name(f)?;
                f.write_str(" { .. }")
            }
        }

        impl<K: $size $(, $extra: $bound)*> zeroize::ZeroizeOnDrop for $type<K $(, $extra)*> {}
    };
}
pub(crate) use keyed_type;

/// Adds to [`keyed_type`] what every mode with an IV has. The type implements `InnerIvInit`.
macro_rules! iv_mode {
    ($type:ident<K $(, $extra:ident: $bound:ident)?>, $mode:expr) => {
        $crate::modes::glue::keyed_type!($type<K: AesKeySize $(, $extra: $bound)?>, $mode);

        impl<K: AesKeySize $(, $extra: $bound)?> $type<K $(, $extra)?> {
            /// A cipher that runs on `device`.
            ///
            /// For many messages under one key, pass clones of one [`Vc4Aes`] to
            /// [`inner_iv_init`](cipher::InnerIvInit::inner_iv_init), which expands no key.
            pub fn with_device(
                device: &$crate::Device,
                key: &cipher::Key<Self>,
                iv: &cipher::Iv<Self>,
            ) -> $crate::Result<Self> {
                let aes = Vc4Aes::with_device(device, key)?;
                Ok(cipher::InnerIvInit::inner_iv_init(aes, iv))
            }

            /// The device that this cipher runs on.
            pub fn device(&self) -> &$crate::Device {
                self.aes.device()
            }
        }

        impl<K: AesKeySize $(, $extra: $bound)?> cipher::common::InnerUser for $type<K $(, $extra)?> {
            type Inner = Vc4Aes<K>;
        }

        impl<K: AesKeySize $(, $extra: $bound)?> cipher::IvSizeUser for $type<K $(, $extra)?> {
            type IvSize = cipher::consts::U16;
        }
    };
}
pub(crate) use iv_mode;
