# GHASH of bytes in memory. src/kernels/ghash/mod.rs explains the method.
#
# A QPU works through a list of spans and folds. A span adds its blocks to the sums, pair by pair
# from its end backward, each pair times the next factor of a table. It counts as padded with zeros
# to whole pairs, at either end. ghash/folds.qinc turns the sums into a share of a hash.
#
# Uniforms:
#   the job word (job.qinc); the address of a zero word; then, for each fold:
#     for each span before it
#       its length in bytes, and its address, which is that of a word
#       where its last pair ends, in bytes from its start
#       the address of that pair's factor. The kernel reads up to 7 factors more than it needs.
#     0
#     the fold's uniforms
#
# Lengths and addresses alone decide what is read and how long it takes.

.include "job.qinc"
.include "ghash/folds.qinc"
.include "ghash/load.qinc"

.const rb_job, rb0

    job_begin rb_job
    prepare_loads
    set_pick
    prepare_folds
    clear_sums 3, 2 * SUMS - 3
    brr -, r:span
    clear_sums 0, 3

:open_span
    open_span
    brr -, r:next_step
    mov ra_at_a, ra_zero_address;       ldtmu1
    mov ra_at_b, ra_zero_address
    nop

:step
    add.ifnn ra_at_a, r3, rb_base_a
    add ra_factor, ra_factor, rb_factor_step_bytes;  mov r5rep, r2
    multiply_step
:next_step
    mov.setf r3, ra_offset;             mov r2, r4
    brr.anynn -, r:step
    sub.setf r3, r3, rb_step_bytes;     mov r0, ra_next_a
    add.ifnn ra_at_b, r3, rb_base_b;    mov r1, ra_next_b
    add.setf -, r3, -16;                mov ra_offset, r3

:span
    mov.setf r2, unif
    brr.anynz -, r:open_span
    idle 3
    fold r:span

:exit
    job_exit rb_job
