# Decrypts one stream and XORs it with another: CBC decryption.
# Layout and uniforms: frames/blocks.qinc.

.const DECRYPT, 1
.const XOR_OUTPUT, 1
.include "aes/frame.qinc"
.include "frames/blocks.qinc"
