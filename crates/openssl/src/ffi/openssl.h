/* The headers behind sys.rs. xtask/src/bindings/openssl.rs lists what is taken from them. */

/* First, since only some versions include these from the others, and the order shows. */
#include <openssl/err.h>
#include <openssl/params.h>

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/prov_ssl.h>
#include <openssl/proverr.h>
#include <openssl/provider.h>
#include <openssl/rsa.h>
