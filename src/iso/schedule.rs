//! A key of any of these ciphers, as the modes see it.

use crate::dispatch::{BreakEven, BreakEvens};
use crate::kernels::iso::Keys;
use crate::kernels::runs::{Direction, Launchers};
use crate::modes::cipher::Schedule;

impl<const BLOCK: usize> Schedule for Keys<BLOCK>
where
    Self: Launchers,
{
    type Keys = Self;

    const ALWAYS_FILLS_LANES: bool = true;

    fn keys(&self) -> &Self {
        self
    }

    fn family(&self) -> usize {
        std::ptr::from_ref(self.kernels()).addr()
    }

    fn break_evens(&self) -> BreakEvens {
        let one_launch = BreakEven::bytes(1024, 2048);
        BreakEvens {
            blocks: one_launch,
            ctr: one_launch,
            xts: BreakEven::bytes(2048, 4096),
            chained_decryption: one_launch,
        }
    }

    fn apply_on_cpu(&self, direction: Direction, blocks: &mut [u8]) {
        self.cipher().apply(direction, blocks);
    }
}
