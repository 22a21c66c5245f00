//! The header of a file that is encrypted with a passphrase. `docs/file-format.md` specifies it.

use std::ops::RangeInclusive;

use argon2::{Algorithm, Argon2, Block, Params, Version};
use zeroize::Zeroizing;

const MAGIC: [u8; 8] = *b"vc4crypt";
const VERSION: u32 = 1;
const KEY_LEN: usize = 16;

/// What a file may ask for. Nothing vouches for these costs until they have been paid.
const MEMORY_KIB: RangeInclusive<u32> = 128..=256 * 1024;
const PASSES: RangeInclusive<u32> = 1..=10;
const LANES: RangeInclusive<u32> = 1..=16;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Header {
    memory_kib: u32,
    passes: u32,
    lanes: u32,
    salt: [u8; 16],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum HeaderError {
    #[error("the file has no passphrase header")]
    Absent,
    #[error("the file is damaged: the start of its passphrase header was altered")]
    Magic,
    #[error("the file is cut short: it ends inside its passphrase header")]
    Cut,
    #[error(
        "the passphrase header has version {0}, and only version {VERSION} is known: \
         the file is damaged, or needs a newer {program}",
        program = crate::program_name()
    )]
    Version(u32),
    #[error(
        "the file asks for an Argon2id cost of {value} {unit}, outside the limits of {} to {}: \
         it is damaged, or was made to exhaust this machine",
        limits.start(),
        limits.end()
    )]
    Cost {
        value: u32,
        unit: &'static str,
        limits: RangeInclusive<u32>,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("Argon2id needs {0} KiB of memory, which this machine cannot spare")]
pub(crate) struct OutOfMemory(u32);

impl Header {
    pub(crate) const LEN: usize = 40;

    /// A header with the costs that RFC 9106, section 4, recommends where memory is scarce.
    pub(crate) fn new(salt: [u8; 16]) -> Self {
        Self {
            memory_kib: 64 * 1024,
            passes: 3,
            lanes: 4,
            salt,
        }
    }

    /// Reads the header from the first bytes of a file.
    pub(crate) fn parse(start: &[u8]) -> Result<Self, HeaderError> {
        let Some(mut rest) = start.strip_prefix(&MAGIC) else {
            // Random bytes come this close once in 10^13 files.
            let matching = start.iter().zip(&MAGIC).filter(|(a, b)| a == b).count();
            return Err(match matching {
                1.. if matching == start.len() => HeaderError::Cut,
                6.. => HeaderError::Magic,
                _ => HeaderError::Absent,
            });
        };
        match u32::from_be_bytes(take(&mut rest)?) {
            VERSION => Ok(Self {
                memory_kib: take_cost(&mut rest, "KiB", MEMORY_KIB)?,
                passes: take_cost(&mut rest, "passes", PASSES)?,
                lanes: take_cost(&mut rest, "lanes", LANES)?,
                salt: take(&mut rest)?,
            }),
            other => Err(HeaderError::Version(other)),
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let numbers = [VERSION, self.memory_kib, self.passes, self.lanes].map(u32::to_be_bytes);
        [&MAGIC, numbers.as_flattened(), &self.salt].concat()
    }

    /// Stretches a passphrase into a Cobblestone-128 key.
    pub(crate) fn stretch(&self, passphrase: &str) -> Result<Zeroizing<Vec<u8>>, OutOfMemory> {
        let params = Params::new(self.memory_kib, self.passes, self.lanes, Some(KEY_LEN))
            .expect("Argon2 accepts all costs within our limits");

        // The key can be recomputed from this memory, and argon2 would not wipe its own.
        let mut memory = Zeroizing::new(Vec::new());
        memory
            .try_reserve_exact(params.block_count())
            .map_err(|_| OutOfMemory(self.memory_kib))?;
        memory.resize(params.block_count(), Block::default());

        let mut key = Zeroizing::new(vec![0; KEY_LEN]);
        Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
            .hash_password_into_with_memory(
                passphrase.as_bytes(),
                &self.salt,
                &mut key,
                &mut *memory,
            )
            .expect("the passphrase, salt, key and memory have valid lengths");
        Ok(key)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], HeaderError> {
    let (field, rest) = bytes.split_first_chunk().ok_or(HeaderError::Cut)?;
    *bytes = rest;
    Ok(*field)
}

fn take_cost(
    bytes: &mut &[u8],
    unit: &'static str,
    limits: RangeInclusive<u32>,
) -> Result<u32, HeaderError> {
    let value = u32::from_be_bytes(take(bytes)?);
    if limits.contains(&value) {
        Ok(value)
    } else {
        Err(HeaderError::Cost {
            value,
            unit,
            limits,
        })
    }
}
