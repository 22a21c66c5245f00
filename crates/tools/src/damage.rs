//! Finds out what happened to a file that fails authentication.
//!
//! A bad tag does not say why it is bad. But a chunk that verifies under a neighbour's number has
//! moved, and one that verifies without its last bytes had them appended. These trials only choose
//! the message: what they decrypt is wiped.

use crate::chunked::{CHUNK_LEN, SEALED_LEN};
use crate::cipher::{Chunk, Cipher, TAG_LEN};
use crate::failure::{Failure, Result};
use crate::report::counted;

/// How far a chunk may have moved, and how many bytes may have been appended, for the trials to
/// notice.
const MAX_MOVE: u64 = 16;
const MAX_APPENDED: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Damage {
    /// The final, short chunk is missing.
    Cut,
    Extended {
        extra: usize,
    },
    Moved {
        from: u64,
    },
    /// A chunk is bad, and the next one is good.
    Altered,
    BadFinalChunk,
    Unknown,
}

impl Damage {
    /// `sealed` is chunk `number` as the file holds it.
    pub(crate) fn of(
        cipher: &Cipher,
        number: u64,
        sealed: &[u8],
        next_is_authentic: bool,
    ) -> Result<Self> {
        let len = sealed.len();
        let moves = (number.saturating_sub(MAX_MOVE)..=number + MAX_MOVE)
            .map(|from| (Self::Moved { from }, from, len));
        let extensions = (1..=MAX_APPENDED.min(len - TAG_LEN))
            .map(|extra| (Self::Extended { extra }, number, len - extra));
        let moves = moves.filter(|&(_, from, _)| from != number);
        let trials = Vec::from_iter(moves.chain(extensions));

        let mut buffer = cipher.buffer(trials.iter().map(|&(.., len)| len - TAG_LEN).sum());
        let (mut chunks, mut filled) = (Vec::new(), 0);
        for &(_, number, len) in &trials {
            let (data, &tag) = (sealed[..len].split_last_chunk()).expect("a trial keeps a tag");
            let len = data.len();
            buffer[filled..][..len].copy_from_slice(data);
            filled += len;
            chunks.push(Chunk { number, len, tag });
        }
        let authentic = cipher.open(&mut buffer, &chunks)?;
        Ok(match authentic.iter().position(|&verifies| verifies) {
            Some(index) => trials[index].0,
            None if next_is_authentic => Self::Altered,
            None if len < SEALED_LEN => Self::BadFinalChunk,
            None => Self::Unknown,
        })
    }

    /// The failure for this damage, found at chunk `number`.
    pub(crate) fn at(self, number: u64, has_read_from_start: bool) -> Failure {
        let cause = match self {
            Self::Cut => "the file is cut short: its final chunk is missing".to_owned(),
            Self::Extended { extra } => format!(
                "the file was extended: it has {} after its end",
                counted(extra as u64, "extra byte", "extra bytes")
            ),
            Self::Moved { from } => format!(
                "the file's chunks were reordered, dropped or repeated: \
                 chunk {from} stands where chunk {number} belongs"
            ),
            Self::Altered => format!("the file is damaged: chunk {number} was altered or replaced"),
            Self::BadFinalChunk => format!(
                "the file is damaged: it was cut short, extended or altered in chunk {number}, \
                 its last"
            ),
            Self::Unknown => format!(
                "the file is damaged: it was altered, reordered or extended at chunk {number}"
            ),
        };
        let mut failure = Failure::rejected(cause);
        if has_read_from_start && number > 0 {
            failure = failure.with_note(format_args!(
                "the secret is right, and the first {} of the contents are intact",
                counted(number * CHUNK_LEN as u64, "byte", "bytes")
            ));
        }
        failure.with_note("--salvage keeps every chunk that is intact")
    }
}
