//! From the user's secret to a file's keys, by way of the bytes before its first chunk.

use std::io::Read;

use crate::access::Access;
use crate::cipher::{COMMITMENT_LEN, FileKeys, SALT_LEN};
use crate::envelope::{self, Envelope, EnvelopeError};
use crate::failure::{Failure, Result};
use crate::header::{Header, HeaderError};
use crate::input::read_fully;
use crate::recipients::{Identity, Recipient, wrap_new_key};
use crate::secret::{Key, Passphrase};
use crate::{report, terminal};

/// The salt and the key commitment.
const PREAMBLE_LEN: usize = SALT_LEN + COMMITMENT_LEN;

const NEEDS_IDENTITY: &str =
    "the file was encrypted to a public key; name the private key with --identity";

/// How the files of other tools begin.
const FOREIGN: [(&str, &str); 4] = [
    ("age-encryption.org/", "age"),
    ("-----BEGIN AGE ", "age"),
    ("Salted__", "openssl enc"),
    ("-----BEGIN PGP ", "gpg"),
];

/// The keys of a new file, and the bytes that go before its chunks.
pub(crate) fn begin_file(access: Access<Vec<Recipient>>) -> Result<(FileKeys, Vec<u8>)> {
    let (key, header, context) = match access {
        Access::Key(key) => (key, Vec::new(), Vec::new()),
        Access::Passphrase(given) => {
            let passphrase = given.map_or_else(terminal::ask_new_passphrase, Ok)?;
            if let Some(remark) = about_invisible(&passphrase) {
                report::say(format_args!(
                    "warning: {remark}; typing what you see will not open this file"
                ));
            }
            let header = Header::new(random()?);
            let key = stretch(&header, &passphrase)?;
            (key, header.to_bytes(), header.to_bytes())
        }
        Access::Rsa(recipients) => {
            let (key, envelope) = wrap_new_key(&recipients)?;
            (key, envelope.to_bytes(), envelope.context())
        }
    };
    let salt = random()?;
    let keys = FileKeys::derive(&key, &salt, &context);
    let start = [&header, &salt[..], keys.commitment()].concat();
    Ok((keys, start))
}

/// Reads up to the first chunk, and gives the file's keys if the secret is the right one.
pub(crate) fn open_file(access: Access<Identity>, input: &mut impl Read) -> Result<FileKeys> {
    match access {
        Access::Key(key) => open_with_key(&key, input),
        Access::Passphrase(given) => open_with_passphrase(given, input),
        Access::Rsa(identity) => open_with_identity(&identity, input),
    }
}

fn open_with_key(key: &Key, input: &mut impl Read) -> Result<FileKeys> {
    let start = read_start(input, PREAMBLE_LEN)?;
    if let Some(keys) = committed_keys(key, &start, &[]) {
        return Ok(keys);
    }
    reject_foreign(&start)?;
    Err(if start.starts_with(&envelope::MAGIC) {
        Failure::rejected(NEEDS_IDENTITY)
    } else if Header::parse(&start) != Err(HeaderError::Absent) {
        Failure::rejected(
            "the file was encrypted with a passphrase, not a key file; \
             leave out --key-file to be asked for it, or use --passphrase-file",
        )
    } else if start.len() < PREAMBLE_LEN {
        too_short(&start)
    } else {
        Failure::rejected(format!(
            "wrong key; or else the file is not encrypted, \
             or its first {PREAMBLE_LEN} bytes are damaged"
        ))
    })
}

