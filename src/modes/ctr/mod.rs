//! Counter mode.

mod ahead;
mod bulk;
mod position;

use std::marker::PhantomData;

use cipher::consts::{U16, U24, U32};
use cipher::{
    InOutBuf, InnerIvInit, Iv, IvState, OverflowError, SeekNum, StreamCipher, StreamCipherError,
    StreamCipherSeek,
};

use self::ahead::Ahead;
use self::position::Position;
use super::buffer::Buffer;
use super::glue::{iv_mode, without_cause};
use super::keystream::Counter;
use super::pipeline;
use crate::aes::{BLOCK, or_panic};
use crate::{AesKeySize, Result, Vc4Aes};

/// AES-128 CTR with a 128-bit counter.
pub type Vc4Aes128Ctr = Vc4AesCtr<U16>;
/// AES-192 CTR with a 128-bit counter.
pub type Vc4Aes192Ctr = Vc4AesCtr<U24>;
/// AES-256 CTR with a 128-bit counter.
pub type Vc4Aes256Ctr = Vc4AesCtr<U32>;

/// Which part of the IV counts: [`Ctr128BE`], [`Ctr64BE`] or [`Ctr32BE`].
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait CtrFlavor: Width + Clone + 'static {}

trait Width {
    const BITS: u32;
}

macro_rules! flavor {
    ($name:ident, $bits:literal, $doc:literal) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl Width for $name {
            const BITS: u32 = $bits;
        }

        impl CtrFlavor for $name {}
    };
}

flavor! { Ctr128BE, 128, "The whole IV is a big-endian counter, as in OpenSSL." }
flavor! { Ctr64BE, 64, "The last 8 bytes of the IV are a big-endian counter." }
flavor! { Ctr32BE, 32, "The last 4 bytes of the IV are a big-endian counter, as in RFC 3686." }

/// AES in counter mode with a key of `K` bytes, in place of the types of the `ctr` crate.
///
/// Never use a counter block twice under one key. CTR does not detect tampering. The counter's
/// last 4 bytes count as public: they decide where data lies in GPU memory, so timing can show them.
///
/// Short calls are served from keystream computed ahead, which grows with use to 384 KiB and is
/// wiped on drop. As in `ctr`, an n-bit counter wraps, and the keystream ends after 2^n - 1 blocks.
///
/// # Panics
///
/// Trait methods that cannot return an error panic at the end of the keystream, and where those of
/// [`Vc4Aes`] do. If a strict device fails in a `try_` method of [`StreamCipher`], the cause is
/// only logged and the position tells how far it got; [`try_apply`](Self::try_apply) reports both.
///
/// # Examples
///
/// ```
/// use vc4_crypto::cipher::{StreamCipher, StreamCipherSeek};
/// use vc4_crypto::{Device, Vc4Aes128Ctr};
///
/// let device = Device::emulated()?;
/// let mut ctr = Vc4Aes128Ctr::with_device(&device, &[1; 16].into(), &[2; 16].into())?;
///
/// let mut data = *b"seek to any byte";
/// ctr.try_apply(&mut data)?;
///
/// ctr.seek(8);
/// ctr.apply_keystream(&mut data[8..]);
/// assert_eq!(&data[8..], b"any byte");
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Vc4AesCtr<K: AesKeySize, F: CtrFlavor = Ctr128BE> {
    aes: Vc4Aes<K>,
    position: Position,
    ahead: Ahead,
    flavor: PhantomData<fn() -> F>,
}

impl<K: AesKeySize, F: CtrFlavor> Vc4AesCtr<K, F> {
    /// Encrypts or decrypts the next bytes of the stream in place.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done, and a call with the
    /// rest continues the stream.
    pub fn try_apply(&mut self, data: &mut [u8]) -> Result<()> {
        self.try_apply_inout(data.into())
    }

    /// [`try_apply`](Self::try_apply) from one buffer to another.
    pub fn try_apply_inout(&mut self, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        self.position.check_remaining(data.len())?;
        self.ahead.apply(self.aes.key(), &mut self.position, data)
    }

