# XTS-AES decryption.
# Layout and uniforms: aes/xts.qinc.

.const DECRYPT, 1
.include "aes/xts.qinc"
