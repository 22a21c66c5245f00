//! The header of a file that is encrypted to public keys. `docs/file-format.md` specifies it.

use std::io::{self, ErrorKind, Read};
use std::ops::RangeInclusive;

use sha2::{Digest, Sha256};

pub(crate) const MAGIC: [u8; 8] = *b"vc4-oaep";
const VERSION: u32 = 1;

pub(crate) const RECIPIENTS: RangeInclusive<u32> = 1..=64;
/// For keys of 2048 to 16,384 bits.
const WRAPPED_LEN: RangeInclusive<u32> = 256..=2048;

pub(crate) type Fingerprint = [u8; 32];

/// The file key, wrapped for one recipient.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) recipient: Fingerprint,
    pub(crate) wrapped: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Envelope {
    pub(crate) entries: Vec<Entry>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum EnvelopeError {
    #[error("the file is cut short: it ends inside its list of recipients")]
    Cut,
    #[error(
        "the recipient header has version {0}, and only version {VERSION} is known: \
         the file is damaged, or needs a newer {program}",
        program = crate::program_name()
    )]
    Version(u32),
    #[error(
        "the file is damaged: its header claims {value} {unit}, outside the limits of {} to {}",
        limits.start(),
        limits.end()
    )]
    Limit {
        value: u32,
        unit: &'static str,
        limits: RangeInclusive<u32>,
    },
    #[error(transparent)]
    Unreadable(io::Error),
}

impl Envelope {
    /// Reads the header from after its magic, and nothing beyond it.
    pub(crate) fn read(input: &mut impl Read) -> Result<Self, EnvelopeError> {
        let version = u32::from_be_bytes(take(input, [0; 4])?);
        if version != VERSION {
            return Err(EnvelopeError::Version(version));
        }
        let count = take_size(input, "recipients", RECIPIENTS)?;
        let entries = (0..count).map(|_| {
            let recipient = take(input, Fingerprint::default())?;
            let len = take_size(input, "bytes of wrapped key", WRAPPED_LEN)?;
            let wrapped = take(input, vec![0; len])?;
            Ok(Entry { recipient, wrapped })
        });
        let entries = entries.collect::<Result<_, _>>()?;
        Ok(Self { entries })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let size = |len: usize| (len as u32).to_be_bytes();
        let count = size(self.entries.len());
        let mut bytes = [&MAGIC[..], &VERSION.to_be_bytes(), &count].concat();
        for Entry { recipient, wrapped } in &self.entries {
            bytes.extend([&recipient[..], &size(wrapped.len()), wrapped].concat());
        }
        bytes
    }

    /// What binds the message to this header. It is a digest since some HKDFs take little context.
    pub(crate) fn context(&self) -> Vec<u8> {
        Sha256::digest(self.to_bytes()).to_vec()
    }
}

fn take<B: AsMut<[u8]>>(input: &mut impl Read, mut field: B) -> Result<B, EnvelopeError> {
    match input.read_exact(field.as_mut()) {
        Ok(()) => Ok(field),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(EnvelopeError::Cut),
        Err(error) => Err(EnvelopeError::Unreadable(error)),
    }
}

fn take_size(
    input: &mut impl Read,
    unit: &'static str,
    limits: RangeInclusive<u32>,
) -> Result<usize, EnvelopeError> {
    match u32::from_be_bytes(take(input, [0; 4])?) {
        value if limits.contains(&value) => Ok(value as usize),
        value => Err(EnvelopeError::Limit {
            value,
            unit,
            limits,
        }),
    }
}
