//! A cipher context whose calls are OpenSSL's own, unchecked. Failure is `None` or `false`.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use foreign_types::ForeignType;
use openssl::cipher::Cipher;
use openssl::cipher_ctx::CipherCtx;
use openssl_sys::{self as sys, EVP_CIPHER_CTX, OSSL_PARAM};

use crate::setup::data;

/// The most that a call writes beyond the length of its input.
const SLACK: usize = 32;

unsafe extern "C" {
    fn EVP_Cipher(context: *mut EVP_CIPHER_CTX, to: *mut u8, from: *const u8, len: c_uint)
    -> c_int;
    fn EVP_CIPHER_CTX_iv_noconst(context: *mut EVP_CIPHER_CTX) -> *mut u8;
    fn EVP_CIPHER_CTX_get_params(context: *mut EVP_CIPHER_CTX, params: *mut OSSL_PARAM) -> c_int;
    fn EVP_CIPHER_CTX_set_params(context: *mut EVP_CIPHER_CTX, params: *const OSSL_PARAM) -> c_int;
    fn EVP_CIPHER_CTX_get_original_iv(
        context: *mut EVP_CIPHER_CTX,
        iv: *mut u8,
        len: usize,
    ) -> c_int;
    fn EVP_CIPHER_CTX_get_updated_iv(
        context: *mut EVP_CIPHER_CTX,
        iv: *mut u8,
        len: usize,
    ) -> c_int;
    fn OSSL_PARAM_construct_octet_ptr(
        name: *const std::ffi::c_char,
        data: *mut *mut c_void,
        len: usize,
    ) -> OSSL_PARAM;
}

pub(super) const ENCRYPT: c_int = 1;
pub(super) const DECRYPT: c_int = 0;

pub(super) struct Context(pub(super) CipherCtx);

impl Context {
    /// Without a key or an IV.
    pub(super) fn bare(name: &str, direction: c_int) -> Self {
        let cipher = Cipher::fetch(None, name, None).unwrap();
        let mut context = Self(CipherCtx::new().unwrap());
        context.0.encrypt_init(Some(&cipher), None, None).unwrap();
        assert!(context.init(direction, None, None));
        context
    }

    pub(super) fn new(name: &str, direction: c_int) -> Self {
        let mut context = Self::bare(name, direction);
        let (key, iv) = (data(context.0.key_length()), data(context.0.iv_length()));
        assert!(context.init(direction, Some(&key), Some(&iv)));
        context
    }

    pub(super) fn copy(&self) -> Self {
        let mut copy = CipherCtx::new().unwrap();
        copy.copy(&self.0).unwrap();
        Self(copy)
    }

    pub(super) fn init(&mut self, direction: c_int, key: Option<&[u8]>, iv: Option<&[u8]>) -> bool {
        assert!(key.is_none_or(|key| key.len() == self.0.key_length()));
        assert!(iv.is_none_or(|iv| iv.len() == self.0.iv_length()));
        let [key, iv] = [key, iv].map(|bytes| bytes.map_or(ptr::null(), <[u8]>::as_ptr));
        // SAFETY: The lengths have been checked.
        unsafe {
            sys::EVP_CipherInit_ex(
                self.0.as_ptr(),
                ptr::null(),
                ptr::null_mut(),
                key,
                iv,
                direction,
            ) == 1
        }
    }

    pub(super) fn update(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        self.update_at(input, input.len())
    }

    /// Updates with the output `offset` bytes after the start of the input; 0 is in place.
    pub(super) fn update_at(&mut self, input: &[u8], offset: usize) -> Option<Vec<u8>> {
        let (buffer, len) = self.update_buffer(input, offset);
        Some(buffer[offset..][..len?].to_vec())
    }

    /// The buffer afterwards, and the length of the output.
    pub(super) fn update_buffer(
        &mut self,
        input: &[u8],
        offset: usize,
    ) -> (Vec<u8>, Option<usize>) {
        let mut buffer = [input, &vec![0; offset + SLACK]].concat();
        let (start, mut len) = (buffer.as_mut_ptr(), 0);
        // SAFETY: The buffer has room for the input and for the output.
        let status = unsafe {
            sys::EVP_CipherUpdate(
                self.0.as_ptr(),
                start.add(offset),
                &mut len,
                start,
                input.len() as c_int,
            )
        };
        (buffer, (status == 1).then_some(len as usize))
    }

    pub(super) fn associate(&mut self, data: &[u8]) -> bool {
        let len = data.len() as c_int;
        // SAFETY: A null output marks associated data.
        unsafe {
            sys::EVP_CipherUpdate(self.0.as_ptr(), ptr::null_mut(), &mut 0, data.as_ptr(), len) == 1
        }
    }

