# AES decryption of independent blocks.
# Layout and uniforms: aes/blocks.qinc.

.const DECRYPT, 1
.const XOR_OUTPUT, 0
.include "aes/blocks.qinc"