    /// [`try_apply`](Self::try_apply) for many streams, with one result for each.
    ///
    /// Keys, positions and lengths may all differ. Neighbours on the same device share launches.
    ///
    /// # Examples
    ///
    /// ```
    /// use vc4_crypto::{Device, Result, Vc4Aes128Ctr};
    ///
    /// let device = Device::emulated()?;
    /// let mut ciphers = (0..24)
    ///     .map(|n| Vc4Aes128Ctr::with_device(&device, &[n; 16].into(), &[0; 16].into()))
    ///     .collect::<Result<Vec<_>>>()?;
    ///
    /// let mut packets = vec![0; 24 * 1500];
    /// let streams = ciphers.iter_mut().zip(packets.chunks_mut(1500));
    /// for result in Vc4Aes128Ctr::apply_batch(streams) {
    ///     result?;
    /// }
    /// assert_eq!(device.stats().launches, 1);
    /// # Ok::<(), vc4_crypto::Error>(())
    /// ```
    #[must_use = "a stream with an error is not processed"]
    pub fn apply_batch<'a>(
        streams: impl IntoIterator<Item = (&'a mut Self, &'a mut [u8])>,
    ) -> Vec<Result<()>> {
        pipeline::run_all(streams.into_iter().map(|(cipher, data)| {
            cipher.position.check_remaining(data.len())?;
            // A fault could stop the position anywhere.
            cipher.ahead.skip(None);
            let data = Buffer::Bytes(data.into());
            Ok(bulk::stream(cipher.aes.key(), &mut cipher.position, data))
        }))
    }

    /// Leaves `buffer` alone if the keystream is too short.
    fn try_write(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.position.check_remaining(buffer.len())?;
        buffer.fill(0);
        self.try_apply(buffer)
    }
}

iv_mode!(Vc4AesCtr<K, F: CtrFlavor>, format_args!("Ctr{}BE", F::BITS));

impl<K: AesKeySize, F: CtrFlavor> InnerIvInit for Vc4AesCtr<K, F> {
    fn inner_iv_init(aes: Vc4Aes<K>, iv: &Iv<Self>) -> Self {
        Self {
            aes,
            position: Position::new(Counter::new(iv.0, F::BITS)),
            ahead: Ahead::default(),
            flavor: PhantomData,
        }
    }
}

/// The first counter block of which no byte has been used.
impl<K: AesKeySize, F: CtrFlavor> IvState for Vc4AesCtr<K, F> {
    fn iv_state(&self) -> Iv<Self> {
        let begun = u128::from(self.position.byte() > 0);
        self.position.counter().plus(begun).block().into()
    }
}

// The provided methods are overridden because they blame every failure on the keystream's end.
impl<K: AesKeySize, F: CtrFlavor> StreamCipher for Vc4AesCtr<K, F> {
    fn check_remaining(&self, len: usize) -> Result<(), StreamCipherError> {
        self.position
            .check_remaining(len)
            .or(Err(StreamCipherError))
    }

    fn unchecked_apply_keystream_inout(&mut self, data: InOutBuf<'_, '_, u8>) {
        self.apply_keystream_inout(data);
    }

    fn unchecked_write_keystream(&mut self, buffer: &mut [u8]) {
        self.write_keystream(buffer);
    }

    fn try_apply_keystream_inout(
        &mut self,
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<(), StreamCipherError> {
        without_cause(self.try_apply_inout(data), StreamCipherError)
    }

    fn try_write_keystream(&mut self, buffer: &mut [u8]) -> Result<(), StreamCipherError> {
        without_cause(self.try_write(buffer), StreamCipherError)
    }

    fn apply_keystream_inout(&mut self, data: InOutBuf<'_, '_, u8>) {
        or_panic(self.try_apply_inout(data));
    }

    fn apply_keystream(&mut self, data: &mut [u8]) {
        or_panic(self.try_apply(data));
    }

    fn write_keystream(&mut self, buffer: &mut [u8]) {
        or_panic(self.try_write(buffer));
    }
}

impl<K: AesKeySize, F: CtrFlavor> StreamCipherSeek for Vc4AesCtr<K, F> {
    fn try_current_pos<T: SeekNum>(&self) -> Result<T, OverflowError> {
        // `SeekNum` wants the blocks begun and the bytes used of the last, from 1 to 16.
        let used = (self.position.byte() + BLOCK - 1) % BLOCK + 1;
        T::from_block_byte(self.position.blocks_begun(), used as u8, BLOCK as u8)
    }

    fn try_seek<T: SeekNum>(&mut self, offset: T) -> Result<(), StreamCipherError> {
        let (block, byte) = offset.into_block_byte(BLOCK as u8)?;
        let target = self.position.seek(block, byte.into());
        let target = target.ok_or(StreamCipherError)?;
        self.ahead.skip(self.position.distance_to(target));
        self.position = target;
        Ok(())
    }
}
