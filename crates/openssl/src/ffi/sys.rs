// Generated from crates/openssl/src/ffi/openssl.h by `cargo xtask bindings`. Do not edit.

use std::ffi as c;

#[repr(C)]
#[derive(Debug)]
pub struct ossl_provider_st {
    _unused: [u8; 0],
}
pub type OSSL_PROVIDER = ossl_provider_st;
#[repr(C)]
#[derive(Debug)]
pub struct evp_md_st {
    _unused: [u8; 0],
}
pub type EVP_MD = evp_md_st;
#[repr(C)]
#[derive(Debug)]
pub struct evp_md_ctx_st {
    _unused: [u8; 0],
}
pub type EVP_MD_CTX = evp_md_ctx_st;
#[repr(C)]
#[derive(Debug)]
pub struct conf_st {
    _unused: [u8; 0],
}
pub type CONF = conf_st;
#[repr(C)]
#[derive(Debug)]
pub struct ossl_lib_ctx_st {
    _unused: [u8; 0],
}
pub type OSSL_LIB_CTX = ossl_lib_ctx_st;
pub type OSSL_DISPATCH = ossl_dispatch_st;
pub type OSSL_ALGORITHM = ossl_algorithm_st;
pub type OSSL_PARAM = ossl_param_st;
#[repr(C)]
#[derive(Debug)]
pub struct ossl_core_handle_st {
    _unused: [u8; 0],
}
pub type OSSL_CORE_HANDLE = ossl_core_handle_st;
#[repr(C)]
#[derive(Debug)]
pub struct openssl_core_ctx_st {
    _unused: [u8; 0],
}
pub type OPENSSL_CORE_CTX = openssl_core_ctx_st;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ossl_dispatch_st {
    pub function_id: c::c_int,
    pub function: ::std::option::Option<unsafe extern "C" fn()>,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ossl_algorithm_st {
    pub algorithm_names: *const c::c_char,
    pub property_definition: *const c::c_char,
    pub implementation: *const OSSL_DISPATCH,
    pub algorithm_description: *const c::c_char,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct ossl_param_st {
    pub key: *const c::c_char,
    pub data_type: c::c_uint,
    pub data: *mut c::c_void,
    pub data_size: usize,
    pub return_size: usize,
}
pub type OSSL_provider_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        handle: *const OSSL_CORE_HANDLE,
        in_: *const OSSL_DISPATCH,
        out: *mut *const OSSL_DISPATCH,
        provctx: *mut *mut c::c_void,
    ) -> c::c_int,
>;
pub type OSSL_CALLBACK = ::std::option::Option<
    unsafe extern "C" fn(params: *const OSSL_PARAM, arg: *mut c::c_void) -> c::c_int,
>;
#[repr(C)]
#[derive(Debug)]
pub struct async_job_st {
    _unused: [u8; 0],
}
pub type ASYNC_JOB = async_job_st;
#[repr(C)]
#[derive(Debug)]
pub struct async_wait_ctx_st {
    _unused: [u8; 0],
}
pub type ASYNC_WAIT_CTX = async_wait_ctx_st;
pub type ASYNC_callback_fn =
    ::std::option::Option<unsafe extern "C" fn(arg: *mut c::c_void) -> c::c_int>;
#[repr(C)]
#[derive(Debug)]
pub struct conf_method_st {
    _unused: [u8; 0],
}
pub type CONF_METHOD = conf_method_st;
pub type OSSL_FUNC_core_get_libctx_fn = ::std::option::Option<
    unsafe extern "C" fn(prov: *const OSSL_CORE_HANDLE) -> *mut OPENSSL_CORE_CTX,
>;
pub type OSSL_FUNC_provider_teardown_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void)>;
pub type OSSL_FUNC_provider_gettable_params_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_provider_get_params_fn = ::std::option::Option<
    unsafe extern "C" fn(provctx: *mut c::c_void, params: *mut OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_provider_query_operation_fn = ::std::option::Option<
    unsafe extern "C" fn(
        provctx: *mut c::c_void,
        operation_id: c::c_int,
        no_store: *mut c::c_int,
    ) -> *const OSSL_ALGORITHM,
>;
pub type OSSL_FUNC_cipher_newctx_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void) -> *mut c::c_void>;
pub type OSSL_FUNC_cipher_encrypt_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        cctx: *mut c::c_void,
        key: *const c::c_uchar,
        keylen: usize,
        iv: *const c::c_uchar,
        ivlen: usize,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_decrypt_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        cctx: *mut c::c_void,
        key: *const c::c_uchar,
        keylen: usize,
        iv: *const c::c_uchar,
        ivlen: usize,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_update_fn = ::std::option::Option<
    unsafe extern "C" fn(
        cctx: *mut c::c_void,
        out: *mut c::c_uchar,
        outl: *mut usize,
        outsize: usize,
        in_: *const c::c_uchar,
        inl: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_final_fn = ::std::option::Option<
    unsafe extern "C" fn(
        cctx: *mut c::c_void,
        out: *mut c::c_uchar,
        outl: *mut usize,
        outsize: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_cipher_fn = ::std::option::Option<
    unsafe extern "C" fn(
        cctx: *mut c::c_void,
        out: *mut c::c_uchar,
        outl: *mut usize,
        outsize: usize,
        in_: *const c::c_uchar,
        inl: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_freectx_fn =
    ::std::option::Option<unsafe extern "C" fn(cctx: *mut c::c_void)>;
pub type OSSL_FUNC_cipher_dupctx_fn =
    ::std::option::Option<unsafe extern "C" fn(cctx: *mut c::c_void) -> *mut c::c_void>;
pub type OSSL_FUNC_cipher_get_params_fn =
    ::std::option::Option<unsafe extern "C" fn(params: *mut OSSL_PARAM) -> c::c_int>;
pub type OSSL_FUNC_cipher_get_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(cctx: *mut c::c_void, params: *mut OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_set_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(cctx: *mut c::c_void, params: *const OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_cipher_gettable_params_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_cipher_settable_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(cctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
pub type OSSL_FUNC_cipher_gettable_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(cctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
pub type OSSL_FUNC_keymgmt_new_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void) -> *mut c::c_void>;
pub type OSSL_FUNC_keymgmt_gen_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        provctx: *mut c::c_void,
        selection: c::c_int,
        params: *const OSSL_PARAM,
    ) -> *mut c::c_void,
>;
pub type OSSL_FUNC_keymgmt_gen_set_params_fn = ::std::option::Option<
    unsafe extern "C" fn(genctx: *mut c::c_void, params: *const OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_gen_settable_params_fn = ::std::option::Option<
    unsafe extern "C" fn(genctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
pub type OSSL_FUNC_keymgmt_gen_fn = ::std::option::Option<
    unsafe extern "C" fn(
        genctx: *mut c::c_void,
        cb: OSSL_CALLBACK,
        cbarg: *mut c::c_void,
    ) -> *mut c::c_void,
>;
pub type OSSL_FUNC_keymgmt_gen_cleanup_fn =
    ::std::option::Option<unsafe extern "C" fn(genctx: *mut c::c_void)>;
pub type OSSL_FUNC_keymgmt_free_fn =
    ::std::option::Option<unsafe extern "C" fn(keydata: *mut c::c_void)>;
pub type OSSL_FUNC_keymgmt_get_params_fn = ::std::option::Option<
    unsafe extern "C" fn(keydata: *mut c::c_void, params: *mut OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_gettable_params_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_keymgmt_query_operation_name_fn =
    ::std::option::Option<unsafe extern "C" fn(operation_id: c::c_int) -> *const c::c_char>;
pub type OSSL_FUNC_keymgmt_has_fn = ::std::option::Option<
    unsafe extern "C" fn(keydata: *const c::c_void, selection: c::c_int) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_validate_fn = ::std::option::Option<
    unsafe extern "C" fn(
        keydata: *const c::c_void,
        selection: c::c_int,
        checktype: c::c_int,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_match_fn = ::std::option::Option<
    unsafe extern "C" fn(
        keydata1: *const c::c_void,
        keydata2: *const c::c_void,
        selection: c::c_int,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_import_fn = ::std::option::Option<
    unsafe extern "C" fn(
        keydata: *mut c::c_void,
        selection: c::c_int,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_import_types_fn =
    ::std::option::Option<unsafe extern "C" fn(selection: c::c_int) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_keymgmt_export_fn = ::std::option::Option<
    unsafe extern "C" fn(
        keydata: *mut c::c_void,
        selection: c::c_int,
        param_cb: OSSL_CALLBACK,
        cbarg: *mut c::c_void,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_keymgmt_export_types_fn =
    ::std::option::Option<unsafe extern "C" fn(selection: c::c_int) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_keymgmt_dup_fn = ::std::option::Option<
    unsafe extern "C" fn(keydata_from: *const c::c_void, selection: c::c_int) -> *mut c::c_void,
>;
pub type OSSL_FUNC_signature_newctx_fn = ::std::option::Option<
    unsafe extern "C" fn(provctx: *mut c::c_void, propq: *const c::c_char) -> *mut c::c_void,
>;
pub type OSSL_FUNC_signature_sign_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_sign_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        sig: *mut c::c_uchar,
        siglen: *mut usize,
        sigsize: usize,
        tbs: *const c::c_uchar,
        tbslen: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_verify_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_verify_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        sig: *const c::c_uchar,
        siglen: usize,
        tbs: *const c::c_uchar,
        tbslen: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_verify_recover_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_verify_recover_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        rout: *mut c::c_uchar,
        routlen: *mut usize,
        routsize: usize,
        sig: *const c::c_uchar,
        siglen: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_digest_sign_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        mdname: *const c::c_char,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_digest_sign_update_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, data: *const c::c_uchar, datalen: usize) -> c::c_int,
>;
pub type OSSL_FUNC_signature_digest_sign_final_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        sig: *mut c::c_uchar,
        siglen: *mut usize,
        sigsize: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_digest_verify_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        mdname: *const c::c_char,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_signature_digest_verify_update_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, data: *const c::c_uchar, datalen: usize) -> c::c_int,
>;
pub type OSSL_FUNC_signature_digest_verify_final_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, sig: *const c::c_uchar, siglen: usize) -> c::c_int,
>;
pub type OSSL_FUNC_signature_freectx_fn =
    ::std::option::Option<unsafe extern "C" fn(ctx: *mut c::c_void)>;
pub type OSSL_FUNC_signature_dupctx_fn =
    ::std::option::Option<unsafe extern "C" fn(ctx: *mut c::c_void) -> *mut c::c_void>;
pub type OSSL_FUNC_signature_get_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, params: *mut OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_signature_gettable_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
pub type OSSL_FUNC_signature_set_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, params: *const OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_signature_settable_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
pub type OSSL_FUNC_signature_get_ctx_md_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, params: *mut OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_signature_gettable_ctx_md_params_fn =
    ::std::option::Option<unsafe extern "C" fn(ctx: *mut c::c_void) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_signature_set_ctx_md_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, params: *const OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_signature_settable_ctx_md_params_fn =
    ::std::option::Option<unsafe extern "C" fn(ctx: *mut c::c_void) -> *const OSSL_PARAM>;
pub type OSSL_FUNC_asym_cipher_newctx_fn =
    ::std::option::Option<unsafe extern "C" fn(provctx: *mut c::c_void) -> *mut c::c_void>;
pub type OSSL_FUNC_asym_cipher_encrypt_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_asym_cipher_encrypt_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        out: *mut c::c_uchar,
        outlen: *mut usize,
        outsize: usize,
        in_: *const c::c_uchar,
        inlen: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_asym_cipher_decrypt_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        provkey: *mut c::c_void,
        params: *const OSSL_PARAM,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_asym_cipher_decrypt_fn = ::std::option::Option<
    unsafe extern "C" fn(
        ctx: *mut c::c_void,
        out: *mut c::c_uchar,
        outlen: *mut usize,
        outsize: usize,
        in_: *const c::c_uchar,
        inlen: usize,
    ) -> c::c_int,
>;
pub type OSSL_FUNC_asym_cipher_freectx_fn =
    ::std::option::Option<unsafe extern "C" fn(ctx: *mut c::c_void)>;
pub type OSSL_FUNC_asym_cipher_dupctx_fn =
    ::std::option::Option<unsafe extern "C" fn(ctx: *mut c::c_void) -> *mut c::c_void>;
pub type OSSL_FUNC_asym_cipher_get_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, params: *mut OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_asym_cipher_gettable_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
pub type OSSL_FUNC_asym_cipher_set_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, params: *const OSSL_PARAM) -> c::c_int,
>;
pub type OSSL_FUNC_asym_cipher_settable_ctx_params_fn = ::std::option::Option<
    unsafe extern "C" fn(ctx: *mut c::c_void, provctx: *mut c::c_void) -> *const OSSL_PARAM,
>;
unsafe extern "C" {
    pub fn OPENSSL_version_minor() -> c::c_uint;
    pub fn CRYPTO_free(ptr: *mut c::c_void, file: *const c::c_char, line: c::c_int);
    pub fn CRYPTO_secure_allocated(ptr: *const c::c_void) -> c::c_int;
    pub fn OSSL_LIB_CTX_new_child(
        handle: *const OSSL_CORE_HANDLE,
        in_: *const OSSL_DISPATCH,
    ) -> *mut OSSL_LIB_CTX;
    pub fn OSSL_LIB_CTX_free(arg1: *mut OSSL_LIB_CTX);
    pub fn OSSL_LIB_CTX_get0_global_default() -> *mut OSSL_LIB_CTX;
    pub fn ERR_new();
    pub fn ERR_set_debug(file: *const c::c_char, line: c::c_int, func: *const c::c_char);
    pub fn ERR_set_error(lib: c::c_int, reason: c::c_int, fmt: *const c::c_char, ...);
    pub fn ERR_set_mark() -> c::c_int;
    pub fn ERR_pop_to_mark() -> c::c_int;
    pub fn OSSL_PARAM_locate(p: *mut OSSL_PARAM, key: *const c::c_char) -> *mut OSSL_PARAM;
    pub fn OSSL_PARAM_get_size_t(p: *const OSSL_PARAM, val: *mut usize) -> c::c_int;
    pub fn OSSL_PARAM_set_uint64(p: *mut OSSL_PARAM, val: u64) -> c::c_int;
    pub fn OSSL_PARAM_set_utf8_ptr(p: *mut OSSL_PARAM, val: *const c::c_char) -> c::c_int;
    pub fn OSSL_PARAM_set_octet_ptr(
        p: *mut OSSL_PARAM,
        val: *const c::c_void,
        used_len: usize,
    ) -> c::c_int;
    pub fn ASYNC_WAIT_CTX_set_wait_fd(
        ctx: *mut ASYNC_WAIT_CTX,
        key: *const c::c_void,
        fd: c::c_int,
        custom_data: *mut c::c_void,
        cleanup: ::std::option::Option<
            unsafe extern "C" fn(
                arg1: *mut ASYNC_WAIT_CTX,
                arg2: *const c::c_void,
                arg3: c::c_int,
                arg4: *mut c::c_void,
            ),
        >,
    ) -> c::c_int;
    pub fn ASYNC_WAIT_CTX_get_fd(
        ctx: *mut ASYNC_WAIT_CTX,
        key: *const c::c_void,
        fd: *mut c::c_int,
        custom_data: *mut *mut c::c_void,
    ) -> c::c_int;
    pub fn ASYNC_WAIT_CTX_get_callback(
        ctx: *mut ASYNC_WAIT_CTX,
        callback: *mut ASYNC_callback_fn,
        callback_arg: *mut *mut c::c_void,
    ) -> c::c_int;
    pub fn ASYNC_WAIT_CTX_set_status(ctx: *mut ASYNC_WAIT_CTX, status: c::c_int) -> c::c_int;
    pub fn ASYNC_pause_job() -> c::c_int;
    pub fn ASYNC_get_current_job() -> *mut ASYNC_JOB;
    pub fn ASYNC_get_wait_ctx(job: *mut ASYNC_JOB) -> *mut ASYNC_WAIT_CTX;
    pub fn NCONF_new_ex(libctx: *mut OSSL_LIB_CTX, meth: *mut CONF_METHOD) -> *mut CONF;
    pub fn NCONF_free(conf: *mut CONF);
    pub fn NCONF_load(conf: *mut CONF, file: *const c::c_char, eline: *mut c::c_long) -> c::c_int;
    pub fn NCONF_get_string(
        conf: *const CONF,
        group: *const c::c_char,
        name: *const c::c_char,
    ) -> *mut c::c_char;
    pub fn CONF_get1_default_config_file() -> *mut c::c_char;
    pub fn EVP_MD_is_a(md: *const EVP_MD, name: *const c::c_char) -> c::c_int;
    pub fn EVP_MD_CTX_set_params(ctx: *mut EVP_MD_CTX, params: *const OSSL_PARAM) -> c::c_int;
    pub fn EVP_MD_CTX_get_params(ctx: *mut EVP_MD_CTX, params: *mut OSSL_PARAM) -> c::c_int;
    pub fn EVP_MD_CTX_new() -> *mut EVP_MD_CTX;
    pub fn EVP_MD_CTX_free(ctx: *mut EVP_MD_CTX);
    pub fn EVP_MD_CTX_copy_ex(out: *mut EVP_MD_CTX, in_: *const EVP_MD_CTX) -> c::c_int;
    pub fn EVP_DigestInit_ex2(
        ctx: *mut EVP_MD_CTX,
        type_: *const EVP_MD,
        params: *const OSSL_PARAM,
    ) -> c::c_int;
    pub fn EVP_DigestUpdate(ctx: *mut EVP_MD_CTX, d: *const c::c_void, cnt: usize) -> c::c_int;
    pub fn EVP_DigestFinal_ex(
        ctx: *mut EVP_MD_CTX,
        md: *mut c::c_uchar,
        s: *mut c::c_uint,
    ) -> c::c_int;
    pub fn EVP_MD_fetch(
        ctx: *mut OSSL_LIB_CTX,
        algorithm: *const c::c_char,
        properties: *const c::c_char,
    ) -> *mut EVP_MD;
    pub fn EVP_MD_free(md: *mut EVP_MD);
    pub fn OSSL_PROVIDER_load(
        arg1: *mut OSSL_LIB_CTX,
        name: *const c::c_char,
    ) -> *mut OSSL_PROVIDER;
    pub fn OSSL_PROVIDER_unload(prov: *mut OSSL_PROVIDER) -> c::c_int;
    pub fn OSSL_PROVIDER_query_operation(
        prov: *const OSSL_PROVIDER,
        operation_id: c::c_int,
        no_cache: *mut c::c_int,
    ) -> *const OSSL_ALGORITHM;
    pub fn OSSL_PROVIDER_get0_provider_ctx(prov: *const OSSL_PROVIDER) -> *mut c::c_void;
    pub fn RAND_set_DRBG_type(
        ctx: *mut OSSL_LIB_CTX,
        drbg: *const c::c_char,
        propq: *const c::c_char,
        cipher: *const c::c_char,
        digest: *const c::c_char,
    ) -> c::c_int;
}
pub const ASYNC_STATUS_OK: c::c_int = 2;
pub const ERR_LIB_PROV: c::c_int = 57;
pub const ERR_R_INTERNAL_ERROR: c::c_int = 786691;
pub const ERR_R_OPERATION_FAIL: c::c_int = 786695;
pub const EVP_AEAD_TLS1_AAD_LEN: usize = 13;
pub const EVP_GCM_TLS_EXPLICIT_IV_LEN: usize = 8;
pub const EVP_GCM_TLS_TAG_LEN: usize = 16;
pub const EVP_MAX_MD_SIZE: usize = 64;
pub const OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL: &::std::ffi::CStr = c"oaep-label";
pub const OSSL_CIPHER_PARAM_AEAD_TAG: &::std::ffi::CStr = c"tag";
pub const OSSL_CIPHER_PARAM_AEAD_TAGLEN: &::std::ffi::CStr = c"taglen";
pub const OSSL_CIPHER_PARAM_AEAD_TLS1_AAD: &::std::ffi::CStr = c"tlsaad";
pub const OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN: &::std::ffi::CStr = c"tlsivgen";
pub const OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED: &::std::ffi::CStr = c"tlsivfixed";
pub const OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV: &::std::ffi::CStr = c"tlsivinv";
pub const OSSL_CIPHER_PARAM_IVLEN: &::std::ffi::CStr = c"ivlen";
pub const OSSL_CIPHER_PARAM_NUM: &::std::ffi::CStr = c"num";
pub const OSSL_CIPHER_PARAM_PADDING: &::std::ffi::CStr = c"padding";
pub const OSSL_CIPHER_PARAM_TLS_MAC: &::std::ffi::CStr = c"tls-mac";
pub const OSSL_CIPHER_PARAM_TLS_MAC_SIZE: &::std::ffi::CStr = c"tls-mac-size";
pub const OSSL_CIPHER_PARAM_TLS_VERSION: &::std::ffi::CStr = c"tls-version";
pub const OSSL_CIPHER_PARAM_UPDATED_IV: &::std::ffi::CStr = c"updated-iv";
pub const OSSL_FUNC_ASYM_CIPHER_DECRYPT: c::c_int = 5;
pub const OSSL_FUNC_ASYM_CIPHER_DECRYPT_INIT: c::c_int = 4;
pub const OSSL_FUNC_ASYM_CIPHER_DUPCTX: c::c_int = 7;
pub const OSSL_FUNC_ASYM_CIPHER_ENCRYPT: c::c_int = 3;
pub const OSSL_FUNC_ASYM_CIPHER_ENCRYPT_INIT: c::c_int = 2;
pub const OSSL_FUNC_ASYM_CIPHER_FREECTX: c::c_int = 6;
pub const OSSL_FUNC_ASYM_CIPHER_GETTABLE_CTX_PARAMS: c::c_int = 9;
pub const OSSL_FUNC_ASYM_CIPHER_GET_CTX_PARAMS: c::c_int = 8;
pub const OSSL_FUNC_ASYM_CIPHER_NEWCTX: c::c_int = 1;
pub const OSSL_FUNC_ASYM_CIPHER_SETTABLE_CTX_PARAMS: c::c_int = 11;
pub const OSSL_FUNC_ASYM_CIPHER_SET_CTX_PARAMS: c::c_int = 10;
pub const OSSL_FUNC_CIPHER_CIPHER: c::c_int = 6;
pub const OSSL_FUNC_CIPHER_DECRYPT_INIT: c::c_int = 3;
pub const OSSL_FUNC_CIPHER_DUPCTX: c::c_int = 8;
pub const OSSL_FUNC_CIPHER_ENCRYPT_INIT: c::c_int = 2;
pub const OSSL_FUNC_CIPHER_FINAL: c::c_int = 5;
pub const OSSL_FUNC_CIPHER_FREECTX: c::c_int = 7;
pub const OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS: c::c_int = 13;
pub const OSSL_FUNC_CIPHER_GETTABLE_PARAMS: c::c_int = 12;
pub const OSSL_FUNC_CIPHER_GET_CTX_PARAMS: c::c_int = 10;
pub const OSSL_FUNC_CIPHER_GET_PARAMS: c::c_int = 9;
pub const OSSL_FUNC_CIPHER_NEWCTX: c::c_int = 1;
pub const OSSL_FUNC_CIPHER_SETTABLE_CTX_PARAMS: c::c_int = 14;
pub const OSSL_FUNC_CIPHER_SET_CTX_PARAMS: c::c_int = 11;
pub const OSSL_FUNC_CIPHER_UPDATE: c::c_int = 4;
pub const OSSL_FUNC_CORE_GET_LIBCTX: c::c_int = 4;
pub const OSSL_FUNC_CRYPTO_SECURE_ALLOCATED: c::c_int = 30;
pub const OSSL_FUNC_KEYMGMT_DUP: c::c_int = 44;
pub const OSSL_FUNC_KEYMGMT_EXPORT: c::c_int = 42;
pub const OSSL_FUNC_KEYMGMT_EXPORT_TYPES: c::c_int = 43;
pub const OSSL_FUNC_KEYMGMT_FREE: c::c_int = 10;
pub const OSSL_FUNC_KEYMGMT_GEN: c::c_int = 6;
pub const OSSL_FUNC_KEYMGMT_GEN_CLEANUP: c::c_int = 7;
pub const OSSL_FUNC_KEYMGMT_GEN_INIT: c::c_int = 2;
pub const OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS: c::c_int = 5;
pub const OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS: c::c_int = 4;
pub const OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS: c::c_int = 12;
pub const OSSL_FUNC_KEYMGMT_GET_PARAMS: c::c_int = 11;
pub const OSSL_FUNC_KEYMGMT_HAS: c::c_int = 21;
pub const OSSL_FUNC_KEYMGMT_IMPORT: c::c_int = 40;
pub const OSSL_FUNC_KEYMGMT_IMPORT_TYPES: c::c_int = 41;
pub const OSSL_FUNC_KEYMGMT_MATCH: c::c_int = 23;
pub const OSSL_FUNC_KEYMGMT_NEW: c::c_int = 1;
pub const OSSL_FUNC_KEYMGMT_QUERY_OPERATION_NAME: c::c_int = 20;
pub const OSSL_FUNC_KEYMGMT_VALIDATE: c::c_int = 22;
pub const OSSL_FUNC_PROVIDER_GETTABLE_PARAMS: c::c_int = 1025;
pub const OSSL_FUNC_PROVIDER_GET_PARAMS: c::c_int = 1026;
pub const OSSL_FUNC_PROVIDER_QUERY_OPERATION: c::c_int = 1027;
pub const OSSL_FUNC_PROVIDER_TEARDOWN: c::c_int = 1024;
pub const OSSL_FUNC_SIGNATURE_DIGEST_SIGN_FINAL: c::c_int = 10;
pub const OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT: c::c_int = 8;
pub const OSSL_FUNC_SIGNATURE_DIGEST_SIGN_UPDATE: c::c_int = 9;
pub const OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_FINAL: c::c_int = 14;
pub const OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT: c::c_int = 12;
pub const OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_UPDATE: c::c_int = 13;
pub const OSSL_FUNC_SIGNATURE_DUPCTX: c::c_int = 17;
pub const OSSL_FUNC_SIGNATURE_FREECTX: c::c_int = 16;
pub const OSSL_FUNC_SIGNATURE_GETTABLE_CTX_MD_PARAMS: c::c_int = 23;
pub const OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS: c::c_int = 19;
pub const OSSL_FUNC_SIGNATURE_GET_CTX_MD_PARAMS: c::c_int = 22;
pub const OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS: c::c_int = 18;
pub const OSSL_FUNC_SIGNATURE_NEWCTX: c::c_int = 1;
pub const OSSL_FUNC_SIGNATURE_SETTABLE_CTX_MD_PARAMS: c::c_int = 25;
pub const OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS: c::c_int = 21;
pub const OSSL_FUNC_SIGNATURE_SET_CTX_MD_PARAMS: c::c_int = 24;
pub const OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS: c::c_int = 20;
pub const OSSL_FUNC_SIGNATURE_SIGN: c::c_int = 3;
pub const OSSL_FUNC_SIGNATURE_SIGN_INIT: c::c_int = 2;
pub const OSSL_FUNC_SIGNATURE_VERIFY: c::c_int = 5;
pub const OSSL_FUNC_SIGNATURE_VERIFY_INIT: c::c_int = 4;
pub const OSSL_FUNC_SIGNATURE_VERIFY_RECOVER: c::c_int = 7;
pub const OSSL_FUNC_SIGNATURE_VERIFY_RECOVER_INIT: c::c_int = 6;
pub const OSSL_OP_ASYM_CIPHER: c::c_int = 13;
pub const OSSL_OP_CIPHER: c::c_int = 2;
pub const OSSL_OP_KEYMGMT: c::c_int = 10;
pub const OSSL_OP_SIGNATURE: c::c_int = 12;
pub const OSSL_PARAM_INTEGER: c::c_uint = 1;
pub const OSSL_PARAM_OCTET_PTR: c::c_uint = 7;
pub const OSSL_PARAM_OCTET_STRING: c::c_uint = 5;
pub const OSSL_PARAM_UNSIGNED_INTEGER: c::c_uint = 2;
pub const OSSL_PARAM_UTF8_PTR: c::c_uint = 6;
pub const OSSL_PARAM_UTF8_STRING: c::c_uint = 4;
pub const OSSL_PKEY_PARAM_BITS: &::std::ffi::CStr = c"bits";
pub const OSSL_PKEY_PARAM_RSA_D: &::std::ffi::CStr = c"d";
pub const OSSL_PKEY_PARAM_RSA_E: &::std::ffi::CStr = c"e";
pub const OSSL_PKEY_PARAM_RSA_FACTOR1: &::std::ffi::CStr = c"rsa-factor1";
pub const OSSL_PKEY_PARAM_RSA_FACTOR2: &::std::ffi::CStr = c"rsa-factor2";
pub const OSSL_PKEY_PARAM_RSA_FACTOR3: &::std::ffi::CStr = c"rsa-factor3";
pub const OSSL_PKEY_PARAM_RSA_N: &::std::ffi::CStr = c"n";
pub const OSSL_PKEY_RSA_PSS_SALT_LEN_AUTO: &::std::ffi::CStr = c"auto";
pub const OSSL_PKEY_RSA_PSS_SALT_LEN_DIGEST: &::std::ffi::CStr = c"digest";
pub const OSSL_PKEY_RSA_PSS_SALT_LEN_MAX: &::std::ffi::CStr = c"max";
pub const OSSL_PROV_PARAM_BUILDINFO: &::std::ffi::CStr = c"buildinfo";
pub const OSSL_PROV_PARAM_NAME: &::std::ffi::CStr = c"name";
pub const OSSL_PROV_PARAM_STATUS: &::std::ffi::CStr = c"status";
pub const OSSL_PROV_PARAM_VERSION: &::std::ffi::CStr = c"version";
pub const OSSL_SIGNATURE_PARAM_DIGEST: &::std::ffi::CStr = c"digest";
pub const OSSL_SIGNATURE_PARAM_MGF1_DIGEST: &::std::ffi::CStr = c"mgf1-digest";
pub const OSSL_SIGNATURE_PARAM_PAD_MODE: &::std::ffi::CStr = c"pad-mode";
pub const OSSL_SIGNATURE_PARAM_PSS_SALTLEN: &::std::ffi::CStr = c"saltlen";
pub const PROV_R_BAD_DECRYPT: c::c_int = 100;
pub const PROV_R_CIPHER_OPERATION_FAILED: c::c_int = 102;
pub const PROV_R_FAILED_TO_GET_PARAMETER: c::c_int = 103;
pub const PROV_R_FAILED_TO_SET_PARAMETER: c::c_int = 104;
pub const PROV_R_NO_KEY_SET: c::c_int = 114;
pub const PROV_R_OUTPUT_BUFFER_TOO_SMALL: c::c_int = 106;
pub const RSA_NO_PADDING: c::c_int = 3;
pub const RSA_PKCS1_OAEP_PADDING: c::c_int = 4;
pub const RSA_PKCS1_PADDING: c::c_int = 1;
pub const RSA_PKCS1_PSS_PADDING: c::c_int = 6;
pub const SSL3_VERSION: usize = 768;
pub const TLS1_VERSION: usize = 769;
