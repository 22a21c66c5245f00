//! Property messages of one tag: `size, 0, tag, value bytes, code, values.., 0`.

const SUCCESS: u32 = 0x8000_0000;
const ANSWERED: u32 = 0x8000_0000;
const HEADER_WORDS: usize = 5;

/// Why a reply holds no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    /// The firmware does not know the tag, and left the request in place.
    Skipped,
    Garbled,
}

/// A request whose value area fits both `arguments` and a reply of `reply_words`.
pub(super) fn request(tag: u32, arguments: &[u32], reply_words: usize) -> Vec<u32> {
    let values = arguments.len().max(reply_words);
    let words = HEADER_WORDS + values + 1;
    // Linux sends 0 as the code, and GPU_FFT the request's size. Only the latter uses our tags.
    let code = size_of_val(arguments) as u32;
    let mut message = vec![4 * words as u32, 0, tag, 4 * values as u32, code];
    message.extend(arguments);
    message.resize(words, 0);
    message
}

/// The first `N` words of the answer to `tag`.
pub(super) fn reply<const N: usize>(tag: u32, message: &[u32]) -> Result<[u32; N], Flaw> {
    let [size, status, echoed_tag, area, code, values @ .., end] = message else {
        return Err(Flaw::Garbled);
    };
    let framed = *size as usize == size_of_val(message) && *area as usize == size_of_val(values);
    if !framed || *status != SUCCESS || *echoed_tag != tag || *end != 0 {
        return Err(Flaw::Garbled);
    }
    if code & ANSWERED == 0 {
        return Err(Flaw::Skipped);
    }
    // A longer answer is cut to the area, which later firmware is allowed to do.
    let answered_words = (code & !ANSWERED) as usize / 4;
    values
        .first_chunk()
        .copied()
        .filter(|_| answered_words >= N)
        .ok_or(Flaw::Garbled)
}
