//! `OSSL_PARAM` arrays: describing them, reading them and answering them.

use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr;

use super::sys::{self, OSSL_PARAM};
use super::{bytes, check};
use crate::error::{Error, Result};

/// `OSSL_PARAM_UNMODIFIED`, which bindgen cannot evaluate.
const UNMODIFIED: usize = usize::MAX;

pub(crate) const END: OSSL_PARAM = OSSL_PARAM {
    key: ptr::null(),
    data_type: 0,
    data: ptr::null_mut(),
    data_size: 0,
    return_size: 0,
};

pub(super) const fn param(name: &CStr, kind: c_uint, data: *mut c_void, size: usize) -> OSSL_PARAM {
    OSSL_PARAM {
        key: name.as_ptr(),
        data_type: kind,
        data,
        data_size: size,
        return_size: UNMODIFIED,
    }
}

/// Describes a number. Integers of any width and sign are accepted for it.
pub(crate) const fn number(name: &'static CStr) -> OSSL_PARAM {
    let kind = sys::OSSL_PARAM_UNSIGNED_INTEGER;
    param(name, kind, ptr::null_mut(), size_of::<usize>())
}

pub(crate) const fn octets(name: &'static CStr) -> OSSL_PARAM {
    param(name, sys::OSSL_PARAM_OCTET_STRING, ptr::null_mut(), 0)
}

pub(crate) const fn borrowed_octets(name: &'static CStr) -> OSSL_PARAM {
    param(name, sys::OSSL_PARAM_OCTET_PTR, ptr::null_mut(), 0)
}

pub(crate) const fn text(name: &'static CStr) -> OSSL_PARAM {
    param(name, sys::OSSL_PARAM_UTF8_PTR, ptr::null_mut(), 0)
}

/// Values that the caller sets.
#[derive(Clone, Copy)]
pub(crate) struct Params<'a>(*const OSSL_PARAM, PhantomData<&'a OSSL_PARAM>);

impl<'a> Params<'a> {
    /// # Safety
    /// `array` is null or a valid parameter array.
    pub(super) unsafe fn new(array: *const OSSL_PARAM) -> Self {
        Self(array, PhantomData)
    }

    pub(super) fn as_ptr(self) -> *const OSSL_PARAM {
        self.0
    }

    pub(crate) fn number(self, name: &'static CStr) -> Result<Option<usize>> {
        let read = |param| {
            let mut value = 0;
            // SAFETY: The parameter is valid.
            let status = unsafe { sys::OSSL_PARAM_get_size_t(param, &mut value) };
            check(status).or(Err(Error::BadParameter(name)))?;
            Ok(value)
        };
        self.find(name).map(|param| read(param)).transpose()
    }

    pub(crate) fn octets(self, name: &'static CStr) -> Result<Option<&'a [u8]>> {
        self.data(name, sys::OSSL_PARAM_OCTET_STRING, None)
    }

    /// The characters of a string, which need not be terminated.
    pub(crate) fn text(self, name: &'static CStr) -> Result<Option<&'a [u8]>> {
        let text = self.data(name, sys::OSSL_PARAM_UTF8_STRING, None)?;
        Ok(text.and_then(|text| text.split(|&byte| byte == 0).next()))
    }

    /// GCM's fixed field, and whether it is the whole IV, which a size of -1 stands for.
    pub(crate) fn fixed_field(self, iv_len: usize) -> Result<Option<(&'a [u8], bool)>> {
        let name = sys::OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED;
        let is_whole = self
            .find(name)
            .is_some_and(|param| param.data_size == usize::MAX);
        let kind = sys::OSSL_PARAM_OCTET_STRING;
        let field = self.data(name, kind, is_whole.then_some(iv_len))?;
        Ok(field.map(|field| (field, is_whole)))
    }

    fn data(
        self,
        name: &'static CStr,
        kind: c_uint,
        len: Option<usize>,
    ) -> Result<Option<&'a [u8]>> {
        let read = |param: &OSSL_PARAM| {
            let len = len.unwrap_or(param.data_size);
            let is_usable = param.data_type == kind && isize::try_from(len).is_ok();
            // SAFETY: A string parameter points to that many bytes.
            let data = is_usable.then(|| unsafe { bytes(param.data.cast(), len) });
            data.flatten().ok_or(Error::BadParameter(name))
        };
        self.find(name).map(read).transpose()
    }

    fn find(self, name: &CStr) -> Option<&'a OSSL_PARAM> {
        // SAFETY: The array is null or valid.
        unsafe { sys::OSSL_PARAM_locate_const(self.0, name.as_ptr()).as_ref() }
    }
}

/// Values that the caller asks for. An answer to what it did not ask is ignored.
pub(crate) struct Request<'a>(*mut OSSL_PARAM, PhantomData<&'a mut OSSL_PARAM>);

