# XTS decryption of whole blocks.

.const DECRYPT, 1
.include "aes/xts.qinc"
