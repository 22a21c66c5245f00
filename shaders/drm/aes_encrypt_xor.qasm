# CFB decryption, and CTR from counters that the host has written out.

.const DECRYPT, 0
.const XOR_OUTPUT, 1
.include "aes/blocks.qinc"
