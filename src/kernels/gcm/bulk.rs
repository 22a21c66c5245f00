//! Parts of any number and length: the AES kernels cipher them, and then one launch hashes them.

use super::keys::StagedKeys;
use super::part::{LANE, write_padded};
use super::{Action, BLOCK, Part, Payload, Placed, Queued};
use crate::error::Result;
use crate::kernels::aes::{self, BlockRun, CounterRun, Direction, zero_copy};
use crate::kernels::engine::{Region, Stage};
use crate::kernels::ghash::{self, Term};
use crate::kernels::runs::Io;

/// From this average length, one more lane for each run adds less than the slower kernel would.
const LONG_RUN: usize = 32 * LANE;

/// Where a part's ciphered bytes lie. Only `write` takes the two for neighbours.
#[derive(Clone, Copy, Default)]
struct Ciphered {
    /// The encrypted J0.
    mask: Option<Region>,
    payload: Option<Io>,
}

impl Ciphered {
    /// Writes a part's input for the keystream at the end of `io`.
    fn write(stage: &mut Stage, part: &Part<'_>, io: Io) -> Self {
        let payload = io.input.len() - part.ciphered().len()..io.input.len();
        let mask = payload.start - part.mask_len()..payload.start;
        let payload = Io {
            input: io.input.slice(payload.clone()),
            output: io.output.slice(payload),
        };
        stage.zero(io.input.slice(0..mask.end));
        stage.write_bytes(payload.input, part.ciphered());
        Self {
            mask: part.masks.then(|| io.output.slice(mask)),
            payload: (!part.ciphered().is_empty()).then_some(payload),
        }
    }
}

pub(super) fn queue(stage: &mut Stage, parts: &[Part<'_>]) -> Result<Queued> {
    let keys = StagedKeys::queue(stage, parts, |part| part.hashed_blocks())?;
    let mut ciphered = vec![Ciphered::default(); parts.len()];
    let is_copied = parts[0].payload.is_copied();
    if is_copied {
        queue_public_counters(stage, parts, &mut ciphered)?;
        queue_secret_counters(stage, parts, &mut ciphered)?;
    } else {
        queue_masks(stage, parts, &mut ciphered)?;
        queue_in_place(stage, parts, &mut ciphered)?;
    }

    let mut terms = Vec::with_capacity(parts.len());
    for (message, (part, ciphered)) in parts.iter().zip(&ciphered).enumerate() {
        let Some(tables) = keys.tables_of(message) else {
            continue;
        };
        let head = copy(stage, part.head_len(), |stage, to| {
            part.write_head(stage, to)
        })?;
        let payload = match part.action {
            Action::Hash => copy(stage, part.payload.len(), |stage, to| {
                write_padded(stage, to, part.payload.bytes());
            })?,
            Action::Cipher => None,
            Action::Encrypt => ciphered.payload.map(|io| io.output),
            Action::Decrypt => ciphered.payload.map(|io| io.input),
        };
        terms.push(Term {
            message,
            tables,
            strings: [head, payload],
            trailer: part.trailer,
            following: part.following,
        });
    }
    let shares = (!terms.is_empty()).then(|| ghash::hash(stage, &terms));
    let placed = |part: Ciphered| Placed {
        mask: [part.mask, None],
        output: part.payload.filter(|_| is_copied).map(|io| io.output),
    };
    Ok(Queued {
        parts: ciphered.into_iter().map(placed).collect(),
        shares: shares.transpose()?,
        lanes: Default::default(),
        keys,
    })
}

/// A region of whole blocks for `len` bytes, if there are any.
fn copy(
    stage: &mut Stage,
    len: usize,
    write: impl FnOnce(&mut Stage, Region),
) -> Result<Option<Region>> {
    if len == 0 {
        return Ok(None);
    }
    let region = stage.alloc_input(len.next_multiple_of(BLOCK), 4 * BLOCK)?;
    write(stage, region);
    Ok(Some(region))
}

/// The parts that need keystream from one kind of counter, with their numbers.
fn with_counters<'a>(
    parts: &'a [Part<'a>],
    are_secret: bool,
) -> impl Iterator<Item = (usize, &'a Part<'a>)> + Clone {
    let parts = parts.iter().enumerate();
    parts.filter(move |(_, part)| part.counter_is_secret == are_secret && part.keystream_len() > 0)
}

