//! A hash function as a value, so that schemes can be chosen at run time.

use std::{any, fmt};

use digest::Digest;
use zeroize::{Zeroize, Zeroizing};

#[derive(Clone, Copy)]
pub(super) struct Hasher {
    name: &'static str,
    len: usize,
    hash_into: fn(&[&[u8]], &mut [u8]),
}

impl Hasher {
    pub(super) fn new<D: Digest>() -> Self {
        Self {
            name: any::type_name::<D>(),
            len: <D as Digest>::output_size(),
            hash_into: |parts, output| {
                let mut state = D::new();
                parts.iter().for_each(|part| state.update(part));
                let mut digest = state.finalize();
                output.copy_from_slice(&digest);
                digest.as_mut_slice().zeroize();
            },
        }
    }

    /// The length of a digest.
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The digest of the concatenated parts.
    pub(super) fn hash(&self, parts: &[&[u8]]) -> Vec<u8> {
        let mut digest = vec![0; self.len];
        (self.hash_into)(parts, &mut digest);
        digest
    }

    /// XORs `data` with MGF1 of `seed` (RFC 8017, B.2.1).
    pub(super) fn mask(&self, seed: &[u8], data: &mut [u8]) {
        let mut mask = Zeroizing::new(vec![0; self.len]);
        for (counter, chunk) in (0u32..).zip(data.chunks_mut(self.len)) {
            (self.hash_into)(&[seed, &counter.to_be_bytes()], &mut mask);
            for (byte, mask) in chunk.iter_mut().zip(mask.iter()) {
                *byte ^= mask;
            }
        }
    }
}

impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
