# CBC decryption.

.const DECRYPT, 1
.const XOR_OUTPUT, 1
.include "aes/blocks.qinc"
