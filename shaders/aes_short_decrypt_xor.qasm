# Decrypts one short stream and XORs it with another: CBC decryption.
# Layout and uniforms: aes/short_blocks.qinc.

.const DECRYPT, 1
.const XOR_OUTPUT, 1
.include "aes/short_blocks.qinc"
