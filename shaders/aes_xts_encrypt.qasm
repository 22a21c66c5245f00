# XTS-AES encryption.
# Layout and uniforms: aes/xts.qinc.

.const DECRYPT, 0
.include "aes/xts.qinc"
