//! Hashing, which other providers do for us through the EVP interface.

use std::ffi::CStr;
use std::ptr::{self, NonNull};

use super::builtin::Library;
use super::{check, created, sys};
use crate::error::Result;

/// An object of OpenSSL's, and the function that frees it.
struct Owned<T>(NonNull<T>, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    /// # Safety
    /// `object` is null, or ours to pass to `free`.
    unsafe fn new(object: *mut T, free: unsafe extern "C" fn(*mut T)) -> Result<Self> {
        Ok(Self(created(object)?, free))
    }

    fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: As promised to `new`.
        unsafe { self.1(self.as_ptr()) }
    }
}

/// A hash function.
pub(crate) struct Digest(Owned<sys::EVP_MD>);

impl Digest {
    pub(crate) fn fetch(library: &Library, name: &CStr) -> Result<Self> {
        // SAFETY: The library context lives, and we own what is fetched.
        unsafe {
            let digest = sys::EVP_MD_fetch(library.as_ptr(), name.as_ptr(), ptr::null());
            Owned::new(digest, sys::EVP_MD_free).map(Self)
        }
    }

    /// Whether `name` is one of its names.
    pub(crate) fn is(&self, name: &CStr) -> bool {
        // SAFETY: The digest lives.
        unsafe { sys::EVP_MD_is_a(self.0.as_ptr(), name.as_ptr()) == 1 }
    }
}

/// A message being hashed.
pub(crate) struct Hasher(Owned<sys::EVP_MD_CTX>);

impl Hasher {
    pub(crate) fn new(digest: &Digest) -> Result<Self> {
        let hasher = Self::empty()?;
        // SAFETY: Both live, and the context takes its own reference to the digest.
        check(unsafe {
            sys::EVP_DigestInit_ex2(hasher.0.as_ptr(), digest.0.as_ptr(), ptr::null())
        })?;
        Ok(hasher)
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        let copy = Self::empty()?;
        // SAFETY: Both contexts live.
        check(unsafe { sys::EVP_MD_CTX_copy_ex(copy.0.as_ptr(), self.0.as_ptr()) })?;
        Ok(copy)
    }

    pub(super) fn as_ptr(&self) -> *mut sys::EVP_MD_CTX {
        self.0.as_ptr()
    }

    pub(crate) fn update(&mut self, data: &[u8]) -> Result<()> {
        // SAFETY: The context lives, and the buffer is valid.
        check(unsafe { sys::EVP_DigestUpdate(self.0.as_ptr(), data.as_ptr().cast(), data.len()) })
    }

    pub(crate) fn finish(&mut self) -> Result<Vec<u8>> {
        let (mut hash, mut len) = (vec![0; sys::EVP_MAX_MD_SIZE], 0);
        // SAFETY: The context lives, and no digest is longer than the buffer.
        check(unsafe { sys::EVP_DigestFinal_ex(self.0.as_ptr(), hash.as_mut_ptr(), &mut len) })?;
        hash.truncate(len as usize);
        Ok(hash)
    }

    fn empty() -> Result<Self> {
        // SAFETY: We own the new context.
        unsafe { Owned::new(sys::EVP_MD_CTX_new(), sys::EVP_MD_CTX_free) }.map(Self)
    }
}
