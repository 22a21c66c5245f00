# Encrypts one short stream and XORs it with another: CFB decryption.
# Layout and uniforms: aes/short_blocks.qinc.

.const DECRYPT, 0
.const XOR_OUTPUT, 1
.include "aes/short_blocks.qinc"
