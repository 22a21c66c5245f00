//! Keys and passphrases, from files as people save them. No error repeats any part of a secret.

use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

/// Why some text is no key or passphrase. Each message continues a sentence about that text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Malformed {
    #[error("is empty")]
    Empty,
    #[error("is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8 text")]
    Encoding,
    #[error(
        "has NUL bytes; if it is UTF-32, or UTF-16 without a byte-order mark, save it as UTF-8"
    )]
    Nul,
    #[error("has {0} lines of text; keep only the line with the secret")]
    Lines(usize),
    #[error("is in PEM; an RSA key goes with --recipient or --identity")]
    Pem,
    #[error(
        "is not a key: character {0} is no hex digit; \
         for a passphrase, use --passphrase-file"
    )]
    NotHex(usize),
    #[error("has {0} hex digits, but a key has 32 or 64")]
    KeyLength(usize),
    #[error("begins or ends with white space, which may or may not be meant; remove it")]
    OuterSpace,
    #[error("has a tab or an invisible character at position {0}; remove it")]
    Invisible(usize),
}

/// The input key of Cobblestone-128 or -256: 16 or 32 bytes.
pub(crate) struct Key(Zeroizing<Vec<u8>>);

impl Key {
    pub(crate) fn new(bytes: Zeroizing<Vec<u8>>) -> Self {
        assert!(matches!(bytes.len(), 16 | 32));
        Self(bytes)
    }

    pub(crate) fn generate(len: usize) -> Result<Self, getrandom::Error> {
        let mut bytes = Zeroizing::new(vec![0; len]);
        getrandom::fill(&mut bytes)?;
        Ok(Self::new(bytes))
    }

    /// Every hex digit takes the same path through this.
    pub(crate) fn from_file(contents: &[u8]) -> Result<Self, Malformed> {
        let text = decode(contents)?;
        let digits = only_line(&text)?.trim();
        let mut bytes = Zeroizing::new(vec![0; digits.len() / 2]);
        let is_hex = base16ct::mixed::decode(digits, &mut bytes).is_ok();
        if is_hex && matches!(digits.len(), 32 | 64) {
            return Ok(Self::new(bytes));
        }
        Err(match digits.chars().position(|c| !c.is_ascii_hexdigit()) {
            Some(index) => Malformed::NotHex(index + 1),
            None => Malformed::KeyLength(digits.len()),
        })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The contents of a key file.
    pub(crate) fn to_line(&self) -> Zeroizing<Vec<u8>> {
        let mut line = Zeroizing::new(vec![b'\n'; 2 * self.0.len() + 1]);
        base16ct::lower::encode(&self.0, &mut line).expect("the line has room");
        line
    }
}

pub(crate) struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// Keyboards and systems spell the same text differently, so all spaces become U+0020 and
    /// accents are composed.
    pub(crate) fn new(text: &str) -> Result<Self, Malformed> {
        let is_refused = |c: char| c.is_control() || "\u{200b}\u{2060}\u{feff}".contains(c);
        if text.is_empty() {
            return Err(Malformed::Empty);
        } else if text.trim().len() != text.len() {
            return Err(Malformed::OuterSpace);
        } else if let Some(index) = text.chars().position(is_refused) {
            return Err(Malformed::Invisible(index + 1));
        }

        let mut normal = string_for(text.as_bytes());
        let spaced = text
            .chars()
            .map(|c| if c.is_whitespace() { ' ' } else { c });
        normal.extend(spaced.nfc());
        Ok(Self(normal))
    }

    pub(crate) fn from_file(contents: &[u8]) -> Result<Self, Malformed> {
        Self::new(only_line(&decode(contents)?)?)
    }

    /// Where the first character is that takes no room on a screen, counting from 1.
    ///
    /// Such a passphrase is accepted, since files have been encrypted with it.
    pub(crate) fn first_invisible(&self) -> Option<usize> {
        let index = self.0.chars().position(shows_nothing)?;
        Some(index + 1)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// Unicode's `Default_Ignorable_Code_Point`, the blank Braille pattern and the annotation marks.
fn shows_nothing(character: char) -> bool {
    matches!(
        u32::from(character),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f
            | 0x200b..=0x200f | 0x202a..=0x202e | 0x2060..=0x206f | 0x2800 | 0x3164
            | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffb | 0x1_bca0..=0x1_bca3
            | 0x1_d173..=0x1_d17a | 0xe_0000..=0xe_0fff
    )
}

/// A string that can take `source` decoded or normalised. One that grew would leave unwiped copies.
fn string_for(source: &[u8]) -> Zeroizing<String> {
    Zeroizing::new(String::with_capacity(3 * source.len()))
}

fn decode(contents: &[u8]) -> Result<Zeroizing<String>, Malformed> {
    let mut text = string_for(contents);
    match contents {
        [0xff, 0xfe, rest @ ..] => push_utf16(&mut text, rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => push_utf16(&mut text, rest, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            text.push_str(str::from_utf8(rest).map_err(|_| Malformed::Encoding)?);
        }
    }
    if text.contains('\0') {
        return Err(Malformed::Nul);
    }
    Ok(text)
}

fn push_utf16(text: &mut String, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<(), Malformed> {
    let (pairs, []) = bytes.as_chunks() else {
        return Err(Malformed::Encoding);
    };
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| Malformed::Encoding)?);
    }
    Ok(())
}

/// The one line that is not blank.
fn only_line(text: &str) -> Result<&str, Malformed> {
    let mut lines = text
        .split(['\n', '\r'])
        .filter(|line| !line.trim().is_empty());
    let first = lines.next().ok_or(Malformed::Empty)?;
    match lines.count() {
        0 => Ok(first),
        _ if text.contains("-----BEGIN ") => Err(Malformed::Pem),
        others => Err(Malformed::Lines(others + 1)),
    }
}
