//! The buffer that the GPU can work on where it lies.

use std::ops::{Deref, DerefMut};
use std::{fmt, mem};

use zeroize::ZeroizeOnDrop;

use super::data::wipe;
use crate::kernels::engine::{Engine, Pair};

/// Less than this is quicker to copy, since that lets it share a launch.
pub(super) const SHORTEST_ZERO_COPY: usize = 64 << 10;

/// Bytes that CTR, XTS and GCM can work on without a copy. Wiped on drop.
///
/// Fill it as a `&mut [u8]`. Then lend it to a method whose name ends in `_buffer` or `_records`, or
/// give it to a `start_` method and get it back from [`Pending`](crate::Pending). Other methods
/// take it for a slice, and copy. Making one is slow, so use it again.
///
/// Where the device has [cached memory](crate::v3d::CachedMemory), a buffer of 64 KiB or more lies
/// in it, and takes twice its capacity. Anywhere else it is ordinary memory, and calls copy as they
/// do for any other. The results are the same, so a program needs one code path.
///
/// # When a call copies nothing
///
/// The data has 64 KiB or more, the cipher is on the buffer's device, and:
///
/// | Mode | Condition |
/// | --- | --- |
/// | CTR | The position is at the start of a block, and the counter's last 32 bits do not wrap |
/// | XTS | Sectors are multiples of 128 bytes, and the last or only one a multiple of 16 |
/// | GCM | Nonces have 12 bytes. Several records have at most 512 KiB and fill the buffer, and all but the last are multiples of 128 bytes |
///
/// After a fault of such a call, none of the data has changed.
///
/// # Panics
///
/// A forked child has no access to cached memory, so using a zero-copy buffer there panics.
///
/// # Examples
///
/// ```
/// use vc4_crypto::{Device, Vc4Aes128Ctr, Vc4Buffer};
///
/// let device = Device::shared()?;
/// let mut ctr = Vc4Aes128Ctr::with_device(&device, &[1; 16].into(), &[2; 16].into())?;
/// let mut buffer = Vc4Buffer::new(&device, 256 << 10);
/// buffer.fill(7);
///
/// ctr.try_apply_buffer(&mut buffer)?;
/// assert_ne!(buffer[..16], [7; 16]);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Default)]
pub struct Vc4Buffer {
    /// As long as the capacity, and empty if there is a pair.
    ordinary: Vec<u8>,
    pub(super) pair: Option<Box<Pair>>,
    len: usize,
    capacity: usize,
}

impl Vc4Buffer {
    pub(crate) fn for_engine(engine: Option<&Engine>, len: usize) -> Self {
        let engine = engine.filter(|_| len >= SHORTEST_ZERO_COPY);
        match engine.and_then(|engine| engine.new_pair(len)) {
            Some(pair) => Self {
                ordinary: Vec::new(),
                pair: Some(Box::new(pair)),
                len,
                capacity: len,
            },
            None => vec![0; len].into_buffer(),
        }
    }

    /// Whether it lies in memory that the GPU can reach.
    pub fn is_zero_copy(&self) -> bool {
        self.pair.is_some()
    }

    /// The length that it was made with.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Shortens the data, or lengthens it with zeros.
    ///
    /// # Panics
    /// If `len` exceeds the capacity.
    pub fn resize(&mut self, len: usize) {
        assert!(len <= self.capacity, "{len} bytes exceed the capacity");
        let old = mem::replace(&mut self.len, len);
        if len > old {
            self[old..].fill(0);
        }
    }
}

impl Deref for Vc4Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self.pair.as_deref().map(Pair::bytes) {
            None => &self.ordinary[..self.len],
            Some(Ok(bytes)) => &bytes[..self.len],
            Some(Err(error)) => panic!("vc4-crypto: {error}"),
        }
    }
}

impl DerefMut for Vc4Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        if (self.pair.as_deref_mut()).is_some_and(|pair| pair.bytes_mut().is_err()) {
            // Linux has refused a sync, but the bytes can still be read.
            let mut ordinary = vec![0; self.capacity];
            ordinary[..self.len].copy_from_slice(self);
            (self.ordinary, self.pair) = (ordinary, None);
        }
        let bytes = match self.pair.as_deref_mut() {
            Some(pair) => pair.bytes_mut().expect("the buffer is ready for writing"),
            None => &mut self.ordinary,
        };
        &mut bytes[..self.len]
    }
}

impl AsRef<[u8]> for Vc4Buffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl AsMut<[u8]> for Vc4Buffer {
    fn as_mut(&mut self) -> &mut [u8] {
        self
    }
}

impl fmt::Debug for Vc4Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vc4Buffer")
            .field("len", &self.len)
            .field("is_zero_copy", &self.is_zero_copy())
            .finish_non_exhaustive()
    }
}

impl Drop for Vc4Buffer {
    fn drop(&mut self) {
        wipe(&mut self.ordinary);
    }
}

impl ZeroizeOnDrop for Vc4Buffer {}

/// What a non-blocking call can take and give back: a `Vec<u8>` or a [`Vc4Buffer`].
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait OwnedBytes: Convert + Send + 'static {}

pub(crate) trait Convert {
    /// Without touching the bytes, which a forked child cannot.
    fn data_len(&self) -> usize;
    fn into_buffer(self) -> Vc4Buffer;
    fn from_buffer(buffer: Vc4Buffer) -> Self;
}

impl OwnedBytes for Vec<u8> {}

impl Convert for Vec<u8> {
    fn data_len(&self) -> usize {
        self.len()
    }

    fn into_buffer(self) -> Vc4Buffer {
        Vc4Buffer {
            len: self.len(),
            capacity: self.len(),
            ordinary: self,
            pair: None,
        }
    }

    fn from_buffer(mut buffer: Vc4Buffer) -> Self {
        mem::take(&mut buffer.ordinary)
    }
}

impl OwnedBytes for Vc4Buffer {}

impl Convert for Vc4Buffer {
    fn data_len(&self) -> usize {
        self.len
    }

    fn into_buffer(self) -> Self {
        self
    }

    fn from_buffer(buffer: Self) -> Self {
        buffer
    }
}
