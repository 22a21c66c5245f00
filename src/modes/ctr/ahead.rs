//! Keystream computed ahead, so that short calls share a launch.

use cipher::InOutBuf;

use super::position::Position;
use super::work::CtrWork;
use crate::dispatch::{Processor, Request, Work, wipe};
use crate::error::Result;
use crate::modes::calls;
use crate::modes::cipher::{Keyed, Schedule, xor};

/// The most keystream kept: 16 passes of every QPU, beside which a launch costs little.
const MOST: usize = 384 * 1024;
/// Less takes just as long.
const LEAST_ON_GPU: usize = 2048;
/// The CPU gains from working ahead when calls are shorter than its parallel blocks. This many
/// bytes fill lanes of 2, 4, 8 or 30 blocks without a rest.
const MOST_ON_CPU: usize = 1920;
const LEAST_ON_CPU: usize = 64;
/// Unused keystream is the CPU's time lost, so it works ahead by only this part of the streak.
const CPU_DIVISOR: usize = 16;
/// A call this long pays for its own launch, and is spared the XOR on the CPU.
const LONG_CALL: usize = 96 * 1024;

/// The keystream from the cipher's position on. Wiped on drop.
#[derive(Default)]
pub(super) struct Ahead {
    keystream: Vec<u8>,
    used: usize,
    maker: Processor,
    /// Bytes asked for since the last jump, which is the best guess at how many will follow.
    streak: usize,
}

/// A clone starts empty: the original may never be used again, and secrets are best not copied.
impl Clone for Ahead {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Ahead {
    #[inline]
    fn drop(&mut self) {
        if !self.keystream.is_empty() {
            wipe(&mut self.keystream);
        }
    }
}

impl Ahead {
    /// XORs `data` with the keystream at `position`, of which enough remains, and advances it.
    #[inline]
    pub(super) fn apply<C: Keyed>(
        &mut self,
        cipher: &C,
        position: &mut Position<C::Schedule>,
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<()> {
        let len = data.len();
        let rest = self.serve(cipher, position, data);
        let served = len - rest.len();
        let outcome = match rest.is_empty() {
            true => Ok(()),
            false => self.apply_fresh(cipher, position, rest),
        };
        self.streak = self.streak.saturating_add(len);
        outcome.map_err(|error| error.after(served))
    }

    /// Follows a move of the position: forward by `distance`, or to anywhere else.
    #[inline]
    pub(super) fn skip(&mut self, distance: Option<usize>) {
        match distance {
            Some(distance) if distance <= self.available() => self.used += distance,
            _ => *self = Self::default(),
        }
    }

    #[inline]
    fn available(&self) -> usize {
        self.keystream.len() - self.used
    }

    /// Processes what the stored keystream covers, and returns the rest.
    #[inline]
    fn serve<'i, 'o, C: Keyed>(
        &mut self,
        cipher: &C,
        position: &mut Position<C::Schedule>,
        data: InOutBuf<'i, 'o, u8>,
    ) -> InOutBuf<'i, 'o, u8> {
        let len = data.len().min(self.available());
        if len == 0 {
            return data;
        }
        let (covered, rest) = data.split_at(len);
        // `xor_in2out` goes a byte at a time when its two buffers are one.
        xor(
            covered.into_out_with_copied_in(),
            &self.keystream[self.used..],
        );
        self.used += len;
        position.advance(len);
        cipher.its_device().dispatcher().count(self.maker, len);
        rest
    }

    /// Processes data for which no keystream is stored.
    #[inline]
    fn apply_fresh<C: Keyed>(
        &mut self,
        cipher: &C,
        position: &mut Position<C::Schedule>,
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<()> {
        let len = self.refill_len(cipher).min(position.remaining());
        if data.len() >= LONG_CALL || len < 2 * data.len() {
            let work = CtrWork::new(cipher.schedule(), *position, data.len());
            let mut request = Request::new(work, data);
            let outcome = calls::run_request(cipher.its_device(), &mut request);
            position.advance(request.work.processed());
            return outcome;
        }
        self.refill(cipher, *position, len)?;
        self.serve(cipher, position, data);
        Ok(())
    }

    /// Grows with use, so that a stream that ends soon has wasted little.
    fn refill_len(&self, cipher: &impl Keyed) -> usize {
        let expected = self.streak.saturating_mul(2);
        let break_even = cipher.schedule().break_evens().ctr;
        if (cipher.its_device().dispatcher()).would_launch(break_even, expected) {
            expected.clamp(LEAST_ON_GPU, MOST)
        } else {
            (self.streak / CPU_DIVISOR).clamp(LEAST_ON_CPU, MOST_ON_CPU) / LEAST_ON_CPU
                * LEAST_ON_CPU
        }
    }

    #[inline(never)]
    fn refill<C: Keyed>(
        &mut self,
        cipher: &C,
        position: Position<C::Schedule>,
        len: usize,
    ) -> Result<()> {
        // Wiped first, since growing would leave a copy behind in freed memory.
        wipe(&mut self.keystream);
        self.keystream.resize(len, 0);
        // Nothing is available unless the run succeeds.
        self.used = len;
        let work = CtrWork::new(cipher.schedule(), position, len);
        let mut request = Request::new(work, &mut self.keystream[..]).uncounted();
        // None of the caller's bytes are done.
        calls::run_request(cipher.its_device(), &mut request)
            .map_err(|error| error.cause().clone())?;
        (self.maker, self.used) = (request.finisher(), 0);
        Ok(())
    }
}
