//! Decrypts a file or a range of it, and decides what becomes of a damaged chunk.

use std::io::Write;
use std::ops::Range;

use crate::chunked::{BATCH_LEN, CHUNK_LEN, End, SEALED_LEN, SealedChunks};
use crate::cipher::Cipher;
use crate::damage::Damage;
use crate::failure::{Failure, Result};
use crate::feed::{Feed, Source};
use crate::losses::Losses;
use crate::report::{self, counted};
use crate::signals::Guarded;

const CHUNK: u64 = CHUNK_LEN as u64;

/// The part of the contents that is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub(crate) offset: u64,
    pub(crate) length: Option<u64>,
}

impl Selection {
    /// How much of these bytes of sealed chunks has to be read.
    pub(crate) fn share_of(self, sealed_len: u64) -> u64 {
        let position = |chunk: u64| chunk.saturating_mul(SEALED_LEN as u64).min(sealed_len);
        position(self.chunks().end) - position(self.chunks().start)
    }

    fn end(self) -> u64 {
        self.offset.saturating_add(self.length.unwrap_or(u64::MAX))
    }

    /// Even an empty range has a chunk, which shows that the offset exists.
    fn chunks(self) -> Range<u64> {
        let first = self.offset / CHUNK;
        first..self.end().div_ceil(CHUNK).max(first + 1)
    }

    /// The selected part of the `len` bytes at `start`, counted from there.
    fn within(self, start: u64, len: usize) -> Range<usize> {
        let place = |position: u64| position.saturating_sub(start).min(len as u64) as usize;
        place(self.offset)..place(self.end())
    }

    fn check_against(self, len: u64) -> Result<()> {
        let size = counted(len, "byte", "bytes");
        if self.offset > len {
            let message = format!("the offset is past the end: the contents have {size}");
            return Err(Failure::misuse(message));
        } else if self.length.is_some() && self.end() > len {
            report::say(format_args!(
                "warning: the range reaches past the end: the contents have {size}"
            ));
        }
        Ok(())
    }
}

/// Returns the length written, in which no byte is unauthenticated. A damaged chunk ends the work,
/// unless there is a list of `losses`: then it goes there, and zeros take its place.
pub(crate) fn decrypt(
    cipher: &Guarded<Cipher>,
    feed: Feed<impl Source>,
    output: &mut impl Write,
    selection: Selection,
    mut losses: Option<&mut Losses>,
) -> Result<u64> {
    let mut buffer = cipher.with(|cipher| cipher.buffer(BATCH_LEN));
    let mut file = SealedChunks::new(feed, selection.chunks(), losses.is_some())?;
    let is_from_start = selection.offset < CHUNK;
    let mut written = 0;
    while file.end.is_none() {
        let chunks = file.read(&mut buffer)?;
        let authentic = cipher.with(|cipher| cipher.open(&mut buffer, &chunks))?;
        for (index, chunk) in chunks.iter().enumerate() {
            let data = &mut buffer[index * CHUNK_LEN..][..chunk.len];
            let start = chunk.number * CHUNK;
            let part = selection.within(start, chunk.len);
            match &mut losses {
                _ if authentic[index] => {}
                Some(losses) => {
                    data.fill(0);
                    losses.add(start + part.start as u64..start + part.end as u64);
                }
                None => {
                    let sealed = [data, &chunk.tag[..]].concat();
                    let next_is_authentic = authentic.get(index + 1) == Some(&true);
                    let damage = cipher.with(|cipher| {
                        Damage::of(cipher, chunk.number, &sealed, next_is_authentic)
                    })?;
                    return Err(damage.at(chunk.number, is_from_start));
                }
            }
            written += part.len() as u64;
            output.write_all(&data[part])?;

            match &mut losses {
                _ if !chunk.is_final() => {}
                Some(losses) if !authentic[index] => losses.doubt_the_end(),
                _ => selection.check_against(start + chunk.len as u64)?,
            }
        }
    }
    match (file.end, losses) {
        (Some(End::Cut { at_chunk }), None) => return Err(Damage::Cut.at(at_chunk, is_from_start)),
        (Some(End::Cut { at_chunk }), Some(losses)) => losses.cut_at(at_chunk * CHUNK),
        _ => {}
    }
    Ok(written)
}
