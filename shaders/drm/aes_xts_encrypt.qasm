# XTS encryption of whole blocks.

.const DECRYPT, 0
.include "aes/xts.qinc"
