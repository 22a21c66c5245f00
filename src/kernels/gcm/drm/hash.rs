//! Launches shaders/drm/ghash.qasm, whose lanes each hash a range of one message.

use zeroize::Zeroizing;

use super::GHASH;
use crate::error::Result;
use crate::kernels::engine::{Draw, INVOCATION, QPUS, QUAD, Region, Stage, Waves};
use crate::kernels::gcm::part::write_padded;
use crate::kernels::gcm::{Action, BLOCK, Part};
use crate::kernels::runs::Io;

const LANES: usize = INVOCATION / BLOCK;
const QUAD_LANES: usize = QUAD / BLOCK;
/// With stalls: a step, the table of a factor, and all else that an invocation does.
const STEP_SLOTS: u64 = 905;
const TABLE_SLOTS: u64 = 120;
const FIXED_SLOTS: u64 = 900;

/// Which region of the keystream's render holds a payload.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    Input,
    Output,
}

/// A part that hashes at least one block.
pub(super) struct Message<'a> {
    pub(super) number: usize,
    pub(super) part: &'a Part<'a>,
    /// In the keystream's output.
    pub(super) hash_key: Region,
    pub(super) source: Source,
    /// Empty unless it is ciphered too.
    pub(super) payload: Region,
}

/// What the shader reads for each lane. It explains positions.
#[derive(Clone, Copy, Default)]
struct Lane {
    hash_key: usize,
    first_position: isize,
    /// Of the zeros before the message.
    zeros_position: isize,
    payload_len: usize,
    payload: usize,
    border: usize,
    exponent: u64,
}

const LANE_WORDS: usize = 13;

impl Lane {
    fn words(&self) -> [u32; LANE_WORDS] {
        let (partial, [low, high]) = (self.payload_len % BLOCK, bytemuck::cast(self.exponent));
        let [a, b, c, d] = bytemuck::cast((1u128 << (8 * partial)) - 1);
        [
            self.hash_key as u32,
            self.first_position as u32,
            self.zeros_position as u32,
            (self.payload_len - partial) as u32,
            self.payload_len.next_multiple_of(BLOCK) as u32,
            self.payload as u32,
            self.border as u32,
            low,
            high,
            a,
            b,
            c,
            d,
        ]
    }
}

/// Where the lanes will leave their shares, and the message of each.
#[derive(Default)]
pub(in crate::kernels::gcm) struct LaneShares(Vec<(Region, Vec<usize>)>);

/// Hashes messages whose payloads and keys lie in `keystream`.
pub(super) fn queue(
    stage: &mut Stage,
    keystream: Io,
    mut messages: Vec<Message<'_>>,
) -> Result<LaneShares> {
    if messages.is_empty() {
        return Ok(LaneShares::default());
    }
    messages.sort_by_key(|message| message.source);
    let (blocks, exponent_bits) = range_blocks(&messages);
    let slots = slots(blocks, exponent_bits);
    let values = |first_quad| {
        let after_last = (2 * exponent_bits).saturating_sub(1);
        [
            first_quad as u32,
            (blocks as u32).wrapping_neg(),
            after_last,
        ]
    };

    let borders = stage.alloc_input(messages.iter().map(border_len).sum(), QUAD)?;
    let mut free = borders;
    // A draw has whole invocations of one tile, and one source.
    let (waves, mut invocations, mut drafts) = (Waves::of(slots), 0, Vec::new());
    for group in messages.chunk_by(|a, b| a.source == b.source) {
        let payloads = match group[0].source {
            Source::Input => keystream.input,
            Source::Output => keystream.output,
        };
        let (mut lanes, mut numbers) = (Vec::new(), Vec::new());
        for message in group {
            let own = free.slice(0..border_len(message));
            free = free.slice(own.len()..free.len());
            let before = write_border(stage, own, message.part);
            let whole = Lane {
                hash_key: message.hash_key.offset_in(keystream.output),
                zeros_position: -(before as isize),
                payload_len: message.payload.len(),
                payload: message.payload.offset_in(payloads),
                border: own.offset_in(borders) + before,
                ..Lane::default()
            };
            lanes.extend(ranges(message.part, whole, blocks).map(|lane| lane.words()));
            numbers.resize(lanes.len(), message.number);
        }
        lanes.resize(lanes.len().next_multiple_of(LANES), [0; LANE_WORDS]);
        let (mut lanes, mut numbers) = (&lanes[..], &numbers[..]);
        while !lanes.is_empty() {
            let room = waves.invocations_a_tile() - invocations % waves.invocations_a_tile();
            let count = room.min(lanes.len() / LANES);
            let (own, owners);
            (own, lanes) = lanes.split_at(count * LANES);
            (owners, numbers) = numbers.split_at(numbers.len().min(own.len()));
            let place = waves.place(invocations..invocations + count);
            drafts.push((
                place,
                stage.push_words(own.as_flattened())?,
                payloads,
                owners.to_vec(),
            ));
            invocations += count;
        }
    }

    let target = stage.alloc_scratch_target(waves.place(invocations - 1..invocations).end)?;
    let (mut draws, mut shares) = (Vec::new(), Vec::new());
    for (place, lanes, payloads, owners) in drafts {
        let (values, output) = (values(place.start / QUAD), target.slice(place));
        let inputs = [lanes, borders, payloads, keystream.output];
        draws.push(Draw::new(&GHASH, output, &inputs, &values, slots as u32));
        shares.push((output, owners));
    }
    stage.render(target, draws)?;
    Ok(LaneShares(shares))
}