    pub(super) fn finish(&mut self) -> Option<Vec<u8>> {
        let (mut output, mut len) = ([0; SLACK], 0);
        // SAFETY: The output is at most a block.
        let status =
            unsafe { sys::EVP_CipherFinal(self.0.as_ptr(), output.as_mut_ptr(), &mut len) };
        (status == 1).then(|| output[..len as usize].to_vec())
    }

    /// `EVP_Cipher`. No input ends a GCM message.
    pub(super) fn raw(&mut self, input: Option<&[u8]>) -> Option<Vec<u8>> {
        let (from, len) = input.map_or((ptr::null(), 0), |input| (input.as_ptr(), input.len()));
        let mut output = vec![0; len];
        // SAFETY: The output is as long as the input.
        let status =
            unsafe { EVP_Cipher(self.0.as_ptr(), output.as_mut_ptr(), from, len as c_uint) };
        (status >= 0).then_some(output)
    }

    /// Returns the status, and `data` afterwards. `argument` is at most its length.
    pub(super) fn control(
        &mut self,
        command: c_int,
        argument: c_int,
        data: &[u8],
    ) -> Option<(c_int, Vec<u8>)> {
        assert!(argument <= data.len() as c_int);
        let mut data = data.to_vec();
        // SAFETY: The tests give each command the data it needs.
        let status = unsafe {
            sys::EVP_CIPHER_CTX_ctrl(self.0.as_ptr(), command, argument, data.as_mut_ptr().cast())
        };
        (status > 0).then_some((status, data))
    }

    /// The original IV and the current one.
    pub(super) fn ivs(&mut self) -> [Vec<u8>; 2] {
        [
            EVP_CIPHER_CTX_get_original_iv,
            EVP_CIPHER_CTX_get_updated_iv,
        ]
        .map(|get| {
            let mut iv = vec![0; self.0.iv_length()];
            // SAFETY: The length is the buffer's.
            let status = unsafe { get(self.0.as_ptr(), iv.as_mut_ptr(), iv.len()) };
            assert_eq!(status, 1);
            iv
        })
    }

    /// Writes where the deprecated `EVP_CIPHER_CTX_iv_noconst` points.
    pub(super) fn overwrite_iv(&mut self, iv: &[u8]) -> bool {
        assert!(iv.len() <= self.0.iv_length());
        // SAFETY: The pointer is null, or leads to an IV of the context's length.
        unsafe {
            let place = EVP_CIPHER_CTX_iv_noconst(self.0.as_ptr());
            (!place.is_null()).then(|| place.copy_from(iv.as_ptr(), iv.len()))
        }
        .is_some()
    }

    /// The status and the answer to a request for one parameter of up to 16 bytes.
    pub(super) fn get(&mut self, name: &std::ffi::CStr, is_number: bool) -> (c_int, [u32; 4]) {
        let mut value = [7; 4];
        // SAFETY: The array is terminated, and `value` outlives it.
        unsafe {
            let (name, place) = (name.as_ptr(), value.as_mut_ptr());
            let param = match is_number {
                true => sys::OSSL_PARAM_construct_uint(name, place),
                false => sys::OSSL_PARAM_construct_octet_string(name, place.cast(), 16),
            };
            let mut request = [param, sys::OSSL_PARAM_construct_end()];
            let status = EVP_CIPHER_CTX_get_params(self.0.as_ptr(), request.as_mut_ptr());
            (status, value)
        }
    }

    pub(super) fn set(&mut self, name: &std::ffi::CStr, mut value: c_uint) -> bool {
        // SAFETY: The array is terminated, and `value` outlives it.
        unsafe {
            let params = [
                sys::OSSL_PARAM_construct_uint(name.as_ptr(), &mut value),
                sys::OSSL_PARAM_construct_end(),
            ];
            EVP_CIPHER_CTX_set_params(self.0.as_ptr(), params.as_ptr()) == 1
        }
    }

    /// The MAC that was cut from the last TLS record.
    pub(super) fn tls_mac(&mut self) -> Vec<u8> {
        let mut mac = ptr::null_mut();
        // SAFETY: The array is terminated, and the answer points into the context.
        unsafe {
            let mut request = [
                OSSL_PARAM_construct_octet_ptr(c"tls-mac".as_ptr(), &mut mac, 0),
                sys::OSSL_PARAM_construct_end(),
            ];
            assert_eq!(
                EVP_CIPHER_CTX_get_params(self.0.as_ptr(), request.as_mut_ptr()),
                1
            );
            std::slice::from_raw_parts(mac.cast(), request[0].return_size).to_vec()
        }
    }
}