impl Request<'_> {
    /// # Safety
    /// `array` is null or a valid parameter array, which may be written.
    pub(super) unsafe fn new(array: *mut OSSL_PARAM) -> Self {
        Self(array, PhantomData)
    }

    /// The room for the answer, if the caller asks for `name`.
    pub(crate) fn size(&mut self, name: &CStr) -> Option<usize> {
        self.find(name).map(|param| param.data_size)
    }

    pub(crate) fn number(&mut self, name: &'static CStr, value: usize) -> Result<()> {
        self.count(name, value as u64)
    }

    pub(crate) fn count(&mut self, name: &'static CStr, value: u64) -> Result<()> {
        // SAFETY: The parameter is valid.
        self.answer(name, |param| unsafe {
            sys::OSSL_PARAM_set_uint64(param, value)
        })
    }

    pub(crate) fn text(&mut self, name: &'static CStr, value: &'static CStr) -> Result<()> {
        // SAFETY: The parameter is valid, and the string lives for ever.
        self.answer(name, |param| unsafe {
            sys::OSSL_PARAM_set_utf8_ptr(param, value.as_ptr())
        })
    }

    /// The caller may ask for a pointer instead of a copy, so `value` must be part of the context.
    pub(crate) fn octets(&mut self, name: &'static CStr, value: &[u8]) -> Result<()> {
        self.answer(name, |param| {
            let set = match param.data_type {
                sys::OSSL_PARAM_OCTET_PTR => sys::OSSL_PARAM_set_octet_ptr,
                _ => sys::OSSL_PARAM_set_octet_string,
            };
            // SAFETY: The parameter is valid, and `set` checks its type and size.
            unsafe { set(param, value.as_ptr().cast(), value.len()) }
        })
    }

    /// Answers with the end of GCM's IV, as much as there is room for. No size means all of it.
    pub(crate) fn invocation_field(&mut self, iv: &[u8]) -> Result<()> {
        self.answer(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN, |param| {
            if param.data_type != sys::OSSL_PARAM_OCTET_STRING || param.data.is_null() {
                return 0;
            }
            let field = match param.data_size {
                0 => iv,
                size => &iv[iv.len().saturating_sub(size)..],
            };
            // SAFETY: The caller has room for the size it gave, or else for the IV.
            unsafe { ptr::copy(field.as_ptr(), param.data.cast(), field.len()) };
            param.return_size = field.len();
            1
        })
    }

    fn answer(
        &mut self,
        name: &'static CStr,
        set: impl FnOnce(&mut OSSL_PARAM) -> c_int,
    ) -> Result<()> {
        check(self.find(name).map_or(1, set)).or(Err(Error::BadRequest(name)))
    }

    fn find(&mut self, name: &CStr) -> Option<&mut OSSL_PARAM> {
        // SAFETY: The array is null or valid, and ours to write.
        unsafe { sys::OSSL_PARAM_locate(self.0, name.as_ptr()).as_mut() }
    }
}

/// An object of OpenSSL's that answers requests.
pub(crate) trait Answers: Sized {
    /// # Safety
    /// `request` is a valid parameter array.
    unsafe fn get(&self, request: *mut OSSL_PARAM) -> Result<()>;

    fn integer(&self, name: &CStr) -> Result<c_int> {
        let mut value = 0;
        ask(self, name, sys::OSSL_PARAM_INTEGER, &mut value)?;
        Ok(value)
    }

    /// Fills `value` in native byte order. False if there is no such number, or it does not fit.
    fn big_number(&self, name: &CStr, value: &mut [u8]) -> bool {
        // SAFETY: These take no arguments. They drop what the request adds to the error queue.
        unsafe {
            sys::ERR_set_mark();
            let len = ask(self, name, sys::OSSL_PARAM_UNSIGNED_INTEGER, value);
            sys::ERR_pop_to_mark();
            matches!(len, Ok(Some(_)))
        }
    }

    /// Empty if it is not set.
    fn text(&self, name: &CStr) -> Result<CString> {
        let mut value = [0; 128];
        ask(self, name, sys::OSSL_PARAM_UTF8_STRING, &mut value)?;
        Ok(CStr::from_bytes_until_nul(&value)
            .unwrap_or_default()
            .into())
    }

    /// A copy of bytes that the object gives by pointer. Empty if they are not set.
    fn borrowed_octets(&self, name: &CStr) -> Result<Vec<u8>> {
        let mut data = ptr::null::<u8>();
        let len = ask(self, name, sys::OSSL_PARAM_OCTET_PTR, &mut data)?;
        // SAFETY: The answer is null, or points to that many bytes of the object.
        let data = len.and_then(|len| unsafe { bytes(data, len) });
        Ok(data.unwrap_or_default().to_vec())
    }
}

/// Asks for one value of plain data, and returns the size of the answer if there is one.
fn ask<T: ?Sized>(
    object: &impl Answers,
    name: &CStr,
    kind: c_uint,
    value: &mut T,
) -> Result<Option<usize>> {
    let size = size_of_val(value);
    let mut request = [param(name, kind, ptr::from_mut(value).cast(), size), END];
    // SAFETY: The array is terminated, and its one parameter points to `value`.
    unsafe { object.get(request.as_mut_ptr()) }?;
    Ok(Some(request[0].return_size).filter(|&size| size != UNMODIFIED))
}
