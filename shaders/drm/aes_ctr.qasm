# XORs input 1, which is as long as the draw, with CTR's keystream.
#
# It starts after the S-boxes of the second round. There column 0 depends on the counter's last byte
# alone, and the other columns change only from one *group* of 256 counters to the next.
#
# Input 2 has the tables of src/kernels/aes/drm/counters.rs, in the form of `sliced`:
#   16 times 64 bytes   column 0 of a group's 64 quads, with quad 4n + g in byte g of entry n
#   64 bytes a group    the other columns
# Value 2 is the number, in the first group, of the draw's first quad.

.const DECRYPT, 0
.include "aes/rounds.qinc"

.const DATA, 1
.const TABLES, 2
.const GROUPS, 16 * 64

    begin
    next_value 2
    add r3, r3, unif
    shl r2, r3, 26
    shr r2, r2, 28
    shl r2, r2, 6
    add r2, r2, r1
    clamp r2, r2, TABLES, QUAD_SPAN
    .rep m, 4
        lookup t1s, r2, TABLES, 16 * m
    .endr
    shr r0, r3, 6
    shl r0, r0, 6
    add r0, r0, r1
    clamp r0, r0, TABLES, GROUPS + QUAD_SPAN
    .rep m, 4
        lookup t0s, r0, TABLES, GROUPS + 16 * m
    .endr
    shl r3, r3, 3                       # a shift heeds only the low five bits
    ldtmu0
    .rep m, 4
        mov sliced(m), r4;              ldtmu1
        .if m < 3
            shr sliced(m).8a, r4, r3;   ldtmu0
        .else
            shr sliced(m).8a, r4, r3
        .endif
    .endr
    .rep m, 4
        ror sliced(m), sliced(m), rb_shift_rows
    .endr
    begin_mix
    rounds_from_mix
    unload_blocks DATA
    write_blocks_and_end
