//! Keystream computed ahead, so that short calls share a launch.

use cipher::InOutBuf;
use zeroize::Zeroizing;

use super::bulk;
use super::position::Position;
use crate::Result;
use crate::aes::AesKey;
use crate::modes::break_even::THRESHOLDS;
use crate::modes::buffer::Buffer;

/// The most keystream kept: 16 passes of every QPU, beside which a launch costs little.
const MOST: usize = 384 * 1024;
/// Less takes just as long.
const LEAST_ON_GPU: usize = 2048;
/// The CPU gains from working ahead only when calls are shorter than its parallel blocks.
const ON_CPU: usize = 64;
/// A call this long pays for its own launch, and is spared the XOR on the CPU.
const LONG_CALL: usize = 96 * 1024;

/// The keystream from the cipher's position on. Wiped on drop.
#[derive(Default)]
pub(super) struct Ahead {
    keystream: Zeroizing<Vec<u8>>,
    used: usize,
    from_gpu: bool,
    /// Bytes asked for since the last jump, which is the best guess at how many will follow.
    streak: usize,
}

/// A clone starts empty: the original may never be used again, and secrets are best not copied.
impl Clone for Ahead {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Ahead {
    /// XORs `data` with the keystream at `position`, of which enough remains, and advances it.
    pub(super) fn apply(
        &mut self,
        key: &AesKey,
        position: &mut Position,
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<()> {
        let len = data.len();
        let rest = self.serve(key, position, data);
        let served = len - rest.len();
        let outcome = self.apply_fresh(key, position, rest);
        self.streak = self.streak.saturating_add(len);
        outcome.map_err(|error| error.after(served))
    }

    /// Follows a move of the position: forward by `distance`, or to anywhere else.
    pub(super) fn skip(&mut self, distance: Option<usize>) {
        match distance {
            Some(distance) if distance <= self.available() => self.used += distance,
            _ => *self = Self::default(),
        }
    }

    fn available(&self) -> usize {
        self.keystream.len() - self.used
    }

    /// Processes what the stored keystream covers, and returns the rest.
    fn serve<'i, 'o>(
        &mut self,
        key: &AesKey,
        position: &mut Position,
        data: InOutBuf<'i, 'o, u8>,
    ) -> InOutBuf<'i, 'o, u8> {
        let len = data.len().min(self.available());
        let (mut covered, rest) = data.split_at(len);
        covered.xor_in2out(&self.keystream[self.used..][..len]);
        self.used += len;
        position.advance(len);
        if self.from_gpu {
            key.device().count_gpu_bytes(len);
        } else {
            key.device().count_cpu_bytes(len);
        }
        rest
    }

    /// Processes data for which no keystream is stored.
    fn apply_fresh(
        &mut self,
        key: &AesKey,
        position: &mut Position,
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        let len = self.refill_len(key).min(position.remaining());
        if data.len() >= LONG_CALL || len < 2 * data.len() {
            return bulk::stream(key, position, Buffer::Bytes(data)).run();
        }
        self.refill(key, *position, len)?;
        self.serve(key, position, data);
        Ok(())
    }

    /// Grows with use, so that a stream that ends soon has wasted little.
    fn refill_len(&self, key: &AesKey) -> usize {
        let expected = self.streak.saturating_mul(2);
        match key.device().engine(expected >= THRESHOLDS.ctr) {
            Some(_) => expected.clamp(LEAST_ON_GPU, MOST),
            None => ON_CPU,
        }
    }

    fn refill(&mut self, key: &AesKey, mut position: Position, len: usize) -> Result<()> {
        if self.keystream.len() == len {
            self.keystream.fill(0);
        } else {
            // Resizing could leave a copy behind in freed memory.
            self.keystream = Zeroizing::new(vec![0; len]);
        }
        // Nothing is available unless the run succeeds.
        self.used = len;
        let zeros = Buffer::Bytes(self.keystream.as_mut_slice().into());
        self.from_gpu = bulk::stream(key, &mut position, zeros).run_uncounted()?;
        self.used = 0;
        Ok(())
    }
}
