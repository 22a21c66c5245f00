# Encrypts one stream and XORs it with another: CFB decryption, and CTR with secret counters.
# Layout and uniforms: aes/blocks.qinc.

.const DECRYPT, 0
.const XOR_OUTPUT, 1
.include "aes/blocks.qinc"
