//! The methods and traits that every public block cipher has.

/// Implements them for a type that has the fields `device` and `key`, an `Arc` of its schedule,
/// and has `with_device`, its name and its sizes.
macro_rules! block_cipher {
    ([$($generics:tt)*] $type:ty, $schedule:ty) => {
        const _: () = {
            use std::fmt;
            use std::sync::Arc;

            use ::cipher::inout::NotEqualError;
            use ::cipher::{
                Block, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncClosure,
                BlockCipherEncrypt, InOutBuf, Key,
            };
            use zeroize::ZeroizeOnDrop;

            use crate::device::Device;
            use crate::dispatch::{Data, Pending};
            use crate::error::Result;
            use crate::kernels::runs::Direction;
            use crate::modes::backend::Backend;
            use crate::modes::blocks::BlockWork;
            use crate::modes::calls::{self, check_whole_blocks, or_panic};
            use crate::modes::cipher::{Keyed, Schedule, Vc4BlockCipher, debug_name};

            impl<$($generics)*> $type {
                /// The device that this cipher runs on.
                pub fn device(&self) -> &Device {
                    &self.device
                }

                /// Encrypts any number of blocks in place.
                ///
                /// After an error the first [`processed`](crate::Error::processed) bytes are done
                /// and the rest are untouched.
                pub fn try_encrypt_blocks(&self, blocks: &mut [Block<Self>]) -> Result<()> {
                    self.try_encrypt_blocks_inout(blocks.into())
                }

                /// [`try_encrypt_blocks`](Self::try_encrypt_blocks) from one buffer to another.
                pub fn try_encrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) -> Result<()> {
                    self.run(Direction::Encrypt, blocks)
                }

                /// Decrypts any number of blocks in place.
                ///
                /// After an error the first [`processed`](crate::Error::processed) bytes are done
                /// and the rest are untouched.
                pub fn try_decrypt_blocks(&self, blocks: &mut [Block<Self>]) -> Result<()> {
                    self.try_decrypt_blocks_inout(blocks.into())
                }

                /// [`try_decrypt_blocks`](Self::try_decrypt_blocks) from one buffer to another.
                pub fn try_decrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) -> Result<()> {
                    self.run(Direction::Decrypt, blocks)
                }

                /// Encrypts whole blocks without blocking.
                pub fn start_encrypt_blocks(&self, blocks: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
                    self.start(Direction::Encrypt, blocks)
                }

                /// Decrypts whole blocks without blocking.
                pub fn start_decrypt_blocks(&self, blocks: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
                    self.start(Direction::Decrypt, blocks)
                }

                fn run(&self, direction: Direction, blocks: impl Data) -> Result<()> {
                    let work = BlockWork::new(&self.key, direction, blocks.input().len());
                    calls::run(&self.device, work, blocks).1
                }

                fn start(&self, direction: Direction, blocks: Vec<u8>) -> Pending<(Vec<u8>, Result<()>)> {
                    let work = check_whole_blocks(blocks.len(), <$schedule>::BLOCK_BYTES)
                        .map(|()| BlockWork::new(&self.key, direction, blocks.len()));
                    calls::start(&self.device, work, (&[], blocks), |_| Ok(()))
                }
            }

            impl<$($generics)*> Vc4BlockCipher for $type {}

            impl<$($generics)*> Keyed for $type {
                type Schedule = $schedule;

                fn on_device(device: &Device, key: &Key<Self>) -> Result<Self> {
                    Self::with_device(device, key)
                }

                fn its_device(&self) -> &Device {
                    &self.device
                }

                fn schedule(&self) -> &Arc<$schedule> {
                    &self.key
                }
            }

            impl<$($generics)*> fmt::Debug for $type {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    debug_name::<Self>(f)
                }
            }

            impl<$($generics)*> ZeroizeOnDrop for $type {}

            // In both traits, the provided slice methods would cut their input into short calls.
            impl<$($generics)*> BlockCipherEncrypt for $type {
                fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = Self::BlockSize>) {
                    f.call(&Backend::of_cipher(|blocks| {
                        self.try_encrypt_blocks_inout(blocks)
                    }));
                }

                fn encrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) {
                    or_panic(self.try_encrypt_blocks_inout(blocks));
                }

                fn encrypt_blocks(&self, blocks: &mut [Block<Self>]) {
                    or_panic(self.try_encrypt_blocks(blocks));
                }

                fn encrypt_blocks_b2b(
                    &self,
                    input: &[Block<Self>],
                    output: &mut [Block<Self>],
                ) -> Result<(), NotEqualError> {
                    InOutBuf::new(input, output).map(|blocks| self.encrypt_blocks_inout(blocks))
                }
            }

            impl<$($generics)*> BlockCipherDecrypt for $type {
                fn decrypt_with_backend(&self, f: impl BlockCipherDecClosure<BlockSize = Self::BlockSize>) {
                    f.call(&Backend::of_cipher(|blocks| {
                        self.try_decrypt_blocks_inout(blocks)
                    }));
                }

                fn decrypt_blocks_inout(&self, blocks: InOutBuf<'_, '_, Block<Self>>) {
                    or_panic(self.try_decrypt_blocks_inout(blocks));
                }

                fn decrypt_blocks(&self, blocks: &mut [Block<Self>]) {
                    or_panic(self.try_decrypt_blocks(blocks));
                }

                fn decrypt_blocks_b2b(
                    &self,
                    input: &[Block<Self>],
                    output: &mut [Block<Self>],
                ) -> Result<(), NotEqualError> {
                    InOutBuf::new(input, output).map(|blocks| self.decrypt_blocks_inout(blocks))
                }
            }
        };
    };
}
pub(crate) use block_cipher;
