# XTS-AES decryption of a few sectors.
# Layout and uniforms: aes/short_xts.qinc.

.const DECRYPT, 1
.include "aes/short_xts.qinc"
