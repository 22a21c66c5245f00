//! XTS on the CPU, after IEEE 1619.

use zeroize::Zeroizing;

use super::BLOCK_BYTES;
use super::sectors::Sector;
use crate::dispatch::wipe;
use crate::kernels::runs::{Block128, Direction};
use crate::modes::cipher::{CPU_CHUNK, Schedule, xor};

pub(super) struct CpuXts<'a, S> {
    pub(super) data_key: &'a S,
    pub(super) tweak_key: &'a S,
    pub(super) direction: Direction,
}

impl<S: Schedule> CpuXts<'_, S> {
    /// Processes the end of a sector. `data` starts on a block, and no later than the stealing.
    pub(super) fn finish_sector(&self, sector: &Sector, data: &mut [u8]) {
        let start = sector.end - data.len();
        let mut tweak = Zeroizing::new(sector.tweak);
        self.tweak_key.apply_on_cpu(Direction::Encrypt, &mut *tweak);
        for _ in 0..sector.block_at(start) {
            *tweak = double(*tweak);
        }

        let (body, stealing) = data.split_at_mut(sector.body_end() - start);
        let mut tweaks = [[0; BLOCK_BYTES]; CPU_CHUNK / BLOCK_BYTES];
        for chunk in body.chunks_mut(CPU_CHUNK) {
            for slot in &mut tweaks[..chunk.len() / BLOCK_BYTES] {
                (*slot, *tweak) = (*tweak, double(*tweak));
            }
            self.apply(tweaks.as_flattened(), chunk);
        }

        if let Some((whole, partial)) = stealing.split_at_mut_checked(BLOCK_BYTES) {
            (tweaks[0], tweaks[1]) = (*tweak, double(*tweak));
            let last_whole = sector.block_at(sector.body_end());
            let [first, second] = sector.stealing_blocks(self.direction);
            self.apply(&tweaks[first - last_whole], whole);
            whole[..partial.len()].swap_with_slice(partial);
            self.apply(&tweaks[second - last_whole], whole);
        }
        wipe(tweaks.as_flattened_mut());
    }

    fn apply(&self, tweaks: &[u8], blocks: &mut [u8]) {
        xor(blocks, tweaks);
        self.data_key.apply_on_cpu(self.direction, blocks);
        xor(blocks, tweaks);
    }
}

/// Multiplies by x modulo x^128 + x^7 + x^2 + x + 1, without a branch.
fn double(tweak: Block128) -> Block128 {
    let tweak = i128::from_le_bytes(tweak);
    ((tweak << 1) ^ ((tweak >> 127) & 0x87)).to_le_bytes()
}
