//! Streams the chunks of <https://c2sp.org/chunked-encryption>, a batch at a time.
//!
//! A batch's data is read into a [`Vc4Buffer`] and written from it, so the GPU can work on it where
//! it lies. The tags, which the file has between the chunks, are kept apart. A batch ends early
//! when the input pauses.

use std::io::Write;
use std::ops::Range;

use vc4_crypto::Vc4Buffer;

use crate::cipher::{Chunk, Cipher, TAG_LEN};
use crate::failure::Result;
use crate::feed::{Feed, Filled, Source};
use crate::signals::Guarded;

/// The plaintext of every chunk but the last, which is shorter.
pub(crate) const CHUNK_LEN: usize = 16 * 1024;
pub(crate) const SEALED_LEN: usize = CHUNK_LEN + TAG_LEN;

/// 4 MiB keep the GPU's pipeline full.
const BATCH_CHUNKS: usize = 256;
pub(crate) const BATCH_LEN: usize = BATCH_CHUNKS * CHUNK_LEN;

/// Encrypts to the end of the input, and returns the length of the plaintext.
pub(crate) fn encrypt(
    cipher: &Guarded<Cipher>,
    feed: &mut Feed<impl Source>,
    output: &mut impl Write,
) -> Result<u64> {
    let mut buffer = cipher.with(|cipher| cipher.buffer(BATCH_LEN));
    let mut total = 0;
    loop {
        let mut chunks = read_plain(feed, &mut buffer, total / CHUNK_LEN as u64)?;
        cipher.with(|cipher| cipher.seal(&mut buffer, &mut chunks))?;
        for (chunk, start) in chunks.iter().zip((0..).step_by(CHUNK_LEN)) {
            output.write_all(&buffer[start..][..chunk.len])?;
            output.write_all(&chunk.tag)?;
        }
        total += buffer.len() as u64;
        if chunks.last().is_some_and(Chunk::is_final) {
            return Ok(total);
        }
    }
}

/// Reads a batch, and shortens the buffer to it. The final chunk may be empty.
fn read_plain(
    feed: &mut Feed<impl Source>,
    buffer: &mut Vc4Buffer,
    first: u64,
) -> Result<Vec<Chunk>> {
    let mut chunks = Vec::with_capacity(BATCH_CHUNKS);
    feed.begin_batch();
    while chunks.len() < BATCH_CHUNKS && !chunks.last().is_some_and(Chunk::is_final) {
        let len = match feed.fill(slot(buffer, chunks.len()), &mut [])? {
            Filled::Whole => CHUNK_LEN,
            Filled::Last(len) => len,
            Filled::Paused => break,
        };
        let (number, tag) = (first + chunks.len() as u64, [0; TAG_LEN]);
        chunks.push(Chunk { number, len, tag });
    }
    buffer.resize(chunks.iter().map(|chunk| chunk.len).sum());
    Ok(chunks)
}

/// Reads the batches of an encrypted file.
pub(crate) struct SealedChunks<S> {
    feed: Feed<S>,
    wanted: Range<u64>,
    next: u64,
    skips_unreadable: bool,
    pub(crate) end: Option<End>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    /// The last chunk that is wanted has been read, and it is not the final one.
    OfRange,
    FinalChunk,
    /// What is left is too short for a tag, so the final chunk is missing.
    Cut {
        at_chunk: u64,
    },
}

impl<S: Source> SealedChunks<S> {
    /// Gives the chunks with the `wanted` numbers. The final chunk is among them if it comes sooner,
    /// since only it proves the file's length.
    pub(crate) fn new(
        mut feed: Feed<S>,
        wanted: Range<u64>,
        skips_unreadable: bool,
    ) -> Result<Self> {
        Ok(Self {
            next: feed.skip_chunks(wanted.start)?,
            feed,
            wanted,
            skips_unreadable,
            end: None,
        })
    }

    /// Reads a batch, and shortens the buffer to its ciphertext.
    pub(crate) fn read(&mut self, buffer: &mut Vc4Buffer) -> Result<Vec<Chunk>> {
        let mut chunks = Vec::with_capacity(BATCH_CHUNKS);
        self.feed.begin_batch();
        while chunks.len() < BATCH_CHUNKS && self.end.is_none() {
            let (data, mut tag) = (slot(buffer, chunks.len()), [0; TAG_LEN]);
            let filled = match self.feed.fill(data, &mut tag) {
                // What the slot holds instead then fails authentication.
                Err(error) if self.skips_unreadable => self.feed.skip_unreadable(error),
                outcome => outcome,
            };
            let number = self.next;
            let len = match filled? {
                Filled::Paused => break,
                Filled::Whole => {
                    self.next += 1;
                    self.end = (self.next >= self.wanted.end).then_some(End::OfRange);
                    CHUNK_LEN
                }
                Filled::Last(..TAG_LEN) => {
                    self.end = Some(End::Cut { at_chunk: number });
                    break;
                }
                Filled::Last(sealed_len) => {
                    self.end = Some(End::FinalChunk);
                    // Only now is it known where the data ends and the tag begins.
                    let (len, in_data) = (sealed_len - TAG_LEN, sealed_len.min(CHUNK_LEN));
                    tag.rotate_right(in_data - len);
                    tag[..in_data - len].copy_from_slice(&data[len..in_data]);
                    len
                }
            };
            if number >= self.wanted.start || len < CHUNK_LEN {
                chunks.push(Chunk { number, len, tag });
            }
        }
        buffer.resize(chunks.iter().map(|chunk| chunk.len).sum());
        Ok(chunks)
    }
}

/// The buffer grows as chunks come, so that a short batch does not pay for clearing a whole one.
fn slot(buffer: &mut Vc4Buffer, index: usize) -> &mut [u8] {
    let end = (index + 1) * CHUNK_LEN;
    buffer.resize(end.max(buffer.len()));
    &mut buffer[end - CHUNK_LEN..end]
}
