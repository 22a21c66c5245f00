# GHASH. Each lane hashes a range of one message, and multiplies the result by the power of H for
# the blocks that follow the range. Sample w of the lane is word w of that share.
#
# Every *step* is one product. Steps below 0 take a block each, by Horner's rule. Then, for each bit
# of the exponent, an even step multiplies by the factor if the bit is set, and an odd one squares
# the factor. Numbers are held as in ghash/field.qinc, but in four registers of one lane.
#
# A *position* counts a message's bytes from the start of its payload.
#   Input 0   a `Lane` of src/kernels/gcm/drm/hash.rs for each lane of the draw
#   Input 1   for each message: zeros, what comes before the payload, zeros, and the last block
#   Input 2   the payloads
#   Input 3   the hash keys
#   Values    the draw's first quad in the target; the first step; the step after the last

.include "fragment.qinc"
.include "../ghash/field.qinc"

.const LANES, 0
.const BORDERS, 1
.const PAYLOADS, 2
.const KEYS, 3
.const LANE_WORDS, 13

# The factor times x^(32 k), and that times x.
.set multiple(k, w) ra0 + 4 * k + w
.set next_multiple(k, w) rb0 + 4 * k + w
.set operand(w) ra16 + w
.set carry(w) ra20 + w
.set sum(w) rb16 + w

.const ra_position, ra23
.const ra_exponent_low, ra24
.const ra_exponent_high, ra25
.const ra_step, ra26
.const ra_squares, ra27                 # in its top bit, whether this step squares the factor,
.const ra_keeps, ra28                   #   and if not, whether its product becomes the sum
.const ra_even_bytes, ra29
.const ra_end, ra30
.set partial_mask(w) rb20 + w           # the bytes of the payload's partial block
.const rb_zeros_position, rb24
.const rb_partial_position, rb25
.const rb_last_position, rb26
.const rb_payload, rb27                 # offsets in the inputs of position 0
.const rb_border, rb28
.const rb_x128, rb29
.const rb_x129, rb30

# Loads four words of the `Lane` at r3, from word `first` on. Clobbers: r4.
.macro load_fields, first, a, b, c, d
    .rep n, 4
        lookup t0s, r3, LANES, 4 * (first + n)
    .endr
    ldtmu0
    mov a, r4;                          ldtmu0
    mov b, r4;                          ldtmu0
    mov c, r4;                          ldtmu0
    mov d, r4
.endm

# In: multiple(k). Out: next_multiple(k), and multiple(k + 1) if there is one. Clobbers: r0-r2.
.macro tabulate, k
    .rep w, 4
        shl r0, multiple(k, (w + 3) % 4), 31
        shr r1, multiple(k, w), 1
        .if w == 0
            asr r0, r0, 31
            and r0, r0, rb_x128
        .endif
        xor next_multiple(k, w), r0, r1
    .endr
    .if k < 3
        mov multiple(k + 1, 3), multiple(k, 2)
        mov multiple(k + 1, 2), multiple(k, 1)
        mov r0, multiple(k, 3)
        mov r1, multiple(k, 0)
        .foreach degree, 1, 2, 7
            shl r2, multiple(k, 3), 32 - degree
            xor r1, r1, r2
            shr r2, multiple(k, 3), degree
            xor r0, r0, r2
        .endfor
        mov multiple(k + 1, 0), r0
        mov multiple(k + 1, 1), r1
    .endif
.endm

# Notes what a multiplication of r0-r3 by x² pushes out of each word. Out: `carry`, flags.
.macro find_carries
    shl.setf -, r3, 31
    shl carry(2), r2, 30
    shl carry(1), r1, 30
.endm

# Multiplies r0-r3 by x², and adds the multiples that the next two bits of each word select.
# In: r0-r3, that of `find_carries`, `operand`, the table, r5. Out: r0-r3; r5, less 2. Clobbers: flags.
.macro take_two_bits
    shl carry(0), r0, 30
    shr r3, r3, 2;                      v8subs r5rep, r5, 2
    shr r2, r2, 2;                      v8adds r3, r3, carry(2)
    shr r1, r1, 2;                      v8adds r2, r2, carry(1)
    shr r0, r0, 2;                      v8adds r1, r1, carry(0)
    xor.ifc r0, r0, rb_x128
    xor.ifn r0, r0, rb_x129
    .rep k, 4
        shl.setf -, operand(k), r5
        .rep w, 4
            xor.ifc r0 + w, r0 + w, multiple(k, w)
            xor.ifn r0 + w, r0 + w, next_multiple(k, w)
        .endr
    .endr
