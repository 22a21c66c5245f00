# Gives the tweak of the first block of each stretch of xts.qinc.
#
# Input 1 has each stretch's sector tweak, which is encrypted here. Input 2 has the power of x that
# takes it to the stretch. Both are as long as the draw.
# Value 2 is the offset in a power of the highest word that is not zero in all of them.

.const DECRYPT, 0
.include "aes/rounds.qinc"
.include "aes/tweaks.qinc"

.const SECTORS, 1
.const POWERS, 2

.const ra_word, ra3                     # the offset of the powers' word that is being used
.const rb_quad, rb5                     # the offset of the quad's first power
.set product(s) ra10 + s
.set bits(s) ra24 + s                   # those of that word that are left, at the top

    begin
    shl rb_quad, r3, 6
    load_value ra_word, 2
    prepare_doubling
    load_blocks SECTORS
    rounds
    unload_blocks 0
    .rep s, 4
        mov product(s), 0
    .endr

:word
    reset_uniforms r0
    add r0, ra_word, rb_quad
    clamp r0, r0, POWERS, QUAD_SPAN
    .rep s, 4
        lookup t0s, r0, POWERS, 16 * s
    .endr
    .rep s, 4
        ldtmu0
        mov bits(s), r4
    .endr
    mov r3, 32
:bit
    .rep s, 4
        double product(s)
        add.setf bits(s), bits(s), bits(s)
        xor.ifc r0, r0, block(s)
        mov product(s), r0
    .endr
    sub.setf r3, r3, 1
    brr.anynz -, r:bit
    idle 3
    sub.setf ra_word, ra_word, 4
    brr.anynn -, r:word
    idle 3

    write_samples product(0), product(1), product(2), product(3)
    wipe_and_end 32
