# Encrypts the tweaks of an XTS launch with AES, and stores their sequences.
# Layout and uniforms: frames/sequences.qinc.

.const DECRYPT, 0
.const XOR_OUTPUT, 0
.include "aes/short.qinc"

.macro load_tweaks
    load_blocks
    short_rounds
    add_last_key
.endm

.include "frames/sequences.qinc"
