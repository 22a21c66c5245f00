//! A key of any cipher that has a frame. Its type names only the block size, so that the modes and
//! the queue are compiled once for all of them.

use once_cell::race::OnceBox;
use zeroize::Zeroizing;

use super::Kernels;
use crate::kernels::runs::Direction;

const LONGEST_KEY: usize = 32;
/// Roughly what a pass takes besides the rounds.
const FRAME_SLOTS: u64 = 700;

type Script = Zeroizing<Vec<u32>>;

/// A key, which wipes itself.
pub(crate) trait AnyCipher: Send + Sync {
    /// The uniforms that drive a pass through the rounds.
    fn script(&self, direction: Direction) -> Script;

    /// Roughly what the rounds of a pass take.
    fn slots(&self, direction: Direction) -> u64;

    /// Encrypts or decrypts whole blocks on the CPU.
    fn apply(&self, direction: Direction, blocks: &mut [u8]);
}

/// What all keys of one length have in common, in the direction that takes more.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// Roughly what a pass takes.
    pub(crate) pass_slots: u64,
    pub(crate) script_bytes: usize,
}

/// A cipher's shape for each length of key, found when it is first needed.
pub(crate) struct Shapes([OnceBox<Shape>; LONGEST_KEY + 1]);

impl Shapes {
    pub(crate) const fn new() -> Self {
        Self([const { OnceBox::new() }; LONGEST_KEY + 1])
    }
}

/// A key for blocks of `BLOCK` bytes.
pub(crate) struct Keys<const BLOCK: usize> {
    kernels: &'static Kernels,
    cipher: Box<dyn AnyCipher>,
    key_len: usize,
    /// Written at their first use, and without a lock, which a fork could copy while it is held.
    scripts: [OnceBox<Script>; 2],
}

impl<const BLOCK: usize> Keys<BLOCK> {
    pub(crate) fn new(kernels: &'static Kernels, key: &[u8]) -> Self {
        Self {
            kernels,
            cipher: (kernels.expand)(key),
            key_len: key.len(),
            scripts: Default::default(),
        }
    }

    pub(crate) fn kernels(&self) -> &'static Kernels {
        self.kernels
    }

    pub(crate) fn cipher(&self) -> &dyn AnyCipher {
        &*self.cipher
    }

    /// This comes from a key of zeros, so that no caller's key is expanded for it.
    pub(crate) fn shape(&self) -> Shape {
        *self.kernels.shapes.0[self.key_len].get_or_init(|| {
            let cipher = (self.kernels.expand)(&[0; LONGEST_KEY][..self.key_len]);
            let [a, b] = [Direction::Encrypt, Direction::Decrypt];
            Box::new(Shape {
                pass_slots: FRAME_SLOTS + cipher.slots(a).max(cipher.slots(b)),
                script_bytes: 4 * cipher.script(a).len().max(cipher.script(b).len()),
            })
        })
    }

    pub(super) fn script(&self, direction: Direction) -> &Script {
        self.scripts[direction as usize].get_or_init(|| Box::new(self.cipher.script(direction)))
    }
}
