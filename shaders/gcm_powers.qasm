# Tables of powers of hash keys, from AES keys.
#
# For each series, a QPU computes H by the short AES layout (aes/short.qinc), and squares it some
# number of times, to a base B. Then it stores B^first, B^(first + stride), B^(first + 2 * stride) and
# so on, with room between them for other QPUs' series. ghash/field.qinc has the format.
#
# Uniforms: the job word, and the address of a list of series, which ends with a 0. Each has
#   the address of the script (src/kernels/aes/short_script.rs)
#   the number of squarings
#   `stride`, and `stride` less `first`, where `first` is from 1 to `stride`
#   the address of the first power, and how many groups of four there are
#   how many elements apart the powers lie

.const DECRYPT, 0
.const XOR_OUTPUT, 0
.include "aes/short.qinc"
.include "ghash/field.qinc"

.const SERIES_BYTES, 7 * 4
.const GROUP, 4

.const ra_job, ra21
.const ra_series, ra22
.const ra_caller, ra0
.const ra_left, ra2
.const ra_first, ra3                    # B^first
.const ra_first_left, ra4               # ra_left when the walk passes it
.const ra_target, ra5
.const ra_gap, ra6
.const ra_group_bytes, ra7
.const ra_group, ra8                    # GROUP values that wait for their store
.const ra_product, ra12                 # shares of its four words
.const ra_shift, ra16

# Word k of the multiplier times x^(32 * word + 2n + odd), in lane n. These fill regfile B.
.set multiple(word, odd, k) (rb0 + 8 * word + 4 * odd + k)

# In: r1, a word of coefficients from x^128 on. Out: what they add to word 0 in r2, and to word 1
# in r1. Clobbers: r3.
.macro reduce_word
    shr r2, r1, 7
    xor r2, r2, r1
    .foreach places, 1, 2
        shr r3, r1, places
        xor r2, r2, r3
    .endfor
    shl r3, r1, 5
    xor r3, r3, r1
    shl r1, r1, 6
    xor r1, r1, r3
    shl r1, r1, 25
.endm

# In: a value in r0, ra_pick. Out: `multiple` for one parity. Clobbers: r1-r3, r5, ra_shift, ra_product.
.macro make_multiples, odd
    sub r3, ra_pick, 1 - odd
    not ra_shift, r3                    # shifts use five bits, so this is 31 less
    mov r1, 0
    .rep k, 4
        nop;                        mov r5rep, r0 << k
        shr r2, r5, r3
        .if k < 2
            xor ra_product + k, r1, r2
        .else
            xor multiple(0, odd, k), r1, r2
        .endif
        add r1, r5, r5
        shl r1, r1, ra_shift
    .endr
    reduce_word
    xor multiple(0, odd, 0), ra_product, r2
    xor multiple(0, odd, 1), ra_product + 1, r1
    .rep word, 3
        mov r1, multiple(word, odd, 3)
        reduce_word
        mov multiple(word + 1, odd, 0), r2
        xor multiple(word + 1, odd, 1), multiple(word, odd, 0), r1
        mov multiple(word + 1, odd, 3), multiple(word, odd, 2)
        mov multiple(word + 1, odd, 2), multiple(word, odd, 1)
    .endr
.endm

# Adds neighbouring lanes of two words.
# In: `words` and the register after it, the flags of `flag_lanes`. Out: `into`, with the first word
# in even lanes and the second in odd ones. Clobbers: r2, r3.
.macro pair_words, into, words
    mov r2, words
    mov r3, words + 1
    nop;                        mov into, r2 << 1
    xor.ifnn into, into, r2;    mov.ifn into, r3 << 1
    xor.ifn into, into, r3
.endm

    job_begin ra_job
    mov ra_series, unif
    nop

:series
    mov unif_addr, ra_series
    .rep column, 3
        mov counter_column(column), 0
    .endr
    mov.setf r0, unif
    brr.allz -, r:exit
    mov ra_count, 0
    idle 2
    mov unif_addr, r0
    count_blocks
    short_rounds
    add_last_key

    add unif_addr, ra_series, 4
    mov r0, SERIES_BYTES
    add ra_series, ra_series, r0
    set_pick
    and r1, elem_num, 3
    mov r0, word_out(0, 0)
    .rep column, 3
        sub.setf -, r1, column + 1
        mov.ifz r0, word_out(column + 1, 0)
    .endr
    mov r2, 0x00ff00ff
    reverse_bytes r0, r2

    mov ra_left, unif
:square
    brr ra_caller, r:set_multiplier
    idle 3
    sub.setf ra_left, ra_left, 1
    brr.alln -, r:walk_begins
    idle 3
    brr ra_caller, r:multiply
    idle 3
    jump r:square

# Walks from B up to B^stride.
:walk_begins
    mov ra_left, unif
    mov ra_first_left, unif
:walk
    sub.setf r1, ra_left, 1
    brr.allz -, r:walked
    mov ra_left, r1
    sub.setf -, r1, ra_first_left
    mov.ifz ra_first, r0
    brr ra_caller, r:multiply
    idle 3
    jump r:walk

:walked
    brr ra_caller, r:set_multiplier
    mov ra_target, unif
    mov ra_left, unif
    shl ra_gap, unif, 4
    shl ra_group_bytes, ra_gap, 2
    mov r0, dma_store_gap(0) - BLOCK_BYTES
    add ra_gap, ra_gap, r0
    mov r0, ra_first

:group
    .rep n, GROUP
        brr ra_caller, r:multiply
        mov ra_group + n, r0
        idle 2
    .endr
    mov r1, mutex
    mov vw_setup, vpm_write_rows(0, 1)
    .rep n, GROUP
        mov vpm, ra_group + n
    .endr
    mov vw_setup, dma_store_rows(0, 0, GROUP, 4)
    mov vw_setup, ra_gap
    mov r1, ra_target
    add ra_target, ra_group_bytes, r1;  mov vw_addr, r1
    sub.setf ra_left, ra_left, 1
    brr.anynz -, r:group
    mov -, vw_wait
    mov mutex, 0
    nop
    jump r:series

# In: a value in r0, ra_pick. Out: `multiple`. Clobbers: r1-r3, r5, ra_shift, ra_product.
:set_multiplier
    make_multiples 0
    make_multiples 1
    bra -, ra_caller
    idle 3

# In: a value in r0, `multiple`, ra_pick. Out: their product in r0. Clobbers: r1-r3, r5, flags, ra_product.
:multiply
    .rep k, 4
        mov ra_product + k, 0
    .endr
    mov r5rep, r0
    .rep word, 4
        shl.setf -, r5, ra_pick;  mov r5rep, r0 << (word + 1)
        .rep k, 4
            xor.ifc ra_product + k, ra_product + k, multiple(word, 0, k)
        .endr
        .rep k, 4
            xor.ifn ra_product + k, ra_product + k, multiple(word, 1, k)
        .endr
    .endr
    flag_lanes
    pair_words r0, ra_product
    pair_words r1, ra_product + 2
    nop;                        mov r2, r0 << 2
    xor.ifcc r0, r0, r2;        mov r2, r1 << 2
    xor.ifc r0, r1, r2
    add_quads
    bra -, ra_caller
    idle 3

:exit
    job_exit ra_job
