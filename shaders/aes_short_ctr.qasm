# AES-CTR in the short layout. Each pass has its own key, and 32 consecutive counters.
#
# The uniforms are those of frames/records.qinc.
# A record adds the first three words of the pass's first counter block, and its fourth as a number.

.const DECRYPT, 0
.const XOR_OUTPUT, 1
.include "aes/short.qinc"
.include "frames/short_passes.qinc"

    begin_passes
:pass
    read_record ra_operand
    .rep column, 3
        mov counter_column(column), unif
    .endr
    shl r0, elem_num, 1
    add ra_count, r0, unif
    mov unif_addr, rb_script
    count_blocks
    request_pass ra_operand
    short_rounds
    add_last_key
    store_blocks
