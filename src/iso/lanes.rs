//! The CPU's twin of shaders/iso/frame.qinc: from bytes to the state of one lane, and back.

use zeroize::Zeroizing;

type State = super::steps::State<u32>;

const LANE_BYTES: usize = size_of::<State>();

/// Where a [`State`] has the bits of its blocks. Bytes count in memory order, and bit j has the
/// weight 2^j.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slicing {
    /// Eight blocks of 128 bits. Bit 8c + b of plane 8w + j is bit j of byte 4w + c of block b.
    Columns,
    /// Sixteen blocks of 64 bits. Plane 8c + j has bit j of their byte c in its low half, and of
    /// their byte 4 + c in its high half. Block 2b + p is bit 8p + b of each half.
    Halves,
    /// Sixteen blocks of 64 bits, as little-endian words. Word w of block 2b + p is at
    /// 16p + 8w + b.
    Words,
}

impl Slicing {
    pub(super) const fn block_bytes(self) -> usize {
        match self {
            Self::Columns => 16,
            Self::Halves | Self::Words => 8,
        }
    }

    /// Sends whole blocks through `rounds`, a lane at a time.
    pub(super) fn apply(self, blocks: &mut [u8], rounds: &dyn Fn(&mut State)) {
        let is_whole = blocks.len().is_multiple_of(self.block_bytes());
        assert!(is_whole, "a partial block would stay unprocessed");
        let mut state = Zeroizing::new(State::default());
        for lane in blocks.chunks_mut(LANE_BYTES) {
            let words = lane.as_chunks_mut().0;
            state.fill(0);
            for (n, word) in words.iter().enumerate() {
                state[place_of(n)] = u32::from_le_bytes(*word);
            }
            self.enter(&mut state);
            rounds(&mut state);
            self.leave(&mut state);
            for (n, word) in words.iter_mut().enumerate() {
                *word = state[place_of(n)].to_le_bytes();
            }
        }
    }

    fn enter(self, state: &mut State) {
        if self != Self::Words {
            transpose_bits(state);
        }
        if self == Self::Halves {
            exchange_middle_rows(state);
            transpose_bytes(state);
        }
    }

    fn leave(self, state: &mut State) {
        if self == Self::Halves {
            transpose_bytes(state);
            exchange_middle_rows(state);
        }
        if self != Self::Words {
            transpose_bits(state);
        }
    }
}

/// Where a lane's word number `n` is loaded.
fn place_of(n: usize) -> usize {
    n % 4 * 8 + n / 4
}

/// In each pair of words `distance` apart, exchanges the second's bits under `mask` with those
/// `shift` places higher in the first.
#[inline(always)]
fn swap(state: &mut State, distance: usize, shift: u32, mask: u32) {
    for group in state.chunks_exact_mut(2 * distance) {
        let (firsts, seconds) = group.split_at_mut(distance);
        for (first, second) in firsts.iter_mut().zip(seconds) {
            let difference = (*first >> shift ^ *second) & mask;
            *first ^= difference << shift;
            *second ^= difference;
        }
    }
}

/// In each row of eight words, transposes the 8 x 8 bits of each byte position.
fn transpose_bits(state: &mut State) {
    swap(state, 1, 1, 0x5555_5555);
    swap(state, 2, 2, 0x3333_3333);
    swap(state, 4, 4, 0x0f0f_0f0f);
}

/// Exchanges byte c of row r with byte r of row c.
fn transpose_bytes(state: &mut State) {
    swap(state, 8, 8, 0x00ff_00ff);
    swap(state, 16, 16, 0x0000_ffff);
}

fn exchange_middle_rows(state: &mut State) {
    let (first, second) = state[8..24].split_at_mut(8);
    first.swap_with_slice(second);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_is_where_its_slicing_says() {
        for slicing in [Slicing::Columns, Slicing::Halves, Slicing::Words] {
            for (at, j) in (0..LANE_BYTES).flat_map(|at| (0..8).map(move |j| (at, j))) {
                let (block, byte) = (at / slicing.block_bytes(), at % slicing.block_bytes());
                let (w, c, b, p) = (byte / 4, byte % 4, block / 2, block % 2);
                let (word, bit) = match slicing {
                    Slicing::Columns => (8 * w + j, 8 * c + block),
                    Slicing::Halves => (8 * c + j, 16 * w + 8 * p + b),
                    Slicing::Words => (16 * p + 8 * w + b, 8 * c + j),
                };
                let (mut lane, mut expected) = ([0; LANE_BYTES], State::default());
                (lane[at], expected[word]) = (1 << j, 1 << bit);
                let before = lane;
                slicing.apply(&mut lane, &|state| assert_eq!(*state, expected));
                assert_eq!(lane, before);
            }
        }
    }
}
