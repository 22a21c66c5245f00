# AES encryption of independent blocks.
# Layout and uniforms: frames/blocks.qinc.

.const DECRYPT, 0
.const XOR_OUTPUT, 0
.include "aes/frame.qinc"
.include "frames/blocks.qinc"
