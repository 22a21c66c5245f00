//! What a cipher's folder provides.

use once_cell::race::OnceBox;
use zeroize::Zeroizing;

use super::lanes::Slicing;
use super::script::{Layout, Script};
use super::steps::Steps;
use crate::kernels::iso::AnyCipher;
pub(super) use crate::kernels::iso::KnownAnswer;
use crate::kernels::runs::Direction;

/// A block cipher with all of its key sizes.
pub(super) trait Cipher: 'static {
    type Step: Steps;

    /// What the compiler made of the steps.
    const LAYOUT: &Layout;
    const KNOWN_ANSWER: KnownAnswer;

    /// The key schedule, for a key of a length that the list allows. Only that length may decide a
    /// branch, an address or the order of the steps.
    fn script(key: &[u8], direction: Direction) -> Script<Self::Step>;
}

/// A key with its scripts.
pub(super) struct Expanded<C: Cipher> {
    slicing: Slicing,
    key: Zeroizing<Vec<u8>>,
    /// Written at their first use, and without a lock, which a fork could copy while it is held.
    scripts: [OnceBox<Script<C::Step>>; 2],
}

impl<C: Cipher> Expanded<C> {
    pub(super) fn new(slicing: Slicing, key: &[u8]) -> Self {
        Self {
            slicing,
            key: key.to_vec().into(),
            scripts: Default::default(),
        }
    }

    fn steps(&self, direction: Direction) -> &Script<C::Step> {
        self.scripts[direction as usize].get_or_init(|| Box::new(C::script(&self.key, direction)))
    }
}

impl<C: Cipher> AnyCipher for Expanded<C> {
    fn script(&self, direction: Direction) -> Zeroizing<Vec<u32>> {
        self.steps(direction).uniforms(C::LAYOUT)
    }

    fn slots(&self, direction: Direction) -> u64 {
        self.steps(direction).slots(C::LAYOUT)
    }

    fn apply(&self, direction: Direction, blocks: &mut [u8]) {
        let script = self.steps(direction);
        self.slicing.apply(blocks, &|state| script.run(state));
    }
}
