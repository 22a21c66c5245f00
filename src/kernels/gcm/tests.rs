//! Parts of every kind, with many keys in a stage, beside the `aes` crate and a model of GHASH.

use ::aes::Aes128;
use cipher::{BlockCipherEncrypt, KeyInit, KeyIvInit, StreamCipher};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_emu::Board;

use super::*;
use crate::kernels::aes::RoundKeys;
use crate::kernels::engine::{Engine, QPUS};
use crate::kernels::ghash::test_bytes;
use crate::kernels::ghash::tests::model;
use crate::kernels::runs::BATCH_BYTES;

const ACTIONS: [Action; 4] = [
    Action::Encrypt,
    Action::Decrypt,
    Action::Hash,
    Action::Cipher,
];

struct Key {
    bytes: Block128,
    keys: GcmKeys,
}

impl Key {
    fn new(bytes: Block128) -> Self {
        let keys = GcmKeys::new(RoundKeys::new(&bytes));
        Self { bytes, keys }
    }

    fn many(count: usize, rng: &mut impl Rng) -> Vec<Self> {
        let random = |_| {
            let mut bytes = [0; BLOCK];
            rng.fill_bytes(&mut bytes);
            Self::new(bytes)
        };
        (0..count).map(random).collect()
    }

    fn hash_key(&self) -> u128 {
        let mut block = Default::default();
        Aes128::new(&self.bytes.into()).encrypt_block(&mut block);
        u128::from_be_bytes(block.into())
    }

    /// A whole message with a nonce of 12 bytes.
    fn record<'a>(&'a self, header: &'a [u8], payload: &'a [u8]) -> (&'a Self, Part<'a>) {
        let lengths = ((header.len() as u128) << 64 | payload.len() as u128) * 8;
        let part = Part {
            keys: &self.keys,
            action: Action::Encrypt,
            counter: known_answers::COUNTER.into(),
            counter_is_secret: false,
            masks: true,
            lead: None,
            header,
            payload: Payload::Bytes(payload),
            trailer: Some(lengths.to_be_bytes()),
            following: 0,
        };
        (self, part)
    }

    /// Any mix of what a part may have, with a payload of up to `most` bytes.
    fn any_part<'a>(&'a self, bytes: &'a [u8], most: usize, rng: &mut impl Rng) -> Keyed<'a> {
        let mut below = |limit: usize| rng.next_u32() as usize % limit;
        let (header, payload) = (below(2) * below(70), below(5).min(1) * below(most));
        let (_, mut part) = self.record(&bytes[..header], &bytes[1..][..payload]);
        part.action = ACTIONS[below(4)];
        part.masks = below(2) == 0;
        part.lead = (below(3) == 0).then_some(b"a lead of 16 B. ");
        if below(3) == 0 {
            part.counter_is_secret = true;
            part.counter[12..].copy_from_slice(&(u32::MAX - below(50) as u32).to_be_bytes());
        }
        if below(3) == 0 {
            (part.trailer, part.following) = (None, below(5000) as u64);
        }
        if part.action == Action::Cipher && below(4) > 0 {
            (part.lead, part.header, part.trailer) = (None, &[], None);
        }
        (self, part)
    }

    fn expected(&self, part: &Part<'_>) -> Answer {
        let mut stream = ::ctr::Ctr32BE::<Aes128>::new(&self.bytes.into(), &(*part.counter).into());
        let (mut mask, mut output) = ([0; BLOCK], part.ciphered().to_vec());
        stream.apply_keystream(&mut mask[..part.mask_len()]);
        stream.apply_keystream(&mut output);
        let payload = match part.action {
            Action::Encrypt => &output,
            Action::Hash | Action::Decrypt => part.payload.bytes(),
            Action::Cipher => &[],
        };
        let [lead, trailer] =
            [part.lead, part.trailer.as_ref()].map(|block| block.map_or(&[][..], |block| block));
        let hash = model(
            self.hash_key(),
            &[lead, part.header, payload, trailer],
            part.following,
        );
        (Some(hash ^ u128::from_be_bytes(mask)), output)
    }
}

type Keyed<'a> = (&'a Key, Part<'a>);
/// A part's sum and its ciphered payload.
type Answer = (Option<u128>, Vec<u8>);

fn run(engine: &Engine, parts: &[Part<'_>]) -> Result<Vec<Answer>> {
    let answer = |stage: &Stage, outcome: Outcome| {
        let mut output = vec![0; outcome.output.map_or(0, Region::len)];
        if let Some(region) = outcome.output {
            stage.read_bytes(region, &mut output);
        }
        (outcome.sum.map(|sum| u128::from_be_bytes(*sum)), output)
    };
    engine.run_once(
        |stage| queue(stage, parts),
        |stage, queued| {
            Ok(queued
                .read(stage)
                .into_iter()
                .map(|one| answer(stage, one))
                .collect())
        },
    )
}

/// Runs the parts in one stage, and tells how many launches that took.
#[track_caller]
fn check<'a>(engine: &Engine, keyed: impl IntoIterator<Item = Keyed<'a>>) -> u64 {
    let (keys, parts): (Vec<_>, Vec<_>) = keyed.into_iter().unzip();
    let before = engine.launches();
    let answers = run(engine, &parts).unwrap();
    assert_eq!(answers.len(), parts.len());
    for (index, ((key, part), answer)) in keys.iter().zip(&parts).zip(answers).enumerate() {
        let shape = (part.action, part.header.len(), part.payload.len());
        assert!(answer == key.expected(part), "part {index}: {shape:?}");
    }
    engine.launches() - before
}

