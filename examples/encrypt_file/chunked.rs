//! Streams the chunks of <https://c2sp.org/chunked-encryption>, a batch at a time.

use std::io::{Read, Write};

use zeroize::Zeroize;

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

/// Wiped on drop, as a slice: `Zeroizing<Vec<u8>>` would take a store for each byte.
struct BatchBuffer(Vec<u8>);

impl BatchBuffer {
    fn new() -> Self {
        Self(vec![0; BATCH_CHUNKS * SEALED_LEN])
    }
}

impl Drop for BatchBuffer {
    fn drop(&mut self) {
        self.0.as_mut_slice().zeroize();
    }
}

/// Encrypts to the end of the input, and returns the length of the plaintext.
pub(crate) fn encrypt(
    cipher: &Guarded<Cipher>,
    input: &mut impl Read,
    output: &mut impl Write,
) -> Result<u64> {
    let mut storage = BatchBuffer::new();
    let buffer = &mut storage.0[..];
    let mut total = 0;
    loop {
        let first = total / CHUNK_LEN as u64;
        let mut filled = 0;
        for slot in buffer.chunks_mut(SEALED_LEN) {
            let len = read_fully(input, &mut slot[..CHUNK_LEN])?;
            total += len as u64;
            filled += len + TAG_LEN;
            if len < CHUNK_LEN {
                break;
            }
        }

        let batch = &mut buffer[..filled];
        cipher.with(|cipher| cipher.seal(chunks(batch, first)))?;
        output.write_all(batch)?;
        if filled < buffer.len() {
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
    let mut storage = BatchBuffer::new();
    let buffer = &mut storage.0[..];
    let mut total = 0;
    loop {
        let first = total / CHUNK_LEN as u64;
        let filled = read_fully(input, buffer)?;
        let is_last_batch = filled < buffer.len();
        let tail = filled % SEALED_LEN;
        let has_final_chunk = tail >= TAG_LEN;

        let batch = &mut buffer[..if has_final_chunk {
            filled
        } else {
            filled - tail
        }];
        let authentic = cipher.with(|cipher| cipher.open(chunks(batch, first)))?;
        for (index, chunk) in chunks(batch, first).iter().enumerate() {
            if !authentic[index] {
                let next_is_authentic = authentic.get(index + 1) == Some(&true);
                let damage = cipher.with(|cipher| Damage::of(cipher, chunk, next_is_authentic))?;
                return Err(damage.after(total));
            }
            let plaintext = &chunk.bytes[..chunk.bytes.len() - TAG_LEN];
            output.write_all(plaintext)?;
            total += plaintext.len() as u64;
        }

        if has_final_chunk {
            return Ok(total);
        } else if is_last_batch {
            return Err(Damage::Cut.after(total));
        }
    }
}

fn chunks(batch: &mut [u8], first: u64) -> Vec<Chunk<'_>> {
    let numbered = (first..).zip(batch.chunks_mut(SEALED_LEN));
    numbered
        .map(|(number, bytes)| Chunk { number, bytes })
        .collect()
}
