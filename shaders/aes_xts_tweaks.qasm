# Prepares the tweaks of an XTS launch, in the short layout. It encrypts each block, multiplies it by
# a public factor, and stores the product's sequence, which aes/tweaks.qinc describes: 32 bytes a block.
#
# The uniforms are those of aes/records.qinc. A record adds the address of the pass's factors:
#   how many bits the longest has
#   a word for each of those bits, from the highest down, in which bit n belongs to the pass's block n

.const DECRYPT, 0
.const XOR_OUTPUT, 0
.include "aes/short_passes.qinc"
.include "aes/tweaks.qinc"

.const ra_factors, ra3
.const ra_bits_left, ra6
.const ra_feedback_due, ra7
.const rb_to_top, rb6                   # the shift that makes the block's bit of a factor the sign
.const rb_polynomial, rb7

.set lower(n, b) (rb24 + 2 * n + b)     # the lower half of a sequence; word_out becomes the upper

# Horner's rule, on r0 to r3.
# In: word_out of `block`, ra_factors. Out: those words, the last also in r3.
# Clobbers: r0-r3, flags, ra6, ra7, rb6, rb7.
.macro multiply, block
    mov unif_addr, ra_factors
    shl r0, elem_num, 1
    sub rb_to_top, -1 - block, r0
    mov rb_polynomial, 0x87
    mov r0, r1, 0
    mov r2, r3, 0
    mov ra_bits_left, unif
:1
    asr ra_feedback_due, r3, 31
    add r3, r3, r3
    add.setf r2, r2, r2
    add.setf r1, r1, r1;  v8adds.ifc r3, r3, 1
    add.setf r0, r0, r0;  v8adds.ifc r2, r2, 1
    add.ifc r1, r1, 1
    and ra_feedback_due, ra_feedback_due, rb_polynomial
    shl.setf -, unif, rb_to_top
    xor.ifn r0, r0, word_out(0, block)
    xor.ifn r1, r1, word_out(1, block)
    xor.ifn r2, r2, word_out(2, block)
    xor.ifn r3, r3, word_out(3, block)
    sub.setf ra_bits_left, ra_bits_left, 1
    brr.anynz -, r:1
    xor r0, r0, ra_feedback_due
    nop
    nop
    .rep column, 4
        mov word_out(column, block), r0 + column
    .endr
.endm

# In: what `multiply` leaves. Out: its sequence, in `lower` and word_out. Clobbers: r0-r3.
.macro extend, block
    spill_of r3, r0, r1
    xor word_out(0, block), word_out(0, block), r0
    .rep step, 4
        .if step < 3
            mov r2, word_out(2 - step, block)
        .else
            mov r2, lower(3, block)
        .endif
        spill_of r2, r0, r1
        xor r0, r0, r3
        .foreach power, 1, 2, 7
            shl r1, r3, power
            .if power == 7
                xor lower(3 - step, block), r0, r1;  mov r3, r2
            .else
                xor r0, r0, r1
            .endif
        .endfor
    .endr
.endm

    begin_passes
:pass
    read_record ra_source
    mov ra_factors, unif
    mov unif_addr, rb_script
    load_blocks
    short_rounds
    add_last_key
:multiply
    .rep block, 2
        multiply block
        extend block
    .endr
    begin_store
    .rep block, 2
        .rep n, 4
            mov vpm, lower(n, block)
        .endr
        .rep n, 4
            mov vpm, word_out(n, block)
        .endr
    .endr
    end_pass 16
