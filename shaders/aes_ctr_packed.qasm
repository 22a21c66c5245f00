# AES in counter mode, where a lane may start at any counter.
# Layout and uniforms: aes/ctr.qinc.

.const ALIGNED, 0
.include "aes/ctr.qinc"
