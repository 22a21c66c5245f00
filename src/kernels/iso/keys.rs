//! A key of any cipher that has a frame. Its type names only the block size, so that the modes and
//! the queue are compiled once for all of them.

use once_cell::race::OnceBox;
use zeroize::Zeroizing;

use super::Kernels;
use crate::kernels::runs::Direction;

type Script = Zeroizing<Vec<u32>>;

/// A key, which wipes itself.
pub(crate) trait AnyCipher: Send + Sync {
    /// The uniforms that drive a pass through the rounds.
    fn script(&self, direction: Direction) -> Script;

    /// Roughly what the rounds of a pass take.
    fn slots(&self) -> u64;

    /// Encrypts or decrypts whole blocks on the CPU.
    fn apply(&self, direction: Direction, blocks: &mut [u8]);
}

/// A key for blocks of `BLOCK` bytes.
pub(crate) struct Keys<const BLOCK: usize> {
    kernels: &'static Kernels,
    cipher: Box<dyn AnyCipher>,
    /// Written at their first use, and without a lock, which a fork could copy while it is held.
    scripts: [OnceBox<Script>; 2],
}

impl<const BLOCK: usize> Keys<BLOCK> {
    pub(crate) fn new(kernels: &'static Kernels, key: &[u8]) -> Self {
        Self {
            kernels,
            cipher: (kernels.expand)(key),
            scripts: Default::default(),
        }
    }

    pub(crate) fn kernels(&self) -> &'static Kernels {
        self.kernels
    }

    pub(crate) fn cipher(&self) -> &dyn AnyCipher {
        &*self.cipher
    }

    pub(super) fn script(&self, direction: Direction) -> &Script {
        self.scripts[direction as usize].get_or_init(|| Box::new(self.cipher.script(direction)))
    }
}
