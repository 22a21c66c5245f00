# XTS-AES decryption.
# Layout and uniforms: frames/xts.qinc.

.const DECRYPT, 1
.include "aes/frame.qinc"
.include "frames/xts.qinc"
