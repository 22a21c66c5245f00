# AES in counter mode. Each pass has its own key, and each lane its own eight counters.
#
# Only the last two bytes of the counter vary within a seed, and they lie in rows 2 and 3. So the
# host sends rows 0 and 1 through the first S-box once, and the script starts two rows in.
#
# Uniforms, after those of aes/passes.qinc:
#   address of the QPU's first pass of input
#   address of the seeds
#   address of the QPU's first row in the lane table
# A seed is four words, the rows as `substitute` expects them at that point, with the two bytes zero.
# The table has a row of 17 words for each pass, and two more rows:
#   words 0 to 15, for the lanes: seed << 16 | the two bytes of the lane's first counter, a multiple of 8
#   word 16: address of the script

.const DECRYPT, 0
.include "aes/rounds.qinc"
.include "aes/passes.qinc"
.include "generated/aes/spread_counters.qinc"
.include "generated/aes/store_xored.qinc"

.const ra_table, ra1
.const ra_lane, ra4
.const rb_seeds, rb4

.macro request_table_row
    mov r0, 4 * 16
    add r1, ra_table, r0;  mov t0s, ra_table
    add ra_table, r1, 4;  mov t0s, r1
    add t0s, ra_operand, r0             # only brings each lane's second line of input into the cache
.endm

.macro request_seeds
    ldtmu0
    mov ra_lane, r4;  ldtmu0
    mov rb_script, r4;  ldtmu0
    shl r0, ra_lane.16b, 4
    add r0, r0, rb_seeds
    .rep word, 4
        add t0s, r0, 4 * word
    .endr
.endm

    begin_passes
    begin_fetch ra_operand, t1s, 1
    mov rb_seeds, unif
    shl r0, elem_num, 2
    add ra_table, r0, unif
    request_table_row
    request_seeds
    skip_first_release :substitute

:pass
    shl r2, ra_lane.8b, 16
    shl r3, ra_lane, 24
    mov unif_addr, rb_script;  ldtmu0
    xor ra_packed0, r4, r2;  ldtmu0
    xor ra_packed1, r4, r3;  ldtmu0
    mov ra_packed2, r4;  ldtmu0
    mov ra_packed3, r4
    request_table_row
    mov rb_top_bits, 0x80808080
    mov rb_count0, 0xaa << 24
    mov rb_count1, 0xcc << 24
    mov rb_count2, 0xf0 << 24
    spread_counters_head
    brr -, ra_step, r:release
    spread_counters_tail
:release
    release_table r:substitute
    rounds r:substitute
    request_seeds
    store_pass XORED, r:pass

    end_fetch t0s, 4
    end_fetch t1s, 4
    end_passes
