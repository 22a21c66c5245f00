//! The sizes of a long call's batches.
//!
//! The GPU is idle while the first batch is written, so that one is small. It is idle again while
//! the last is read and both stages are wiped, as far as any batch has used them. So the others
//! are equal, and as small as the fixed cost of their launches allows. A still smaller last batch
//! gains nothing, because the host reads hardly faster than the GPU works.
//!
//! Where short requests slow the GPU, the host does keep up with batches that shrink towards the
//! end, and with a first one of half the size.

use crate::kernels::runs::{BATCH_BYTES, ROUND_BYTES};

/// The most for a batch that overlaps no other.
const FIRST: usize = 16 * ROUND_BYTES;
/// Requests are short if they have no more than this on average.
const SHORT_REQUEST: usize = 4 << 10;
/// A larger batch of them would leave more to wipe than it saves in launches.
const MOST_OF_SHORT_REQUESTS: usize = 20 * ROUND_BYTES;

pub(super) struct Taper {
    /// An estimate, since padding takes room too.
    left: usize,
    /// The most for a batch that overlaps another.
    most: usize,
    shrinks: bool,
}

impl Taper {
    /// Takes the bytes of each request, [`Work::BATCHES`](super::Work::BATCHES) and
    /// [`Work::SHRINKS_BATCHES`](super::Work::SHRINKS_BATCHES).
    pub(super) fn new(
        costs: impl ExactSizeIterator<Item = usize>,
        batches: usize,
        may_shrink: bool,
    ) -> Self {
        let count = costs.len();
        let left = costs.fold(0, usize::saturating_add);
        let shrinks = may_shrink && left <= count.saturating_mul(SHORT_REQUEST);
        let share = whole_rounds(left.saturating_sub(FIRST), batches - 1);
        let most = share.clamp(FIRST, if shrinks { FIRST } else { BATCH_BYTES });
        Self {
            left,
            most,
            shrinks,
        }
    }

    /// The room of the next batch, given whether the GPU has the one before.
    pub(super) fn size(&self, overlaps: bool) -> usize {
        match self.left {
            // All that is left, however much padding that needs.
            left if left <= if overlaps { self.most } else { FIRST } => BATCH_BYTES,
            _ if !overlaps && self.shrinks => FIRST / 2,
            _ if !overlaps => FIRST,
            left if self.shrinks => {
                whole_rounds(left / 4 + 6 * ROUND_BYTES, 1).min(MOST_OF_SHORT_REQUESTS)
            }
            left => whole_rounds(left, left.div_ceil(self.most)),
        }
    }

    pub(super) fn advance(&mut self, bytes: usize) {
        self.left = self.left.saturating_sub(bytes);
    }
}

/// One of so many equal parts, rounded up to keep every QPU busy.
fn whole_rounds(bytes: usize, parts: usize) -> usize {
    bytes.div_ceil(parts).div_ceil(ROUND_BYTES) * ROUND_BYTES
}

#[cfg(test)]
mod tests {
    use super::{ROUND_BYTES, Taper};

    fn cut(rounds: usize, batches: usize) -> Vec<usize> {
        sizes(Taper::new(
            [rounds * ROUND_BYTES].into_iter(),
            batches,
            true,
        ))
    }

    fn sizes(mut taper: Taper) -> Vec<usize> {
        let mut sizes = Vec::new();
        while taper.left > 0 {
            let size = taper.size(!sizes.is_empty()).min(taper.left);
            taper.advance(size);
            sizes.push(size / ROUND_BYTES);
        }
        sizes
    }

    #[test]
    fn a_small_first_batch_is_followed_by_equal_ones() {
        assert_eq!(cut(16, 4), [16]);
        assert_eq!(cut(40, 4), [16, 12, 12]);
        assert_eq!(cut(86, 4), [16, 24, 23, 23]);
        assert_eq!(cut(86, 5), [16, 18, 18, 17, 17]);
        assert_eq!(cut(160, 4), [16, 29, 29, 29, 29, 28]);
    }

    #[test]
    fn batches_of_short_requests_shrink() {
        let cut =
            |rounds: usize| sizes(Taper::new(std::iter::repeat_n(2048, 12 * rounds), 5, true));
        assert_eq!(cut(16), [16]);
        assert_eq!(cut(32), [8, 12, 12]);
        assert_eq!(cut(86), [8, 20, 20, 16, 12, 10]);
        assert_eq!(cut(144), [8, 20, 20, 20, 20, 20, 15, 12, 9]);
    }
}
