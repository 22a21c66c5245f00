//! Text files as editors save them. The library and the command each compile this module.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The limit for all files of a program together.
pub(crate) const MAX_BYTES: usize = 16 << 20;

/// Reads a file, if it has no more than the `allowance` that is left of [`MAX_BYTES`].
pub(crate) fn read(path: &Path, allowance: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(allowance as u64 + 1);
    if file.read_to_end(&mut bytes)? > allowance {
        let message = format!("the input exceeds {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}

/// The lines, whether they end in LF, CRLF or CR, without a byte-order mark.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    text.lines().flat_map(|line| line.split('\r'))
}
