//! Properties of the program's parsers.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::common::seeded;
use crate::envelope::{Entry, Envelope, EnvelopeError, MAGIC};
use crate::header::{Header, HeaderError};
use crate::secret::{Key, Passphrase};

/// Numbers at the edges of a range, inside it, and anywhere.
fn around(low: u32, high: u32) -> impl Strategy<Value = u32> {
    prop_oneof![
        select(vec![0, low - 1, low, high, high + 1]),
        low..=high,
        low..=high,
        any::<u32>()
    ]
}

fn header_bytes(numbers: [u32; 4], salt: [u8; 16]) -> Vec<u8> {
    [
        b"vc4crypt",
        numbers.map(u32::to_be_bytes).as_flattened(),
        &salt,
    ]
    .concat()
}

/// Pieces of text, broken text and byte-order marks.
fn almost_text() -> impl Strategy<Value = Vec<u8>> {
    let pieces: &[&[u8]] = &[
        b"0123456789abcDEF",
        b"e",
        b" ",
        b"\r",
        b"\n",
        b"\0",
        b"\xcc\x81",
        b"\xc2\xa0",
        b"\xef\xbb\xbf",
        b"\xff\xfe",
        b"\xfe\xff",
        b"\xd8",
    ];
    vec(select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn a_header_is_accepted_exactly_within_the_limits(
        numbers in [around(1, 1), around(128, 262_144), around(1, 10), around(1, 16)],
        salt: [u8; 16],
        rest in vec(any::<u8>(), 0..60),
    ) {
        let bytes = header_bytes(numbers, salt);
        let parsed = Header::parse(&[&bytes[..], &rest].concat());
        let is_valid = matches!(numbers, [1, 128..=262_144, 1..=10, 1..=16]);
        prop_assert_eq!(parsed.ok().map(|header| header.to_bytes()), is_valid.then_some(bytes));
    }

    #[test]
    fn a_cut_header_is_called_that(salt: [u8; 16], len in 1..Header::LEN) {
        prop_assert_eq!(Header::parse(&Header::new(salt).to_bytes()[..len]), Err(HeaderError::Cut));
    }

    #[test]
    fn a_changed_header_never_reads_as_the_same_or_as_none(
        salt: [u8; 16],
        offset in 0..Header::LEN,
        change in 1..=255u8,
    ) {
        let mut bytes = Header::new(salt).to_bytes();
        bytes[offset] ^= change;
        let parsed = Header::parse(&bytes);
        prop_assert!(parsed != Ok(Header::new(salt)) && parsed != Err(HeaderError::Absent));
    }

    #[test]
    fn an_envelope_is_read_to_its_end_and_no_further(
        entries in vec((any::<[u8; 32]>(), 256..=2048usize), 1..4),
        cut: prop::sample::Index,
    ) {
        let entry = |(recipient, len)| Entry { recipient, wrapped: vec![7; len] };
        let envelope = Envelope { entries: entries.into_iter().map(entry).collect() };
        let bytes = &envelope.to_bytes()[MAGIC.len()..];
        let file = [bytes, b"salt"].concat();
        let mut rest = &file[..];
        prop_assert_eq!(Envelope::read(&mut rest).unwrap(), envelope);
        prop_assert_eq!(rest, b"salt");
        let short = Envelope::read(&mut &bytes[..cut.index(bytes.len())]);
        prop_assert!(matches!(short, Err(EnvelopeError::Cut)));
    }

    #[test]
    fn a_random_salt_is_no_header(start in vec(any::<u8>(), 8..100)) {
        prop_assert_eq!(Header::parse(&start), Err(HeaderError::Absent));
    }

    #[test]
    fn an_accepted_secret_reads_the_same_when_saved_again(contents in almost_text()) {
        if let Ok(key) = Key::from_file(&contents) {
            let again = Key::from_file(&key.to_line()).unwrap();
            prop_assert_eq!(again.bytes(), key.bytes());
        }
        if let Ok(passphrase) = Passphrase::from_file(&contents) {
            let again = Passphrase::from_file(passphrase.as_str().as_bytes()).unwrap();
            prop_assert_eq!(again.as_str(), passphrase.as_str());
        }
    }
}

#[test]
fn the_least_memory_suffices_for_the_most_lanes() {
    let header = Header::parse(&header_bytes([1, 128, 10, 16], [0; 16])).unwrap();
    assert_ne!(header.stretch("a").unwrap(), header.stretch("b").unwrap());
}
