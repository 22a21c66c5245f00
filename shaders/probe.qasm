# The test that runs when a device is opened. It passes data along every path that the kernels
# use: uniforms, the TMU, both ALUs, the mutex, the top of the VPM, and DMA.
#
# Uniforms: job word, input address, output address, VPM row, key.
# Turns 16 words into output[i] = input[i] * key ^ input[i - 1], with 24-bit factors.

.include "job.qinc"

.set ra_job,    ra0
.set ra_output, ra1
.set row,       r3

    mov ra_job, unif
    shl r0, elem_num, 2
    add t0s, r0, unif
    mov ra_output, unif
    mov row, unif;  ldtmu0
    mov r0, r4;  mul24 r1, r4, unif
    mov r2, vpm_write_rows(0, 1)
    add vw_setup, r2, row;  mov r0, r0 >> 1
    xor vpm, r0, r1

    mov r2, dma_store_rows(0, 0, 1, 16)
    shl r1, row, DMA_STORE_Y_SHIFT
    mov r0, mutex
    add vw_setup, r2, r1
    mov vw_addr, ra_output
    mov -, vw_wait
    mov mutex, 0

    job_exit ra_job
