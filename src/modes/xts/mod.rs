//! XTS, the mode for storage.

mod cpu;
mod sectors;
mod work;

use std::fmt;

use cipher::array::ArraySize;
use cipher::common::{InvalidKey, TryKeyInit};
use cipher::consts::U16;
use cipher::{AlgorithmName, InOutBuf, Key, KeySizeUser};
use ctutils::CtEq;
use zeroize::ZeroizeOnDrop;

pub use self::sectors::XtsSectors;
use self::work::XtsWork;
use super::calls::{self, or_panic};
use super::cipher::{Keyed, Schedule, Vc4BlockCipher, debug_name};
use crate::device::Device;
use crate::dispatch::{Convert, OwnedBytes, Pending, Vc4Buffer};
use crate::error::{ModeError, Result};
use crate::kernels::runs::{Block128, Direction, XtsLaunchers};

const BLOCK_BYTES: usize = size_of::<Block128>();

/// A block cipher that [`Vc4Xts`] can take. XTS exists only for 128-bit blocks.
///
/// So generic code needs this bound:
///
/// ```
/// fn wipe_disk<C: vc4_crypto::XtsCipher>(_: &vc4_crypto::Vc4Xts<C>) {}
/// ```
///
/// Not every block cipher will do:
///
/// ```compile_fail,E0277
/// fn wipe_disk<C: vc4_crypto::Vc4BlockCipher>(_: &vc4_crypto::Vc4Xts<C>) {}
/// ```
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait XtsCipher:
    Vc4BlockCipher<BlockSize = U16> + Keyed<Schedule: Schedule<Keys: XtsLaunchers>>
{
    /// The size of the data key and the tweak key together.
    type PairSize: ArraySize;
}

/// XTS (IEEE 1619) over the block cipher `C`, for many sectors in a call.
///
/// XTS is for storage only. It does not detect tampering, and shows when a block is rewritten with
/// the same data.
///
/// Some keys are refused, so this type has [`TryKeyInit`] where others have `KeyInit`. Its
/// [`new_from_slice`](Self::new_from_slice) needs neither trait in scope.
///
/// # Panics
///
/// [`TryKeyInit::new`] and `new_from_slice` panic if [`Device::shared`] fails.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128, Vc4Xts, XtsSectors};
///
/// let key = std::array::from_fn(|i| i as u8).into();
/// let xts = Vc4Xts::<Vc4Aes128>::with_device(&Device::shared()?, &key)?;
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
pub struct Vc4Xts<C: XtsCipher> {
    data: C,
    tweak: C,
}

impl<C: XtsCipher> Vc4Xts<C> {
    /// A cipher that runs on `device`. `key` is the data key followed by the tweak key.
    ///
    /// Equal halves weaken XTS, and give [`ModeError::EqualKeyHalves`].
    pub fn with_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        let (data, tweak) = key.split_at(key.len() / 2);
        if data.ct_eq(tweak).to_bool() {
            return Err(ModeError::EqualKeyHalves.into());
        }
        let expand = |half: &[u8]| {
            let half = half.try_into().expect("a pair is twice as long as a key");
            C::on_device(device, half)
        };
        Ok(Self {
            data: expand(data)?,
            tweak: expand(tweak)?,
        })
    }

    /// A cipher on [`Device::shared`]. It refuses a key of the wrong length or with equal halves.
    pub fn new_from_slice(key: &[u8]) -> Result<Self, InvalidKey> {
        TryKeyInit::new_from_slice(key)
    }

    /// The device that this cipher runs on.
    pub fn device(&self) -> &Device {
        self.data.its_device()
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
        let work = self.work(Direction::Encrypt, sectors, data.len())?;
        calls::run(self.device(), work, data).1
    }

    /// [`try_encrypt`](Self::try_encrypt) on a buffer that may spare it the copies.
    pub fn try_encrypt_buffer(&self, sectors: XtsSectors, data: &mut Vc4Buffer) -> Result<()> {
        let work = self.work(Direction::Encrypt, sectors, data.data_len())?;
        calls::run_on_buffer(self.device(), work, data).outcome()
    }

    /// [`try_encrypt`](Self::try_encrypt) without blocking.
    pub fn start_encrypt<B: OwnedBytes>(
        &self,
        sectors: XtsSectors,
        data: B,
    ) -> Pending<(B, Result<()>)> {
        let work = self.work(Direction::Encrypt, sectors, data.data_len());
        calls::start(self.device(), work, (&[], data), |_| Ok(()))
    }

    /// Decrypts sectors in place. Errors are as for [`try_encrypt`](Self::try_encrypt).
    pub fn try_decrypt(&self, sectors: XtsSectors, data: &mut [u8]) -> Result<()> {
        self.try_decrypt_inout(sectors, data.into())
    }

    /// [`try_decrypt`](Self::try_decrypt) from one buffer to another.
    pub fn try_decrypt_inout(&self, sectors: XtsSectors, data: InOutBuf<'_, '_, u8>) -> Result<()> {
        let work = self.work(Direction::Decrypt, sectors, data.len())?;
        calls::run(self.device(), work, data).1
    }

    /// [`try_decrypt`](Self::try_decrypt) on a buffer that may spare it the copies.
    pub fn try_decrypt_buffer(&self, sectors: XtsSectors, data: &mut Vc4Buffer) -> Result<()> {
        let work = self.work(Direction::Decrypt, sectors, data.data_len())?;
        calls::run_on_buffer(self.device(), work, data).outcome()
    }

    /// [`try_decrypt`](Self::try_decrypt) without blocking.
    pub fn start_decrypt<B: OwnedBytes>(
        &self,
        sectors: XtsSectors,
        data: B,
    ) -> Pending<(B, Result<()>)> {
        let work = self.work(Direction::Decrypt, sectors, data.data_len());
        calls::start(self.device(), work, (&[], data), |_| Ok(()))
    }

    fn work(
        &self,
        direction: Direction,
        sectors: XtsSectors,
        len: usize,
    ) -> Result<XtsWork<C::Schedule>> {
        let keys = [self.data.schedule(), self.tweak.schedule()];
        Ok(XtsWork::new(keys, direction, sectors.layout(len)?))
    }
}

impl<C: XtsCipher> KeySizeUser for Vc4Xts<C> {
    type KeySize = C::PairSize;
}

/// Refuses a key with equal halves.
impl<C: XtsCipher> TryKeyInit for Vc4Xts<C> {
    fn new(key: &Key<Self>) -> Result<Self, InvalidKey> {
        Self::with_device(&or_panic(Device::shared()), key).or(Err(InvalidKey))
    }
}

impl<C: XtsCipher> AlgorithmName for Vc4Xts<C> {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        C::write_alg_name(f)?;
        f.write_str("Xts")
    }
}

impl<C: XtsCipher> fmt::Debug for Vc4Xts<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_name::<Self>(f)
    }
}

impl<C: XtsCipher> ZeroizeOnDrop for Vc4Xts<C> {}
