# AES decryption of a few independent blocks.
# Layout and uniforms: aes/short_passes.qinc.

.const DECRYPT, 1
.const COUNTERS, 0
.const XOR_OUTPUT, 0
.include "aes/short_passes.qinc"
