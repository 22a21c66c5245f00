//! The ciphertext that CBC and CFB carry from one call to the next.

use crate::aes::BLOCK;

/// The last whole block of ciphertext, at first the IV, and any partial block after it.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    bytes: [u8; 2 * BLOCK],
    len: usize,
}

impl Chain {
    pub(super) fn new(iv: &[u8; BLOCK]) -> Self {
        let mut bytes = [0; 2 * BLOCK];
        bytes[..BLOCK].copy_from_slice(iv);
        Self { bytes, len: BLOCK }
    }

    pub(super) fn last_block(&self) -> [u8; BLOCK] {
        std::array::from_fn(|i| self.bytes[i])
    }

    pub(super) fn partial_block(&self) -> &[u8] {
        &self.bytes[BLOCK..self.len]
    }

    /// The last whole block and the partial one.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub(super) fn push(&mut self, ciphertext: &[u8]) {
        let len = BLOCK + (self.len + ciphertext.len()) % BLOCK;
        let new = &ciphertext[ciphertext.len().saturating_sub(len)..];
        let kept = len - new.len();
        self.bytes.copy_within(self.len - kept..self.len, 0);
        self.bytes[kept..len].copy_from_slice(new);
        self.len = len;
    }
}

/// The traits of a type with the fields `aes` and `chain`.
macro_rules! chained_mode {
    ($type:ident, $mode:literal) => {
        $crate::modes::glue::iv_mode!($type<K>, $mode);

        impl<K: AesKeySize> cipher::BlockSizeUser for $type<K> {
            type BlockSize = cipher::consts::U16;
        }

        impl<K: AesKeySize> cipher::InnerIvInit for $type<K> {
            fn inner_iv_init(aes: Vc4Aes<K>, iv: &cipher::Iv<Self>) -> Self {
                let chain = Chain::new(&iv.0);
                Self { aes, chain }
            }
        }

        /// The last whole block of ciphertext, or the IV before there is one.
        impl<K: AesKeySize> cipher::IvState for $type<K> {
            fn iv_state(&self) -> cipher::Iv<Self> {
                self.chain.last_block().into()
            }
        }

        impl<K: AesKeySize> cipher::SetIvState for $type<K> {
            fn set_iv(&mut self, iv: &cipher::Iv<Self>) {
                self.chain = Chain::new(&iv.0);
            }

            // The provided method would forget a partial block.
            fn peek<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
                let chain = self.chain;
                let outcome = f(self);
                self.chain = chain;
                outcome
            }
        }
    };
}
pub(super) use chained_mode;
