# Encrypts one stream and XORs it with another: CFB decryption, and CTR with secret counters.
# Layout and uniforms: frames/blocks.qinc.

.const DECRYPT, 0
.const XOR_OUTPUT, 1
.include "aes/frame.qinc"
.include "frames/blocks.qinc"
