# AES in counter mode, where every lane starts at a multiple of 8.
# Layout and uniforms: aes/ctr.qinc.

.const ALIGNED, 1
.include "aes/ctr.qinc"
