# XTS-AES encryption.
# Layout and uniforms: frames/xts.qinc.

.const DECRYPT, 0
.include "aes/frame.qinc"
.include "frames/xts.qinc"
