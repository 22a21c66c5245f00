//! What a mode needs of a block cipher.

use std::fmt;
use std::sync::Arc;

use cipher::{AlgorithmName, BlockSizeUser, Key, KeySizeUser};

use crate::device::Device;
use crate::dispatch::BreakEvens;
use crate::error::Result;
use crate::kernels::engine::Path;
use crate::kernels::runs::{Direction, Launchers};

/// A block cipher of this crate, which the modes [`Vc4Ctr`](crate::Vc4Ctr) and
/// [`Vc4CbcDec`](crate::Vc4CbcDec) take as their parameter. It cannot be implemented elsewhere.
#[expect(private_bounds, reason = "the trait is sealed")]
pub trait Vc4BlockCipher:
    Keyed + BlockSizeUser + AlgorithmName + Clone + Send + Sync + 'static
{
}

/// A key on a device.
pub(crate) trait Keyed: KeySizeUser + Sized {
    type Schedule: Schedule;

    fn on_device(device: &Device, key: &Key<Self>) -> Result<Self>;

    fn its_device(&self) -> &Device;

    fn schedule(&self) -> &Arc<Self::Schedule>;
}

/// A key in the forms that the two processors need. Wiped on drop.
///
/// Requests share it, and may outlive their callers, so it must not hold the device open.
pub(crate) trait Schedule: Send + Sync + 'static {
    type Keys: Launchers;

    const BLOCK_BYTES: usize = size_of::<BlockOf<Self>>();

    /// Whether the CPU takes as long for one block as for all that fill the cipher's lanes.
    const ALWAYS_FILLS_LANES: bool = false;

    /// For the GPU.
    fn keys(&self) -> &Self::Keys;

    /// Keys can share a launch if this is equal. It is public.
    fn family(&self) -> usize;

    fn break_evens(&self) -> BreakEvens;

    fn runs_on(path: Path) -> bool {
        path == Path::Direct || Self::Keys::HAS_SHADERS
    }

    /// Encrypts or decrypts whole blocks, each on its own, in constant time.
    fn apply_on_cpu(&self, direction: Direction, blocks: &mut [u8]);

    /// Runs a mode's loop. A cipher that picks its instructions at run time does so once here, and
    /// has the loop compiled with them.
    #[inline]
    fn run_on_cpu(&self, cpu_loop: impl CpuLoop) {
        cpu_loop.run(CPU_CHUNK, |blocks| {
            self.apply_on_cpu(Direction::Encrypt, blocks)
        });
    }
}

/// A mode's loop around the CPU's encryption.
pub(crate) trait CpuLoop {
    /// `encrypt` takes whole blocks, up to the `parallel_bytes` that fill the cipher's lanes. Those
    /// are at most [`CPU_CHUNK`].
    fn run(self, parallel_bytes: usize, encrypt: impl Fn(&mut [u8]));
}

pub(crate) type BlockOf<S> = <<S as Schedule>::Keys as Launchers>::Block;

/// The most bytes that a mode hands to the CPU's cipher at a time: enough for its parallel lanes,
/// and cheap to wipe. The `aes` crate has up to 64 lanes on x86, and does fewer blocks one by one.
pub(crate) const CPU_CHUNK: usize = match cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
    true => 1024,
    false => 256,
};

/// The `Debug` of a type that holds a key, which shows its name and nothing else.
pub(crate) fn debug_name<T: AlgorithmName>(f: &mut fmt::Formatter<'_>) -> fmt::Result {
    T::write_alg_name(f)?;
    f.write_str(" { .. }")
}

/// XORs the start of `mask` into all of `data`.
#[inline]
pub(crate) fn xor(data: &mut [u8], mask: &[u8]) {
    // By words, since a loop over bytes is vectorised only for long data.
    let (masks, last_masks) = mask[..data.len()].as_chunks();
    let (words, last_bytes) = data.as_chunks_mut();
    for (word, mask) in words.iter_mut().zip(masks) {
        *word = (u128::from_ne_bytes(*word) ^ u128::from_ne_bytes(*mask)).to_ne_bytes();
    }
    for (byte, mask) in last_bytes.iter_mut().zip(last_masks) {
        *byte ^= mask;
    }
}
