//! From the user's secret to a file's cipher, by way of the bytes before its first chunk.

use std::io::Read;

use vc4_crypto::Device;
use zeroize::Zeroizing;

use crate::args::Files;
use crate::cipher::{COMMITMENT_LEN, Cipher, FileKeys, SALT_LEN};
use crate::failure::{Failure, Result};
use crate::header::{Header, HeaderError};
use crate::input::{Input, read_fully};
use crate::secret::{Key, Malformed, Passphrase};
use crate::signals::Guarded;
use crate::{report, terminal};

/// The salt and the key commitment.
const PREAMBLE_LEN: usize = SALT_LEN + COMMITMENT_LEN;
const MAX_SECRET_FILE: usize = 4096;

/// How the files of other tools begin.
const FOREIGN: [(&str, &str); 4] = [
    ("age-encryption.org/", "age"),
    ("-----BEGIN AGE ", "age"),
    ("Salted__", "openssl enc"),
    ("-----BEGIN PGP ", "gpg"),
];

pub(crate) enum Secret {
    Key(Key),
    /// `None` until the user has been asked.
    Passphrase(Option<Passphrase>),
}

impl Secret {
    /// The secret that the options name, and the file that it came from.
    pub(crate) fn load(files: &Files, input: &Input) -> Result<(Self, Option<Input>)> {
        type Parser = fn(&[u8]) -> Result<Secret, Malformed>;
        let (path, role, parse): (_, _, Parser) = match (&files.key_file, &files.passphrase_file) {
            (Some(path), _) => (path, "the key file", |text| {
                Key::from_file(text).map(Self::Key)
            }),
            (_, Some(path)) => (path, "the passphrase file", |text| {
                Ok(Self::Passphrase(Some(Passphrase::from_file(text)?)))
            }),
            (None, None) => return Ok((Self::Passphrase(None), None)),
        };

        let mut file = Input::open_as(role, Some(path))?;

        if file.is_same_file(input.metadata()) {
            return Err(Failure::misuse(format!("{file} is also the input")));
        }
        let mut contents = Zeroizing::new([0; MAX_SECRET_FILE + 1]);
        let len = read_fully(&mut file, &mut *contents)?;
        if len > MAX_SECRET_FILE {
            return Err(Failure::misuse(format!(
                "{file} has more than {MAX_SECRET_FILE} bytes; is it the right file?"
            )));
        }
        let secret =
            parse(&contents[..len]).map_err(|why| Failure::misuse(format!("{file} {why}")))?;
        Ok((secret, Some(file)))
    }

    /// The cipher of a new file, and the bytes that go before its chunks.
    pub(crate) fn begin_file(self, device: &Guarded<Device>) -> Result<(Guarded<Cipher>, Vec<u8>)> {
        let (key, context) = match self {
            Self::Key(key) => (key, Vec::new()),
            Self::Passphrase(given) => {
                let passphrase = given.map_or_else(terminal::ask_new_passphrase, Ok)?;
                if let Some(remark) = about_invisible(&passphrase) {
                    report::say(format_args!(
                        "warning: {remark}; typing what you see will not open this file"
                    ));
                }
                let header = Header::new(random()?);
                (stretch(&header, &passphrase)?, header.to_bytes())
            }
        };
        let salt = random()?;
        let keys = FileKeys::derive(&key, &salt, &context);
        let cipher = device.derive(|device| keys.cipher(device))?;
        Ok((cipher, [&context, &salt[..], keys.commitment()].concat()))
    }

    /// Reads up to the first chunk, and gives the cipher if the secret is the right one.
    pub(crate) fn open_file(
        self,
        device: &Guarded<Device>,
        input: &mut impl Read,
    ) -> Result<Guarded<Cipher>> {
        let keys = match self {
            Self::Key(key) => open_with_key(&key, input)?,
            Self::Passphrase(given) => open_with_passphrase(given, input)?,
        };
        device.derive(|device| keys.cipher(device))
    }
}

fn open_with_key(key: &Key, input: &mut impl Read) -> Result<FileKeys> {
    let start = read_start(input, PREAMBLE_LEN)?;
    if let Some(keys) = committed_keys(key, &start, &[]) {
        return Ok(keys);
    }
    reject_foreign(&start)?;
    Err(if Header::parse(&start) != Err(HeaderError::Absent) {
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
            let message = "the file was not encrypted with a passphrase; \
                           if it was with a key file, name that with --key-file";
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
