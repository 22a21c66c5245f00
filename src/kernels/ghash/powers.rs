//! Tables of powers of a hash key H, on the host and in a stage.
//!
//! The first table has the odd powers H, H^3, H^5 and so on, one for each pair of blocks of a page.
//! Then each *level* k, from 1 on, has B, B^2 and so on to B^32, for B = H^(32^k).

use std::iter;

use zeroize::Zeroizing;

use super::BLOCK;
use super::field::{self, Words};
use crate::error::Result;
use crate::kernels::engine::{Address, Region, Stage};

/// The base in which a number of following blocks is written, and the length of a level.
pub(crate) const RADIX: usize = 32;

/// The lengths that the odd powers come in. The first serves the lowest digit of any exponent, the
/// second three passes of the short cipher, and the third takes a record of 16 KiB in two pages.
const PAGE_PAIRS: [usize; 3] = [RADIX / 2, 48, 264];

/// With fewer blocks in a stage, the longest pages save less than their table costs.
const LONG_PAGES_FROM: usize = 2304;

/// The kernels read ahead, in either direction. The room after the powers holds zeros.
const ROOM_BEFORE: usize = 4 * BLOCK;
const ROOM_AFTER: usize = 8 * BLOCK;

/// How far a key's tables go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    /// How many odd powers there are.
    pub(crate) pairs: usize,
    pub(crate) levels: usize,
}

/// What one stage hashes under one key, in blocks.
#[derive(Default)]
pub(crate) struct Demand {
    total: usize,
    longest: usize,
    most_following: u64,
}

impl Demand {
    /// Counts a string of at least one block, and how many blocks follow it in its message.
    pub(crate) fn add(&mut self, blocks: usize, following: u64) {
        self.total += blocks;
        self.longest = self.longest.max(blocks);
        self.most_following = self.most_following.max(following + blocks as u64 - 1);
    }

    pub(crate) fn reach(&self) -> Reach {
        let [least, middle, most] = PAGE_PAIRS;
        let pairs = if self.longest <= 2 * least {
            least
        } else if self.longest <= 2 * middle || self.total < LONG_PAGES_FROM {
            middle
        } else {
            most
        };
        let levels = upper_digits(self.most_following).count();
        Reach { pairs, levels }
    }
}

/// The digits of an exponent after its lowest. The highest may equal the radix.
fn upper_digits(exponent: u64) -> impl Iterator<Item = usize> {
    const BASE: u64 = RADIX as u64;
    let mut rest = exponent / BASE;
    iter::from_fn(move || {
        let digit = match rest {
            0 => return None,
            1..=BASE => rest,
            _ => rest % BASE,
        };
        rest = (rest - digit) / BASE;
        Some(digit as usize)
    })
}

impl Reach {
    pub(crate) fn covers(self, other: Self) -> bool {
        self.union(other) == self
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            pairs: self.pairs.max(other.pairs),
            levels: self.levels.max(other.levels),
        }
    }

    fn len(self) -> usize {
        self.pairs + self.levels * RADIX
    }
}

/// Tables on the host, which are known to be right. Wiped on drop.
pub(crate) struct Powers {
    reach: Reach,
    all: Zeroizing<Vec<Words>>,
}

impl Powers {
    /// Computes them on the host, to test the kernels with.
    pub(crate) fn of(hash_key: u128, reach: Reach) -> Self {
        let series = |first, ratio, len| {
            iter::successors(Some(first), move |&power| {
                Some(field::multiply(power, ratio))
            })
            .take(len)
        };
        let square = field::multiply(hash_key, hash_key);
        let mut all: Vec<_> = series(hash_key, square, reach.pairs).collect();
        let mut base = field::multiply(all[RADIX / 2 - 1], hash_key);
        for _ in 0..reach.levels {
            all.extend(series(base, base, RADIX));
            base = all[all.len() - 1];
        }
        let all = Zeroizing::new(all.into_iter().map(field::to_words).collect());
        Self { reach, all }
    }

    pub(crate) fn reach(&self) -> Reach {
        self.reach
    }

    pub(crate) fn hash_key(&self) -> u128 {
        field::from_words(&self.all[0])
    }

