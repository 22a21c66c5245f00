//! The ciphertext that CBC and CFB carry from one call to the next.

/// No cipher has a longer block.
pub(super) const LONGEST_BLOCK: usize = 16;

/// The last whole block of ciphertext, at first the IV, and any partial block after it.
#[derive(Clone, Copy)]
pub(crate) struct Chain {
    bytes: [u8; 2 * LONGEST_BLOCK],
    block_bytes: usize,
    len: usize,
}

impl Chain {
    pub(super) fn new(iv: &[u8]) -> Self {
        let mut bytes = [0; 2 * LONGEST_BLOCK];
        bytes[..iv.len()].copy_from_slice(iv);
        Self {
            bytes,
            block_bytes: iv.len(),
            len: iv.len(),
        }
    }

    pub(super) fn last_block<B: Default + AsMut<[u8]>>(&self) -> B {
        let mut block = B::default();
        (block.as_mut()).copy_from_slice(&self.bytes[..self.block_bytes]);
        block
    }

    pub(super) fn partial_block(&self) -> &[u8] {
        &self.bytes[self.block_bytes..self.len]
    }

    /// The last whole block and the partial one.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub(super) fn push(&mut self, ciphertext: &[u8]) {
        let len = self.block_bytes + (self.len + ciphertext.len()) % self.block_bytes;
        let new = &ciphertext[ciphertext.len().saturating_sub(len)..];
        let kept = len - new.len();
        self.bytes.copy_within(self.len - kept..self.len, 0);
        self.bytes[kept..len].copy_from_slice(new);
        self.len = len;
    }
}
