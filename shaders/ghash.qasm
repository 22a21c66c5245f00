# Sums of products in GHASH's field. docs/gcm.md explains the method.
#
# A job multiplies two strings of blocks, A and B, by one string of factors, last block by last
# factor and so on backward, and stores the sum of each string's products, times x. A string is
# padded with zeros to whole blocks, and the memory under that padding must be readable.
#
# Uniforms:
#   the job word (job.qinc); this QPU's VPM row; the address of a zero word; then for each job
#     the length in bytes and the address of the factors, which are no shorter than A or B
#     the length in bytes and the address of A, then of B, whose length may be 0
#     where to store A's sum; where to store B's, if it is wanted; 0
#   and a last 0.
#
# Lengths and addresses alone decide what is read and how long it takes.

.include "job.qinc"

.const SUMS, 9                  # registers for one string in each regfile
.const ra_sums_a, ra0           # the sums under the N flag
.const ra_sums_b, ra9
.const rb_sums_a, rb0           # the sums under the C flag
.const rb_sums_b, rb9

.const ra_ahead_a, ra18         # this lane's offset in the string, as last requested
.const ra_ahead_b, ra19
.const ra_factor, ra20          # this lane's next address among the factors
.const ra_left, ra21            # bytes of factors still to multiply by, less one
.const ra_odd_a, ra22           # rb_odd and rb_even, less the bytes past the end of the string
.const ra_even_a, ra23
.const ra_odd_b, ra24
.const ra_even_b, ra25
.const ra_pick, ra26            # the shift that moves this lane's two bits of a factor to C and N
.const ra_down, ra27            # 32 less the weight of the C bit
.const ra_up, ra28              # the weight of the N bit
.const ra_result, ra29
.const ra_job, ra30

.const rb_base_a, rb18          # one step before the start of the string
.const rb_base_b, rb19
.const rb_factors, rb20
.const rb_step, rb21            # 64 bytes: four blocks
.const rb_odd, rb22             # masks for bytes 3 and 1, and for bytes 2 and 0
.const rb_even, rb23
.const rb_zero_address, rb24
.const rb_place, rb25           # this lane's offset within a step
.const rb_vpm_setup, rb26
.const rb_dma_setup, rb27

.include "ghash/load.qinc"
.include "ghash/multiply.qinc"
.include "ghash/finish.qinc"

    mov ra_job, unif
    mov r0, unif
    mov r1, vpm_write_rows(0, 0)
    add rb_vpm_setup, r1, r0
    shl r0, r0, DMA_STORE_Y_SHIFT
    mov r1, dma_store_rows(0, 0, 1, 4)
    add rb_dma_setup, r1, r0
    mov rb_zero_address, unif
    mov rb_step, 64
    mov rb_odd, 0xff00ff00
    mov rb_even, 0x00ff00ff
    set_places
    set_weights

:job
    mov.setf r0, unif
    brr.allz -, r:done
    sub ra_left, r0, 1
    nop
    nop
    open_factors r0
    open_string ra_ahead_a, rb_base_a, ra_odd_a, ra_even_a
    open_string ra_ahead_b, rb_base_b, ra_odd_b, ra_even_b
    mov r5rep, rb_zero_address
    find_addresses
    request_step
.rep i, 2 * SUMS
    mov ra_sums_a + i, rb_sums_a + i, 0
.endr
    find_addresses

:step
    request_step
    receive_step
    multiply_step
    sub.setf ra_left, ra_left, rb_step
    brr.allnn -, r:step
    find_addresses

    # One step too many was requested.
    mov ra_result, unif;        ldtmu0
    ldtmu0
    ldtmu1

:finish
    undo_karatsuba ra_sums_a
    undo_karatsuba rb_sums_a
    gather_product
    reduce
    store_sum
    mov.setf ra_result, unif
    # B's sums take the place of A's.
.rep i, SUMS
    .if i == SUMS - 3
    brr.allnz -, r:finish
    .endif
    mov ra_sums_a + i, ra_sums_b + i; mov rb_sums_a + i, rb_sums_b + i
.endr
    brr -, r:job
    nop
    nop
    nop

:done
    job_exit ra_job