.endm

    quad_in_draw r3, 0
    and r0, elem_num, 3
    shl r3, r3, 2
    add r3, r3, r0
    mul24 r3, r3, LANE_WORDS
    shl r3, r3, 2
    clamp r3, r3, LANES, 4 * LANE_WORDS
    lookup t1s, r3, LANES, 0
    load_fields 1, ra_position, rb_zeros_position, rb_partial_position, rb_last_position
    load_fields 5, rb_payload, rb_border, ra_exponent_low, ra_exponent_high
    load_fields 9, partial_mask(0), partial_mask(1), partial_mask(2), partial_mask(3)
    ldtmu1
    clamp r3, r4, KEYS, 16
    .rep w, 4
        lookup t0s, r3, KEYS, 4 * w
    .endr
    load_value ra_step, 1
    load_value ra_end, 2
    mov ra_even_bytes, 0x00ff00ff
    mov rb_x128, 0xe1000000
    mov rb_x129, 0xe1000000 >> 1
    .rep w, 4
        mov sum(w), 0
        ldtmu0
        mov r0, r4
        reverse_bytes multiple(0, w), ra_even_bytes
    .endr
    nop

:new_factor
    .rep k, 4
        tabulate k
    .endr

:step
    reset_uniforms r0
    mov.setf -, ra_step
    mov r3, ra_position
    add ra_position, r3, 16
    mov.ifnn r3, rb_zeros_position
    add r0, r3, rb_payload
    clamp r0, r0, PAYLOADS, 16
    .rep w, 4
        lookup t1s, r0, PAYLOADS, 4 * w
    .endr
    sub.setf -, r3, rb_last_position
    min r0, r3, 0
    add.ifz r0, r0, 16
    max r0, r0, rb_zeros_position
    add r0, r0, rb_border
    clamp r0, r0, BORDERS, 16
    .rep w, 4
        lookup t0s, r0, BORDERS, 4 * w
    .endr
    # C for a whole block of the payload, and Z for its partial one.
    sub.setf -, r3, rb_partial_position
    .rep w, 4
        ldtmu0
        mov r0, r4;                     ldtmu1
        and r1, r4, partial_mask(w)
        xor.ifc r0, r0, r4
        xor.ifz r0, r0, r1
        reverse_bytes r0, ra_even_bytes
        xor operand(w), r0, sum(w)
    .endr

    shl r0, ra_exponent_low, 31
    or ra_keeps, r0, ra_step
    shl r0, ra_step, 31
    not r1, ra_step
    add ra_step, ra_step, 1
    and.setf ra_squares, r0, r1
    shl r0, ra_exponent_high, 31
    shr r1, ra_exponent_low, 1
    or.ifn ra_exponent_low, r0, r1
    shr.ifn ra_exponent_high, ra_exponent_high, 1
    .rep w, 4
        mov.ifn operand(w), multiple(0, w)
    .endr

    mov r0, r1, 0
    mov r2, r3, 0
    mov r5rep, 33
    find_carries
:bits
    take_two_bits
    find_carries
    take_two_bits
    sub.setf -, r5, 1
    brr.anynz -, r:bits
    find_carries

    mov.setf -, ra_squares
    mov.ifn multiple(0, 3), r3
    brr.anyn -, r:new_factor
    .rep w, 3
        mov.ifn multiple(0, w), r0 + w
    .endr
    mov.setf -, ra_keeps
    .rep w, 4
        mov.ifn sum(w), r0 + w
    .endr
    mov r0, ra_step
    sub.setf -, r0, ra_end
    brr.anynz -, r:step
    idle 3

    write_samples sum(0), sum(1), sum(2), sum(3)
    wipe_and_end 31