fn queue_public_counters(
    stage: &mut Stage,
    parts: &[Part<'_>],
    ciphered: &mut [Ciphered],
) -> Result<()> {
    let parts = with_counters(parts, false);
    // A run that starts inside a lane can make the whole launch take a slower kernel, to save
    // that run a lane. Among long runs the lane costs less, so they start with their lanes.
    let lens = parts.clone().map(|(_, part)| part.keystream_len());
    let are_long = lens.clone().sum::<usize>() >= lens.count() * LONG_RUN;
    let runs = parts.clone().map(|(_, part)| {
        let early = usize::from(are_long) * usize::from(part.counter[BLOCK - 1]) % (LANE / BLOCK);
        CounterRun {
            keys: part.keys.round_keys(),
            counter: part.counter_plus((early as u32).wrapping_neg()),
            len: early * BLOCK + part.keystream_len(),
        }
    });
    let runs: Vec<_> = runs.collect();
    if !runs.is_empty() {
        for ((index, part), io) in parts.zip(aes::ctr(stage, &runs)?) {
            ciphered[index] = Ciphered::write(stage, part, io);
        }
    }
    Ok(())
}

/// The CTR kernels lay data out by the counter's value, so these go in as blocks.
fn queue_secret_counters(
    stage: &mut Stage,
    parts: &[Part<'_>],
    ciphered: &mut [Ciphered],
) -> Result<()> {
    let parts = with_counters(parts, true);
    let runs = parts.clone().map(|(_, part)| BlockRun {
        keys: part.keys.round_keys(),
        len: part.keystream_len(),
    });
    let runs: Vec<_> = runs.collect();
    if !runs.is_empty() {
        for ((index, part), (counters, io)) in parts.zip(aes::encrypt_and_xor(stage, &runs)?) {
            stage.produce(counters, |offset, piece| {
                for (distance, block) in (offset / BLOCK..).zip(piece.as_chunks_mut().0) {
                    *block = part.counter_plus(distance as u32);
                }
            });
            ciphered[index] = Ciphered::write(stage, part, io);
        }
    }
    Ok(())
}

/// Encrypts each J0 apart, since a caller's buffer has no room for it before its payload.
fn queue_masks(stage: &mut Stage, parts: &[Part<'_>], ciphered: &mut [Ciphered]) -> Result<()> {
    let masked = || parts.iter().enumerate().filter(|(_, part)| part.masks);
    let counters = Vec::from_iter(masked().map(|(_, part)| *part.counter));
    if !counters.is_empty() {
        let (keys, len) = (parts[0].keys.round_keys(), size_of_val(&counters[..]));
        let io = aes::ecb(stage, Direction::Encrypt, &[BlockRun { keys, len }])?[0];
        stage.write_bytes(io.input, counters.as_flattened());
        for (start, (index, _)) in (0..).step_by(BLOCK).zip(masked()) {
            ciphered[index].mask = Some(io.output.slice(start..start + BLOCK));
        }
    }
    Ok(())
}

fn queue_in_place(stage: &mut Stage, parts: &[Part<'_>], ciphered: &mut [Ciphered]) -> Result<()> {
    let (mut runs, mut first) = (Vec::with_capacity(parts.len()), None);
    for (part, ciphered) in parts.iter().zip(ciphered) {
        if let Payload::Placed(place) = part.payload
            && place.len() > 0
        {
            let [input, output] = place.regions(0, part.payload.len());
            ciphered.payload = Some(Io { input, output });
            first.get_or_insert(place);
            runs.push(CounterRun {
                keys: part.keys.round_keys(),
                counter: part.counter_plus(part.masks.into()),
                len: part.payload.len(),
            });
        }
    }
    first.map_or(Ok(()), |place| zero_copy::ctr_in_place(stage, &runs, place))
}