fn setup(seed: u64) -> (Board, Engine, ChaCha8Rng) {
    let board = Board::default();
    let engine = Engine::emulated_on(&board);
    (board, engine, ChaCha8Rng::seed_from_u64(seed))
}

#[test]
fn the_known_answers_are_right() {
    let key = Key::new(known_answers::KEY);
    let payload = test_bytes(known_answers::PAYLOAD_BYTES);
    let (tag, _) = key.expected(&key.record(known_answers::HEADER, &payload).1);
    let expected = (key.hash_key(), tag.unwrap());
    assert_eq!(
        (known_answers::HASH_KEY, known_answers::TAG),
        expected,
        "{expected:#x?}"
    );
    let (_, engine, _) = setup(0);
    for kernel in KERNELS {
        assert_eq!(engine.test(kernel), Ok(()));
    }
}

#[test]
fn a_record_takes_one_launch_and_a_new_key_one_more() {
    let (_, engine, mut rng) = setup(1);
    let bytes = test_bytes(16_384 + 256);
    for len in [0, 1, 1024, 4099, 8192, 16_384, bytes.len()] {
        let key = &Key::many(1, &mut rng)[0];
        for launches in [2, 1] {
            assert_eq!(
                check(&engine, [key.record(&bytes[..13], &bytes[..len])]),
                launches
            );
        }
    }
}

#[test]
fn many_keys_share_their_launches() {
    let (_, engine, mut rng) = setup(2);
    let (keys, bytes) = (Key::many(16, &mut rng), test_bytes(16_384));
    for launches in [3, 2] {
        assert_eq!(
            check(&engine, keys.iter().map(|key| key.record(&[], &bytes))),
            launches
        );
    }
}

#[test]
fn any_parts_match_the_model() {
    let (_, engine, mut rng) = setup(3);
    let bytes = test_bytes(20_000);
    for round in 0..90 {
        let keys = Key::many(3, &mut rng);
        let (count, most) = [(1, 19_000), (3, 5000), (QPUS, 400), (2, 100), (20, 3000)][round % 5];
        // The second stage finds some tables too short and others longer than it needs.
        for _ in 0..2 {
            let part = |_| keys[rng.next_u32() as usize % 3].any_part(&bytes, most, &mut rng);
            check(&engine, (0..count).map(part));
        }
    }
}

#[test]
fn the_most_wasteful_batches_fit_a_stage() {
    let (_, engine, mut rng) = setup(4);
    let (keys, bytes) = (Key::many(200, &mut rng), test_bytes(BATCH_BYTES));
    for (len, run, is_secret) in [1, 113, 241, 2033, 36_000, BATCH_BYTES / 2 - MOST_OVERHEAD]
        .into_iter()
        .flat_map(|len| [1, 2, 9999].map(|run| (len, run)))
        .flat_map(|(len, run)| [false, true].map(|is_secret| (len, run, is_secret)))
    {
        let (mut parts, mut room) = (Vec::<Part<'_>>::new(), BATCH_BYTES);
        loop {
            let (_, mut part) = keys[parts.len() / run].record(&bytes[..1], &bytes[..len]);
            (part.counter_is_secret, part.following) = (is_secret, (1 << 57) - 2);
            let footprint = part.footprint(
                parts
                    .last()
                    .is_some_and(|last| !std::ptr::eq(last.keys, part.keys)),
            );
            assert!(footprint <= 1 + len * (1 + usize::from(is_secret)) + MOST_OVERHEAD);
            let Some(rest) = room.checked_sub(footprint) else {
                break;
            };
            room = rest;
            parts.push(part);
        }
        // Failing the fill spares the emulator the launches.
        let fill = |stage: &mut Stage| {
            assert!(queue(stage, &parts).is_ok(), "{len} {run} {is_secret}");
            Err::<(), _>(crate::v3d::Error::Closed.into())
        };
        assert!(engine.run_once(fill, |_, ()| Ok(())).is_err());
    }
}

#[test]
fn no_key_changes_the_trace_of_a_shared_stage() {
    let bytes = test_bytes(5000);
    let trace = |seed, len: usize| {
        let (board, engine, mut rng) = setup(seed);
        board.with_gpu(|gpu| gpu.set_config(gpu.config().trace(true)));
        let keys = Key::many(4, &mut rng);
        for len in [len, bytes.len()] {
            check(
                &engine,
                keys.iter()
                    .map(|key| key.record(&bytes[..5], &bytes[..len])),
            );
        }
        assert_eq!(board.residue(), Vec::<String>::new());
        board.with_gpu(|gpu| gpu.take_trace())
    };
    assert_eq!(trace(5, 3000), trace(6, 3000));
    assert_ne!(trace(5, 3000).digest, trace(5, 4000).digest);
}
