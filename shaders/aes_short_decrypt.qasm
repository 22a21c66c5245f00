# AES decryption of a few independent blocks.
# Layout and uniforms: aes/short_blocks.qinc.

.const DECRYPT, 1
.const XOR_OUTPUT, 0
.include "aes/short_blocks.qinc"
