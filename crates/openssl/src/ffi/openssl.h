/* The headers behind sys.rs. xtask/src/bindings/openssl.rs lists what is taken from them. */

/* Otherwise the layout of a configuration shows. */
#define OPENSSL_NO_DEPRECATED

/* First, since only some versions include these from the others, and the order shows. */
#include <openssl/err.h>
#include <openssl/params.h>

#include <openssl/async.h>
#include <openssl/conf.h>
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/prov_ssl.h>
#include <openssl/proverr.h>
#include <openssl/provider.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
