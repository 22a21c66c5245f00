//! Counter mode.

mod ahead;
mod position;
mod work;

use std::fmt;
use std::marker::PhantomData;

use cipher::common::InnerUser;
use cipher::{
    AlgorithmName, InOutBuf, InnerIvInit, Iv, IvSizeUser, IvState, Key, OverflowError, SeekNum,
    StreamCipher, StreamCipherError, StreamCipherSeek,
};
use zeroize::ZeroizeOnDrop;

use self::ahead::Ahead;
use self::position::Position;
use self::work::CtrWork;
use super::calls::{self, Stream, or_panic, without_cause};
use super::cipher::{Schedule, Vc4BlockCipher, debug_name};
use super::keystream::Counter;
use crate::device::Device;
use crate::dispatch::{Convert, OwnedBytes, Pending, Vc4Buffer, Work};
use crate::error::Result;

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

/// Counter mode over the block cipher `C`, in place of the types of the `ctr` crate.
///
/// Never use a counter block twice under one key. CTR does not detect tampering. The counter's
/// last 4 bytes count as public: they decide where data lies in GPU memory, so timing can show them.
/// Where the counter is a secret, as in CTR_DRBG, use the `ctr` crate over the block cipher.
///
/// Short calls are served from keystream computed ahead, which grows with use to 384 KiB and is
/// wiped on drop. As in `ctr`, an n-bit counter wraps, and the keystream ends after 2^n - 1 blocks.
///
/// # Panics
///
/// Trait methods that cannot return an error panic at the end of the keystream, and if a strict
/// device fails. If it fails in a `try_` method of [`StreamCipher`], the cause is only logged and
/// the position tells how far it got; [`try_apply`](Self::try_apply) reports both.
///
/// # Examples
///
/// ```
/// use vc4_crypto::cipher::{StreamCipher, StreamCipherSeek};
/// use vc4_crypto::{Device, Vc4Aes128Ctr};
///
/// let device = Device::shared()?;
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
#[derive_where::derive_where(Clone)]
pub struct Vc4Ctr<C: Vc4BlockCipher, F: CtrFlavor = Ctr128BE> {
    cipher: C,
    position: Position<C::Schedule>,
    ahead: Ahead,
    flavor: PhantomData<fn() -> F>,
}

impl<C: Vc4BlockCipher, F: CtrFlavor> Vc4Ctr<C, F> {
    /// How many bits count.
    const BITS: u32 = match 8 * C::Schedule::BLOCK_BYTES as u32 {
        whole_block if whole_block < F::BITS => whole_block,
        _ => F::BITS,
    };

    /// A cipher that runs on `device`.
    ///
    /// For many messages under one key, pass clones of one block cipher to
    /// [`inner_iv_init`](InnerIvInit::inner_iv_init), which expands no key.
    pub fn with_device(device: &Device, key: &Key<Self>, iv: &Iv<Self>) -> Result<Self> {
        Ok(Self::inner_iv_init(C::on_device(device, key)?, iv))
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        self.cipher.its_device()
    }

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
        self.ahead.apply(&self.cipher, &mut self.position, data)
    }

    /// [`try_apply`](Self::try_apply) on a buffer that may spare it the copies.
    pub fn try_apply_buffer(&mut self, data: &mut Vc4Buffer) -> Result<()> {
        let work = self.begin(data.data_len())?;
        let request = calls::run_on_buffer(self.device(), work, data);
        self.end(&request.work);
        request.outcome()
    }

    /// [`try_apply`](Self::try_apply) without blocking. Unless the keystream is too short, the
    /// position moves past `data` at once, whatever becomes of the call.
    pub fn start_apply<B: OwnedBytes>(&mut self, data: B) -> Pending<(B, Result<()>)> {
        let work = self.begin(data.data_len());
        if work.is_ok() {
            self.position = self.position.plus(data.data_len());
        }
        calls::start(self.device(), work, (&[], data), |_| Ok(()))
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
    /// let device = Device::shared()?;
    /// let mut ciphers = (0..24)
    ///     .map(|n| Vc4Aes128Ctr::with_device(&device, &[n; 16].into(), &[0; 16].into()))
    ///     .collect::<Result<Vec<_>>>()?;
    ///
    /// let mut packets = vec![0; 24 * 1500];
    /// let streams = ciphers.iter_mut().zip(packets.chunks_mut(1500));
    /// for result in Vc4Aes128Ctr::apply_batch(streams) {
    ///     result?;
    /// }
    /// # Ok::<(), vc4_crypto::Error>(())
    /// ```
    #[must_use = "a stream with an error is not processed"]
    pub fn apply_batch<'a>(
        streams: impl IntoIterator<Item = (&'a mut Self, &'a mut [u8])>,
    ) -> Vec<Result<()>> {
        calls::run_streams(streams)
    }

    /// Leaves `buffer` alone if the keystream is too short.
    fn try_write(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.position.check_remaining(buffer.len())?;
        buffer.fill(0);
        self.try_apply(buffer)
    }
}

