# XTS-AES encryption of a few sectors.
# Layout and uniforms: aes/short_xts.qinc.

.const DECRYPT, 0
.include "aes/short_xts.qinc"
