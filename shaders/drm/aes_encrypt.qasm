# AES encryption of blocks, each on its own.

.const DECRYPT, 0
.const XOR_OUTPUT, 0
.include "aes/blocks.qinc"
