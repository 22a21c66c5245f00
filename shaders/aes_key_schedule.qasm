# Expands AES keys into the encryption scripts of aes/rounds.qinc, and makes the seeds of aes/ctr.qinc.
#
# A group is up to 16 keys, or seeds, one to a lane. Its words go down the columns of the QPU's own
# 16 rows of the VPM, so that a row holds consecutive words of one script. Storing takes longer than
# all else, and four QPUs keep the store unit busy.
#
# Uniforms: job word; the QPU's first VPM row; how many groups it has; the address of the first.
# A group is GROUP_BYTES of uniforms:
#   words in an input (4, 6 or 8), the inputs' address, and their number. 32 bytes are read of each.
#   address of the first output, words in a store (16 at most), bytes from one store's row to the next
#   address of the recipe
#
# A recipe is a list of instructions, which src/kernels/aes/recipe.rs writes. Each is its offset in
# `instructions`, then its arguments. The input starts as the `queue`, whose head is the round key.
#
#   COLUMN                      the queue moves on by a column of the key expansion
#   MIXED_COLUMN turn, constant the same, with the last column rotated right, substituted and added
#                               to. It clobbers the rows.
#   TAKE                        rows = the round key
#   SPLIT                       adds the S-box's constant to the rows, and splits them as script.rs says
#   FIRST_KEY 8 rotations       writes the top bits of these rotations of row 0 as planes, and drops it
#   ROW 10 words                the same, but two of the words are written as they are
#   DROP_ROW                    the rows move down, and row 3 becomes zero
#   LAST_KEY                    writes the round key's columns, with the S-box's constant
#   SEED 4 rotations            writes rows 2 and 3, then rows 0 and 1 through the S-box
#   END                         stores what is left, as a whole store, and starts the next group
#
# Inputs decide no branch and no address.

.include "job.qinc"
.include "flow.qinc"
.include "generated/aes/names.qinc"
.include "generated/aes/short_substitute.qinc"

.const GROUP_BYTES, 28
.const STORE_WORDS, 16

# The S-box clobbers ra6 to ra20, ra24 to ra31 and rb6 to rb18.
.const link,        ra0                 # the next instruction
.const back,        ra2                 # where `substitute` and `store` return to
.const rows,        ra6                 # four; only regfile A packs bytes
.const room,        ra21                # words until the next store
.const target,      ra22
.const key_words,   ra23
.const job,         rb4
.const spare_row,   rb5
.const next_group,  rb19
.const groups_left, rb20
.const store_setup, rb21
.const gap_setup,   rb22
.const first_row,   rb23
.const write_setup, rb24
.const top_bits,    rb25
.const low_bits,    rb26
.const sbox_constant, rb27
.const mix_inverse, rb28                # 1 / 2 in each byte
.const store_bytes, rb29

# The latest `key_words` columns, oldest first. Column 7 is always the newest.
.func queue(index)
    .if index == 0
        ra1
    .elseif index < 4
        ra2 + index
    .else
        rb0 + index - 4
    .endif
.endf

.func byte(word, index)
    .if index == 0
        word.8a
    .elseif index == 1
        word.8b
    .elseif index == 2
        word.8c
    .else
        word.8d
    .endif
.endf

# In: `link`, written two words before or earlier. Three delay slots follow. Clobbers nothing.
.macro go_to_next
    brr -, link, r:instructions
.endm

# The same with nothing to do meanwhile. In: one uniform. Clobbers: `link`.
.macro next_instruction
    mov link, unif
    nop
    go_to_next
    idle 3
.endm

# Counts two words, writes the second, and stores if they fill the VPM's rows.
# In: r1, which is doubled if `is_plane`; `room`. Out: `room`. Clobbers: r3, `back`, flags.
# Three delay slots follow, which must not write to the VPM.
.macro end_pair, is_plane
    .if is_plane
        sub.setf room, room, 2;     v8adds vpm, r1, r1
    .else
        sub.setf room, room, 2;     mov vpm, r1
    .endif
    brr.allz back, r:store
.endm

# Writes two words of a script. Its first three words suit delay slots, and three more follow it.
# A plane is a byte's top bit, doubled with saturation. Bit n of `plain` marks a word that is no plane.
# In: two uniforms, row 0, `room`. Out: `room`. Clobbers: r0, r1, r3, `back`, flags.
.macro write_pair, plain
    .if plain & 1
        mov r0, unif
        nop
    .else
        ror r0, rows, unif
        and r0, r0, top_bits
    .endif
    .if plain & 2
        mov r1, unif
    .else
        ror r1, rows, unif
    .endif
    .if plain == 0
        and r1, r1, top_bits;       v8adds vpm, r0, r0
    .elseif plain == 1
        and r1, r1, top_bits;       mov vpm, r0
    .elseif plain == 2
        v8adds vpm, r0, r0
    .else
        mov vpm, r0
    .endif
    end_pair !(plain & 2)
.endm

    mov job, unif
    mov r0, unif
    mov r1, vpm_write_columns(0, 0, 1)
    add write_setup, r0, r1
    shl first_row, r0, DMA_STORE_Y_SHIFT
    mov groups_left, unif
    mov next_group, unif
    mov top_bits, 0x80808080
    mov low_bits, 0x01010101
    mov sbox_constant, 0x63636363
    mov mix_inverse, 0x8d8d8d8d
    mov store_bytes, 4 * STORE_WORDS
    .rep row, 4
        mov rows + row, 0
    .endr