fn open_with_passphrase(given: Option<Passphrase>, input: &mut impl Read) -> Result<FileKeys> {
    let start = read_start(input, Header::LEN + PREAMBLE_LEN)?;
    reject_foreign(&start)?;
    let header = Header::parse(&start).map_err(|error| match error {
        HeaderError::Absent if start.len() < PREAMBLE_LEN => too_short(&start),
        HeaderError::Absent => {
            let message = if start.starts_with(&envelope::MAGIC) {
                NEEDS_IDENTITY
            } else {
                "the file was not encrypted with a passphrase; \
                 if it was with a key file, name that with --key-file"
            };
            match given {
                Some(_) => Failure::rejected(message),
                None => Failure::misuse(message),
            }
        }
        _ => Failure::rejected(error),
    })?;
    let (context, preamble) = start.split_at(Header::LEN);
    if preamble.len() < PREAMBLE_LEN {
        return Err(too_short(&start));
    }

    let passphrase = given.map_or_else(terminal::ask_passphrase, Ok)?;
    committed_keys(&stretch(&header, &passphrase)?, preamble, context).ok_or_else(|| {
        let failure = Failure::rejected(format!(
            "wrong passphrase; or else the file's first {} bytes are damaged",
            start.len()
        ));
        match about_invisible(&passphrase) {
            Some(remark) => failure.with_note(remark),
            None => failure,
        }
    })
}

fn open_with_identity(identity: &Identity, input: &mut impl Read) -> Result<FileKeys> {
    let mut start = read_start(input, envelope::MAGIC.len())?;
    if start != envelope::MAGIC {
        start.extend(read_start(input, PREAMBLE_LEN)?);
        reject_foreign(&start)?;
        return Err(match Header::parse(&start) {
            _ if start.len() < PREAMBLE_LEN => too_short(&start),
            Err(HeaderError::Absent) => Failure::rejected(
                "the file was not encrypted to a public key, or its start is damaged; \
                 if it was with a key file, name that with --key-file",
            ),
            _ => Failure::rejected(
                "the file was encrypted with a passphrase, not to a public key; \
                 leave out --identity to be asked for it, or use --passphrase-file",
            ),
        });
    }
    let envelope = Envelope::read(input).map_err(|error| match error {
        EnvelopeError::Unreadable(error) => error.into(),
        _ => Failure::rejected(error),
    })?;
    let preamble = read_start(input, PREAMBLE_LEN)?;
    if preamble.len() < PREAMBLE_LEN {
        return Err(too_short(&start));
    }
    // Bad padding and a bad commitment get the same message.
    let key = identity.unwrap_key(&envelope)?;
    let keys = key.and_then(|key| committed_keys(&key, &preamble, &envelope.context()));
    keys.ok_or_else(|| {
        Failure::rejected(
            "the file is damaged: it is for this identity, but its header was altered",
        )
    })
}

fn about_invisible(passphrase: &Passphrase) -> Option<String> {
    let position = passphrase.first_invisible()?;
    Some(format!(
        "the passphrase has an invisible character at position {position}"
    ))
}

/// The file's keys, if the preamble commits to this key and context.
fn committed_keys(key: &Key, preamble: &[u8], context: &[u8]) -> Option<FileKeys> {
    let (salt, commitment) = preamble.split_first_chunk()?;
    Some(FileKeys::derive(key, salt, context)).filter(|keys| keys.has_commitment(commitment))
}

fn stretch(header: &Header, passphrase: &Passphrase) -> Result<Key> {
    let bytes = header.stretch(passphrase.as_str());
    bytes.map(Key::new).map_err(Failure::system)
}

fn read_start(input: &mut impl Read, limit: usize) -> Result<Vec<u8>> {
    let mut start = vec![0; limit];
    let len = read_fully(input, &mut start)?;
    start.truncate(len);
    Ok(start)
}

fn reject_foreign(start: &[u8]) -> Result<()> {
    match FOREIGN
        .iter()
        .find(|(magic, _)| start.starts_with(magic.as_bytes()))
    {
        Some((_, tool)) => Err(Failure::rejected(format!(
            "the file was encrypted by `{tool}`; decrypt it with that"
        ))),
        None => Ok(()),
    }
}

fn too_short(start: &[u8]) -> Failure {
    Failure::rejected(match start {
        [] => "the file is empty: it is cut short, or not encrypted",
        _ => "the file ends before its first chunk: it is cut short, or not encrypted",
    })
}

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}
