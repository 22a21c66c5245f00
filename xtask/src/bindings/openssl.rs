//! What the provider uses of OpenSSL.
//!
//! The items are listed, and taken from 3.0, so that the headers of any OpenSSL 3 give the same
//! file. It has no type of a fixed width where C has none, so it serves every target.

use anyhow::Result;
use bindgen::callbacks::{IntKind, ParseCallbacks};

use super::generate;
use crate::generated::File;

const FOLDER: &str = "crates/openssl/src/ffi";

const FUNCTIONS: &[&str] = &[
    "ASYNC_(get_current_job|get_wait_ctx|pause_job)",
    "ASYNC_WAIT_CTX_(get_fd|set_wait_fd|get_callback|set_status)",
    "CONF_get1_default_config_file",
    "CRYPTO_(free|secure_allocated)",
    "ERR_(new|set_debug|set_error|set_mark|pop_to_mark)",
    "EVP_Digest(Init_ex2|Update|Final_ex)",
    "EVP_MD_(fetch|free|is_a|CTX_new|CTX_free|CTX_copy_ex|CTX_[gs]et_params)",
    "NCONF_(new_ex|free|load|get_string)",
    "OPENSSL_version_minor",
    "OSSL_LIB_CTX_(new_child|free|get0_global_default)",
    "OSSL_PARAM_(locate|get_size_t)",
    "OSSL_PARAM_set_(uint64|octet_ptr|utf8_ptr)",
    "OSSL_PROVIDER_(load|unload|get0_provider_ctx|query_operation)",
    "RAND_set_DRBG_type",
];

/// Each has a number in upper case, and a type in lower case that ends in `_fn`.
const DISPATCHED: &[&str] = &[
    "core_get_libctx",
    "provider_(teardown|gettable_params|get_params|query_operation)",
    "cipher_(newctx|freectx|dupctx|encrypt_init|decrypt_init|update|final|cipher)",
    "cipher_(get|gettable)_params",
    "keymgmt_(new|free|dup|has|match|validate|get_params|gettable_params)",
    "keymgmt_query_operation_name",
    "keymgmt_(import|export)(_types)?",
    "keymgmt_gen(_init|_set_params|_settable_params|_cleanup)?",
    "signature_(sign|verify|verify_recover)(_init)?",
    "signature_digest_(sign|verify)_(init|update|final)",
    "signature_(get|gettable|set|settable)_ctx_md_params",
    "asym_cipher_(encrypt|decrypt)(_init)?",
    "(signature|asym_cipher)_(newctx|freectx|dupctx)",
    "(cipher|signature|asym_cipher)_(get|gettable|set|settable)_ctx_params",
];

const CONSTANTS: &[&str] = &[
    "ASYNC_STATUS_OK",
    "OSSL_FUNC_CRYPTO_SECURE_ALLOCATED",
    "OSSL_OP_(CIPHER|KEYMGMT|SIGNATURE|ASYM_CIPHER)",
    "OSSL_PARAM_(INTEGER|UNSIGNED_INTEGER|UTF8_STRING|UTF8_PTR|OCTET_STRING|OCTET_PTR)",
    "OSSL_PROV_PARAM_(NAME|VERSION|BUILDINFO|STATUS)",
    "OSSL_CIPHER_PARAM_(IVLEN|PADDING|NUM|UPDATED_IV|TLS_VERSION|TLS_MAC|TLS_MAC_SIZE)",
    "OSSL_CIPHER_PARAM_AEAD_(TAG|TAGLEN|TLS1_(AAD|IV_FIXED|GET_IV_GEN|SET_IV_INV))",
    "OSSL_PKEY_PARAM_(BITS|RSA_(N|E|D|FACTOR[123]))",
    "OSSL_PKEY_RSA_PSS_SALT_LEN_(DIGEST|MAX|AUTO)",
    "OSSL_SIGNATURE_PARAM_(PAD_MODE|DIGEST|MGF1_DIGEST|PSS_SALTLEN)",
    "OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL",
    "EVP_(MAX_MD_SIZE|AEAD_TLS1_AAD_LEN|GCM_TLS_(EXPLICIT_IV|TAG)_LEN)",
    "RSA_(NO|PKCS1|PKCS1_OAEP|PKCS1_PSS)_PADDING",
    "(SSL3|TLS1)_VERSION",
    "ERR_LIB_PROV",
    "ERR_R_(INTERNAL_ERROR|OPERATION_FAIL)",
    "PROV_R_(BAD_DECRYPT|CIPHER_OPERATION_FAILED|NO_KEY_SET|OUTPUT_BUFFER_TOO_SMALL)",
    "PROV_R_FAILED_TO_[GS]ET_PARAMETER",
];

pub(super) fn files() -> Result<Vec<File>> {
    let dispatched = DISPATCHED.join("|");
    let builder = bindgen::builder()
        .allowlist_function(FUNCTIONS.join("|"))
        .allowlist_type(format!("OSSL_FUNC_({dispatched})_fn|OSSL_provider_init_fn"))
        .allowlist_var(format!("OSSL_FUNC_({})", dispatched.to_uppercase()))
        .allowlist_var(CONSTANTS.join("|"))
        .ctypes_prefix("c")
        .raw_line("use std::ffi as c;")
        .generate_cstr(true)
        .layout_tests(false)
        .merge_extern_blocks(true)
        .parse_callbacks(Box::new(IntegerTypes));
    let header = format!("{FOLDER}/openssl.h");
    let mut file = generate(builder, &header, &format!("{FOLDER}/sys.rs"))?;
    file.text = sort_constants(&file.text);
    Ok(vec![file])
}

/// Versions of OpenSSL define them in different orders. Each takes one line.
fn sort_constants(text: &str) -> String {
    let (mut constants, others): (Vec<_>, Vec<_>) = text
        .split_inclusive('\n')
        .partition(|line| line.starts_with("pub const "));
    constants.sort_unstable();
    others.concat() + &constants.concat()
}

/// Gives each constant the type of the place where it is used.
#[derive(Debug)]
struct IntegerTypes;

impl ParseCallbacks for IntegerTypes {
    fn int_macro(&self, name: &str, _: i64) -> Option<IntKind> {
        let is_size = name.starts_with("EVP_") || name.ends_with("_VERSION");
        Some(match name {
            _ if name.starts_with("OSSL_PARAM_") => IntKind::UInt,
            _ if is_size => IntKind::Custom {
                name: "usize",
                is_signed: false,
            },
            _ => IntKind::Int,
        })
    }
}
