//! The input and output of one call, which C allows to overlap.

use std::marker::PhantomData;
use std::ops::Range;
use std::{ptr, slice};

use vc4_crypto::cipher::InOutBuf;
use zeroize::Zeroize;

use super::bytes;
use crate::error::{Error, Result};

/// By padding.
const MOST_ADDED: usize = 256;

/// Every way to write consumes this or borrows it mutably, so no view of the input outlives a change to it.
pub(crate) struct Buffers<'a> {
    input: *const u8,
    len: usize,
    output: *mut u8,
    /// OpenSSL states one for associated data too, which has no output.
    capacity: usize,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> Buffers<'a> {
    /// # Safety
    /// Each pointer is null or valid for its length, and nothing else uses that memory meanwhile.
    pub(super) unsafe fn new(
        input: *const u8,
        len: usize,
        output: *mut u8,
        capacity: usize,
    ) -> Self {
        Self {
            input,
            len: if input.is_null() { 0 } else { len },
            output,
            capacity,
            memory: PhantomData,
        }
    }

    pub(crate) fn apart(input: &'a [u8], output: &'a mut [u8]) -> Self {
        // SAFETY: Both are borrowed for as long.
        unsafe {
            Self::new(
                input.as_ptr(),
                input.len(),
                output.as_mut_ptr(),
                output.len(),
            )
        }
    }

    pub(crate) fn in_place(data: &'a mut [u8]) -> Self {
        InOutBuf::from(data).into()
    }

    pub(crate) fn without_output(input: &'a [u8]) -> Self {
        // SAFETY: It is borrowed for as long.
        unsafe { Self::new(input.as_ptr(), input.len(), ptr::null_mut(), input.len()) }
    }

    /// Calls `work` with buffers of the same shape, which hold zeros.
    pub(crate) fn with_blank<T>(&self, work: impl FnOnce(&mut Buffers<'_>) -> T) -> T {
        let capacity = self.capacity.min(self.len + MOST_ADDED);
        let mut memory = vec![0; capacity.max(self.len) + self.len + 1];
        let start = memory.as_mut_ptr();
        let offset = if self.is_in_place() {
            0
        } else {
            memory.len() - self.len
        };
        let like = |given: bool, blank| if given { blank } else { ptr::null_mut() };
        let input = like(self.has_input(), start.wrapping_add(offset));
        // SAFETY: Both lie in `memory`, which outlives the call.
        work(&mut unsafe {
            Buffers::new(input, self.len, like(self.has_output(), start), capacity)
        })
    }

    #[inline]
    pub(crate) fn input(&self) -> &[u8] {
        // SAFETY: It is valid, and cannot be written while `self` is borrowed.
        unsafe { bytes(self.input, self.len) }.unwrap_or_default()
    }

    pub(crate) fn has_input(&self) -> bool {
        !self.input.is_null()
    }

    pub(crate) fn has_output(&self) -> bool {
        !self.output.is_null()
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Whether there is an output, and it is as long as the input.
    pub(crate) fn has_room(&self) -> bool {
        self.has_output() && self.capacity >= self.len
    }

    /// The start of the output, once a call into OpenSSL has written so many bytes of it.
    #[inline]
    pub(crate) fn written(&self, len: usize) -> &[u8] {
        // SAFETY: It is valid, and cannot be written while `self` is borrowed.
        unsafe { bytes(self.output, len.min(self.capacity)) }.unwrap_or_default()
    }

    pub(crate) fn is_in_place(&self) -> bool {
        ptr::eq(self.input, self.output)
    }

    /// The same output with another input.
    pub(crate) fn with_input(self, input: &'a [u8]) -> Self {
        Self {
            input: input.as_ptr(),
            len: input.len(),
            ..self
        }
    }

    /// Puts `data` in the output, and returns its length.
    pub(crate) fn write(self, data: &[u8]) -> Result<usize> {
        self.split(data.len(), 0..0)?.0.copy_from_slice(data);
        Ok(data.len())
    }

    /// The whole input, paired with as much output.
    pub(crate) fn paired(self) -> Result<InOutBuf<'a, 'a, u8>> {
        let all = 0..self.len;
        Ok(self.split(0, all)?.1)
    }

    /// The first `lead` bytes of the output, and a part of the input paired with the output that
    /// follows them.
    pub(crate) fn split(
        self,
        lead: usize,
        part: Range<usize>,
    ) -> Result<(&'a mut [u8], InOutBuf<'a, 'a, u8>)> {
        let len = part.len();
        let mut from = self.input()[part].as_ptr();
        let start = self.reserve(lead + len)?;
        // SAFETY: Both ranges are in bounds. If they overlap, the input is first moved to its
        // place in the output, so that the halves of the pair are the same or apart.
        unsafe {
            let to = start.add(lead);
            if from < to.add(len) && start.cast_const() < from.add(len) {
                if !ptr::eq(from, to) {
                    ptr::copy(from, to, len);
                }
                from = to;
            }
            start.write_bytes(0, lead);
            let lead = slice::from_raw_parts_mut(start, lead);
            Ok((lead, InOutBuf::from_raw(from, to, len)))
        }
    }

    /// Lets `change` work in the output, on the input followed by `extra` zero bytes. If it fails,
    /// no copy of the input is left there.
    pub(crate) fn in_output<T>(
        self,
        extra: usize,
        change: impl FnOnce(&mut [u8]) -> Result<T>,
    ) -> Result<T> {
        let start = self.reserve(self.len + extra)?;
        // SAFETY: The output is large enough, and the input is not read after this.
        let data = unsafe {
            if !self.is_in_place() {
                ptr::copy(self.input().as_ptr(), start, self.len);
            }
            start.add(self.len).write_bytes(0, extra);
            slice::from_raw_parts_mut(start, self.len + extra)
        };
        let outcome = change(data);
        if outcome.is_err() && !self.is_in_place() {
            data.zeroize();
        }
        outcome
    }

    /// The arguments for a C function: output, capacity, input and length.
    pub(super) fn as_raw(&mut self) -> (*mut u8, usize, *const u8, usize) {
        (self.output, self.capacity, self.input, self.len)
    }

    /// The start of the output, never null, if it has room for `needed` bytes.
    fn reserve(&self, needed: usize) -> Result<*mut u8> {
        match if self.has_output() { self.capacity } else { 0 } {
            capacity if capacity < needed => Err(Error::OutputTooSmall { needed, capacity }),
            0 => Ok(ptr::dangling_mut()),
            _ => Ok(self.output),
        }
    }
}

impl<'a> From<InOutBuf<'a, 'a, u8>> for Buffers<'a> {
    fn from(data: InOutBuf<'a, 'a, u8>) -> Self {
        let len = data.len();
        let (input, output) = data.into_raw();
        // SAFETY: Both halves are borrowed for as long.
        unsafe { Self::new(input, len, output, len) }
    }
}
