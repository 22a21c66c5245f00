//! The block cipher on the CPU, from the constant-time `aes` crate.

use ::aes::{Aes128, Aes192, Aes256};
use cipher::consts::U16;
use cipher::{
    Array, BlockCipherDecrypt, BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt,
    BlockSizeUser, KeyInit, ParBlocks,
};

use crate::kernels::runs::Direction;
use crate::modes::cipher::{CPU_CHUNK, CpuLoop};

/// Boxed, so that each takes only the room of its own schedule.
pub(super) enum CpuAes {
    Aes128(Box<Aes128>),
    Aes192(Box<Aes192>),
    Aes256(Box<Aes256>),
}

impl CpuAes {
    pub(super) fn new(key: &[u8]) -> Self {
        match key.len() {
            16 => Self::Aes128(expand(key)),
            24 => Self::Aes192(expand(key)),
            _ => Self::Aes256(expand(key)),
        }
    }

    /// Encrypts or decrypts whole blocks, each on its own.
    pub(super) fn apply(&self, direction: Direction, blocks: &mut [u8]) {
        match self {
            Self::Aes128(cipher) => apply(&**cipher, direction, blocks),
            Self::Aes192(cipher) => apply(&**cipher, direction, blocks),
            Self::Aes256(cipher) => apply(&**cipher, direction, blocks),
        }
    }

    #[inline]
    pub(super) fn run(&self, cpu_loop: impl CpuLoop) {
        match self {
            Self::Aes128(cipher) => cipher.encrypt_with_backend(OnBackend(cpu_loop)),
            Self::Aes192(cipher) => cipher.encrypt_with_backend(OnBackend(cpu_loop)),
            Self::Aes256(cipher) => cipher.encrypt_with_backend(OnBackend(cpu_loop)),
        }
    }
}

/// A loop as the `aes` crate takes it. All of it must be inlined to get the backend's instructions.
struct OnBackend<L>(L);

impl<L> BlockSizeUser for OnBackend<L> {
    type BlockSize = U16;
}

impl<L: CpuLoop> BlockCipherEncClosure for OnBackend<L> {
    #[inline(always)]
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &B) {
        self.0.run(
            size_of::<ParBlocks<B>>().min(CPU_CHUNK),
            #[inline(always)]
            |bytes| {
                let (blocks, _) = Array::slice_as_chunks_mut(bytes);
                match <&mut ParBlocks<B>>::try_from(&mut *blocks) {
                    Ok(lanes) => backend.encrypt_par_blocks_inplace(lanes),
                    Err(_) => backend.encrypt_tail_blocks_inplace(blocks),
                }
            },
        );
    }
}

fn expand<C: KeyInit>(key: &[u8]) -> Box<C> {
    Box::new(C::new_from_slice(key).expect("AES keys have 16, 24 or 32 bytes"))
}

fn apply<C>(cipher: &C, direction: Direction, bytes: &mut [u8])
where
    C: BlockCipherEncrypt + BlockCipherDecrypt,
{
    let (blocks, rest) = Array::slice_as_chunks_mut(bytes);
    assert!(rest.is_empty(), "a partial block would stay unprocessed");
    match direction {
        Direction::Encrypt => cipher.encrypt_blocks(blocks),
        Direction::Decrypt => cipher.decrypt_blocks(blocks),
    }
}
