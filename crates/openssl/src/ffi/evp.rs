//! What we ask of other providers through the EVP interface.

use std::ffi::{CStr, c_int};
use std::ptr::{self, NonNull};

use super::builtin::Library;
use super::{check, created, sys};
use crate::error::{Error, Result};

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

    /// Whether `name` is one of its digest's names.
    pub(crate) fn uses(&self, name: &CStr) -> bool {
        // SAFETY: The context lives, and holds its digest.
        unsafe { sys::EVP_MD_is_a(sys::EVP_MD_CTX_get0_md(self.0.as_ptr()), name.as_ptr()) == 1 }
    }

    pub(crate) fn update(&mut self, data: &[u8]) -> Result<()> {
        // SAFETY: The context lives, and the buffer is valid.
        check(unsafe { sys::EVP_DigestUpdate(self.0.as_ptr(), data.as_ptr().cast(), data.len()) })
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>> {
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

/// Has the default provider decrypt one data unit.
pub(crate) fn decrypt_xts(
    library: &Library,
    key: &[u8],
    tweak: &[u8; 16],
    data: &mut [u8],
) -> Result<()> {
    let name = match key.len() {
        32 => c"AES-128-XTS",
        64 => c"AES-256-XTS",
        len => return Err(Error::KeyLength(len)),
    };
    let len = c_int::try_from(data.len()).or(Err(Error::DataUnitTooLarge))?;
    let data = data.as_mut_ptr();
    // SAFETY: We own both objects. The key suits the cipher, whose output is as long as its input.
    unsafe {
        let cipher = sys::EVP_CIPHER_fetch(
            library.as_ptr(),
            name.as_ptr(),
            c"provider=default".as_ptr(),
        );
        let cipher = Owned::new(cipher, sys::EVP_CIPHER_free)?;
        let context = Owned::new(sys::EVP_CIPHER_CTX_new(), sys::EVP_CIPHER_CTX_free)?;
        let (key, tweak) = (key.as_ptr(), tweak.as_ptr());
        check(sys::EVP_DecryptInit_ex2(
            context.as_ptr(),
            cipher.as_ptr(),
            key,
            tweak,
            ptr::null(),
        ))?;
        check(sys::EVP_DecryptUpdate(
            context.as_ptr(),
            data,
            &mut 0,
            data,
            len,
        ))
    }
}
