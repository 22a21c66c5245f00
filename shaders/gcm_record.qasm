# AES-CTR and GHASH of short messages in one launch.
#
# A QPU takes one to three consecutive passes of the short AES layout (aes/short.qinc). It stores
# each pass's input plus keystream. What is to be hashed waits in registers, since a TMU cannot read
# what the launch has stored. Then the QPU hashes those passes as ghash.qasm would, to one share.
#
# Uniforms: the job word, and the address of the QPU's task. That holds
#   for the start of each pass:
#     the first three words of the counter block, and its fourth as a number
#     the address of the input, and that of the script (src/kernels/aes/short_script.rs)
#   for the end of each pass:
#     the offset from the input of the *keyed* bytes, which are hashed with the keystream added
#     their length rounded down to words, and a mask for the bytes of the word after those
#     the address of the output, and the offset of the last pass
#   for the hash:
#     the address of the factors, of which the kernel also reads the 4 before the first
#     the uniforms of its folds (ghash/folds.qinc)

.const DECRYPT, 0
.const XOR_OUTPUT, 0
.include "aes/short.qinc"
.include "ghash/folds.qinc"

.const PASS_START_BYTES, 6 * 4
.const MOST_PASSES, 3
.const PASS_STEPS, 4

# While ciphering.
.const rb_task, rb1
.const ra_done, ra4                     # the offset of the lane's blocks from the input
.const rb_keyed_words, rb6
.const rb_last_bytes, rb7
.const rb_even_bytes, rb8
.const ra_later_passes, ra14
.set to_hash(c, b) (ra6 + 2 * c + b)

# While hashing.
.const ra_caller, ra0
.const rb_factor, rb1

# Where the first and second blocks of each step wait, by pass. The last pass is always number 2.
# Neither the rounds, which run after passes 0 and 1, nor the sums use these registers.
.func waiting(pass, n)
    .if pass == 2
        ra_held0 + n
    .elseif pass == 1
        rb22 + n
    .elseif n < 3
        ra21 + n
    .elseif n == 3
        ra2
    .elseif n < 6
        rb30 + (n - 4)
    .else
        rb2 + (n - 6)
    .endif
.endf

# Adds the input to the keystream.
# In: word_out, a pass requested on both TMUs, ra_done, the task at its keyed bytes.
# Out: word_out, to_hash. Clobbers: r0-r4, flags, rb_keyed_words, rb_last_bytes, rb_even_bytes.
.macro add_input
    sub r3, ra_done, unif
    mov rb_keyed_words, unif
    mov rb_last_bytes, unif
    mov rb_even_bytes, 0x00ff00ff
    .rep block, 2
        .rep column, 4
            .if block == 0
                mov r2, word_out(column, block);  ldtmu0
            .else
                mov r2, word_out(column, block);  ldtmu1
            .endif
            sub.setf -, r3, rb_keyed_words
            and r1, r2, rb_last_bytes;          mov r0, r4
            xor.ifz r0, r0, r1
            xor.ifc r0, r0, r2
            xor word_out(column, block), r2, r4
            add r3, r3, 4
            reverse_bytes to_hash(column, block), rb_even_bytes
        .endr
    .endr
.endm

# Regroups a pass into steps. Step n takes the blocks of quad n.
# In: to_hash. Out: waiting(2, n). Clobbers: r0-r2, flags.
.macro group_steps
    shr r2, elem_num, 2
    .rep quad, 4
        .lset column, quad ^ quad >> 1
        mov r0, to_hash(column, 0)
        mov r1, to_hash(column, 1)
        sub.setf -, r2, quad
        .rep step, PASS_STEPS
            .lset lanes, 4 * (step - quad) & 15
            nop;  mov.ifz waiting(2, 2 * step), r0 << lanes
            nop;  mov.ifz waiting(2, 2 * step + 1), r1 << lanes
        .endr
    .endr
.endm

# The only chore of `multiply_step` is to receive the next factors.
# In: r5, flags, a request on TMU 1. Out: `sum`, r4.
.macro xor_with_chore, sum, chore
    .if chore == 71
        xor.ifc sum, sum, r5;  ldtmu1
    .else
        xor.ifc sum, sum, r5
    .endif
.endm

    job_begin rb_job
    mov rb_task, unif
    shl ra_done, elem_num, 5

:pass
    mov unif_addr, rb_task
    shr r2, ra_done, 4
    nop
    .rep column, 3
        mov counter_column(column), unif
    .endr
    add ra_count, r2, unif
    add r0, ra_done, unif
    mov unif_addr, unif
    .rep column, 4
        add t0s, r0, 4 * column
    .endr
    sub r0, r0, -BLOCK_BYTES
    .rep column, 4
        add t1s, r0, 4 * column
    .endr
    count_blocks
    short_rounds
    add_last_key
    mov r0, PASS_START_BYTES
    add unif_addr, r0, rb_task
    idle 2
    add_input

# All QPUs use the same VPM rows, under the mutex. Row n takes the words of lane n.
:store
    mov r0, mutex
    mov vw_setup, vpm_write_columns(0, 0, 1)
    .rep n, LANE_WORDS
        mov vpm, word_out(n % 4, n / 4)
    .endr
    mov vw_setup, dma_store_rows(0, 0, 16, LANE_WORDS)
    mov vw_setup, dma_store_gap(0)
    add vw_addr, ra_done, unif
    group_steps
    mov -, vw_wait
    mov mutex, 0

    # r5 becomes the offset of this pass, and r1 how many bytes of passes follow.
    mov r5rep, ra_done
    mov r2, PASS_BYTES
    sub.setf r1, unif, r5
    brr.allz -, r:hash
    add ra_done, ra_done, r2
    sub.setf -, r1, r2
    nop
    # This pass waits as number 1 if only one follows.
    .rep n, 2 * PASS_STEPS
        mov.ifz waiting(1, n), waiting(2, n)
        .if n == 2 * PASS_STEPS - 2
            brr -, r:pass
        .endif
        mov.ifnz waiting(0, n), waiting(2, n)
    .endr

# The first step takes the highest factors, and in a step lane 0 has the earliest pair.
:hash
    find_word_offsets
    not r0, elem_num
    and r0, r0, 3
    shl r0, r0, 4
    add r1, r1, r0
    shr r0, r5, 1                       # a pass has half as many bytes of factors
    add r1, r1, r0
    mov r0, (PASS_STEPS - 1) * 64
    add r1, r1, r0
    add r1, r1, unif
    mov rb_factor, r1;  mov t1s, r1
    # The calls for passes that the QPU does not have are skipped. Those for one take 128 bytes.
    shr r0, r5, 2
    mov r1, (MOST_PASSES - 1) * 128
    sub ra_caller, r1, r0
    set_pick
    clear_sums 2, 2 * SUMS - 2
    brr -, ra_caller, r:calls
    clear_sums 0, 2
    ldtmu1

:step
    sub r3, rb_factor, r3;  mov r5rep, r4
    mov rb_factor, r3;      mov t1s, r3
    multiply_step
    bra -, ra_caller
    idle 3

:calls
    .rep pass, MOST_PASSES
        .rep step, PASS_STEPS
            brr ra_caller, r:step
            mov r0, waiting(pass, 2 * step)
            mov r1, waiting(pass, 2 * step + 1);  mov r2, r4
            mov r3, 64
        .endr
    .endr
:calls_end
    .assert :calls_end - :calls == MOST_PASSES * 128

    prepare_folds
    nop
    fold r:fold

:exit
    job_exit rb_job