    /// Copies as much as `reach`, which these must cover, into a stage.
    pub(crate) fn push(&self, stage: &mut Stage, reach: Reach) -> Result<Tables> {
        let tables = Tables::alloc(stage, reach)?;
        let (odd, levels) = self.all.split_at(self.reach.pairs);
        stage.write_words(tables.odd(), odd[..reach.pairs].as_flattened());
        let levels = levels[..reach.levels * RADIX].as_flattened();
        stage.write_words(tables.elements(reach.pairs, reach.levels * RADIX), levels);
        Ok(tables)
    }

    /// Whether all are the powers of the first, at one multiplication for each table and two more.
    /// The time depends on the reach alone.
    ///
    /// In a geometric series each term times the ratio is the next. These equations are added up,
    /// each times another power of x. Without those weights, a wrong bit in the GPU's multiplier
    /// would pass whenever it added its error to an even number of terms.
    fn are_consistent(&self) -> bool {
        let (odd, levels) = self.all.split_at(self.reach.pairs);
        let at = |table: &[Words], index: usize| field::from_words(&table[index]);
        let error_in = |table: &[Words], ratio| {
            let [earlier, later] = [&table[..table.len() - 1], &table[1..]]
                .map(|terms| field::at_x(terms.iter().copied()));
            field::multiply(earlier, ratio) ^ later
        };
        let hash_key = self.hash_key();
        let mut errors = error_in(odd, field::multiply(hash_key, hash_key));
        let mut base = field::multiply(at(odd, RADIX / 2 - 1), hash_key);
        for level in levels.chunks(RADIX) {
            errors |= error_in(level, base) | at(level, 0) ^ base;
            base = at(level, RADIX - 1);
        }
        errors == 0
    }
}

/// Tables in a stage.
#[derive(Clone, Copy)]
pub(crate) struct Tables {
    reach: Reach,
    /// With the room around the powers.
    region: Region,
}

impl Tables {
    /// Leaves the powers to be written.
    pub(crate) fn alloc(stage: &mut Stage, reach: Reach) -> Result<Self> {
        let end = ROOM_BEFORE + reach.len() * BLOCK;
        let region = stage.alloc(end + ROOM_AFTER)?;
        stage.zero(region.slice(end..end + ROOM_AFTER));
        Ok(Self { reach, region })
    }

    /// `None` unless they are the powers of the first. That the first is H shows only if several
    /// QPUs, each with an H of its own, have shared the work.
    pub(crate) fn read(self, stage: &Stage) -> Option<Powers> {
        let reach = self.reach;
        let mut all = Zeroizing::new(vec![[0; 4]; reach.len()]);
        stage.read_words(self.elements(0, reach.len()), all.as_flattened_mut());
        Some(Powers { reach, all }).filter(Powers::are_consistent)
    }

    pub(crate) fn reach(self) -> Reach {
        self.reach
    }

    pub(crate) fn odd(self) -> Region {
        self.elements(0, self.reach.pairs)
    }

    pub(crate) fn level(self, level: usize) -> Region {
        self.elements(self.reach.pairs + (level - 1) * RADIX, RADIX)
    }

    /// Where H^`exponent` is, or the power before it if that is even.
    pub(super) fn odd_power(self, exponent: usize) -> Address {
        self.odd().address_at((exponent - 1) / 2 * BLOCK)
    }

    /// Powers whose product is H^`exponent`.
    pub(super) fn factors_of(self, exponent: u64) -> impl Iterator<Item = Address> {
        let low = (exponent % RADIX as u64) as usize;
        let odd = (low > 0).then(|| self.odd_power(low));
        let one_more = (low > 0 && low.is_multiple_of(2)).then(|| self.odd_power(1));
        let upper = (1..).zip(upper_digits(exponent));
        let upper = upper.filter(|&(_, digit)| digit > 0);
        let upper =
            upper.map(move |(level, digit)| self.level(level).address_at((digit - 1) * BLOCK));
        odd.into_iter().chain(one_more).chain(upper)
    }

    /// The address of an element that is zero.
    pub(super) fn zero(self) -> Address {
        self.elements(self.reach.len(), 1).address()
    }

    fn elements(self, first: usize, count: usize) -> Region {
        let start = ROOM_BEFORE + first * BLOCK;
        self.region.slice(start..start + count * BLOCK)
    }
}
