//! Streams the chunks of <https://c2sp.org/chunked-encryption>, a batch at a time.
//!
//! A batch's data is read into a [`Vc4Buffer`] and written from it, so the GPU can work on it where
//! it lies. The tags, which the file has between the chunks, are kept apart.

use std::io::{Read, Write};

use vc4_crypto::Vc4Buffer;

use crate::cipher::{Chunk, Cipher, TAG_LEN};
use crate::damage::Damage;
use crate::failure::Result;
use crate::input::read_fully;
use crate::signals::Guarded;

/// The plaintext of every chunk but the last, which is shorter.
pub(crate) const CHUNK_LEN: usize = 16 * 1024;
pub(crate) const SEALED_LEN: usize = CHUNK_LEN + TAG_LEN;

/// 4 MiB keep the GPU's pipeline full.
const BATCH_CHUNKS: usize = 256;
const BATCH_LEN: usize = BATCH_CHUNKS * CHUNK_LEN;

/// Encrypts to the end of the input, and returns the length of the plaintext.
pub(crate) fn encrypt(
    cipher: &Guarded<Cipher>,
    input: &mut impl Read,
    output: &mut impl Write,
) -> Result<u64> {
    let mut buffer = cipher.with(|cipher| cipher.buffer(BATCH_LEN));
    let mut total = 0;
    loop {
        let filled = read_fully(input, &mut buffer)?;
        buffer.resize(filled);
        // The final chunk may be empty.
        let starts = (0..=filled).step_by(CHUNK_LEN).take(BATCH_CHUNKS);
        let numbered = (total / CHUNK_LEN as u64..).zip(starts);
        let mut chunks = Vec::from_iter(numbered.map(|(number, start)| Chunk {
            number,
            len: CHUNK_LEN.min(filled - start),
            tag: [0; TAG_LEN],
        }));

        cipher.with(|cipher| cipher.seal(&mut buffer, &mut chunks))?;
        for (chunk, start) in chunks.iter().zip((0..).step_by(CHUNK_LEN)) {
            output.write_all(&buffer[start..][..chunk.len])?;
            output.write_all(&chunk.tag)?;
        }
        total += filled as u64;
        if filled < BATCH_LEN {
            return Ok(total);
        }
    }
}

/// Decrypts to the end of the input, and returns the length of the plaintext. Writes the chunks
/// before the first damaged one, and nothing else.
pub(crate) fn decrypt(
    cipher: &Guarded<Cipher>,
    input: &mut impl Read,
    output: &mut impl Write,
) -> Result<u64> {
    let mut buffer = cipher.with(|cipher| cipher.buffer(BATCH_LEN));
    let mut total = 0;
    loop {
        let chunks = read_chunks(input, &mut buffer, total / CHUNK_LEN as u64)?;
        let authentic = cipher.with(|cipher| cipher.open(&mut buffer, &chunks))?;
        let damaged = authentic.iter().position(|&is_authentic| !is_authentic);
        let intact = damaged.map_or(buffer.len(), |index| index * CHUNK_LEN);
        output.write_all(&buffer[..intact])?;
        total += intact as u64;

        if let Some(index) = damaged {
            let Chunk { number, len, tag } = chunks[index];
            let sealed = [&buffer[intact..][..len], &tag].concat();
            let next_is_authentic = authentic.get(index + 1) == Some(&true);
            let damage = |cipher: &mut _| Damage::of(cipher, number, &sealed, next_is_authentic);
            return Err(cipher.with(damage)?.after(total));
        } else if chunks.last().is_some_and(|last| last.len < CHUNK_LEN) {
            return Ok(total);
        } else if chunks.len() < BATCH_CHUNKS {
            return Err(Damage::Cut.after(total));
        }
    }
}

/// Reads a batch, and shortens the buffer to its ciphertext. An end too short for a tag is no chunk.
fn read_chunks(input: &mut impl Read, buffer: &mut Vc4Buffer, first: u64) -> Result<Vec<Chunk>> {
    let mut chunks = Vec::with_capacity(BATCH_CHUNKS);
    for (number, slot) in (first..).zip(buffer.chunks_mut(CHUNK_LEN)) {
        let mut tag = [0; TAG_LEN];
        let in_slot = read_fully(input, slot)?;
        let in_tag = match in_slot {
            CHUNK_LEN => read_fully(input, &mut tag)?,
            _ => 0,
        };
        let Some(len) = (in_slot + in_tag).checked_sub(TAG_LEN) else {
            break;
        };
        // Only now is it known where the final chunk ends and its tag begins.
        tag.rotate_right(TAG_LEN - in_tag);
        tag[..TAG_LEN - in_tag].copy_from_slice(&slot[len..in_slot]);
        chunks.push(Chunk { number, len, tag });
        if len < CHUNK_LEN {
            break;
        }
    }
    buffer.resize(chunks.iter().map(|chunk| chunk.len).sum());
    Ok(chunks)
}
