# AES-CTR for a few short runs, each with a key of its own.
# Layout and uniforms: aes/short_passes.qinc.

.const DECRYPT, 0
.const COUNTERS, 1
.const XOR_OUTPUT, 1
.include "aes/short_passes.qinc"
