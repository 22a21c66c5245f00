# Stores the sequences of XTS tweaks that an earlier launch has encrypted, with any cipher.
# Layout and uniforms: frames/sequences.qinc. No script is read.

.include "../frames/short.qinc"

# Clobbers: r1, r4.
.macro load_tweaks
    request_pass ra_source
    .rep column, 4
        ldtmu0
        mov word_out(column, 0), r4;  ldtmu1
        mov word_out(column, 1), r4
    .endr
.endm

.include "../frames/sequences.qinc"
