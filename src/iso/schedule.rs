//! A key of any of these ciphers, as the modes see it.

use crate::dispatch::BreakEvens;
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
        BreakEvens::of_circuits(self.shape().pass_slots as usize)
    }

    fn apply_on_cpu(&self, direction: Direction, blocks: &mut [u8]) {
        self.cipher().apply(direction, blocks);
    }
}