:group
    mov unif_addr, next_group
    mov r0, GROUP_BYTES
    add next_group, next_group, r0
    mov r3, unif
    shl r1, r3, 2;                  mov r2, unif
    mov key_words, r3
    mov r5rep, unif
    # Idle lanes repeat the last input.
    sub r0, r5, 1
    min r0, r0, elem_num
    mul24 r0, r0, r1
    add r0, r0, r2
    .rep k, 4
        add t0s, r0, 4 * k
    .endr
    sub r0, r0, -16
    .rep k, 4
        add t1s, r0, 4 * k
    .endr

    mov target, unif
    shl r0, r5, DMA_STORE_ROWS_SHIFT - 16
    add r0, r0, unif
    shl r0, r0, 16
    mov r1, dma_store_rows(0, 0, 0, 0)
    add r0, r0, r1
    add store_setup, r0, first_row
    mov r1, dma_store_gap(0)
    add gap_setup, r1, unif
    mov r0, unif
    mov unif_addr, r0
    mov vw_setup, write_setup
    mov room, STORE_WORDS
    sub.setf -, r3, 6
    ldtmu0
    .rep k, 3
        mov queue(k), r4;           ldtmu0
    .endr
    mov queue(3), r4;               mov r0, r4;     ldtmu1
    mov queue(4), r4;               ldtmu1
    mov queue(5), r4;               mov.ifz r0, r4; ldtmu1
    mov queue(6), r4;               ldtmu1
    sub.setf -, r3, 8
    mov.ifz r0, r4
    mov queue(7), r0
    next_instruction

# In: r0. Out: r0, through the S-box but for its constant. Clobbers: r1-r3, `rows`.
:substitute
    .rep n, 8
        shr plane(7 - n), r0, 7 - n
    .endr
    nop
    substitute_head
    substitute_tail
    and r0, ra_held7, low_bits
    .rep n, 7
        .if n == 6
            bra -, back
        .endif
        and r1, ra_held6 - n, low_bits;     v8adds r0, r0, r0
        or r0, r0, r1
    .endr
    nop

# Stores the VPM's rows, and starts to fill them again. Clobbers: r3.
:store
    mov r3, mutex
    mov vw_setup, store_setup
    mov vw_setup, gap_setup
    mov vw_addr, target
    mov -, vw_wait
    mov mutex, r3
    bra -, back
    mov room, STORE_WORDS
    add target, target, store_bytes
    mov vw_setup, write_setup

:mixed_column
    brr back, r:substitute
    idle 3
    xor r3, r0, unif
    mov link, unif
    xor r3, r3, queue(0);           mov r0, queue(4)
    sub.setf -, key_words, 6
:column
    mov queue(0), queue(1);         mov queue(4), queue(5)
    mov queue(1), queue(2);         mov queue(5), queue(6)
    go_to_next
    mov queue(2), queue(3);         mov queue(6), queue(7)
    mov queue(3), r0;               mov queue(7), r3
    mov.ifn queue(3), r3;           mov.ifz queue(5), r3

:take
    .rep n, 16
        .if n == 13
            go_to_next
        .endif
        .lset to, byte(rows + n % 4, n / 4)
        .lset from, byte(queue(n / 4), n % 4)
        mov to, from
    .endr

# r2 is row 0, r1 its low bits, and r0 becomes its half.
:split
    xor r0, r2, r1
    shr r0, r0, 1
    shl r3, r1, 8
    sub r1, r3, r1
    and r1, r1, mix_inverse
    xor r0, r0, r1
    xor r1, r0, sbox_constant;      mov rows, r0
    xor r2, r2, r1
    go_to_next
    xor rows + 1, rows + 1, r1
    xor rows + 2, rows + 2, r1
    xor rows + 3, rows + 3, r2

:first_key
    .rep pair, 4
        write_pair 0
    .endr
    idle 3
    jump r:drop_row

:last_key
    .rep pair, 2
        xor vpm, queue(2 * pair), sbox_constant
        xor r1, queue(2 * pair + 1), sbox_constant
        end_pair 0
        idle 3
    .endr
    next_instruction

:seed
    brr back, r:substitute
    ror r0, rows, unif
    mov spare_row, rows + 1
    sub room, room, 4
    brr back, r:substitute
    mov vpm, r0
    ror r0, spare_row, unif
    nop
    mov vpm, r0
    next_instruction

:end
    brr.anynz back, r:store
    idle 3
    sub.setf groups_left, groups_left, r1
    brr.anynz -, r:group
    idle 3
    job_exit job

# Four words each, but for ROW, which comes last.
:instructions
    brr -, r:column
    mov link, unif;                 mov r0, queue(4)
    xor r3, queue(0), queue(7)
    sub.setf -, key_words, 6

    brr -, r:mixed_column
    ror r0, queue(7), unif
    nop
    nop

    brr -, r:take
    mov link, unif
    nop
    nop

    brr -, r:split
    mov link, unif
    xor r2, rows, sbox_constant
    and r1, r2, low_bits

    jump r:first_key

    jump r:drop_row

    jump r:last_key

    brr -, r:seed
    ror vpm, rows + 2, unif
    ror vpm, rows + 3, unif
    nop

    brr -, r:end
    mov r1, STORE_WORDS
    sub.setf -, room, r1
    mov r1, 1

.const PLAIN_WORDS, 1 << ENCRYPT_ROTATION_AT | 1 << ENCRYPT_STEP_AT
    .rep pair, 5
        write_pair PLAIN_WORDS >> 2 * pair & 3
    .endr
:drop_row
    mov link, unif
    mov rows, rows + 1
    mov rows + 1, rows + 2
    go_to_next
    mov rows + 2, rows + 3
    mov rows + 3, 0
    nop
