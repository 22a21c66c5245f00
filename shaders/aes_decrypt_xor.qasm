# Decrypts one stream and XORs it with another: CBC decryption.
# Layout and uniforms: aes/blocks.qinc.

.const DECRYPT, 1
.const XOR_OUTPUT, 1
.include "aes/blocks.qinc"
