//! A card on which some bytes cannot be read.

use std::io::{self, Cursor, Read, Seek};
use std::ops::Range;
use std::time::Duration;

use indicatif::ProgressBar;
use vc4_crypto::Device;

use super::common::{assert_same, random_bytes};
use crate::chunked::{self, CHUNK_LEN, SEALED_LEN};
use crate::cipher::FileKeys;
use crate::feed::{Feed, Source};
use crate::losses::Losses;
use crate::restore::{self, Selection};
use crate::secret::Key;
use crate::signals::Guarded;

struct Card {
    file: Cursor<Vec<u8>>,
    bad: Range<usize>,
}

impl Read for Card {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let position = self.file.position() as usize;
        if self.bad.contains(&position) {
            return Err(io::Error::other("bad sector"));
        }
        let good = self.bad.start.checked_sub(position).filter(|&len| len > 0);
        let len = buffer.len().min(good.unwrap_or(usize::MAX));
        self.file.read(&mut buffer[..len])
    }
}

impl Source for Card {
    fn is_ready_within(&self, _: Duration) -> io::Result<bool> {
        Ok(true)
    }

    fn remaining(&self) -> Option<u64> {
        Some(self.file.get_ref().len() as u64 - self.file.position())
    }

    fn skip(&mut self, len: u64) -> io::Result<()> {
        self.file.seek_relative(len as i64)
    }
}

fn feed(bytes: &[u8], bad: Range<usize>) -> Feed<Card> {
    let file = Cursor::new(bytes.to_vec());
    Feed::new(Card { file, bad }, ProgressBar::hidden())
}

#[test]
fn salvage_reads_on_after_them() {
    let device = Device::emulated().unwrap();
    let keys = FileKeys::derive(&Key::generate(16).unwrap(), &[0; 24], &[]);
    let cipher = Guarded::new(|| keys.cipher(&device)).unwrap();
    let (plain, mut sealed) = (random_bytes(1, 3 * CHUNK_LEN + 100), Vec::new());
    chunked::encrypt(&cipher, &mut feed(&plain, 0..0), &mut sealed).unwrap();

    let all = Selection {
        offset: 0,
        length: None,
    };
    for (bad, lost) in [
        (0..512, 0..CHUNK_LEN),
        (
            2 * SEALED_LEN - 5..2 * SEALED_LEN + 5,
            CHUNK_LEN..3 * CHUNK_LEN,
        ),
        (sealed.len() - 5..sealed.len(), 3 * CHUNK_LEN..plain.len()),
    ] {
        let (mut losses, mut output) = (Losses::new(ProgressBar::hidden()), Vec::new());
        let card = || feed(&sealed, bad.clone());
        restore::decrypt(&cipher, card(), &mut output, all, Some(&mut losses)).unwrap();
        let mut expected = plain.clone();
        expected[lost].fill(0);
        assert_same(&output, &expected, &bad);
        assert!(losses.verdict().is_err());

        let failure = restore::decrypt(&cipher, card(), &mut io::sink(), all, None).unwrap_err();
        assert_eq!(failure.to_string(), "bad sector");
    }
}