impl<C: Vc4BlockCipher, F: CtrFlavor> Stream for Vc4Ctr<C, F> {
    type Work = CtrWork<C::Schedule>;

    fn device(&self) -> &Device {
        self.cipher.its_device()
    }

    fn begin(&mut self, len: usize) -> Result<Self::Work> {
        self.position.check_remaining(len)?;
        // A fault could stop the position anywhere.
        self.ahead.skip(None);
        Ok(CtrWork::new(self.cipher.schedule(), self.position, len))
    }

    fn end(&mut self, work: &Self::Work) {
        self.position = self.position.plus(work.processed());
    }
}

impl<C: Vc4BlockCipher, F: CtrFlavor> AlgorithmName for Vc4Ctr<C, F> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        C::write_alg_name(f)?;
        write!(f, "Ctr{}BE", Self::BITS)
    }
}

impl<C: Vc4BlockCipher, F: CtrFlavor> fmt::Debug for Vc4Ctr<C, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_name::<Self>(f)
    }
}

impl<C: Vc4BlockCipher, F: CtrFlavor> ZeroizeOnDrop for Vc4Ctr<C, F> {}

impl<C: Vc4BlockCipher, F: CtrFlavor> InnerUser for Vc4Ctr<C, F> {
    type Inner = C;
}

impl<C: Vc4BlockCipher, F: CtrFlavor> IvSizeUser for Vc4Ctr<C, F> {
    type IvSize = C::BlockSize;
}

impl<C: Vc4BlockCipher, F: CtrFlavor> InnerIvInit for Vc4Ctr<C, F> {
    fn inner_iv_init(cipher: C, iv: &Iv<Self>) -> Self {
        Self {
            cipher,
            position: Position::new(Counter::new(iv, Self::BITS)),
            ahead: Ahead::default(),
            flavor: PhantomData,
        }
    }
}

/// The first counter block of which no byte has been used.
impl<C: Vc4BlockCipher, F: CtrFlavor> IvState for Vc4Ctr<C, F> {
    fn iv_state(&self) -> Iv<Self> {
        let begun = u128::from(self.position.byte() > 0);
        self.position.counter().plus(begun).to_block()
    }
}

// The provided methods are overridden because they blame every failure on the keystream's end.
impl<C: Vc4BlockCipher, F: CtrFlavor> StreamCipher for Vc4Ctr<C, F> {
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

impl<C: Vc4BlockCipher, F: CtrFlavor> StreamCipherSeek for Vc4Ctr<C, F> {
    fn try_current_pos<T: SeekNum>(&self) -> Result<T, OverflowError> {
        // `SeekNum` wants the blocks begun and the bytes used of the last, from 1 up.
        let block_bytes = C::Schedule::BLOCK_BYTES;
        let used = (self.position.byte() + block_bytes - 1) % block_bytes + 1;
        T::from_block_byte(self.position.blocks_begun(), used as u8, block_bytes as u8)
    }

    fn try_seek<T: SeekNum>(&mut self, offset: T) -> Result<(), StreamCipherError> {
        let (block, byte) = offset.into_block_byte(C::Schedule::BLOCK_BYTES as u8)?;
        let target = self.position.seek(block, byte.into());
        let target = target.ok_or(StreamCipherError)?;
        self.ahead.skip(self.position.distance_to(target));
        self.position = target;
        Ok(())
    }
}
