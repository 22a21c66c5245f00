//! XTS, the mode for storage.

mod bulk;
mod cpu;
mod sectors;

use cipher::array::ArraySize;
use cipher::common::{InvalidKey, TryKeyInit};
use cipher::consts::{U16, U32, U64};
use cipher::{InOutBuf, Key, KeySizeUser};
use ctutils::CtEq;

use self::bulk::Xts;
pub use self::sectors::XtsSectors;
use super::buffer::Buffer;
use super::glue::keyed_type;
use super::pipeline::Stream;
use crate::aes::shared_device;
use crate::kernels::aes::Direction;
use crate::{AesKeySize, Device, ModeError, Result, Vc4Aes};

/// XTS-AES-128, whose key has 32 bytes.
pub type Vc4Aes128Xts = Vc4AesXts<U16>;
/// XTS-AES-256, whose key has 64 bytes.
pub type Vc4Aes256Xts = Vc4AesXts<U32>;

/// The AES key sizes that IEEE 1619 allows in XTS, in bytes: [`U16`] and [`U32`].
pub trait XtsKeySize: AesKeySize {
    /// The size of the data key and the tweak key together.
    type PairSize: ArraySize;
}

impl XtsKeySize for U16 {
    type PairSize = U32;
}

impl XtsKeySize for U32 {
    type PairSize = U64;
}

/// XTS-AES (IEEE 1619) with two keys of `K` bytes, for many sectors in a call.
///
/// XTS is for storage only. It does not detect tampering, and shows when a block is rewritten with
/// the same data.
///
/// # Panics
///
/// [`TryKeyInit::new`] panics if [`Device::shared`] fails.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128Xts, XtsSectors};
///
/// let key = std::array::from_fn(|i| i as u8).into();
/// let xts = Vc4Aes128Xts::with_device(&Device::emulated()?, &key)?;
///
/// let mut disk = vec![0; 8 * 512];
/// xts.try_encrypt(XtsSectors::plain64(512, 0), &mut disk)?;
///
/// let sector_5 = &mut disk[5 * 512..6 * 512];
/// xts.try_decrypt(XtsSectors::plain64(512, 5), sector_5)?;
/// assert_eq!(sector_5, [0; 512]);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone)]
pub struct Vc4AesXts<K: XtsKeySize> {
    data: Vc4Aes<K>,
    tweak: Vc4Aes<K>,
}

impl<K: XtsKeySize> Vc4AesXts<K> {
    /// A cipher that runs on `device`. `key` is the data key followed by the tweak key.
    ///
    /// Equal halves weaken XTS, and give [`ModeError::EqualKeyHalves`].
    pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        let (data, tweak) = key.split_at(K::USIZE);
        if data.ct_eq(tweak).to_bool() {
            return Err(ModeError::EqualKeyHalves.into());
        }
        let expand = |half: &[u8]| {
            let half = half.try_into().expect("a pair is twice as long as a key");
            Vc4Aes::with_device(device, half)
        };
        Ok(Self {
            data: expand(data)?,
            tweak: expand(tweak)?,
        })
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        self.data.device()
    }

    /// Encrypts sectors in place.
    ///
    /// After an error the first [`processed`](crate::Error::processed) bytes are done and the rest
    /// are untouched. Those bytes are whole sectors, unless a sector is longer than 512 KiB.
    pub fn try_encrypt(&self, sectors: XtsSectors, data: &mut [u8]) -> Result<()> {
        self.try_encrypt_inout(sectors, data.into())
    }

    /// [`try_encrypt`](Self::try_encrypt) from one buffer to another.
    pub fn try_encrypt_inout(&self, sectors: XtsSectors, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        self.apply(Direction::Encrypt, sectors, data)
    }

    /// Decrypts sectors in place. Errors are as for [`try_encrypt`](Self::try_encrypt).
    pub fn try_decrypt(&self, sectors: XtsSectors, data: &mut [u8]) -> Result<()> {
        self.try_decrypt_inout(sectors, data.into())
    }

    /// [`try_decrypt`](Self::try_decrypt) from one buffer to another.
    pub fn try_decrypt_inout(&self, sectors: XtsSectors, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        self.apply(Direction::Decrypt, sectors, data)
    }

    fn apply(
        &self,
        direction: Direction,
        sectors: XtsSectors,
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<()> {
        let keys = [self.data.key(), self.tweak.key()];
        let mode = Xts::new(keys, direction, sectors.layout(data.len())?);
        Stream::new(self.device(), mode, Buffer::Bytes(data)).run()
    }
}

keyed_type!(Vc4AesXts<K: XtsKeySize>, "Xts");

impl<K: XtsKeySize> KeySizeUser for Vc4AesXts<K> {
    type KeySize = K::PairSize;
}

/// Refuses a key with equal halves.
impl<K: XtsKeySize> TryKeyInit for Vc4AesXts<K> {
    fn new(key: &Key<Self>) -> Result<Self, InvalidKey> {
        Self::with_device(&shared_device(), key).or(Err(InvalidKey))
    }
}