/// A message's lanes, from its end backward. The last may start with zeros.
fn ranges(part: &Part<'_>, whole: Lane, blocks: usize) -> impl Iterator<Item = Lane> {
    let (all, following) = (part.hashed_blocks(), part.following);
    let end = whole.zeros_position + (BLOCK + all * BLOCK) as isize;
    (0..all).step_by(blocks).map(move |later| Lane {
        first_position: end - ((later + blocks) * BLOCK) as isize,
        exponent: following + later as u64,
        ..whole
    })
}

/// The payload, if only the hash needs it.
fn unciphered<'a>(part: &Part<'a>) -> &'a [u8] {
    match part.action {
        Action::Hash => part.payload.bytes(),
        _ => &[],
    }
}

fn border_len(Message { part, .. }: &Message<'_>) -> usize {
    part.head_len().next_multiple_of(BLOCK)
        + unciphered(part).len().next_multiple_of(BLOCK)
        + 3 * BLOCK
}

/// Returns how many of the bytes come before position 0.
fn write_border(stage: &mut Stage, to: Region, part: &Part<'_>) -> usize {
    let (head_end, before) = (
        BLOCK + part.head_len().next_multiple_of(BLOCK),
        to.len() - 2 * BLOCK,
    );
    stage.zero(to.slice(0..BLOCK));
    part.write_head(stage, to.slice(BLOCK..head_end));
    write_padded(stage, to.slice(head_end..before), unciphered(part));
    let after = [[0; BLOCK], part.trailer.unwrap_or_default()];
    stage.write_bytes(to.slice(before..to.len()), after.as_flattened());
    before
}

fn slots(blocks: usize, exponent_bits: u32) -> u64 {
    blocks as u64 * STEP_SLOTS
        + u64::from(exponent_bits) * (2 * STEP_SLOTS + TABLE_SLOTS)
        + FIXED_SLOTS
}

/// How many blocks each lane takes, and the bits of the largest exponent that this leaves. Those
/// are the fewest blocks that need no more waves than the most that a job has time for.
fn range_blocks(messages: &[Message<'_>]) -> (usize, u32) {
    let lens = Vec::from_iter(messages.iter().map(|message| message.part.hashed_blocks()));
    let exponent_bits = |blocks: usize| {
        let first = |(message, len): (&Message<'_>, &usize)| {
            message.part.following + ((len - 1) / blocks * blocks) as u64
        };
        u64::BITS
            - messages
                .iter()
                .zip(&lens)
                .map(first)
                .max()
                .unwrap_or(0)
                .leading_zeros()
    };
    let waves = |blocks: usize| {
        let lanes: usize = lens.iter().map(|len| len.div_ceil(blocks)).sum();
        // A second source may leave an invocation all but empty.
        let is_mixed = messages[0].source != messages[messages.len() - 1].source;
        (lanes.div_ceil(LANES) + usize::from(is_mixed)).div_ceil(QPUS)
    };
    let time_for = (Stage::TILE_SLOTS - slots(0, exponent_bits(1))) / STEP_SLOTS;
    let most = lens
        .iter()
        .copied()
        .max()
        .unwrap_or(1)
        .min(time_for as usize);
    let (candidates, fewest_waves) = (Vec::from_iter(1..=most), waves(most));
    let blocks = 1 + candidates.partition_point(|&blocks| waves(blocks) > fewest_waves);
    (blocks, exponent_bits(blocks))
}

impl LaneShares {
    /// Calls `each` with a message's number and one of its shares, as a big-endian number.
    pub(in crate::kernels::gcm) fn read(&self, stage: &Stage, mut each: impl FnMut(usize, u128)) {
        for (region, owners) in &self.0 {
            let quads = owners.len().div_ceil(QUAD_LANES);
            let mut samples = Zeroizing::new(vec![[0; QUAD_LANES]; 4 * quads]);
            stage.read_words(*region, samples.as_flattened_mut());
            for (lane, &owner) in owners.iter().enumerate() {
                let words = &samples[lane / QUAD_LANES * 4..][..4];
                let append =
                    |share, sample: &[u32; 4]| share << 32 | u128::from(sample[lane % QUAD_LANES]);
                each(owner, words.iter().fold(0, append));
            }
        }
    }
}
