# AES decryption of blocks, each on its own.

.const DECRYPT, 1
.const XOR_OUTPUT, 0
.include "aes/blocks.qinc"
