//! `OSSL_PARAM` arrays: describing them, reading them and answering them.

use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::sys::{self, OSSL_PARAM};
use super::{bytes, check, quietly};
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

pub(crate) const fn text(name: &'static CStr) -> OSSL_PARAM {
    param(name, sys::OSSL_PARAM_UTF8_PTR, ptr::null_mut(), 0)
}

/// Values that the caller sets.
#[derive(Clone, Copy)]
pub(crate) struct Params<'a>(*const OSSL_PARAM, PhantomData<&'a OSSL_PARAM>);

impl<'a> Params<'a> {
    pub(super) const NONE: Self = Self(ptr::null(), PhantomData);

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
        let read = |param: &OSSL_PARAM| {
            let len = param.data_size;
            let is_usable =
                param.data_type == sys::OSSL_PARAM_OCTET_STRING && isize::try_from(len).is_ok();
            // SAFETY: A string parameter points to that many bytes.
            let data = is_usable.then(|| unsafe { bytes(param.data.cast(), len) });
            data.flatten().ok_or(Error::BadParameter(name))
        };
        self.find(name).map(read).transpose()
    }

    #[inline]
    pub(crate) fn has(self, name: &CStr) -> bool {
        self.find(name).is_some()
    }

    #[inline]
    pub(crate) fn is_only(self, name: &CStr) -> bool {
        self.len() == 1 && self.has(name)
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.iter().count()
    }

    #[inline]
    fn iter(self) -> impl Iterator<Item = &'a OSSL_PARAM> {
        // SAFETY: The array is null or valid, and nothing after its end is read.
        let all =
            (0..).map_while(move |index| unsafe { self.0.as_ref().map(|_| &*self.0.add(index)) });
        all.take_while(|param| !param.key.is_null())
    }

    /// Every record of a connection comes here, and most names differ in their first bytes.
    #[inline]
    fn find(self, name: &CStr) -> Option<&'a OSSL_PARAM> {
        self.iter().find(|param| {
            let mut wanted = name.to_bytes_with_nul().iter().enumerate();
            // SAFETY: The key is terminated, and the comparison stops at its end at the latest.
            wanted.all(|(index, &byte)| unsafe { *param.key.cast::<u8>().add(index) } == byte)
        })
    }
}

/// Calls `work` with one parameter that has this value.
pub(crate) fn with_one<V: ?Sized, T>(
    name: &CStr,
    kind: c_uint,
    value: &V,
    work: impl FnOnce(Params<'_>) -> T,
) -> T {
    let data = ptr::from_ref(value).cast_mut().cast();
    let array = [param(name, kind, data, size_of_val(value)), END];
    // SAFETY: The array is terminated, and outlives the call.
    work(unsafe { Params::new(array.as_ptr()) })
}

/// Values that the caller asks for. An answer to what it did not ask is ignored.
pub(crate) struct Request<'a>(*mut OSSL_PARAM, PhantomData<&'a mut OSSL_PARAM>);

impl Request<'_> {
    /// # Safety
    /// `array` is null or a valid parameter array, which may be written.
    pub(super) unsafe fn new(array: *mut OSSL_PARAM) -> Self {
        Self(array, PhantomData)
    }

    #[inline]
    pub(crate) fn pass_to(&mut self, object: &impl Answers) -> Result<()> {
        // SAFETY: The array is null or valid.
        unsafe { object.get(self.0) }
    }

    #[inline]
    pub(crate) fn as_params(&self) -> Params<'_> {
        Params(self.0, PhantomData)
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

    /// The caller gets a pointer, so `value` must be part of the context.
    pub(crate) fn borrowed_octets(&mut self, name: &'static CStr, value: &[u8]) -> Result<()> {
        // SAFETY: The parameter is valid, and its type gets checked.
        self.answer(name, |param| unsafe {
            sys::OSSL_PARAM_set_octet_ptr(param, value.as_ptr().cast(), value.len())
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
        let len = quietly(|| ask(self, name, sys::OSSL_PARAM_UNSIGNED_INTEGER, value));
        matches!(len, Ok(Some(_)))
    }

    fn octets(&self, name: &CStr, value: &mut [u8]) -> Result<()> {
        ask(self, name, sys::OSSL_PARAM_OCTET_STRING, value).map(drop)
    }

    /// Empty if it is not set.
    fn text(&self, name: &CStr) -> Result<CString> {
        let mut value = [0; 128];
        ask(self, name, sys::OSSL_PARAM_UTF8_STRING, &mut value)?;
        Ok(CStr::from_bytes_until_nul(&value)
            .unwrap_or_default()
            .into())
    }

    /// Where the object keeps some bytes, and how many.
    fn place_of(&self, name: &CStr) -> Result<Option<(NonNull<u8>, usize)>> {
        // The pointer goes in the first. GCM wants room for the IV itself, of up to 128 bytes.
        let mut data = [ptr::null_mut::<u8>(); 32];
        let len = ask(self, name, sys::OSSL_PARAM_OCTET_PTR, &mut data)?;
        Ok(NonNull::new(data[0]).zip(len))
    }

    /// A copy of bytes that the object gives by pointer. Empty if they are not set.
    fn borrowed_octets(&self, name: &CStr) -> Result<Vec<u8>> {
        // SAFETY: The answer points to that many bytes of the object.
        let read = |(start, len): (NonNull<u8>, _)| unsafe { bytes(start.as_ptr(), len) };
        let data = self.place_of(name)?.and_then(read);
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
